/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Planning a starting step: the claims of its class, its job and itself. */

#include "src/resctrl/plan/layout.h"

#include <limits.h>

#include "src/resctrl/plan/plan.h"

extern sres_layout_t *sres_planning_layout(sres_planning_t *p)
{
	sres_layout_free(&p->layout);
	sres_layout_build(&p->layout, p->state,
			  p->observed ? SRES_VIEW_OBSERVED :
					SRES_VIEW_ENFORCED);
	return &p->layout;
}

/* Returns the index of a new, empty claim. */
static int _add_claim(sres_planning_t *p, sres_scope_t scope, int parent,
		      const sres_bitset_t *cpus)
{
	sres_claim_t *claim = sres_vec_push(&p->job->claims);

	claim->scope = scope;
	claim->parent = parent;
	sres_bitset_or(&claim->cpus, cpus);
	return (int) p->job->claims.count - 1;
}

/* Gives the claim a control group, unless it has one; false if none is left. */
static bool _choose_group(sres_planning_t *p, sres_claim_t *claim)
{
	if (!claim->control && p->observed)
		claim->control = sres_strdup("");
	return claim->control ||
	       sres_choose_group(sres_planning_layout(p), p->job, claim);
}

/* Takes back all limits of a claim for which there is no control group. */
static void _drop_limits(const sres_planning_t *p, sres_claim_t *claim,
			 const sres_limits_t *asked)
{
	static const sres_result_t results[] = {
		[SRES_SCOPE_CLASS] = SRES_GOT_NO_PRIVATE_WAYS,
		[SRES_SCOPE_JOB] = SRES_GOT_NO_JOB_LIMITS,
		[SRES_SCOPE_STEP] = SRES_GOT_JOB_LIMITS,
	};

	claim->limits = (sres_limits_t) { 0 };
	sres_vec_free(&claim->reserved);
	sres_messages_free(&claim->messages);
	sres_message_add(&claim->messages, SRES_NOTICE_SHORTFALL,
			 results[claim->scope],
			 sres_state_why_no_group(p->state), asked);
}

/* Finding or making the claims for the --resctrl of a job and of its step. */

/* Whether "fair" comes to a whole cache wherever the claim can run. */
static bool _share_is_everything(sres_planning_t *p, const sres_claim_t *claim)
{
	sres_member_t member =
		sres_layout_member(sres_planning_layout(p), p->job, claim);

	sres_vec_for_each (slot, &p->state->hardware->l3)
		if (sres_member_runs_in(&member, slot->domain) &&
		    (sres_member_own_ways(&member, slot) < INT_MAX))
			return false;
	return true;
}

static bool _same_ceilings(const sres_planning_t *p, const sres_claim_t *a,
			   const sres_claim_t *b)
{
	return sres_settings_same_ceilings(p->settings, p->state->hardware,
					   &a->limits, &b->limits);
}

/* Makes a claim, still without a group. Ceilings left out are its parent's. */
static int _new_claim(sres_planning_t *p, sres_scope_t scope, int parent,
		      const sres_bitset_t *cpus, const sres_limits_t *asked)
{
	int index = _add_claim(p, scope, parent, cpus);
	const sres_limits_t *above = &sres_planning_claim(p, parent)->limits;
	sres_claim_t *claim = sres_planning_claim(p, index);

	claim->limits = *asked;
	sres_drop_unsupported(p->state->hardware, p->settings, claim);

	/* Inherit max_cache first, since it also bounds a reservation. */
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
	if (!_choose_group(p, sres_planning_claim(p, index)))
		_drop_limits(p, sres_planning_claim(p, index), asked);
	return index;
}

static bool _has_budget(sres_planning_t *p, int index)
{
	sres_member_t member;

	if (!p->state->hardware->group_is_budget)
		return false;
	member = sres_layout_member(sres_planning_layout(p), p->job,
				    sres_planning_claim(p, index));
	return sres_member_has_budget(&member);
}

