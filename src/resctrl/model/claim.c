/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the jobs on a host hold: their claims, reservations and groups. */

#include "src/resctrl/model/claim.h"

#include <string.h>

#include "src/resctrl/model/request.h"

extern void sres_claim_free(sres_claim_t *claim)
{
	sres_bitset_free(&claim->cpus);
	free(claim->steps);
	free(claim->control);
	sres_vec_free(&claim->reserved);
	sres_notices_free(&claim->notices);
	sres_class_free(&claim->class);
	sres_bitset_free(&claim->gpu_cpus);
	*claim = (sres_claim_t) { 0 };
}

static char *_find_step(const sres_claim_t *claim, const char *step)
{
	size_t length = strlen(step);

	for (char *at = claim->steps; at && (at = strstr(at, step)); at++)
		if (((at == claim->steps) || (at[-1] == ' ')) &&
		    (!at[length] || (at[length] == ' ')))
			return at;
	return NULL;
}

extern bool sres_claim_has_step(const sres_claim_t *claim, const char *step)
{
	return _find_step(claim, step);
}

extern void sres_claim_add_step(sres_claim_t *claim, const char *step)
{
	sres_append(&claim->steps, "%s%s", claim->steps ? " " : "", step);
}

extern void sres_claim_remove_step(sres_claim_t *claim, const char *step)
{
	char *at = _find_step(claim, step);
	const char *rest;

	if (!at)
		return;
	rest = at + strlen(step);
	if (*rest)
		memmove(at, rest + 1, strlen(rest));
	else if (at > claim->steps)
		at[-1] = '\0';
	else
		sres_replace(&claim->steps, NULL);
}

extern uint64_t sres_claim_reserved(const sres_claim_t *claim, int domain)
{
	sres_vec_for_each (reservation, &claim->reserved)
		if (reservation->domain == domain)
			return reservation->mask;
	return 0;
}

extern void sres_job_free(sres_job_t *job)
{
	if (!job->borrowed) {
		free(job->node);
		free(job->qos);
		sres_vec_for_each (claim, &job->claims)
			sres_claim_free(claim);
		sres_vec_free(&job->claims);
	}
	*job = (sres_job_t) { 0 };
}

extern const sres_claim_t *sres_job_class_claim(const sres_job_t *job,
						const sres_claim_t *claim)
{
	while (claim->parent >= 0)
		claim = &job->claims.at[claim->parent];
	return claim;
}

extern void sres_job_steps(const sres_job_t *job, sres_names_t *steps)
{
	sres_vec_for_each (claim, &job->claims) {
		char *copy = sres_strdup(claim->steps), *rest = copy;

		while (rest)
			sres_names_add(steps, strsep(&rest, " "));
		free(copy);
		if (claim->awaits_extern)
			sres_names_add(steps, SRES_STEP_EXTERN);
	}
}
