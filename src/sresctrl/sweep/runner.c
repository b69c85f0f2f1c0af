/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One allocation, and runs of a command in it under given limits. */

#include "src/sresctrl/sweep/runner.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define JOB_MARK "sresctrl-sweep-job="
#define RECORD_START "{\"version\":"
#define RECORD_LIMIT ((size_t) 1 << 20)
#define LINES_KEPT 20

static volatile sig_atomic_t caught, running_srun;

/* What srun has printed on stderr. Each line starts with a task's label. */
typedef struct {
	json_object *records;
	json_object *parts; /* by label, the record so far: srun splits lines */
	sres_names_t last_lines;
} output_t;

static void _on_signal(int number)
{
	caught = number;
	if (running_srun)
		kill(running_srun, SIGTERM);
}

static int _start(sres_child_t *child, sres_names_t *words, int flags,
		  sres_error_t *err)
{
	int rc = sres_child_start(child, words, flags | SRES_CHILD_OWN_GROUP,
				  err);

	sres_names_free(words);
	running_srun = rc ? 0 : child->pid;
	if (caught)
		_on_signal(caught);
	return rc;
}

static int _fail_interrupted(sres_error_t *err)
{
	return sres_fail(err, EINTR, "interrupted");
}

/*
 * salloc would refuse the options that only srun has. So an idle step holds the
 * job, until its input ends, as it does even if we are killed.
 */
static int _allocate(sres_runner_t *runner, sres_error_t *err)
{
	sres_names_t words = { 0 };
	char *line = NULL, *mark;
	size_t size = 0;

	sres_names_split(&words, "srun --job-name=sweep", " ");
	sres_names_copy(&words, runner->options);
	sres_names_split(&words,
			 "--resctrl=report=no --input=all --output=all sh -c",
			 " ");
	sres_names_add(&words, "echo " JOB_MARK "$SLURM_JOB_ID; exec cat");
	if (_start(&runner->holder, &words, SRES_CHILD_HOLD_STDIN, err))
		return -1;
	while (!runner->job &&
	       (getline(&line, &size, runner->holder.output) > 0))
		if ((mark = strstr(line, JOB_MARK)))
			runner->job =
				sres_strdup(sres_trim(mark + strlen(JOB_MARK)));
	running_srun = 0;
	free(line);
	if (caught)
		return _fail_interrupted(err);
	return runner->job ? 0 : sres_fail(err, EIO, "srun got no allocation");
}

extern int sres_runner_open(sres_runner_t *runner, sres_error_t *err)
{
	struct sigaction action = { .sa_handler = _on_signal,
				    .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	runner->job = sres_strdup(getenv("SLURM_JOB_ID"));
	return runner->job ? 0 : _allocate(runner, err);
}

/* Returns whether the text is part of a record. */
static bool _take_record(output_t *output, const char *label, const char *text)
{
	const char *start = strstr(text, RECORD_START);
	const char *before = sres_json_get_string(output->parts, label, NULL);
	json_object *record;
	char *joined;

	if (!start && !before)
		return false;
	joined = start ? sres_strdup(start) : sres_format("%s%s", before, text);
	record = sres_json_parse(joined, NULL);
	sres_json_put_string(
		output->parts, label,
		(record || (strlen(joined) > RECORD_LIMIT)) ? NULL : joined);
	if (sres_json_object(record, "limits"))
		sres_json_put(output->records, NULL, record);
	else
		json_object_put(record);
	free(joined);
	return true;
}

static void _read_output(output_t *output, FILE *file)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		size_t length = strspn(line, " 0123456789");
		char *label = sres_strndup(line, length);

		line[strcspn(line, "\n")] = '\0';
		if (!length || !sres_starts_with(line + length, ": ") ||
		    !_take_record(output, label, line + length + 2))
			sres_names_add(&output->last_lines, line);
		if (output->last_lines.count > LINES_KEPT)
			sres_names_remove(&output->last_lines, 0);
		free(label);
	}
	free(line);
}

static void _step_words(const sres_runner_t *runner, const char *limits,
			sres_names_t *words)
{
	char *ours = sres_format(
		"--jobid=%s --overlap --label --error=all --resctrl=%s%sreport=json",
		runner->job, limits ? limits : "", limits ? "," : "");

	sres_names_add(words, "srun");

	/* For a step it has another meaning, which --overlap contradicts. */
	sres_vec_for_each (option, runner->options)
		if (!sres_starts_with(*option, "--exclusive"))
			sres_names_add(words, *option);
	sres_names_split(words, ours, " ");
	sres_names_copy(words, runner->command);
	free(ours);
}

static int _check_end(const output_t *output, int status, const char *limits,
		      sres_error_t *err)
{
	if (caught)
		return _fail_interrupted(err);
	if (!status && sres_json_length(output->records))
		return 0;
	sres_vec_for_each (line, &output->last_lines)
		fprintf(stderr, "%s\n", *line);
	if (!status)
		return sres_fail(
			err, ENODATA,
			"the step sent no report; do its nodes run task/resctrl?");
	return sres_fail(err, EIO, "the command failed with status %d %s%s",
			 WIFEXITED(status) ? WEXITSTATUS(status) :
					     (128 + WTERMSIG(status)),
			 limits ? "under " : "without limits",
			 limits ? limits : "");
}

extern json_object *sres_runner_run(sres_runner_t *runner, const char *limits,
				    sres_error_t *err)
{
	sres_names_t words = { 0 };
	output_t output = { 0 };
	sres_child_t srun;
	int status;

	_step_words(runner, limits, &words);
	if (_start(&srun, &words, SRES_CHILD_READ_STDERR, err))
		return NULL;
	output.records = json_object_new_array();
	output.parts = json_object_new_object();
	_read_output(&output, srun.output);
	running_srun = 0;
	status = sres_child_wait(&srun);
	if (_check_end(&output, status, limits, err)) {
		json_object_put(output.records);
		output.records = NULL;
	}
	json_object_put(output.parts);
	sres_names_free(&output.last_lines);
	return output.records;
}

extern void sres_runner_close(sres_runner_t *runner)
{
	if (runner->holder.output)
		sres_child_wait(&runner->holder);
	free(runner->job);
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
}
