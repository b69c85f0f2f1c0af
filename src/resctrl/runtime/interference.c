/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the steps that other programs, or other jobs, interfere with. */

#include "src/resctrl/ledger/disturbances.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/recovery.h"

/* A control group or a monitoring group that is not ours. */
typedef struct {
	char *name;
	char *control; /* for a monitoring group, the one above it; or NULL */
	sres_names_t threads;
} foreign_t;

typedef struct {
	const char *root;
	const sres_settings_t *settings;
	const sres_hardware_t *hardware;
	const sres_live_steps_t *steps;
	sres_notices_t *log;
	SRES_VEC(foreign_t) foreign;
	sres_groups_t groups; /* empty without a foreign control group */
} search_t;

static bool _is_ours(const search_t *search, const char *control)
{
	sres_vec_for_each (class, &search->settings->classes)
		if (sres_equal(class->directory, control))
			return true;
	sres_vec_for_each (step, search->steps)
		if (sres_equal(step->record.control, control))
			return true;
	return !*control || sres_group_name_is_ours(control);
}

static void _add_foreign(search_t *search, const char *control,
			 const char *monitor)
{
	char *path = sres_group_path(search->root, control, monitor);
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
	sres_fs_list_controls(search->root, &controls, NULL);
	sres_vec_for_each (control, &controls) {
		sres_names_t monitors = { 0 };

		if (!_is_ours(search, *control)) {
			_add_foreign(search, *control, NULL);
			if (!search->groups.count)
				sres_fs_read_groups(search->root,
						    search->hardware,
						    &search->groups, NULL);
			continue;
		}
		sres_fs_list_monitors(search->root, *control, &monitors, NULL);
		sres_vec_for_each (monitor, &monitors)
			if (!sres_starts_with(*monitor, SRES_MONITOR_PREFIX))
				_add_foreign(search, *control, *monitor);
		sres_names_free(&monitors);
	}
	sres_names_free(&controls);
}

/* Frees the names. */
static void _note(const search_t *search, const sres_live_step_t *step,
		  sres_result_t result, sres_names_t *names)
{
	if (names->count)
		sres_disturbance_note(search->root, step->name, result, names,
				      NULL, search->log);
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
	_note(search, step, SRES_GOT_TASKS_TAKEN, &limiting);
	_note(search, step, SRES_GOT_COUNTERS_TAKEN, &counting);
	sres_names_free(&threads);
}

static bool _has_private_ways_of(const search_t *search,
				 const sres_group_t *group,
				 const sres_group_t *own,
				 const sres_bitset_t *domains)
{
	const uint64_t *in_root = search->groups.at[0].values;

	sres_vec_for_each (cache, &search->hardware->resources) {
		for (size_t d = 0; d < cache->domains.count; d++) {
			size_t slot = cache->first_slot + d;

			if (sres_resource_is_l3(cache) &&
			    sres_bitset_has(domains, cache->domains.at[d].id) &&
			    sres_ways_look_private(own->values[slot],
						   in_root[slot]) &&
			    (group->values[slot] != SRES_UNSET) &&
			    (group->values[slot] & own->values[slot]))
				return true;
		}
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
	_note(search, step, SRES_GOT_FOREIGN_CPUS, &names);

	sres_vec_for_each (group, &search->groups)
		if (own && !_is_ours(search, group->name) &&
		    !sres_group_is_unused(search->hardware, group) &&
		    _has_private_ways_of(search, group, own,
					 &record->reserved_domains))
			sres_names_add(&names, group->name);
	_note(search, step, SRES_GOT_FOREIGN_OVERLAP, &names);
}

static void _check_whole_domains(const search_t *search,
				 const sres_live_step_t *step)
{
	const sres_step_record_t *record = &step->record;
	sres_bitset_t reserved = { 0 };

	if (record->fair_private && !sres_bitset_empty(&record->whole_domains))
		sres_live_steps_reserved_by_others(
			search->steps, search->hardware, record->id.job,
			&record->cpus, &reserved);
	if (sres_bitset_overlap(&reserved, &record->whole_domains))
		sres_disturbance_note(search->root, step->name,
				      SRES_GOT_CACHE_TAKEN, NULL, NULL,
				      search->log);
	sres_bitset_free(&reserved);
}

extern void sres_find_interference(const char *root,
				   const sres_settings_t *settings,
				   const sres_hardware_t *hardware,
				   const sres_live_steps_t *steps,
				   sres_notices_t *log)
{
	search_t search = {
		root, settings, hardware, steps, log, { 0 }, { 0 }
	};

	sres_disturbances_remove_ended(root);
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
