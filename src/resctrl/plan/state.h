/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner's input: the kernel's groups and the ledger's records. */

#ifndef SRES_PLAN_STATE_H
#define SRES_PLAN_STATE_H

#include "src/resctrl/model/claim.h"
#include "src/resctrl/model/group.h"

typedef struct {
	const sres_hardware_t *hardware; /* the caller's */
	sres_groups_t groups; /* the root at least */

	SRES_VEC(sres_settings_t) nodes; /* one for each slurmd */
	SRES_VEC(sres_job_t) jobs;
	/* The root's schemata before the first reservation, or NULL. */
	uint64_t *saved_root;
	/* Groups that were ours until this change, whatever their names. */
	sres_names_t former_groups;
	bool disabled; /* the administrator has lifted every limit */
	bool mkdir_failed; /* the kernel has refused to make one */
	bool ids_in_limbo; /* because ended steps' ids are not free yet */
	/* Unless it is NONE: why no new claim can be kept in the ledger. */
	sres_cause_t why_no_claims;
} sres_state_t;

extern void sres_state_free(sres_state_t *state);

/* Both return NULL if there is none. */
extern sres_job_t *sres_state_job(const sres_state_t *state, const char *node,
				  uint32_t id);
extern sres_settings_t *sres_state_settings(const sres_state_t *state,
					    const char *node);

/* Replaces a node's settings with a copy of these. */
extern void sres_state_set_settings(sres_state_t *state,
				    const sres_settings_t *settings);

extern void sres_state_remove_job(sres_state_t *state, sres_job_t *job);

/* Whether a claim or a class names this control group. */
extern bool sres_state_uses_group(const sres_state_t *state, const char *name);

static inline sres_cause_t sres_state_why_no_group(const sres_state_t *state)
{
	if (state->why_no_claims)
		return state->why_no_claims;
	return state->ids_in_limbo ? SRES_CAUSE_IDS_IN_LIMBO :
				     SRES_CAUSE_NO_CONTROL_GROUP;
}

/* The name of a class's standing group. The caller frees it. */
extern char *sres_standing_name(const char *node, const sres_class_t *class);

#endif
