/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl setup: the lines that a running cluster's configuration lacks. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/plugins/task/resctrl/live_symbol.h"
#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/child.h"
#include "src/sresctrl/node/node.h"

#define OUR_TRES "ic/membw,ic/llc,ic/ib,ic/neighbors,ic/crowded,ic/saturated"

/* scontrol shows these whether slurm.conf has them or not. */
#define DEFAULT_TRES "cpu,mem,energy,node,billing,fs/disk,vmem,pages"

/* job_submit/resctrl charges nothing before this release. */
#define FIRST_SCHEDULING_RELEASE "24.11"

typedef struct {
	sres_names_t config; /* the lines of "scontrol show config" */

	/* What is missing */
	sres_names_t slurm_conf;
	sres_names_t node_gres; /* sentences: NodeName lines cannot be pasted */
	sres_names_t plugstack_conf;

	sres_names_t notes;
	bool complete;
	bool restart; /* the missing lines need more than a reconfigure */
} setup_t;

static const sres_field_t answer_fields[] = {
	SRES_PUBLIC(setup_t, complete, BOOL),
	SRES_PUBLIC_VEC(setup_t, slurm_conf, TEXT),
	SRES_PUBLIC_VEC(setup_t, node_gres, TEXT),
	SRES_PUBLIC_VEC(setup_t, plugstack_conf, TEXT),
	SRES_PUBLIC(setup_t, restart, BOOL),
	SRES_PUBLIC_VEC(setup_t, notes, TEXT),
	{ 0 },
};

/* A plugin may be named with or without its type. */
static bool _is(const char *member, const char *name)
{
	const char *slash = strchr(name, '/');

	return sres_equal(member, name) ||
	       (slash && sres_equal(member, slash + 1));
}

/* The members of a setting that is a list. Slurm has several words for none. */
static void _read_list(const setup_t *setup, const char *key,
		       sres_names_t *list)
{
	sres_names_split(list, sres_slurm_setting(&setup->config, key), ",");
	for (size_t i = list->count; i--;) {
		const char *slash = strchr(list->at[i], '/');

		if (sres_equal(slash ? slash + 1 : list->at[i], "none"))
			sres_names_remove(list, i);
	}
}

static bool _setting_has(const setup_t *setup, const char *key,
			 const char *name)
{
	sres_names_t list = { 0 };
	bool found = false;

	_read_list(setup, key, &list);
	sres_vec_for_each (member, &list)
		found |= _is(*member, name);
	sres_names_free(&list);
	return found;
}

static void _add_line(setup_t *setup, const char *key, const sres_names_t *list)
{
	char *value = sres_names_join(list, ",");

	*sres_vec_push(&setup->slurm_conf) = sres_format("%s=%s", key, value);
	free(value);
}

typedef enum {
	FIRST,
	LAST,
} place_t;

/* Asks for a name at one end of a setting that is a list. */
static void _need_at(setup_t *setup, const char *key, const char *name,
		     place_t place)
{
	sres_names_t list = { 0 }, wanted = { 0 };
	size_t end;

	_read_list(setup, key, &list);
	end = (place == FIRST) ? 0 : (list.count - 1);
	if (!list.count || !_is(list.at[end], name)) {
		if (place == FIRST)
			sres_names_add(&wanted, name);
		sres_vec_for_each (member, &list)
			if (!_is(*member, name))
				sres_names_add(&wanted, *member);
		if (place == LAST)
			sres_names_add(&wanted, name);
		_add_line(setup, key, &wanted);
	}
	sres_names_free(&list);
	sres_names_free(&wanted);
}

/* The same, but a name that is there may stay in any place. */
static void _need(setup_t *setup, const char *key, const char *name,
		  place_t place)
{
	if (!_setting_has(setup, key, name))
		_need_at(setup, key, name, place);
}

static bool _is_before(const setup_t *setup, const char *release)
{
	return strverscmp(sres_slurm_setting(&setup->config, "SLURM_VERSION"),
			  release) < 0;
}

