/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding and reading the files of the usage log. */

#include "src/sresctrl/history_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/base/json_lines.h"
#include "src/resctrl/ledger/records.h"
#include "src/resctrl/usage/log.h"
#include "src/sresctrl/common/node_config.h"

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

		/* After a rotation, the log is absent until a step ends. */
		if ((files->count == before) || sres_file_exists("%s", path))
			sres_names_add(files, path);
	}
	sres_node_config_free(&config);
	return status;
}

extern int sres_history_find_files(const sres_args_t *args,
				   const sres_names_t *nodes,
				   sres_names_t *files, sres_notices_t *notices)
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

static int _scan_file(const char *path,
		      void (*visit)(void *context, json_object *record),
		      void *context, uint64_t *skipped, sres_notices_t *notices)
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

extern int sres_history_scan(const sres_names_t *files,
			     void (*visit)(void *context, json_object *record),
			     void *context, uint64_t *skipped,
			     sres_notices_t *notices)
{
	sres_vec_for_each (path, files)
		if (_scan_file(*path, visit, context, skipped, notices))
			return SRES_EXIT_FAILURE;
	return SRES_EXIT_OK;
}
