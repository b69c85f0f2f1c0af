/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sweep asks of Slurm: one allocation, and steps that report. */

#include "src/sresctrl/sweep/sweep.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define JOB_MARK "sresctrl-sweep-job="
#define RECORD_START "{\"version\":"
#define RECORD_LIMIT ((size_t) 1 << 20)
#define LINES_KEPT 20

static volatile sig_atomic_t caught, running_srun;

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

/*
 * srun splits long lines, so parts has the record so far for each task's label.
 * Returns whether the text is part of a record.
 */
static bool _take_record(sres_run_t *run, json_object *parts, const char *label,
			 const char *text)
{
	const char *start = strstr(text, RECORD_START);
	const char *before = sres_json_get_string(parts, label, NULL);
	sres_usage_t record = { 0 };
	json_object *object;
	char *joined;

	if (!start && !before)
		return false;
	joined = start ? sres_strdup(start) : sres_format("%s%s", before, text);
	object = sres_json_parse(joined, NULL);
	sres_json_put_string(
		parts, label,
		(object || (strlen(joined) > RECORD_LIMIT)) ? NULL : joined);
	if (object &&
	    !sres_fields_decode(sres_usage_fields, object, &record, NULL))
		*sres_vec_push(&run->records) = record;
	else
		sres_fields_free(sres_usage_fields, &record);
	json_object_put(object);
	free(joined);
	return true;
}

/* Each line that a task prints on stderr starts with its label. */
static void _read_output(sres_run_t *run, FILE *file)
{
	json_object *parts = json_object_new_object();
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		size_t length = strspn(line, " 0123456789");
		char *label = sres_strndup(line, length);

		line[strcspn(line, "\n")] = '\0';
		if (!length || !sres_starts_with(line + length, ": ") ||
		    !_take_record(run, parts, label, line + length + 2))
			sres_names_add(&run->last_lines, line);
		if (run->last_lines.count > LINES_KEPT)
			sres_names_remove(&run->last_lines, 0);
		free(label);
	}
	json_object_put(parts);
	free(line);
}

/* --mem, --mem-per-cpu or --mem-per-gpu, however it is abbreviated. */
static bool _asks_for_memory(const char *option)
{
	return sres_equal(option, "--mem") ||
	       sres_starts_with(option, "--mem=") ||
	       sres_starts_with(option, "--mem-p");
}

/*
 * Leaves out what only the job can ask for. For a step, --exclusive contradicts
 * --overlap. And memory for each CPU is refused if another step has it, even
 * under --overlap, so our steps take all the job's.
 */
static void _add_users_options(sres_names_t *words, const sres_names_t *options)
{
	for (size_t i = 0; i < options->count; i++) {
		const char *option = options->at[i];

		if (_asks_for_memory(option) && !strchr(option, '='))
			i++; /* its value */
		if (!_asks_for_memory(option) &&
		    !sres_starts_with(option, "--exclus"))
			sres_names_add(words, option);
	}
	sres_names_add(words, "--mem=0");
}

extern char *sres_run_options(const sres_run_t *run)
{
	char *text = NULL;

	if (run->khz > 0)
		text = sres_format("--cpu-freq=%d", run->khz);
	else if (run->khz)
		text = sres_format("--cpu-freq=%s",
				   (run->khz == SRES_RUN_HIGHEST) ? "high" :
								    "low");
	if (run->resctrl)
		sres_append(&text, "%s--resctrl=%s", text ? " " : "",
			    run->resctrl);
	return text;
}

static void _step_words(const sres_runner_t *runner, const sres_run_t *run,
			sres_names_t *words)
{
	char *ours = sres_run_options(run);

	sres_append(&ours,
		    "%sreport=json --jobid=%s --overlap --label --error=all",
		    run->resctrl ? "," : " --resctrl=", runner->job);
	sres_names_add(words, "srun");
	_add_users_options(words, runner->options);
	sres_names_split(words, ours, " ");
	if (run->command)
		sres_names_copy(words, run->command);
	else
		sres_names_add(words, "true");
	free(ours);
}

extern int sres_runner_run(sres_runner_t *runner, sres_run_t *run,
			   sres_error_t *err)
{
	sres_names_t words = { 0 };
	sres_child_t srun;
	char *options;
	int status;

	if (caught)
		return _fail_interrupted(err);
	_step_words(runner, run, &words);
	if (_start(&srun, &words,
		   SRES_CHILD_READ_STDERR | SRES_CHILD_REREAD_STDIN, err))
		return -1;
	_read_output(run, srun.output);
	running_srun = 0;
	status = sres_child_wait(&srun);
	if (caught)
		return _fail_interrupted(err);
	if (!status && run->records.count)
		return 0;
	if (!status)
		return sres_fail(
			err, ENODATA,
			"the step sent no report; do its nodes run task/resctrl?");
	options = sres_run_options(run);
	sres_fail(err, EIO, "the command failed with status %d, in a run %s%s",
		  WIFEXITED(status) ? WEXITSTATUS(status) :
				      (128 + WTERMSIG(status)),
		  options ? "under " : "without limits",
		  options ? options : "");
	free(options);
	return -1;
}

extern void sres_run_free(sres_run_t *run)
{
	sres_vec_for_each (record, &run->records)
		sres_fields_free(sres_usage_fields, record);
	sres_vec_free(&run->records);
	sres_names_free(&run->last_lines);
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