/* The task_resctrl.so that Slurm loads, the first along PluginDir; or NULL. */
static char *_first_task_plugin(const sres_names_t *directories)
{
	sres_vec_for_each (directory, directories)
		if (sres_file_exists("%s/" SRES_LIVE_LIBRARY, *directory))
			return sres_format("%s/" SRES_LIVE_LIBRARY, *directory);
	return NULL;
}

static void _put_our_directory_first(setup_t *setup,
				     const sres_names_t *directories)
{
	char *line = sres_strdup("PluginDir=" SRES_TASK_PLUGINDIR);

	sres_vec_for_each (directory, directories)
		if (!sres_equal(*directory, SRES_TASK_PLUGINDIR))
			sres_append(&line, ":%s", *directory);
	*sres_vec_push(&setup->slurm_conf) = line;
	sres_names_add(
		&setup->notes,
		"Slurm's commands fail on a host that lacks a directory of PluginDir, so install on every host first.");
}

static int _examine_plugin_dir(setup_t *setup, sres_error_t *err)
{
	const char *ours = SRES_TASK_PLUGINDIR "/" SRES_LIVE_LIBRARY;
	sres_names_t directories = { 0 };
	bool foreign;
	char *first;
	int rc = 0;

	sres_names_split(&directories,
			 sres_slurm_setting(&setup->config, "PluginDir"), ":");
	first = _first_task_plugin(&directories);
	if ((foreign = first && sres_task_plugin_is_foreign(first)))
		*sres_vec_push(&setup->notes) = sres_format(
			"With today's PluginDir, task/resctrl is Slurm's own %s, and not ours.",
			first);
	if ((!first || foreign) && sres_file_exists("%s", ours) &&
	    !sres_task_plugin_is_foreign(ours))
		_put_our_directory_first(setup, &directories);
	else if (!first || foreign)
		rc = sres_fail(err, ENOENT,
			       "our %s is not installed on this host", ours);
	sres_names_free(&directories);
	free(first);
	return rc;
}

static void _need_tres(setup_t *setup, const char *wanted)
{
	sres_names_t list = { 0 }, ours = { 0 }, defaults = { 0 };
	size_t before;

	sres_names_split(&ours, wanted, ",");
	sres_names_split(&defaults, DEFAULT_TRES, ",");
	_read_list(setup, "AccountingStorageTRES", &list);
	for (size_t i = list.count; i--;)
		if (sres_names_has(&defaults, list.at[i]))
			sres_names_remove(&list, i);
	before = list.count;
	sres_vec_for_each (name, &ours)
		if (!sres_names_has(&list, *name))
			sres_names_add(&list, *name);
	if (list.count > before)
		_add_line(setup, "AccountingStorageTRES", &list);
	sres_names_free(&list);
	sres_names_free(&ours);
	sres_names_free(&defaults);
}

/* Slurm hands a step's TRES to accounting only if it gathers its usage. */
static void _need_gathering(setup_t *setup)
{
	sres_names_t plugins = { 0 };

	_read_list(setup, "JobAcctGatherType", &plugins);
	if (!plugins.count) {
		_need(setup, "JobAcctGatherType",
		      _setting_has(setup, "ProctrackType", "proctrack/cgroup") ?
			      "jobacct_gather/cgroup" :
			      "jobacct_gather/linux",
		      FIRST);
		sres_names_add(
			&setup->notes,
			"Slurm advises to change JobAcctGatherType only while no step runs.");
	}
	sres_names_free(&plugins);
}

static void _examine_accounting(setup_t *setup, bool scheduling)
{
	/* slurmctld would not start with a TRES and no slurmdbd. */
	if (!_setting_has(setup, "AccountingStorageType",
			  "accounting_storage/slurmdbd")) {
		sres_names_add(
			&setup->notes,
			"This cluster has no slurmdbd, which \"sresctrl job\" and \"sresctrl rank\" need. Limits and \"srun --resctrl=report\" work without it.");
		return;
	}
	_need_tres(setup, scheduling ? OUR_TRES ",gres/" SRES_GRES : OUR_TRES);
	_need_gathering(setup);
	_need(setup, "AcctGatherInterconnectType",
	      "acct_gather_interconnect/resctrl", LAST);
	if (_setting_has(setup, "AccountingStorageEnforce", "nosteps"))
		sres_names_add(
			&setup->notes,
			"Under AccountingStorageEnforce=nosteps or nojobs, accounting keeps no figures for \"sresctrl job\" and \"sresctrl rank\".");
}

