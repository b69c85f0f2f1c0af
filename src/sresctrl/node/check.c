/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl check: whether a configuration is valid on this node. */

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/config/config.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/mount.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/node/node.h"

static const sres_field_t file_columns[] = {
	SRES_COLUMN("valid", "Valid", SRES_CELL_TEXT,
		    "whether slurmd would take it here"),
	SRES_JSON_ONLY("error"),
	SRES_JSON_ONLY("notices"),
	SRES_COLUMN("file", "File", SRES_CELL_TEXT, "null if there is none"),
	SRES_COLUMN("hash", "Hash", SRES_CELL_TEXT, "of its text"),
	SRES_COLUMN("node", "Node", SRES_CELL_TEXT,
		    "whose overrides are applied"),
	SRES_COLUMN("mode", "mode", SRES_CELL_TEXT,
		    "this and the next are its settings"),
	SRES_COLUMN("max_private_cache", "max_private_cache", SRES_CELL_TEXT,
		    "the most that a job may reserve"),
	SRES_COLUMN("min_shared_cache", "min_shared_cache", SRES_CELL_TEXT,
		    "what is never reserved"),
	SRES_COLUMN("domain_bandwidth", "domain_bandwidth", SRES_CELL_RATE,
		    "what an L3 can move, set or measured"),
	SRES_COLUMN("memory_bandwidth", "memory_bandwidth", SRES_CELL_RATE,
		    "the same for a memory domain"),
	SRES_COLUMN("measure_bandwidth", "measure_bandwidth", SRES_CELL_TEXT,
		    "whether the node measures them"),
	SRES_COLUMN("mount_options", "mount_options", SRES_CELL_TEXT,
		    "for resctrl"),
	SRES_COLUMN("usage_log", "usage_log", SRES_CELL_TEXT,
		    "where steps are recorded"),
	SRES_COLUMN("sample_seconds", "sample_interval (s)", SRES_CELL_TEXT,
		    "between readings of the counters"),
	SRES_COLUMN("rules", "Rules", SRES_CELL_TEXT, "how many the file has"),
	{ 0 },
};

