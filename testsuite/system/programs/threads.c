/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process with threads, to see which resctrl groups they are in. */

/*
 * threads show    prints the groups of itself, a new thread and a child.
 * threads relay   runs threads that each make the next and exit, until killed.
 *                 SIGUSR1 makes those that are running stay.
 */

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"

#define RELAYS 4

static atomic_bool stay;

static void *_show(void *unused)
{
	char *text =
		sres_file_read(NULL, "/proc/thread-self/cpu_resctrl_groups");

	puts(text ? text : "unknown");
	fflush(stdout);
	free(text);
	return unused;
}

static void *_relay(void *unused)
{
	pthread_t next;

	pthread_detach(pthread_self());
	usleep(20000);
	while (stay)
		pause();
	while (pthread_create(&next, NULL, _relay, NULL) == EAGAIN)
		sched_yield();
	return unused;
}

static int _run_relays(void)
{
	pthread_t thread;
	sigset_t wanted;
	int number;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wanted, NULL);
	for (int i = 0; i < RELAYS; i++)
		pthread_create(&thread, NULL, _relay, NULL);
	puts("running");
	fflush(stdout);
	while (!sigwait(&wanted, &number))
		stay = true;
	return 1;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if ((argc == 2) && sres_equal(argv[1], "relay"))
		return _run_relays();
	_show(NULL);
	if (pthread_create(&thread, NULL, _show, NULL) ||
	    pthread_join(thread, NULL))
		return 1;
	if (!fork())
		_show(NULL);
	wait(NULL);
	return 0;
}
