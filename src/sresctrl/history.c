/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl history: the usage log by time, job or user, largest first. */

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/usage/log.h"
#include "src/resctrl/util/file.h"
#include "src/resctrl/util/json.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/node/node.h"

/* Finding and reading the files of the usage log. */

#define UNPACK "unpack it into \"sresctrl history -\""

static bool _is_compressed(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[8] = "";
	bool found = (pread(fd, start, sizeof(start) - 1, 0) > 0) &&
		     sres_begins_compressed(start);

	sres_close(&fd);
	return found;
}

static int _by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A directory stands for the files below it. */
static int _add_operand(char *path, sres_names_t *files,
			sres_notices_t *notices)
{
	char *paths[] = { path, NULL };
	FTS *walk = fts_open(paths, FTS_LOGICAL | FTS_NOCHDIR, _by_name);
	int status = SRES_EXIT_OK;
	const FTSENT *entry;

	if (!walk)
		return sres_print_error("cannot read '%s': %s", path,
					strerror(errno));
	while (!status && (entry = fts_read(walk))) {
		const char *name = entry->fts_path;
		bool regular = (entry->fts_info == FTS_F);
		bool compressed = regular && _is_compressed(name);
		bool directory = (entry->fts_info == FTS_D) ||
				 (entry->fts_info == FTS_DP);

		if (entry->fts_info == FTS_DNR)
			status = sres_print_error("cannot read %s: %s", name,
						  strerror(entry->fts_errno));
		else if (compressed && !entry->fts_level)
			status = sres_print_error("%s is compressed; " UNPACK,
						  name);
		else if (compressed)
			sres_notice(notices, SRES_NOTICE_WARNING,
				    "%s is compressed, and not read; " UNPACK,
				    name);
		else if (regular || (!entry->fts_level && !directory))
			sres_names_add(files, name);
	}
	fts_close(walk);
	return status;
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
	sres_ledger_list(&sres_node_records, &nodes, NULL);
	if ((nodes.count == 1) && !sres_flag(args, "node"))
		sres_replace(&node, nodes.at[0]);
	found = !sres_flag(args, "config") &&
		!sres_ledger_read(&sres_node_records, node, settings, NULL);
	if (found)
		sres_notice(notices, SRES_NOTICE_WARNING,
			    "%s; using the usage_log that slurmd has in force",
			    why->text);
	sres_names_free(&nodes);
	free(node);
	return found;
}

static int _add_nodes_log(const sres_args_t *args, sres_names_t *files,
			  sres_notices_t *notices)
{
	sres_node_config_t config = { 0 };
	int status = SRES_EXIT_OK;
	const char *path;
	sres_error_t err;

	if (sres_node_config_load(args, sres_flag(args, "config"), &config,
				  NULL, &err) &&
	    !_use_settings_in_force(args, &config.settings, &err, notices)) {
		status = sres_print_error("%s", err.text);
	} else if (!(path = config.settings.usage_log)) {
		status = sres_print_error(
			"resctrl.yaml sets no usage_log for %s; set one, or name a file",
			config.settings.node);
	} else {
		size_t before = files->count;

		_add_rotated(path, files, notices);

		/* The log is absent until a step ends. Running ones may do. */
		if (((files->count == before) && !sres_flag(args, "beside")) ||
		    sres_file_exists("%s", path))
			sres_names_add(files, path);
	}
	sres_node_config_free(&config);
	return status;
}

/* The operands, or else the logs of these nodes or of this one. SRES_EXIT_*. */
static int _history_find_files(const sres_args_t *args,
			       const sres_names_t *nodes, sres_names_t *files,
			       sres_notices_t *notices)
{
	int status = SRES_EXIT_OK;

	for (int i = 0; !status && (i < args->operand_count); i++)
		status = _add_operand(args->operands[i], files, notices);
	if (args->operand_count)
		return status;
	if (!nodes->count)
		return _add_nodes_log(args, files, notices);
	for (size_t i = 0; !status && (i < nodes->count); i++) {
		sres_args_t one = *args;

		sres_flag_set(&one, "node", nodes->at[i]);
		status = _add_nodes_log(&one, files, notices);
	}

	/* Nodes can share a log. */
	sres_names_sort(files);
	for (size_t i = files->count; i-- > 1;)
		if (sres_equal(files->at[i], files->at[i - 1]))
			sres_names_remove(files, i);
	return status;
}

