/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changing claims and control groups: lock, read, plan, apply. */

#include "src/resctrl/state/host.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/layout.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/state/ledger.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* Reading the kernel's groups and the ledger into the planner's state. */

extern void sres_host_unload(sres_host_t *host)
{
	sres_state_free(&host->state);
	sres_names_free(&host->unreadable_jobs);
	sres_names_free(&host->unreadable_nodes);
	sres_names_free(&host->changed_jobs);
}

/* Returns whether the record could be read. */
static bool _read_record(const sres_record_kind_t *kind, const char *name,
			 void *record, sres_names_t *unreadable)
{
	sres_error_t err;

	if (!sres_ledger_read(kind, name, record, &err))
		return true;
	sres_error("%s; it is left alone, with the groups that it may hold",
		   err.text);
	sres_names_add(unreadable, name);
	return false;
}

static int _load_nodes(sres_host_t *host, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(&sres_node_records, &names, err);

	sres_vec_for_each (name, &names)
		if (!_read_record(&sres_node_records, *name,
				  sres_vec_push(&host->state.nodes),
				  &host->unreadable_nodes))
			host->state.nodes.count--;
	sres_names_free(&names);
	return rc;
}

static int _load_jobs(sres_host_t *host, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(&sres_job_records, &names, err);

	sres_vec_for_each (name, &names)
		if (!_read_record(&sres_job_records, *name,
				  sres_vec_push(&host->state.jobs),
				  &host->unreadable_jobs))
			host->state.jobs.count--;
	sres_names_free(&names);
	return rc;
}

/* A pinned group may have private ways, which the root had before. */
static uint64_t _with_pinned_ways(const sres_state_t *state,
				  const sres_slot_t *slot, uint64_t ways)
{
	sres_vec_for_each (group, &state->groups)
		if (group->pinned && (sres_group_ways(group, slot) & ~ways))
			ways = sres_ways_span(ways |
					      sres_group_ways(group, slot));
	return ways;
}

/*
 * Works out the root's former masks from the reservations. That must be done
 * now, since the coming change may end the last of them.
 */
static void _infer_saved_root(sres_state_t *state)
{
	sres_layout_t layout;

	sres_layout_build(&layout, state, SRES_VIEW_ACTUAL);
	sres_vec_for_each (slot, &state->hardware->l3_halves)
		state->saved_root[slot->number] = _with_pinned_ways(
			state, slot, layout.base[slot->number]);
	sres_layout_free(&layout);
}

static int _host_save_root(const sres_host_t *host, const uint64_t *values,
			   sres_error_t *err)
{
	sres_saved_root_t saved = { sres_schemata_format(host->hardware,
							 values) };
	int rc = sres_ledger_write(&sres_saved_root_records, SRES_SAVED_ROOT,
				   &saved, NULL, err);

	free(saved.schemata);
	return rc;
}

static void _load_saved_root(sres_host_t *host)
{
	sres_saved_root_t saved = { 0 };
	sres_error_t err;

	if (sres_ledger_read(&sres_saved_root_records, SRES_SAVED_ROOT, &saved,
			     &err) &&
	    (err.code == ENOENT))
		return;

	host->state.saved_root = sres_schemata_new(host->hardware);
	if (saved.schemata) {
		sres_schemata_read(host->hardware, saved.schemata,
				   host->state.saved_root);
		free(saved.schemata);
		return;
	}
	sres_error(
		"%s; the root group's masks are worked out from the reservations",
		err.text);
	_infer_saved_root(&host->state);
	if ((host->lock >= 0) && (err.code != EPROTO))
		_host_save_root(host, host->state.saved_root, NULL);
}

/* Whether a group may have a thread of a job whose record is unreadable. */
static bool _has_unknown_threads(const sres_host_t *host, const char *control)
{
	bool found = (sres_unmonitored_threads(control) > 0);
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors)
		sres_vec_for_each (job, &host->unreadable_jobs)
			found |= sres_starts_with(*monitor,
						  SRES_MONITOR_PREFIX) &&
				 sres_step_in_job(
					 *monitor + strlen(SRES_MONITOR_PREFIX),
					 *job);
	sres_names_free(&monitors);
	return found;
}

/*
 * Marks the groups that may hold a step whose claim cannot be read. Reading
 * tasks files is slow, so groups that a claim uses are skipped.
 */
static void _host_pin_groups(sres_host_t *host)
{
	bool unreadable_job = host->unreadable_jobs.count;
	sres_state_t *state = &host->state;

	sres_vec_for_each (group, &state->groups) {
		char *path;

		if (!sres_group_name_is_ours(group->name) &&
		    !sres_names_has(&state->former_groups, group->name))
			continue;
		if (sres_state_uses_group(state, group->name)) {
			group->pinned = unreadable_job &&
					_has_unknown_threads(host, group->name);
			continue;
		}
		path = sres_group_path(group->name, NULL);
		group->pinned = unreadable_job ||
				host->unreadable_nodes.count ||
				sres_fs_count_threads(path);
		free(path);
	}
}

