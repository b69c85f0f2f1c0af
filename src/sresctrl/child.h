/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running one of Slurm's commands, and reading what it prints. */

#ifndef SRES_SRESCTRL_CHILD_H
#define SRES_SRESCTRL_CHILD_H

#include <stdio.h>
#include <sys/types.h>

#include "src/resctrl/util/error.h"

typedef enum {
	SRES_CHILD_READ_STDERR = 1, /* in place of stdout, which is dropped */
	SRES_CHILD_HOLD_STDIN = 2, /* it is open until the wait, not empty */
	SRES_CHILD_OWN_GROUP = 4, /* the terminal's signals do not reach it */
	SRES_CHILD_KEEP_STDERR = 8, /* in messages, and not on ours */
	SRES_CHILD_REREAD_STDIN = 16, /* it gets ours anew, if that is a file */
} sres_child_flag_t;

typedef struct {
	pid_t pid;
	FILE *output;
	int input;
	int stderr_file;
	char *messages; /* what was kept, after the wait; the caller frees it */
} sres_child_t;

/*
 * The first word is looked up in PATH, and then where the Slurm that we were
 * built for has its commands: a service's PATH may lack that.
 */
extern int sres_child_start(sres_child_t *child, const sres_names_t *words,
			    int flags, sres_error_t *err);

/* The same for a line of words with spaces between them, which it frees. */
extern int sres_child_start_line(sres_child_t *child, char *line, int flags,
				 sres_error_t *err);

/* Ends its input, drops what else it prints, and returns waitpid()'s status. */
extern int sres_child_wait(sres_child_t *child);

/* Runs such a line, and adds the lines that it prints, trimmed. */
extern int sres_child_read_lines(const char *command, sres_names_t *lines,
				 sres_error_t *err);

/* A value in the lines of "scontrol show config"; "" if there is none. */
extern const char *sres_slurm_setting(const sres_names_t *lines,
				      const char *key);

#endif
