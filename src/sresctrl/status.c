/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl status: the live steps, their limits and their use. */

#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/usage/given.h"
#include "src/resctrl/usage/job_id.h"
#include "src/resctrl/usage/traffic.h"
#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/observed.h"
#include "src/sresctrl/status_ways.h"

#define WATCH_SECONDS 2
#define MAX_SECONDS 3600
#define CLEAR_SCREEN "\033[H\033[2J"

static const sres_column_t nodes_columns[] = {
	{ "node", "NODE", SRES_CELL_TEXT, "a slurmd on this host" },
	{ "mode", "MODE", SRES_CELL_TEXT, "enforce, observe or off" },
	{ "config_path", "CONFIGURATION", SRES_CELL_TEXT,
	  "the file that is in force" },
	{ "config_hash", "HASH", SRES_CELL_TEXT, "of its text" },
	{ 0 },
};

static const sres_table_t nodes_table = { "Nodes", nodes_columns };

static const sres_column_t steps_columns[] = {
	{ "job", "JOB", SRES_CELL_NUMBER, "the job's id" },
	{ "step", "STEP", SRES_CELL_TEXT, "a number, batch, ..." },
	{ "node", "NODE", SRES_CELL_TEXT | SRES_CELL_WIDE,
	  "the slurmd that runs it" },
	{ "user", "USER", SRES_CELL_TEXT, "whose it is (for root)" },
	{ "class", "CLASS", SRES_CELL_TEXT | SRES_CELL_WIDE,
	  "its class (for root)" },
	{ "cpus", "CPUS", SRES_CELL_TEXT | SRES_CELL_WIDE,
	  "where it runs (for root)" },
	{ "group", NULL, SRES_CELL_TEXT, "its control group; / is the root" },
	{ "cache_bytes", "CACHE", SRES_CELL_BYTES, "L3 that it holds now" },
	{ "memory_bytes_per_second", "BANDWIDTH", SRES_CELL_RATE,
	  "over the interval" },
	{ "memory_bytes", "TRAFFIC", SRES_CELL_BYTES | SRES_CELL_WIDE,
	  "since it began" },
	{ "asked", "ASKED", SRES_CELL_TEXT | SRES_CELL_WIDE,
	  "its limits as they were set (for root)" },
	{ "limits", "LIMITS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
	  "those in force" },
	{ "given", NULL, SRES_CELL_TEXT, "the same, by domain" },
	SRES_OBSERVED_COLUMNS,
	{ 0 },
};

static const sres_table_t steps_table = { "Steps", steps_columns };

static void _put_observed(json_object *row, const sres_snapshot_t *snapshot,
			  const sres_snapshot_step_t *step,
			  const sres_traffic_t *traffic)
{
	json_object *used = json_object_new_object();

	sres_traffic_put(traffic, used);
	sres_observed_put(row, step->would_get,
			  sres_json_array(used, "domains"),
			  sres_snapshot_domain_bandwidth(snapshot));
	json_object_put(used);
}

static void _add_step(const sres_snapshot_t *snapshot,
		      const sres_snapshot_step_t *step,
		      const sres_traffic_t *traffic, json_object *rows)
{
	json_object *row = sres_row_add(&steps_table, rows);
	sres_traffic_sums_t sums = sres_traffic_sums(traffic);
	uint64_t bytes = SRES_UNKNOWN;

	/* A counter starts at 0 with its group, so it is the total. */
	sres_vec_for_each (domain, &traffic->domains)
		if (domain->total.sum != SRES_UNKNOWN)
			sres_figure_add(&bytes, domain->total.last);
	sres_json_put_u64(row, "job", step->record->id.job);
	sres_json_put_string(row, "step", step->record->id.step);
	sres_json_put_string(row, "node", step->record->id.node);
	sres_json_put_string(row, "user", step->user);
	sres_json_put_string(row, "class", step->record->class);
	if (!sres_bitset_empty(&step->record->cpus))
		sres_json_put_bitset(row, "cpus", &step->record->cpus);
	if (step->group)
		sres_json_put_string(row, "group",
				     sres_group_label(step->group->name));
	sres_figure_put(row, "cache_bytes", sums.occupancy);
	sres_figure_put(
		row, "memory_bytes_per_second",
		sres_figure_rate(sums.bytes, traffic->latest - traffic->start));
	sres_figure_put(row, "memory_bytes", bytes);
	sres_json_put_string(row, "asked", step->asked);
	sres_row_put_and_free(row, "limits", sres_given_text(step->given));
	sres_json_put(row, "given", json_object_get(step->given));
	_put_observed(row, snapshot, step, traffic);
}

static bool _is_wanted(const sres_job_ids_t *jobs,
		       const sres_step_record_t *step)
{
	return !jobs->count ||
	       sres_job_ids_match(jobs, step->id.job, step->array_job,
				  step->array_task, step->id.step);
}

