/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The administrator's switch for all limits, and removing all that we made. */

#include "src/resctrl/runtime/emergency.h"

#include <errno.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/frequency/frequency.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/recovery.h"
#include "src/resctrl/runtime/trace.h"

/* One for each slurmd, by its node's name, held while it runs. */
#define RECORD_DAEMON "daemons"

static int _remove_file(const char *path, sres_error_t *err)
{
	if (unlink(path) && (errno != ENOENT))
		return sres_fail_errno(err, "cannot remove %s", path);
	return 0;
}

/* The file is empty, so that it can be made on a full disk. */
static int _set_switch(bool disabled, sres_error_t *err)
{
	if (disabled)
		return sres_dir_make(0755, err, SRES_STATE_DIR) ||
		       sres_file_replace("", 0, 0644, err, SRES_DISABLED_FILE);
	return _remove_file(SRES_DISABLED_FILE, err);
}

/* A group that is kept for somebody's sake is no failure here. */
static int _verdict(const sres_host_t *host, int rc)
{
	if (host->lock < 0 || host->refused.count || host->no_control_groups)
		return -1;
	return rc;
}

extern int sres_emergency_switch(bool disabled, sres_notices_t *log)
{
	sres_error_t err;
	sres_host_t host;
	int rc;

	sres_host_open(&host, log);
	if (_set_switch(disabled, &err))
		rc = sres_host_complain(&host, &err);
	else
		rc = _verdict(&host, sres_host_settle(&host, NULL, NULL));
	sres_host_close(&host);
	return rc;
}

extern void sres_emergency_enlist(const char *node, const char *copy, int *hold)
{
	json_object *record;
	int lock;

	if (sres_ledger_held(RECORD_DAEMON, node) ||
	    ((lock = sres_ledger_lock(NULL)) < 0))
		return;
	if (*hold >= 0)
		close(*hold);
	*hold = -1;
	record = json_object_new_object();
	sres_json_put_string(record, "config_copy", copy);
	/* Without the node's record, there has just been a reset. */
	if (sres_ledger_has(SRES_RECORD_NODE, node) &&
	    !sres_ledger_write(RECORD_DAEMON, node, record, 0600, NULL))
		*hold = sres_ledger_hold(RECORD_DAEMON, node, NULL);
	json_object_put(record);
	sres_ledger_unlock(lock);
}

static void _remove_monitors(sres_host_t *host, int *rc)
{
	sres_traces_t traces = { 0 };
	sres_error_t err;

	sres_traces_find(host, &traces);
	sres_vec_for_each (trace, &traces) {
		char *monitor = sres_monitor_name(trace->node, trace->job_id,
						  trace->step);

		if (trace->held && !trace->idle)
			sres_notice(host->log, SRES_NOTICE_WARNING,
				    "step %s runs on, without limits",
				    trace->name);
		if (trace->monitored &&
		    sres_fs_remove(trace->control, monitor, &err))
			*rc = sres_host_complain(host, &err);
		free(monitor);
	}
	sres_traces_free(&traces);
}

/* Leaves a state in which nobody wants anything. */
static void _give_up_all(sres_host_t *host, void *context)
{
	sres_state_t *state = &host->state;

	_remove_monitors(host, context);
	sres_vec_for_each (group, &state->groups) {
		if (*group->name && sres_state_uses_group(state, group->name))
			sres_names_add(&state->released, group->name);
		group->pinned = false;
	}
	sres_vec_for_each (job, &state->jobs)
		sres_job_free(job);
	sres_vec_free(&state->jobs);
	sres_vec_for_each (policy, &state->policies)
		sres_policy_free(policy);
	sres_vec_free(&state->policies);
}

/* A slurmd that runs needs its copy, and removes it when it stops. */
static int _remove_copies(sres_host_t *host)
{
	sres_names_t nodes = { 0 };
	sres_error_t err;
	int rc = 0;

	sres_ledger_list(RECORD_DAEMON, &nodes, NULL);
	sres_vec_for_each (node, &nodes) {
		json_object *record =
			sres_ledger_read(RECORD_DAEMON, *node, NULL);
		const char *copy =
			sres_json_get_string(record, "config_copy", NULL);

		if (sres_ledger_held(RECORD_DAEMON, *node))
			sres_notice(
				host->log, SRES_NOTICE_WARNING,
				"slurmd on %s still has task/resctrl, and its next step will make groups again",
				*node);
		else if (copy && _remove_file(copy, &err))
			rc = sres_host_complain(host, &err);
		json_object_put(record);
	}
	sres_names_free(&nodes);
	return rc;
}

/* The frequencies that cannot be put back yet keep their records. */
static int _restore_frequencies(sres_host_t *host)
{
	sres_names_t left = { 0 };
	int rc = 0;

	sres_ledger_remove_all(SRES_RECORD_STEP);
	sres_frequency_sweep_locked(host->log);
	sres_ledger_list(SRES_RECORD_CPUFREQ, &left, NULL);
	sres_vec_for_each (name, &left) {
		sres_notice(
			host->log, SRES_NOTICE_ERROR,
			"the frequency of CPU %s is not put back; its record stays in " SRES_LEDGER_DIR
			"/" SRES_RECORD_CPUFREQ,
			*name);
		rc = -1;
	}
	sres_names_free(&left);
	return rc;
}

static void _empty_ledger(bool keep_frequencies)
{
	sres_names_t kinds = { 0 };

	sres_dir_list(&kinds, SRES_DIR_SUBDIRS, NULL, SRES_LEDGER_DIR);
	sres_vec_for_each (kind, &kinds)
		if (!keep_frequencies ||
		    !sres_starts_with(*kind, SRES_RECORD_CPUFREQ))
			sres_ledger_remove_all(*kind);
	sres_names_free(&kinds);
}

extern int sres_emergency_reset(sres_notices_t *log)
{
	sres_error_t err;
	sres_host_t host;
	int rc = 0, stuck;

	sres_host_open(&host, log);
	/* If the kernel refuses, the ledger stays for another try. */
	if (_verdict(&host, sres_host_settle(&host, _give_up_all, &rc)) || rc) {
		sres_host_close(&host);
		return -1;
	}
	stuck = _restore_frequencies(&host);
	rc = _remove_copies(&host) | stuck;
	_empty_ledger(stuck);
	if (_set_switch(false, &err))
		rc = sres_host_complain(&host, &err);
	rmdir(SRES_STATE_DIR);
	sres_host_close(&host);
	return rc;
}
