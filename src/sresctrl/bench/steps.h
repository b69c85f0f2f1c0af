/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A benchmark's groups: claimed through the ledger, as a job's are. */

#ifndef SRES_SRESCTRL_BENCH_STEPS_H
#define SRES_SRESCTRL_BENCH_STEPS_H

#include "src/resctrl/runtime/step.h"

/* Reads the hardware. It fails unless this user can make groups here. */
extern int sres_bench_hardware(sres_hardware_t *hardware, sres_error_t *err);

/* Fails if jobs run on this host, other than one that runs the command. */
extern int sres_bench_check_idle(sres_error_t *err);

/*
 * Begins a step of the benchmark's own job. It fails if the limits are not
 * given in full, with strict, or not enforced. End the step either way.
 */
extern int sres_bench_begin(sres_step_t *step, const char *name,
			    const sres_bitset_t *cpus, sres_limits_t limits,
			    bool strict, sres_error_t *err);
extern void sres_bench_end(sres_step_t *step);

/* Moves one thread. Unlike a task, it must reach the monitoring group too. */
extern int sres_bench_attach(const sres_step_t *step, pid_t thread,
			     sres_error_t *err);

#endif
