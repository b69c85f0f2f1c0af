/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl history: the usage log by time, job or user, largest first. */

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/records.h"
#include "src/resctrl/usage/history.h"
#include "src/resctrl/usage/log.h"
#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/node_config.h"

#define DEFAULT_LIMIT 20
#define MAX_LIMIT 100000

static const sres_column_t columns[] = {
	{ "job", "JOB", SRES_CELL_NUMBER, "the job's id" },
	{ "step", "STEP", SRES_CELL_TEXT, "a number, batch, ..." },
	{ "node", "NODE", SRES_CELL_TEXT, "where it ran" },
	{ "user", "USER", SRES_CELL_TEXT, "whose it was" },
	{ "class", "CLASS", SRES_CELL_TEXT, "its class" },
	{ "start", "START", SRES_CELL_TEXT, "when it began" },
	{ "end", "END", SRES_CELL_TEXT, "when it ended" },
	{ "memory_bytes", "TRAFFIC", SRES_CELL_BYTES, "to and from memory" },
	{ "memory_mean_bytes_per_second", "MEAN", SRES_CELL_RATE,
	  "its mean bandwidth" },
	{ "memory_peak_bytes_per_second", "PEAK", SRES_CELL_RATE,
	  "its peak bandwidth" },
	{ "cache_peak_bytes", "CACHE", SRES_CELL_BYTES,
	  "the most L3 that it held" },
	{ "infiniband", "FABRIC", SRES_CELL_BYTES,
	  "what the node's ports received and sent" },
	{ 0 },
};

static const sres_table_t table = {
	"Records (--json prints them whole, as they are in the log)", columns
};

static const char *const sort_names[] = {
	[SRES_SORT_TRAFFIC] = "traffic",
	[SRES_SORT_BANDWIDTH] = "bandwidth",
	[SRES_SORT_CACHE] = "cache",
	[SRES_SORT_FABRIC] = "fabric",
};

static int _read_time(const sres_args_t *args, const char *flag, time_t *when)
{
	const char *text = sres_flag(args, flag);
	sres_error_t err;

	if (text && sres_history_parse_time(text, time(NULL), when, &err))
		return sres_usage_error(args, "--%s: %s", flag, err.text);
	return SRES_EXIT_OK;
}

static int _read_job(const sres_args_t *args, sres_history_t *history)
{
	const char *text = sres_flag(args, "job");
	size_t length = text ? strcspn(text, ".") : 0;
	uint64_t id = 0;
	char *number;

	if (!text)
		return SRES_EXIT_OK;
	number = sres_strndup(text, length);
	sres_parse_u64(number, 10, &id);
	free(number);
	history->job = (uint32_t) id;
	history->step = text[length] ? (text + length + 1) : NULL;
	if (!id || (id > UINT32_MAX) || sres_equal(history->step, ""))
		return sres_usage_error(
			args, "--job takes a job's number, or JOB.STEP");
	return SRES_EXIT_OK;
}

static int _read_query(const sres_args_t *args, sres_history_t *history)
{
	const char *sort = sres_flag(args, "sort");
	uint64_t limit = DEFAULT_LIMIT;

	if (_read_time(args, "since", &history->since) ||
	    _read_time(args, "until", &history->until) ||
	    _read_job(args, history) ||
	    sres_flag_number(args, "limit", 1, MAX_LIMIT, &limit))
		return SRES_EXIT_USAGE;
	if (history->until && (history->since > history->until))
		return sres_usage_error(args, "--since is after --until");
	while (sort && !sres_equal(sort, sort_names[history->sort_by]))
		if (++history->sort_by == SRES_COUNT(sort_names))
			return sres_usage_error(
				args,
				"--sort takes traffic, bandwidth, cache or fabric");
	history->limit = limit;
	history->user = sres_flag(args, "user");
	history->node = sres_flag(args, "node");
	return SRES_EXIT_OK;
}

/* Adds logrotate's copies of the log: PATH.1, or PATH-20260310. */
static void _add_rotated(const char *path, sres_names_t *files,
			 sres_notices_t *notices)
{
	char *pattern = NULL;
	glob_t found = { 0 };

	for (const char *next = path; *next; next++)
		sres_append(&pattern, "%s%c",
			    strchr("*?[\\", *next) ? "\\" : "", *next);
	sres_append(&pattern, "[.-][0-9]*");
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *suffix = found.gl_pathv[i] + strlen(path);

		if (!suffix[strspn(suffix, "0123456789.-")])
			sres_names_add(files, found.gl_pathv[i]);
		else
			sres_notice(
				notices, SRES_NOTICE_INFO,
				"compressed copies of %s are not read; unpack them into \"sresctrl history -\"",
				path);
	}
	globfree(&found);
	free(pattern);
}

/* The node's own file may be half edited, while slurmd goes on logging. */
static bool _use_settings_in_force(const sres_args_t *args,
				   sres_settings_t *settings,
				   const sres_error_t *why,
				   sres_notices_t *notices)
{
	char *node = sres_node_name(args);
	sres_names_t nodes = { 0 };
	bool found;

	/* A node need not be named as its host is. */
	sres_ledger_list(args->root, &sres_node_records, &nodes, NULL);
	if ((nodes.count == 1) && !sres_flag(args, "node"))
		sres_replace(&node, nodes.at[0]);
	found = !sres_flag(args, "config") &&
		!sres_ledger_read(args->root, &sres_node_records, node,
				  settings, NULL);
	if (found)
		sres_notice(notices, SRES_NOTICE_WARNING,
			    "%s; using the usage_log that slurmd has in force",
			    why->text);
	sres_names_free(&nodes);
	free(node);
	return found;
}

