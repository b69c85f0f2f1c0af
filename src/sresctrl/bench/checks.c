/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks of sresctrl selftest: known loads, and what they must show. */

#include "src/sresctrl/bench/bench.h"

#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/cpufreq/sysfs.h"
#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/units.h"
#include "src/sresctrl/command.h"

/* How long each trial measures. */
#define CHECK_NS SRES_NS_PER_SECOND

/*
 * The victim's size, and its reservation, in hundredths of the cache. A smaller
 * victim can keep its lines although it shares its ways.
 */
#define VICTIM_PERCENT 37
#define PRIVATE_PERCENT 50

/* The stream is this many times its cache, so that nearly every read misses. */
#define STREAMED_CACHES 8

/* Whether the counters of traffic agree with a known load. */

/*
 * An eighth of the stream may hit, and prefetching reads a little too much. The
 * kernel's own selftests allow the counters 15% beyond that.
 */
#define LEAST_RATIO 0.7
#define MOST_RATIO 1.25
#define MOST_REMOTE 0.1

/* Twice AMD's pool, and beyond the 64 ids from which some Xeons miscount. */
#define MOST_GROUPS 128

/* Far above the step in which counters count, which is up to 200 KiB. */
#define GROUP_BYTES (UINT64_C(8) << 20)

#define GROUP_ROUNDS 3

/* A count of more than so many times the bytes read has wrapped. */
#define WRAPPED_RATIO 8

static bool _agrees(double ratio)
{
	return (ratio >= LEAST_RATIO) && (ratio <= MOST_RATIO);
}

/* Fills in the finding of a check that this node cannot show, and returns 0. */
static int _finding_not_applicable(sres_finding_t *finding, const char *why)
{
	*finding = (sres_finding_t) { SRES_CHECK_NOT_APPLICABLE,
				      sres_strdup(why), -1 };
	return 0;
}

/* Returns why a step's event is not counted here and now, or NULL if it is. */
static const char *_why_uncounted(const sres_trial_setup_t *setup,
				  sres_event_t event)
{
	const sres_hardware_t *hardware = setup->hardware;
	const char *why = NULL;
	sres_step_t step = { 0 };
	sres_error_t err;

	if (hardware->counters_wrong)
		return sres_cause_text(SRES_CAUSE_SNC_NOT_COUNTED);
	if (!sres_counts(hardware, event))
		return sres_cause_text(SRES_CAUSE_NO_COUNTERS);
	/* If it cannot begin, nor can the trial, which then says why. */
	if (sres_bench_begin(&step, "probe", &setup->victim_cpu,
			     (sres_limits_t) { 0 }, false, &err))
		why = NULL;
	else if (!step.monitor)
		why = sres_cause_text(SRES_CAUSE_NO_MONITOR);
	else if ((event != SRES_EVENT_OCCUPANCY) &&
		 sres_counter_is_missing(hardware, step.monitor,
					 setup->domain->id))
		why = sres_cause_text(SRES_CAUSE_NO_FREE_COUNTER);
	sres_bench_end(&step);
	return why;
}

/* Returns whether the check does not apply, and then says why. */
static bool _lacks_counter(const sres_trial_setup_t *setup, sres_event_t event,
			   sres_finding_t *finding)
{
	const char *why = _why_uncounted(setup, event);

	if (why)
		_finding_not_applicable(finding, why);
	return why;
}

static int _stream_alone(sres_trial_setup_t *setup, double *results,
			 sres_error_t *err)
{
	return sres_trial_run(setup, &(sres_trial_t) { 0 }, CHECK_NS, results,
			      err);
}

/* Fills in a finding, and returns 0. */
static int _finding_set(sres_finding_t *finding, bool passed, double value,
			const char *fmt, ...)
{
	va_list args;

	finding->result = passed ? SRES_CHECK_PASS : SRES_CHECK_FAIL;
	finding->value = value;
	va_start(args, fmt);
	finding->figures = sres_vformat(fmt, args);
	va_end(args);
	return 0;
}

/* Bytes counted for each byte of the stream; negative if unknown. */
static double _counted_ratio(const double *results)
{
	return results[SRES_TRIAL_TOTAL_RATE] /
	       SRES_MAX(results[SRES_TRIAL_STREAM_RATE], 1);
}

