/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the steps that others interfere with, and moving threads back. */

#include <errno.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/util/file.h"

/* Moving steps' threads into the groups that they should be in. */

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
static bool _has_lost_monitor(sres_live_step_t *step)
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
	path = sres_monitor_path(step->record.control, step->name);
	if (!(lost = !sres_file_exists("%s", path)))
		step->monitor = sres_strdup(path);
	free(path);
	return lost;
}

static bool _remake_monitor(sres_host_t *host, sres_live_step_t *step)
{
	sres_error_t err;

	step->monitor = sres_monitor_path(step->record.control, step->name);
	if (!sres_group_create(host->hardware, step->monitor, &err)) {
		sres_monitor_set_up(host->hardware, step->monitor,
				    step->record.confined ? &step->record.cpus :
							    NULL,
				    &err);
		return true;
	}
	sres_warning("step %s is no longer measured: %s", step->name, err.text);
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
	sres_disturbance_note(step->name, SRES_GOT_CPUS_OFFLINE, NULL, name);
	check->for_cpus = true;
	check->control = sres_group_path(name, NULL);
	check->source = sres_group_path(step->record.control, NULL);
	free(name);
	return true;
}

/* Looks for the group that it went to while its CPUs were offline. */
static void _find_return(check_t *check)
{
	sres_messages_t disturbances = { 0 };

	sres_disturbances_read(check->step->name, &disturbances);
	sres_vec_for_each (disturbance, &disturbances) {
		if (!disturbance->group || check->for_cpus)
			continue;
		check->for_cpus = true;
		check->source = sres_group_path(disturbance->group, NULL);
	}
	sres_messages_free(&disturbances);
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
			sres_error(
				"step %s has lost its group, and without proctrack/cgroup its processes cannot be found",
				step->name);
		return false;
	}

	*check = (check_t) { .step = step };
	if (_must_leave(host, check))
		return true;
	check->remade = _has_lost_monitor(step) && _remake_monitor(host, step);
	if (!check->remade && !*group->name)
		return false;
	check->control = sres_group_path(group->name, NULL);
	check->monitor = step->monitor;
	_find_return(check);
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
static bool _was_taken_out(const char *thread)
{
	char *root_group = sres_group_path("", NULL);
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
static bool _move(check_t *check, const char *thread)
{
	const char *monitor = check->monitor;
	sres_error_t err;

	check->moved = check->moved || (!check->remade && !check->for_cpus &&
					_was_taken_out(thread));
	if (!sres_fs_move_thread(check->control, thread, &err) &&
	    (!monitor || !sres_fs_move_thread(monitor, thread, &err)))
		return true;
	if (err.code == ESRCH)
		return true; /* it may have left a child behind */
	sres_log_error(&err);
	return false;
}

static bool _move_threads(check_t *check, const sres_names_t *in_root)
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
			again |= _move(check, *thread);
	sres_names_free(&threads);
	sres_names_free(&misplaced);
	sres_names_free(&placed);
	return again;
}

static void _report_moves(const check_t *check)
{
	if (!check->remade && !check->moved)
		return;
	sres_warning("moved step %s back into its group%s", check->step->name,
		     check->remade ? ", which had been removed" : "");
	sres_disturbance_note(check->step->name, SRES_GOT_GROUP_LOST, NULL,
			      NULL);
}

extern void sres_move_back(sres_host_t *host, sres_live_steps_t *steps)
{
	char *root_group = sres_group_path("", NULL);
	SRES_VEC(check_t) checks = { 0 };
	bool again = true;
	check_t found;

	sres_vec_for_each (step, steps)
		if ((host->hardware->slots.count ||
		     host->hardware->num_rmids) &&
		    _prepare(host, step, &found))
			*sres_vec_push(&checks) = found;

	for (int pass = 0; checks.count && again && (pass < MAX_PASSES);
	     pass++) {
		sres_names_t in_root = { 0 };

		again = false;
		sres_fs_list_threads(root_group, &in_root, NULL);
		sres_vec_for_each (check, &checks)
			again |= _move_threads(check, &in_root);
		sres_names_free(&in_root);
	}

	sres_vec_for_each (check, &checks) {
		_report_moves(check);
		free(check->control);
		free(check->source);
	}
	sres_vec_free(&checks);
	free(root_group);
}

/* Finding the steps that other programs, or other jobs, interfere with. */

/* A control group or a monitoring group that is not ours. */
typedef struct {
	char *name;
	char *control; /* for a monitoring group, the one above it; or NULL */
	sres_names_t threads;
} foreign_t;

typedef struct {
	const sres_settings_t *settings;
	const sres_hardware_t *hardware;
	const sres_live_steps_t *steps;
	SRES_VEC(foreign_t) foreign;
	sres_groups_t groups; /* empty without a foreign control group */
} search_t;

static bool _is_ours(const search_t *search, const char *control)
{
	sres_vec_for_each (class, &search->settings->classes)
		if (sres_equal(class->group_name, control))
			return true;
	sres_vec_for_each (step, search->steps)
		if (sres_equal(step->record.control, control))
			return true;
	return !*control || sres_group_name_is_ours(control);
}

