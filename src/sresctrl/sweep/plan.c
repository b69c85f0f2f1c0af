/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runs of a sweep under each limit, and what they show. */

#include "src/sresctrl/sweep/ladder.h"

#include <string.h>

/* The traffic must rise by this factor, and this much, to show a working set.
 */
#define TRAFFIC_FACTOR 1.5
#define TRAFFIC_BYTES (16 << 20)

/* The share of that rise up to which the program still fits. */
#define FITTING_SHARE 0.1

extern sres_rung_t *sres_ladder_add(sres_ladder_t *ladder, bool cache,
				    int asked)
{
	size_t place = SRES_MIN(ladder->count, 1);

	for (; place < ladder->count; place++) {
		const sres_rung_t *rung = &ladder->at[place];

		if ((rung->cache == cache) && (rung->asked == asked))
			return NULL;
		if ((rung->cache == cache) ? (rung->asked < asked) : cache)
			break;
	}
	sres_vec_push(ladder);
	memmove(&ladder->at[place + 1], &ladder->at[place],
		(ladder->count - 1 - place) * sizeof(*ladder->at));
	ladder->at[place] = (sres_rung_t) { .cache = cache,
					    .asked = asked,
					    .cache_bytes = SRES_UNKNOWN };
	return &ladder->at[place];
}

extern void sres_ladder_free(sres_ladder_t *ladder)
{
	sres_vec_for_each (rung, ladder) {
		sres_vec_free(&rung->seconds);
		sres_vec_free(&rung->bytes);
	}
	sres_vec_free(ladder);
}

extern double sres_median(const sres_samples_t *samples)
{
	return samples->count ?
		       sres_summarize(samples->at, samples->count).median :
		       0;
}

extern double sres_ladder_noise(const sres_ladder_t *ladder)
{
	sres_samples_t ranges = { 0 };
	double noise;

	sres_vec_for_each (rung, ladder) {
		sres_sample_summary_t times =
			sres_summarize(rung->seconds.at, rung->seconds.count);

		if (times.median > 0)
			*sres_vec_push(&ranges) =
				(times.most - times.least) / times.median;
	}
	noise = sres_median(&ranges);
	sres_vec_free(&ranges);
	return noise;
}

extern double sres_ladder_slowdown(const sres_ladder_t *ladder,
				   const sres_rung_t *rung)
{
	double unlimited = sres_median(&ladder->at[0].seconds);

	return (unlimited > 0) ? (sres_median(&rung->seconds) / unlimited - 1) :
				 0;
}

static bool _slows(const sres_ladder_t *ladder, const sres_rung_t *rung)
{
	double slowdown = sres_ladder_slowdown(ladder, rung);

	return (slowdown >= SRES_SWEEP_SLOWDOWN) &&
	       (slowdown > 2 * sres_ladder_noise(ladder));
}

extern sres_effect_t sres_ladder_effect(const sres_ladder_t *ladder, bool cache)
{
	const sres_rung_t *tightest = NULL;

	sres_vec_for_each (rung, ladder)
		if (rung->asked && (rung->cache == cache) &&
		    (cache || (rung->asked >= SRES_SWEEP_DECIDING_PERCENT)))
			tightest = rung;
	if (!tightest)
		return SRES_EFFECT_UNTESTED;
	if (_slows(ladder, tightest))
		return SRES_EFFECT_SLOWS;
	return (2 * sres_ladder_noise(ladder) > SRES_SWEEP_SLOWDOWN) ?
		       SRES_EFFECT_UNCLEAR :
		       SRES_EFFECT_NONE;
}

extern const sres_rung_t *sres_ladder_harmless(const sres_ladder_t *ladder,
					       bool cache)
{
	const sres_rung_t *harmless = ladder->at;

	sres_vec_for_each (rung, ladder) {
		if (!rung->asked || (rung->cache != cache))
			continue;
		if (_slows(ladder, rung))
			break;
		harmless = rung;
	}
	return harmless;
}

extern const sres_rung_t *sres_ladder_working_set(const sres_ladder_t *ladder)
{
	double least = sres_median(&ladder->at[0].bytes), most = least;
	const sres_rung_t *fitting = ladder->at;

	sres_vec_for_each (rung, ladder)
		if (rung->cache)
			most = SRES_MAX(most, sres_median(&rung->bytes));
	if ((most < least * TRAFFIC_FACTOR) || (most < least + TRAFFIC_BYTES))
		return NULL;
	while (sres_median(&fitting[1].bytes) <=
	       least + ((most - least) * FITTING_SHARE))
		fitting++;
	return fitting;
}
