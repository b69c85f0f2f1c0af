/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks for, and what the planner decides. */

#include "src/resctrl/model/request.h"

#include <limits.h>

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