extern int sres_host_load(sres_host_t *host)
{
	/* Without the lock, the claims may be in the middle of a change. */
	bool with_claims = (host->lock >= 0) || host->forced;
	sres_state_t *state = &host->state;
	sres_error_t err;

	sres_host_unload(host);
	*state = (sres_state_t) {
		.hardware = host->hardware,
		.disabled = sres_file_exists(SRES_DISABLED_FILE),
		.mkdir_failed = host->mkdir_failed,
		.ids_in_limbo = host->ids_in_limbo,
		.ledger_error = host->ledger_error,
	};
	if ((sres_hardware_refresh(host->hardware, &err) < 0) ||
	    sres_fs_read_groups(host->hardware, &state->groups, &err) ||
	    _load_nodes(host, &err) || (with_claims && _load_jobs(host, &err)))
		return sres_log_error(&err);

	if (with_claims) {
		_host_pin_groups(host);
		_load_saved_root(host);
		sres_throttle_mark_groups(host->hardware, &state->groups);
	}
	sres_vec_for_each (group, &state->groups)
		group->read_only = !with_claims ||
				   sres_names_has(&host->refused, group->name);
	return 0;
}

#define KERNEL_LOCK_NS (200 * SRES_NS_PER_MS)

/* More than any cache needs, unless another program undoes our writes. */
#define MAX_SLIDE_STAGES 256

/*
 * resctrl's advisory flock is taken inside the host's lock, so that our own
 * processes never wait for it. But any user can hold it, and we must not wait
 * for a user while we hold the host's lock. So wait once without that, and then
 * go on with the flock or without.
 */
static int _lock(sres_host_t *host, sres_error_t *err)
{
	for (int attempt = 0;; attempt++) {
		if ((host->lock = sres_lock_take(SRES_HOST_LOCK, err)) < 0)
			return -1;
		host->kernel_lock = sres_fs_lock(0);
		if ((host->kernel_lock >= 0) || (errno != EWOULDBLOCK))
			return 0;
		if (attempt)
			break;
		sres_lock_release(SRES_HOST_LOCK, host->lock);
		sres_fs_unlock(sres_fs_lock(sres_clock_ns() + KERNEL_LOCK_NS));
	}
	sres_info("going on without the flock of " SRES_MOUNT_POINT
		  ", which another program holds");
	return 0;
}

extern void sres_host_open(sres_host_t *host, sres_hardware_t *hardware)
{
	sres_error_t err;

	*host = (sres_host_t) { .hardware = hardware, .kernel_lock = -1 };
	if (!_lock(host, &err))
		return;
	sres_warning("%s", err.text);
	host->mkdir_failed = true;
	host->ledger_error = (err.code == ETIMEDOUT) ?
				     SRES_CAUSE_LEDGER_LOCKED :
				     SRES_CAUSE_LEDGER_UNWRITABLE;
}

extern void sres_host_close(sres_host_t *host)
{
	sres_fs_unlock(host->kernel_lock);
	sres_lock_release(SRES_HOST_LOCK, host->lock);
	sres_host_unload(host);
	sres_names_free(&host->refused);
	sres_names_free(&host->created);
}

static int _write_group(sres_host_t *host, const sres_op_t *op,
			const char *path, sres_error_t *err)
{
	char *text = sres_schemata_format(host->hardware, op->values);

	for (char *newline = text; (newline = strchr(newline, '\n'));)
		*newline = ' ';
	sres_debug("writing to %s: %s", path, text);
	free(text);
	sres_throttle_note_change(host->hardware, &host->state.groups,
				  op->group);
	if (!sres_fs_write(host->hardware, path, op->values, err))
		return 0;

	/* If a new group is refused, another new one would be too. */
	if (sres_names_has(&host->created, op->group)) {
		host->mkdir_failed = true;
		if (sres_starts_with(op->group, SRES_TEMPORARY_PREFIX) &&
		    !sres_fs_remove(path, NULL))
			return -1;
		/* It has no limits yet, so no step may join it unchecked. */
		sres_ledger_remove_all(sres_admission_records.directory);
	}
	sres_names_add(&host->refused, op->group);
	return -1;
}

static int _perform(sres_host_t *host, const sres_op_t *op, const char *path,
		    sres_error_t *err)
{
	switch (op->kind) {
	case SRES_OP_SAVE_ROOT:
		sres_debug("saving the root group's masks");
		/* After one failure, go on: running steps need their limits. */
		if (!_host_save_root(host, op->values, err) ||
		    host->ledger_error)
			return 0;
		host->ledger_error = SRES_CAUSE_LEDGER_UNWRITABLE;
		return -1;
	case SRES_OP_FORGET_ROOT:
		sres_debug("the root group has its masks back");
		sres_ledger_remove(&sres_saved_root_records, SRES_SAVED_ROOT);
		return 0;
	case SRES_OP_CREATE:
		sres_debug("creating %s", path);
		sres_names_add(&host->created, op->group);
		if (!sres_group_create(host->hardware, path, err)) {
			sres_control_set_up(host->hardware, op->group, path);
			return 0;
		}
		host->mkdir_failed = true;
		host->ids_in_limbo = sres_ids_are_in_limbo(host->hardware, err);
		return -1;
	case SRES_OP_REMOVE:
		sres_debug("removing %s", path);
		if (!sres_fs_remove(path, err))
			return 0;
		sres_names_add(&host->refused, op->group);
		return -1;
	default:
		return _write_group(host, op, path, err);
	}
}

