/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl info: what this node offers, and its lines for slurm.conf. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/node/node.h"

/* sresctrl info --slurm-conf: a node's lines for scheduling by bandwidth. */

/* Returns SRES_EXIT_*. */
static int _print_slurm_conf(const sres_args_t *args)
{
	sres_error_t err;
	uint64_t count;
	char *node;

	if (args->json)
		return sres_usage_error(args, "--slurm-conf has no JSON form");
	if (sres_node_count_mem_bw(args, &count, &err))
		return sres_print_error("%s", err.text);
	node = sres_node_name(args);
	printf("GresTypes=" SRES_GRES "\nJobSubmitPlugins=resctrl\n"
	       "NodeName=%s Gres=" SRES_GRES ":%" PRIu64 "\n",
	       node, count);
	free(node);
	return SRES_EXIT_OK;
}

/* sresctrl info: what this node offers, and how it is laid out. */

static const sres_field_t node_columns[] = {
	SRES_COLUMN("node", "Node", SRES_CELL_TEXT, "its name in Slurm"),
	SRES_COLUMN("cpus", "CPUs", SRES_CELL_TEXT, "those that are online"),
	SRES_COLUMN("sockets", "Sockets", SRES_CELL_TEXT, "how many"),
	SRES_JSON_ONLY("supported"),
	SRES_COLUMN("mounted", "resctrl mounted", SRES_CELL_TEXT,
		    "at " SRES_MOUNT_POINT),
	SRES_COLUMN("mount_options", "Mount options", SRES_CELL_TEXT,
		    "in force now"),
	SRES_COLUMN("control_groups", "Control groups", SRES_CELL_TEXT,
		    "how many fit beside the root"),
	SRES_COLUMN("control_groups_free", "  free", SRES_CELL_TEXT,
		    "of those, unused"),
	SRES_COLUMN("bandwidth_scope", "Bandwidth limits", SRES_CELL_TEXT,
		    "per core, or per group"),
	SRES_COLUMN("soft_ceilings", "  soft", SRES_CELL_TEXT,
		    "they may hold only while memory is contended"),
	SRES_COLUMN("monitoring_ids", "Monitoring ids", SRES_CELL_TEXT,
		    "each group takes one"),
	SRES_COLUMN("events", "Counters", SRES_CELL_TEXT,
		    "what the hardware measures"),
	SRES_COLUMN(
		"counter_mode", "  kept", SRES_CELL_TEXT,
		"per id, in a pool (AMD), or assigned to groups (mbm_event)"),
	SRES_COLUMN("remote_traffic", "  remote traffic", SRES_CELL_TEXT,
		    "whether they tell it from the rest"),
	SRES_COLUMN("write_backs", "  write-backs", SRES_CELL_TEXT,
		    "whether traffic includes them; known only on AMD"),
	SRES_COLUMN("measured_steps", "Steps measured", SRES_CELL_TEXT,
		    "how many more can be at once, as far as ids go"),
	{ 0 },
};

static const sres_field_t resource_columns[] = {
	SRES_COLUMN("name", "RESOURCE", SRES_CELL_TEXT, "as in a schemata"),
	SRES_COLUMN("domains", "DOMAINS", SRES_CELL_NUMBER,
		    "how many there are"),
	SRES_JSON_ONLY("domain_ids"),
	SRES_COLUMN("ids", "IDS", SRES_CELL_NUMBER,
		    "the fewest of these caps the groups"),
	SRES_COLUMN("unit", "UNIT", SRES_CELL_TEXT, "of the next three"),
	SRES_COLUMN("min", "MIN", SRES_CELL_NUMBER,
		    "the least that a group can have"),
	SRES_COLUMN("max", "MAX", SRES_CELL_NUMBER,
		    "the most, which is no limit"),
	SRES_COLUMN("step", "STEP", SRES_CELL_NUMBER,
		    "between one value and the next"),
	SRES_COLUMN("way_bytes", "WAY", SRES_CELL_BYTES,
		    "one way of the first domain"),
	SRES_COLUMN("mask", "MASK", SRES_CELL_TEXT, "of all ways"),
	SRES_COLUMN("io_mask", "I/O", SRES_CELL_TEXT,
		    "the ways that devices fill too"),
	SRES_COLUMN("sparse", "GAPS", SRES_CELL_TEXT,
		    "whether a mask may have them"),
	{ 0 },
};

#define BANDWIDTH_COLUMNS \
	SRES_COLUMN("bytes_per_second", "BANDWIDTH", SRES_CELL_RATE, \
		    "the most that it can move"), \
		SRES_COLUMN("source", "SOURCE", SRES_CELL_TEXT, \
			    "of that figure: measured or configured")

