/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The least that it takes to run a command under a limit. */

/*
 *	floor bare|limited|measured COMMAND...
 *
 * limited makes a group, writes its schemata, attaches the child and removes
 * the group. measured adds a monitoring group, as every step has one.
 */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "testsuite/bench/child.h"

#define GROUP "/sys/fs/resctrl/floor"
#define MONITOR GROUP "/mon_groups/floor"

static int measured;

static void _write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if ((fd < 0) || (write(fd, text, strlen(text)) < 0) || close(fd))
		err(1, "cannot write %s", path);
}

static void _attach(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", (int) pid);
	_write(GROUP "/tasks", text);
	if (measured)
		_write(MONITOR "/tasks", text);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 3)
		errx(2, "usage: floor bare|limited|measured COMMAND...");
	if (!strcmp(argv[1], "bare"))
		return run_child(argv + 2, NULL) ? 1 : 0;
	measured = !strcmp(argv[1], "measured");
	if (!measured && (strcmp(argv[1], "limited") != 0))
		errx(2, "there is no way '%s'", argv[1]);
	if (mkdir(GROUP, 0755) || (measured && mkdir(MONITOR, 0755)))
		err(1, "cannot make a group");
	_write(GROUP "/schemata", "L3:0=f;1=f\n");
	status = run_child(argv + 2, _attach);
	if (rmdir(GROUP))
		err(1, "cannot remove " GROUP);
	return status ? 1 : 0;
}
