/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request for GRES, for a job that can run on several kinds of node. */

#include "src/resctrl/schedule/placement.h"

#include "src/resctrl/model/gres.h"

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
