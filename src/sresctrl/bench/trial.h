/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The victim and the aggressors of a benchmark, in one L3 domain. */

#ifndef SRES_SRESCTRL_BENCH_TRIAL_H
#define SRES_SRESCTRL_BENCH_TRIAL_H

#include "src/resctrl/runtime/step.h"
#include "src/sresctrl/bench/load.h"
#include "src/sresctrl/bench/workers.h"

/* Who runs in a trial, and under which limits. */
typedef struct {
	bool victim; /* if false, a stream runs on the victim's core */
	bool aggressors;
	sres_limits_t victim_limits;
	sres_limits_t aggressor_limits;
	uint64_t warm_up_ns; /* beyond the usual */
} sres_trial_t;

/* What a trial measures. A result is negative if its counter is unknown. */
typedef enum {
	SRES_TRIAL_NS_PER_LOAD,
	SRES_TRIAL_MISSES_PER_LOAD,
	SRES_TRIAL_CACHE_BYTES, /* that the victim held at the end */
	SRES_TRIAL_STREAM_RATE, /* bytes per second, of all streams */
	SRES_TRIAL_TOTAL_RATE, /* as counted for the victim's core */
	SRES_TRIAL_LOCAL_RATE,
	SRES_TRIAL_KHZ, /* of that core, at the end */
	SRES_TRIAL_RESULTS,
} sres_trial_result_t;

/* The CPUs and workers that all trials use. */
typedef struct {
	const sres_hardware_t *hardware;
	const sres_domain_t *domain;
	uint64_t cache_bytes; /* that the victim's core can fill */
	sres_bitset_t victim_cpu;
	sres_bitset_t aggressor_cpus; /* one of each other core */

	/* The victim, the stream on its core, then the aggressors. */
	sres_workers_t workers;
	sres_load_t *loads;
	size_t load_count;

	bool has_throttled;
} sres_trial_setup_t;

/* Chooses the CPUs in the domain with that id; or with -1, in the first. */
extern int sres_trial_choose_cpus(sres_trial_setup_t *setup,
				  const sres_hardware_t *hardware, int id,
				  sres_error_t *err);

/*
 * Starts the workers, and returns when their buffers are ready. The stream on
 * the victim's core has stream_bytes, or with 0 as many as an aggressor.
 */
extern int sres_trial_start_workers(sres_trial_setup_t *setup,
				    uint64_t victim_bytes,
				    uint64_t stream_bytes, sres_error_t *err);

/* Claims the limits, warms the cache up, measures for ns, and releases. */
extern int sres_trial_run(sres_trial_setup_t *setup, const sres_trial_t *trial,
			  uint64_t ns, double results[SRES_TRIAL_RESULTS],
			  sres_error_t *err);

/* Runs the stream on the victim's core in a step, until it has read enough. */
extern int sres_trial_stream(sres_trial_setup_t *setup, const sres_step_t *step,
			     uint64_t least_bytes, uint64_t *bytes,
			     sres_error_t *err);

extern void sres_trial_setup_free(sres_trial_setup_t *setup);

#endif
