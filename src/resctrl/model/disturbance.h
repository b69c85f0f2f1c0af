/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An outside cause for which a step's limits or figures did not hold. */

#ifndef SRES_MODEL_DISTURBANCE_H
#define SRES_MODEL_DISTURBANCE_H

#include "src/resctrl/model/reason.h"

typedef struct {
	char *text; /* for the user */
	bool limits; /* they did not hold */
	bool counters; /* they have missed something */
	char *group; /* the control group that we moved the step to, or NULL */
} sres_disturbance_t;

typedef SRES_VEC(sres_disturbance_t) sres_disturbances_t;

extern const sres_field_t sres_disturbance_fields[];

/* groups are those to blame, or NULL. Free it with its fields. */
extern sres_disturbance_t sres_disturbance_make(sres_result_t result,
						const sres_names_t *groups);

extern void sres_disturbances_free(sres_disturbances_t *disturbances);

#endif
