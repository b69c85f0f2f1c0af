/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding or making the claims for what a job and its step ask for. */

#include "src/resctrl/plan/admission.h"
#include "src/resctrl/plan/choose_group.h"
#include "src/resctrl/plan/grant.h"
#include "src/resctrl/plan/member.h"

/* Makes a claim for what a user asked. It has no group if none can hold it. */
static int _asked_claim(sres_admission_t *a, sres_scope_t scope, int parent,
			const sres_bitset_t *cpus, const sres_limits_t *asked)
{
	int index = sres_admission_add(a, scope, parent, cpus);
	const sres_limits_t *above = &sres_admission_at(a, parent)->limits;
	sres_claim_t *claim = sres_admission_at(a, index);

	claim->limits = *asked;
	sres_grant_screen(a->state->hardware, a->policy, &claim->limits,
			  &claim->notices);
	if (!claim->limits.max_cache.unit)
		claim->limits.max_cache = above->max_cache;
	sres_admission_reserve(a, claim, cpus, claim->limits.private_cache);
	if (claim->limits.max_cache.unit || claim->limits.max_bandwidth.unit)
		sres_grant_compare(sres_admission_layout(a), a->job, claim);
	if (!claim->limits.max_bandwidth.unit)
		claim->limits.max_bandwidth = above->max_bandwidth;
	return index;
}

static int _find_job_claim(const sres_admission_t *a, int parent)
{
	/* What sbatch and salloc ask for does not cover ssh sessions. */
	for (int i = 0;
	     !sres_admission_is_extern(a) && (i < (int) a->job->claims.count);
	     i++)
		if ((sres_admission_at(a, i)->scope == SRES_SCOPE_JOB) &&
		    (sres_admission_at(a, i)->parent == parent))
			return i;
	return -1;
}

/* The job claim, or the class claim if the job asked for nothing. */
static int _job_claim(sres_admission_t *a, int parent)
{
	const sres_limits_t *asked = &a->request->job_limits;
	int index = _find_job_claim(a, parent);

	if (index >= 0)
		return index;
	if (!sres_limits_any(asked))
		return parent;
	index = _asked_claim(a, SRES_SCOPE_JOB, parent, &a->request->job_cpus,
			     asked);
	if (!sres_admission_place(a, sres_admission_at(a, index)))
		sres_admission_give_up(a, sres_admission_at(a, index), asked);
	return index;
}

static bool _budgeted(sres_admission_t *a, int index)
{
	sres_layout_t *layout;
	sres_member_t member;

	if (!a->state->hardware->budgets_group)
		return false;
	layout = sres_admission_layout(a);
	member =
		sres_layout_member(layout, a->job, sres_admission_at(a, index));
	return sres_member_budgeted(layout, &member);
}

/* On MPAM, where a group has few monitors, another group brings more. */
static bool _needs_monitor(sres_admission_t *a, int index)
{
	const char *control = sres_admission_at(a, index)->control;

	return (a->state->hardware->monitors_per_group > 0) && control &&
	       !sres_place_has_monitor(sres_admission_layout(a), control) &&
	       !_budgeted(a, index);
}

static bool _same_notices(const sres_notices_t *a, const sres_notices_t *b)
{
	bool same = (a->count == b->count);

	for (size_t i = 0; same && (i < a->count); i++)
		same = sres_equal(a->at[i].text, b->at[i].text);
	return same;
}

/* A claim never gives back CPUs, so it takes on none that would matter. */
static bool _same_place(const sres_hardware_t *hardware, const sres_claim_t *a,
			const sres_claim_t *b)
{
	if (a->limits.max_cache.unit == SRES_UNIT_FAIR)
		return sres_bitset_equal(&a->cpus, &b->cpus);
	sres_vec_for_each (resource, &hardware->resources)
		sres_vec_for_each (domain, &resource->domains)
			if (sres_bitset_overlap(&a->cpus, &domain->cpus) !=
			    sres_bitset_overlap(&b->cpus, &domain->cpus))
				return false;
	return true;
}

