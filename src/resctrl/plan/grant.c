/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks for, and what it is granted. */

#include "src/resctrl/plan/grant.h"

#include <limits.h>

#include "src/resctrl/kernel/schemata.h"

/* What a starting step asks for, and what the planner decides. */

const sres_field_t sres_decision_fields[] = {
	SRES_FIELD(sres_decision_t, class, TEXT),
	SRES_FIELD(sres_decision_t, control, NAME, .required = true),
	SRES_FIELD(sres_decision_t, standing, NAME),
	SRES_FIELD(sres_decision_t, schemata, TEXT),
	SRES_FIELD(sres_decision_t, private_slots, BITSET),
	SRES_VEC_FIELD(sres_decision_t, reasons, STRUCT,
		       .fields = sres_reason_fields),
	{ 0 },
};

extern bool sres_request_asks_fair_private(const sres_request_t *request)
{
	return (request->step_limits.private_cache.unit == SRES_UNIT_FAIR) ||
	       (request->job_limits.private_cache.unit == SRES_UNIT_FAIR) ||
	       (request->class &&
		(request->class->limits.private_cache.unit == SRES_UNIT_FAIR));
}

extern void sres_request_whole_domains(const sres_request_t *request,
				       const sres_hardware_t *hardware,
				       sres_bitset_t *ids)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	if (!l3 || request->oversubscribed)
		return;
	sres_vec_for_each (domain, &l3->domains)
		if (sres_bitset_overlap(&request->step_cpus, &domain->cpus) &&
		    (request->exclusive ||
		     sres_settings_fills_domain(request->settings, domain,
						&request->job_cpus)))
			sres_bitset_add(ids, domain->id);
}

extern int sres_request_allocated_ways(const sres_request_t *request,
				       const sres_domain_t *domain)
{
	int ways = 0;

	/* Where limits are only observed, no job asks the scheduler for any. */
	if (!request->settings->gres.llc || request->exclusive ||
	    (request->settings->mode != SRES_MODE_ENFORCE))
		return INT_MAX;
	sres_vec_for_each (socket, &request->allocated_ways)
		if (sres_bitset_overlap(&socket->cpus, &domain->cpus))
			ways += socket->ways;
	return ways;
}

extern const char *sres_option_to_request(const sres_option_t *job,
					  const sres_option_t *step,
					  sres_request_t *request)
{
	const char *chosen = *step->class ? step->class : job->class;

	request->class_chosen = *chosen;
	request->class_for_step = !sres_equal(chosen, job->class);
	request->job_limits = job->limits;
	request->step_limits = step->limits;
	request->strict = job->strict || step->strict;
	request->report = sres_option_report(job, step);
	return chosen;
}

/* A decision applied to one step: whether it starts, and its messages. */

static void _tell(sres_grant_t *grant, sres_notice_level_t level,
		  sres_result_t result, sres_cause_t cause,
		  const sres_limits_t *asked)
{
	sres_reasons_t one = { 0 };

	sres_reason_add(&one, level, result, cause, asked);
	sres_reasons_describe(&one);
	sres_notice(&grant->notices, level, "%s", one.at->text);
	sres_reasons_free(&one);
}

static void _tell_not_enforced(sres_grant_t *grant,
			       const sres_request_t *request)
{
	sres_cause_t cause = SRES_CAUSE_DISABLED;

	if (request->settings->mode == SRES_MODE_OBSERVE)
		cause = SRES_CAUSE_MODE_OBSERVE;
	else if (request->settings->mode == SRES_MODE_OFF)
		cause = SRES_CAUSE_MODE_OFF;

	if (sres_limits_any(sres_request_limits(request)))
		_tell(grant, SRES_NOTICE_SHORTFALL, SRES_GOT_NO_LIMITS, cause,
		      sres_request_limits(request));
	else if (request->class_chosen)
		sres_notice(&grant->notices, SRES_NOTICE_SHORTFALL,
			    "asked for class=%s, given no limits: %s",
			    grant->class, sres_cause_text(cause));
}

/* A reason is not shown if limits are off, or an earlier step has shown it. */
static void _tell_reasons(sres_grant_t *grant, const sres_reasons_t *reasons,
			  bool job_was_told)
{
	sres_reasons_describe(reasons);
	sres_vec_for_each (reason, reasons) {
		bool no_effect = !grant->enforced &&
				 (reason->level >= SRES_NOTICE_SHORTFALL);
		bool seen = reason->repeated && job_was_told;

		sres_notice(&grant->notices,
			    (no_effect || seen) ? SRES_NOTICE_INFO :
						  reason->level,
			    "%s", reason->text);
	}
}

/* A task of the root group has the limits of the group that owns its CPU. */
static void _tell_foreign_cpus(sres_grant_t *grant,
			       const sres_request_t *request,
			       const sres_groups_t *groups)
{
	bool asked = sres_limits_any(sres_request_limits(request));
	sres_names_t owners = { 0 };
	sres_disturbance_t *disturbance;

	if (!sres_equal(grant->control, "") ||
	    (request->settings->mode == SRES_MODE_OFF) || request->idle)
		return;
	sres_groups_owning(groups,
			   request->confined ? &request->step_cpus : NULL,
			   &owners);
	if (!owners.count)
		return;
	disturbance = sres_vec_push(&grant->disturbances);
	*disturbance = sres_disturbance_make(SRES_GOT_FOREIGN_CPUS, &owners);
	sres_notice(&grant->notices,
		    asked ? SRES_NOTICE_SHORTFALL : SRES_NOTICE_WARNING, "%s",
		    disturbance->text);
	sres_names_free(&owners);
}

