/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's limits in force ("given"), as JSON and as text. */

#ifndef SRES_USAGE_GIVEN_H
#define SRES_USAGE_GIVEN_H

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/settings.h"
#include "src/resctrl/usage/figure.h"

/* Adds limits in the syntax of --resctrl; null if they are empty or NULL. */
extern void sres_given_put_asked(json_object *parent, const char *key,
				 const sres_limits_t *limits);

/* Adds "class" and "schemata" for a class, which may be NULL. */
extern void sres_given_put_class(json_object *asked, const sres_class_t *class);

/*
 * Describes the slots of a schemata that are set; the sets are as in a grant.
 * Returns NULL if values is NULL. The caller owns the result.
 */
extern json_object *sres_given_json(const sres_hardware_t *hardware,
				    const uint64_t *values,
				    const sres_bitset_t *cpus,
				    const sres_bitset_t *private_slots,
				    const sres_bitset_t *whole_domains);

/* "2 private ways (2MiB), bandwidth 30% in domain 0". The caller frees it. */
extern char *sres_given_text(json_object *given);

#endif
