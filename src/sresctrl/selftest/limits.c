/* SPDX-License-Identifier: GPL-2.0-or-later */
/* selftest: whether masks and throttles do what they say. */

#include "src/resctrl/model/ways.h"
#include "src/resctrl/node/counters.h"
#include "src/sresctrl/common/samples.h"
#include "src/sresctrl/selftest/checks.h"

#define LEAST_OCCUPANCY 0.25
#define MOST_OCCUPANCY 1.2

/* Less than this, and the aggressors have not shown what there is to gain. */
#define LEAST_EXTRA_MISSES 0.1
#define LEAST_SLOWDOWN 1.2
#define MOST_HARM_LEFT 0.5

/* In a single trial, a pause of the aggressors looks like protection. */
#define ROUNDS 5

#define MOST_THROTTLED_RATE 0.6

/* Under mba_MBps the kernel closes a throttle by a tenth each second. */
#define STEERING_NS (10 * SRES_NS_PER_SECOND)

#define NO_MASKS "this node cannot limit its L3 cache"

/* The trials of a reservation. */
enum {
	ALONE,
	SHARING,
	PRIVATE,
	TRIALS
};

/* The mask is half of what the victim would fill. */
extern int sres_check_occupancy(sres_trial_setup_t *setup,
				sres_finding_t *finding, sres_error_t *err)
{
	const sres_resource_t *l3 = sres_hardware_l3(setup->hardware);
	sres_trial_t trial = { .victim = true };
	double results[SRES_TRIAL_RESULTS], held, share;
	uint64_t bytes;
	int all, ways;

	if (!l3)
		return sres_finding_not_applicable(finding, NO_MASKS);
	if (!sres_counts(setup->hardware, SRES_EVENT_OCCUPANCY))
		return sres_finding_not_applicable(
			finding, "this node does not count occupancy");
	all = sres_ways_count(l3->full_mask);
	ways = SRES_MAX(all * SRES_CHECK_VICTIM_PERCENT / 200,
			SRES_MAX(l3->min_ways, 1));
	if (ways * MOST_OCCUPANCY * 100 >= all * SRES_CHECK_VICTIM_PERCENT)
		return sres_finding_not_applicable(
			finding, "the load fits in the smallest mask");
	bytes = setup->cache_bytes * ways / all;
	trial.victim_limits.max_cache =
		(sres_amount_t) { SRES_UNIT_WAYS, ways };
	if (sres_trial_run(setup, &trial, SRES_CHECK_NS, results, err))
		return -1;
	if ((held = results[SRES_TRIAL_CACHE_BYTES]) < 0)
		return sres_finding_set(finding, false, -1,
					"the counter gave no figure");
	share = held / (double) bytes;
	return sres_finding_set(
		finding,
		(share >= LEAST_OCCUPANCY) && (share <= MOST_OCCUPANCY), share,
		"%s held in a mask of %s: %.2f times (%.2f to %.2f passes)",
		sres_bytes_word((uint64_t) held).text,
		sres_bytes_word(bytes).text, share, LEAST_OCCUPANCY,
		MOST_OCCUPANCY);
}

/* Runs the trials in turn, round after round. A cost is -1 if it is unknown. */
static int _median_costs(sres_trial_setup_t *setup, int by, double cost[TRIALS],
			 sres_error_t *err)
{
	const sres_trial_t trials[TRIALS] = {
		[ALONE] = { .victim = true },
		[SHARING] = { .victim = true, .aggressors = true },
		[PRIVATE] = { .victim = true,
			      .aggressors = true,
			      .victim_limits.private_cache = sres_bench_percent(
				      SRES_CHECK_PRIVATE_PERCENT) },
	};
	double results[SRES_TRIAL_RESULTS], samples[TRIALS][ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < TRIALS; i++) {
			if (sres_trial_run(setup, &trials[i], SRES_CHECK_NS,
					   results, err))
				return -1;
			samples[i][round] = results[by];
		}
	for (int i = 0; i < TRIALS; i++)
		cost[i] = sres_summarize(samples[i], ROUNDS).median;
	return 0;
}