static const sres_field_t class_columns[] = {
	SRES_COLUMN("name", "CLASS", SRES_CELL_TEXT, "its name"),
	SRES_COLUMN("available", "HERE", SRES_CELL_TEXT,
		    "a job on this node can get it"),
	SRES_COLUMN("selectable", "ALLOW", SRES_CELL_TEXT,
		    "some may pick it with class="),
	SRES_COLUMN("pooled", "POOLED", SRES_CELL_TEXT,
		    "its jobs share one group"),
	SRES_COLUMN("standing", "STANDS", SRES_CELL_TEXT,
		    "it always takes a control group here"),
	SRES_COLUMN("limits", "LIMITS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "as --resctrl spells them"),
	SRES_JSON_ONLY("schemata"),
	SRES_COLUMN("only_on_sockets_with", "ONLY WITH", SRES_CELL_TEXT,
		    "the classes that turn its ceilings on"),
	SRES_JSON_ONLY("cpu_freq"),
	SRES_JSON_ONLY("gpu_freq"),
	{ 0 },
};

static const sres_table_t file_table = { "The file", file_columns };
static const sres_table_t class_table = { "Classes", class_columns };

static void _put_class(json_object *rows, const sres_config_class_t *entry,
		       const sres_settings_t *settings,
		       const sres_hardware_t *hardware)
{
	const sres_class_t *class = &entry->class;
	json_object *row = sres_row_add(&class_table, rows);
	bool available = sres_settings_class(settings, class->name);
	char *limits = sres_limits_format(&class->limits);

	if (class->need_bandwidth.unit)
		sres_append(&limits, "%sneed_bandwidth=%s", limits ? "," : "",
			    sres_amount_word(class->need_bandwidth).text);
	if (class->schemata)
		sres_append(&limits, "%sschemata", limits ? "," : "");
	sres_json_put_string(row, "name", class->name);
	sres_json_put_bool(row, "available", available);
	sres_json_put_bool(row, "selectable", entry->selectable);
	sres_json_put_bool(row, "pooled", class->pooled);
	sres_json_put_bool(
		row, "standing",
		available && sres_class_has_standing_group(class, hardware));
	sres_json_put_string(row, "limits", limits ? limits : "");
	sres_json_put_string(row, "schemata", class->schemata);
	sres_json_put_names(row, "only_on_sockets_with",
			    &class->only_on_sockets_with);
	sres_json_put_string(row, "cpu_freq", class->cpu_freq);
	sres_json_put_string(row, "gpu_freq", class->gpu_freq);
	free(limits);
}

static void _put_settings(json_object *answer, const sres_node_config_t *config,
			  const sres_hardware_t *hardware)
{
	const sres_settings_t *settings = &config->settings;
	json_object *rows = sres_json_put_array(answer, "classes");

	sres_json_put_string(answer, "file", settings->config_path);
	sres_json_put_string(answer, "hash", settings->config_hash);
	sres_json_put_string(answer, "node", settings->node);
	sres_json_put_string(answer, "mode", sres_mode_names[settings->mode]);
	sres_json_put_string(
		answer, "max_private_cache",
		sres_amount_word(settings->max_private_cache).text);
	sres_json_put_string(answer, "min_shared_cache",
			     sres_amount_word(settings->min_shared_cache).text);
	if (settings->domain_bandwidth)
		sres_json_put_u64(answer, "domain_bandwidth",
				  settings->domain_bandwidth);
	if (settings->memory_bandwidth)
		sres_json_put_u64(answer, "memory_bandwidth",
				  settings->memory_bandwidth);
	sres_json_put_bool(answer, "measure_bandwidth",
			   settings->measure_bandwidth);
	sres_json_put_string(answer, "mount_options", settings->mount_options);
	sres_json_put_string(answer, "usage_log", settings->usage_log);
	sres_json_put_u64(answer, "sample_seconds", settings->sample_seconds);
	sres_json_put_u64(answer, "rules", config->file->rules.count);
	sres_vec_for_each (class, &config->file->classes)
		_put_class(rows, class, settings, hardware);
}

/* Notes a missing file, and a mount that is absent or lacks an option. */
static void _check_file_and_mount(const sres_node_config_t *config,
				  sres_notices_t *notices)
{
	sres_mount_t mount;

	if (!config->file->path)
		sres_notice(
			notices, SRES_NOTICE_INFO,
			"there is no " SRES_CONFIG_NAME
			", so steps are measured, and limited only if they ask");
	sres_mount_probe(&mount, NULL);
	if (mount.supported && !mount.mounted)
		sres_notice(
			notices, SRES_NOTICE_WARNING,
			"resctrl is not mounted, so the file is not checked against the hardware; see \"sresctrl info\"");
	else if (mount.mounted)
		sres_mount_compare(&mount, config->settings.mount_options);
	sres_mount_free(&mount);
}

/* A copy of another node's files lacks such directories anyway. */
static void _check_usage_log(const sres_node_config_t *config,
			     sres_notices_t *notices)
{
	const sres_settings_t *settings = &config->settings;
	char *path = sres_strdup(settings->usage_log);
	const char *directory = path ? dirname(path) : NULL;

	if (directory && !*sres_prefix() &&
	    !sres_file_exists("%s/", directory) && (errno != EACCES))
		sres_notice(
			notices, SRES_NOTICE_WARNING,
			"%s:%d: usage_log: the directory %s is missing, so no step can be logged",
			settings->config_path,
			sres_settings_line(settings, "usage_log"), directory);
	free(path);
}

static int _run(const sres_args_t *args)
{
	const char *path = args->operand_count ? args->operands[0] : NULL;
	json_object *answer = sres_row_new(&file_table);
	sres_hardware_t hardware = { 0 };
	sres_notices_t notices = { 0 };
	sres_error_t err;
	sres_node_config_t config;
	bool valid;

	valid = !sres_node_config_load(args, path, &config, &notices, &err) &&
		!sres_node_hardware_read(&config, &hardware, &err) &&
		!sres_settings_check(config.file, &config.settings, &hardware,
				     &notices, &err);
	if (valid)
		sres_devices_check(args, &config, &hardware, &notices);
	/* Others cannot tell whether slurmd may write to resctrl. */
	if (valid && !*sres_prefix() && !geteuid() &&
	    sres_fitness_check(&config.settings, &hardware, &err))
		sres_notice(&notices, SRES_NOTICE_WARNING,
			    "this node cannot hold the file now: %s", err.text);
	if (config.file) {
		_check_file_and_mount(&config, &notices);
		_check_usage_log(&config, &notices);
		_put_settings(answer, &config, &hardware);
	}
	sres_json_put_bool(answer, "valid", valid);
	sres_json_put_string(answer, "error", valid ? NULL : err.text);
	sres_put_notices(answer, "notices", &notices);
	if (args->json) {
		sres_print_json(answer);
	} else if (valid) {
		sres_row_print(&file_table, answer);
		sres_table_print_section(&class_table,
					 sres_json_array(answer, "classes"));
	}
	if (!args->json)
		sres_print_notices(&notices);
	if (!valid)
		sres_print_error("%s", err.text);
	json_object_put(answer);
	sres_notices_free(&notices);
	sres_hardware_free(&hardware);
	sres_node_config_free(&config);
	return valid ? SRES_EXIT_OK : SRES_EXIT_FAILURE;
}

const sres_command_t sres_check_command = {
	.name = "check",
	.summary = "validate a resctrl.yaml against this node",
	.example = "new.yaml",
	.operands = "[FILE]",
	.max_operands = 1,
	.flags = { SRES_FLAG_JSON, SRES_FLAG_ROOT, SRES_FLAG_NODE },
	.tables = { &file_table, &class_table },
	.run = _run,
};
