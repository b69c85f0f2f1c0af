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
		if (!each->usable && (each->demand.fit <= SRES_FIT_SHORT))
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

static void _set_units(sres_placement_t *placement,
		       sres_candidates_t *candidates, sres_fit_t fit)
{
	const char *why = NULL;
	bool learned = false;

	placement->units = _choose_units(candidates, fit);
	if (!_learned_is_harmless(candidates) && _forget_learned(candidates))
		placement->units = _choose_units(candidates, fit);
	sres_vec_for_each (each, candidates) {
		if (each->usable)
			why = each->demand.why;
		learned |= each->usable && each->demand.learned;
	}
	if (why)
		placement->message = sres_strdup(why);
	if (learned)
		sres_append(
			&placement->message,
			"%sfrom its earlier runs, this job is placed with need_bandwidth=%d%%; --resctrl=need_bandwidth=0 declines that",
			why ? "; " : "",
			placement->units.membw * 100 / SRES_MEMBW_UNITS);
}

extern sres_placement_t sres_place(const sres_submitted_t *job,
				   sres_candidates_t *candidates)
{
	const sres_demand_t *best = NULL;
	sres_placement_t placement = { 0 };
	bool strict = job->option.strict;

	sres_vec_for_each (each, candidates)
		if (!best || (each->demand.fit < best->fit))
			best = &each->demand;
	if (!best || (best->fit == SRES_FIT_UNCOUNTED))
		return placement;
	if ((best->fit == SRES_FIT_REFUSED) ||
	    (strict && (best->fit == SRES_FIT_SHORT))) {
		placement.refused = true;
		placement.message = sres_strdup(best->why);
	} else if ((best->fit > SRES_FIT_SHORT) && best->declared) {
		placement.refused = strict;
		placement.message = sres_format(
			"the scheduler cannot set aside cache or bandwidth for this job, since %s%s",
			best->why,
			strict ? "" : "; it runs in the shared ways");
	} else if ((best->fit <= SRES_FIT_SHORT) && !job->shape.exclusive) {
		_set_units(&placement, candidates, best->fit);
	}
	return placement;
}
