/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making a job's claims follow the steps that have joined and left. */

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

		if (claim->steps.count || claim->job_default)
			continue;
		if (claim->kept_by_idle_extern || _has_child(job, i)) {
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

static bool _is_listed(const sres_job_t *job, const char *step)
{
	sres_vec_for_each (claim, &job->claims)
		if (sres_names_has(&claim->steps, step) ||
		    (claim->kept_by_idle_extern &&
		     sres_equal(step, SRES_STEP_EXTERN)))
			return true;
	return false;
}

static bool _unlist_ended(sres_claim_t *claim, const sres_names_t *steps,
			  bool extern_is_idle)
{
	bool changed = false;

	for (size_t i = claim->steps.count; i--;) {
		if (sres_names_has(steps, claim->steps.at[i]))
			continue;
		sres_names_remove(&claim->steps, i);
		changed = true;
	}
	if ((claim->kept_by_idle_extern && !extern_is_idle) ||
	    (claim->job_default && !steps->count))
		changed = true;
	claim->kept_by_idle_extern &= extern_is_idle;
	claim->job_default &= (steps->count > 0);
	return changed;
}

extern bool sres_plan_sync_job(sres_state_t *state, sres_job_t *job,
			       const sres_names_t *steps, bool extern_is_idle)
{
	sres_claim_t *current = sres_job_default_claim(job);
	size_t before = job->claims.count;
	bool changed = false;

	sres_vec_for_each (claim, &job->claims) {
		if (claim->control && *claim->control)
			sres_names_add(&state->former_groups, claim->control);
		changed |= _unlist_ended(claim, steps, extern_is_idle);
	}
	sres_vec_for_each (step, steps) {
		if (!current || _is_listed(job, *step))
			continue;
		if (extern_is_idle && sres_equal(*step, SRES_STEP_EXTERN))
			current->kept_by_idle_extern = true;
		else
			sres_names_add(&current->steps, *step);
		changed = true;
	}

	sres_plan_prune(job);
	changed |= (job->claims.count != before);
	if (!job->claims.count)
		sres_state_remove_job(state, job);
	return changed;
}
