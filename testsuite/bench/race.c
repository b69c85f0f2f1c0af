/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs commands in turn, again and again, and prints how long each run took. */

/*
 *	race ROUNDS NAME=COMMAND...
 *
 * A command is split at spaces, and its output is dropped. Each run gives a
 * line: the name, the elapsed microseconds, and those of CPU time. The order is
 * shuffled for each round, so that no command always follows the same one.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"

#define MOST_COMMANDS 16
#define MOST_WORDS 32

typedef struct {
	char *name;
	char *words[MOST_WORDS + 1];
} command_t;

static long _microseconds(struct timeval time)
{
	return (time.tv_sec * 1000000) + time.tv_usec;
}

static void _run(const command_t *command, bool print)
{
	posix_spawn_file_actions_t quiet;
	struct rusage usage;
	uint64_t start;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null",
					 O_WRONLY, 0);
	start = sres_clock_ns();
	if ((errno = posix_spawnp(&pid, command->words[0], &quiet, NULL,
				  command->words, environ)))
		err(1, "cannot run %s", command->words[0]);
	if ((wait4(pid, &status, 0, &usage) < 0) || status)
		errx(1, "%s failed", command->name);
	if (print)
		printf("%s %ld %ld\n", command->name,
		       (long) ((sres_clock_ns() - start) / 1000),
		       _microseconds(usage.ru_utime) +
			       _microseconds(usage.ru_stime));
	posix_spawn_file_actions_destroy(&quiet);
}

int main(int argc, char **argv)
{
	static command_t commands[MOST_COMMANDS];
	long rounds = (argc > 2) ? strtol(argv[1], NULL, 10) : 0;
	unsigned short seed[3] = { 0 };
	int count = argc - 2;

	if ((rounds < 1) || (count > MOST_COMMANDS))
		errx(2, "usage: race ROUNDS NAME=COMMAND...");
	for (int i = 0; i < count; i++) {
		char *rest = argv[i + 2];

		commands[i].name = strsep(&rest, "=");
		for (int word = 0; rest && (word < MOST_WORDS); word++)
			commands[i].words[word] = strsep(&rest, " ");
		if (rest || !commands[i].words[0])
			errx(2, "%s has no command, or too long a one",
			     commands[i].name);
	}
	/* Round 0 warms the caches up. */
	for (long round = 0; round <= rounds; round++) {
		for (int left = count; left > 0; left--) {
			command_t *drawn = &commands[nrand48(seed) % left];
			command_t command = *drawn;

			*drawn = commands[left - 1];
			commands[left - 1] = command;
			_run(&command, round > 0);
		}
	}
	return 0;
}