/* Not all processors count write-backs, so the writes are shown, not judged. */
static int _check_traffic(sres_trial_setup_t *setup, sres_finding_t *finding,
			  sres_error_t *err)
{
	double reading[SRES_TRIAL_RESULTS], writing[SRES_TRIAL_RESULTS], ratio;

	if (_lacks_counter(setup, SRES_EVENT_TOTAL, finding))
		return 0;
	if (_stream_alone(setup, reading, err) ||
	    sres_trial_run(setup, &(sres_trial_t) { .writes = true }, CHECK_NS,
			   writing, err))
		return -1;
	if (((ratio = _counted_ratio(reading)) < 0) ||
	    (_counted_ratio(writing) < 0))
		return _finding_set(finding, false, -1,
				    "the counter gave no figure");
	return _finding_set(
		finding, _agrees(ratio), ratio,
		"%s counted of %s read: %.2f times (%.2f to %.2f passes); %.2f times if every third line is written",
		sres_rate_word((uint64_t) reading[SRES_TRIAL_TOTAL_RATE]).text,
		sres_rate_word((uint64_t) reading[SRES_TRIAL_STREAM_RATE]).text,
		ratio, LEAST_RATIO, MOST_RATIO, _counted_ratio(writing));
}

static int _check_remote(sres_trial_setup_t *setup, sres_finding_t *finding,
			 sres_error_t *err)
{
	double results[SRES_TRIAL_RESULTS], total, local, remote;

	if (_lacks_counter(setup, SRES_EVENT_TOTAL, finding))
		return 0;
	if (setup->hardware->remote_unknown ||
	    !sres_counts(setup->hardware, SRES_EVENT_LOCAL))
		return _finding_not_applicable(
			finding,
			"these counters do not give remote traffic, so it is reported as unknown");
	if (_stream_alone(setup, results, err))
		return -1;
	total = results[SRES_TRIAL_TOTAL_RATE];
	local = results[SRES_TRIAL_LOCAL_RATE];
	if ((total <= 0) || (local < 0))
		return _finding_set(finding, false, -1,
				    "the counters gave no figure");
	remote = SRES_MAX(total - local, 0) / total;
	return _finding_set(
		finding,
		(remote <= MOST_REMOTE) && (local <= total * MOST_RATIO),
		remote,
		"%s of %s local: %.0f%% called remote (up to %.0f%% passes)",
		sres_rate_word((uint64_t) local).text,
		sres_rate_word((uint64_t) total).text, remote * 100,
		MOST_REMOTE * 100);
}

typedef struct {
	sres_step_t step;
	uint64_t first; /* its counter, before the stream */
	uint64_t read;
	int odd_rounds; /* in which it was not counted as the median group */
} group_t;

static uint64_t _count(const sres_trial_setup_t *setup, const group_t *group)
{
	sres_counters_t counters;

	sres_counter_read(setup->hardware, group->step.monitor,
			  setup->domain->id, SRES_EVENT_TOTAL, &counters);
	return counters.bytes[SRES_EVENT_TOTAL];
}

/* Begins steps, as slurmd would, until one is told that it is not counted. */
static int _begin_groups(const sres_trial_setup_t *setup, group_t *groups,
			 size_t *count, sres_error_t *err)
{
	for (*count = 0; *count < MOST_GROUPS; ++*count) {
		sres_step_t *step = &groups[*count].step;
		char *name = sres_format("%zu", *count);
		int rc = sres_bench_begin(step, name, &setup->victim_cpu,
					  (sres_limits_t) { 0 }, false, err);

		free(name);
		if (rc || !step->monitor ||
		    sres_counter_is_missing(setup->hardware, step->monitor,
					    setup->domain->id)) {
			sres_bench_end(step);
			return rc;
		}
	}
	return 0;
}

/*
 * Streams in each group in turn, and then compares their counts. It does not
 * matter here whether all are wrong by the same small factor. But the kernel
 * may take a restarted counter for a wrap, and that can happen to all alike.
 */
static int _run_groups(sres_trial_setup_t *setup, group_t *groups, size_t count,
		       sres_error_t *err)
{
	double ratios[MOST_GROUPS] = { 0 }, median;

	for (size_t i = 0; i < count; i++) {
		uint64_t first = _count(setup, &groups[i]);

		/* AMD has no count for a group that has not yet run. */
		groups[i].first = (first == SRES_UNKNOWN) ? 0 : first;
	}
	for (size_t i = 0; i < count; i++)
		if (sres_trial_stream(setup, &groups[i].step, GROUP_BYTES,
				      &groups[i].read, err))
			return -1;
	for (size_t i = 0; i < count; i++) {
		uint64_t last = _count(setup, &groups[i]);

		ratios[i] =
			((last == SRES_UNKNOWN) || (last <= groups[i].first)) ?
				-1 :
				((double) (last - groups[i].first) /
				 (double) groups[i].read);
	}
	median = sres_summarize(ratios, count).median;
	for (size_t i = 0; i < count; i++)
		if ((ratios[i] < 0) || (ratios[i] > WRAPPED_RATIO) ||
		    !_agrees(ratios[i] / median))
			groups[i].odd_rounds++;
	return 0;
}

