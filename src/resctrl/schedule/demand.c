/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GRES that a job needs on each kind of node, and its one request. */

#include "src/resctrl/schedule/demand.h"

#include <string.h>

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/schedule/gres.h"

/* The ways that a node would reserve for a job, worked out in slurmctld. */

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

static char *_why_short(const sres_messages_t *messages)
{
	sres_vec_for_each (message, messages) {
		if ((message->result != SRES_GOT_NO_PRIVATE_WAYS) &&
		    (message->result != SRES_GOT_FEWER_PRIVATE_WAYS))
			continue;
		return sres_format(
			"%s private_cache=%s, but can get %s in a cache domain: %s",
			message->asked_by_class ? "its class has" : "asked for",
			sres_amount_word(message->asked.private_cache).text,
			sres_ways_word(message->given).text,
			sres_cause_text(message->cause));
	}
	return NULL;
}

static bool _needs_size(const sres_limits_t *limits)
{
	return (limits->private_cache.unit == SRES_UNIT_PERCENT) ||
	       (limits->private_cache.unit == SRES_UNIT_BYTES);
}

/*
 * Runs the node's own planner for a job with so many cores in an idle domain.
 * Returns the ways that it would reserve, and sets *why if they are too few.
 */
static int _demand_ways(const sres_node_kind_t *kind, int cores,
			const sres_class_t *class, const sres_limits_t *limits,
			bool exclusive, char **why)
{
	sres_hardware_t hardware = { 0 };
	sres_state_t state = { .hardware = &hardware };
	sres_allocated_ways_t all = { .ways = kind->units.llc };
	sres_grant_t grant = { 0 };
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
	sres_plan_add_step(&state, &request, &grant);
	job = sres_state_job(&state, request.settings->node, JOB_ID);
	ways = job ? sres_job_own_ways(job, 0) : 0;
	*why = _why_short(&grant.messages);

	sres_grant_free(&grant);
	sres_bitset_free(&all.cpus);
	sres_state_free(&state);
	sres_hardware_free(&hardware);
	return ways;
}

/* The GRES that a job needs on one kind of node. */

static int _divide_up(int64_t count, int64_t by)
{
	return (int) SRES_MIN((count + by - 1) / by, INT32_MAX);
}

static int _threads(const sres_shape_t *shape, const sres_node_kind_t *kind)
{
	return shape->threads_per_core ?
		       SRES_MIN(shape->threads_per_core, kind->threads) :
		       kind->threads;
}

static int64_t _task_cpus(const sres_shape_t *shape)
{
	return SRES_MAX(shape->cpus_per_task, 1);
}

extern int sres_shape_cores(const sres_shape_t *shape,
			    const sres_node_kind_t *kind)
{
	int threads = _threads(shape, kind);
	int64_t task = _task_cpus(shape);

	if (shape->exclusive || shape->problem)
		return kind->cores;
	if (shape->core_per_task)
		task = (int64_t) _divide_up(task, threads) * threads;
	return _divide_up(task * shape->tasks, threads);
}

/* With specialized cores, some domains have one fewer than others. */
static int _domain_cores(const sres_node_kind_t *kind)
{
	return SRES_MAX(kind->cores / kind->units.domains, 1);
}

/* The fewest that hold its cores, its tasks and its GPUs. */
static int _domains(const sres_shape_t *shape, const sres_node_kind_t *kind)
{
	int domains =
		_divide_up(sres_shape_cores(shape, kind), _domain_cores(kind));

	domains = SRES_MIN(domains, kind->units.domains);
	if (shape->tasks_per_domain)
		domains =
			SRES_MAX(domains, _divide_up(shape->tasks,
						     shape->tasks_per_domain));
	if (shape->gpus && kind->domain_gpus)
		domains = SRES_MAX(domains,
				   _divide_up(shape->gpus, kind->domain_gpus));
	return domains;
}

static bool _has_room(const sres_shape_t *shape, const sres_node_kind_t *kind)
{
	int cores = sres_shape_cores(shape, kind);
	uint64_t cpus = (uint64_t) cores * kind->threads;

	return shape->exclusive || shape->problem ||
	       ((cores <= kind->cores) && (shape->gpus <= kind->gpus) &&
		(_domains(shape, kind) <= kind->units.domains) &&
		(!shape->max_cpus || (cpus <= (uint64_t) shape->max_cpus)) &&
		(shape->megabytes <= kind->megabytes) &&
		(shape->megabytes_per_cpu <=
		 kind->megabytes / SRES_MAX(cpus, 1)));
}