/* srun knows best where plugstack.conf is, and which files that includes. */
static int _examine_plugstack(setup_t *setup, sres_error_t *err)
{
	sres_names_t help = { 0 };
	int rc = sres_child_read_lines("srun --help", &help, err);
	bool found = false;

	sres_vec_for_each (line, &help)
		found |= sres_starts_with(*line, "--resctrl=");
	if (!found)
		sres_names_add(&setup->plugstack_conf,
			       "optional spank_resctrl.so");
	sres_names_free(&help);
	return rc;
}

/* sinfo prints "gpu:a100:4(S:0-1),fs:1", and slurm.conf has no brackets. */
static char *_gres_as_configured(const char *shown)
{
	char *gres = sres_strdup("");

	while (*shown) {
		size_t length = strcspn(shown, "(");

		sres_append(&gres, "%.*s", (int) length, shown);
		shown += length + strcspn(shown + length, ")");
		shown += strspn(shown, ")");
	}
	return gres;
}

/* Only a node knows its bandwidth. Nodes that are alike get this one's. */
static void _need_node_gres(setup_t *setup, const sres_args_t *args,
			    const char *nodes, const char *shown)
{
	char *gres = _gres_as_configured(shown), *node = sres_node_name(args);
	char *text = sres_format(
		"In the NodeName lines of %s, set Gres=%s%s" SRES_GRES ":",
		nodes, gres, *gres ? "," : "");
	uint64_t count;

	if (sres_in_hosts(nodes, node) &&
	    !sres_node_count_mem_bw(args, &count, NULL))
		sres_append(&text, "%" PRIu64, count);
	else
		sres_append(
			&text,
			"COUNT with the count of \"sresctrl info --slurm-conf\" on one of them, once it has measured itself.");
	*sres_vec_push(&setup->node_gres) = text;
	free(gres);
	free(node);
}

static int _examine_nodes(setup_t *setup, const sres_args_t *args,
			  sres_error_t *err)
{
	sres_names_t kinds = { 0 };
	int rc = sres_child_read_lines(
		"sinfo --all --future --noheader --exact --format=%N|%G|%z|%m|%f",
		&kinds, err);

	sres_vec_for_each (kind, &kinds) {
		sres_names_t fields = { 0 };

		sres_names_split(&fields, *kind, "|");
		if ((fields.count == 5) && !strstr(fields.at[1], SRES_GRES ":"))
			_need_node_gres(setup, args, fields.at[0],
					fields.at[1]);
		sres_names_free(&fields);
	}
	sres_names_free(&kinds);
	return rc;
}

static int _check_schedulable(const setup_t *setup, sres_error_t *err)
{
	if (_is_before(setup, FIRST_SCHEDULING_RELEASE))
		return sres_fail(
			err, ENOTSUP,
			"--scheduling needs Slurm " FIRST_SCHEDULING_RELEASE
			" or later");
	if (!_setting_has(setup, "SelectType", "select/cons_tres") ||
	    strstr(sres_slurm_setting(&setup->config, "SelectTypeParameters"),
		   "CR_SOCKET"))
		return sres_fail(
			err, ENOTSUP,
			"--scheduling needs select/cons_tres, giving out cores or CPUs and not whole sockets");
	return 0;
}

extern bool sres_site_schedules_bandwidth(void)
{
	setup_t setup = { 0 };
	bool schedules;

	sres_child_read_lines("scontrol show config", &setup.config, NULL);
	schedules =
		!_check_schedulable(&setup, NULL) &&
		_setting_has(&setup, "GresTypes", SRES_GRES) &&
		_setting_has(&setup, "JobSubmitPlugins", "job_submit/resctrl");
	sres_names_free(&setup.config);
	return schedules;
}