/* Reads the counters twice, seconds apart. Returns whether it waited. */
static bool _add_steps(const sres_snapshot_t *snapshot,
		       const sres_job_ids_t *jobs, unsigned seconds,
		       json_object *rows)
{
	sres_traffic_t *traffic =
		sres_alloc(snapshot->steps.count, sizeof(*traffic));
	bool measured = false;

	for (size_t i = 0; i < snapshot->steps.count; i++) {
		const sres_snapshot_step_t *step = &snapshot->steps.at[i];

		if (!_is_wanted(jobs, step->record))
			continue;
		sres_traffic_start(&traffic[i], &snapshot->hardware,
				   step->monitor,
				   step->confined ? &step->record->cpus : NULL,
				   sres_clock_ns());
		measured |= (traffic[i].domains.count > 0);
	}
	if (measured)
		sleep(seconds);
	for (size_t i = 0; i < snapshot->steps.count; i++) {
		if (!_is_wanted(jobs, snapshot->steps.at[i].record))
			continue;
		sres_traffic_sample(&traffic[i], sres_clock_ns());
		_add_step(snapshot, &snapshot->steps.at[i], &traffic[i], rows);
		sres_traffic_free(&traffic[i]);
	}
	free(traffic);
	return measured;
}

static void _add_nodes(const sres_snapshot_t *snapshot, json_object *rows)
{
	sres_vec_for_each (node, &snapshot->nodes) {
		json_object *row = sres_row_add(&nodes_table, rows);

		sres_json_put_string(row, "node", node->node);
		sres_json_put_string(row, "mode", sres_mode_name(node->mode));
		sres_json_put_string(row, "config_path", node->config_path);
		sres_json_put_string(row, "config_hash", node->config_hash);
	}
}

static void _print_text(json_object *answer)
{
	json_object *nodes = sres_json_array(answer, "nodes");
	json_object *steps = sres_json_array(answer, "steps");

	if (sres_json_length(nodes))
		sres_table_print(&nodes_table, nodes);
	else
		puts("No slurmd with task/resctrl has started here.");
	if (!sres_json_get_bool(answer, "resctrl", NULL))
		puts("This host offers no resctrl; \"sresctrl info\" says why.");
	if (sres_json_get_bool(answer, "disabled", NULL))
		puts("Limits are disabled, until \"sresctrl enable\".");
	putchar('\n');
	if (sres_json_length(steps))
		sres_table_print(&steps_table, steps);
	else
		puts("No steps.");
	sres_table_print_section(&sres_ways_table,
				 sres_json_array(answer, "ways"));
}

static int _show(const sres_args_t *args, const sres_job_ids_t *jobs,
		 unsigned seconds, bool watch)
{
	sres_snapshot_t snapshot = { 0 };
	json_object *answer;
	sres_error_t err;
	bool waited;

	if (sres_snapshot_take(args->root, &snapshot, &err)) {
		sres_snapshot_free(&snapshot);
		return sres_print_error("%s", err.text);
	}
	answer = json_object_new_object();
	sres_json_put_bool(answer, "resctrl", snapshot.groups.count);
	sres_json_put_bool(answer, "disabled", snapshot.disabled);
	_add_nodes(&snapshot, sres_json_put_array(answer, "nodes"));
	waited = _add_steps(&snapshot, jobs, seconds,
			    sres_json_put_array(answer, "steps"));
	sres_status_ways(&snapshot, sres_json_put_array(answer, "ways"));
	sres_snapshot_free(&snapshot);

	if (args->json && watch) {
		sres_print_json_line(answer);
	} else if (args->json) {
		sres_print_json(answer);
	} else {
		if (watch)
			fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n",
			      stdout);
		_print_text(answer);
	}
	json_object_put(answer);
	if (watch && !fflush(stdout) && !waited)
		sleep(seconds);
	return SRES_EXIT_OK;
}

static int _run(const sres_args_t *args)
{
	bool watch = sres_flag(args, "watch");
	uint64_t seconds = watch ? WATCH_SECONDS : 1;
	sres_job_ids_t jobs = { 0 };
	int status =
		sres_flag_number(args, "interval", 1, MAX_SECONDS, &seconds);

	if (!status)
		status = sres_flag_jobs(args, "job", &jobs);
	while (!status) {
		status = _show(args, &jobs, (unsigned) seconds, watch);
		if (!watch || ferror(stdout))
			break;
	}
	sres_vec_free(&jobs);
	return status;
}

const sres_command_t sres_status_command = {
	.name = "status",
	.summary = "show the live steps, their limits and use, and who holds which ways",
	.flags = {
		{ "job", "JOB[.STEP],...", "only these jobs, arrays or steps" },
		{ "watch", NULL,
		  "show it again and again; as JSON, a line each time" },
		{ "interval", "SECONDS",
		  "to measure bandwidth over (default: 1, or 2 with --watch)" },
		SRES_FLAG_JSON,
	},
	.tables = { &nodes_table, &steps_table, &sres_ways_table },
	.run = _run,
};
