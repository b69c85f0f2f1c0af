/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stages of admitting a step have in common. */

#ifndef SRES_PLAN_ADMISSION_H
#define SRES_PLAN_ADMISSION_H

#include "src/resctrl/model/request.h"
#include "src/resctrl/plan/layout.h"

/* Claims are named by index, since they move as the job gets more. */
typedef struct {
	sres_state_t *state;
	const sres_request_t *request;
	const sres_policy_t *policy;
	sres_job_t *job;
	sres_grant_t *grant;
	bool observed;
	int own; /* the claim for what the step itself asked, or -1 */
	sres_layout_t layout;
} sres_admission_t;

static inline sres_claim_t *sres_admission_at(const sres_admission_t *a,
					      int index)
{
	return &a->job->claims.at[index];
}

static inline bool sres_admission_is_extern(const sres_admission_t *a)
{
	return sres_equal(a->request->step, SRES_STEP_EXTERN);
}

/* The layout as things are now. It is good until the job next changes. */
extern sres_layout_t *sres_admission_layout(sres_admission_t *a);

/* The first claim with steps, from this one downwards; or -1. */
extern int sres_admission_running(const sres_admission_t *a, int top);

extern int sres_admission_add(sres_admission_t *a, sres_scope_t scope,
			      int parent, const sres_bitset_t *cpus);
extern void sres_admission_reserve(sres_admission_t *a, sres_claim_t *claim,
				   const sres_bitset_t *cpus,
				   sres_amount_t amount);

/* Gives the claim a control group, unless it has one; false if none is left. */
extern bool sres_admission_place(sres_admission_t *a, sres_claim_t *claim);

/* No group can hold the claim, so it gives up what it added to its parent's. */
extern void sres_admission_give_up(const sres_admission_t *a,
				   sres_claim_t *claim,
				   const sres_limits_t *asked);

/* Says that the step gets something else instead of these limits. */
extern void sres_admission_tell(sres_notices_t *notices,
				const sres_limits_t *limits,
				const char *instead, const char *reason);

/* The stages: the class's claim, then the one below it to run under. */
extern int sres_admit_to_class(sres_admission_t *a);
extern int sres_admit_as_asked(sres_admission_t *a, int top);

#endif
