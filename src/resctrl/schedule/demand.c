/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GRES that a job needs on one kind of node. */

#include "src/resctrl/schedule/demand.h"

#include "src/resctrl/model/gres.h"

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

/* Keeps the worst fit, with its reason. */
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
	demand->units.llc = sres_demand_ways(
		kind, SRES_MIN(cores, _domain_cores(kind)), class,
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