static int _scan_file(const char *path, sres_log_visit_t visit, void *context,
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
	rc = sres_log_scan(file, visit, context, &bad_lines, &err);
	if (file != stdin)
		fclose(file);
	if (rc)
		return sres_print_error("%s: %s", path, err.text);
	if (bad_lines.count)
		sres_notice(notices, SRES_NOTICE_WARNING,
			    "%s: skipped %" PRIu64
			    " damaged line%s, the first at line %" PRIu64
			    ": %s",
			    path, bad_lines.count,
			    (bad_lines.count == 1) ? "" : "s", bad_lines.first,
			    bad_lines.damage.text);
	if (bad_lines.first_not_utf8)
		sres_notice(notices, SRES_NOTICE_WARNING,
			    "%s: line %" PRIu64
			    " is not UTF-8; such bytes are shown as \\xNN",
			    path, bad_lines.first_not_utf8);
	*skipped += bad_lines.count;
	return SRES_EXIT_OK;
}

/* As sres_log_scan(). It adds damaged lines to *skipped, and to notices. */
static int _history_scan(const sres_names_t *files, sres_log_visit_t visit,
			 void *context, uint64_t *skipped,
			 sres_notices_t *notices)
{
	sres_vec_for_each (path, files)
		if (_scan_file(*path, visit, context, skipped, notices))
			return SRES_EXIT_FAILURE;
	return SRES_EXIT_OK;
}

/* The steps that still run, and so are not in the log yet. */

typedef SRES_VEC(sres_usage_t) running_t;

static void _count_in(sres_counted_domains_t *domains, int id, uint64_t bytes)
{
	sres_vec_for_each (domain, domains) {
		if (domain->id == id) {
			sres_figure_add(&domain->memory_bytes, bytes);
			return;
		}
	}
	*sres_vec_push(domains) = (sres_counted_t) {
		.id = id,
		.memory_bytes = bytes,
		.memory_remote_bytes = SRES_UNKNOWN,
		.memory_mean_bytes_per_second = SRES_UNKNOWN,
		.memory_peak_bytes_per_second = SRES_UNKNOWN,
		.cache_peak_bytes = SRES_UNKNOWN,
	};
}

/* A counter starts at 0 with its group, so it has the step's traffic so far. */
static void _count_running(const sres_hardware_t *hardware,
			   const sres_snapshot_step_t *step,
			   sres_usage_t *usage)
{
	sres_vec_for_each (cell, &hardware->cells) {
		uint64_t bytes = SRES_UNKNOWN;
		bool unavailable;

		if (step->monitor)
			bytes = sres_counter_read_file(
				hardware, step->monitor, cell->directory,
				SRES_EVENT_TOTAL, &unavailable);
		sres_figure_add(&usage->total.memory_bytes, bytes);
		_count_in(&usage->domains, cell->l3, bytes);
		if (cell->memory >= 0)
			_count_in(&usage->memory_domains, cell->memory, bytes);
		if (!sres_bitset_overlap(&cell->cpus, &usage->cpus))
			continue;
		sres_domain_ids_add(&usage->neighbors.domains, cell->l3);
		if (cell->memory >= 0)
			sres_domain_ids_add(&usage->neighbors.memory_domains,
					    cell->memory);
	}
}

