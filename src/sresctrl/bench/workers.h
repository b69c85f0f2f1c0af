/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that do a benchmark's work, and the signals that end it. */

#ifndef SRES_SRESCTRL_BENCH_WORKERS_H
#define SRES_SRESCTRL_BENCH_WORKERS_H

/*
 * The command itself only waits for its workers, so it can clean up when one
 * fails and at Ctrl-C. No worker outlives it.
 */

#include <stdint.h>
#include <sys/types.h>

#include "src/resctrl/base/bitset.h"
#include "src/resctrl/base/memory.h"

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

#endif
