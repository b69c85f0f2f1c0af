/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding or making the claim of a starting step's class. */

#include "src/resctrl/plan/admission.h"
#include "src/resctrl/plan/plan.h"

/* Whether a class claim that the job has already is the one for this step. */
static bool _class_serves(const sres_admission_t *a, const sres_claim_t *claim)
{
	const sres_request_t *request = a->request;
	const sres_hardware_t *hardware = a->state->hardware;
	const sres_class_t *now =
		sres_policy_class(a->policy, claim->class.name);

	if ((claim->scope != SRES_SCOPE_CLASS) ||
	    (claim->observed != a->observed) ||
	    !sres_bitset_equal(&claim->cpus, &request->job_cpus))
		return false;
	/* The class has got its first ceiling, but the claim is in the root. */
	if (now && !claim->reserved.count && sres_class_stands(now, hardware) &&
	    !sres_class_stands(&claim->class, hardware))
		return false;
	if (request->class_chosen)
		return sres_equal(claim->class.name, request->class->name);
	/* A job keeps its class when the rules change. */
	return !claim->chosen || sres_admission_is_extern(a) ||
	       (request->class &&
		sres_equal(claim->class.name, request->class->name));
}

static int _find_class_claim(const sres_admission_t *a)
{
	int found = -1;

	for (int i = 0; i < (int) a->job->claims.count; i++)
		if (_class_serves(a, sres_admission_at(a, i)) &&
		    ((found < 0) || sres_admission_at(a, i)->awaits_extern))
			found = i;
	return found;
}

/*
 * A class that the user chose for the job takes the place of the rule's, ssh
 * sessions included. Gives whether the extern step is to follow.
 */
static bool _take_over_extern(sres_admission_t *a)
{
	bool awaited = false;

	sres_vec_for_each (claim, &a->job->claims)
		if (claim->steps && !a->request->class_for_job)
			return false;
	sres_vec_for_each (claim, &a->job->claims) {
		awaited |= claim->awaits_extern;
		claim->awaits_extern = false;
	}
	sres_plan_prune(a->job);
	return awaited;
}

extern int sres_admit_to_class(sres_admission_t *a)
{
	const sres_request_t *request = a->request;
	int found = _find_class_claim(a), index;
	sres_limits_t private = { 0 };
	sres_claim_t *claim;
	bool awaited;

	/* A step without a record gets a copy: the group may end before it. */
	if ((found >= 0) && !a->state->no_records)
		return found;
	awaited = (found < 0) && request->class_chosen && _take_over_extern(a);
	index = sres_admission_add(a, SRES_SCOPE_CLASS, -1, &request->job_cpus);
	claim = sres_admission_at(a, index);
	if (found >= 0)
		sres_class_copy(&claim->class,
				&sres_admission_at(a, found)->class);
	else if (request->class)
		sres_class_copy(&claim->class, request->class);
	sres_bitset_or(&claim->gpu_cpus, &request->gpu_cpus);
	claim->chosen = request->class_chosen;
	claim->exclusive = request->exclusive;
	claim->confined = request->confined;
	claim->observed = a->observed;
	claim->awaits_extern = awaited;

	private.private_cache = claim->class.limits.private_cache;
	sres_admission_reserve(a, claim, &claim->cpus, private.private_cache);
	if (claim->reserved.count &&
	    (a->state->no_records || !sres_admission_place(a, claim)))
		sres_admission_give_up(a, claim, &private);
	return index;
}
