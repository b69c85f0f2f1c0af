/* SPDX-License-Identifier: GPL-2.0-or-later */
/* selftest: whether a core runs at the frequency that is set. */

#include "src/resctrl/frequency/frequency.h"

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/cpu_frequency.h"
#include "src/sresctrl/selftest/checks.h"

#define TOLERANCE 0.1

/* Any closer, and one clock would pass for both frequencies. */
#define LEAST_RATIO 1.25

typedef struct {
	double set; /* kHz */
	double seen;
} reached_t;

static int _hold(sres_frequency_t *frequency, sres_error_t *err)
{
	int rc;

	if (sres_frequency_lock(frequency, err))
		return -1;
	if (!(rc = sres_frequency_hold(frequency, err)))
		sres_frequency_apply(frequency);
	sres_frequency_unlock(frequency);
	return rc;
}

static void _release(sres_frequency_t *frequency)
{
	sres_notices_t log = { 0 };
	sres_error_t err;

	if (sres_frequency_lock(frequency, &err)) {
		sres_notice_error(&log, &err);
	} else {
		sres_frequency_release(frequency, &log);
		sres_frequency_unlock(frequency);
	}
	sres_print_notices(&log);
}

/* It sets the whole domain, since cores can share a clock. */
static int _try(sres_trial_setup_t *setup, const sres_step_t *step,
		sres_freq_level_t level, reached_t *reached, sres_error_t *err)
{
	sres_frequency_t frequency = {
		.root = "",
		.step = sres_strdup(step->name),
		.job_id = step->id.job,
		.spec.max.level = level,
	};
	double results[SRES_TRIAL_RESULTS] = { 0 };
	int rc;

	sres_bitset_or(&frequency.cpus, &setup->domain->cpus);
	rc = _hold(&frequency, err) ||
	     sres_trial_run(setup, &(sres_trial_t) { .victim = true },
			    SRES_CHECK_NS, results, err);
	reached->seen = SRES_MAX(results[SRES_TRIAL_KHZ], 0);
	for (size_t i = 0; i < frequency.policies.count; i++)
		if (sres_bitset_overlap(&frequency.policies.at[i].cpus,
					&setup->victim_cpu))
			reached->set = frequency.outcomes[i].wanted.max;
	_release(&frequency);
	sres_frequency_free(&frequency);
	return rc;
}

static double _deviation(const reached_t *reached)
{
	double ratio = reached->seen / SRES_MAX(reached->set, 1);

	return SRES_MAX(ratio - 1, 1 - ratio);
}

/* The kernel measures at its tick. Without one it reports the request. */
static bool _has_no_tick(const sres_bitset_t *cpu)
{
	sres_bitset_t cpus = { 0 };
	bool none;

	sres_file_read_bitset(&cpus, NULL, "/sys/devices/system/cpu/nohz_full");
	none = sres_bitset_overlap(&cpus, cpu);
	sres_bitset_free(&cpus);
	return none;
}

extern int sres_check_frequency(sres_trial_setup_t *setup,
				sres_finding_t *finding, sres_error_t *err)
{
	reached_t low = { 0 }, medium = { 0 };
	sres_step_t step = { 0 };
	double worst;
	int rc;

	if (!sres_cpufreq_current("", sres_bitset_next(&setup->victim_cpu, 0)))
		return sres_finding_not_applicable(
			finding, "no cpufreq driver tells the frequency");
	if (_has_no_tick(&setup->victim_cpu))
		return sres_finding_not_applicable(
			finding, "the kernel does not measure a nohz_full CPU");
	rc = sres_bench_begin(&step, "frequency", &setup->victim_cpu,
			      (sres_limits_t) { 0 }, false, err) ||
	     _try(setup, &step, SRES_FREQ_LOW, &low, err) ||
	     _try(setup, &step, SRES_FREQ_MEDIUM, &medium, err);
	sres_bench_end(&step);
	if (rc)
		return -1;
	if (medium.set < low.set * LEAST_RATIO)
		return sres_finding_not_applicable(
			finding,
			"the CPU's own limits leave too small a range");
	worst = SRES_MAX(_deviation(&low), _deviation(&medium));
	return sres_finding_set(
		finding, worst <= TOLERANCE, worst,
		"%.0f MHz seen for %.0f, and %.0f for %.0f (within %.0f%% passes)",
		low.seen / 1000, low.set / 1000, medium.seen / 1000,
		medium.set / 1000, TOLERANCE * 100);
}
