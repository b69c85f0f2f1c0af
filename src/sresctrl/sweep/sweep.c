/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl sweep: times a command under less and less cache and bandwidth. */

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "src/resctrl/util/json.h"
#include "src/sresctrl/child.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/output.h"
#include "src/sresctrl/sweep/ladder.h"

/* One allocation, and runs of a command in it under given limits. */

typedef struct {
	const sres_names_t *options; /* for srun */
	const sres_names_t *command;
	char *job;
	sres_child_t holder; /* its output is NULL unless we made the job */
} sres_runner_t;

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

/*
 * Uses the job that it is called in, or waits for one. From now on SIGINT,
 * SIGTERM and SIGHUP end the running srun, and the calls fail with EINTR.
 */
static int _runner_open(sres_runner_t *runner, sres_error_t *err)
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

/*
 * Runs the command once; limits may be NULL. Returns an array with the usage
 * record of each node. If the command fails, it prints what that last wrote to
 * stderr and returns NULL.
 */
static json_object *_runner_run(sres_runner_t *runner, const char *limits,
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

/* Gives the job up. After a signal, this ends the process with it. */
static void _runner_close(sres_runner_t *runner)
{
	if (runner->holder.output)
		sres_child_wait(&runner->holder);
	free(runner->job);
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
}

/* What a sweep has found, as JSON and as text. */

#define BAR_WIDTH 14

static const sres_field_t finding_columns[] = {
	SRES_COLUMN("limit", "LIMIT", SRES_CELL_TEXT, "what the node gave"),
	SRES_COLUMN("ways", NULL, SRES_CELL_NUMBER, "of L3, in each domain"),
	SRES_COLUMN("cache_bytes", NULL, SRES_CELL_BYTES, "the same in bytes"),
	SRES_COLUMN("bandwidth_percent", NULL, SRES_CELL_NUMBER, "the ceiling"),
	SRES_COLUMN("seconds", "SECONDS", SRES_CELL_NUMBER,
		    "the median of the rounds"),
	SRES_COLUMN("slowdown_percent", "TIME", SRES_CELL_NUMBER,
		    "compared with no limit"),
	SRES_COLUMN("time_bar", "", SRES_CELL_TEXT, "(in text only)"),
	SRES_COLUMN("memory_bytes", "TRAFFIC", SRES_CELL_BYTES,
		    "the median too"),
	SRES_COLUMN("traffic_bar", "", SRES_CELL_TEXT, "(in text only)"),
	{ 0 },
};

static const sres_table_t rung_table = { "Limits", finding_columns };

static const char *const effect_names[] = {
	[SRES_EFFECT_UNTESTED] = "untested",
	[SRES_EFFECT_NONE] = "none",
	[SRES_EFFECT_UNCLEAR] = "unclear",
	[SRES_EFFECT_SLOWS] = "slows",
};

static char *_limit_words(const sres_rung_t *rung)
{
	if (!rung->asked)
		return sres_strdup("none");
	if (!rung->cache)
		return sres_format("bandwidth %d%%", rung->given);
	return sres_format("%s, %s", sres_ways_word(rung->given).text,
			   sres_figure_bytes_word(rung->cache_bytes).text);
}

static void _put_rung(json_object *row, const sres_ladder_t *ladder,
		      const sres_rung_t *rung)
{
	sres_row_put_and_free(row, "limit", _limit_words(rung));
	if (rung->given)
		sres_json_put_u64(row,
				  (rung->asked && !rung->cache) ?
					  "bandwidth_percent" :
					  "ways",
				  rung->given);
	sres_figure_put(row, "cache_bytes", rung->cache_bytes);
	sres_json_put_decimal(row, "seconds", sres_median(&rung->seconds), 2);
	sres_json_put_decimal(row, "slowdown_percent",
			      100 * sres_ladder_slowdown(ladder, rung), 1);
	if (rung->bytes.count)
		sres_json_put_u64(row, "memory_bytes",
				  (uint64_t) sres_median(&rung->bytes));
	json_object_object_del(row, "time_bar");
	json_object_object_del(row, "traffic_bar");
}

static void _print_chart(const sres_ladder_t *ladder, json_object *rows)
{
	double longest = 0.001, most = 1;

	sres_vec_for_each (rung, ladder) {
		longest = SRES_MAX(longest, sres_median(&rung->seconds));
		most = SRES_MAX(most, sres_median(&rung->bytes));
	}
	sres_vec_for_each (rung, ladder) {
		json_object *row =
			json_object_array_get_idx(rows, rung - ladder->at);

		sres_row_put_and_free(
			row, "slowdown_percent",
			sres_format("%+d%%",
				    (int) (100 * sres_ladder_slowdown(ladder,
								      rung))));
		sres_row_put_and_free(
			row, "time_bar",
			sres_terminal_bar(sres_median(&rung->seconds) / longest,
					  BAR_WIDTH));
		sres_row_put_and_free(
			row, "traffic_bar",
			sres_terminal_bar(sres_median(&rung->bytes) / most,
					  BAR_WIDTH));
	}
	sres_table_print(&rung_table, rows);
}

/* In bytes where they are known, which mean the same on other hardware. */
static sres_word_t _cache_amount(const sres_rung_t *rung)
{
	sres_amount_t amount = { SRES_UNIT_BYTES, rung->cache_bytes };

	if (rung->cache_bytes == SRES_UNKNOWN)
		amount = (sres_amount_t) { SRES_UNIT_WAYS, rung->given };
	return sres_amount_word(amount);
}

/* Reserves what the program needs, and gives up what it does not. Or NULL. */
static char *_option(const sres_ladder_t *ladder)
{
	const sres_rung_t *cache = sres_ladder_harmless(ladder, true);
	const sres_rung_t *bandwidth = sres_ladder_harmless(ladder, false);
	const sres_rung_t *fitting = sres_ladder_working_set(ladder);
	sres_effect_t effect = sres_ladder_effect(ladder, true);
	char *text = NULL;

	/* With less than its working set, it would take others' bandwidth. */
	if (fitting && (fitting < cache))
		cache = fitting;
	if (effect == SRES_EFFECT_SLOWS)
		text = sres_format("private_cache=%s",
				   cache->asked ? _cache_amount(cache).text :
						  "fair");
	else if ((effect == SRES_EFFECT_NONE) && cache->asked)
		text = sres_format("max_cache=%s", _cache_amount(cache).text);
	if ((sres_ladder_effect(ladder, false) == SRES_EFFECT_NONE) &&
	    bandwidth->asked)
		sres_append(&text, "%smax_bandwidth=%d%%", text ? "," : "",
			    bandwidth->given);
	return text;
}

static void _print_verdict(const sres_ladder_t *ladder)
{
	sres_effect_t cache = sres_ladder_effect(ladder, true);
	sres_effect_t bandwidth = sres_ladder_effect(ladder, false);
	double noise = 100 * sres_ladder_noise(ladder);

	if (cache == SRES_EFFECT_SLOWS)
		sres_print_paragraph(
			"Cache-sensitive: it slows down with less than %s in each domain.%s",
			_cache_amount(sres_ladder_harmless(ladder, true)).text,
			sres_ladder_harmless(ladder, true)->asked ?
				"" :
				" That is all there is, so ask for whole sockets.");
	if (bandwidth == SRES_EFFECT_SLOWS)
		sres_print_paragraph(
			"Bandwidth-bound: it slows down with less bandwidth. Spread its tasks over more sockets, and keep other jobs off them.");
	if ((cache == SRES_EFFECT_NONE) && (bandwidth == SRES_EFFECT_NONE))
		puts("Neither cache-sensitive nor bandwidth-bound.");
	else if (cache == SRES_EFFECT_NONE)
		puts("Not cache-sensitive.");
	else if (bandwidth == SRES_EFFECT_NONE)
		puts("Not bandwidth-bound.");
	if ((cache == SRES_EFFECT_UNCLEAR) ||
	    (bandwidth == SRES_EFFECT_UNCLEAR))
		sres_print_paragraph(
			"The noise is too large to say whether %s matters: runs under the same limit differ by %.0f%%. Try a longer run, or --exclusive.",
			(cache != SRES_EFFECT_UNCLEAR)	   ? "bandwidth" :
			(bandwidth != SRES_EFFECT_UNCLEAR) ? "cache" :
							     "either",
			noise);
	else
		printf("Runs under the same limit differ by %.1f%%.\n", noise);
}

static void _sweep_print(const sres_ladder_t *ladder, bool json)
{
	const sres_rung_t *fitting = sres_ladder_working_set(ladder);
	json_object *answer = json_object_new_object();
	json_object *rows = sres_json_put_array(answer, "limits");
	char *option = _option(ladder);

	sres_vec_for_each (rung, ladder)
		_put_rung(sres_row_add(&rung_table, rows), ladder, rung);
	sres_json_put_decimal(answer, "noise_percent",
			      100 * sres_ladder_noise(ladder), 1);
	sres_json_put_string(answer, "less_cache",
			     effect_names[sres_ladder_effect(ladder, true)]);
	sres_json_put_string(answer, "less_bandwidth",
			     effect_names[sres_ladder_effect(ladder, false)]);
	sres_figure_put(answer, "working_set_ways",
			fitting ? (uint64_t) fitting->given : SRES_UNKNOWN);
	sres_figure_put(answer, "working_set_bytes",
			fitting ? fitting->cache_bytes : SRES_UNKNOWN);
	sres_json_put_string(answer, "resctrl", option);
	if (json) {
		sres_print_json(answer);
	} else {
		_print_chart(ladder, rows);
		putchar('\n');
		if (fitting)
			printf("Its traffic rises with less than %s of cache (%s).\n",
			       sres_ways_word(fitting->given).text,
			       sres_figure_bytes_word(fitting->cache_bytes)
				       .text);
		_print_verdict(ladder);
		if (option)
			printf("Use: --resctrl=%s\n", option);
	}
	json_object_put(answer);
	free(option);
}

#define DEFAULT_ROUNDS 3
#define MAX_ROUNDS 100

static const int percents[] = { 70, 50, SRES_SWEEP_DECIDING_PERCENT, 10 };

typedef struct {
	sres_runner_t runner;
	sres_ladder_t ladder;
	uint64_t round;
	uint64_t rounds;
	sres_notices_t notices;
} sweep_t;

/* Sets what the first node gave. It stays 0 if that has no such limit. */
static void _read_given(sres_rung_t *rung, json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");
	json_object *given = sres_json_object(limits, "given");
	bool cache = rung->cache || !rung->asked;
	uint64_t whole =
		sres_figure_get(record, "domain_bandwidth_bytes_per_second");

	if (rung->asked && !sres_json_get_bool(limits, "enforced", NULL))
		return;
	sres_json_for_each (
		domain, sres_json_array(given, cache ? "cache" : "bandwidth")) {
		uint64_t rate = sres_figure_get(domain, "bytes_per_second");

		rung->cache_bytes = sres_figure_get(domain, "bytes");
		if (rate != SRES_UNKNOWN)
			rung->given = (int) ((100 * rate + whole / 2) / whole);
		else
			rung->given = (int) sres_figure_get(
				domain, cache ? "ways" : "percent");
	}
}

static int _run_rung(sweep_t *sweep, sres_rung_t *rung, sres_error_t *err)
{
	char *limits = rung->cache ?
			       sres_format("max_cache=%dways", rung->asked) :
			       sres_format("max_bandwidth=%d%%", rung->asked);
	uint64_t milliseconds = 0, bytes;
	json_object *records;

	sres_progress("Round %" PRIu64 " of %" PRIu64 ", run %td of %zu: %s",
		      sweep->round + 1, sweep->rounds,
		      rung - sweep->ladder.at + 1, sweep->ladder.count,
		      rung->asked ? limits : "no limit");
	records = _runner_run(&sweep->runner, rung->asked ? limits : NULL, err);
	free(limits);
	if (!records)
		return -1;
	sres_json_for_each (record, records)
		sres_figure_raise(
			&milliseconds,
			sres_figure_get(record, "elapsed_milliseconds"));
	*sres_vec_push(&rung->seconds) = (double) milliseconds / 1000;
	if ((bytes = sres_figure_sum(records, "memory_bytes")) != SRES_UNKNOWN)
		*sres_vec_push(&rung->bytes) = (double) bytes;
	if (!sweep->round)
		_read_given(rung, json_object_array_get_idx(records, 0));
	json_object_put(records);
	return 0;
}

/* Adds a rung and runs it. Returns 1 if the node did not give that limit. */
static int _try(sweep_t *sweep, bool cache, int asked, sres_error_t *err)
{
	sres_ladder_t *ladder = &sweep->ladder;
	sres_rung_t *rung = sres_ladder_add(ladder, cache, asked);

	if (!rung)
		return 0;
	if (_run_rung(sweep, rung, err))
		return -1;
	if (rung->given && (!cache || (rung->given < ladder->at[0].given)))
		return 0;
	sres_notice(
		&sweep->notices, SRES_NOTICE_WARNING,
		"the node did not limit %s; \"srun --resctrl=strict,%s=50%%\" says why",
		cache ? "the cache" : "bandwidth",
		cache ? "max_cache" : "max_bandwidth");
	sres_vec_free(&rung->seconds);
	sres_vec_free(&rung->bytes);
	sres_vec_remove(ladder, rung - ladder->at);
	return 1;
}

/* Quarters of the cache and one way; then it bisects where traffic rises. */
static int _try_cache(sweep_t *sweep, sres_error_t *err)
{
	int all = sweep->ladder.at[0].given, rc = 0;
	const sres_rung_t *fitting;

	for (int quarters = 3; !rc && (quarters >= 0); quarters--)
		rc = _try(sweep, true, SRES_MAX(all * quarters / 4, 1), err);
	while (!rc && (fitting = sres_ladder_working_set(&sweep->ladder))) {
		int enough = fitting->asked ? fitting->asked : all;

		if (enough - fitting[1].asked < 2)
			break;
		rc = _try(sweep, true, (enough + fitting[1].asked) / 2, err);
	}
	return (rc < 0) ? -1 : 0;
}

static int _try_bandwidth(sweep_t *sweep, sres_error_t *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && (i < SRES_COUNT(percents)); i++)
		rc = _try(sweep, false, percents[i], err);
	return (rc < 0) ? -1 : 0;
}

