/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moving steps' threads back into groups that were removed under them. */

#include <errno.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/recovery.h"

/* Another pass finds only threads that were made during the one before. */
#define MAX_PASSES 20

/* A step whose threads must be checked. */
typedef struct {
	sres_live_step_t *step;
	char *control; /* the directory of its control group */
	bool remade; /* its monitoring group is new, and so has no threads */
	bool moved;
} check_t;

/* A step that is joining or leaving has no threads, and is not lost. */
static bool _has_lost_monitor(const sres_live_step_t *step)
{
	sres_names_t threads = { 0 };
	bool lost;

	if (step->monitor || !step->stepd_alive || !step->record.monitored)
		return false;
	sres_live_step_threads(step, &threads);
	lost = threads.count;
	sres_names_free(&threads);
	return lost;
}

static bool _remake_monitor(sres_host_t *host, sres_live_step_t *step)
{
	sres_error_t err;

	step->monitor =
		sres_monitor_path(host->root, step->record.control, step->name);
	if (!sres_fs_create(step->monitor, &err))
		return true;
	sres_notice(host->log, SRES_NOTICE_WARNING,
		    "step %s is no longer measured: %s", step->name, err.text);
	sres_replace(&step->monitor, NULL);
	return false;
}

/* Returns false if there is nothing to check for the step. */
static bool _prepare(sres_host_t *host, sres_live_step_t *step, check_t *check)
{
	const sres_step_record_t *record = &step->record;
	const sres_group_t *group =
		sres_groups_find(&host->state.groups, record->control);

	/* A new group that could not be written may have others' ways. */
	if (record->idle || record->superseded || !group ||
	    (group->read_only && *group->name))
		return false;
	if (!record->cgroup) {
		if (step->stepd_alive && record->monitored && !step->monitor &&
		    sres_names_has(&host->created, group->name))
			sres_notice(
				host->log, SRES_NOTICE_ERROR,
				"step %s has lost its group, and without proctrack/cgroup its processes cannot be found",
				step->name);
		return false;
	}

	*check = (check_t) { .step = step };
	check->remade = _has_lost_monitor(step) && _remake_monitor(host, step);
	if (!check->remade && !*group->name)
		return false;
	check->control = sres_group_path(host->root, group->name, NULL);
	return true;
}

/* A task that has not executed yet is about to be attached anyway. */
static bool _is_launching(const char *thread)
{
	char *name = sres_file_read(NULL, "/proc/%s/comm", thread);
	bool launching = sres_equal(name, "slurmstepd");

	free(name);
	return launching;
}

/* Returns whether another pass is needed. */
static bool _move(sres_host_t *host, check_t *check, const char *thread)
{
	const char *monitor = check->step->monitor;
	sres_error_t err;

	check->moved = check->moved || !_is_launching(thread);
	if (!sres_fs_move_thread(check->control, thread, &err) &&
	    (!monitor || !sres_fs_move_thread(monitor, thread, &err)))
		return true;
	if (err.code == ESRCH)
		return true; /* it may have left a child behind */
	sres_notice_error(host->log, &err);
	return false;
}

static bool _move_threads(sres_host_t *host, check_t *check,
			  const sres_names_t *in_root)
{
	sres_names_t threads = { 0 }, in_control = { 0 }, in_monitor = { 0 };
	bool again = false;

	sres_live_step_threads(check->step, &threads);
	if (check->remade) {
		sres_fs_list_threads(check->control, &in_control, NULL);
		sres_fs_list_threads(check->step->monitor, &in_monitor, NULL);
	}
	sres_vec_for_each (thread, &threads)
		if (!sres_names_search(&in_monitor, *thread) &&
		    (sres_names_search(in_root, *thread) ||
		     sres_names_search(&in_control, *thread)))
			again |= _move(host, check, *thread);
	sres_names_free(&threads);
	sres_names_free(&in_control);
	sres_names_free(&in_monitor);
	return again;
}

extern void sres_move_back(sres_host_t *host, sres_live_steps_t *steps)
{
	char *root_group = sres_group_path(host->root, "", NULL);
	SRES_VEC(check_t) checks = { 0 };
	bool again = true;
	check_t found;

	sres_vec_for_each (step, steps)
		if ((host->hardware->slots || host->hardware->num_rmids) &&
		    _prepare(host, step, &found))
			*sres_vec_push(&checks) = found;

	for (int pass = 0; checks.count && again && (pass < MAX_PASSES);
	     pass++) {
		sres_names_t in_root = { 0 };

		again = false;
		sres_fs_list_threads(root_group, &in_root, NULL);
		sres_vec_for_each (check, &checks)
			again |= _move_threads(host, check, &in_root);
		sres_names_free(&in_root);
	}

	sres_vec_for_each (check, &checks) {
		if (check->remade || check->moved)
			sres_notice(host->log, SRES_NOTICE_WARNING,
				    "moved step %s back into its group%s",
				    check->step->name,
				    check->remade ? ", which had been removed" :
						    "");
		free(check->control);
	}
	sres_vec_free(&checks);
	free(root_group);
}
