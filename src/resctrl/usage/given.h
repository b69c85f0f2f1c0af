/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The limits that a schemata gives a step, as records and reports show them. */

#ifndef SRES_USAGE_GIVEN_H
#define SRES_USAGE_GIVEN_H

#include "src/resctrl/model/limits.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/usage/figure.h"

/* As --resctrl spells them; null if there are none, or for NULL. */
extern void sres_given_put_asked(json_object *parent, const char *key,
				 const sres_limits_t *limits);

/*
 * Describes the slots of values that are set; NULL for NULL. The caller puts
 * the result in a parent, or releases it.
 */
extern json_object *sres_given_json(const sres_hardware_t *hardware,
				    const uint64_t *values,
				    const sres_bitset_t *private_slots);

/* "2 private ways (2MiB), bandwidth 30% in domain 0". The caller frees it. */
extern char *sres_given_text(json_object *given);

#endif
