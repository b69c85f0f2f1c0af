/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways that a node would reserve for a job, worked out in slurmctld. */

#include <string.h>

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/schedule/demand.h"
#include "src/resctrl/schedule/offer.h"

#define JOB_ID 1
#define MOST_WAYS 63
#define CONTROL_GROUPS 16 /* enough never to run out */

/* One domain, with a CPU for each core. */
static void _make_hardware(const sres_node_kind_t *kind,
			   sres_hardware_t *hardware)
{
	sres_resource_t *l3 = sres_vec_push(&hardware->resources);
	sres_domain_t *domain = sres_vec_push(&l3->domains);
	int ways =
		SRES_MIN(SRES_MAX(kind->ways, kind->units.llc + 1), MOST_WAYS);

	strcpy(l3->name, "L3");
	l3->level = 3;
	l3->num_closids = CONTROL_GROUPS;
	l3->full_mask = (UINT64_C(1) << ways) - 1;
	domain->bytes = kind->cache_bytes;
	for (int i = 0; i < SRES_MAX(kind->cores / kind->units.domains, 1); i++)
		sres_bitset_add(&domain->cpus, i);
	sres_bitset_or(&hardware->cpus, &domain->cpus);
	sres_hardware_finish(hardware);
}

/* All ways that neither the scheduler nor a pool has count as shared. */
static void _make_state(const sres_node_kind_t *kind, const sres_class_t *class,
			sres_state_t *state)
{
	const sres_resource_t *l3 = state->hardware->resources.at;
	sres_settings_t settings = kind->variant->settings;
	sres_group_t *root = sres_vec_push(&state->groups);
	int shared = sres_ways_count(l3->full_mask) - kind->units.llc -
		     sres_offer_pool_ways(&settings, l3);

	root->name = sres_strdup("");
	root->values = sres_schemata_new(state->hardware);
	root->values[0] = l3->full_mask;
	settings.min_shared_cache =
		(sres_amount_t) { SRES_UNIT_WAYS, SRES_MAX(shared, 1) };
	settings.gres.llc = kind->units.llc;
	settings.classes.at = (sres_class_t *) class;
	settings.classes.count = !!class;
	sres_state_set_settings(state, &settings);
}

static char *_why_short(const sres_reasons_t *reasons)
{
	sres_vec_for_each (reason, reasons) {
		if ((reason->result != SRES_GOT_NO_PRIVATE_WAYS) &&
		    (reason->result != SRES_GOT_FEWER_PRIVATE_WAYS))
			continue;
		return sres_format(
			"%s private_cache=%s, but can get %s in a cache domain: %s",
			reason->asked_by_class ? "its class has" : "asked for",
			sres_amount_word(reason->asked.private_cache).text,
			sres_ways_word(reason->given).text,
			sres_cause_text(reason->cause));
	}
	return NULL;
}

static bool _needs_size(const sres_limits_t *limits)
{
	return (limits->private_cache.unit == SRES_UNIT_PERCENT) ||
	       (limits->private_cache.unit == SRES_UNIT_BYTES);
}

extern int sres_demand_ways(const sres_node_kind_t *kind, int cores,
			    const sres_class_t *class,
			    const sres_limits_t *limits, bool exclusive,
			    char **why)
{
	sres_hardware_t hardware = { 0 };
	sres_state_t state = { .hardware = &hardware };
	sres_allocated_ways_t all = { .ways = kind->units.llc };
	sres_decision_t decision = { 0 };
	sres_request_t request = {
		.job_id = JOB_ID,
		.step = "0",
		.confined = true,
		.exclusive = exclusive,
		/* Even a whole domain needs units, or Slurm would split the
		   job. */
		.oversubscribed = !exclusive,
		.allocated_ways = { &all, 1 },
		.class = class,
		.job_limits = *limits,
	};
	const sres_job_t *job;
	int ways;

	if (!kind->ways &&
	    (_needs_size(limits) || (class && _needs_size(&class->limits)))) {
		*why = sres_strdup(
			"its nodes lack the feature that gives the size of their cache; ask for ways");
		return 0;
	}
	_make_hardware(kind, &hardware);
	_make_state(kind, class, &state);
	for (int i = 0; i < SRES_MAX(cores, 1); i++)
		sres_bitset_add(&all.cpus, i);
	request.job_cpus = request.step_cpus = all.cpus;
	request.settings = state.nodes.at;
	sres_plan_add_step(&state, &request, &decision);
	job = sres_state_job(&state, request.settings->node, JOB_ID);
	ways = job ? sres_job_own_ways(job, 0) : 0;
	*why = _why_short(&decision.reasons);

	sres_fields_free(sres_decision_fields, &decision);
	sres_bitset_free(&all.cpus);
	sres_state_free(&state);
	sres_hardware_free(&hardware);
	return ways;
}
