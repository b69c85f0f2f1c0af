/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Admitting a starting step under its claims, and telling it of them. */

#include "src/resctrl/plan/admission.h"
#include "src/resctrl/plan/choose_group.h"
#include "src/resctrl/plan/grant.h"
#include "src/resctrl/plan/member.h"
#include "src/resctrl/plan/plan.h"

/* The first step under a claim is told; for later ones it is on record. */
static void _pass_on_notices(sres_admission_t *a, int index)
{
	for (; index >= 0; index = sres_admission_at(a, index)->parent) {
		bool told = (sres_admission_running(a, index) >= 0) &&
			    (index != a->own) && !a->request->strict;

		sres_vec_for_each (notice,
				   &sres_admission_at(a, index)->notices)
			sres_notice(&a->grant->notices,
				    told ? SRES_NOTICE_INFO : notice->level,
				    "%s", notice->text);
	}
}

/* Why the ceiling of the step's class cannot hold, or NULL if it can. */
static const char *_ceiling_fails(sres_admission_t *a, sres_claim_t *claim)
{
	const sres_hardware_t *hardware = a->state->hardware;
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	const sres_resolved_class_t *resolved;
	const sres_planned_group_t *planned;
	sres_member_t member;
	uint64_t value;

	if (!sres_admission_place(a, claim))
		return "no control group is to be had";
	member = sres_layout_member(sres_admission_layout(a), a->job, claim);
	resolved = member.resolved;
	planned = sres_layout_group(&a->layout, claim->control);
	if (*planned->name &&
	    !sres_group_can_hold(&a->layout, planned, &member))
		return "the kernel refuses its control group";
	if (!resolved)
		return NULL;
	if (mb &&
	    sres_limit_bandwidth(resolved->class->limits.max_bandwidth, mb,
				 a->policy->domain_bandwidth, &value, NULL))
		return "its max_bandwidth needs a domain_bandwidth here";
	if (l3 && (resolved->class->limits.max_cache.unit == SRES_UNIT_BYTES) &&
	    !l3->domains.at->bytes)
		return "the size of the cache is unknown";
	return NULL;
}

/* Nothing is in force, so what the step would have got is only on record. */
static void _tell_lifted(const sres_admission_t *a)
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
		sres_admission_tell(&a->grant->notices, asked, "no limits",
				    reason);
	else if (request->class_chosen)
		sres_notice(&a->grant->notices, SRES_NOTICE_SHORTFALL,
			    "asked for class=%s, given no limits: %s",
			    request->class->name, reason);
}

static void _enter(sres_admission_t *a, int top)
{
	int index = sres_admit_as_asked(a, top);
	sres_claim_t *claim = sres_admission_at(a, index);
	const char *reason = _ceiling_fails(a, claim);
	const char *class = sres_admission_at(a, top)->class.name;

	_pass_on_notices(a, index);
	if (reason)
		sres_notice(&a->grant->notices, SRES_NOTICE_ERROR,
			    "cannot hold the step to the limits of %s%s: %s",
			    class ? "class " : "its job", class ? class : "",
			    reason);
	if (!claim->control)
		claim->control = sres_strdup("");
	sres_grant_fill(sres_admission_layout(a), a->job, claim, a->request,
			a->grant);
	sres_claim_add_step(claim, a->request->step);
}

extern void sres_plan_admit(sres_state_t *state, const sres_request_t *request,
			    sres_grant_t *grant)
{
	sres_admission_t a = {
		.state = state, .request = request, .grant = grant, .own = -1
	};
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
	top = sres_admit_to_class(&a);
	if (sres_admission_is_extern(&a))
		sres_vec_for_each (claim, &a.job->claims)
			claim->awaits_extern = false;
	if (request->idle) {
		sres_admission_at(&a, top)->awaits_extern = true;
		sres_grant_fill(sres_admission_layout(&a), a.job,
				sres_admission_at(&a, top), request, grant);
	} else {
		_enter(&a, top);
	}
	sres_layout_free(&a.layout);
	sres_plan_prune(a.job);

	if (!grant->enforced)
		_tell_lifted(&a);
	grant->admitted = !sres_notices_fatal(&grant->notices, request->strict);
}
