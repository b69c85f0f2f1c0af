/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl info: what this node offers, and how it is laid out. */

#include <stdio.h>
#include <string.h>

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/devices.h"
#include "src/sresctrl/common/node_config.h"
#include "src/sresctrl/info_problems.h"

static const sres_column_t node_columns[] = {
	{ "node", "Node", SRES_CELL_TEXT, "its name in Slurm" },
	{ "cpus", "CPUs", SRES_CELL_TEXT, "those that are online" },
	{ "sockets", "Sockets", SRES_CELL_TEXT, "how many" },
	{ "supported", NULL, SRES_CELL_TEXT, "the kernel has resctrl" },
	{ "mounted", "resctrl mounted", SRES_CELL_TEXT,
	  "at " SRES_MOUNT_POINT },
	{ "mount_options", "Mount options", SRES_CELL_TEXT, "in force now" },
	{ "control_groups", "Control groups", SRES_CELL_TEXT,
	  "how many fit beside the root" },
	{ "control_groups_free", "  free", SRES_CELL_TEXT, "of those, unused" },
	{ "bandwidth_scope", "Bandwidth limits", SRES_CELL_TEXT,
	  "per core, or per group" },
	{ "monitoring_ids", "Monitoring ids", SRES_CELL_TEXT,
	  "each group takes one" },
	{ "events", "Counters", SRES_CELL_TEXT, "what the hardware measures" },
	{ 0 },
};

static const sres_column_t resource_columns[] = {
	{ "name", "RESOURCE", SRES_CELL_TEXT, "as in a schemata" },
	{ "domains", "DOMAINS", SRES_CELL_NUMBER, "how many there are" },
	{ "domain_ids", NULL, SRES_CELL_TEXT, "their ids" },
	{ "ids", "IDS", SRES_CELL_NUMBER,
	  "the fewest of these caps the groups" },
	{ "unit", "UNIT", SRES_CELL_TEXT, "of the next three" },
	{ "min", "MIN", SRES_CELL_NUMBER, "the least that a group can have" },
	{ "max", "MAX", SRES_CELL_NUMBER, "the most, which is no limit" },
	{ "step", "STEP", SRES_CELL_NUMBER, "between one value and the next" },
	{ "way_bytes", "WAY", SRES_CELL_BYTES, "one way of the first domain" },
	{ "mask", "MASK", SRES_CELL_TEXT, "of all ways" },
	{ "io_mask", "I/O", SRES_CELL_TEXT, "the ways that devices fill too" },
	{ "sparse", "GAPS", SRES_CELL_TEXT, "whether a mask may have them" },
	{ 0 },
};

static const sres_column_t domain_columns[] = {
	{ "id", "DOMAIN", SRES_CELL_NUMBER, "the id of a last-level cache" },
	{ "socket", "SOCKET", SRES_CELL_NUMBER, "counted from 0" },
	{ "bytes", "CACHE", SRES_CELL_BYTES, "its size" },
	{ "cpus", "CPUS", SRES_CELL_TEXT, "that share it" },
	{ 0 },
};

static const sres_column_t group_columns[] = {
	{ "name", "GROUP", SRES_CELL_TEXT, "a control group; / is the root" },
	{ "owner", "OWNER", SRES_CELL_TEXT, "kernel, slurm or other" },
	{ "monitors", "MONITORS", SRES_CELL_NUMBER, "monitoring groups in it" },
	{ "schemata", NULL, SRES_CELL_TEXT, "its values" },
	{ 0 },
};

static const sres_table_t node_table = { "the node", node_columns };
static const sres_table_t resource_table = { "resources", resource_columns };
static const sres_table_t domain_table = { "domains", domain_columns };
static const sres_table_t group_table = { "groups", group_columns };

typedef struct {
	sres_mount_t mount;
	sres_hardware_t hardware;
	sres_groups_t groups;
	sres_node_config_t local; /* empty if its file is bad */
	sres_names_t others; /* the groups that are not ours */
} findings_t;

static void _put_cache(json_object *row, const sres_resource_t *cache)
{
	uint64_t way = sres_ways_bytes(cache, cache->domains.at, 1);

	sres_json_put_string(row, "unit", "way");
	sres_json_put_u64(row, "min", cache->min_ways);
	sres_json_put_u64(row, "max", sres_ways_count(cache->full_mask));
	sres_json_put_u64(row, "step", 1);
	if (way)
		sres_json_put_u64(row, "way_bytes", way);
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
	sres_json_put_u64(row, "step", resource->step);
}