static void _add_foreign(search_t *search, const char *control,
			 const char *monitor)
{
	char *path = sres_group_path(control, monitor);
	foreign_t *foreign = sres_vec_push(&search->foreign);

	foreign->name = sres_strdup(monitor ? monitor : control);
	foreign->control = sres_strdup(monitor ? control : NULL);
	sres_fs_list_threads(path, &foreign->threads, NULL);
	free(path);
}

static void _list_foreign(search_t *search)
{
	sres_names_t controls = { 0 };

	sres_names_add(&controls, "");
	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls) {
		sres_names_t monitors = { 0 };

		if (!_is_ours(search, *control)) {
			_add_foreign(search, *control, NULL);
			if (!search->groups.count)
				sres_fs_read_groups(search->hardware,
						    &search->groups, NULL);
			continue;
		}
		sres_fs_list_monitors(*control, &monitors, NULL);
		sres_vec_for_each (monitor, &monitors)
			if (!sres_starts_with(*monitor, SRES_MONITOR_PREFIX))
				_add_foreign(search, *control, *monitor);
		sres_names_free(&monitors);
	}
	sres_names_free(&controls);
}

/* Frees the names. */
static void _note(const sres_live_step_t *step, sres_result_t result,
		  sres_names_t *names)
{
	if (names->count)
		sres_disturbance_note(step->name, result, names, NULL);
	sres_names_free(names);
}

static bool _has_any(const foreign_t *foreign, const sres_names_t *threads)
{
	sres_vec_for_each (thread, threads)
		if (sres_names_search(&foreign->threads, *thread))
			return true;
	return false;
}

static void _check_threads(const search_t *search, const sres_live_step_t *step)
{
	sres_names_t threads = { 0 }, limiting = { 0 }, counting = { 0 };

	sres_vec_for_each (foreign, &search->foreign)
		if (foreign->threads.count && !threads.count)
			sres_live_step_threads(step, &threads);
	sres_vec_for_each (foreign, &search->foreign) {
		if (!_has_any(foreign, &threads))
			continue;
		if (!sres_equal(foreign->control, step->record.control))
			sres_names_add(&limiting, foreign->name);
		else if (step->monitor)
			sres_names_add(&counting, foreign->name);
	}
	_note(step, SRES_GOT_TASKS_TAKEN, &limiting);
	_note(step, SRES_GOT_COUNTERS_TAKEN, &counting);
	sres_names_free(&threads);
}

static bool _has_private_ways_of(const search_t *search,
				 const sres_group_t *group,
				 const sres_group_t *own,
				 const sres_domain_ids_t *domains)
{
	const uint64_t *in_root = search->groups.at[0].values;

	sres_vec_for_each (slot, &search->hardware->l3_halves) {
		uint64_t ways = own->values[slot->number];

		if (sres_domain_ids_have(domains, slot->domain->id) &&
		    sres_ways_look_private(ways, in_root[slot->number]) &&
		    (sres_group_ways(group, slot) & ways))
			return true;
	}
	return false;
}

static void _check_limits(const search_t *search, const sres_live_step_t *step)
{
	const sres_step_record_t *record = &step->record;
	const sres_group_t *own =
		sres_groups_find(&search->groups, record->control);
	sres_names_t names = { 0 };

	if (own && !*own->name)
		sres_groups_owning(&search->groups,
				   record->confined ? &record->cpus : NULL,
				   &names);
	_note(step, SRES_GOT_FOREIGN_CPUS, &names);

	sres_vec_for_each (group, &search->groups)
		if (own && !_is_ours(search, group->name) &&
		    !sres_group_is_unused(search->hardware, group) &&
		    _has_private_ways_of(search, group, own,
					 &record->reserved_domains))
			sres_names_add(&names, group->name);
	_note(step, SRES_GOT_FOREIGN_OVERLAP, &names);
}

static void _check_whole_domains(const search_t *search,
				 const sres_live_step_t *step)
{
	const sres_step_record_t *record = &step->record;
	sres_domain_ids_t reserved = { 0 };

	if (record->fair_private && record->whole_domains.count)
		sres_live_steps_reserved_by_others(
			search->steps, search->hardware, record->id.job,
			&record->cpus, &reserved);
	sres_vec_for_each (id, &reserved)
		if (sres_domain_ids_have(&record->whole_domains, *id))
			sres_disturbance_note(step->name, SRES_GOT_CACHE_TAKEN,
					      NULL, NULL);
	sres_vec_free(&reserved);
}

extern void sres_find_interference(const sres_settings_t *settings,
				   const sres_hardware_t *hardware,
				   const sres_live_steps_t *steps)
{
	search_t search = { .settings = settings,
			    .hardware = hardware,
			    .steps = steps };

	sres_disturbances_remove_ended();
	if (!steps->count || (settings->mode == SRES_MODE_OFF))
		return;
	_list_foreign(&search);
	sres_vec_for_each (step, steps) {
		if (!step->readable || !step->stepd_alive ||
		    step->record.idle || !step->record.control ||
		    !sres_equal(step->record.id.node, settings->node))
			continue;
		_check_threads(&search, step);
		_check_limits(&search, step);
		_check_whole_domains(&search, step);
	}

	sres_vec_for_each (foreign, &search.foreign) {
		free(foreign->name);
		free(foreign->control);
		sres_names_free(&foreign->threads);
	}
	sres_vec_free(&search.foreign);
	sres_groups_free(&search.groups);
}
