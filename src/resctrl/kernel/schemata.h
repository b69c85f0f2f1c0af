/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of a control group, and the kernel's text for them. */

#ifndef SRES_KERNEL_SCHEMATA_H
#define SRES_KERNEL_SCHEMATA_H

#include "src/resctrl/kernel/hardware.h"

/*
 * A schemata is an array with a value for each slot of the hardware, by the
 * slot's number. The text looks like this:
 *
 *	    MB:0=  100;1=   30
 *	    L3:0=0fff;1=0007
 */

/* The value of a slot that the text did not name. */
#define SRES_UNSET UINT64_MAX

/* Returns a schemata with every slot SRES_UNSET. Release it with free(). */
extern uint64_t *sres_schemata_new(const sres_hardware_t *hardware);
extern uint64_t *sres_schemata_copy(const sres_hardware_t *hardware,
				    const uint64_t *values);

/* A non-zero return skips the rest of the line. */
typedef int (*sres_schemata_visit_t)(void *context, const char *resource,
				     int id, const char *value,
				     sres_error_t *err);

/* Calls visit for each id=value. Malformed lines are skipped. */
extern void sres_schemata_scan(const char *text, sres_schemata_visit_t visit,
			       void *context);

/*
 * Sets the slots that the text names, and ignores what the hardware lacks.
 * Under CDP, L3 and L2 stand for both of their halves.
 */
extern void sres_schemata_read(const sres_hardware_t *hardware,
			       const char *text, uint64_t *values);

/* Checks the syntax of an administrator's lines, without any hardware. */
extern int sres_schemata_check_form(const char *text, sres_error_t *err);

/*
 * Checks that the kernel will accept the lines here. A missing resource or
 * domain is not an error: it is added to lacking, as "L2" or "L3:7".
 */
extern int sres_schemata_check(const sres_hardware_t *hardware,
			       const char *text, sres_names_t *lacking,
			       sres_error_t *err);

/* Fails unless the kernel accepts this value for a domain of the resource. */
extern int sres_schemata_check_value(const sres_resource_t *resource,
				     uint64_t value, sres_error_t *err);

/* Returns lines, with newlines, for the slots that are set. Never NULL. */
extern char *sres_schemata_format(const sres_hardware_t *hardware,
				  const uint64_t *values);

/* The bits that any domain has in a text like "0=ff;1=f0". */
extern uint64_t sres_schemata_merge_masks(const char *text);

#endif