static void _find_domains(sres_grant_t *grant, const sres_request_t *request,
			  const sres_node_status_t *now)
{
	const sres_resource_t *l3 = sres_hardware_l3(now->hardware);
	sres_bitset_t whole = { 0 };
	bool taken = false;

	sres_request_whole_domains(request, now->hardware, &whole);
	for (size_t d = 0; l3 && (d < l3->domains.count); d++) {
		int id = l3->domains.at[d].id;

		if (sres_bitset_has(&grant->private_slots,
				    (int) (l3->first_slot + d)))
			sres_bitset_add(&grant->reserved_domains, id);
		else if (sres_bitset_has(&now->reserved_by_others, id))
			taken |= sres_bitset_has(&whole, id);
		else if (sres_bitset_has(&whole, id))
			sres_bitset_add(&grant->whole_domains, id);
	}
	if (taken && grant->enforced)
		_tell(grant, SRES_NOTICE_SHORTFALL, SRES_GOT_CACHE_TAKEN,
		      SRES_CAUSE_NONE, NULL);
	sres_bitset_free(&whole);
}

/* The planner refuses a step only for the node; strict can for either. */
static void _find_fault(sres_grant_t *grant, const sres_reasons_t *reasons,
			bool strict)
{
	sres_vec_for_each (reason, reasons) {
		bool refusal = (reason->level == SRES_NOTICE_ERROR);

		if (refusal && !reason->passing)
			grant->drain_for = reason->cause;
		grant->node_at_fault |=
			refusal ||
			(strict && (reason->level == SRES_NOTICE_SHORTFALL) &&
			 sres_cause_is_fault(reason->cause));
	}
}

extern void sres_grant_set_values(sres_grant_t *grant,
				  const sres_hardware_t *hardware,
				  const char *schemata,
				  const sres_bitset_t *cpus)
{
	sres_bitset_t used = { 0 };

	free(grant->values);
	grant->values = sres_schemata_new(hardware);
	sres_schemata_read(hardware, schemata, grant->values);
	sres_vec_for_each (resource, &hardware->resources) {
		for (size_t d = 0; d < resource->domains.count; d++) {
			size_t slot = resource->first_slot + d;

			if (sres_bitset_overlap(cpus,
						&resource->domains.at[d].cpus))
				sres_bitset_add(&used, (int) slot);
			else
				grant->values[slot] = SRES_UNSET;
		}
	}
	sres_bitset_and(&grant->private_slots, &used);
	sres_bitset_free(&used);
}

extern void sres_grant_unmeasured(sres_grant_t *grant,
				  const sres_request_t *request,
				  sres_cause_t cause)
{
	grant->monitored = false;
	_tell(grant, request->report ? SRES_NOTICE_WARNING : SRES_NOTICE_INFO,
	      SRES_GOT_UNMEASURED, cause, NULL);
}

extern void sres_grant_uncounted(sres_grant_t *grant,
				 const sres_request_t *request,
				 sres_cause_t cause)
{
	_tell(grant, request->report ? SRES_NOTICE_WARNING : SRES_NOTICE_INFO,
	      SRES_GOT_NO_TRAFFIC_COUNT, cause, NULL);
}

extern void sres_grant_make(sres_grant_t *grant,
			    const sres_decision_t *decision,
			    const sres_request_t *request,
			    const sres_node_status_t *now)
{
	sres_mode_t mode = request->settings->mode;

	sres_grant_free(grant);
	grant->class = sres_strdup(decision->class);
	grant->control = sres_strdup(decision->control);
	grant->standing = sres_strdup(decision->standing);
	grant->enforced = (mode == SRES_MODE_ENFORCE) && !now->disabled;
	if (request->confined)
		sres_bitset_or(&grant->cpus, &request->step_cpus);
	sres_bitset_or(&grant->private_slots, &decision->private_slots);
	if (now->hardware->slots && decision->schemata)
		sres_grant_set_values(grant, now->hardware, decision->schemata,
				      &request->step_cpus);

	_tell_reasons(grant, &decision->reasons,
		      now->job_was_told && !request->strict);
	if (!grant->enforced)
		_tell_not_enforced(grant, request);
	_find_domains(grant, request, now);
	_tell_foreign_cpus(grant, request, now->groups);
	grant->may_start =
		!sres_notices_fatal(&grant->notices, request->strict);
	if (grant->enforced && !grant->may_start)
		_find_fault(grant, &decision->reasons, request->strict);

	if (request->idle)
		return;
	if (mode == SRES_MODE_OFF)
		sres_grant_unmeasured(grant, request, SRES_CAUSE_MODE_OFF);
	else if (now->hardware->unmounted)
		sres_grant_unmeasured(grant, request, SRES_CAUSE_NOT_MOUNTED);
	else if (!now->hardware->num_rmids)
		sres_grant_unmeasured(grant, request, SRES_CAUSE_NO_COUNTERS);
	else if (now->hardware->counters_wrong)
		sres_grant_unmeasured(grant, request,
				      SRES_CAUSE_SNC_NOT_COUNTED);
	else if (sres_groups_monitors_left(now->hardware, now->groups,
					   grant->control) <= 0)
		sres_grant_unmeasured(grant, request,
				      sres_cause_of_no_monitor(now->hardware));
	else
		grant->monitored = true;
}

extern void sres_grant_free(sres_grant_t *grant)
{
	free(grant->class);
	free(grant->control);
	free(grant->standing);
	free(grant->values);
	sres_bitset_free(&grant->private_slots);
	sres_bitset_free(&grant->reserved_domains);
	sres_bitset_free(&grant->whole_domains);
	sres_bitset_free(&grant->cpus);
	sres_disturbances_free(&grant->disturbances);
	sres_notices_free(&grant->notices);
	*grant = (sres_grant_t) { 0 };
}