static void _describe_running(const sres_hardware_t *hardware,
			      const sres_snapshot_step_t *step,
			      sres_usage_t *usage)
{
	const sres_step_record_t *record = step->record;
	json_object *known = json_object_new_object();

	/* Decoding leaves every other figure unknown. */
	sres_json_put_u64(known, "job", record->id.job);
	sres_json_put_string(known, "step", record->id.step);
	sres_json_put_string(known, "node", record->id.node);
	sres_json_put_u64(known, "start", record->start);
	sres_json_put_u64(known, "end", time(NULL));
	sres_fields_decode(sres_usage_fields, known, usage, NULL);
	json_object_put(known);
	usage->version = SRES_USAGE_VERSION;
	usage->user = sres_strdup(step->user);
	usage->uid = record->uid;
	usage->class = sres_strdup(record->class);
	if (record->array_job) {
		usage->array_job = record->array_job;
		usage->array_task = record->array_task;
	}
	sres_bitset_or(&usage->cpus, &record->cpus);
	_count_running(hardware, step, usage);
}

/* Only this host's ledger tells, and only to root. */
static void _find_running(running_t *running, sres_notices_t *notices)
{
	sres_snapshot_t snapshot = { 0 };

	if (geteuid() || sres_snapshot_take(&snapshot, NULL) ||
	    !snapshot.nodes.count)
		sres_notice(
			notices, SRES_NOTICE_INFO,
			"steps that still run are shown only on their node, to root");
	else
		sres_vec_for_each (step, &snapshot.steps)
			if (step->record->start)
				_describe_running(&snapshot.hardware, step,
						  sres_vec_push(running));
	sres_snapshot_free(&snapshot);
}

static void _visit_running(const running_t *running, sres_log_visit_t visit,
			   void *context)
{
	sres_vec_for_each (usage, running) {
		json_object *record =
			sres_fields_encode(sres_usage_fields, usage);

		sres_json_put_bool(record, "running", true);
		visit(context, usage, sres_json_bytes(record));
		json_object_put(record);
	}
}

#define DEFAULT_LIMIT 20
#define MAX_LIMIT 100000

static const sres_field_t columns[] = {
	SRES_COLUMN("job", "JOB", SRES_CELL_NUMBER, "the job's id"),
	SRES_COLUMN("step", "STEP", SRES_CELL_TEXT | SRES_CELL_NAMES_ROW,
		    "a number, batch, ..."),
	SRES_COLUMN("node", "NODE", SRES_CELL_TEXT | SRES_CELL_NAMES_ROW,
		    "where it ran"),
	SRES_COLUMN("user", "USER", SRES_CELL_TEXT, "whose it was"),
	SRES_COLUMN("class", "CLASS", SRES_CELL_TEXT, "its class"),
	SRES_COLUMN("start", "START", SRES_CELL_TEXT, "when it began"),
	SRES_COLUMN("end", "END", SRES_CELL_TEXT, "when it ended"),
	SRES_COLUMN("beside_bytes", "BESIDE",
		    SRES_CELL_BYTES | SRES_CELL_OPTIONAL,
		    "its traffic in the domains and time of --beside"),
	SRES_COLUMN("memory_bytes", "TRAFFIC", SRES_CELL_BYTES,
		    "to and from memory; >= is at least"),
	SRES_COLUMN("memory_mean_bytes_per_second", "MEAN", SRES_CELL_RATE,
		    "its mean bandwidth"),
	SRES_COLUMN("memory_peak_bytes_per_second", "PEAK", SRES_CELL_RATE,
		    "its peak bandwidth"),
	SRES_COLUMN("cache_peak_bytes", "CACHE", SRES_CELL_BYTES,
		    "the most L3 that it held"),
	SRES_COLUMN("infiniband", "FABRIC", SRES_CELL_BYTES,
		    "what the node's ports received and sent"),
	SRES_OBSERVED_COLUMNS,
	{ 0 },
};

static const sres_table_t table = { "Records", columns };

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

static void _add_beside(void *context, const sres_usage_t *usage,
			const char *line)
{
	beside_search_t *search = context;

	(void) line;

	if (sres_usage_is_of(usage, &search->jobs))
		sres_beside_add(search->beside, usage);
}

/* A first pass finds where and when the job ran. The second tells its faults.
 */