static int _find_files(const sres_args_t *args, sres_names_t *files,
		       sres_notices_t *notices)
{
	sres_node_config_t config = { 0 };
	int status = SRES_EXIT_OK;
	const char *path;
	sres_error_t err;

	for (int i = 0; i < args->operand_count; i++)
		sres_names_add(files, args->operands[i]);
	if (files->count)
		return SRES_EXIT_OK;
	if (sres_node_config_load(args, sres_flag(args, "config"), &config,
				  NULL, &err) &&
	    !_use_settings_in_force(args, &config.settings, &err, notices)) {
		status = sres_print_error("%s", err.text);
	} else if (!(path = config.settings.usage_log)) {
		status = sres_print_error(
			"resctrl.yaml sets no usage_log for %s; set one, or name a file",
			config.settings.node);
	} else {
		_add_rotated(path, files, notices);

		/* After a rotation, the log is absent until a step ends. */
		if (!files->count || sres_file_exists("%s", path))
			sres_names_add(files, path);
	}
	sres_node_config_free(&config);
	return status;
}

static int _scan_file(const char *path, sres_history_t *history,
		      uint64_t *skipped, sres_notices_t *notices)
{
	FILE *file = sres_equal(path, "-") ? stdin : fopen(path, "re");
	sres_log_bad_lines_t bad_lines;
	sres_error_t err;
	int rc;

	if (!file)
		return sres_print_error(
			"cannot read %s: %s%s", path, strerror(errno),
			(errno == EACCES) ? " (the usage log is for root)" :
					    "");
	rc = sres_log_scan(file, sres_history_add, history, &bad_lines, &err);
	if (file != stdin)
		fclose(file);
	if (rc)
		return sres_print_error("%s: %s", path, err.text);
	if (bad_lines.count)
		sres_notice(notices, SRES_NOTICE_WARNING,
			    "%s: skipped %" PRIu64
			    " torn line%s, the first at line %" PRIu64,
			    path, bad_lines.count,
			    (bad_lines.count == 1) ? "" : "s", bad_lines.first);
	*skipped += bad_lines.count;
	return SRES_EXIT_OK;
}

static void _format_time(json_object *record, const char *key)
{
	time_t when = (time_t) sres_figure_get(record, key);
	char text[32];
	struct tm parts;

	if (localtime_r(&when, &parts) &&
	    strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts))
		sres_json_put_string(record, key, text);
}

static void _print(const sres_args_t *args, const sres_history_t *history,
		   uint64_t skipped)
{
	json_object *answer = json_object_new_object(), *rows;

	sres_json_put_u64(answer, "matched", history->matched);
	sres_json_put_u64(answer, "skipped_lines", skipped);
	rows = sres_json_put_array(answer, "records");
	sres_vec_for_each (entry, &history->kept)
		sres_json_put(rows, NULL, json_object_get(entry->record));
	if (args->json) {
		sres_print_json(answer);
	} else if (!history->matched) {
		puts("No record matches.");
	} else {
		sres_json_for_each (row, rows) {
			_format_time(row, "start");
			_format_time(row, "end");
			sres_figure_put(row, "infiniband",
					sres_history_fabric_bytes(row));
		}
		sres_table_print(&table, rows);
		if (history->matched > history->kept.count)
			printf("These are the heaviest %zu of %" PRIu64
			       "; --limit shows more.\n",
			       history->kept.count, history->matched);
	}
	json_object_put(answer);
}

static int _run(const sres_args_t *args)
{
	sres_history_t history = { 0 };
	sres_notices_t notices = { 0 };
	sres_names_t files = { 0 };
	uint64_t skipped = 0;
	int status = _read_query(args, &history);

	if (!status)
		status = _find_files(args, &files, &notices);
	for (size_t i = 0; !status && (i < files.count); i++)
		status = _scan_file(files.at[i], &history, &skipped, &notices);
	if (!status) {
		sres_history_finish(&history);
		_print(args, &history, skipped);
	}
	sres_print_notices(&notices);
	sres_names_free(&files);
	sres_history_free(&history);
	return status;
}

const sres_command_t sres_history_command = {
	.name = "history",
	.summary = "search the usage log, heaviest steps first",
	.operands = "[FILE...]",
	.max_operands = INT_MAX,
	.flags = {
		{ "since", "TIME",
		  "steps that ended then or later: 2026-03-10T14:00, 12h" },
		{ "until", "TIME", "steps that began then or earlier" },
		{ "job", "JOB[.STEP]", "only that job or step" },
		{ "user", "USER", "only that user's, by name or number" },
		{ "node", "NAME",
		  "only that node's, from the log that it writes" },
		{ "sort", "WEIGHT",
		  "traffic (default), bandwidth, cache or fabric" },
		{ "limit", "N", "how many to show (default: 20)" },
		SRES_FLAG_CONFIG,
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
