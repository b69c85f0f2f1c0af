/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Taking a step out of the planner's state. */

#include "src/resctrl/plan/plan.h"

static bool _has_child(const sres_job_t *job, size_t index)
{
	sres_vec_for_each (claim, &job->claims)
		if (claim->parent == (int) index)
			return true;
	return false;
}

extern void sres_plan_prune(sres_job_t *job)
{
	/* Children come after their parents. */
	for (size_t i = job->claims.count; i--;) {
		sres_claim_t *claim = &job->claims.at[i];

		if (claim->steps)
			continue;
		if (claim->awaits_extern || _has_child(job, i)) {
			/* A class can always go back to its standing group. */
			if ((claim->scope == SRES_SCOPE_CLASS) &&
			    !claim->reserved.count)
				sres_replace(&claim->control, NULL);
			continue;
		}
		sres_claim_free(claim);
		sres_vec_remove(&job->claims, i);
		sres_vec_for_each (other, &job->claims)
			if (other->parent > (int) i)
				other->parent--;
	}
}

extern void sres_plan_release(sres_state_t *state, const char *node,
			      uint32_t job_id, const char *step)
{
	sres_job_t *job = sres_state_job(state, node, job_id);

	if (!job)
		return;
	sres_vec_for_each (claim, &job->claims) {
		if (claim->control && *claim->control)
			sres_names_add(&state->released, claim->control);
		sres_claim_remove_step(claim, step);
		if (sres_equal(step, SRES_STEP_EXTERN))
			claim->awaits_extern = false;
	}
	sres_plan_prune(job);
	if (!job->claims.count) {
		sres_job_free(job);
		sres_vec_remove(&state->jobs, job - state->jobs.at);
	}
}
