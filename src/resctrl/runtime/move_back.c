/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moving steps' threads into the groups that they should be in. */

#include <errno.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/disturbances.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/runtime/group_setup.h"
#include "src/resctrl/runtime/recovery.h"

/* Another pass finds only threads that were made during the one before. */
#define MAX_PASSES 20

/* A step whose threads must be checked. */
typedef struct {
	sres_live_step_t *step;
	char *control; /* the directory of the control group to go to */
	const char *monitor; /* and of the monitoring group, or NULL */
	char *source; /* a control group to take them from too, or NULL */
	bool remade; /* its monitoring group is new, and so has no threads */
	bool for_cpus; /* its CPUs are offline, or have been */
	bool moved;
} check_t;

/* A step that is joining or leaving has no threads, and is not lost. */
static bool _has_lost_monitor(const char *root, sres_live_step_t *step)
{
	sres_names_t threads = { 0 };
	char *path;
	bool lost;

	if (step->monitor || !step->stepd_alive || !step->record.monitored)
		return false;
	sres_live_step_threads(step, &threads);
	lost = threads.count;
	sres_names_free(&threads);
	if (!lost)
		return false;

	/* It may have finished joining since the table was read. */
	path = sres_monitor_path(root, step->record.control, step->name);
	if (!(lost = !sres_file_exists("%s", path)))
		step->monitor = sres_strdup(path);
	free(path);
	return lost;
}

static bool _remake_monitor(sres_host_t *host, sres_live_step_t *step)
{
	sres_error_t err;

	step->monitor =
		sres_monitor_path(host->root, step->record.control, step->name);
	if (!sres_group_create(host->root, host->hardware, step->monitor,
			       host->log, &err)) {
		sres_monitor_set_up(host->hardware, step->monitor,
				    step->record.confined ? &step->record.cpus :
							    NULL,
				    &err);
		return true;
	}
	sres_notice(host->log, SRES_NOTICE_WARNING,
		    "step %s is no longer measured: %s", step->name, err.text);
	sres_replace(&step->monitor, NULL);
	return false;
}

/* Returns whether its CPUs are offline, and its own group will not do. */
static bool _must_leave(sres_host_t *host, check_t *check)
{
	const sres_live_step_t *step = check->step;
	char *name =
		sres_plan_group_without_cpus(&host->state, &step->record.id);

	if (!name)
		return false;
	sres_disturbance_note(host->root, step->name, SRES_GOT_CPUS_OFFLINE,
			      NULL, name, host->log);
	check->for_cpus = true;
	check->control = sres_group_path(host->root, name, NULL);
	check->source = sres_group_path(host->root, step->record.control, NULL);
	free(name);
	return true;
}

/* Looks for the group that it went to while its CPUs were offline. */
static void _find_return(const sres_host_t *host, check_t *check)
{
	sres_disturbances_t disturbances = { 0 };

	sres_disturbances_read(host->root, check->step->name, &disturbances);
	sres_vec_for_each (disturbance, &disturbances) {
		if (!disturbance->group || check->for_cpus)
			continue;
		check->for_cpus = true;
		check->source =
			sres_group_path(host->root, disturbance->group, NULL);
	}
	sres_disturbances_free(&disturbances);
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
	if (_must_leave(host, check))
		return true;
	check->remade = _has_lost_monitor(host->root, step) &&
			_remake_monitor(host, step);
	if (!check->remade && !*group->name)
		return false;
	check->control = sres_group_path(host->root, group->name, NULL);
	check->monitor = step->monitor;
	_find_return(host, check);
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

/* Asks again: since the last list, it may have been attached and executed. */
static bool _was_taken_out(const char *root, const char *thread)
{
	char *root_group = sres_group_path(root, "", NULL);
	sres_names_t in_root = { 0 };
	bool found;

	if (!_is_launching(thread))
		sres_fs_list_threads(root_group, &in_root, NULL);
	found = sres_names_search(&in_root, thread);
	sres_names_free(&in_root);
	free(root_group);
	return found;
}

/* Returns whether another pass is needed. */
static bool _move(sres_host_t *host, check_t *check, const char *thread)
{
	const char *monitor = check->monitor;
	sres_error_t err;

	check->moved = check->moved || (!check->remade && !check->for_cpus &&
					_was_taken_out(host->root, thread));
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
	sres_names_t threads = { 0 }, misplaced = { 0 }, placed = { 0 };
	bool again = false;

	sres_live_step_threads(check->step, &threads);
	if (check->source)
		sres_fs_list_threads(check->source, &misplaced, NULL);
	else if (check->remade)
		sres_fs_list_threads(check->control, &misplaced, NULL);
	if (check->source || check->remade)
		sres_fs_list_threads(check->monitor ? check->monitor :
						      check->control,
				     &placed, NULL);
	sres_vec_for_each (thread, &threads)
		if (!sres_names_search(&placed, *thread) &&
		    (sres_names_search(in_root, *thread) ||
		     sres_names_search(&misplaced, *thread)))
			again |= _move(host, check, *thread);
	sres_names_free(&threads);
	sres_names_free(&misplaced);
	sres_names_free(&placed);
	return again;
}

static void _report(const sres_host_t *host, const check_t *check)
{
	if (!check->remade && !check->moved)
		return;
	sres_notice(host->log, SRES_NOTICE_WARNING,
		    "moved step %s back into its group%s", check->step->name,
		    check->remade ? ", which had been removed" : "");
	sres_disturbance_note(host->root, check->step->name,
			      SRES_GOT_GROUP_LOST, NULL, NULL, NULL);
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
		_report(host, check);
		free(check->control);
		free(check->source);
	}
	sres_vec_free(&checks);
	free(root_group);
}