static int _find_beside(const sres_args_t *args, const sres_names_t *files,
			const running_t *running, sres_beside_t *beside)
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
		status = _history_scan(files, _add_beside, &search, &skipped,
				       &notices);
	_visit_running(running, _add_beside, &search);
	sres_beside_finish(beside);
	if (!status && !beside->steps)
		status = sres_print_error(
			"the log has no step of %s; a step is logged when it ends",
			sres_flag(args, "beside"));
	sres_notices_free(&notices);
	sres_vec_free(&search.jobs);
	return status;
}

static void _put_time(json_object *row, const char *key, time_t when)
{
	char text[32];
	struct tm parts;

	if (localtime_r(&when, &parts) &&
	    strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts))
		sres_json_put_string(row, key, text);
}

/* A counter missed something, the step was killed, or it still runs. */
static bool _has_lower_bounds(json_object *record)
{
	json_object *complete = sres_json_get(record, "memory_complete",
					      json_type_boolean, NULL);

	return (complete && !json_object_get_boolean(complete)) ||
	       sres_json_get_bool(record, "recovered", NULL);
}

/* Turns a record into a row of the table. */
static void _add_columns(json_object *row)
{
	static const char *const counted[] = { "beside_bytes", "memory_bytes",
					       "memory_mean_bytes_per_second",
					       "memory_peak_bytes_per_second",
					       "cache_peak_bytes" };
	sres_usage_t usage = { 0 };
	sres_observed_t observed = { 0 };

	sres_fields_decode(sres_usage_fields, row, &usage, NULL);
	if (!usage.limits.enforced)
		observed = sres_observe(usage.limits.given, &usage);
	sres_json_put_string(row, "used_more", observed.used_more);
	sres_row_put_and_free(row, "would_get", observed.would_get);
	_put_time(row, "start", (time_t) usage.start);
	_put_time(row, "end", (time_t) usage.end);
	sres_figure_put(row, "infiniband", sres_usage_fabric_bytes(&usage));
	if (sres_json_get_bool(row, "running", NULL))
		sres_json_put_string(row, "end", "running");
	for (size_t i = 0; _has_lower_bounds(row) && (i < SRES_COUNT(counted));
	     i++)
		sres_row_mark_low(&table, row, counted[i]);
	sres_fields_free(sres_usage_fields, &usage);
}

static void _print(const sres_args_t *args, const sres_history_t *history,
		   uint64_t skipped)
{
	json_object *answer = json_object_new_object(), *rows;

	sres_json_put_u64(answer, "matched", history->matched);
	sres_json_put_u64(answer, "skipped_lines", skipped);
	rows = sres_json_put_array(answer, "records");
	sres_vec_for_each (entry, &history->kept) {
		json_object *row = sres_json_put(
			rows, NULL, sres_json_parse(entry->line, NULL));

		if (history->beside.steps)
			sres_figure_put(row, "beside_bytes",
					entry->beside_bytes);
	}
	if (args->json) {
		sres_print_json(answer);
	} else if (!history->matched) {
		puts("No record matches.");
	} else {
		sres_json_for_each (row, rows)
			_add_columns(row);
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
	running_t running = { 0 };
	uint64_t skipped = 0;
	int status = _read_query(args, &history);

	if (!status)
		status = _history_find_files(args, &history.nodes, &files,
					     &notices);
	if (!status && sres_flag(args, "beside")) {
		if (!args->operand_count)
			_find_running(&running, &notices);
		status = _find_beside(args, &files, &running, &history.beside);
	}
	if (!status)
		status = _history_scan(&files, sres_history_add, &history,
				       &skipped, &notices);
	if (!status) {
		_visit_running(&running, sres_history_add, &history);
		sres_history_finish(&history);
		_print(args, &history, skipped);
	}
	sres_print_notices(&notices);
	sres_names_free(&files);
	sres_vec_for_each (usage, &running)
		sres_fields_free(sres_usage_fields, usage);
	sres_vec_free(&running);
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
	.example = "--since=now-7days --user=alice --sort=bandwidth",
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
		  "only steps that shared its memory while it ran" },
		{ "sort", "WEIGHT",
		  "traffic (default), bandwidth, cache or fabric" },
		{ "limit", "N", "how many to show (default: 20)" },
		SRES_FLAG_CONFIG,
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
