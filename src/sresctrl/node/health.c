/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl health: what is wrong with this node, for its health check. */

#include "src/sresctrl/node/node.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/live_symbol.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/util/file.h"

/* What is wrong with this node, for sresctrl health and the metrics. */

/* slurmd looks for work every 2 s, and may then wait for each lock. */
#define SILENCE_SECONDS 60

static const char *const codes[SRES_FAULTS] = {
	[SRES_FAULT_NOT_LOADED] = "not_loaded",
	[SRES_FAULT_UNMOUNTED] = "unmounted",
	[SRES_FAULT_HARDWARE_UNFIT] = "hardware_unfit",
	[SRES_FAULT_FILE_REJECTED] = "file_rejected",
	[SRES_FAULT_FILE_MISSING] = "file_missing",
	[SRES_FAULT_UNMEASURED] = "unmeasured",
	[SRES_FAULT_USAGE_LOG] = "usage_log",
	[SRES_FAULT_DISABLED] = "disabled",
	[SRES_FAULT_LOCK_STUCK] = "lock_stuck",
	[SRES_FAULT_RECOVERY_FAILING] = "recovery_failing",
	[SRES_FAULT_GRES_COUNTS] = "gres_counts",
};

extern const char *sres_fault_code(sres_fault_t fault)
{
	return codes[fault];
}

/* Of several faults of one kind, the first is kept. */
static void SRES_PRINTF(3, 4)
	_add(sres_faults_t *faults, sres_fault_t fault, const char *fmt, ...)
{
	va_list args;

	faults->any = true;
	if (faults->texts[fault])
		return;
	va_start(args, fmt);
	faults->texts[fault] = sres_vformat(fmt, args);
	va_end(args);
}

typedef int (*probe_t)(const char *argument, sres_error_t *err);

/* Our caller may read our output to its end, so a child must not keep that. */
static void _probe_in_child(probe_t probe, const char *argument, int pipe_fd)
{
	sres_error_t err = { 0 };

	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	probe(argument, &err);
	_exit(!!sres_write_all(pipe_fd, &err, sizeof(err)));
}

/*
 * Runs a probe in a child, since a process that waits for a hung filesystem may
 * be unable even to exit. action is what the probe does with its argument.
 */
static int _probe(probe_t probe, const char *action, const char *argument,
		  sres_error_t *err)
{
	struct pollfd answer = { .events = POLLIN };
	int ends[2];
	pid_t child;

	if (pipe(ends))
		return sres_fail_errno(err, "cannot try to %s %s", action,
				       argument);
	if (!(child = fork()))
		_probe_in_child(probe, argument, ends[1]);
	close(ends[1]);
	answer.fd = ends[0];
	if (child < 0) {
		sres_fail_errno(err, "cannot try to %s %s", action, argument);
	} else if ((poll(&answer, 1, SRES_LOG_TIMEOUT_SECONDS * 1000) > 0) &&
		   (read(ends[0], err, sizeof(*err)) == sizeof(*err))) {
		waitpid(child, NULL, 0);
	} else {
		kill(child, SIGKILL);
		sres_fail(err, ETIMEDOUT,
			  "cannot %s %s: its filesystem does not answer",
			  action, argument);
	}
	close(ends[0]);
	return err->code ? -1 : 0;
}

/* Returns whether resctrl is unmounted, and that slurmd would use it. */
static bool _examine_slurmd(const char *node, bool unmounted,
			    sres_faults_t *faults)
{
	int64_t silence = sres_ledger_age(&sres_published_records, node);
	sres_published_t record = { 0 };
	const sres_settings_t *settings = &record.settings;
	sres_error_t err;
	bool is_on;

	if (sres_ledger_read(&sres_published_records, node, &record, &err))
		_add(faults, SRES_FAULT_NOT_LOADED, "%s", err.text);
	is_on = settings->node && (settings->mode != SRES_MODE_OFF);
	if (record.hardware_unfit)
		_add(faults, SRES_FAULT_HARDWARE_UNFIT, "%s",
		     record.hardware_unfit);
	if (record.file_rejected)
		_add(faults, SRES_FAULT_FILE_REJECTED,
		     "the file was rejected: %s", record.file_rejected);
	if (record.file_waiting)
		_add(faults, SRES_FAULT_UNMEASURED,
		     "the file is not yet in force: %s", record.file_waiting);
	if (record.configless && !settings->config_path &&
	    !record.file_rejected && !record.file_waiting)
		_add(faults, SRES_FAULT_FILE_MISSING,
		     "this configless node has no " SRES_SLURM_SYSCONFDIR
		     "/" SRES_CONFIG_NAME
		     ", so no job has a class; if that is meant, make an empty file");
	if (is_on && settings->usage_log &&
	    !faults->texts[SRES_FAULT_USAGE_LOG] &&
	    _probe(sres_log_probe, "write", settings->usage_log, &err))
		_add(faults, SRES_FAULT_USAGE_LOG, "usage_log: %s", err.text);
	if (record.recovery_failing)
		_add(faults, SRES_FAULT_RECOVERY_FAILING,
		     "recovery keeps failing: %s", record.recovery_failing);
	if (record.old_gres)
		_add(faults, SRES_FAULT_GRES_COUNTS,
		     "the GRES llc and membw in slurm.conf no longer have any effect; put GresTypes=mem_bw and the Gres=mem_bw of \"sresctrl info --slurm-conf\" in their place");
	if (silence > SILENCE_SECONDS)
		_add(faults, SRES_FAULT_RECOVERY_FAILING,
		     "recovery has not run for %" PRId64 " s", silence);

	faults->ceilings_lost |= sres_settings_need_ceilings(settings) &&
				 (unmounted || record.hardware_unfit);

	sres_fields_free(sres_published_records.fields, &record);
	return unmounted && is_on;
}

