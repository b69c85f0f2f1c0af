/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving a starting step its claims: of its class, its job and its own. */

#include "src/resctrl/plan/grant.h"
#include "src/resctrl/plan/place.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/plan/reserve.h"
#include "src/resctrl/plan/tenant.h"

/* Claims are named by index, since they move as the job gets more. */
typedef struct {
	sres_state_t *state;
	const sres_request_t *request;
	const sres_policy_t *policy;
	sres_job_t *job;
	sres_grant_t *grant;
	bool observed;
	sres_board_t board;
} admission_t;

static sres_claim_t *_claim(const admission_t *a, int index)
{
	return &a->job->claims.at[index];
}

/* The board as things are now. It is good until the job next changes. */
static sres_board_t *_board(admission_t *a)
{
	sres_board_free(&a->board);
	sres_board_build(&a->board, a->state,
			 a->observed ? SRES_VIEW_OBSERVED : SRES_VIEW_ENFORCED);
	return &a->board;
}

static bool _is_extern(const admission_t *a)
{
	return sres_equal(a->request->step, SRES_STEP_EXTERN);
}

/* The first claim with steps, from this one downwards; or -1. */
static int _running_below(const admission_t *a, int top)
{
	for (int i = top; i < (int) a->job->claims.count; i++) {
		int above = i;

		while (above > top)
			above = _claim(a, above)->parent;
		if ((above == top) && _claim(a, i)->steps)
			return i;
	}
	return -1;
}

static int _add_claim(admission_t *a, sres_scope_t scope, int parent,
		      const sres_bitset_t *cpus)
{
	sres_claim_t *claim = sres_vec_push(&a->job->claims);

	claim->scope = scope;
	claim->parent = parent;
	sres_bitset_or(&claim->cpus, cpus);
	return (int) a->job->claims.count - 1;
}

static bool _place(admission_t *a, sres_claim_t *claim)
{
	if (!claim->control && a->observed)
		claim->control = sres_strdup("");
	return claim->control || sres_place(_board(a), a->job, claim);
}

static void _reserve(admission_t *a, sres_claim_t *claim,
		     const sres_bitset_t *cpus, sres_amount_t amount)
{
	if (amount.unit)
		sres_reserve(_board(a), a->job, claim, cpus, amount);
}

static void _tell_refused(sres_notices_t *notices, const sres_limits_t *limits,
			  const char *instead, const char *reason)
{
	char *asked = sres_limits_format(limits);

	sres_notice(notices, SRES_NOTICE_SHORTFALL,
		    "asked for %s, given %s: %s", asked, instead, reason);
	free(asked);
}

/* No group can hold the claim, so it gives up what it added to its parent's. */
static void _give_up(const admission_t *a, sres_claim_t *claim,
		     const sres_limits_t *asked)
{
	static const char *const instead[] = {
		[SRES_SCOPE_CLASS] = "no private ways",
		[SRES_SCOPE_JOB] = "no limits of the job's own",
		[SRES_SCOPE_STEP] = "the job's limits",
	};

	claim->limits = (sres_limits_t) { 0 };
	sres_vec_free(&claim->reserved);
	sres_notices_free(&claim->notices);
	_tell_refused(
		&claim->notices, asked, instead[claim->scope],
		a->state->no_records ?
			"this node cannot write its ledger" :
			"the hardware has no control group left for this job");
}

/* Whether a class claim that the job has already is the one for this step. */
static bool _class_serves(const admission_t *a, const sres_claim_t *claim)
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
	return !claim->chosen || _is_extern(a) ||
	       (request->class &&
		sres_equal(claim->class.name, request->class->name));
}

static int _find_class_claim(const admission_t *a)
{
	int found = -1;

	for (int i = 0; i < (int) a->job->claims.count; i++)
		if (_class_serves(a, _claim(a, i)) &&
		    ((found < 0) || _claim(a, i)->awaits_extern))
			found = i;
	return found;
}

/*
 * A class that the user chose for the job takes the place of the rule's, ssh
 * sessions included. Gives whether the extern step is to follow.
 */
static bool _take_over_extern(admission_t *a)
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

static int _class_claim(admission_t *a)
{
	const sres_request_t *request = a->request;
	int index = _find_class_claim(a);
	sres_limits_t private = { 0 };
	sres_claim_t *claim;
	bool awaited;

	if (index >= 0)
		return index;
	awaited = request->class_chosen && _take_over_extern(a);
	index = _add_claim(a, SRES_SCOPE_CLASS, -1, &request->job_cpus);
	claim = _claim(a, index);
	if (request->class)
		sres_class_copy(&claim->class, request->class);
	sres_bitset_or(&claim->gpu_cpus, &request->gpu_cpus);
	claim->chosen = request->class_chosen;
	claim->exclusive = request->exclusive;
	claim->confined = request->confined;
	claim->observed = a->observed;
	claim->awaits_extern = awaited;

	private.private_cache = claim->class.limits.private_cache;
	_reserve(a, claim, &claim->cpus, private.private_cache);
	if (claim->reserved.count &&
	    (a->state->no_records || !_place(a, claim)))
		_give_up(a, claim, &private);
	return index;
}

