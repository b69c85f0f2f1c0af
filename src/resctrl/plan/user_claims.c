/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding or making the claims for the --resctrl of a job and of its step. */

#include <limits.h>

#include "src/resctrl/plan/member.h"
#include "src/resctrl/plan/planning.h"

/* Whether "fair" comes to a whole cache wherever the claim can run. */
static bool _share_is_everything(sres_planning_t *p, const sres_claim_t *claim)
{
	const sres_resource_t *l3 = sres_hardware_l3(p->state->hardware);
	sres_member_t member =
		sres_layout_member(sres_planning_layout(p), p->job, claim);

	for (size_t d = 0; l3 && (d < l3->domains.count); d++)
		if (sres_member_runs_in(&member, &l3->domains.at[d]) &&
		    (sres_member_own_ways(&p->layout, &member, l3, d) <
		     INT_MAX))
			return false;
	return true;
}

static bool _same_ceilings(const sres_planning_t *p, const sres_claim_t *a,
			   const sres_claim_t *b)
{
	return sres_limits_same_ceilings(&a->limits, &b->limits,
					 p->state->hardware,
					 p->settings->domain_bandwidth);
}

/* Makes a claim, still without a group. Ceilings left out are its parent's. */
static int _new_claim(sres_planning_t *p, sres_scope_t scope, int parent,
		      const sres_bitset_t *cpus, const sres_limits_t *asked)
{
	int index = sres_planning_add_claim(p, scope, parent, cpus);
	const sres_limits_t *above = &sres_planning_claim(p, parent)->limits;
	sres_claim_t *claim = sres_planning_claim(p, index);

	claim->limits = *asked;
	sres_drop_unsupported(p->state->hardware, p->settings, claim);

	/* Inherited first, since it also bounds a reservation. */
	if (!claim->limits.max_cache.unit)
		claim->limits.max_cache = above->max_cache;
	if (claim->limits.private_cache.unit)
		sres_reserve(p, claim, claim->limits.private_cache);
	if (sres_limits_any_ceiling(&claim->limits))
		sres_check_ceilings(sres_planning_layout(p), p->job, claim);
	if (!claim->limits.max_bandwidth.unit)
		claim->limits.max_bandwidth = above->max_bandwidth;

	/* A ceiling that can never limit must not take a control group. */
	sres_limits_drop_unlimited(&claim->limits, p->state->hardware,
				   p->settings->domain_bandwidth);
	if ((claim->limits.max_cache.unit == SRES_UNIT_FAIR) &&
	    _share_is_everything(p, claim))
		claim->limits.max_cache = (sres_amount_t) { 0 };
	return index;
}

/* The job's claim, or the class's if the job asked for nothing. */
static int _job_claim(sres_planning_t *p, int parent)
{
	const sres_limits_t *asked = &p->request->job_limits;
	int index;

	sres_vec_for_each (claim, &p->job->claims)
		if ((claim->scope == SRES_SCOPE_JOB) &&
		    (claim->parent == parent))
			return (int) (claim - p->job->claims.at);
	if (!sres_limits_any(asked))
		return parent;

	index = _new_claim(p, SRES_SCOPE_JOB, parent, &p->request->job_cpus,
			   asked);
	if (!sres_planning_choose_group(p, sres_planning_claim(p, index)))
		sres_planning_drop_limits(p, sres_planning_claim(p, index),
					  asked);
	return index;
}

static bool _has_budget(sres_planning_t *p, int index)
{
	sres_member_t member;

	if (!p->state->hardware->group_is_budget)
		return false;
	member = sres_layout_member(sres_planning_layout(p), p->job,
				    sres_planning_claim(p, index));
	return sres_member_has_budget(&p->layout, &member);
}

static bool _keeps_snc_nodes(sres_planning_t *p, int index)
{
	const sres_resource_t *l3 = sres_hardware_l3(p->state->hardware);
	sres_member_t member;

	if (!l3 || !sres_cache_has_snc(l3))
		return false;
	member = sres_layout_member(sres_planning_layout(p), p->job,
				    sres_planning_claim(p, index));
	return sres_member_keeps_any_snc_node(&p->layout, &member);
}

/* On MPAM a control group has few monitors, and another group brings more. */
static bool _needs_group_for_monitor(sres_planning_t *p, int index)
{
	const sres_hardware_t *hardware = p->state->hardware;
	const char *control = sres_planning_claim(p, index)->control;

	return (hardware->monitors_per_group > 0) && control &&
	       !p->request->idle &&
	       (sres_groups_monitors_left(hardware, &p->state->groups,
					  control) <= 0) &&
	       !_has_budget(p, index);
}

/* Two claims can merge only if their CPUs lie in the same domains. */
static bool _same_domains(const sres_hardware_t *hardware,
			  const sres_claim_t *a, const sres_claim_t *b)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	if ((a->limits.max_cache.unit == SRES_UNIT_FAIR) ||
	    (l3 && sres_cache_has_snc(l3)))
		return sres_bitset_equal(&a->cpus, &b->cpus);
	sres_vec_for_each (resource, &hardware->resources)
		sres_vec_for_each (domain, &resource->domains)
			if (sres_bitset_overlap(&a->cpus, &domain->cpus) !=
			    sres_bitset_overlap(&b->cpus, &domain->cpus))
				return false;
	return true;
}

