/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl report: a finished job across its nodes, from accounting. */

/*
 * This runs sacct. Unlike libslurm's structures, its output is the same in
 * every release, and it shows a user only what PrivateData allows.
 */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/usage/figure.h"
#include "src/sresctrl/commands.h"

#define DIGITS "0123456789"
#define USAGE_FIELDS(direction) \
	",TRESUsage" direction "Tot,TRESUsage" direction \
	"Min,TRESUsage" direction "MinNode" \
	",TRESUsage" direction "Max,TRESUsage" direction "MaxNode"
#define FORMAT \
	"--format=JobID,NNodes,ElapsedRaw" USAGE_FIELDS("In") \
		USAGE_FIELDS("Out")

/* Positions within USAGE_FIELDS, and then within FORMAT. */
enum {
	TOTAL,
	LEAST,
	LEAST_NODE,
	MOST,
	MOST_NODE,
	USAGE_COUNT
};
enum {
	ID,
	NODES,
	ELAPSED,
	IN
};
#define OUT (IN + USAGE_COUNT)
#define FIELD_COUNT (OUT + USAGE_COUNT)

typedef struct {
	const char *name; /* as in the usage record */
	const char *label; /* in text */
	const char *tres;
	int direction; /* IN or OUT */
	bool rate; /* divided by the elapsed time */
} figure_t;

static const figure_t figures[] = {
	{ "memory_bytes", "memory traffic", "ic/membw", IN, false },
	{ "memory_remote_bytes", "remote traffic", "ic/membw", OUT, false },
	{ "memory_mean_bytes_per_second", "mean bandwidth", "ic/membw", IN,
	  true },
	{ "cache_peak_bytes", "peak cache", "ic/llc", IN, false },
	{ "rx_bytes", "fabric received", "ic/ib", IN, false },
	{ "tx_bytes", "fabric sent", "ic/ib", OUT, false },
};

static const sres_column_t columns[] = {
	{ "step", "STEP", SRES_CELL_TEXT, "JOB.STEP" },
	{ "nodes", "NODES", SRES_CELL_NUMBER, "how many it ran on" },
	{ "seconds", NULL, SRES_CELL_NUMBER, "how long it ran" },
	{ "figure", "FIGURE", SRES_CELL_TEXT, "what the row tells" },
	{ "total", "TOTAL", SRES_CELL_NUMBER, "of all nodes" },
	{ "least", "LEAST", SRES_CELL_NUMBER, "on one node" },
	{ "mean", "MEAN", SRES_CELL_NUMBER, "the total over the nodes" },
	{ "most", "MOST", SRES_CELL_NUMBER, "on one node" },
	{ "least_node", "LEAST ON", SRES_CELL_TEXT, "the lightest node" },
	{ "most_node", "MOST ON", SRES_CELL_TEXT, "the worst node" },
	{ 0 },
};

static const sres_table_t table = { "Figures", columns };

/* Copies a value out of a list like "cpu=00:00:01,ic/membw=4096"; or NULL. */
static char *_tres_value(char **fields, const figure_t *figure, int field)
{
	const char *list = fields[figure->direction + field],
		   *tres = figure->tres;
	size_t length = strlen(tres);

	for (const char *next = list; next; next = strchr(next, ',')) {
		next += (*next == ',');
		if (!strncasecmp(next, tres, length) && (next[length] == '=')) {
			next += length + 1;
			return sres_strndup(next, strcspn(next, ","));
		}
	}
	return NULL;
}

static uint64_t _parse_number(const char *text)
{
	uint64_t number;

	return (text && sres_parse_u64(text, 10, &number)) ? number :
							     SRES_UNKNOWN;
}

static uint64_t _tres_amount(char **fields, const figure_t *figure, int field)
{
	uint64_t seconds = _parse_number(fields[ELAPSED]);
	char *text = _tres_value(fields, figure, field);
	uint64_t amount = _parse_number(text);

	free(text);
	if (!figure->rate)
		return amount;
	return (seconds == SRES_UNKNOWN) ?
		       SRES_UNKNOWN :
		       sres_figure_rate(amount, seconds * SRES_NS_PER_SECOND);
}

static void _put_amount(json_object *row, const char *key, uint64_t amount,
			const figure_t *figure, bool json)
{
	sres_word_t word = figure->rate ? sres_figure_rate_word(amount) :
					  sres_figure_bytes_word(amount);

	if (json)
		sres_figure_put(row, key, amount);
	else
		sres_json_put_string(row, key, word.text);
}