/* One short window may be disturbed, so a group must be odd in every round. */
static int _judge_groups(sres_trial_setup_t *setup, group_t *groups,
			 size_t count, sres_finding_t *finding,
			 sres_error_t *err)
{
	size_t wrong = count;

	if (count < 2)
		return _finding_not_applicable(
			finding,
			"fewer than two steps can be measured at once");
	for (int round = 1; wrong && (round <= GROUP_ROUNDS); round++) {
		if (_run_groups(setup, groups, count, err))
			return -1;
		wrong = 0;
		for (size_t i = 0; i < count; i++)
			if (groups[i].odd_rounds == round)
				wrong++;
	}
	return _finding_set(
		finding, !wrong, (double) wrong,
		"%zu of %zu groups that existed at once were miscounted", wrong,
		count);
}

static int _check_many_groups(sres_trial_setup_t *setup,
			      sres_finding_t *finding, sres_error_t *err)
{
	group_t *groups;
	size_t count;
	int rc;

	if (_lacks_counter(setup, SRES_EVENT_TOTAL, finding))
		return 0;
	groups = sres_alloc(MOST_GROUPS, sizeof(*groups));
	rc = _begin_groups(setup, groups, &count, err);
	if (!rc)
		rc = _judge_groups(setup, groups, count, finding, err);
	while (count--)
		sres_bench_end(&groups[count].step);
	free(groups);
	return rc;
}

/* Whether masks and throttles do what they say. */

#define LEAST_OCCUPANCY 0.25
#define MOST_OCCUPANCY 1.2

/* Less than this, and the aggressors have not shown what there is to gain. */
#define LEAST_EXTRA_MISSES 0.02
#define LEAST_SLOWDOWN 1.2

/* Fewer cannot fail a reservation: half of the ways has misses of its own. */
#define CLEAR_EXTRA_MISSES 0.1

#define MOST_HARM_LEFT 0.5

/* In a single trial, a pause of the aggressors looks like protection. */
#define LIMIT_ROUNDS 5
#define ROUND_NS (CHECK_NS / 2)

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

/* Lines of the victim that are still cached would hit, and not be its own. */
static int _flush_cache(sres_trial_setup_t *setup, sres_error_t *err)
{
	sres_step_t step = { 0 };
	uint64_t read;
	int rc = sres_bench_begin(&step, "flush", &setup->victim_cpu,
				  (sres_limits_t) { 0 }, false, err);

	if (!rc)
		rc = sres_trial_stream(setup, &step,
				       setup->cache_bytes * STREAMED_CACHES,
				       &read, err);
	sres_bench_end(&step);
	return rc;
}

/* The mask is half of what the victim would fill. */
static int _check_occupancy(sres_trial_setup_t *setup, sres_finding_t *finding,
			    sres_error_t *err)
{
	const sres_resource_t *l3 = sres_hardware_l3(setup->hardware);
	sres_trial_t trial = { .victim = true };
	double results[SRES_TRIAL_RESULTS], held, share;
	uint64_t bytes;
	int all, ways;

	if (!l3)
		return _finding_not_applicable(finding, NO_MASKS);
	if (_lacks_counter(setup, SRES_EVENT_OCCUPANCY, finding))
		return 0;
	all = sres_ways_count(l3->full_mask);
	ways = SRES_MAX(all * VICTIM_PERCENT / 200, SRES_MAX(l3->min_ways, 1));
	if (ways * MOST_OCCUPANCY * 100 >= all * VICTIM_PERCENT)
		return _finding_not_applicable(
			finding, "the load fits in the smallest mask");
	bytes = setup->cache_bytes * ways / all;
	trial.victim_limits.max_cache =
		(sres_amount_t) { SRES_UNIT_WAYS, ways };
	if (_flush_cache(setup, err) ||
	    sres_trial_run(setup, &trial, CHECK_NS, results, err))
		return -1;
	if ((held = results[SRES_TRIAL_CACHE_BYTES]) < 0)
		return _finding_set(finding, false, -1,
				    "the counter gave no figure");
	share = held / (double) bytes;
	return _finding_set(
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
			      .victim_limits.private_cache =
				      sres_bench_percent(PRIVATE_PERCENT) },
	};
	double results[SRES_TRIAL_RESULTS], samples[TRIALS][LIMIT_ROUNDS];

	for (int round = 0; round < LIMIT_ROUNDS; round++)
		for (int i = 0; i < TRIALS; i++) {
			if (sres_trial_run(setup, &trials[i], ROUND_NS, results,
					   err))
				return -1;
			samples[i][round] = results[by];
		}
	for (int i = 0; i < TRIALS; i++)
		cost[i] = sres_summarize(samples[i], LIMIT_ROUNDS).median;
	return 0;
}

