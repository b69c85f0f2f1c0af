/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that plan a starting step have in common. */

#ifndef SRES_PLAN_PLANNING_H
#define SRES_PLAN_PLANNING_H

#include "src/resctrl/model/request.h"
#include "src/resctrl/plan/layout.h"

/* Claims are named by index, since they move as the job gets more. */
typedef struct {
	sres_state_t *state;
	const sres_request_t *request;
	const sres_settings_t *settings;
	sres_job_t *job;
	sres_decision_t *decision;
	bool observed; /* limits are only worked out, not applied */
	sres_layout_t layout;
} sres_planning_t;

static inline sres_claim_t *sres_planning_claim(const sres_planning_t *p,
						int index)
{
	return &p->job->claims.at[index];
}

/* Builds the layout again. It is good until the job next changes. */
extern sres_layout_t *sres_planning_layout(sres_planning_t *p);

/* Returns the index of a new, empty claim. */
extern int sres_planning_add_claim(sres_planning_t *p, sres_scope_t scope,
				   int parent, const sres_bitset_t *cpus);

/* Gives the claim a control group, unless it has one; false if none is left. */
extern bool sres_planning_choose_group(sres_planning_t *p, sres_claim_t *claim);

/* Takes back all limits of a claim for which there is no control group. */
extern void sres_planning_drop_limits(const sres_planning_t *p,
				      sres_claim_t *claim,
				      const sres_limits_t *asked);

/* In user_claims.c */

/*
 * Finds or makes the claims for the --resctrl of the job and of the step, below
 * the class's claim. Returns the one that the step is to run under.
 */
extern int sres_planning_user_claims(sres_planning_t *p, int class_claim);

/* In reserve.c */

/*
 * Reserves what it can of an amount in each L3 domain of the claim's CPUs,
 * and adds a reason for what fell short. The layout is stale afterwards.
 */
extern void sres_reserve(sres_planning_t *p, sres_claim_t *claim,
			 sres_amount_t amount);

/* In choose_group.c */

/*
 * Sets the claim's control group, or returns false if none can hold it. The
 * layout is stale afterwards.
 */
extern bool sres_choose_group(sres_layout_t *layout, const sres_job_t *job,
			      sres_claim_t *claim);

/* In ids.c */

/* Whether the group is there only for the private_cache of classes. */
extern bool sres_group_is_for_classes(const sres_planned_group_t *planned);

/* Whether a class's private_cache is all that it needs a group for. */
extern bool sres_member_is_for_class(const sres_member_t *member);

/* Whether over half are free of those that are not kept for classes. */
extern bool sres_ids_are_plenty(const sres_layout_t *layout);

/* Whether it may have a new group, though they are not plenty. */
extern bool sres_member_may_take_id(const sres_layout_t *layout,
				    const sres_member_t *member);

/* In decision.c */

/* Takes out of a claim's limits what this node cannot do at all. */
extern void sres_drop_unsupported(const sres_hardware_t *hardware,
				  const sres_settings_t *settings,
				  sres_claim_t *claim);

/* Adds a reason to a claim for each ceiling that is lower than it asked. */
extern void sres_check_ceilings(sres_layout_t *layout, const sres_job_t *job,
				sres_claim_t *claim);

/* Fills in the decision for a step that is to run under this claim. */
extern void sres_decision_fill(sres_layout_t *layout, const sres_job_t *job,
			       const sres_claim_t *claim,
			       sres_decision_t *decision);

#endif
