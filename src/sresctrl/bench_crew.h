/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that do a benchmark's work, and the signals that end it. */

#ifndef SRES_SRESCTRL_BENCH_CREW_H
#define SRES_SRESCTRL_BENCH_CREW_H

/*
 * The command itself only watches. So however a worker fares, and at Ctrl-C,
 * it is there to clean up; and no worker outlives it.
 */

#include <stdint.h>
#include <sys/types.h>

#include "src/resctrl/base/bitset.h"
#include "src/resctrl/base/memory.h"

/* A worker that gives -1 has filled in the error. */
typedef int (*sres_work_t)(void *context, sres_error_t *err);

typedef struct {
	pid_t pid; /* 0 once it has ended */
	const char *role; /* "the sender" */
	sres_error_t *failure; /* shared with it */
} sres_worker_t;

typedef SRES_VEC(sres_worker_t) sres_crew_t;

/* From here on, signals end the command only through the waits below. */
extern void sres_crew_hold_signals(void);

/* Zeroed memory that workers will share, or NULL. Release with munmap(). */
extern void *sres_crew_share(size_t size, sres_error_t *err);

extern int sres_crew_start(sres_crew_t *crew, const char *role,
			   sres_work_t work, void *context, sres_error_t *err);

/* Both fail as soon as a worker does, or a signal asks the command to end. */
extern int sres_crew_sleep(sres_crew_t *crew, uint64_t ns, sres_error_t *err);
extern int sres_crew_join(sres_crew_t *crew, sres_error_t *err);

/* Kills the workers that are left, and waits for them. */
extern void sres_crew_free(sres_crew_t *crew);

/* Keeps the calling thread on one CPU. */
extern int sres_crew_pin(int cpu, sres_error_t *err);

/* Adds the CPUs that the command may run on. */
extern void sres_crew_allowed_cpus(sres_bitset_t *cpus);

#endif
