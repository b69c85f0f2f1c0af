/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The points of a sweep, and what their runs show. */

#include "src/sresctrl/sweep/sweep.h"

#include <string.h>

/* A limit slows from this size on, and only if that is twice the noise. */
#define SLOWDOWN 0.10

/* Traffic must rise by this factor, and this much, to show a working set. */
#define TRAFFIC_FACTOR 1.5
#define TRAFFIC_BYTES (16 << 20)

/* The share of that rise up to which the program still fits. */
#define FITTING_SHARE 0.1

/* A saving of energy counts from this size, and only above the noise. */
#define LEAST_SAVING 0.01

extern sres_sweep_point_t *sres_sweep_add(sres_sweep_plan_t *plan,
					  sres_point_kind_t kind, int asked)
{
	size_t place = 0;

	for (; place < plan->count; place++) {
		const sres_sweep_point_t *point = &plan->at[place];

		if ((point->kind == kind) && (point->asked == asked))
			return NULL;
		if ((point->kind > kind) ||
		    ((point->kind == kind) && (point->asked < asked)))
			break;
	}
	sres_vec_push(plan);
	memmove(&plan->at[place + 1], &plan->at[place],
		(plan->count - 1 - place) * sizeof(*plan->at));
	plan->at[place] = (sres_sweep_point_t) { .kind = kind,
						 .asked = asked,
						 .cache_bytes = SRES_UNKNOWN };
	return &plan->at[place];
}

extern void sres_sweep_remove(sres_sweep_plan_t *plan,
			      sres_sweep_point_t *point)
{
	sres_vec_free(&point->seconds);
	sres_vec_free(&point->bytes);
	sres_vec_free(&point->node_rates);
	sres_vec_free(&point->joules);
	sres_vec_remove(plan, point - plan->at);
}

extern void sres_sweep_free(sres_sweep_plan_t *plan)
{
	while (plan->count)
		sres_sweep_remove(plan, plan->at);
	sres_vec_free(plan);
}

extern double sres_median(const sres_samples_t *samples)
{
	return samples->count ?
		       sres_summarize(samples->at, samples->count).median :
		       0;
}

extern double sres_sweep_noise(const sres_sweep_plan_t *plan)
{
	sres_samples_t ranges = { 0 };
	double noise;

	sres_vec_for_each (point, plan) {
		sres_sample_summary_t times =
			sres_summarize(point->seconds.at, point->seconds.count);

		if ((point->seconds.count > 1) && (times.median > 0))
			*sres_vec_push(&ranges) =
				(times.most - times.least) / times.median;
	}
	noise = sres_median(&ranges);
	sres_vec_free(&ranges);
	return noise;
}

/* The difference of the medians, as a share of the second. */
static double _rise(const sres_samples_t *samples, const sres_samples_t *usual)
{
	double base = sres_median(usual);

	return (base > 0) ? ((sres_median(samples) - base) / base) : 0;
}

extern double sres_sweep_slowdown(const sres_sweep_plan_t *plan,
				  const sres_sweep_point_t *point)
{
	return _rise(&point->seconds, &plan->at->seconds);
}

extern double sres_sweep_saving(const sres_sweep_plan_t *plan,
				const sres_sweep_point_t *point)
{
	return 0 - _rise(&point->joules, &plan->at->joules); /* never -0.0 */
}

static bool _slows(const sres_sweep_plan_t *plan,
		   const sres_sweep_point_t *point)
{
	double slowdown = sres_sweep_slowdown(plan, point);

	return (slowdown >= SLOWDOWN) &&
	       (slowdown > 2 * sres_sweep_noise(plan));
}

extern sres_effect_t sres_sweep_effect(const sres_sweep_plan_t *plan,
				       sres_point_kind_t kind)
{
	int least =
		(kind == SRES_POINT_CACHE) ? 1 : SRES_SWEEP_DECIDING_PERCENT;
	const sres_sweep_point_t *tightest = NULL;

	sres_vec_for_each (point, plan)
		if ((point->kind == kind) && (point->asked >= least))
			tightest = point;
	if (!tightest)
		return SRES_EFFECT_UNTESTED;
	if (_slows(plan, tightest))
		return SRES_EFFECT_SLOWS;
	return (2 * sres_sweep_noise(plan) > SLOWDOWN) ? SRES_EFFECT_UNCLEAR :
							 SRES_EFFECT_NONE;
}

extern const sres_sweep_point_t *
sres_sweep_enough_cache(const sres_sweep_plan_t *plan)
{
	const sres_sweep_point_t *enough = plan->at;

	sres_vec_for_each (point, plan) {
		if (point->kind != SRES_POINT_CACHE)
			continue;
		if (_slows(plan, point))
			break;
		enough = point;
	}
	return enough;
}

extern const sres_sweep_point_t *
sres_sweep_working_set(const sres_sweep_plan_t *plan)
{
	double least = sres_median(&plan->at->bytes), most = least;
	const sres_sweep_point_t *fitting = plan->at;

	sres_vec_for_each (point, plan)
		if (point->kind == SRES_POINT_CACHE)
			most = SRES_MAX(most, sres_median(&point->bytes));
	if ((most < least * TRAFFIC_FACTOR) || (most < least + TRAFFIC_BYTES))
		return NULL;
	while (sres_median(&fitting[1].bytes) <=
	       least + ((most - least) * FITTING_SHARE))
		fitting++;
	return fitting;
}

extern const sres_sweep_point_t *
sres_sweep_cache_to_reserve(const sres_sweep_plan_t *plan, double max_slowdown)
{
	const sres_sweep_point_t *point = sres_sweep_enough_cache(plan);
	const sres_sweep_point_t *fitting = sres_sweep_working_set(plan);

	if (sres_sweep_effect(plan, SRES_POINT_CACHE) != SRES_EFFECT_SLOWS)
		return NULL;
	if (fitting && (fitting < point))
		point = fitting;
	while ((point > plan->at) &&
	       (sres_sweep_slowdown(plan, point) > max_slowdown))
		point--;
	return (point > plan->at) ? point : NULL;
}

extern bool sres_sweep_has_energy(const sres_sweep_plan_t *plan)
{
	sres_vec_for_each (point, plan)
		if ((point->kind == SRES_POINT_CLOCK) && !point->joules.count)
			return false;
	return plan->at->joules.count;
}

/* Clocks are a tenth apart, so half of that tells a program that follows. */
extern bool sres_sweep_too_noisy(const sres_sweep_plan_t *plan,
				 double max_slowdown)
{
	return sres_sweep_noise(plan) > SRES_MAX(max_slowdown, SLOWDOWN / 2);
}

extern const sres_sweep_point_t *
sres_sweep_best_clock(const sres_sweep_plan_t *plan, int usual_khz,
		      double max_slowdown)
{
	double most_saved = SRES_MAX(LEAST_SAVING, sres_sweep_noise(plan));
	const sres_sweep_point_t *best = NULL;

	if (sres_sweep_too_noisy(plan, max_slowdown))
		return NULL;
	sres_vec_for_each (point, plan) {
		bool affordable =
			(sres_sweep_slowdown(plan, point) <= max_slowdown);

		if ((point->kind != SRES_POINT_CLOCK) ||
		    (point->asked >= usual_khz))
			continue;
		if (!sres_sweep_has_energy(plan))
			return affordable ? point : NULL;
		if (affordable &&
		    (sres_sweep_saving(plan, point) > most_saved)) {
			best = point;
			most_saved = sres_sweep_saving(plan, point);
		}
	}
	return best;
}
