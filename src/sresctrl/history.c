/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl history: the usage log by time, job or user, largest first. */

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/usage/history.h"
#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/node_config.h"
#include "src/sresctrl/common/observed.h"
#include "src/sresctrl/common/period.h"
#include "src/sresctrl/history_files.h"

#define DEFAULT_LIMIT 20
#define MAX_LIMIT 100000

static const sres_column_t columns[] = {
	{ "job", "JOB", SRES_CELL_NUMBER, "the job's id" },
	{ "step", "STEP", SRES_CELL_TEXT, "a number, batch, ..." },
	{ "node", "NODE", SRES_CELL_TEXT | SRES_CELL_WIDE, "where it ran" },
	{ "user", "USER", SRES_CELL_TEXT, "whose it was" },
	{ "class", "CLASS", SRES_CELL_TEXT | SRES_CELL_WIDE, "its class" },
	{ "start", "START", SRES_CELL_TEXT | SRES_CELL_WIDE, "when it began" },
	{ "end", "END", SRES_CELL_TEXT | SRES_CELL_WIDE, "when it ended" },
	{ "beside_bytes", "BESIDE", SRES_CELL_BYTES | SRES_CELL_OPTIONAL,
	  "its traffic in the domains and time of --beside" },
	{ "memory_bytes", "TRAFFIC", SRES_CELL_BYTES, "to and from memory" },
	{ "memory_mean_bytes_per_second", "MEAN",
	  SRES_CELL_RATE | SRES_CELL_WIDE, "its mean bandwidth" },
	{ "memory_peak_bytes_per_second", "PEAK", SRES_CELL_RATE,
	  "its peak bandwidth" },
	{ "cache_peak_bytes", "CACHE", SRES_CELL_BYTES,
	  "the most L3 that it held" },
	{ "infiniband", "FABRIC", SRES_CELL_BYTES | SRES_CELL_WIDE,
	  "what the node's ports received and sent" },
	SRES_OBSERVED_COLUMNS,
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

static int _read_query(const sres_args_t *args, sres_history_t *history)
{
	const char *sort = sres_flag(args, "sort");
	const char *users = sres_flag(args, "user");
	const char *nodes = sres_flag(args, "node");
	uint64_t limit = DEFAULT_LIMIT;

	if (sres_flag_period(args, &history->since, &history->until) ||
	    sres_flag_jobs(args, "job", &history->jobs) ||
	    sres_flag_number(args, "limit", 1, MAX_LIMIT, &limit))
		return SRES_EXIT_USAGE;
	while (sort && !sres_equal(sort, sort_names[history->sort_by]))
		if (++history->sort_by == SRES_COUNT(sort_names))
			return sres_usage_error(
				args,
				"--sort takes traffic, bandwidth, cache or fabric");
	history->limit = limit;
	if (!sort && sres_flag(args, "beside"))
		history->sort_by = SRES_SORT_BESIDE;
	if (users) {
		char *as_logged = sres_as_utf8(users, SRES_WHOLE_TEXT);

		sres_names_split(&history->users, as_logged, ",");
		free(as_logged);
	}
	if (nodes)
		sres_hosts_expand(nodes, &history->nodes);
	if ((users && !history->users.count) ||
	    (nodes && !history->nodes.count))
		return sres_usage_error(
			args,
			"--user takes a list like alice,bob, and --node one like n[1-4],n9");
	sres_names_sort(&history->nodes);
	return SRES_EXIT_OK;
}

typedef struct {
	sres_job_ids_t jobs;
	sres_beside_t *beside;
} beside_search_t;

static void _add_beside(void *context, json_object *record)
{
	beside_search_t *search = context;

	if (sres_record_is_of(record, &search->jobs))
		sres_beside_add(search->beside, record);
}

/* A first pass finds where and when the job ran. The second tells its faults.
 */
static int _find_beside(const sres_args_t *args, const sres_names_t *files,
			sres_beside_t *beside)
{
	beside_search_t search = { .beside = beside };
	int status = sres_flag_jobs(args, "beside", &search.jobs);
	sres_notices_t notices = { 0 };
	uint64_t skipped = 0;

	if (!status && sres_names_has(files, "-"))
		status = sres_usage_error(
			args,
			"--beside reads the log twice, so it needs files");
	if (!status)
		status = sres_history_scan(files, _add_beside, &search,
					   &skipped, &notices);
	if (!status && !beside->count)
		status = sres_print_error(
			"the log has no step of %s; a step is logged when it ends",
			sres_flag(args, "beside"));
	sres_notices_free(&notices);
	sres_vec_free(&search.jobs);
	return status;
}

static void _put_observed(json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");

	if (!sres_json_get_bool(limits, "enforced", NULL))
		sres_observed_put(
			record, sres_json_object(limits, "given"),
			sres_json_array(record, "domains"),
			sres_figure_get(record,
					"domain_bandwidth_bytes_per_second"));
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
			_put_observed(row);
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
		status = sres_history_find_files(args, &history.nodes, &files,
						 &notices);
	if (!status && sres_flag(args, "beside"))
		status = _find_beside(args, &files, &history.beside);
	if (!status)
		status = sres_history_scan(&files, sres_history_add, &history,
					   &skipped, &notices);
	if (!status) {
		sres_history_finish(&history);
		_print(args, &history, skipped);
	}
	sres_print_notices(&notices);
	sres_names_free(&files);
	sres_vec_free(&history.jobs);
	sres_names_free(&history.users);
	sres_names_free(&history.nodes);
	sres_beside_free(&history.beside);
	sres_history_free(&history);
	return status;
}

const sres_command_t sres_history_command = {
	.name = "history",
	.summary = "search the usage log, heaviest steps first",
	.operands = "[FILE|DIR...]",
	.max_operands = INT_MAX,
	.flags = {
		{ "since", "TIME",
		  "steps that ended since: 2026-03-10T14:00, now-7days" },
		{ "until", "TIME", "steps that began then or earlier" },
		{ "job", "JOB[.STEP],...", "only these jobs, arrays or steps" },
		{ "user", "USER,...", "only theirs, by name or number" },
		{ "node", "HOSTLIST",
		  "only these nodes', from the logs that they write" },
		{ "beside", "JOB[.STEP]",
		  "only steps that shared its domains while it ran" },
		{ "sort", "WEIGHT",
		  "traffic (default), bandwidth, cache or fabric" },
		{ "limit", "N", "how many to show (default: 20)" },
		SRES_FLAG_CONFIG,
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
