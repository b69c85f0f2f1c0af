/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of a host's steps, from their records and monitoring groups. */

#include "src/resctrl/ledger/live_steps.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/cgroup.h"
#include "src/resctrl/node/resctrl_fs.h"

/* Returns NULL for a name that is no step's. */
static sres_live_step_t *_add(sres_live_steps_t *steps, const char *name)
{
	sres_live_step_t *step;
	sres_step_id_t id;

	sres_vec_for_each (known, steps)
		if (sres_equal(known->name, name))
			return known;
	if (!sres_step_name_parse(name, &id))
		return NULL;
	step = sres_vec_push(steps);
	step->name = sres_strdup(name);
	step->record.id = id;
	return step;
}

static void _add_monitors(const char *root, const char *control,
			  sres_live_steps_t *steps)
{
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(root, control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors) {
		sres_live_step_t *step;

		if (!sres_starts_with(*monitor, SRES_MONITOR_PREFIX) ||
		    !(step = _add(steps,
				  *monitor + strlen(SRES_MONITOR_PREFIX))))
			continue;
		sres_replace(&step->record.control, control);
		free(step->monitor);
		step->monitor = sres_group_path(root, control, *monitor);
	}
	sres_names_free(&monitors);
}

static void _read_record(const char *root, sres_live_step_t *step,
			 sres_notices_t *log)
{
	sres_step_record_t record = { 0 };
	sres_error_t err;

	step->readable = !sres_ledger_read(root, &sres_step_records, step->name,
					   &record, &err);
	step->recorded = step->readable || (err.code != ENOENT);
	step->stepd_alive =
		step->recorded &&
		sres_ledger_is_locked(root, &sres_step_records, step->name);
	if (step->readable) {
		if (step->monitor)
			sres_replace(&record.control, step->record.control);
		sres_fields_free(sres_step_records.fields, &step->record);
		step->record = record;
	} else if (step->recorded) {
		sres_notice(log, SRES_NOTICE_ERROR,
			    "%s; the step keeps its limits", err.text);
	}
}

static int _order(const void *first, const void *second)
{
	const sres_step_id_t *a =
		&((const sres_live_step_t *) first)->record.id;
	const sres_step_id_t *b =
		&((const sres_live_step_t *) second)->record.id;
	int by_step = strverscmp(a->step, b->step);

	if (a->job != b->job)
		return (a->job < b->job) ? -1 : 1;
	return by_step ? by_step : strverscmp(a->node, b->node);
}

extern void sres_live_steps_read(const char *root, sres_live_steps_t *steps,
				 sres_notices_t *log)
{
	sres_names_t records = { 0 }, controls = { 0 };

	sres_ledger_list(root, &sres_step_records, &records, NULL);
	sres_vec_for_each (name, &records)
		_add(steps, *name);
	sres_names_add(&controls, "");
	sres_fs_list_controls(root, &controls, NULL);
	sres_vec_for_each (control, &controls)
		_add_monitors(root, *control, steps);

	/* Last, since a step writes its record before it makes its group. */
	sres_vec_for_each (step, steps)
		_read_record(root, step, log);
	if (steps->count)
		qsort(steps->at, steps->count, sizeof(*steps->at), _order);
	sres_names_free(&records);
	sres_names_free(&controls);
}

extern void sres_live_steps_free(sres_live_steps_t *steps)
{
	sres_vec_for_each (step, steps) {
		free(step->name);
		sres_fields_free(sres_step_records.fields, &step->record);
		free(step->monitor);
	}
	sres_vec_free(steps);
}

extern bool sres_live_steps_have_job(const sres_live_steps_t *steps,
				     const char *job_name)
{
	sres_vec_for_each (step, steps)
		if (sres_step_in_job(step->name, job_name))
			return true;
	return false;
}

extern void sres_live_steps_reserved_by_others(const sres_live_steps_t *steps,
					       const sres_hardware_t *hardware,
					       uint32_t job,
					       const sres_bitset_t *cpus,
					       sres_bitset_t *domains)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	sres_vec_for_each (step, steps) {
		const sres_step_record_t *other = &step->record;

		if (!l3 || (other->id.job == job) || !other->control ||
		    !*other->control)
			continue;
		sres_vec_for_each (domain, &l3->domains)
			if (sres_bitset_has(&other->reserved_domains,
					    domain->id) &&
			    !(other->confined &&
			      sres_domain_separates(domain, cpus,
						    &other->cpus)))
				sres_bitset_add(domains, domain->id);
	}
}

/* Root's sleep, which Slurm keeps in the extern step and may leave for ever. */
static bool _is_slurms_sleep(const char *thread)
{
	char *status = sres_file_read(NULL, "/proc/%s/status", thread);
	bool found = status && sres_starts_with(status, "Name:\tsleep\n") &&
		     strstr(status, "\nUid:\t0\t");

	free(status);
	return found;
}

extern void sres_live_step_threads(const sres_live_step_t *step,
				   sres_names_t *threads)
{
	const sres_step_record_t *record = &step->record;

	if (record->cgroup && !record->idle)
		sres_cgroup_threads(record->cgroup, threads);
	for (size_t i = threads->count; i--;)
		if (sres_starts_with(record->id.step, SRES_STEP_EXTERN) &&
		    _is_slurms_sleep(threads->at[i]))
			sres_names_remove(threads, i);
}

static int _count_threads(const char *root, const char *control,
			  const char *monitor)
{
	char *group = sres_group_path(root, control, monitor);
	int count = sres_fs_count_threads(group);

	free(group);
	return count;
}

extern int sres_unmonitored_threads(const char *root, const char *control)
{
	int threads = _count_threads(root, control, NULL);
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(root, control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors)
		threads -= _count_threads(root, control, *monitor);
	sres_names_free(&monitors);
	return threads;
}

extern bool sres_live_step_has_processes(const char *root,
					 const sres_live_step_t *step)
{
	const sres_step_record_t *record = &step->record;
	sres_names_t threads = { 0 };
	bool found;

	sres_live_step_threads(step, &threads);
	found = threads.count;
	sres_names_free(&threads);
	if (found || record->idle)
		return found;
	if (step->monitor)
		return sres_fs_count_threads(step->monitor);

	/* With no cgroup or monitor, any unmonitored thread may be its. */
	return !record->cgroup && record->control && *record->control &&
	       (sres_unmonitored_threads(root, record->control) > 0);
}

extern void sres_job_steps(const char *root, const sres_names_t *records,
			   const char *job_name, const char *except,
			   sres_names_t *steps)
{
	sres_names_t listed = { 0 };

	if (!records) {
		sres_ledger_list(root, &sres_step_records, &listed, NULL);
		records = &listed;
	}
	sres_vec_for_each (name, records) {
		const char *step = sres_step_in_job(*name, job_name);

		if (step && !sres_equal(step, except))
			sres_names_add(steps, step);
	}
	sres_names_free(&listed);
}