/* Each round runs every limit, so that a slow spell does not hit just one. */
static int _measure(sweep_t *sweep, const char *only, sres_error_t *err)
{
	sres_ladder_t *ladder = &sweep->ladder;

	if (_run_rung(sweep, sres_ladder_add(ladder, false, 0), err) ||
	    (!sres_equal(only, "bandwidth") && _try_cache(sweep, err)) ||
	    (!sres_equal(only, "cache") && _try_bandwidth(sweep, err)))
		return -1;
	if (ladder->count == 1)
		return sres_fail(err, ENOTSUP, "there is no limit to try");
	while (++sweep->round < sweep->rounds)
		sres_vec_for_each (rung, ladder)
			if (_run_rung(sweep, rung, err))
				return -1;
	return 0;
}

static int _run(const sres_args_t *args)
{
	const char *only = sres_flag(args, "only");
	sres_names_t command = { 0 };
	sweep_t sweep = {
		.runner = { .options = &args->passed, .command = &command },
		.rounds = DEFAULT_ROUNDS,
	};
	sres_error_t err;
	int rc;

	if (sres_flag_number(args, "rounds", 2, MAX_ROUNDS, &sweep.rounds))
		return SRES_EXIT_USAGE;
	if (only && !sres_equal(only, "cache") &&
	    !sres_equal(only, "bandwidth"))
		return sres_usage_error(args,
					"--only takes cache or bandwidth");
	sres_vec_for_each (option, &args->passed)
		if (sres_starts_with(*option, "--resc"))
			return sres_usage_error(args,
						"sweep sets --resctrl itself");
	for (int i = 0; i < args->operand_count; i++)
		sres_names_add(&command, args->operands[i]);
	rc = _runner_open(&sweep.runner, &err) || _measure(&sweep, only, &err);
	sres_progress_end();
	_runner_close(&sweep.runner);
	sres_print_notices(&sweep.notices);
	if (rc)
		sres_print_error("%s", err.text);
	else
		_sweep_print(&sweep.ladder, args->json);
	sres_ladder_free(&sweep.ladder);
	sres_names_free(&command);
	return rc ? SRES_EXIT_FAILURE : SRES_EXIT_OK;
}

const sres_command_t sres_sweep_command = {
	.name = "sweep",
	.summary = "time a command under less and less cache and bandwidth",
	.operands = "[SRUN OPTION...] -- COMMAND",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.passes_options = true,
	.flags = {
		{ "rounds", "N", "how often to run each limit (default: 3)" },
		{ "only", "WHAT", "cache or bandwidth" },
		SRES_FLAG_JSON,
	},
	.tables = { &rung_table },
	.run = _run,
};
