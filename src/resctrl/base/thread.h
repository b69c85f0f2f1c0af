/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting a thread inside one of Slurm's daemons. */

#ifndef SRES_BASE_THREAD_H
#define SRES_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* Starts a thread that leaves all signals to Slurm. Returns 0 or an errno. */
static inline int sres_thread_start(pthread_t *thread, void *(*run)(void *),
				    void *argument)
{
	sigset_t all, former;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	code = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return code;
}

#endif
