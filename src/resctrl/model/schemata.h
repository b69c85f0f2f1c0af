/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of a control group, and the kernel's text for them. */

#ifndef SRES_MODEL_SCHEMATA_H
#define SRES_MODEL_SCHEMATA_H

/*
 * A schemata is an array with a value for each slot of the hardware: domain d
 * of a resource is at resource->first_slot + d. The text looks like this:
 *
 *	    MB:0=  100;1=   30
 *	    L3:0=0fff;1=0007
 */

#include "src/resctrl/model/hardware.h"

/* In a slot that the text did not name. */
#define SRES_UNSET UINT64_MAX

/* Every slot is SRES_UNSET. Release with free(). */
extern uint64_t *sres_schemata_new(const sres_hardware_t *hardware);
extern uint64_t *sres_schemata_copy(const sres_hardware_t *hardware,
				    const uint64_t *values);

/* A non-zero return ends the scan. */
typedef int (*sres_schemata_visit_t)(void *context, const char *resource,
				     int id, const char *value,
				     sres_error_t *err);

/* Calls visit for each id=value. Lines of other forms are passed over. */
extern void sres_schemata_scan_known(const char *text,
				     sres_schemata_visit_t visit,
				     void *context);

/*
 * Sets the slots that the text names, and ignores what the hardware lacks.
 * Under CDP, L3 and L2 stand for both of their halves.
 */
extern void sres_schemata_read(const sres_hardware_t *hardware,
			       const char *text, uint64_t *values);

/* Checks an administrator's lines for their form, on any hardware. */
extern int sres_schemata_check_form(const char *text, sres_error_t *err);

/*
 * Checks that the kernel will take them here. Resources and domains that this
 * hardware lacks are no error: they are added to lacking, as "L2" or "L3:7".
 */
extern int sres_schemata_check(const sres_hardware_t *hardware,
			       const char *text, sres_names_t *lacking,
			       sres_error_t *err);

/* Whether the kernel takes this value for a domain of the resource. */
extern int sres_schemata_check_value(const sres_resource_t *resource,
				     uint64_t value, sres_error_t *err);

/* Lines for the slots that are set, each with its newline. Never NULL. */
extern char *sres_schemata_format(const sres_hardware_t *hardware,
				  const uint64_t *values);

#endif
