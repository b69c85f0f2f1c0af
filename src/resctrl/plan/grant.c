/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks for, and what it is granted. */

#include "src/resctrl/plan/grant.h"

#include "src/resctrl/kernel/schemata.h"

extern bool sres_request_asks_fair_private(const sres_request_t *request)
{
	return (request->step_limits.private_cache.unit == SRES_UNIT_FAIR) ||
	       (request->job_limits.private_cache.unit == SRES_UNIT_FAIR) ||
	       (request->class &&
		(request->class->limits.private_cache.unit == SRES_UNIT_FAIR));
}

extern void sres_request_whole_domains(const sres_request_t *request,
				       const sres_hardware_t *hardware,
				       sres_domain_ids_t *ids)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	if (!l3 || request->oversubscribed)
		return;
	sres_vec_for_each (domain, &l3->domains)
		if (sres_bitset_overlap(&request->step_cpus, &domain->cpus) &&
		    (request->exclusive ||
		     sres_settings_fills_domain(request->settings, domain,
						&request->job_cpus)))
			sres_domain_ids_add(ids, domain->id);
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

const sres_field_t sres_grant_fields[] = {
	SRES_FIELD(sres_grant_t, class, TEXT),
	SRES_FIELD(sres_grant_t, control, NAME, .required = true),
	SRES_FIELD(sres_grant_t, standing, NAME),
	SRES_FIELD(sres_grant_t, schemata, TEXT),
	SRES_FIELD(sres_grant_t, job_private_slots, BITSET),
	SRES_VEC_FIELD(sres_grant_t, messages, STRUCT,
		       .fields = sres_message_fields),
	{ 0 },
};

static void _tell(sres_grant_t *grant, sres_notice_level_t level,
		  sres_result_t result, sres_cause_t cause,
		  const sres_limits_t *asked)
{
	sres_message_t message = { .result = result, .cause = cause };

	if (asked)
		message.asked = *asked;
	sres_message_tell(&message, level, &grant->notices);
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

/* A message is not shown if limits are off, or an earlier step has shown it. */
static void _tell_messages(sres_grant_t *grant, bool job_was_told)
{

	sres_vec_for_each (message, &grant->messages) {
		bool no_effect = !grant->enforced &&
				 (message->level >= SRES_NOTICE_SHORTFALL);
		bool seen = message->repeated && job_was_told;

		sres_message_tell(message,
				  (no_effect || seen) ? SRES_NOTICE_INFO :
							message->level,
				  &grant->notices);
	}
}

/* A task of the root group has the limits of the group that owns its CPU. */
static void _tell_foreign_cpus(sres_grant_t *grant,
			       const sres_request_t *request,
			       const sres_groups_t *groups)
{
	bool asked = sres_limits_any(sres_request_limits(request));
	sres_names_t owners = { 0 };
	sres_message_t *disturbance;

	if (!sres_equal(grant->control, "") ||
	    (request->settings->mode == SRES_MODE_OFF) || request->idle)
		return;
	sres_groups_owning(groups,
			   request->confined ? &request->step_cpus : NULL,
			   &owners);
	if (!owners.count)
		return;
	disturbance = sres_message_add(
		&grant->disturbances,
		asked ? SRES_NOTICE_SHORTFALL : SRES_NOTICE_WARNING,
		SRES_GOT_FOREIGN_CPUS, SRES_CAUSE_NONE, NULL);
	disturbance->names = sres_group_list(&owners);
	sres_message_tell(disturbance, disturbance->level, &grant->notices);
	sres_names_free(&owners);
}

static void _find_domains(sres_grant_t *grant, const sres_request_t *request,
			  const sres_node_status_t *now)
{
	sres_domain_ids_t whole = { 0 };
	bool taken = false;

	sres_request_whole_domains(request, now->hardware, &whole);
	sres_vec_for_each (slot, &now->hardware->l3) {
		int id = slot->domain->id;

		if (sres_bitset_has(&grant->private_slots, slot->number))
			sres_domain_ids_add(&grant->reserved_domains, id);
		else if (sres_domain_ids_have(&now->reserved_by_others, id))
			taken |= sres_domain_ids_have(&whole, id);
		else if (sres_domain_ids_have(&whole, id))
			sres_domain_ids_add(&grant->whole_domains, id);
	}
	if (taken && grant->enforced)
		_tell(grant, SRES_NOTICE_SHORTFALL, SRES_GOT_CACHE_TAKEN,
		      SRES_CAUSE_NONE, NULL);
	sres_vec_free(&whole);
}

/* The planner refuses a step only for the node; strict can for either. */
static void _find_fault(sres_grant_t *grant, bool strict)
{
	sres_vec_for_each (message, &grant->messages) {
		bool refusal = (message->level == SRES_NOTICE_ERROR);

		if (refusal && !message->passing)
			grant->drain_for = message->cause;
		grant->node_at_fault |=
			refusal ||
			(strict && (message->level == SRES_NOTICE_SHORTFALL) &&
			 sres_cause_is_fault(message->cause));
	}
}

extern void sres_grant_set_values(sres_grant_t *grant,
				  const sres_hardware_t *hardware,
				  const char *schemata,
				  const sres_bitset_t *cpus)
{
	free(grant->values);
	grant->values = sres_schemata_new(hardware);
	sres_schemata_read(hardware, schemata, grant->values);
	sres_vec_for_each (slot, &hardware->slots) {
		if (!sres_bitset_overlap(cpus, &slot->domain->cpus))
			grant->values[slot->number] = SRES_UNSET;
		else if (sres_bitset_has(&grant->job_private_slots,
					 slot->number))
			sres_bitset_add(&grant->private_slots, slot->number);
	}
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

extern void sres_grant_finish(sres_grant_t *grant,
			      const sres_request_t *request,
			      const sres_node_status_t *now)
{
	sres_mode_t mode = request->settings->mode;

	grant->enforced = (mode == SRES_MODE_ENFORCE) && !now->disabled;
	if (request->confined)
		sres_bitset_or(&grant->cpus, &request->step_cpus);

	if (now->hardware->slots.count && grant->schemata)
		sres_grant_set_values(grant, now->hardware, grant->schemata,
				      &request->step_cpus);

	_tell_messages(grant, now->job_was_told && !request->strict);
	if (!grant->enforced)
		_tell_not_enforced(grant, request);
	_find_domains(grant, request, now);
	_tell_foreign_cpus(grant, request, now->groups);
	grant->may_start =
		!sres_notices_fatal(&grant->notices, request->strict);
	if (grant->enforced && !grant->may_start)
		_find_fault(grant, request->strict);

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
	sres_fields_free(sres_grant_fields, grant);
	free(grant->values);
	sres_bitset_free(&grant->private_slots);
	sres_vec_free(&grant->reserved_domains);
	sres_vec_free(&grant->whole_domains);
	sres_bitset_free(&grant->cpus);
	sres_messages_free(&grant->disturbances);
	sres_notices_free(&grant->notices);
	*grant = (sres_grant_t) { 0 };
}
