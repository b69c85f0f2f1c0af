/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Deadlines, and threads that are awaited with one. */

#include "src/resctrl/util/clock.h"

#include <signal.h>
#include <time.h>

extern int sres_thread_start(pthread_t *thread, void *(*run)(void *),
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

extern bool sres_thread_await(pthread_t thread, int seconds)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds;
	if (!pthread_timedjoin_np(thread, NULL, &deadline))
		return true;
	pthread_detach(thread);
	return false;
}