static void _put_domains(json_object *rows, const sres_hardware_t *hardware)
{
	sres_vec_for_each (domain, sres_l3_domains(hardware)) {
		json_object *row = sres_row_add(&domain_table, rows);

		sres_json_put_u64(row, "id", domain->id);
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

static void _put_groups(json_object *rows, findings_t *found)
{
	sres_vec_for_each (group, &found->groups) {
		json_object *row = sres_row_add(&group_table, rows);
		char *schemata =
			sres_schemata_format(&found->hardware, group->values);
		const char *owner = *group->name ? "slurm" : "kernel";

		if (*group->name &&
		    !sres_node_config_owns(&found->local, group->name)) {
			owner = "other";
			sres_names_add(&found->others, group->name);
		}
		sres_json_put_string(row, "name",
				     sres_group_label(group->name));
		sres_json_put_string(row, "owner", owner);
		sres_json_put_u64(row, "monitors", group->monitors);
		sres_json_put_string(row, "schemata", sres_trim(schemata));
		free(schemata);
	}
}

static void _put_node(json_object *answer, const sres_args_t *args,
		      const findings_t *found)
{
	const sres_hardware_t *hardware = &found->hardware;
	int used = SRES_MAX((int) found->groups.count - 1, 0);
	char *node = sres_node_name(args);

	sres_json_put_string(answer, "node", node);
	free(node);
	if (hardware->sockets.count) {
		sres_json_put_bitset(answer, "cpus", &hardware->cpus);
		sres_json_put_u64(answer, "sockets", hardware->sockets.count);
	}
	sres_json_put_bool(answer, "supported", found->mount.supported);
	sres_json_put_bool(answer, "mounted", found->mount.mounted);
	if (!found->mount.mounted)
		return;
	sres_json_put_string(answer, "mount_options", found->mount.options);
	sres_json_put_u64(answer, "control_groups", hardware->control_groups);
	sres_json_put_u64(answer, "control_groups_free",
			  SRES_MAX(hardware->control_groups - used, 0));
	if (sres_hardware_mb(hardware))
		sres_json_put_string(answer, "bandwidth_scope",
				     hardware->budgets_group ? "per group" :
							       "per core");
	sres_json_put_u64(answer, "monitoring_ids", hardware->num_rmids);
	sres_json_put_names(answer, "events", &hardware->events);
}

static void _print_rows(const sres_table_t *table, json_object *answer)
{
	json_object *rows = json_object_object_get(answer, table->title);

	if (sres_json_length(rows))
		putchar('\n');
	sres_table_print(table, rows);
}

static void _print(json_object *answer)
{
	json_object *problems = json_object_object_get(answer, "problems");

	sres_row_print(&node_table, answer);
	_print_rows(&resource_table, answer);
	_print_rows(&domain_table, answer);
	_print_rows(&group_table, answer);
	_print_rows(&sres_cpufreq_table, answer);
	_print_rows(&sres_gpu_table, answer);
	for (size_t i = 0; i < sres_json_length(problems); i++) {
		putchar('\n');
		sres_row_print(&sres_problem_table,
			       json_object_array_get_idx(problems, i));
	}
}

static void _answer(const sres_args_t *args, findings_t *found)
{
	json_object *answer = sres_row_new(&node_table), *rows;
	sres_error_t misplaced;
	int rc = sres_mount_probe(args->root, &found->mount, &misplaced);

	_put_node(answer, args, found);
	rows = sres_json_put_array(answer, "resources");
	sres_vec_for_each (resource, &found->hardware.resources)
		_put_resource(rows, resource);
	_put_domains(sres_json_put_array(answer, "domains"), &found->hardware);
	_put_groups(sres_json_put_array(answer, "groups"), found);
	sres_devices_put(args, &found->hardware, answer);
	rows = sres_json_put_array(answer, "problems");
	if (rc)
		sres_problem_add(rows, "mounted_elsewhere",
				 "mount it at " SRES_MOUNT_POINT, "%s",
				 misplaced.text);
	else
		sres_problems_find(args->root, &found->mount, &found->hardware,
				   &found->others, rows);
	if (args->json)
		sres_print_json(answer);
	else
		_print(answer);
	json_object_put(answer);
}

static int _run(const sres_args_t *args)
{
	findings_t found = { 0 };
	int status = SRES_EXIT_OK;
	sres_error_t err;

	/* The file only says whose groups are; "check" tells its faults. */
	sres_node_config_load(args, NULL, &found.local, NULL, NULL);
	if (sres_hardware_read(args->root, &found.hardware, &err) ||
	    (found.hardware.slots &&
	     sres_fs_read_groups(args->root, &found.hardware, &found.groups,
				 &err)))
		status = sres_print_error("%s", err.text);
	else
		_answer(args, &found);
	sres_mount_free(&found.mount);
	sres_hardware_free(&found.hardware);
	sres_groups_free(&found.groups);
	sres_node_config_free(&found.local);
	sres_names_free(&found.others);
	return status;
}

const sres_command_t sres_info_command = {
	.name = "info",
	.summary = "show what this node offers, or why it offers nothing",
	.flags =
		(const sres_flag_t[]) {
			SRES_FLAG_JSON, SRES_FLAG_ROOT, SRES_FLAG_NODE, { 0 } },
	.tables = (const sres_table_t *const[]) { &node_table, &resource_table,
						  &domain_table, &group_table,
						  &sres_cpufreq_table,
						  &sres_gpu_table,
						  &sres_problem_table, NULL },
	.run = _run,
};
