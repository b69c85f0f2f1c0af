/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the planner knows of a host: the kernel's side and the ledger's. */

#include "src/resctrl/plan/state.h"

extern void sres_state_free(sres_state_t *state)
{
	sres_groups_free(&state->groups);
	sres_vec_for_each (policy, &state->policies)
		sres_policy_free(policy);
	sres_vec_free(&state->policies);
	sres_vec_for_each (job, &state->jobs)
		sres_job_free(job);
	sres_vec_free(&state->jobs);
	free(state->saved_root);
	sres_names_free(&state->released);
	*state = (sres_state_t) { 0 };
}

extern sres_job_t *sres_state_job(const sres_state_t *state, const char *node,
				  uint32_t id)
{
	sres_vec_for_each (job, &state->jobs)
		if ((job->id == id) && sres_equal(job->node, node))
			return job;
	return NULL;
}

extern sres_policy_t *sres_state_policy(const sres_state_t *state,
					const char *node)
{
	sres_vec_for_each (policy, &state->policies)
		if (sres_equal(policy->node, node))
			return policy;
	return NULL;
}

extern void sres_state_set_policy(sres_state_t *state,
				  const sres_policy_t *policy)
{
	sres_policy_t *place = sres_state_policy(state, policy->node);

	if (place) {
		sres_vec_for_each (class, &place->classes)
			if (class->directory &&
			    (place->mode == SRES_MODE_ENFORCE))
				sres_names_add(&state->released,
					       class->directory);
		sres_policy_free(place);
	} else {
		place = sres_vec_push(&state->policies);
	}
	sres_policy_copy(place, policy);
}

static bool _policy_uses_group(const sres_state_t *state,
			       const sres_policy_t *policy, const char *name)
{
	bool found = false;

	sres_vec_for_each (class, &policy->classes) {
		char *standing = sres_standing_name(policy->node, class);

		found |= (policy->mode == SRES_MODE_ENFORCE) &&
			 sres_equal(standing, name) &&
			 sres_class_stands(class, state->hardware);
		free(standing);
	}
	return found;
}

extern bool sres_state_uses_group(const sres_state_t *state, const char *name)
{
	sres_vec_for_each (job, &state->jobs)
		sres_vec_for_each (claim, &job->claims)
			if (sres_equal(claim->control, name))
				return true;
	sres_vec_for_each (policy, &state->policies)
		if (_policy_uses_group(state, policy, name))
			return true;
	return false;
}

extern char *sres_standing_name(const char *node, const sres_class_t *class)
{
	if (class->directory)
		return sres_strdup(class->directory);
	return sres_format(SRES_STANDING_PREFIX "%s.%s", node, class->name);
}