/* A node need not be named as its host is. Then every slurmd here counts. */
static void _list_running_slurmds(const sres_args_t *args, sres_names_t *nodes)
{
	char *own = sres_node_name(args);

	if (sres_flag(args, "node") ||
	    sres_ledger_has(&sres_published_records, own))
		sres_names_add(nodes, own);
	else
		sres_ledger_list(&sres_published_records, nodes, NULL);
	for (size_t i = nodes->count; i--;)
		if (!sres_ledger_is_locked(&sres_published_records,
					   nodes->at[i]))
			sres_names_remove(nodes, i);
	free(own);
}

/*
 * Slurm 26.11 has a task/resctrl of its own, which PluginDir may prefer. Fails
 * with EEXIST if a process has loaded that. Only root can read its maps.
 */
static int _probe_task_plugin(const char *maps_path, sres_error_t *err)
{
	char *maps = sres_file_read(NULL, "%s", maps_path);
	char *name = maps ? strstr(maps, "/" SRES_LIVE_LIBRARY "\n") : NULL;
	int rc = 0;

	if (name) {
		name[strcspn(name, "\n")] = '\0';
		name = strrchr(maps, ' ') + 1;
	}
	if (name && sres_task_plugin_is_foreign(name))
		rc = sres_fail(
			err, EEXIST,
			"slurmd runs Slurm's own %s in place of ours, which must come first in PluginDir and be built for this release; see \"sresctrl setup\"",
			name);
	free(maps);
	return rc;
}

static void _explain_not_loaded(sres_faults_t *faults)
{
	sres_names_t pids = { 0 };

	sres_dir_list(&pids, SRES_DIR_ALL, NULL, "/proc");
	sres_vec_for_each (pid, &pids) {
		char *name = sres_file_read(NULL, "/proc/%s/comm", *pid);
		char *maps = sres_format("/proc/%s/maps", *pid);
		sres_error_t err;

		if (sres_equal(name, "slurmd") &&
		    _probe(_probe_task_plugin, "read", maps, &err) &&
		    (err.code == EEXIST))
			_add(faults, SRES_FAULT_NOT_LOADED, "%s", err.text);
		free(maps);
		free(name);
	}
	sres_names_free(&pids);
	_add(faults, SRES_FAULT_NOT_LOADED,
	     "task/resctrl is not loaded in a running slurmd, or was reset; check \"sresctrl setup\", and restart slurmd");
}

static void _examine_lock(const char *name, sres_faults_t *faults)
{
	int stuck = sres_lock_is_stuck(name);

	faults->unknown[SRES_FAULT_LOCK_STUCK] |= (stuck < 0);
	if (stuck > 0)
		_add(faults, SRES_FAULT_LOCK_STUCK,
		     SRES_LEDGER_DIR "/%s is stuck; %s", name,
		     sres_cause_remedy(SRES_CAUSE_LEDGER_LOCKED));
}

