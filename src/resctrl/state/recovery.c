/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cleaning up after killed steps, and undoing changes from outside. */

#include "src/resctrl/state/recovery.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "src/resctrl/kernel/counters.h"

#include "src/resctrl/util/file.h"

/* Cheap checks, which take no lock, for whether recovery has work. */

extern bool sres_recovery_host_is_unused(void)
{
	sres_live_steps_t steps = { 0 };
	sres_names_t controls = { 0 };
	bool unused = true;

	if (sres_ledger_has(&sres_node_records, ""))
		return false;
	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls)
		unused &= !sres_group_name_is_ours(*control);
	sres_live_steps_read(&steps);
	unused &= !steps.count;
	sres_live_steps_free(&steps);
	sres_names_free(&controls);
	return unused;
}

extern bool sres_recovery_has_settings(const sres_settings_t *settings)
{
	sres_settings_t found = { 0 };
	bool same = !sres_ledger_read(&sres_node_records, settings->node,
				      &found, NULL) &&
		    sres_bitset_equal(&found.cpus, &settings->cpus) &&
		    (found.domain_bandwidth == settings->domain_bandwidth) &&
		    (found.memory_bandwidth == settings->memory_bandwidth) &&
		    (found.throttle.rates.count ==
		     settings->throttle.rates.count) &&
		    sres_equal(found.config_path, settings->config_path) &&
		    sres_equal(found.config_hash, settings->config_hash);

	sres_settings_free(&found);
	return same;
}

/*
 * A group that has been removed and made again has another inode. One whose
 * time is still to come waits for its throttle to open.
 */
static void _describe_groups(char **text)
{
	sres_names_t controls = { 0 };

	sres_names_add(&controls, "");
	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls) {
		struct stat status;

		if (!sres_file_stat(&status, SRES_MOUNT_POINT "/%s", *control))
			sres_append(text, "\n%s %ju %d", *control,
				    (uintmax_t) status.st_ino,
				    status.st_mtime > time(NULL));
	}
	sres_names_free(&controls);
}

/* Its last step may have been killed just after it removed its own record. */
static bool _has_job_without_steps(const sres_record_kind_t *kind,
				   const sres_live_steps_t *steps)
{
	sres_names_t jobs = { 0 };
	bool found = false;

	sres_ledger_list(kind, &jobs, NULL);
	sres_vec_for_each (job, &jobs)
		found |= !sres_live_steps_have_job(steps, *job);
	sres_names_free(&jobs);
	return found;
}

/* Steps that begin and end normally do not change *seen. */
extern bool sres_recovery_is_due(const sres_live_steps_t *steps, char **seen)
{
	char *now = sres_file_read(NULL, "/sys/devices/system/cpu/online");
	bool due = _has_job_without_steps(&sres_job_records, steps) ||
		   _has_job_without_steps(&sres_admission_records, steps) ||
		   sres_lock_seems_stuck(SRES_HOST_LOCK);

	sres_append(&now, "\ndisabled %d",
		    sres_file_exists(SRES_DISABLED_FILE));
	_describe_groups(&now);
	sres_vec_for_each (step, steps) {
		if (step->record.monitored && !step->monitor)
			sres_append(&now, "\nno monitor %s", step->name);
		if (step->recorded && !step->readable)
			sres_append(&now, "\nunreadable %s", step->name);
		if (step->stepd_alive)
			continue;
		/* Its processes may run for days; only their end means work. */
		sres_append(&now, "\nno slurmstepd %s", step->name);
		due = due || !sres_live_step_has_processes(step);
	}

	due = due || !sres_equal(now, *seen);
	free(*seen);
	*seen = now;
	return due;
}

void (*sres_on_killed_step)(const sres_hardware_t *hardware,
			    const sres_live_step_t *step);

static void _remove_dead_step(sres_host_t *host, const sres_live_step_t *step)
{
	sres_error_t err;

	if (sres_on_killed_step && step->readable && step->record.control &&
	    !step->record.idle && !step->record.ended)
		sres_on_killed_step(host->hardware, step);
	if (step->monitor && sres_fs_remove(step->monitor, &err))
		sres_log_error(&err);

	/* Without a record, it has left by itself since the table was read. */
	if (sres_ledger_remove(&sres_step_records, step->name))
		sres_info("cleaned up after step %s, whose slurmstepd is gone",
			  step->name);
}

static void _remove_dead_steps(sres_host_t *host)
{
	sres_live_steps_t steps = { 0 };

	sres_live_steps_read(&steps);
	sres_hardware_refresh(host->hardware, NULL);
	sres_vec_for_each (step, &steps) {
		if (step->damage)
			sres_error("%s; the step keeps its limits",
				   step->damage);
		if (step->stepd_alive || (!step->recorded && !step->monitor))
			continue;
		if (!sres_live_step_has_processes(step))
			_remove_dead_step(host, step);
		else
			sres_info(
				"step %s has lost its slurmstepd; its processes keep their limits until they are gone",
				step->name);
	}
	sres_live_steps_free(&steps);
}

typedef struct {
	const sres_settings_t *settings; /* to write to the ledger, or NULL */
	bool settings_failed;
	sres_live_steps_t steps; /* those that are left */
} recovery_t;

/* Removes a job's record of this kind if the job has no step. */
static void _remove_if_ended(const recovery_t *recovery,
			     const sres_record_kind_t *kind,
			     const sres_names_t *jobs)
{
	sres_vec_for_each (job, jobs)
		if (!sres_live_steps_have_job(&recovery->steps, *job))
			sres_ledger_remove(kind, *job);
}