extern int sres_check_reservation(sres_trial_setup_t *setup,
				  sres_finding_t *finding, sres_error_t *err)
{
	bool counted = sres_counts(setup->hardware, SRES_EVENT_TOTAL);
	int by = counted ? SRES_TRIAL_MISSES_PER_LOAD : SRES_TRIAL_NS_PER_LOAD;
	double cost[TRIALS], harm, left;

	if (!sres_hardware_l3(setup->hardware))
		return sres_finding_not_applicable(finding, NO_MASKS);
	if (_median_costs(setup, by, cost, err))
		return -1;
	for (int i = 0; i < TRIALS; i++)
		if (cost[i] < 0)
			return sres_finding_set(finding, false, -1,
						"the counter gave no figure");
	harm = cost[SHARING] - cost[ALONE];
	if (harm <
	    (counted ? LEAST_EXTRA_MISSES : cost[ALONE] * (LEAST_SLOWDOWN - 1)))
		return sres_finding_not_applicable(
			finding,
			"the aggressors did not disturb the victim, even in shared ways");
	left = SRES_MAX(cost[PRIVATE] - cost[ALONE], 0) / harm;
	return sres_finding_set(
		finding, left <= MOST_HARM_LEFT, left,
		"%s a load: %.2f alone, %.2f beside aggressors, %.2f in private ways (half way back passes)",
		counted ? "misses" : "ns", cost[ALONE], cost[SHARING],
		cost[PRIVATE]);
}

extern int sres_check_throttle(sres_trial_setup_t *setup,
			       sres_finding_t *finding, sres_error_t *err)
{
	const sres_resource_t *mb = sres_hardware_mb(setup->hardware);
	double results[SRES_TRIAL_RESULTS], free_rate, rate;
	sres_trial_t trial = { 0 };
	sres_amount_t *ceiling = &trial.victim_limits.max_bandwidth;

	if (!mb)
		return sres_finding_not_applicable(
			finding, "this node cannot limit bandwidth");
	if (sres_trial_run(setup, &trial, SRES_CHECK_NS, results, err))
		return -1;
	free_rate = SRES_MAX(results[SRES_TRIAL_STREAM_RATE], 1);

	/* A budget must be well below what one core reads. */
	if (mb->unit == SRES_BANDWIDTH_PERCENT)
		*ceiling = sres_bench_percent((int) SRES_MAX(mb->min_value, 1));
	else
		*ceiling = (sres_amount_t) { SRES_UNIT_BYTES_PER_SECOND,
					     (uint64_t) (free_rate / 4) + 1 };
	if ((mb->unit == SRES_BANDWIDTH_EIGHTH_GBPS) &&
	    (ceiling->value < sres_bandwidth_amount(mb, 1).value))
		return sres_finding_not_applicable(
			finding,
			"a core reads too slowly to exceed the smallest budget");
	if (mb->unit == SRES_BANDWIDTH_MIBPS)
		trial.warm_up_ns = STEERING_NS;
	if (sres_trial_run(setup, &trial, SRES_CHECK_NS, results, err))
		return -1;
	rate = results[SRES_TRIAL_STREAM_RATE];

	/* A share of a domain's bandwidth may be more than a core reads. */
	if ((rate > free_rate * MOST_THROTTLED_RATE) &&
	    setup->hardware->group_is_budget &&
	    (mb->unit == SRES_BANDWIDTH_PERCENT) && (mb->min_value > 2))
		return sres_finding_not_applicable(
			finding, "one core may not exceed the smallest budget");
	return sres_finding_set(
		finding, rate <= free_rate * MOST_THROTTLED_RATE,
		rate / free_rate,
		"%s throttled, %s free: %.2f times (up to %.2f passes)",
		sres_rate_word((uint64_t) rate).text,
		sres_rate_word((uint64_t) free_rate).text, rate / free_rate,
		MOST_THROTTLED_RATE);
}