static bool _ends_within_core(const sres_shape_t *shape,
			      const sres_node_kind_t *kind, int64_t cpus)
{
	return !shape->core_per_task && (cpus % _threads(shape, kind));
}

/*
 * Where it can, Slurm wants the same number of CPUs in each domain. If those
 * are no whole cores, it finds no place for a second GRES, and refuses the job.
 */
static bool _takes_one_gres_only(const sres_shape_t *shape,
				 const sres_node_kind_t *kind)
{
	int64_t cpus = shape->tasks * _task_cpus(shape);
	int domains = _domains(shape, kind);

	return !shape->exclusive && (domains > 1) && !(cpus % domains) &&
	       _ends_within_core(shape, kind, cpus / domains);
}

static int _gres_types(const sres_shape_t *shape, const sres_units_t *units)
{
	return !!shape->gpus + !!units->llc + !!units->membw;
}

static const char *_shape_problem(const sres_shape_t *shape,
				  const sres_node_kind_t *kind)
{
	int domains = _domains(shape, kind);

	if (shape->exclusive)
		return NULL;
	if (shape->problem)
		return shape->problem;

	if (shape->max_domain_cpus &&
	    (_divide_up(sres_shape_cores(shape, kind), domains) >
	     shape->max_domain_cpus / kind->threads))
		return "MaxCPUsPerSocket spreads it over more cache domains";

	/* Slurm then takes the units unevenly from the domains. */
	if ((shape->nodes > 1) && (domains > 1))
		return "on each of several nodes it needs more than one cache domain";
	if (shape->gpus > (int64_t) shape->tasks * kind->domain_gpus)
		return "one task has GPUs near several cache domains";
	if (shape->gpus && (shape->gpus < domains))
		return "it needs cores in a cache domain where it has no GPU";
	if ((domains > 1) &&
	    _ends_within_core(shape, kind,
			      (int64_t) shape->tasks_per_domain *
				      _task_cpus(shape)))
		return "its --ntasks-per-socket fill only part of a core";
	return NULL;
}

/* Keeps the worst fit, with its message. */
static void _lower(sres_demand_t *demand, sres_fit_t fit, char *why)
{
	if (why && (fit > demand->fit)) {
		demand->fit = fit;
		sres_replace(&demand->why, why);
	}
	free(why);
}

/* A job's class and its option may both have a need. The larger counts. */
static void _add_need(sres_demand_t *demand, const sres_node_kind_t *kind,
		      sres_amount_t need)
{
	uint64_t whole = (need.unit == SRES_UNIT_PERCENT) ?
				 SRES_PERCENT_WHOLE :
				 kind->variant->settings.domain_bandwidth;
	const char *cause = NULL;
	int units = 0;

	if (!need.value)
		return;
	demand->declared = true;
	if (whole)
		units = _divide_up((int64_t) need.value * SRES_MEMBW_UNITS,
				   (int64_t) whole);
	else
		cause = "no domain_bandwidth is set to convert it; give a percentage";
	if (units > kind->units.membw)
		cause = "that is more than a cache domain has";
	if (cause)
		_lower(demand,
		       kind->units.membw ? SRES_FIT_SHORT : SRES_FIT_UNCOUNTED,
		       sres_format("asked for need_bandwidth=%s, but %s",
				   sres_amount_word(need).text, cause));
	units = SRES_MIN(units, kind->units.membw);
	demand->units.membw = SRES_MAX(demand->units.membw, units);
}

/* It is rounded to the nearest unit, so that a light job needs none. */
static void _add_learned(sres_demand_t *demand, const sres_submitted_t *job,
			 const sres_node_kind_t *kind)
{
	uint64_t whole = kind->variant->settings.domain_bandwidth;
	double cpus = (double) sres_shape_cores(&job->shape, kind) *
		      kind->threads / demand->units.domains;
	double units;

	if (!whole)
		return;
	units = (double) job->learned * cpus * SRES_MEMBW_UNITS /
		(double) whole;
	demand->units.membw = (int) SRES_MIN(units + 0.5, kind->units.membw);
	demand->learned = demand->units.membw;
}

