/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl disable, enable and reset: the emergency stop, and uninstalling. */

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/bandwidth/measured.h"
#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/command.h"

static int _remove(const char *path)
{
	sres_error_t err;

	if (!sres_file_remove("%s", path) || (errno == ENOENT))
		return 0;
	sres_fail_errno(&err, "cannot remove %s", path);
	return sres_log_error(&err);
}

/* The file is empty, so that it can be made on a full disk. */
static int _set_switch(bool disabled)
{
	sres_error_t err;

	if (!disabled)
		return _remove(SRES_DISABLED_FILE);
	if (sres_dir_make(0755, &err, SRES_STATE_DIR) ||
	    sres_file_replace("", 0, 0644, &err, SRES_DISABLED_FILE))
		return sres_log_error(&err);
	return 0;
}

/* The records of cpufreq are under another lock, and still needed. */
static void _remove_records(int *result)
{
	sres_names_t nodes = { 0 }, directories = { 0 };

	/* A running slurmd needs its copy of the file, and removes it later. */
	sres_ledger_list(&sres_published_records, &nodes, NULL);
	sres_vec_for_each (node, &nodes) {
		sres_published_t daemon = { 0 };

		sres_ledger_read(&sres_published_records, *node, &daemon, NULL);
		if (sres_ledger_is_locked(&sres_published_records, *node))
			sres_warning(
				"slurmd on %s still has task/resctrl, and its next step will make groups again",
				*node);
		else if (daemon.config_copy)
			*result |= _remove(daemon.config_copy);
		sres_fields_free(sres_published_records.fields, &daemon);
	}

	sres_dir_list(&directories, SRES_DIR_SUBDIRS, NULL, SRES_LEDGER_DIR);
	sres_vec_for_each (directory, &directories)
		if (!sres_starts_with(*directory,
				      sres_frequency_records.directory))
			sres_ledger_remove_all(*directory);
	sres_lock_release(SRES_DOMAINS_LOCK,
			  sres_lock_take(SRES_DOMAINS_LOCK, NULL));
	sres_names_free(&directories);
	sres_names_free(&nodes);
}

/*
 * Takes the locks, and fails unless the kernel accepts the whole change. After
 * a change of the claims, which only a reset makes, the records are removed.
 */
static int _update(bool forced, sres_change_t change, int *result)
{
	sres_hardware_t hardware = { 0 };
	sres_host_t host;
	int rc = -1;

	sres_host_open(&host, &hardware);
	if (host.ledger_error == SRES_CAUSE_LEDGER_LOCKED)
		sres_lock_report_holder(SRES_HOST_LOCK);
	host.forced = forced;
	if ((host.lock >= 0) || forced)
		rc = sres_host_update(&host, change, result);
	if (host.refused.count || (host.mkdir_failed && !forced))
		rc = -1;
	if (!rc && change)
		_remove_records(result);
	sres_host_close(&host);
	sres_hardware_free(&hardware);
	return rc;
}

/*
 * Lifts every limit on this host, or brings them back. It outlasts a reboot.
 * Limits are lifted even if another process keeps the host's lock.
 */
static int _switch_limits(bool disabled)
{
	if (_set_switch(disabled))
		return -1;
	return _update(disabled, NULL, NULL);
}

/* Leaves a state without claims and settings. context is the int result. */
static void _drop_everything(sres_host_t *host, void *context)
{
	sres_state_t *state = &host->state;
	sres_live_steps_t steps = { 0 };
	sres_error_t err;

	sres_limbo_restore();
	sres_live_steps_read(&steps);
	sres_vec_for_each (step, &steps) {
		if (step->stepd_alive && !step->record.idle)
			sres_warning("step %s runs on, without limits",
				     step->name);
		if (step->monitor && sres_fs_remove(step->monitor, &err))
			*(int *) context = sres_log_error(&err);
	}
	sres_live_steps_free(&steps);

	sres_vec_for_each (group, &state->groups) {
		if (*group->name && sres_state_uses_group(state, group->name))
			sres_names_add(&state->former_groups, group->name);
		group->pinned = group->may_be_throttled = false;
	}
	while (state->jobs.count)
		sres_state_remove_job(state, state->jobs.at);
	sres_vec_for_each (settings, &state->nodes)
		sres_settings_free(settings);
	sres_vec_free(&state->nodes);
}

/* The frequencies that cannot be put back yet keep their records. */
static int _restore_frequencies(void)
{
	sres_names_t left = { 0 };
	int rc = 0;

	sres_frequency_sweep(true);
	sres_ledger_list(&sres_frequency_records, &left, NULL);
	sres_vec_for_each (name, &left) {
		sres_error(
			"the frequency of CPU %s is not put back; its record stays in " SRES_LEDGER_DIR
			"/%s",
			*name, sres_frequency_records.directory);
		rc = -1;
	}
	sres_names_free(&left);
	return rc;
}

/*
 * Removes our groups, the ledger, the measured figures and the switch, and puts
 * back the root group and CPU frequencies. Running steps lose their limits, and
 * the log says so.
 */
static int _reset(void)
{
	sres_error_t err;
	int rc = 0;

	/* If the kernel refuses, the ledger stays for another try. */
	if (_update(false, _drop_everything, &rc))
		return -1;
	if (_restore_frequencies()) {
		rc = -1;
	} else {
		sres_ledger_remove_all(sres_frequency_records.directory);
		sres_ledger_remove_all(sres_frequency_holder_records.directory);
	}
	if (sres_measuring_reset(&err))
		rc = sres_log_error(&err);
	rc |= _set_switch(false);
	sres_dir_remove(SRES_LEDGER_DIR);
	sres_dir_remove(SRES_STATE_DIR);
	return rc;
}

static int _run(const sres_args_t *args)
{
	const char *success, *failure;
	int rc;

	if (geteuid())
		return sres_print_error("only root can run %s",
					args->command->name);
	if (args->command == &sres_disable_command) {
		rc = _switch_limits(true);
		success =
			"Every limit on this host is lifted, until \"sresctrl enable\".";
		failure = "some limits may still be in force";
	} else if (args->command == &sres_enable_command) {
		rc = _switch_limits(false);
		success = "The limits on this host are in force.";
		failure = "some limits may not be in force";
	} else {
		rc = _reset();
		success = "The groups and the ledger of task/resctrl are gone.";
		failure = "not everything has been undone";
	}
	sres_print_notices(sres_log());
	if (rc)
		return sres_print_error("%s", failure);
	puts(success);
	return SRES_EXIT_OK;
}

const sres_command_t sres_disable_command = {
	.name = "disable",
	.summary = "lift every limit now, and across restarts (root)",
	.run = _run,
};

const sres_command_t sres_enable_command = {
	.name = "enable",
	.summary = "bring the limits back after disable (root)",
	.run = _run,
};

const sres_command_t sres_reset_command = {
	.name = "reset",
	.summary = "remove all that task/resctrl has made, to uninstall (root)",
	.run = _run,
};