static bool _keeps_snc_nodes(sres_planning_t *p, int index)
{
	const sres_resource_t *l3 = sres_hardware_l3(p->state->hardware);
	sres_member_t member;

	if (!l3 || !sres_cache_has_snc(l3))
		return false;
	member = sres_layout_member(sres_planning_layout(p), p->job,
				    sres_planning_claim(p, index));
	return sres_member_keeps_any_snc_node(&member);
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
static bool _same_domains(const sres_planning_t *p, const sres_claim_t *a,
			  const sres_claim_t *b)
{
	const sres_hardware_t *hardware = p->state->hardware;
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	if ((a->limits.max_cache.unit == SRES_UNIT_FAIR) ||
	    sres_settings_go_by_cores(p->settings, hardware,
				      a->limits.max_bandwidth) ||
	    (l3 && sres_cache_has_snc(l3)))
		return sres_bitset_equal(&a->cpus, &b->cpus);
	sres_vec_for_each (slot, &hardware->slots)
		if (sres_bitset_overlap(&a->cpus, &slot->domain->cpus) !=
		    sres_bitset_overlap(&b->cpus, &slot->domain->cpus))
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
		    _same_domains(p, claim, newest))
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
	if (differs && !_choose_group(p, claim) && sres_limits_any(asked))
		_drop_limits(p, claim, asked);

	/* The messages concern only this step, so the claim keeps none. */
	sres_messages_copy(&p->grant->messages, &claim->messages, false);
	sres_messages_free(&claim->messages);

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

/* Adds the message why a step in a budget's claim lacks what it asked for. */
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
		sres_message_add(&p->grant->messages, SRES_NOTICE_SHORTFALL,
				 result, SRES_CAUSE_ONE_BUDGET, asked);
	return index;
}

/*
 * Finds or makes the claims for the --resctrl of the job and of the step, below
 * the class's claim. Returns the one that the step is to run under.
 */
