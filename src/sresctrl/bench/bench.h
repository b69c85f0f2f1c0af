/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the benchmarks and the selftest share. */

#ifndef SRES_SRESCTRL_BENCH_BENCH_H
#define SRES_SRESCTRL_BENCH_BENCH_H

#include <stdint.h>
#include <sys/types.h>

#include "src/resctrl/bandwidth/measured.h"
#include "src/resctrl/state/step.h"
#include "src/resctrl/util/bitset.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/units.h"
#include "src/sresctrl/command.h"

/* What the benchmarks of sresctrl share: options, statistics and groups. */

extern const sres_command_t sres_bench_bandwidth_command;
extern const sres_command_t sres_bench_isolation_command;
extern const sres_command_t sres_bench_pipe_command;

#define SRES_BENCH_MAX_ROUNDS 1000

#define SRES_BENCH_FLAG_FORCE \
	{ "force", NULL, "run although that disturbs the jobs on this node" }

static inline sres_amount_t sres_bench_percent(int percent)
{
	return (sres_amount_t) {
		SRES_UNIT_PERCENT, (uint64_t) SRES_PERCENT_WHOLE * percent / 100
	};
}

/* Divides each round's sample by its baseline, and summarizes the ratios. */
extern sres_sample_summary_t
sres_bench_ratios(const double *samples, const double *baseline, size_t rounds);

/* As sres_flag_number(), for a size in bytes or like 4KiB. */
extern int sres_bench_size(const sres_args_t *args, const char *name,
			   uint64_t min, uint64_t max, uint64_t *value);

/* Reads the hardware. It fails unless this user can make groups here. */
extern int sres_bench_hardware(sres_hardware_t *hardware, sres_error_t *err);

/*
 * Fails if any job runs on this host, other than the command's own. flag is the
 * option that overrides that, or NULL.
 */
extern int sres_bench_check_idle(const char *flag, sres_error_t *err);

/*
 * Begins a step of the benchmark's own job. Fails if the limits are not
 * enforced or, with strict, not given in full. End the step either way.
 */
extern int sres_bench_begin(sres_step_t *step, const char *name,
			    const sres_bitset_t *cpus, sres_limits_t limits,
			    bool strict, sres_error_t *err);
extern void sres_bench_end(sres_step_t *step);

/*
 * Under mba_MBps a group outlasts its budget, until a later plan. This waits,
 * and makes that plan: there may be no slurmd to do it.
 */
extern void sres_bench_remove_throttled(const sres_hardware_t *hardware);

/* Moves one thread. Fails too if it cannot join the step's monitoring group. */
extern int sres_bench_attach(const sres_step_t *step, pid_t thread,
			     sres_error_t *err);

/* The two loads of a trial: a pointer chase and a stream. */

#define SRES_LINE_BYTES 64

/* Shared with the worker. Aligned so that no two share a cache line. */
typedef struct {
	_Alignas(2 * SRES_LINE_BYTES) int cpu;
	uint64_t bytes; /* of its buffer */
	_Atomic uint64_t lines; /* loaded so far; 0 until it is ready */
	_Atomic bool writes; /* a stream also changes some of its lines */
} sres_load_t;

/* As in a triad, one line in so many is written. */
#define SRES_LINES_PER_WRITE 3

/* Goes through its buffer in sequence, until it is killed. */
extern int sres_load_stream(void *context, sres_error_t *err);

/* The buffer of each of so many streams that are to overflow a cache. */
extern uint64_t sres_stream_bytes(uint64_t cache_bytes, int streams);

/* Adds the first allowed thread of each core among these CPUs. */
extern void sres_one_cpu_per_core(const sres_bitset_t *cpus,
				  const sres_bitset_t *allowed,
				  sres_bitset_t *chosen);

/* The processes that do a benchmark's work, and the signals that end it. */

/*
 * The command itself only waits for its workers, so it can clean up when one
 * fails and at Ctrl-C. No worker outlives it.
 */

/* What a worker runs. Returns 0, or -1 with the error filled in. */
typedef int (*sres_work_t)(void *context, sres_error_t *err);

typedef struct {
	pid_t pid; /* 0 once it has ended */
	const char *role; /* "the sender" */
	sres_error_t *failure; /* in shared memory; the worker fills it in */
} sres_worker_t;

typedef SRES_VEC(sres_worker_t) sres_workers_t;

/* Blocks the signals that end the command; the two waits below accept them. */
extern void sres_workers_block_signals(void);

/* Returns zeroed memory that later workers share, or NULL. munmap() it. */
extern void *sres_workers_share(size_t size, sres_error_t *err);

extern int sres_workers_start(sres_workers_t *workers, const char *role,
			      sres_work_t work, void *context,
			      sres_error_t *err);

