/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the jobs on a host hold: their claims, reservations and groups. */

#include "src/resctrl/model/claim.h"

#include "src/resctrl/model/ways.h"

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

static const sres_field_t move_fields[] = {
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
	SRES_VEC_FIELD(sres_claim_t, moves, STRUCT, .fields = move_fields),
	SRES_VEC_FIELD(sres_claim_t, reasons, STRUCT,
		       .fields = sres_reason_fields),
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