/* An earlier step's claim that gives just the same as the newest, or NULL. */
static sres_claim_t *_find_equal(const sres_planning_t *p,
				 const sres_claim_t *newest)
{
	sres_vec_for_each (claim, &p->job->claims)
		if ((claim != newest) && (claim->scope == SRES_SCOPE_STEP) &&
		    (claim->parent == newest->parent) &&
		    !claim->reserved.count && !newest->reserved.count &&
		    _same_ceilings(p, claim, newest) &&
		    sres_equal(claim->control, newest->control) &&
		    _same_domains(p->state->hardware, claim, newest))
			return claim;
	return NULL;
}

/* The step's claim, or its parent if the step gets nothing of its own. */
static int _step_claim(sres_planning_t *p, int parent)
{
	const sres_limits_t *asked = &p->request->step_limits;
	bool for_monitor = _needs_group_for_monitor(p, parent), differs;
	sres_claim_t *claim, *equal;
	int index;

	if (!sres_limits_any(asked) && !for_monitor)
		return parent;

	index = _new_claim(p, SRES_SCOPE_STEP, parent, &p->request->step_cpus,
			   asked);
	claim = sres_planning_claim(p, index);
	/* The job's later steps must use it, on any of the job's CPUs. */
	if (_has_budget(p, parent))
		sres_bitset_or(&claim->cpus, &p->request->job_cpus);

	differs = for_monitor || claim->reserved.count ||
		  !_same_ceilings(p, claim, sres_planning_claim(p, parent)) ||
		  (_keeps_snc_nodes(p, index) && !_keeps_snc_nodes(p, parent));
	if (differs && !sres_planning_choose_group(p, claim) &&
	    sres_limits_any(asked))
		sres_planning_drop_limits(p, claim, asked);

	/* They concern only this step, so the claim does not keep them. */
	sres_reasons_copy(&p->decision->reasons, &claim->reasons, false);
	sres_reasons_free(&claim->reasons);

	/* Steps that get the same share a claim, to keep the record short. */
	if (claim->control && (equal = _find_equal(p, claim))) {
		sres_bitset_or(&equal->cpus, &claim->cpus);
		index = (int) (equal - p->job->claims.at);
	} else if (claim->control) {
		return index;
	} else {
		index = parent;
	}
	sres_claim_free(claim);
	p->job->claims.count--;
	return index;
}

/* The first claim with steps, among this one and those below it; or -1. */
static int _first_with_steps(const sres_planning_t *p, int top)
{
	for (int i = top; i < (int) p->job->claims.count; i++) {
		int above = i;

		while (above > top)
			above = sres_planning_claim(p, above)->parent;
		if ((above == top) && sres_planning_claim(p, i)->steps.count)
			return i;
	}
	return -1;
}

/*
 * Where a claim is a bandwidth budget, a second group under it would be a
 * second budget. Returns the claim that all its steps must then use, or -1.
 */
static int _budget_claim(sres_planning_t *p, int index)
{
	const sres_class_t *class = sres_settings_class(
		p->settings, sres_planning_claim(p, index)->class.name);
	int running =
		(class && class->pooled) ? index : _first_with_steps(p, index);

	return ((running >= 0) && _has_budget(p, index)) ? running : -1;
}

/* Adds the reason why a step in a budget's claim lacks what it asked for. */
static int _use_budget_claim(sres_planning_t *p, int index)
{
	const sres_request_t *request = p->request;
	sres_scope_t scope = sres_planning_claim(p, index)->scope;
	const sres_limits_t *asked = &request->step_limits;
	sres_result_t result = SRES_GOT_JOB_LIMITS;

	if (scope == SRES_SCOPE_STEP) {
		result = SRES_GOT_OTHER_STEP_LIMITS;
	} else if ((scope == SRES_SCOPE_CLASS) && !sres_limits_any(asked)) {
		result = SRES_GOT_CLASS_LIMITS;
		asked = &request->job_limits;
	}
	if ((scope == SRES_SCOPE_STEP) || sres_limits_any(asked))
		sres_reason_add(&p->decision->reasons, SRES_NOTICE_SHORTFALL,
				result, SRES_CAUSE_ONE_BUDGET, asked);
	return index;
}

extern int sres_planning_user_claims(sres_planning_t *p, int class_claim)
{
	int index, parent;

	if (p->state->why_no_claims) {
		sres_reason_add_fallback(&p->decision->reasons,
					 p->request->class ?
						 SRES_GOT_CLASS_LIMITS :
						 SRES_GOT_NO_LIMITS,
					 p->state->why_no_claims,
					 sres_request_limits(p->request));
		return class_claim;
	}
	if ((index = _budget_claim(p, class_claim)) >= 0)
		return _use_budget_claim(p, index);

	parent = _job_claim(p, class_claim);
	if ((parent != class_claim) &&
	    ((index = _budget_claim(p, parent)) >= 0))
		return _use_budget_claim(p, index);
	return _step_claim(p, parent);
}
