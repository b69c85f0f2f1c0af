/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the planner knows of a host: the kernel's side and the ledger's. */

#ifndef SRES_PLAN_STATE_H
#define SRES_PLAN_STATE_H

#include "src/resctrl/model/claim.h"
#include "src/resctrl/model/group.h"

typedef struct {
	const sres_hardware_t *hardware; /* the caller's */
	sres_groups_t groups; /* the root at least */

	SRES_VEC(sres_policy_t) policies; /* one for each slurmd */
	SRES_VEC(sres_job_t) jobs;

	/* The root's schemata before the first reservation, or NULL. */
	uint64_t *saved_root;

	/* Groups that were ours until this change, whatever their names. */
	sres_names_t released;

	bool disabled; /* the administrator has lifted every limit */

	/* What the kernel has refused, apart from changes to a group. */
	bool no_control_groups;
	bool no_monitors;

	/* The ledger cannot be written, so nothing new may be held. */
	bool no_records;
} sres_state_t;

extern void sres_state_free(sres_state_t *state);

/* Both give NULL if there is none. */
extern sres_job_t *sres_state_job(const sres_state_t *state, const char *node,
				  uint32_t id);
extern sres_policy_t *sres_state_policy(const sres_state_t *state,
					const char *node);

/* Takes a copy of a node's policy, in the place of its former one. */
extern void sres_state_set_policy(sres_state_t *state,
				  const sres_policy_t *policy);

/* Whether a claim or a policy names this control group. */
extern bool sres_state_uses_group(const sres_state_t *state, const char *name);

/* The name of a class's standing group. The caller frees it. */
extern char *sres_standing_name(const char *node, const sres_class_t *class);

#endif
