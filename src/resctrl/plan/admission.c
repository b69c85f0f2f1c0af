/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stages of admitting a step have in common. */

#include "src/resctrl/plan/admission.h"

#include "src/resctrl/plan/choose_group.h"
#include "src/resctrl/plan/reserve.h"

extern sres_layout_t *sres_admission_layout(sres_admission_t *a)
{
	sres_layout_free(&a->layout);
	sres_layout_build(&a->layout, a->state,
			  a->observed ? SRES_VIEW_OBSERVED :
					SRES_VIEW_ENFORCED);
	return &a->layout;
}

extern int sres_admission_running(const sres_admission_t *a, int top)
{
	for (int i = top; i < (int) a->job->claims.count; i++) {
		int above = i;

		while (above > top)
			above = sres_admission_at(a, above)->parent;
		if ((above == top) && sres_admission_at(a, i)->steps)
			return i;
	}
	return -1;
}

extern int sres_admission_add(sres_admission_t *a, sres_scope_t scope,
			      int parent, const sres_bitset_t *cpus)
{
	sres_claim_t *claim = sres_vec_push(&a->job->claims);

	claim->scope = scope;
	claim->parent = parent;
	sres_bitset_or(&claim->cpus, cpus);
	return (int) a->job->claims.count - 1;
}

extern bool sres_admission_place(sres_admission_t *a, sres_claim_t *claim)
{
	if (!claim->control && a->observed)
		claim->control = sres_strdup("");
	return claim->control ||
	       sres_choose_group(sres_admission_layout(a), a->job, claim);
}

extern void sres_admission_reserve(sres_admission_t *a, sres_claim_t *claim,
				   const sres_bitset_t *cpus,
				   sres_amount_t amount)
{
	if (amount.unit)
		sres_reserve(sres_admission_layout(a), a->job, claim, cpus,
			     amount);
}

extern void sres_admission_tell(sres_notices_t *notices,
				const sres_limits_t *limits,
				const char *instead, const char *reason)
{
	char *asked = sres_limits_format(limits);

	sres_notice(notices, SRES_NOTICE_SHORTFALL,
		    "asked for %s, given %s: %s", asked, instead, reason);
	free(asked);
}

extern void sres_admission_give_up(const sres_admission_t *a,
				   sres_claim_t *claim,
				   const sres_limits_t *asked)
{
	static const char *const instead[] = {
		[SRES_SCOPE_CLASS] = "no private ways",
		[SRES_SCOPE_JOB] = "no limits of the job's own",
		[SRES_SCOPE_STEP] = "the job's limits",
	};

	claim->limits = (sres_limits_t) { 0 };
	sres_vec_free(&claim->reserved);
	sres_notices_free(&claim->notices);
	sres_admission_tell(
		&claim->notices, asked, instead[claim->scope],
		a->state->no_records ?
			"this node cannot write its ledger" :
			"the hardware has no control group left for this job");
}