extern void sres_faults_find(const sres_args_t *args, sres_faults_t *faults)
{
	bool unmounted = sres_mount_is_missing(), mount_missed;
	sres_names_t nodes = { 0 };

	*faults = (sres_faults_t) { 0 };
	if (!*sres_prefix()) {
		_list_running_slurmds(args, &nodes);
		if (!nodes.count)
			_explain_not_loaded(faults);
		_examine_lock(SRES_HOST_LOCK, faults);
		if (!faults->texts[SRES_FAULT_LOCK_STUCK])
			_examine_lock(SRES_FREQUENCY_LOCK, faults);
	}
	faults->unknown[SRES_FAULT_NOT_LOADED] = *sres_prefix();
	faults->unknown[SRES_FAULT_LOCK_STUCK] |= !!*sres_prefix();
	faults->unknown[SRES_FAULT_HARDWARE_UNFIT] = !nodes.count;
	faults->unknown[SRES_FAULT_FILE_REJECTED] = !nodes.count;
	faults->unknown[SRES_FAULT_FILE_MISSING] = !nodes.count;
	faults->unknown[SRES_FAULT_UNMEASURED] = !nodes.count;
	faults->unknown[SRES_FAULT_USAGE_LOG] = !nodes.count;
	faults->unknown[SRES_FAULT_RECOVERY_FAILING] = !nodes.count;
	faults->unknown[SRES_FAULT_GRES_COUNTS] = !nodes.count;

	mount_missed = unmounted && !nodes.count;
	sres_vec_for_each (node, &nodes)
		mount_missed |= _examine_slurmd(*node, unmounted, faults);
	if (mount_missed)
		_add(faults, SRES_FAULT_UNMOUNTED, "%s; %s",
		     sres_cause_text(SRES_CAUSE_NOT_MOUNTED),
		     sres_cause_remedy(SRES_CAUSE_NOT_MOUNTED));

	if (sres_file_exists(SRES_DISABLED_FILE)) {
		_add(faults, SRES_FAULT_DISABLED,
		     "limits are disabled, until sresctrl enable");
		faults->ceilings_lost = false;
	}
	sres_names_free(&nodes);
}

extern void sres_faults_free(sres_faults_t *faults)
{
	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++)
		sres_replace(&faults->texts[fault], NULL);
}

/* sresctrl health: one line and an exit status, for a node's health check. */

#define TEXT_LIMIT 1024

typedef struct {
	const char *code;
	const char *text;
} fault_t;

/* Its texts are borrowed. */
typedef struct {
	bool healthy;
	bool ceilings_lost;
	SRES_VEC(const char *) unknown;
	SRES_VEC(fault_t) faults;
} answer_t;

static const sres_field_t fault_fields[] = {
	SRES_PUBLIC(fault_t, code, TEXT),
	SRES_PUBLIC(fault_t, text, TEXT),
	{ 0 },
};

static const sres_field_t answer_fields[] = {
	SRES_PUBLIC(answer_t, healthy, BOOL),
	SRES_PUBLIC(answer_t, ceilings_lost, BOOL),
	SRES_PUBLIC_VEC(answer_t, unknown, TEXT),
	SRES_PUBLIC_VEC(answer_t, faults, STRUCT, .fields = fault_fields),
	{ 0 },
};

static void _print_json(const sres_faults_t *faults)
{
	answer_t answer = { .healthy = !faults->any,
			    .ceilings_lost = faults->ceilings_lost };

	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++) {
		if (faults->unknown[fault])
			*sres_vec_push(&answer.unknown) = codes[fault];
		if (faults->texts[fault])
			*sres_vec_push(&answer.faults) =
				(fault_t) { codes[fault],
					    faults->texts[fault] };
	}
	sres_print_struct(answer_fields, &answer);
	sres_vec_free(&answer.unknown);
	sres_vec_free(&answer.faults);
}

static void _print_line(const sres_faults_t *faults)
{
	char *line = NULL;

	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++) {
		char *cut;

		if (!faults->texts[fault])
			continue;
		cut = sres_printable(faults->texts[fault], TEXT_LIMIT);
		sres_append(&line, "%s%s", line ? ". " : "", cut);
		free(cut);
	}
	sres_print_line(stdout, "resctrl: %s", line ? line : "healthy");
	free(line);
}

static int _run(const sres_args_t *args)
{
	sres_faults_t faults;
	bool failed;

	sres_faults_find(args, &faults);
	if (args->json)
		_print_json(&faults);
	else
		_print_line(&faults);
	failed =
		sres_flag(args, "ceilings") ? faults.ceilings_lost : faults.any;
	sres_faults_free(&faults);
	return failed ? SRES_EXIT_FAILURE : SRES_EXIT_OK;
}

const sres_command_t sres_health_command = {
	.name = "health",
	.summary = "say in one line whether anything is wrong on this node",
	.example = "--ceilings",
	.flags = {
		{ "ceilings", NULL,
		  "fail only if the node cannot hold its classes' ceilings" },
		SRES_FLAG_JSON,
		SRES_FLAG_NODE,
	},
	.run = _run,
};