static bool _twins(const sres_hardware_t *hardware, const sres_claim_t *a,
		   const sres_claim_t *b)
{
	return (a->scope == b->scope) && (a->parent == b->parent) &&
	       !a->reserved.count && !b->reserved.count &&
	       sres_amount_equal(a->limits.max_cache, b->limits.max_cache) &&
	       sres_amount_equal(a->limits.max_bandwidth,
				 b->limits.max_bandwidth) &&
	       sres_equal(a->control, b->control) &&
	       _same_notices(&a->notices, &b->notices) &&
	       _same_place(hardware, a, b);
}

static void _drop_last_claim(sres_admission_t *a)
{
	sres_claim_free(sres_admission_at(a, (int) --a->job->claims.count));
}

/* Steps that got the same share a claim, so that the record stays short. */
static int _merge_last_claim(sres_admission_t *a)
{
	int last = (int) a->job->claims.count - 1;

	for (int i = 0; i < last; i++) {
		if (!_twins(a->state->hardware, sres_admission_at(a, i),
			    sres_admission_at(a, last)))
			continue;
		sres_bitset_or(&sres_admission_at(a, i)->cpus,
			       &sres_admission_at(a, last)->cpus);
		_drop_last_claim(a);
		return i;
	}
	return last;
}

/* The step claim, or its parent if the step has or gets nothing of its own. */
static int _step_claim(sres_admission_t *a, int parent)
{
	const sres_limits_t *asked = &a->request->step_limits;
	bool for_monitor = _needs_monitor(a, parent);
	const sres_limits_t *above;
	sres_claim_t *claim;
	int index;

	if (!sres_limits_any(asked) && !for_monitor)
		return parent;
	index = _asked_claim(a, SRES_SCOPE_STEP, parent, &a->request->step_cpus,
			     asked);
	claim = sres_admission_at(a, index);
	above = &sres_admission_at(a, parent)->limits;
	/* The job's next steps will have to join it, whatever their CPUs. */
	if (_budgeted(a, parent))
		sres_bitset_or(&claim->cpus, &a->request->job_cpus);

	if (for_monitor || claim->reserved.count ||
	    !sres_amount_equal(claim->limits.max_cache, above->max_cache) ||
	    !sres_amount_equal(claim->limits.max_bandwidth,
			       above->max_bandwidth)) {
		if (sres_admission_place(a, claim))
			return a->own = _merge_last_claim(a);
		if (sres_limits_any(asked))
			sres_admission_give_up(a, claim, asked);
	}
	sres_notices_copy(&a->grant->notices, &claim->notices);
	_drop_last_claim(a);
	return parent;
}

/*
 * Where a claim is a bandwidth budget, a second group under it would be a
 * second budget. Gives the claim that all its steps must then run under, or -1.
 */
static int _budget_claim(sres_admission_t *a, int index)
{
	const sres_claim_t *claim = sres_admission_at(a, index);
	const sres_class_t *class =
		sres_policy_class(a->policy, claim->class.name);
	int running = sres_admission_running(a, index);

	if (class && class->pooled)
		running = index;
	return ((running >= 0) && _budgeted(a, index)) ? running : -1;
}

static int _join_budget(sres_admission_t *a, int index)
{
	static const char reason[] =
		"on this hardware, other limits would take it out of the job's bandwidth budget";
	const sres_request_t *request = a->request;
	const sres_claim_t *claim = sres_admission_at(a, index);
	sres_notices_t *notices = &a->grant->notices;
	const char *instead = (claim->scope == SRES_SCOPE_STEP) ?
				      "the limits of another step" :
				      "the job's limits";

	if (sres_limits_any(&request->step_limits))
		sres_admission_tell(notices, &request->step_limits, instead,
				    reason);
	else if (claim->scope == SRES_SCOPE_STEP)
		sres_notice(notices, SRES_NOTICE_SHORTFALL, "given %s: %s",
			    instead, reason);
	else if ((claim->scope == SRES_SCOPE_CLASS) &&
		 sres_limits_any(&request->job_limits))
		sres_admission_tell(notices, &request->job_limits,
				    "the limits of the class", reason);
	return index;
}

extern int sres_admit_as_asked(sres_admission_t *a, int top)
{
	int index = _budget_claim(a, top), parent;

	if (index >= 0)
		return _join_budget(a, index);
	parent = _job_claim(a, top);
	if ((parent != top) && ((index = _budget_claim(a, parent)) >= 0))
		return _join_budget(a, index);
	return _step_claim(a, parent);
}