static int _examine_scheduling(setup_t *setup, const sres_args_t *args,
			       sres_error_t *err)
{
	if (_check_schedulable(setup, err))
		return -1;
	_need(setup, "GresTypes", SRES_GRES, LAST);

	/* A later plugin could change the job whose shape we have judged. */
	_need_at(setup, "JobSubmitPlugins", "job_submit/resctrl", LAST);
	return _examine_nodes(setup, args, err);
}

static int _examine(setup_t *setup, const sres_args_t *args, sres_error_t *err)
{
	bool scheduling = sres_flag(args, "scheduling");

	if (sres_child_read_lines("scontrol show config", &setup->config, err))
		return -1;
	if (_examine_plugin_dir(setup, err))
		return -1;
	/* There, an earlier plugin sets --cpu-freq before we have saved it. */
	if (_is_before(setup, "23.02"))
		_need_at(setup, "TaskPlugin", "task/resctrl", FIRST);
	else
		_need(setup, "TaskPlugin", "task/resctrl", FIRST);
	if (setup->slurm_conf.count &&
	    _setting_has(setup, "SlurmctldParameters", "enable_configless"))
		sres_names_add(
			&setup->notes,
			"Each configless node needs its own " SRES_SLURM_SYSCONFDIR
			"/" SRES_CONFIG_NAME
			", which may be empty, unless Slurm ships that file.");
	_examine_accounting(setup, scheduling);
	if (scheduling && _examine_scheduling(setup, args, err))
		return -1;
	if (_examine_plugstack(setup, err))
		return -1;
	setup->restart = setup->slurm_conf.count || setup->node_gres.count;
	setup->complete = !setup->restart && !setup->plugstack_conf.count;
	return 0;
}

static void _print_lines(const char *heading, const sres_names_t *lines)
{
	if (!lines->count)
		return;
	sres_print_comment(heading);
	sres_vec_for_each (line, lines)
		puts(*line);
	putchar('\n');
}

/* All but the lines to paste are comments, so pasting too much is safe. */
static void _print_text(const setup_t *setup)
{
	const char *path =
		sres_slurm_setting(&setup->config, "PlugStackConfig");
	char *heading = sres_format(
		"Put in %s on every host. If a line names this plugin, mend that one and keep its arguments:",
		*path ? path : "plugstack.conf");

	_print_lines(
		"The running slurmctld lacks these. Put them in slurm.conf on every host, in place of lines with the same keys:",
		&setup->slurm_conf);
	sres_vec_for_each (text, &setup->node_gres)
		sres_print_comment(*text);
	if (setup->node_gres.count)
		putchar('\n');
	_print_lines(heading, &setup->plugstack_conf);
	if (setup->complete)
		sres_print_comment(
			"Nothing is missing. \"sresctrl health\" on a node tells whether its slurmd runs with it.");
	else if (setup->restart)
		sres_print_comment(
			"Then restart slurmctld, and after it slurmd on every node.");
	else
		sres_print_comment("Then run \"scontrol reconfigure\".");
	sres_vec_for_each (note, &setup->notes)
		sres_print_comment(*note);
	free(heading);
}

static int _run(const sres_args_t *args)
{
	setup_t setup = { 0 };
	sres_error_t err;
	int status;

	if (_examine(&setup, args, &err))
		sres_print_error("%s", err.text);
	else if (args->json)
		sres_print_struct(answer_fields, &setup);
	else
		_print_text(&setup);
	status = setup.complete ? SRES_EXIT_OK : SRES_EXIT_FAILURE;
	sres_names_free(&setup.config);
	sres_fields_free(answer_fields, &setup);
	return status;
}

const sres_command_t sres_setup_command = {
	.name = "setup",
	.summary = "print the lines that this cluster's configuration lacks",
	.example = "--scheduling",
	.flags = {
		{ "scheduling", NULL,
		  "also those that let slurmctld count memory bandwidth" },
		SRES_FLAG_NODE,
		SRES_FLAG_JSON,
	},
	.run = _run,
};
