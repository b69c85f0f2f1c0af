/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads inside one of Slurm's daemons. */

#ifndef SRES_BASE_THREAD_H
#define SRES_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that leaves all signals to Slurm. Returns 0 or an errno. */
extern int sres_thread_start(pthread_t *thread, void *(*run)(void *),
			     void *argument);

/*
 * Waits at most so long for a thread to end, and returns whether it has. If
 * not, the thread is left to itself, and nothing that it uses may be freed.
 */
extern bool sres_thread_await(pthread_t thread, int seconds);

#endif