static void _add_cache(sres_demand_t *demand, const sres_submitted_t *job,
		       const sres_node_kind_t *kind, const sres_class_t *class)
{
	/* Slurm may leave a single core in each of the other domains. */
	int cores = sres_shape_cores(&job->shape, kind) -
		    (demand->units.domains - 1);
	char *why = NULL;

	if (!job->option.limits.private_cache.unit &&
	    (!class || class->pooled || !class->limits.private_cache.unit))
		return;
	demand->declared = true;
	if (!kind->units.llc) {
		_lower(demand, SRES_FIT_UNCOUNTED,
		       sres_strdup("its nodes have no gres/llc"));
		return;
	}
	demand->units.llc =
		_demand_ways(kind, SRES_MIN(cores, _domain_cores(kind)), class,
			     &job->option.limits, job->shape.exclusive, &why);
	_lower(demand, SRES_FIT_SHORT, why);
}

static int _choose_class(const sres_submitted_t *job,
			 const sres_node_kind_t *kind, sres_choice_t *choice,
			 sres_error_t *err)
{
	sres_facts_t facts = job->facts;

	facts.exclusive =
		job->shape.exclusive ||
		(!job->shape.problem &&
		 (sres_shape_cores(&job->shape, kind) == kind->cores));
	facts.gpus = job->shape.exclusive ? kind->gpus : job->shape.gpus;
	facts.gpus_per_socket = SRES_MIN((int) facts.gpus, kind->domain_gpus);
	return sres_rules_choose(&kind->variant->rules,
				 &kind->variant->settings, &facts,
				 job->option.class, choice, err);
}

extern sres_demand_t sres_demand(const sres_submitted_t *job,
				 const sres_node_kind_t *kind)
{
	sres_mode_t mode = kind->variant->settings.mode;
	const char *problem = _shape_problem(&job->shape, kind);
	sres_demand_t demand = { .units.domains = _domains(&job->shape, kind) };
	bool one_gres = _takes_one_gres_only(&job->shape, kind);
	sres_amount_t class_need = { 0 };
	sres_choice_t choice;
	sres_error_t err;

	if (_choose_class(job, kind, &choice, &err)) {
		_lower(&demand, SRES_FIT_REFUSED, sres_strdup(err.text));
		return demand;
	}
	if (choice.class)
		class_need = choice.class->need_bandwidth;
	if (mode == SRES_MODE_ENFORCE)
		_add_cache(&demand, job, kind, choice.class);
	else if (job->option.limits.private_cache.unit)
		_lower(&demand, SRES_FIT_UNCOUNTED,
		       sres_strdup("its nodes enforce no limits"));
	_add_need(&demand, kind, class_need);
	_add_need(&demand, kind, job->option.need_bandwidth);
	if (!class_need.unit && !job->option.need_bandwidth.unit && !problem &&
	    !(one_gres && demand.units.llc))
		_add_learned(&demand, job, kind);
	if (!problem && one_gres &&
	    (_gres_types(&job->shape, &demand.units) > 1))
		problem =
			"its CPUs do not divide into whole cores among its cache domains";

	if ((demand.fit == SRES_FIT_UNCOUNTED) && sres_units_any(&demand.units))
		demand.fit = SRES_FIT_PARTLY_COUNTED;
	if (!_has_room(&job->shape, kind))
		_lower(&demand, SRES_FIT_NO_ROOM,
		       sres_strdup(
			       "its tasks do not fit on a node; give --nodes"));
	else if (problem && sres_units_any(&demand.units))
		_lower(&demand, SRES_FIT_NO_SHAPE, sres_strdup(problem));
	return demand;
}

/* One request for GRES, for a job that can run on several kinds of node. */

static bool _covers(const sres_units_t *more, const sres_units_t *less)
{
	return (more->llc >= less->llc) && (more->membw >= less->membw) &&
	       (!sres_units_any(less) || (more->domains >= less->domains));
}

extern bool sres_candidate_must_be_excluded(const sres_candidate_t *candidate,
					    const sres_units_t *units)
{
	return sres_units_any(units) && !candidate->usable &&
	       _covers(&candidate->kind->units, units);
}

/* Returns the number of usable nodes. */
static int _mark_usable(sres_candidates_t *candidates, sres_fit_t fit,
			const sres_units_t *units)
{
	int nodes = 0;

	sres_vec_for_each (each, candidates) {
		each->usable = (each->demand.fit == fit) &&
			       _covers(units, &each->demand.units) &&
			       _covers(&each->kind->units, units) &&
			       (units->domains <= each->cores);
		nodes += each->usable ? each->count : 0;
	}
	return nodes;
}

