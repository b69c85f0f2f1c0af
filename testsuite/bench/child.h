/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a command as slurmstepd does: it waits until it has been attached. */

#ifndef SRES_TESTSUITE_BENCH_CHILD_H
#define SRES_TESTSUITE_BENCH_CHILD_H

#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

/* attach may be NULL. Gives the command's wait status. */
static inline int run_child(char **command, void (*attach)(pid_t))
{
	int gate[2], status;
	char token;
	pid_t pid;

	if (pipe(gate) || ((pid = fork()) < 0))
		err(1, "cannot start a child");
	if (!pid) {
		close(gate[1]);
		if (!read(gate[0], &token, 1))
			execv(command[0], command);
		_exit(127);
	}
	if (attach)
		attach(pid);
	close(gate[1]);
	close(gate[0]);
	if (waitpid(pid, &status, 0) < 0)
		err(1, "cannot wait for the child");
	return status;
}

#endif