static void _add_figure(json_object *rows, char **fields,
			const figure_t *figure, bool json)
{
	uint64_t total = _tres_amount(fields, figure, TOTAL);
	uint64_t nodes = _parse_number(fields[NODES]);
	json_object *row;

	if ((total == SRES_UNKNOWN) || !nodes || (nodes == SRES_UNKNOWN))
		return;
	row = sres_row_add(&table, rows);
	sres_json_put_string(row, "step", fields[ID]);
	sres_json_put_u64(row, "nodes", nodes);
	sres_figure_put(row, "seconds", _parse_number(fields[ELAPSED]));
	sres_json_put_string(row, "figure",
			     json ? figure->name : figure->label);
	_put_amount(row, "total", total, figure, json);
	_put_amount(row, "least", _tres_amount(fields, figure, LEAST), figure,
		    json);
	_put_amount(row, "mean", total / nodes, figure, json);
	_put_amount(row, "most", _tres_amount(fields, figure, MOST), figure,
		    json);
	sres_row_put_and_free(row, "least_node",
			      _tres_value(fields, figure, LEAST_NODE));
	sres_row_put_and_free(row, "most_node",
			      _tres_value(fields, figure, MOST_NODE));
}

/* Returns how many jobs and steps sacct listed. Only steps get rows. */
static size_t _read_rows(FILE *output, json_object *rows, bool json)
{
	size_t size = 0, lines = 0;
	char *line = NULL;

	while (getline(&line, &size, output) > 0) {
		char *fields[FIELD_COUNT], *rest = sres_trim(line);
		int count = 0;

		while (rest && (count < FIELD_COUNT))
			fields[count++] = strsep(&rest, "|");
		if (count < FIELD_COUNT)
			continue;
		lines++;
		if (!strchr(fields[ID], '.'))
			continue;
		for (size_t i = 0; i < SRES_COUNT(figures); i++)
			_add_figure(rows, fields, &figures[i], json);
	}
	free(line);
	return lines;
}

static int _run_sacct(char *job, json_object *rows, bool json, size_t *lines)
{
	char format[] = FORMAT;
	char *argv[] = { "sacct", "--noheader", "--parsable2", "--noconvert",
			 format,  "--jobs",	job,	       NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], code, status = 0;
	FILE *output;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return sres_print_error("cannot run sacct: %s",
					strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	code = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (code || !(output = fdopen(ends[0], "r"))) {
		code = code ? code : errno;
		close(ends[0]);
		return sres_print_error("cannot run sacct: %s", strerror(code));
	}
	*lines = _read_rows(output, rows, json);
	fclose(output);
	if ((TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) || status)
		return sres_print_error(
			"sacct failed; a report needs Slurm's accounting database");
	return SRES_EXIT_OK;
}

/* 12, 12_3 or 12+1; then perhaps .0 or .batch. */
static bool _is_job_id(const char *text)
{
	const char *rest = text + strspn(text, DIGITS);

	if (rest == text)
		return false;
	if (*rest && strchr("_+", *rest) && strspn(rest + 1, DIGITS))
		rest += 1 + strspn(rest + 1, DIGITS);
	if ((*rest == '.') && rest[1])
		rest += 1 +
			strspn(rest + 1, DIGITS "+abcdefghijklmnopqrstuvwxyz");
	return !*rest;
}

static int _run(const sres_args_t *args)
{
	char *job = args->operands[0];
	json_object *answer, *rows;
	size_t lines = 0;
	int status = SRES_EXIT_OK;

	if (!_is_job_id(job))
		return sres_usage_error(
			args, "a job is written like 1234, 1234_5 or 1234.0");
	answer = json_object_new_object();
	rows = sres_json_put_array(answer, "figures");
	if (_run_sacct(job, rows, args->json, &lines))
		status = SRES_EXIT_FAILURE;
	else if (!lines)
		status = sres_print_error(
			"accounting knows no job %s that you may see", job);
	else if (!sres_json_length(rows))
		status = sres_print_error(
			"accounting has no figures for %s: a step gets them when it ends, if AccountingStorageTRES has ic/membw, ic/llc or ic/ib",
			job);
	else if (args->json)
		sres_print_json(answer);
	else
		sres_table_print(&table, rows);
	json_object_put(answer);
	return status;
}

const sres_command_t sres_report_command = {
	.name = "report",
	.summary = "show what a finished job used, across its nodes",
	.operands = "JOB[.STEP]",
	.min_operands = 1,
	.max_operands = 1,
	.flags = { SRES_FLAG_JSON },
	.tables = { &table },
	.run = _run,
};