/* It tries the most of each that any of them needs, and then each one's own. */
static sres_units_t _choose_units(sres_candidates_t *candidates, sres_fit_t fit)
{
	sres_units_t best = { 0 };
	int most;

	sres_vec_for_each (each, candidates) {
		const sres_units_t *units = &each->demand.units;

		if (each->demand.fit != fit)
			continue;
		best.domains = SRES_MAX(best.domains, units->domains);
		best.llc = SRES_MAX(best.llc, units->llc);
		best.membw = SRES_MAX(best.membw, units->membw);
	}
	most = _mark_usable(candidates, fit, &best);
	sres_vec_for_each (each, candidates) {
		int nodes = _mark_usable(candidates, fit, &each->demand.units);

		if (nodes > most) {
			most = nodes;
			best = each->demand.units;
		}
	}
	_mark_usable(candidates, fit, &best);
	return best;
}

/* A learned need must not keep the job off a node that it could use. */
static bool _learned_is_harmless(const sres_candidates_t *candidates)
{
	sres_vec_for_each (each, candidates)
		if (!each->usable && (each->demand.fit < SRES_FIT_NO_SHAPE))
			return false;
	return true;
}

static bool _forget_learned(sres_candidates_t *candidates)
{
	bool found = false;

	sres_vec_for_each (each, candidates) {
		if (each->demand.learned)
			each->demand.units.membw = 0;
		found |= each->demand.learned;
		each->demand.learned = false;
	}
	return found;
}

static bool _leaves_enough_nodes(const sres_candidates_t *candidates, int nodes)
{
	sres_vec_for_each (each, candidates) {
		if (each->required && !each->usable)
			return false;
		nodes -= each->usable ? each->count : 0;
	}
	return nodes <= 0;
}

static char *_tell_units(const sres_candidates_t *candidates,
			 const sres_units_t *units)
{
	const char *why = NULL;
	bool learned = false;
	char *message;

	sres_vec_for_each (each, candidates) {
		if (each->usable)
			why = each->demand.why;
		learned |= each->usable && each->demand.learned;
	}
	message = sres_strdup(why);
	if (learned)
		sres_append(
			&message,
			"%sfrom its earlier runs, this job is placed with need_bandwidth=%d%%; --resctrl=need_bandwidth=0 declines that",
			why ? "; " : "", units->membw * 100 / SRES_MEMBW_UNITS);
	return message;
}

static sres_placement_t _without_units(const sres_submitted_t *job,
				       const sres_demand_t *demand,
				       const char *why)
{
	bool runs_shared = demand->units.llc && !job->option.strict;

	if (!demand->declared)
		return (sres_placement_t) { 0 };
	return (sres_placement_t) {
		.refused = job->option.strict,
		.message = sres_format(
			"the scheduler cannot set aside cache or bandwidth for this job, since %s%s",
			why, runs_shared ? "; it runs in the shared ways" : ""),
	};
}

extern sres_placement_t sres_place(const sres_submitted_t *job,
				   sres_candidates_t *candidates)
{
	const sres_demand_t *best = NULL;
	sres_units_t units;

	sres_vec_for_each (each, candidates)
		if (!best || (each->demand.fit < best->fit))
			best = &each->demand;
	if (!best || (best->fit == SRES_FIT_UNCOUNTED))
		return (sres_placement_t) { 0 };
	if ((best->fit == SRES_FIT_REFUSED) ||
	    (job->option.strict && (best->fit == SRES_FIT_SHORT)))
		return (sres_placement_t) { .refused = true,
					    .message = sres_strdup(best->why) };
	if (best->fit >= SRES_FIT_NO_SHAPE)
		return _without_units(job, best, best->why);
	if (job->shape.exclusive)
		return (sres_placement_t) { 0 };

	units = _choose_units(candidates, best->fit);
	if (!_learned_is_harmless(candidates) && _forget_learned(candidates))
		units = _choose_units(candidates, best->fit);
	if (sres_units_any(&units) &&
	    !_leaves_enough_nodes(candidates, job->shape.nodes))
		return _without_units(
			job, best,
			"no one request suits all the nodes that it needs");
	return (sres_placement_t) { .units = units,
				    .message =
					    _tell_units(candidates, &units) };
}
