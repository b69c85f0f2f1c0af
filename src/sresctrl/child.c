/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running one of Slurm's commands, and reading what it prints. */

#include "src/sresctrl/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"

/* Returns an errno. */
static int _spawn(sres_child_t *child, const sres_names_t *words, int flags,
		  int input, int output)
{
	char **argv = sres_alloc(words->count + 1, sizeof(*argv));
	bool errors = flags & SRES_CHILD_READ_STDERR;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int code;

	for (size_t i = 0; i < words->count; i++)
		argv[i] = words->at[i];
	posix_spawnattr_init(&attributes);
	if (flags & SRES_CHILD_OWN_GROUP)
		posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(
		&actions, output, errors ? STDERR_FILENO : STDOUT_FILENO);
	if (errors)
		posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO,
						 "/dev/null", O_WRONLY, 0);
	if (flags & SRES_CHILD_KEEP_STDERR)
		posix_spawn_file_actions_adddup2(&actions, child->stderr_file,
						 STDERR_FILENO);
	code = posix_spawnp(&child->pid, words->at[0], &actions, &attributes,
			    argv, environ);
	if (code == ENOENT) {
		char *path = sres_format(SRES_SLURM_BINDIR "/%s", argv[0]);

		code = posix_spawn(&child->pid, path, &actions, &attributes,
				   argv, environ);
		free(path);
	}
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	free((void *) argv);
	return code;
}

static bool _rewind_stdin(int flags)
{
	struct stat input;

	return (flags & SRES_CHILD_REREAD_STDIN) &&
	       !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode) &&
	       !lseek(STDIN_FILENO, 0, SEEK_SET);
}

extern int sres_child_start(sres_child_t *child, const sres_names_t *words,
			    int flags, sres_error_t *err)
{
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, code;

	*child = (sres_child_t) { .stderr_file = -1 };
	if (flags & SRES_CHILD_KEEP_STDERR)
		child->stderr_file = memfd_create("stderr", MFD_CLOEXEC);
	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) ||
	    !(child->output = fdopen(out[0], "r")))
		code = errno;
	else
		code = _spawn(child, words, flags,
			      _rewind_stdin(flags) ? STDIN_FILENO : in[0],
			      out[1]);
	sres_close(&in[0]);
	sres_close(&out[1]);
	if (code || !(flags & SRES_CHILD_HOLD_STDIN))
		sres_close(&in[1]);
	child->input = in[1];
	if (!code)
		return 0;
	sres_close(&child->stderr_file);
	if (child->output)
		fclose(child->output);
	else
		sres_close(&out[0]);
	child->output = NULL;
	return sres_fail(err, code, "cannot run %s: %s", words->at[0],
			 strerror(code));
}

extern int sres_child_start_line(sres_child_t *child, char *line, int flags,
				 sres_error_t *err)
{
	sres_names_t words = { 0 };
	int rc;

	sres_names_split(&words, line, " ");
	rc = sres_child_start(child, &words, flags, err);
	sres_names_free(&words);
	free(line);
	return rc;
}

extern int sres_child_wait(sres_child_t *child)
{
	int status = -1;

	sres_close(&child->input);
	while (!feof(child->output) && !ferror(child->output))
		getc(child->output);
	fclose(child->output);
	child->output = NULL;
	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	if ((child->stderr_file >= 0) &&
	    !lseek(child->stderr_file, 0, SEEK_SET))
		child->messages = sres_read_all(child->stderr_file, true);
	sres_close(&child->stderr_file);
	return status;
}

extern int sres_child_read_lines(const char *command, sres_names_t *lines,
				 sres_error_t *err)
{
	sres_child_t child;
	char *line = NULL;
	size_t size = 0;

	sres_child_start_line(&child, sres_strdup(command), 0, err);
	if (!child.output)
		return -1;
	while (getline(&line, &size, child.output) > 0)
		sres_names_add(lines, sres_trim(line));
	free(line);
	if (sres_child_wait(&child))
		return sres_fail(err, EIO, "\"%s\" failed", command);
	return 0;
}

/* A line is like "SlurmUser               = slurm(64030)". */
extern const char *sres_slurm_setting(const sres_names_t *lines,
				      const char *key)
{
	sres_vec_for_each (line, lines) {
		const char *value = strstr(*line, " = ");

		if (value && (strcspn(*line, " ") == strlen(key)) &&
		    sres_starts_with(*line, key))
			return sres_equal(value, " = (null)") ?
				       "" :
				       (value + strlen(" = "));
	}
	return "";
}
