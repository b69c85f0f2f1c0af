/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl status: the live steps, their limits and their use. */

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/config/settings.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/usage/log.h"
#include "src/resctrl/usage/meter.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/json.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/node/node.h"
#include "src/sresctrl/output.h"

/* The picture of each cache's ways in sresctrl status. */

static const sres_field_t ways_columns[] = {
	SRES_COLUMN("domain", "L3", SRES_CELL_NUMBER, "the id of the cache"),
	SRES_COLUMN("cpus", "CPUS", SRES_CELL_TEXT | SRES_CELL_WIDE,
		    "that share the cache"),
	SRES_COLUMN("picture", "WAYS", SRES_CELL_TEXT,
		    "highest first: # private, = shared, i filled by devices"),
	SRES_JSON_ONLY("mask"),
	SRES_COLUMN("bytes", "SIZE", SRES_CELL_BYTES, "of those ways"),
	SRES_COLUMN("kind", "KIND", SRES_CELL_TEXT,
		    "shared, ceiling, private, other (not Slurm's) or devices"),
	SRES_COLUMN("group", "GROUP", SRES_CELL_TEXT | SRES_CELL_NAMES_ROW,
		    "the control group; / is the root"),
	SRES_COLUMN("steps", "STEPS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "that run in it"),
	{ 0 },
};

static const sres_table_t ways_table = { "Ways", ways_columns };

static json_object *_add_row(json_object *rows, const sres_slot_t *slot,
			     uint64_t mask, const char *kind)
{
	const sres_resource_t *l3 = slot->resource;
	const sres_domain_t *domain = slot->domain;
	json_object *row = sres_row_add(&ways_table, rows);
	uint64_t bytes = sres_ways_bytes(l3, domain, sres_ways_count(mask));
	char *picture = NULL;
	const char *mark = "=";

	if (sres_equal(kind, "private"))
		mark = "#";
	else if (sres_equal(kind, "devices"))
		mark = "i";
	for (int way = sres_ways_count(l3->full_mask) - 1; way >= 0; way--)
		sres_append(&picture, "%s", ((mask >> way) & 1) ? mark : ".");
	sres_json_put_u64(row, "domain", domain->id);
	sres_json_put_bitset(row, "cpus", &domain->cpus);
	sres_row_put_and_free(row, "picture", picture);
	sres_json_put_mask(row, "mask", mask);
	sres_figure_put(row, "bytes", domain->bytes ? bytes : SRES_UNKNOWN);
	sres_json_put_string(row, "kind", kind);
	return row;
}

/* Lists the group's steps in a domain. Returns whether it has any anywhere. */
static bool _find_steps(const sres_snapshot_t *snapshot,
			const sres_group_t *group, const sres_domain_t *domain,
			sres_names_t *names)
{
	bool any = false;

	sres_vec_for_each (step, &snapshot->steps) {
		char *name;

		if (step->group != group)
			continue;
		any = true;
		name = sres_format("%" PRIu32 ".%s", step->record->id.job,
				   step->record->id.step);
		if (sres_snapshot_step_uses(step, domain) &&
		    !sres_names_has(names, name))
			sres_names_add(names, name);
		free(name);
	}
	return any;
}

/* Returns NULL for a group that does not use this domain. */
static const char *_group_kind(const sres_snapshot_t *snapshot,
			       const sres_group_t *group,
			       const sres_slot_t *slot, bool has_steps,
			       bool steps_here)
{
	if (!*group->name)
		return "shared";
	if (!has_steps && !sres_group_name_is_ours(group->name))
		return "other";
	if (sres_snapshot_ways_private(snapshot, group, slot))
		return "private";
	if (!steps_here)
		return NULL;
	return (group->values[slot->number] ==
		snapshot->groups.at[0].values[slot->number]) ?
		       "shared" :
		       "ceiling";
}

static void _add_group(const sres_snapshot_t *snapshot,
		       const sres_group_t *group, const sres_slot_t *slot,
		       json_object *rows)
{
	sres_names_t steps = { 0 };
	bool has_steps = _find_steps(snapshot, group, slot->domain, &steps);
	const char *kind =
		_group_kind(snapshot, group, slot, has_steps, steps.count);

	if (kind && (group->values[slot->number] != SRES_UNSET)) {
		json_object *row =
			_add_row(rows, slot, group->values[slot->number], kind);

		sres_json_put_string(row, "group",
				     sres_group_label(group->name));
		sres_json_put_names(row, "steps", &steps);
	}
	sres_names_free(&steps);
}

/* For each L3 domain, adds a row for each group that uses it. */
static void _status_ways(const sres_snapshot_t *snapshot, json_object *rows)
{
	const sres_resource_t *l3 = sres_hardware_l3(&snapshot->hardware);

	sres_vec_for_each (slot, &snapshot->hardware.l3) {
		if (l3->io_mask && (l3->io_mask != l3->full_mask))
			_add_row(rows, slot, l3->io_mask, "devices");
		sres_vec_for_each (group, &snapshot->groups)
			_add_group(snapshot, group, slot, rows);
	}
}

#define WATCH_SECONDS 2
#define MAX_SECONDS 3600
#define CLEAR_SCREEN "\033[H\033[2J"

static const sres_field_t nodes_columns[] = {
	SRES_STRUCT_COLUMN(sres_settings_t, node, TEXT, "NODE", SRES_CELL_TEXT,
			   "a slurmd on this host"),
	SRES_PUBLIC(sres_settings_t, mode, ENUM, .words = sres_mode_names,
		    .heading = "MODE", .help = "enforce, observe or off"),
	SRES_STRUCT_COLUMN(sres_settings_t, config_path, TEXT, "CONFIGURATION",
			   SRES_CELL_TEXT, "the file that is in force"),
	SRES_STRUCT_COLUMN(sres_settings_t, config_hash, TEXT, "HASH",
			   SRES_CELL_TEXT, "of its text"),
	{ 0 },
};

static const sres_table_t nodes_table = { "Nodes", nodes_columns };

static const sres_field_t steps_columns[] = {
	SRES_COLUMN("job", "JOB", SRES_CELL_NUMBER, "the job's id"),
	SRES_COLUMN("step", "STEP", SRES_CELL_TEXT | SRES_CELL_NAMES_ROW,
		    "a number, batch, ..."),
	SRES_COLUMN("node", "NODE", SRES_CELL_TEXT | SRES_CELL_WIDE,
		    "the slurmd that runs it"),
	SRES_COLUMN("user", "USER", SRES_CELL_TEXT, "whose it is (for root)"),
	SRES_COLUMN("class", "CLASS", SRES_CELL_TEXT, "its class (for root)"),
	SRES_COLUMN("cpus", "CPUS",
		    SRES_CELL_TEXT | SRES_CELL_WIDE | SRES_CELL_WRAPS,
		    "where it runs (for root)"),
	SRES_JSON_ONLY("group"),
	SRES_COLUMN("cache_bytes", "CACHE", SRES_CELL_BYTES,
		    "L3 that it holds now"),
	SRES_COLUMN("memory_bytes_per_second", "BANDWIDTH", SRES_CELL_RATE,
		    "over the interval"),
	SRES_COLUMN("memory_bytes", "TRAFFIC", SRES_CELL_BYTES | SRES_CELL_WIDE,
		    "since it began"),
	SRES_COLUMN("asked", "ASKED", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "its limits as they were set (for root)"),
	SRES_COLUMN("limits", "LIMITS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "those in force"),
	SRES_JSON_ONLY("given"),
	SRES_OBSERVED_COLUMNS,
	{ 0 },
};

static const sres_table_t steps_table = { "Steps", steps_columns };

static const sres_field_t memory_columns[] = {
	SRES_COLUMN("id", "MEMORY", SRES_CELL_NUMBER,
		    "the id of a memory domain"),
	SRES_COLUMN("cpus", "CPUS", SRES_CELL_TEXT,
		    "that share its controllers"),
	SRES_COLUMN("step_bytes_per_second", "STEPS", SRES_CELL_RATE,
		    "what the steps shown moved there, over the interval"),
	SRES_COLUMN("bytes_per_second", "CAPACITY", SRES_CELL_RATE,
		    "what it can move"),
	{ 0 },
};

static const sres_table_t memory_table = { "Memory domains", memory_columns };

/* traffic has an element for each step; those not shown are all zeros. */
static void _add_memory_domains(const sres_snapshot_t *snapshot,
				const sres_traffic_t *traffic,
				json_object *rows)
{
	sres_vec_for_each (memory, &snapshot->hardware.memory_domains) {
		json_object *row = sres_row_add(&memory_table, rows);
		uint64_t rate = SRES_UNKNOWN;

		for (size_t i = 0; i < snapshot->steps.count; i++)
			sres_vec_for_each (domain, &traffic[i].domains)
				if (!domain->is_l3 &&
				    (domain->id == memory->id))
					sres_figure_add(
						&rate,
						sres_figure_rate(
							sres_traffic_sums(
								&traffic[i],
								domain)
								.bytes,
							traffic[i].latest -
								traffic[i]
									.start));
		sres_json_put_u64(row, "id", memory->id);
		sres_json_put_bitset(row, "cpus", &memory->cpus);
		sres_figure_put(row, "step_bytes_per_second", rate);
		if (snapshot->nodes.count &&
		    snapshot->nodes.at->memory_bandwidth)
			sres_json_put_u64(row, "bytes_per_second",
					  snapshot->nodes.at->memory_bandwidth);
	}
}

static void _put_observed(json_object *row, const sres_snapshot_t *snapshot,
			  const sres_snapshot_step_t *step,
			  const sres_traffic_t *traffic)
{
	sres_usage_t usage = { .domain_bandwidth_bytes_per_second =
				       sres_snapshot_domain_bandwidth(
					       snapshot) };
	sres_observed_t observed;

	sres_traffic_describe(traffic, &usage);
	observed = sres_observe(step->would_get, &usage);
	sres_json_put_string(row, "used_more", observed.used_more);
	sres_row_put_and_free(row, "would_get", observed.would_get);
	sres_fields_free(sres_usage_fields, &usage);
}

static void _add_step(const sres_snapshot_t *snapshot,
		      const sres_snapshot_step_t *step, sres_traffic_t *traffic,
		      json_object *rows)
{
	json_object *row = sres_row_add(&steps_table, rows);
	sres_traffic_sums_t sums = sres_traffic_sums(traffic, NULL);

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

	sres_json_put_string(row, "asked", step->asked);
	sres_row_put_given(row, step->given);
	_put_observed(row, snapshot, step, traffic);
	sres_traffic_since_mkdir(traffic);
	sres_figure_put(row, "memory_bytes",
			sres_traffic_sums(traffic, NULL).bytes);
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
		       json_object *answer)
{
	json_object *rows = sres_json_put_array(answer, "steps");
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
	for (size_t i = 0; i < snapshot->steps.count; i++)
		sres_traffic_sample(&traffic[i], sres_clock_ns());
	_add_memory_domains(snapshot, traffic,
			    sres_json_put_array(answer, "memory_domains"));
	for (size_t i = 0; i < snapshot->steps.count; i++) {
		if (!_is_wanted(jobs, snapshot->steps.at[i].record))
			continue;
		_add_step(snapshot, &snapshot->steps.at[i], &traffic[i], rows);
		sres_traffic_free(&traffic[i]);
	}
	free(traffic);
	return measured;
}

static void _add_nodes(const sres_snapshot_t *snapshot, json_object *rows)
{
	sres_vec_for_each (node, &snapshot->nodes)
		sres_row_add_struct(&nodes_table, rows, node);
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
	if (sres_json_length(steps))
		sres_table_print_section(
			&memory_table,
			sres_json_array(answer, "memory_domains"));
	sres_table_print_section(&ways_table, sres_json_array(answer, "ways"));
}

static int _show(const sres_args_t *args, const sres_job_ids_t *jobs,
		 unsigned seconds, bool watch)
{
	sres_snapshot_t snapshot = { 0 };
	json_object *answer;
	sres_error_t err;
	bool waited;

	if (sres_snapshot_take(&snapshot, &err)) {
		sres_snapshot_free(&snapshot);
		return sres_print_error("%s", err.text);
	}
	answer = json_object_new_object();
	sres_json_put_bool(answer, "resctrl", snapshot.groups.count);
	sres_json_put_bool(answer, "disabled", snapshot.disabled);
	_add_nodes(&snapshot, sres_json_put_array(answer, "nodes"));
	waited = _add_steps(&snapshot, jobs, seconds, answer);
	_status_ways(&snapshot, sres_json_put_array(answer, "ways"));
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
	.example = "--job=4711 --watch",
	.flags = {
		{ "job", "JOB[.STEP],...", "only these jobs, arrays or steps" },
		{ "watch", NULL,
		  "show it again and again; as JSON, a line each time" },
		{ "interval", "SECONDS",
		  "to measure bandwidth over (default: 1, or 2 with --watch)" },
		SRES_FLAG_JSON,
	},
	.tables = { &nodes_table, &steps_table, &memory_table, &ways_table },
	.run = _run,
};
