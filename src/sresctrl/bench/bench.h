/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the benchmarks of sresctrl share: options, statistics and groups. */

#ifndef SRES_SRESCTRL_BENCH_BENCH_H
#define SRES_SRESCTRL_BENCH_BENCH_H

#include "src/resctrl/runtime/step.h"
#include "src/sresctrl/common/command.h"
#include "src/sresctrl/common/samples.h"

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

/*
 * Divides each round's sample by its baseline. Adds the median of these ratios
 * as key, and the lowest and highest as <key>_min and <key>_max.
 */
extern void sres_bench_put_ratios(json_object *row, const char *key,
				  const double *samples, const double *baseline,
				  size_t rounds, int decimals);

/* As sres_flag_number(), for a size in bytes or like 4KiB. */
extern int sres_bench_size(const sres_args_t *args, const char *name,
			   uint64_t min, uint64_t max, uint64_t *value);

/* The rest are in steps.c. */

/* Reads the hardware. It fails unless this user can make groups here. */
extern int sres_bench_hardware(sres_hardware_t *hardware, sres_error_t *err);

/* Fails if any job runs on this host, other than the command's own. */
extern int sres_bench_check_idle(sres_error_t *err);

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

#endif
