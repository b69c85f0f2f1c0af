/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner's input: the kernel's groups and the ledger's records. */

#include "src/resctrl/plan/state.h"

extern void sres_state_free(sres_state_t *state)
{
	sres_groups_free(&state->groups);
	sres_vec_for_each (settings, &state->nodes)
		sres_settings_free(settings);
	sres_vec_free(&state->nodes);
	sres_vec_for_each (job, &state->jobs)
		sres_fields_free(sres_job_fields, job);
	sres_vec_free(&state->jobs);
	free(state->saved_root);
	sres_names_free(&state->former_groups);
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

extern sres_settings_t *sres_state_settings(const sres_state_t *state,
					    const char *node)
{
	sres_vec_for_each (settings, &state->nodes)
		if (sres_equal(settings->node, node))
			return settings;
	return NULL;
}

extern void sres_state_set_settings(sres_state_t *state,
				    const sres_settings_t *settings)
{
	sres_settings_t *place = sres_state_settings(state, settings->node);

	if (place) {
		sres_vec_for_each (class, &place->classes)
			if (class->directory &&
			    (place->mode == SRES_MODE_ENFORCE))
				sres_names_add(&state->former_groups,
					       class->directory);
		sres_settings_free(place);
	} else {
		place = sres_vec_push(&state->nodes);
	}
	*place = *settings;
	sres_fields_duplicate(sres_settings_fields, place);
}

extern void sres_state_remove_job(sres_state_t *state, sres_job_t *job)
{
	sres_fields_free(sres_job_fields, job);
	sres_vec_remove(&state->jobs, job - state->jobs.at);
}

static bool _is_standing_group(const sres_state_t *state,
			       const sres_settings_t *settings,
			       const char *name)
{
	bool found = false;

	sres_vec_for_each (class, &settings->classes) {
		char *standing = sres_standing_name(settings->node, class);

		found |= (settings->mode == SRES_MODE_ENFORCE) &&
			 sres_equal(standing, name) &&
			 sres_class_has_standing_group(class, state->hardware);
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
	sres_vec_for_each (settings, &state->nodes)
		if (_is_standing_group(state, settings, name))
			return true;
	return false;
}

extern char *sres_standing_name(const char *node, const sres_class_t *class)
{
	if (class->directory)
		return sres_strdup(class->directory);
	return sres_format(SRES_STANDING_PREFIX "%s.%s", node, class->name);
}
