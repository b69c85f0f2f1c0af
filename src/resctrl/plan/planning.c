/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that plan a starting step have in common. */

#include "src/resctrl/plan/planning.h"

extern sres_layout_t *sres_planning_layout(sres_planning_t *p)
{
	sres_layout_free(&p->layout);
	sres_layout_build(&p->layout, p->state,
			  p->observed ? SRES_VIEW_OBSERVED :
					SRES_VIEW_ENFORCED);
	return &p->layout;
}

extern int sres_planning_add_claim(sres_planning_t *p, sres_scope_t scope,
				   int parent, const sres_bitset_t *cpus)
{
	sres_claim_t *claim = sres_vec_push(&p->job->claims);

	claim->scope = scope;
	claim->parent = parent;
	sres_bitset_or(&claim->cpus, cpus);
	return (int) p->job->claims.count - 1;
}

extern bool sres_planning_choose_group(sres_planning_t *p, sres_claim_t *claim)
{
	if (!claim->control && p->observed)
		claim->control = sres_strdup("");
	return claim->control ||
	       sres_choose_group(sres_planning_layout(p), p->job, claim);
}

extern void sres_planning_drop_limits(const sres_planning_t *p,
				      sres_claim_t *claim,
				      const sres_limits_t *asked)
{
	static const sres_result_t results[] = {
		[SRES_SCOPE_CLASS] = SRES_GOT_NO_PRIVATE_WAYS,
		[SRES_SCOPE_JOB] = SRES_GOT_NO_JOB_LIMITS,
		[SRES_SCOPE_STEP] = SRES_GOT_JOB_LIMITS,
	};

	claim->limits = (sres_limits_t) { 0 };
	sres_vec_free(&claim->reserved);
	sres_reasons_free(&claim->reasons);
	sres_reason_add(&claim->reasons, SRES_NOTICE_SHORTFALL,
			results[claim->scope],
			sres_state_why_no_group(p->state), asked);
}