/* Makes a claim for what a user asked. It has no group if none can hold it. */
static int _asked_claim(admission_t *a, sres_scope_t scope, int parent,
			const sres_bitset_t *cpus, const sres_limits_t *asked)
{
	int index = _add_claim(a, scope, parent, cpus);
	const sres_limits_t *above = &_claim(a, parent)->limits;
	sres_claim_t *claim = _claim(a, index);

	claim->limits = *asked;
	sres_grant_screen(a->state->hardware, a->policy, &claim->limits,
			  &claim->notices);
	if (!claim->limits.max_cache.unit)
		claim->limits.max_cache = above->max_cache;
	_reserve(a, claim, cpus, claim->limits.private_cache);
	if (claim->limits.max_cache.unit || claim->limits.max_bandwidth.unit)
		sres_grant_compare(_board(a), a->job, claim);
	if (!claim->limits.max_bandwidth.unit)
		claim->limits.max_bandwidth = above->max_bandwidth;
	return index;
}

static int _find_job_claim(const admission_t *a, int parent)
{
	/* What sbatch and salloc ask for does not cover ssh sessions. */
	for (int i = 0; !_is_extern(a) && (i < (int) a->job->claims.count); i++)
		if ((_claim(a, i)->scope == SRES_SCOPE_JOB) &&
		    (_claim(a, i)->parent == parent))
			return i;
	return -1;
}

/* The job claim, or the class claim if the job asked for nothing. */
static int _job_claim(admission_t *a, int parent)
{
	const sres_limits_t *asked = &a->request->job_limits;
	int index = _find_job_claim(a, parent);

	if (index >= 0)
		return index;
	if (!sres_limits_any(asked))
		return parent;
	index = _asked_claim(a, SRES_SCOPE_JOB, parent, &a->request->job_cpus,
			     asked);
	if (!_place(a, _claim(a, index)))
		_give_up(a, _claim(a, index), asked);
	return index;
}

static bool _budgeted(admission_t *a, int index)
{
	sres_board_t *board;
	sres_tenant_t tenant;

	if (!a->state->hardware->budgets_group)
		return false;
	board = _board(a);
	tenant = sres_board_tenant(board, a->job, _claim(a, index));
	return sres_tenant_budgeted(board, &tenant);
}

/* On MPAM, where a group has few monitors, another group brings more. */
static bool _needs_monitor(admission_t *a, int index)
{
	const char *control = _claim(a, index)->control;

	return (a->state->hardware->monitors_per_group > 0) && control &&
	       !sres_place_has_monitor(_board(a), control) &&
	       !_budgeted(a, index);
}

/* The step claim, or its parent if the step has or gets nothing of its own. */
static int _step_claim(admission_t *a, int parent)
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
	claim = _claim(a, index);
	above = &_claim(a, parent)->limits;
	/* The job's next steps will have to join it, whatever their CPUs. */
	if (_budgeted(a, parent))
		sres_bitset_or(&claim->cpus, &a->request->job_cpus);

	if (for_monitor || claim->reserved.count ||
	    !sres_amount_equal(claim->limits.max_cache, above->max_cache) ||
	    !sres_amount_equal(claim->limits.max_bandwidth,
			       above->max_bandwidth)) {
		if (_place(a, claim))
			return index;
		if (sres_limits_any(asked))
			_give_up(a, claim, asked);
	}
	sres_notices_copy(&a->grant->notices, &claim->notices);
	sres_claim_free(claim);
	a->job->claims.count--;
	return parent;
}

/*
 * Where a claim is a bandwidth budget, a second group under it would be a
 * second budget. Gives the claim that all its steps must then run under, or -1.
 */
static int _budget_claim(admission_t *a, int index)
{
	const sres_claim_t *claim = _claim(a, index);
	const sres_class_t *class =
		sres_policy_class(a->policy, claim->class.name);
	int running = _running_below(a, index);

	if (class && class->pooled)
		running = index;
	return ((running >= 0) && _budgeted(a, index)) ? running : -1;
}

static int _join_budget(admission_t *a, int index)
{
	static const char reason[] =
		"on this hardware, other limits would take it out of the job's bandwidth budget";
	const sres_request_t *request = a->request;
	const sres_claim_t *claim = _claim(a, index);
	sres_notices_t *notices = &a->grant->notices;
	const char *instead = (claim->scope == SRES_SCOPE_STEP) ?
				      "the limits of another step" :
				      "the job's limits";

	if (sres_limits_any(&request->step_limits))
		_tell_refused(notices, &request->step_limits, instead, reason);
	else if (claim->scope == SRES_SCOPE_STEP)
		sres_notice(notices, SRES_NOTICE_SHORTFALL, "given %s: %s",
			    instead, reason);
	else if ((claim->scope == SRES_SCOPE_CLASS) &&
		 sres_limits_any(&request->job_limits))
		_tell_refused(notices, &request->job_limits,
			      "the limits of the class", reason);
	return index;
}