static int _check_reservation(sres_trial_setup_t *setup,
			      sres_finding_t *finding, sres_error_t *err)
{
	bool counted = !_why_uncounted(setup, SRES_EVENT_TOTAL);
	int by = counted ? SRES_TRIAL_MISSES_PER_LOAD : SRES_TRIAL_NS_PER_LOAD;
	double cost[TRIALS], harm, left;

	if (!sres_hardware_l3(setup->hardware))
		return _finding_not_applicable(finding, NO_MASKS);
	if (_median_costs(setup, by, cost, err))
		return -1;
	for (int i = 0; i < TRIALS; i++)
		if (cost[i] < 0)
			return _finding_set(finding, false, -1,
					    "the counter gave no figure");
	harm = cost[SHARING] - cost[ALONE];
	if (harm <
	    (counted ? LEAST_EXTRA_MISSES : cost[ALONE] * (LEAST_SLOWDOWN - 1)))
		return _finding_not_applicable(
			finding,
			"the aggressors did not disturb the victim, even in shared ways");
	left = SRES_MAX(cost[PRIVATE] - cost[ALONE], 0) / harm;
	if (counted && (left > MOST_HARM_LEFT) && (harm < CLEAR_EXTRA_MISSES))
		return _finding_not_applicable(
			finding,
			"the aggressors disturbed the victim too little to tell");
	return _finding_set(
		finding, left <= MOST_HARM_LEFT, left,
		"%s a load: %.2f alone, %.2f beside aggressors, %.2f in private ways (half way back passes)",
		counted ? "misses" : "ns", cost[ALONE], cost[SHARING],
		cost[PRIVATE]);
}

static int _check_throttle(sres_trial_setup_t *setup, sres_finding_t *finding,
			   sres_error_t *err)
{
	const sres_resource_t *mb = sres_hardware_mb(setup->hardware);
	double results[SRES_TRIAL_RESULTS], free_rate, rate;
	sres_trial_t trial = { 0 };
	sres_amount_t *ceiling = &trial.victim_limits.max_bandwidth;

	if (!mb)
		return _finding_not_applicable(
			finding, "this node cannot limit bandwidth");
	if (setup->hardware->soft_ceilings)
		return _finding_not_applicable(
			finding,
			"a ceiling is soft here, and need not slow a stream that runs alone");
	if (sres_trial_run(setup, &trial, CHECK_NS, results, err))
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
		return _finding_not_applicable(
			finding,
			"a core reads too slowly to exceed the smallest budget");
	if (mb->unit == SRES_BANDWIDTH_MIBPS)
		trial.warm_up_ns = STEERING_NS;
	if (sres_trial_run(setup, &trial, CHECK_NS, results, err))
		return -1;
	rate = results[SRES_TRIAL_STREAM_RATE];

	/* A share of a domain's bandwidth may be more than a core reads. */
	if ((rate > free_rate * MOST_THROTTLED_RATE) &&
	    setup->hardware->group_is_budget &&
	    (mb->unit == SRES_BANDWIDTH_PERCENT) && (mb->min_value > 2))
		return _finding_not_applicable(
			finding, "one core may not exceed the smallest budget");
	return _finding_set(
		finding, rate <= free_rate * MOST_THROTTLED_RATE,
		rate / free_rate,
		"%s throttled, %s free: %.2f times (up to %.2f passes)",
		sres_rate_word((uint64_t) rate).text,
		sres_rate_word((uint64_t) free_rate).text, rate / free_rate,
		MOST_THROTTLED_RATE);
}

/* Whether a core runs at the frequency that is set. */

#define CLOCK_TOLERANCE 0.1

/* Any closer, and one clock would pass for both frequencies. */
#define LEAST_CLOCK_RATIO 1.25

typedef struct {
	double set; /* kHz */
	double seen;
} reached_t;

static int _hold_frequency(sres_frequency_t *frequency, sres_error_t *err)
{
	int rc;

	if (sres_frequency_lock(frequency, err))
		return -1;
	if (!(rc = sres_frequency_hold(frequency, err)))
		sres_frequency_apply(frequency);
	sres_frequency_unlock(frequency);
	return rc;
}

