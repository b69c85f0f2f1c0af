/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Deadlines, and threads that are awaited with one. */

#ifndef SRES_UTIL_CLOCK_H
#define SRES_UTIL_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* A clock for deadlines and intervals. */

#define SRES_NS_PER_MS UINT64_C(1000000)
#define SRES_NS_PER_SECOND UINT64_C(1000000000)

/* Returns monotonic time in nanoseconds. */
static inline uint64_t sres_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * SRES_NS_PER_SECOND) + now.tv_nsec;
}

/* Threads inside one of Slurm's daemons. */

/* Starts a thread that leaves all signals to Slurm. Returns 0 or an errno. */
extern int sres_thread_start(pthread_t *thread, void *(*run)(void *),
			     void *argument);

/*
 * Waits at most so long for a thread to end, and returns whether it has. If
 * not, the thread is left to itself, and nothing that it uses may be freed.
 */
extern bool sres_thread_await(pthread_t thread, int seconds);

#endif