/* The claim that the step is to run under. */
static int _choose_claim(admission_t *a, int top)
{
	int index = _budget_claim(a, top), parent;

	if (index >= 0)
		return _join_budget(a, index);
	parent = _job_claim(a, top);
	if ((parent != top) && ((index = _budget_claim(a, parent)) >= 0))
		return _join_budget(a, index);
	return _step_claim(a, parent);
}

/* The first step under a claim is told; for later ones it is on record. */
static void _pass_on_notices(admission_t *a, int index)
{
	for (; index >= 0; index = _claim(a, index)->parent) {
		bool told =
			(_running_below(a, index) >= 0) && !a->request->strict;

		sres_vec_for_each (notice, &_claim(a, index)->notices)
			sres_notice(&a->grant->notices,
				    told ? SRES_NOTICE_INFO : notice->level,
				    "%s", notice->text);
	}
}

/* Why the ceiling of the step's class cannot hold, or NULL if it can. */
static const char *_ceiling_fails(admission_t *a, sres_claim_t *claim)
{
	const sres_hardware_t *hardware = a->state->hardware;
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	const sres_terms_t *terms;
	const sres_seat_t *seat;
	sres_tenant_t tenant;
	uint64_t value;

	if (!_place(a, claim))
		return "no control group is to be had";
	tenant = sres_board_tenant(_board(a), a->job, claim);
	terms = tenant.terms;
	seat = sres_board_seat(&a->board, claim->control);
	if (*seat->name && !sres_place_holds(&a->board, seat, &tenant))
		return "the kernel refuses its control group";
	if (!terms)
		return NULL;
	if (mb &&
	    sres_limit_bandwidth(terms->class->limits.max_bandwidth, mb,
				 a->policy->domain_bandwidth, &value, NULL))
		return "its max_bandwidth needs a domain_bandwidth here";
	if (l3 && (terms->class->limits.max_cache.unit == SRES_UNIT_BYTES) &&
	    !l3->domains.at->bytes)
		return "the size of the cache is unknown";
	return NULL;
}

/* Nothing is in force, so what the step would have got is only on record. */
static void _tell_lifted(const admission_t *a)
{
	const sres_request_t *request = a->request;
	const sres_limits_t *asked = sres_limits_any(&request->step_limits) ?
					     &request->step_limits :
					     &request->job_limits;
	const char *reason =
		"the administrator has disabled limits on this node";

	if (a->policy->mode == SRES_MODE_OBSERVE)
		reason = "resctrl.yaml has mode: observe on this node";
	else if (a->policy->mode == SRES_MODE_OFF)
		reason = "resctrl.yaml has mode: off on this node";
	sres_vec_for_each (notice, &a->grant->notices)
		if (notice->level >= SRES_NOTICE_SHORTFALL)
			notice->level = SRES_NOTICE_INFO;
	if (sres_limits_any(asked))
		_tell_refused(&a->grant->notices, asked, "no limits", reason);
	else if (request->class_chosen)
		sres_notice(&a->grant->notices, SRES_NOTICE_SHORTFALL,
			    "asked for class=%s, given no limits: %s",
			    request->class->name, reason);
}

static void _enter(admission_t *a, int top)
{
	int index = _choose_claim(a, top);
	sres_claim_t *claim = _claim(a, index);
	const char *reason = _ceiling_fails(a, claim);
	const char *class = _claim(a, top)->class.name;

	_pass_on_notices(a, index);
	if (reason)
		sres_notice(&a->grant->notices, SRES_NOTICE_ERROR,
			    "cannot hold the step to the limits of %s%s: %s",
			    class ? "class " : "its job", class ? class : "",
			    reason);
	if (!claim->control)
		claim->control = sres_strdup("");
	sres_grant_fill(_board(a), a->job, claim, a->request, a->grant);
	sres_claim_add_step(claim, a->request->step);
}

extern void sres_plan_admit(sres_state_t *state, const sres_request_t *request,
			    sres_grant_t *grant)
{
	admission_t a = { .state = state, .request = request, .grant = grant };
	const char *node = request->policy->node;
	int top;

	/* The ledger's policy is the one that every other plan goes by. */
	if (!sres_state_policy(state, node))
		sres_state_set_policy(state, request->policy);
	a.policy = sres_state_policy(state, node);
	a.observed = (a.policy->mode != SRES_MODE_ENFORCE);
	if (!(a.job = sres_state_job(state, node, request->job_id))) {
		a.job = sres_vec_push(&state->jobs);
		a.job->node = sres_strdup(node);
		a.job->id = request->job_id;
	}
	if (request->qos)
		sres_replace(&a.job->qos, request->qos);

	*grant = (sres_grant_t) { .enforced = !a.observed && !state->disabled };
	top = _class_claim(&a);
	if (_is_extern(&a))
		sres_vec_for_each (claim, &a.job->claims)
			claim->awaits_extern = false;
	if (request->idle) {
		_claim(&a, top)->awaits_extern = true;
		sres_grant_fill(_board(&a), a.job, _claim(&a, top), request,
				grant);
	} else {
		_enter(&a, top);
	}
	sres_board_free(&a.board);
	sres_plan_prune(a.job);

	if (!grant->enforced)
		_tell_lifted(&a);
	grant->admitted = !sres_notices_fatal(&grant->notices, request->strict);
}