static void _release_frequency(sres_frequency_t *frequency)
{
	sres_error_t err;

	if (sres_frequency_lock(frequency, &err)) {
		sres_log_error(&err);
	} else {
		sres_frequency_release(frequency);
		sres_frequency_unlock(frequency);
	}
	sres_print_notices(sres_log());
}

/* It sets the whole domain, since cores can share a clock. */
static int _try_frequency(sres_trial_setup_t *setup, const sres_step_t *step,
			  sres_freq_level_t level, reached_t *reached,
			  sres_error_t *err)
{
	sres_frequency_t frequency = {
		.step = sres_strdup(step->name),
		.job_id = step->id.job,
		.spec.max.level = level,
	};
	double results[SRES_TRIAL_RESULTS] = { 0 };
	int rc;

	sres_bitset_or(&frequency.cpus, &setup->domain->cpus);
	rc = _hold_frequency(&frequency, err) ||
	     sres_trial_run(setup,
			    &(sres_trial_t) { .victim = true,
					      .reads_frequency = true },
			    CHECK_NS, results, err);
	reached->seen = SRES_MAX(results[SRES_TRIAL_KHZ], 0);
	for (size_t i = 0; i < frequency.policies.count; i++)
		if (sres_bitset_overlap(&frequency.policies.at[i].cpus,
					&setup->victim_cpu))
			reached->set = frequency.outcomes[i].wanted.max;
	_release_frequency(&frequency);
	sres_frequency_free(&frequency);
	return rc;
}

static double _deviation(const reached_t *reached)
{
	double ratio = reached->seen / SRES_MAX(reached->set, 1);

	return SRES_MAX(ratio - 1, 1 - ratio);
}

/* Whether a cpufreq driver controls the CPU. */
static bool _has_policy(const sres_bitset_t *cpu)
{
	sres_cpufreq_policies_t policies = { 0 };
	bool found;

	sres_cpufreq_find(cpu, &policies);
	found = policies.count;
	sres_cpufreq_policies_free(&policies);
	return found;
}

static int _check_frequency(sres_trial_setup_t *setup, sres_finding_t *finding,
			    sres_error_t *err)
{
	reached_t low = { 0 }, medium = { 0 };
	sres_step_t step = { 0 };
	double worst;
	int rc;

	if (!_has_policy(&setup->victim_cpu))
		return _finding_not_applicable(finding,
					       "this node has no cpufreq");
	rc = sres_bench_begin(&step, "frequency", &setup->victim_cpu,
			      (sres_limits_t) { 0 }, false, err) ||
	     _try_frequency(setup, &step, SRES_FREQ_LOW, &low, err) ||
	     _try_frequency(setup, &step, SRES_FREQ_MEDIUM, &medium, err);
	sres_bench_end(&step);
	if (rc)
		return -1;
	if (!low.seen || !medium.seen)
		return _finding_not_applicable(
			finding,
			"the kernel does not measure this CPU's frequency, as under nohz_full");
	if (medium.set < low.set * LEAST_CLOCK_RATIO)
		return _finding_not_applicable(
			finding,
			"the CPU's own limits leave too small a range");
	worst = SRES_MAX(_deviation(&low), _deviation(&medium));
	return _finding_set(
		finding, worst <= CLOCK_TOLERANCE, worst,
		"%.0f MHz seen for %.0f, and %.0f for %.0f (within %.0f%% passes)",
		low.seen / 1000, low.set / 1000, medium.seen / 1000,
		medium.set / 1000, CLOCK_TOLERANCE * 100);
}

const sres_check_t sres_checks[SRES_CHECKS] = {
	{ "traffic", _check_traffic,
	  "Traffic and bandwidth may be wrong by that factor in reports, accounting and learned needs. Limits are not affected." },
	{ "remote", _check_remote,
	  "memory_remote_bytes may be wrong, unless this ran under a memory policy such as numactl --interleave." },
	{ "occupancy", _check_occupancy,
	  "The figures of cache held may be wrong; or, if the reservation fails too, max_cache may limit nothing." },
	{ "reservation", _check_reservation,
	  "private_cache may protect a job less than it should." },
	{ "throttle", _check_throttle,
	  "max_bandwidth may slow a job too little to protect the others." },
	{ "frequency", _check_frequency,
	  "--cpu-freq may not be followed, as when the firmware controls the clock." },
	{ "many_groups", _check_many_groups,
	  "With many steps at once, their traffic may be wrong without a sign." },
};

extern int sres_checks_start_workers(sres_trial_setup_t *setup,
				     sres_error_t *err)
{
	return sres_trial_start_workers(
		setup, setup->cache_bytes * VICTIM_PERCENT / 100,
		setup->cache_bytes * STREAMED_CACHES, err);
}