static const sres_field_t domain_columns[] = {
	SRES_COLUMN("id", "DOMAIN", SRES_CELL_NUMBER,
		    "the id of a last-level cache"),
	SRES_COLUMN("socket", "SOCKET", SRES_CELL_NUMBER, "counted from 0"),
	SRES_COLUMN("bytes", "CACHE", SRES_CELL_BYTES, "its size"),
	SRES_COLUMN("cpus", "CPUS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "that share it"),
	SRES_COLUMN("snc_nodes", "SNC NODES",
		    SRES_CELL_NUMBER | SRES_CELL_OPTIONAL,
		    "NUMA nodes that each have an equal part of it"),
	SRES_COLUMN("counters_free", "FREE COUNTERS",
		    SRES_CELL_NUMBER | SRES_CELL_OPTIONAL,
		    "assignable ones; a step takes two"),
	BANDWIDTH_COLUMNS,
	{ 0 },
};

static const sres_field_t memory_columns[] = {
	SRES_COLUMN("id", "MEMORY DOMAIN", SRES_CELL_NUMBER,
		    "the id of its first NUMA node"),
	SRES_COLUMN("cpus", "CPUS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "that share its memory controllers"),
	BANDWIDTH_COLUMNS,
	{ 0 },
};

static const sres_field_t group_columns[] = {
	SRES_COLUMN("name", "GROUP", SRES_CELL_TEXT,
		    "a control group; / is the root"),
	SRES_COLUMN("owner", "OWNER", SRES_CELL_TEXT, "kernel, slurm or other"),
	SRES_COLUMN("monitors", "MONITORS", SRES_CELL_NUMBER,
		    "monitoring groups in it"),
	SRES_JSON_ONLY("schemata"),
	{ 0 },
};

static const sres_table_t node_table = { "the node", node_columns };
static const sres_table_t resource_table = { "resources", resource_columns };
static const sres_table_t domain_table = { "domains", domain_columns };
static const sres_table_t memory_table = { "memory_domains", memory_columns };
static const sres_table_t group_table = { "groups", group_columns };

typedef struct {
	sres_mount_t mount;
	sres_hardware_t hardware;
	sres_groups_t groups;
	sres_node_config_t config; /* empty if its file is bad */
	sres_names_t foreign_groups; /* control groups that are not ours */
} node_info_t;

static void _put_cache(json_object *row, const sres_resource_t *cache)
{
	uint64_t way_bytes = sres_ways_bytes(cache, cache->domains.at, 1);

	sres_json_put_string(row, "unit", "way");
	sres_json_put_u64(row, "min", cache->min_ways);
	sres_json_put_u64(row, "max", sres_ways_count(cache->full_mask));
	sres_json_put_u64(row, "step", 1);
	if (way_bytes)
		sres_json_put_u64(row, "way_bytes", way_bytes);
	sres_json_put_mask(row, "mask", cache->full_mask);
	sres_json_put_mask(row, "io_mask", cache->io_mask);
	sres_json_put_bool(row, "sparse", cache->sparse);
}

static void _put_resource(json_object *rows, const sres_resource_t *resource)
{
	static const char *const units[] = {
		[SRES_BANDWIDTH_PERCENT] = "percent",
		[SRES_BANDWIDTH_EIGHTH_GBPS] = "GB/s / 8",
		[SRES_BANDWIDTH_MIBPS] = "MiB/s",
	};
	json_object *row = sres_row_add(&resource_table, rows);
	json_object *ids = sres_json_put_array(row, "domain_ids");

	sres_json_put_string(row, "name", resource->name);
	sres_json_put_u64(row, "domains", resource->domains.count);
	sres_vec_for_each (domain, &resource->domains)
		sres_json_put_u64(ids, NULL, domain->id);
	if (resource->num_closids)
		sres_json_put_u64(row, "ids", resource->num_closids);
	if (resource->kind == SRES_RESOURCE_CACHE)
		_put_cache(row, resource);
	if (resource->kind != SRES_RESOURCE_BANDWIDTH)
		return;
	sres_json_put_string(row, "unit", units[resource->unit]);
	sres_json_put_u64(row, "min", resource->min_value);
	sres_json_put_u64(row, "max", resource->max_value);
	sres_json_put_u64(row, "step", resource->granularity);
}

static void _put_bandwidth(json_object *row, uint64_t rate, bool configured)
{
	if (!rate)
		return;
	sres_json_put_u64(row, "bytes_per_second", rate);
	sres_json_put_string(row, "source",
			     configured ? "configured" : "measured");
}

static void _put_memory_domains(json_object *rows, const node_info_t *info)
{
	sres_vec_for_each (domain, &info->hardware.memory_domains) {
		json_object *row = sres_row_add(&memory_table, rows);

		sres_json_put_u64(row, "id", domain->id);
		sres_json_put_bitset(row, "cpus", &domain->cpus);
		_put_bandwidth(row, info->config.settings.memory_bandwidth,
			       info->config.has_memory_bandwidth);
	}
}

static void _put_domains(json_object *rows, const node_info_t *info)
{
	const sres_hardware_t *hardware = &info->hardware;
	sres_vec_for_each (domain, sres_l3_domains(hardware)) {
		json_object *row = sres_row_add(&domain_table, rows);
		int counters = sres_counters_available(hardware, domain->id);

		sres_json_put_u64(row, "id", domain->id);
		_put_bandwidth(row, info->config.settings.domain_bandwidth,
			       info->config.has_domain_bandwidth);
		if (counters >= 0)
			sres_json_put_u64(row, "counters_free", counters);
		if (domain->snc_nodes.count)
			sres_json_put_u64(row, "snc_nodes",
					  domain->snc_nodes.count);
		if (domain->bytes)
			sres_json_put_u64(row, "bytes", domain->bytes);
		if (sres_bitset_empty(&domain->cpus))
			continue;
		sres_json_put_bitset(row, "cpus", &domain->cpus);
		for (size_t i = 0; i < hardware->sockets.count; i++)
			if (sres_bitset_within(&domain->cpus,
					       &hardware->sockets.at[i]))
				sres_json_put_u64(row, "socket", i);
	}
}

static void _put_groups(json_object *rows, node_info_t *info)
{
	sres_vec_for_each (group, &info->groups) {
		json_object *row = sres_row_add(&group_table, rows);
		char *schemata =
			sres_schemata_format(&info->hardware, group->values);
		const char *owner = *group->name ? "slurm" : "kernel";

		if (*group->name &&
		    !sres_node_owns_group(&info->config.settings,
					  group->name)) {
			owner = "other";
			sres_names_add(&info->foreign_groups, group->name);
		}
		sres_json_put_string(row, "name",
				     sres_group_label(group->name));
		sres_json_put_string(row, "owner", owner);
		sres_json_put_u64(row, "monitors", group->monitors);
		sres_json_put_string(row, "schemata", sres_trim(schemata));
		free(schemata);
	}
}

static void _put_counters(json_object *answer, const node_info_t *info)
{
	const sres_hardware_t *hardware = &info->hardware;
	int steps = sres_groups_monitors_left(hardware, &info->groups, "");
	const char *mode = hardware->counter_pool ? "in a pool" : "per id";

	sres_json_put_u64(answer, "monitoring_ids", hardware->num_rmids);
	sres_json_put_names(answer, "events", &hardware->events);
	if (!hardware->events.count)
		return;
	sres_json_put_string(answer, "counter_mode",
			     hardware->assigns_counters ? "assigned" : mode);
	sres_json_put_bool(answer, "remote_traffic",
			   sres_counts(hardware, SRES_EVENT_TOTAL) &&
				   sres_counts(hardware, SRES_EVENT_LOCAL) &&
				   !hardware->remote_unknown);
	if (hardware->links_saturate)
		sres_json_put_bool(answer, "write_backs",
				   !hardware->lacks_write_backs);
	/* On MPAM the number depends on the steps' control groups. */
	if (hardware->monitors_per_group < 0)
		sres_json_put_u64(
			answer, "measured_steps",
			hardware->counters_wrong ? 0 : SRES_MAX(steps, 0));
}

static void _put_node(json_object *answer, const sres_args_t *args,
		      const node_info_t *info)
{
	const sres_hardware_t *hardware = &info->hardware;
	int used = SRES_MAX((int) info->groups.count - 1, 0);

	sres_row_put_and_free(answer, "node", sres_node_name(args));
	if (hardware->sockets.count) {
		sres_json_put_bitset(answer, "cpus", &hardware->cpus);
		sres_json_put_u64(answer, "sockets", hardware->sockets.count);
	}
	sres_json_put_bool(answer, "supported", info->mount.supported);
	sres_json_put_bool(answer, "mounted", info->mount.mounted);
	if (!info->mount.mounted)
		return;
	sres_json_put_string(answer, "mount_options", info->mount.options);
	sres_json_put_u64(answer, "control_groups", hardware->control_groups);
	sres_json_put_u64(answer, "control_groups_free",
			  SRES_MAX(hardware->control_groups - used, 0));
	if (sres_hardware_mb(hardware)) {
		sres_json_put_string(answer, "bandwidth_scope",
				     hardware->group_is_budget ? "per group" :
								 "per core");
		sres_json_put_bool(answer, "soft_ceilings",
				   hardware->soft_ceilings);
	}
	_put_counters(answer, info);
}

static void _add_gpu_problems(const sres_args_t *args,
			      sres_problems_t *problems)
{
	sres_notices_t warnings = { 0 };

	sres_devices_check_places(args, &warnings);
	sres_vec_for_each (warning, &warnings)
		sres_problem_add(
			problems, "gres_cores",
			"correct it or leave it out, and restart slurmd; Cores= has Slurm's core numbers",
			"%s", warning->text);
	sres_notices_free(&warnings);
}

static void _print_text(json_object *answer)
{
	static const sres_table_t *const tables[] = {
		&resource_table, &domain_table,	      &memory_table,
		&group_table,	 &sres_cpufreq_table, &sres_gpu_table
	};

	sres_row_print(&node_table, answer);
	for (size_t i = 0; i < SRES_COUNT(tables); i++)
		sres_table_print_section(
			tables[i], sres_json_array(answer, tables[i]->title));
	sres_json_for_each (problem, sres_json_array(answer, "problems")) {
		putchar('\n');
		sres_row_print(&sres_problem_table, problem);
	}
}

static void _show(const sres_args_t *args, node_info_t *info)
{
	json_object *answer = sres_row_new(&node_table), *rows;
	sres_problems_t problems = { 0 };
	sres_error_t mount_error;
	int rc = sres_mount_probe(&info->mount, &mount_error);

	_put_node(answer, args, info);
	rows = sres_json_put_array(answer, "resources");
	sres_vec_for_each (resource, &info->hardware.resources)
		_put_resource(rows, resource);
	_put_domains(sres_json_put_array(answer, "domains"), info);
	_put_memory_domains(sres_json_put_array(answer, "memory_domains"),
			    info);
	_put_groups(sres_json_put_array(answer, "groups"), info);
	sres_devices_put(args, &info->hardware, answer);

	if (rc)
		sres_problem_add(&problems, "mounted_elsewhere",
				 "mount it at " SRES_MOUNT_POINT, "%s",
				 mount_error.text);
	else
		sres_problems_find(&info->mount, &info->hardware,
				   &info->foreign_groups, &problems);
	_add_gpu_problems(args, &problems);
	rows = sres_json_put_array(answer, "problems");
	sres_vec_for_each (problem, &problems) {
		sres_row_add_struct(&sres_problem_table, rows, problem);
		sres_fields_free(sres_problem_table.columns, problem);
	}
	sres_vec_free(&problems);
	if (args->json)
		sres_print_json(answer);
	else
		_print_text(answer);
	json_object_put(answer);
}

static int _run(const sres_args_t *args)
{
	node_info_t info = { 0 };
	int status = SRES_EXIT_OK;
	sres_error_t err;

	if (sres_flag(args, "save"))
		return sres_info_save(args, sres_flag(args, "save"));
	if (sres_flag(args, "slurm-conf"))
		return _print_slurm_conf(args);

	if (sres_node_config_load(args, NULL, &info.config, NULL, &err))
		sres_warning(
			"%s; slurmd may have other groups and figures, from its last good file",
			err.text);
	sres_print_notices(sres_log());
	if (sres_node_hardware_read(&info.config, &info.hardware, &err) ||
	    (info.hardware.slots.count &&
	     sres_fs_read_groups(&info.hardware, &info.groups, &err)))
		status = sres_print_error("%s", err.text);
	else
		_show(args, &info);
	sres_mount_free(&info.mount);
	sres_hardware_free(&info.hardware);
	sres_groups_free(&info.groups);
	sres_node_config_free(&info.config);
	sres_names_free(&info.foreign_groups);
	return status;
}

const sres_command_t sres_info_command = {
	.name = "info",
	.summary = "show what this node offers, or why it offers nothing",
	.example = "--save=/tmp/node1",
	.flags = {
		{ "slurm-conf", NULL, "print its lines for scheduling by bandwidth" },
		{ "save", "DIR", "copy the files that it reads, for --root and bug reports" },
		SRES_FLAG_JSON, SRES_FLAG_ROOT, SRES_FLAG_NODE,
	},
	.tables = { &node_table, &resource_table, &domain_table, &memory_table, &group_table,
		    &sres_cpufreq_table, &sres_gpu_table, &sres_problem_table },
	.run = _run,
};
