/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner's input: steps' names, jobs' claims, and the kernel's groups. */

#include "src/resctrl/plan/claim.h"

#include <inttypes.h>
#include <string.h>

/* The identity of a step on a host, and the names that are made from it. */

const sres_field_t sres_step_id_fields[] = {
	SRES_FIELD(sres_step_id_t, node, NAME, .required = true),
	SRES_FIELD(sres_step_id_t, job, UNSIGNED, .required = true),
	SRES_FIELD(sres_step_id_t, step, NAME, .required = true),
	{ 0 },
};

extern char *sres_job_name(const char *node, uint32_t job)
{
	return sres_format("%s.%" PRIu32, node, job);
}

extern char *sres_step_name(const sres_step_id_t *id)
{
	return sres_format("%s.%" PRIu32 ".%s", id->node, id->job, id->step);
}

/* Cuts the text at its last dot, and returns what followed; or NULL. */
static const char *_cut_last(char *text)
{
	char *dot = strrchr(text, '.');

	if (!dot || !dot[1])
		return NULL;
	*dot = '\0';
	return dot + 1;
}

extern bool sres_step_name_parse(const char *name, sres_step_id_t *id)
{
	char *node = sres_strdup(name);
	const char *job, *step;
	uint64_t number;

	/* From the right, since the name of a node may have dots. */
	if (!(step = _cut_last(node)) || !(job = _cut_last(node)) || !*node ||
	    !sres_parse_u64(job, 10, &number) || (number > UINT32_MAX)) {
		free(node);
		return false;
	}
	*id = (sres_step_id_t) { node, (uint32_t) number, sres_strdup(step) };
	return true;
}

extern const char *sres_step_in_job(const char *name, const char *job_name)
{
	if (!sres_starts_with(name, job_name))
		return NULL;
	name += strlen(job_name);
	return (strrchr(name, '.') == name) ? (name + 1) : NULL;
}

/* What the jobs on a host hold: their claims, reservations and groups. */

static const char *const scopes[] = {
	[SRES_SCOPE_CLASS] = "class",
	[SRES_SCOPE_JOB] = "job",
	[SRES_SCOPE_STEP] = "step",
	NULL,
};

static const sres_field_t reservation_fields[] = {
	SRES_FIELD(sres_reservation_t, domain, INT, .required = true),
	SRES_FIELD(sres_reservation_t, mask, MASK, .required = true),
	SRES_FIELD(sres_reservation_t, extra, MASK),
	{ 0 },
};

const sres_field_t sres_move_fields[] = {
	SRES_FIELD(sres_move_t, time, UNSIGNED),
	SRES_FIELD_AS("", sres_move_t, to, STRUCT,
		      .fields = reservation_fields),
	{ 0 },
};

static const sres_field_t claim_fields[] = {
	SRES_FIELD(sres_claim_t, scope, ENUM, .words = scopes,
		   .required = true),
	SRES_FIELD(sres_claim_t, parent, INT),
	SRES_FIELD(sres_claim_t, cpus, BITSET, .required = true),
	SRES_FIELD(sres_claim_t, steps, WORDS),
	SRES_FIELD(sres_claim_t, job_default, BOOL),
	SRES_FIELD(sres_claim_t, kept_by_idle_extern, BOOL),
	SRES_FIELD(sres_claim_t, control, NAME),
	SRES_VEC_FIELD(sres_claim_t, reserved, STRUCT,
		       .fields = reservation_fields),
	SRES_VEC_FIELD(sres_claim_t, moves, STRUCT, .fields = sres_move_fields),
	SRES_VEC_FIELD(sres_claim_t, messages, STRUCT,
		       .fields = sres_message_fields),
	SRES_FIELD_AS("", sres_claim_t, limits, STRUCT,
		      .fields = sres_limits_fields),
	SRES_FIELD(sres_claim_t, class, STRUCT, .fields = sres_class_fields),
	SRES_FIELD(sres_claim_t, gpu_cpus, BITSET),
	SRES_FIELD(sres_claim_t, chosen, BOOL),
	SRES_FIELD(sres_claim_t, exclusive, BOOL),
	SRES_FIELD(sres_claim_t, oversubscribed, BOOL),
	SRES_FIELD(sres_claim_t, confined, BOOL),
	SRES_FIELD(sres_claim_t, observed, BOOL),
	{ 0 },
};

const sres_field_t sres_job_fields[] = {
	SRES_FIELD(sres_job_t, node, NAME, .required = true),
	SRES_FIELD_AS("job", sres_job_t, id, UNSIGNED, .required = true),
	SRES_FIELD(sres_job_t, qos, TEXT),
	SRES_VEC_FIELD(sres_job_t, claims, STRUCT, .fields = claim_fields),
	{ 0 },
};

extern void sres_claim_free(sres_claim_t *claim)
{
	sres_fields_free(claim_fields, claim);
}

static sres_reservation_t *_find_reservation(const sres_claim_t *claim,
					     int domain)
{
	sres_vec_for_each (reservation, &claim->reserved)
		if (reservation->domain == domain)
			return reservation;
	return NULL;
}

extern uint64_t sres_claim_reserved(const sres_claim_t *claim, int domain)
{
	const sres_reservation_t *found = _find_reservation(claim, domain);

	return found ? found->mask : 0;
}

extern uint64_t sres_claim_extra(const sres_claim_t *claim, int domain)
{
	const sres_reservation_t *found = _find_reservation(claim, domain);

	return found ? found->extra : 0;
}

extern void sres_claim_reserve(sres_claim_t *claim, int domain, uint64_t ways,
			       uint64_t extra)
{
	sres_reservation_t *reservation = _find_reservation(claim, domain);

	if (!reservation)
		reservation = sres_vec_push(&claim->reserved);
	*reservation = (sres_reservation_t) { domain, ways, extra };
}

extern int sres_job_own_ways(const sres_job_t *job, int domain)
{
	int ways = 0;

	sres_vec_for_each (claim, &job->claims)
		if (!sres_claim_is_for_pool(claim))
			ways += sres_ways_count(
				sres_claim_reserved(claim, domain));
	return ways;
}

extern const sres_claim_t *sres_job_class_claim(const sres_job_t *job,
						const sres_claim_t *claim)
{
	while (claim->parent >= 0)
		claim = &job->claims.at[claim->parent];
	return claim;
}

extern sres_claim_t *sres_job_default_claim(const sres_job_t *job)
{
	sres_vec_for_each (claim, &job->claims)
		if (claim->job_default)
			return claim;
	return NULL;
}

extern const sres_claim_t *sres_job_claim_of_step(const sres_job_t *job,
						  const char *step)
{
	sres_vec_for_each (claim, &job->claims)
		if (sres_names_has(&claim->steps, step))
			return claim;
	return sres_job_default_claim(job);
}

/* The planner's input: the kernel's groups and the ledger's records. */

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
			if (class->group_name &&
			    (place->mode == SRES_MODE_ENFORCE))
				sres_names_add(&state->former_groups,
					       class->group_name);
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
	if (class->group_name)
		return sres_strdup(class->group_name);
	return sres_format(SRES_STANDING_PREFIX "%s.%s", node, class->name);
}