static void _sync_jobs(sres_host_t *host, void *context)
{
	recovery_t *recovery = context;
	sres_names_t names = { 0 };

	if (recovery->settings)
		recovery->settings_failed =
			sres_host_set_settings(host, recovery->settings);

	sres_vec_for_each (step, &recovery->steps)
		sres_names_add(&names, step->name);
	for (size_t i = host->state.jobs.count; i--;)
		sres_host_sync_job(host, &host->state.jobs.at[i], &names, NULL);
	sres_names_free(&names);
}

/* Nothing signals when a pinned group becomes empty, so recovery repeats. */
static bool _waits_for_threads(const sres_host_t *host)
{
	sres_vec_for_each (group, &host->state.groups)
		if (group->pinned)
			return !host->unreadable_jobs.count &&
			       !host->unreadable_nodes.count;
	return false;
}

/* A kill may have cut their setup short, or the counters' mode have changed. */
static void _set_up_groups(const sres_host_t *host)
{
	sres_vec_for_each (group, &host->state.groups) {
		char *path = sres_group_path(group->name, NULL);

		if (!*group->name && !host->hardware->counters_scarce)
			sres_counter_assign(host->hardware, path,
					    SRES_EVENT_TOTAL, NULL, NULL);
		else if (sres_group_name_is_ours(group->name))
			sres_control_set_up(host->hardware, group->name, path);
		free(path);
	}
}

static int _recover(sres_host_t *host, recovery_t *recovery)
{
	sres_names_t admissions = { 0 };
	int rc;

	sres_ledger_tidy();
	sres_limbo_restore();
	_remove_dead_steps(host);
	sres_ledger_list(&sres_admission_records, &admissions, NULL);
	sres_live_steps_read(&recovery->steps);

	rc = sres_host_update(host, _sync_jobs, recovery);
	_remove_if_ended(recovery, &sres_admission_records, &admissions);
	sres_names_free(&admissions);

	/* The groups of an unreadable job are free once its record is gone. */
	_remove_if_ended(recovery, &sres_job_records, &host->unreadable_jobs);
	if (!rc && (host->unreadable_jobs.count || host->created.count))
		rc = sres_host_update(host, NULL, NULL);
	if (!rc) {
		_set_up_groups(host);
		sres_move_back(host, &recovery->steps);
		rc = sres_host_slide(host);
	}

	if (rc || host->refused.count || host->mkdir_failed ||
	    recovery->settings_failed)
		return -1;
	return _waits_for_threads(host);
}

static bool _settings_were_lost(const sres_settings_t *settings)
{
	if (sres_recovery_has_settings(settings) ||
	    sres_recovery_host_is_unused())
		return false;
	sres_warning("writing " SRES_LEDGER_DIR
		     "/%s/%s anew: it was missing, damaged or out of date",
		     sres_node_records.directory, settings->node);
	return true;
}

extern int sres_recover(const sres_settings_t *settings, bool are_new)
{
	sres_hardware_t hardware = { 0 };
	recovery_t recovery = { 0 };
	sres_host_t host;
	int rc = -1;

	sres_host_open(&host, &hardware);
	if (host.lock >= 0) {
		if (are_new || _settings_were_lost(settings))
			recovery.settings = settings;
		rc = _recover(&host, &recovery);
	} else if (host.ledger_error == SRES_CAUSE_LEDGER_LOCKED) {
		sres_lock_report_holder(SRES_HOST_LOCK);
	}
	sres_host_close(&host);
	sres_live_steps_free(&recovery.steps);
	sres_hardware_free(&hardware);
	return rc;
}

/*
 * The processes of a killed step keep their claim under another name, such as
 * batch~1. Slurm puts the new step in their cgroup, so they end when it does.
 */
static void _rename_step(sres_host_t *host, sres_step_record_t record)
{
	sres_step_id_t *id = &record.id;
	sres_job_t *job = sres_state_job(&host->state, id->node, id->job);
	char *former = id->step, *name = NULL;
	sres_error_t err;
	int number = 0;

	id->step = NULL;
	do {
		free(id->step);
		free(name);
		id->step = sres_format("%s~%d", former, ++number);
		name = sres_step_name(id);
	} while (sres_ledger_has(&sres_step_records, name));

	record.superseded = record.ended = true;
	record.monitored = false;
	if (sres_ledger_write(&sres_step_records, name, &record, NULL, &err)) {
		sres_log_error(&err);
	} else if (job) {
		sres_vec_for_each (claim, &job->claims)
			if (sres_names_has(&claim->steps, former))
				sres_names_add(&claim->steps, id->step);
		*strrchr(name, '.') = '\0';
		sres_host_save_job(host, name);
	}
	free(id->step);
	free(name);
}

extern int sres_recovery_free_name(sres_host_t *host, const char *name)
{
	sres_live_steps_t steps = { 0 };
	recovery_t recovery = { 0 };

	if (!sres_ledger_has(&sres_step_records, name))
		return 0;
	if (sres_ledger_is_locked(&sres_step_records, name) ||
	    (host->lock < 0) || sres_host_load(host))
		return -1;

	sres_live_steps_read(&steps);
	sres_vec_for_each (step, &steps) {
		if (!sres_equal(step->name, name))
			continue;
		if (sres_live_step_has_processes(step))
			_rename_step(host, step->record);
		_remove_dead_step(host, step);
	}
	sres_disturbances_remove_ended();
	_recover(host, &recovery);
	sres_live_steps_free(&recovery.steps);
	sres_live_steps_free(&steps);
	return 0;
}