/* Both fail as soon as a worker does, or a signal asks the command to end. */
extern int sres_workers_sleep(sres_workers_t *workers, uint64_t ns,
			      sres_error_t *err);
extern int sres_workers_join(sres_workers_t *workers, sres_error_t *err);

/* Kills the workers that are left, and waits for them. */
extern void sres_workers_free(sres_workers_t *workers);

/* Keeps the calling thread on one CPU. */
extern int sres_workers_pin(int cpu, sres_error_t *err);

/* Adds the CPUs that the command may run on. */
extern void sres_workers_allowed_cpus(sres_bitset_t *cpus);

/* The victim and the aggressors of a benchmark, in one L3 domain. */

/* Who runs in a trial, and under which limits. */
typedef struct {
	bool victim; /* if false, a stream runs on the victim's core */
	bool aggressors;
	bool writes; /* the stream on the victim's core does */
	sres_limits_t victim_limits;
	sres_limits_t aggressor_limits;
	uint64_t warm_up_ns; /* beyond the usual */
	bool reads_frequency; /* which interrupts the victim */
} sres_trial_t;

/* What a trial measures. A result is negative if its counter is unknown. */
typedef enum {
	SRES_TRIAL_NS_PER_LOAD,
	SRES_TRIAL_MISSES_PER_LOAD,
	SRES_TRIAL_CACHE_BYTES, /* that the victim held at the end */
	SRES_TRIAL_STREAM_RATE, /* bytes per second, of all streams */
	SRES_TRIAL_TOTAL_RATE, /* as counted for the victim's core */
	SRES_TRIAL_LOCAL_RATE,
	SRES_TRIAL_KHZ, /* of that core: the median of many samples */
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

/* The checks of sresctrl selftest. */

typedef enum {
	SRES_CHECK_NOT_APPLICABLE,
	SRES_CHECK_PASS,
	SRES_CHECK_FAIL,
} sres_check_result_t;

typedef struct {
	sres_check_result_t result;
	char *figures; /* or why it does not apply */
	double value; /* the figure that decides; negative if there is none */
} sres_finding_t;

typedef struct {
	const char *name;
	/*
	 * Fails only if the load could not be run, or was interrupted; with
	 * ENOSPC if the node cannot give it its limits.
	 */
	int (*run)(sres_trial_setup_t *setup, sres_finding_t *finding,
		   sres_error_t *err);
	const char *failure; /* what it means for the site */
} sres_check_t;

#define SRES_CHECKS 7

extern const sres_check_t sres_checks[SRES_CHECKS];

/* As sres_trial_start_workers(), with the sizes that the checks count on. */
extern int sres_checks_start_workers(sres_trial_setup_t *setup,
				     sres_error_t *err);

/* Measuring what an L3, its memory domain and a throttled core can move. */

typedef struct {
	const sres_domain_t *l3;
	const sres_bitset_t *allowed; /* the CPUs that may be used */
	const char *group; /* the directory of the caller's control group */
	bool may_throttle; /* that group is the caller's own */
	uint64_t slice_ns; /* the time for a throttle; the others take three */
	/* By sres_clock_ns(), or 0. With it, other work makes this fail. */
	uint64_t deadline;
} sres_capacity_request_t;

/* Needs sres_workers_block_signals(). Free measured after a failure too. */
extern int sres_capacity_measure(const sres_hardware_t *hardware,
				 const sres_capacity_request_t *request,
				 sres_measured_t *measured, sres_error_t *err);

/* One timed run of ping-pong over two pipes. */

enum {
	SRES_SENDER,
	SRES_RECEIVER,
	SRES_SIDES
};

/* Where a side runs. What is not set, it inherits from the command. */
typedef struct {
	int cpu; /* or -1 */
	char *cgroup; /* the cgroup's file to write the thread's id to */
	char *control; /* the directory of a resctrl control group */
	char *monitor; /* the directory of a monitoring group */
} sres_placement_t;

typedef struct {
	uint64_t loops;
	uint64_t write_size;
	bool threaded;
	bool nonblocking;
	sres_placement_t places[SRES_SIDES];
} sres_ping_pong_t;

/* Sets *ns to the time of the loops. Needs sres_workers_block_signals(). */
extern int sres_ping_pong_run(const sres_ping_pong_t *ping_pong, uint64_t *ns,
			      sres_error_t *err);

/* Reads --cpus, --cgroups and --groups; returns SRES_EXIT_*. */
extern int sres_placement_read(const sres_args_t *args,
			       sres_ping_pong_t *ping_pong);
extern void sres_placement_free(sres_ping_pong_t *ping_pong);

#endif
