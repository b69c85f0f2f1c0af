/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judging a job's time on a node: whether memory was saturated, and by whom. */

#include "src/resctrl/usage/judge.h"

static bool _reaches(double part, double whole, int percent)
{
	return 100 * part >= whole * percent;
}

static double _can_move(uint64_t capacity, uint64_t span_ms)
{
	return (double) capacity * (double) span_ms / 1000;
}

extern bool sres_is_saturated(uint64_t bytes, uint64_t capacity,
			      uint64_t span_ms)
{
	return capacity &&
	       _reaches((double) bytes, _can_move(capacity, span_ms),
			SRES_SATURATED_PERCENT);
}

/* A job that hardly uses memory loses nothing when that is saturated. */
static bool _draws_enough(const sres_place_seen_t *place, uint64_t counted_ms)
{
	double share = _can_move(place->capacity, counted_ms) *
		       place->own_cpus / place->cpus;

	return _reaches((double) place->own_bytes, share, SRES_DRAWS_PERCENT);
}

extern void sres_judge(const sres_place_seen_t *places, size_t count,
		       uint64_t span_ms, uint64_t counted_ms,
		       sres_judged_t *totals)
{
	bool whole = count, saturated = false, crowded = false;
	uint64_t other_job_bytes = 0;

	for (const sres_place_seen_t *place = places; place < places + count;
	     place++) {
		uint64_t others = place->job_bytes - place->own_bytes;

		whole &= place->capacity && !place->gap;
		if (!place->is_link)
			other_job_bytes += others;
		if (!sres_is_saturated(place->bytes, place->capacity,
				       span_ms) ||
		    !_draws_enough(place, counted_ms))
			continue;
		saturated = true;
		crowded |= _reaches((double) others, (double) place->bytes,
				    SRES_CROWDING_PERCENT);
	}
	if (!counted_ms)
		return;
	totals->other_job_bytes += other_job_bytes;
	if (!whole && !crowded)
		return;
	totals->judged_ms += counted_ms;
	if (saturated)
		totals->saturated_ms += counted_ms;
	if (crowded)
		totals->crowded_ms += counted_ms;
}

extern bool sres_traffic_is_own(double own_bytes, double other_bytes)
{
	return !_reaches(other_bytes, own_bytes + other_bytes,
			 SRES_CROWDING_PERCENT);
}

extern sres_judged_t sres_judged_since(const sres_judged_t *totals,
				       const sres_judged_t *before)
{
	return (sres_judged_t) {
		.judged_ms = totals->judged_ms - before->judged_ms,
		.saturated_ms = totals->saturated_ms - before->saturated_ms,
		.crowded_ms = totals->crowded_ms - before->crowded_ms,
		.other_job_bytes =
			totals->other_job_bytes - before->other_job_bytes,
	};
}

extern sres_judged_t sres_hand_over(const sres_judged_t *totals,
				    sres_judged_t *handed)
{
	sres_judged_t gained = sres_judged_since(totals, handed);

	*handed = *totals;
	return gained;
}