static int _user_claims(sres_planning_t *p, int class_claim)
{
	int index, parent;

	if (p->state->ledger_error) {
		sres_message_add_fallback(&p->grant->messages,
					  p->request->class ?
						  SRES_GOT_CLASS_LIMITS :
						  SRES_GOT_NO_LIMITS,
					  p->state->ledger_error,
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

/* Planning a starting step: its class's claim, its group, and the grant. */

/* Whether a claim that the job has already is this step's class claim. */
static bool _is_class_claim(const sres_planning_t *p, const sres_claim_t *claim)
{
	const sres_request_t *request = p->request;

	if ((claim->scope != SRES_SCOPE_CLASS) ||
	    (claim->observed != p->observed) ||
	    !sres_bitset_equal(&claim->cpus, &request->job_cpus))
		return false;
	if (request->class &&
	    sres_equal(claim->class.name, request->class->name))
		return true;

	/* A job keeps its class when the rules change. */
	return !request->class_chosen && !claim->chosen;
}

/* Prefers the claim above the job's default claim. Returns -1 for none. */
static int _find_class_claim(const sres_planning_t *p)
{
	const sres_claim_t *current = sres_job_default_claim(p->job);
	const sres_claim_t *found = NULL;

	sres_vec_for_each (claim, &p->job->claims)
		if (_is_class_claim(p, claim) &&
		    (!found ||
		     (current &&
		      (claim == sres_job_class_claim(p->job, current)))))
			found = claim;
	return found ? (int) (found - p->job->claims.at) : -1;
}

static void _explain_no_private_ways(sres_messages_t *messages,
				     const sres_class_t *class)
{
	sres_limits_t asked = { .private_cache = class->limits.private_cache };

	sres_message_add(messages, SRES_NOTICE_SHORTFALL,
			 SRES_GOT_NO_PRIVATE_WAYS, SRES_CAUSE_NOT_MOUNTED,
			 &asked)
		->asked_by_class = true;
}

static int _class_claim(sres_planning_t *p)
{
	const sres_request_t *request = p->request;
	int found = _find_class_claim(p), index;
	sres_limits_t reservation = { 0 };
	sres_claim_t *claim;

	/* If its claim cannot be saved, the step must not join a saved one. */
	if ((found >= 0) && !p->state->ledger_error)
		return found;

	index = _add_claim(p, SRES_SCOPE_CLASS, -1, &request->job_cpus);
	claim = sres_planning_claim(p, index);
	if (found >= 0)
		sres_class_set(&claim->class,
			       &sres_planning_claim(p, found)->class);
	else if (request->class)
		sres_class_set(&claim->class, request->class);
	sres_bitset_or(&claim->gpu_cpus, &request->gpu_cpus);
	claim->chosen = request->class_chosen;
	claim->exclusive = request->exclusive;
	claim->oversubscribed = request->oversubscribed;
	claim->confined = request->confined;
	claim->observed = p->observed;

	reservation.private_cache = claim->class.limits.private_cache;
	if (!reservation.private_cache.unit)
		return index;
	if (p->state->hardware->unmounted) {
		_explain_no_private_ways(&claim->messages, &claim->class);
		return index;
	}
	if (!p->state->ledger_error)
		sres_reserve(p, claim, reservation.private_cache);
	if (p->state->ledger_error ||
	    (claim->reserved.count && !_choose_group(p, claim)))
		_drop_limits(p, claim, &reservation);
	return index;
}

/*
 * A claim in the root group needs a control group once its class has got a
 * ceiling. The steps that run under it already stay where they are.
 */
static void _leave_root(sres_planning_t *p, sres_claim_t *top,
			sres_claim_t *claim)
{
	const sres_class_t *class =
		sres_settings_class(p->settings, top->class.name);

	if (!sres_equal(claim->control, "") || !class ||
	    !sres_class_has_standing_group(class, p->state->hardware))
		return;
	sres_class_set(&top->class, class);
	sres_replace(&claim->control, NULL);
}

/* Why the ceilings of the claim's class cannot be enforced, if they cannot. */
static sres_cause_t _check_class(sres_layout_t *layout, const sres_job_t *job,
				 const sres_claim_t *claim)
{
	const sres_resource_t *l3 = sres_hardware_l3(layout->hardware);
	const sres_resource_t *mb = sres_hardware_mb(layout->hardware);
	sres_member_t member = sres_layout_member(layout, job, claim);
	const sres_limits_t *limits;
	uint64_t value;

	if (*claim->control &&
	    !sres_group_fits_limits(sres_layout_group(layout, claim->control),
				    &member))
		return SRES_CAUSE_GROUP_REFUSED;
	if (!member.resolved)
		return SRES_CAUSE_NONE;

	limits = &member.resolved->class->limits;
	if (mb && sres_limit_bandwidth(limits->max_bandwidth, mb,
				       member.settings->domain_bandwidth,
				       &value, NULL))
		return sres_cause_of_unit(mb->unit);
	if (l3 && (limits->max_cache.unit == SRES_UNIT_BYTES) &&
	    !l3->domains.at->bytes)
		return SRES_CAUSE_CACHE_SIZE_UNKNOWN;
	return SRES_CAUSE_NONE;
}

/* Whether the class has a ceiling where the claim runs, at this moment. */
static bool _ceiling_is_due(const sres_member_t *member)
{
	const sres_resolved_class_t *resolved = member->resolved;

	if (!resolved || !sres_class_has_ceiling(resolved->class))
		return false;
	if (!resolved->class->only_on_sockets_with.count)
		return true;
	return member->confined ? sres_bitset_overlap(&resolved->active,
						      &member->claim->cpus) :
				  !sres_bitset_empty(&resolved->active);
}

/* Whether CLOSIDs are short only because of what jobs hold, or have held. */
static bool _closids_come_back(const sres_layout_t *layout)
{
	sres_vec_for_each (group, &layout->state->groups) {
		const sres_planned_group_t *planned =
			sres_layout_group(layout, group->name);

		if (sres_group_name_is_ours(group->name) &&
		    !(planned && planned->standing))
			return true;
	}
	return layout->state->ids_in_limbo;
}

/* A step of a best-effort class is only told, and runs. */
static void _refuse(sres_planning_t *p, const sres_claim_t *top,
		    sres_cause_t cause)
{
	sres_message_t *message = sres_message_add(
		&p->grant->messages,
		sres_class_is_best_effort(&top->class) ? SRES_NOTICE_WARNING :
							 SRES_NOTICE_ERROR,
		SRES_GOT_REFUSED, cause, NULL);

	message->names = sres_strdup(top->class.name);

	/* Users can take CLOSIDs and fill /run, and must not drain a node. */
	message->passing = !top->class.name ||
			   (cause == SRES_CAUSE_IDS_IN_LIMBO) ||
			   (cause == SRES_CAUSE_JOB_UNREADABLE) ||
			   (((cause == SRES_CAUSE_NO_CONTROL_GROUP) ||
			     (cause == SRES_CAUSE_LEDGER_UNWRITABLE)) &&
			    _closids_come_back(&p->layout));
}

static bool _lost_its_group(const sres_planning_t *p, const sres_claim_t *claim)
{
	return p->state->hardware->unmounted && claim->control &&
	       *claim->control;
}

/*
 * A step that is due no ceiling yet runs. Its claim names its class's standing
 * group, so that recovery moves it there once resctrl is back.
 */
static void _decide_unmounted(sres_planning_t *p, sres_claim_t *top,
			      sres_claim_t *claim)
{
	sres_member_t member =
		sres_layout_member(sres_planning_layout(p), p->job, claim);

	if (_ceiling_is_due(&member))
		_refuse(p, top, SRES_CAUSE_NOT_MOUNTED);

	/* What the job got before the unmount is not in force for this step. */
	if (top->reserved.count)
		_explain_no_private_ways(&p->grant->messages, &top->class);
	if (_lost_its_group(p, claim)) {
		sres_message_add_fallback(
			&p->grant->messages, SRES_GOT_NO_LIMITS,
			SRES_CAUSE_NOT_MOUNTED, &p->request->job_limits);
	} else if (member.resolved && !p->observed &&
		   sres_class_has_ceiling(member.resolved->class)) {
		free(claim->control);
		claim->control = sres_standing_name(p->job->node,
						    member.resolved->class);
	} else {
		sres_replace(&claim->control, "");
	}
	sres_grant_fill(sres_planning_layout(p), p->job, claim, p->grant);
}

static void _decide(sres_planning_t *p, sres_claim_t *top, sres_claim_t *claim)
{
	sres_cause_t refusal = SRES_CAUSE_NONE;

	if (p->state->hardware->unmounted) {
		_decide_unmounted(p, top, claim);
		return;
	}
	_leave_root(p, top, claim);
	if (!_choose_group(p, claim)) {
		refusal = sres_state_why_no_group(p->state);
		claim->control = sres_strdup("");
	}
	sres_grant_fill(sres_planning_layout(p), p->job, claim, p->grant);
	if (refusal || (refusal = _check_class(&p->layout, p->job, claim)))
		_refuse(p, top, refusal);
}

/*
 * Passes on the messages of the step's claim and of those above it, but not
 * about limits that an unmount has taken.
 */
static void _tell_of_claims(sres_planning_t *p, int index, int earlier_claims,
			    bool lost)
{
	for (int i = index; i >= 0; i = sres_planning_claim(p, i)->parent) {
		const sres_claim_t *claim = sres_planning_claim(p, i);

		if (!lost || ((claim->scope == SRES_SCOPE_CLASS) &&
			      !claim->reserved.count))
			sres_messages_copy(&p->grant->messages,
					   &claim->messages,
					   i < earlier_claims);
	}
}

/*
 * Lists the step under its claim, and makes the class's or the job's claim
 * above it the default. Steps may be joining the default right now, so a step
 * with limits of its own never changes which claim that is.
 */
static void _list_step(sres_planning_t *p, sres_claim_t *claim)
{
	const sres_request_t *request = p->request;
	sres_claim_t *current = sres_job_default_claim(p->job);

	if (sres_equal(request->step, SRES_STEP_EXTERN))
		sres_vec_for_each (other, &p->job->claims)
			other->kept_by_idle_extern = false;
	if (request->idle)
		claim->kept_by_idle_extern = true;
	else
		sres_names_add(&claim->steps, request->step);

	if (request->class_for_step ||
	    (current && sres_request_has_own_limits(request)))
		return;
	if (current)
		current->job_default = false;
	if (claim->scope == SRES_SCOPE_STEP)
		claim = sres_planning_claim(p, claim->parent);
	claim->job_default = true;
}

extern bool sres_plan_add_step(sres_state_t *state,
			       const sres_request_t *request,
			       sres_grant_t *grant)
{
	sres_planning_t p = { .state = state,
			      .request = request,
			      .grant = grant };
	const char *node = request->settings->node;
	int earlier_claims, top, index;
	bool shareable, lost;

	/* Every plan must use the same settings, which are the ledger's. */
	if (!sres_state_settings(state, node))
		sres_state_set_settings(state, request->settings);
	p.settings = sres_state_settings(state, node);
	p.observed = (p.settings->mode != SRES_MODE_ENFORCE);

	if (!(p.job = sres_state_job(state, node, request->job_id))) {
		p.job = sres_vec_push(&state->jobs);
		p.job->node = sres_strdup(node);
		p.job->id = request->job_id;
	}
	if (request->qos)
		sres_replace(&p.job->qos, request->qos);
	earlier_claims = (int) p.job->claims.count;

	top = _class_claim(&p);
	index = _user_claims(&p, top);
	lost = _lost_its_group(&p, sres_planning_claim(&p, index));
	_decide(&p, sres_planning_claim(&p, top),
		sres_planning_claim(&p, index));
	_tell_of_claims(&p, index, earlier_claims, lost);
	_list_step(&p, sres_planning_claim(&p, index));
	shareable = sres_planning_claim(&p, index)->job_default &&
		    !sres_request_has_own_limits(request);

	sres_layout_free(&p.layout);
	sres_plan_prune(p.job);
	return shareable;
}