extern int sres_host_apply(sres_host_t *host)
{
	sres_ops_t ops = { 0 };
	sres_error_t err;
	int rc = 0;

	sres_plan_operations(&host->state, &ops);
	sres_vec_for_each (op, &ops) {
		bool allowed = (host->lock >= 0) ||
			       (host->forced && (op->kind == SRES_OP_WRITE));
		char *path = sres_group_path(op->group, NULL);

		if (!rc && allowed && _perform(host, op, path, &err))
			rc = sres_log_error(&err);
		free(path);
	}
	sres_ops_free(&ops);
	return rc;
}

extern int sres_host_attempts(const sres_host_t *host)
{
	/*
	 * One try, and one more for each thing that can be refused: each group,
	 * the root, the ledger, and mkdir twice.
	 */
	return host->hardware->control_groups + 5;
}

extern int sres_host_update(sres_host_t *host, sres_change_t change,
			    void *context)
{
	int rc = -1;

	for (int attempt = 0; rc && (attempt < sres_host_attempts(host));
	     attempt++) {
		if (sres_host_load(host))
			return -1;
		if (change)
			change(host, context);
		rc = sres_host_apply(host);
	}
	if (rc)
		return -1;

	/* After the kernel: a claim that outlasts its group does no harm. */
	sres_vec_for_each (name, &host->changed_jobs)
		rc |= sres_host_save_job(host, *name);
	return rc;
}

/* Before the kernel: a claim must have its new ways before its group does. */
static int _slide_one_stage(sres_host_t *host)
{
	if (sres_host_load(host))
		return -1;
	sres_plan_slide(&host->state, time(NULL), &host->changed_jobs);
	sres_vec_for_each (name, &host->changed_jobs) {
		sres_debug("moving a reservation of job %s", *name);
		if (sres_host_save_job(host, *name))
			return -1;
	}
	return sres_host_apply(host);
}

extern int sres_host_slide(sres_host_t *host)
{
	for (int stage = 0;
	     (host->lock >= 0) && sres_plan_must_slide(&host->state); stage++) {
		if ((stage < MAX_SLIDE_STAGES) && !_slide_one_stage(host))
			continue;
		sres_host_update(host, NULL, NULL);
		return -1;
	}
	return 0;
}

/* An unreadable record counts as idle, which keeps the job's claims. */
static bool _extern_is_idle(const char *job_name)
{
	char *name = sres_format("%s." SRES_STEP_EXTERN, job_name);
	sres_step_record_t record = { 0 };
	bool idle = sres_ledger_read(&sres_step_records, name, &record, NULL) ||
		    record.idle;

	sres_fields_free(sres_step_records.fields, &record);
	free(name);
	return idle;
}

extern void sres_host_sync_job(sres_host_t *host, sres_job_t *job,
			       const sres_names_t *records, const char *except)
{
	char *name = sres_job_name(job->node, job->id);
	sres_names_t steps = { 0 };

	sres_job_steps(records, name, except, &steps);

	/*
	 * The job seems to have ended, but a step may be joining. That step
	 * writes its record and then checks the admission; we remove the
	 * admission and then list the records. So one of us sees the other.
	 */
	if (!steps.count &&
	    (sres_ledger_remove(&sres_admission_records, name) || records))
		sres_job_steps(NULL, name, except, &steps);
	if (!steps.count)
		sres_debug("job %s has no step left; giving back its claims",
			   name);

	if (sres_plan_sync_job(&host->state, job, &steps,
			       sres_names_has(&steps, SRES_STEP_EXTERN) &&
				       _extern_is_idle(name)))
		sres_names_add(&host->changed_jobs, name);
	sres_names_free(&steps);
	free(name);
}

static int _write_record(sres_host_t *host, const sres_record_kind_t *kind,
			 const char *name, const void *record)
{
	sres_error_t err;

	if (host->lock < 0)
		return -1;
	if (sres_ledger_write(kind, name, record, NULL, &err))
		return sres_log_error(&err);
	return 0;
}

extern int sres_host_save_job(sres_host_t *host, const char *name)
{
	sres_vec_for_each (job, &host->state.jobs) {
		char *its_name = sres_job_name(job->node, job->id);
		bool found = sres_equal(its_name, name);

		free(its_name);
		if (found)
			return _write_record(host, &sres_job_records, name,
					     job);
	}
	sres_ledger_remove(&sres_job_records, name);
	return 0;
}

extern int sres_host_set_settings(sres_host_t *host,
				  const sres_settings_t *settings)
{
	sres_state_set_settings(&host->state, settings);
	_host_pin_groups(host);
	return _write_record(host, &sres_node_records, settings->node,
			     settings);
}
