/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of a host's nodes, jobs and steps, and which steps live. */

#include "src/resctrl/state/records.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/config/rules.h"
#include "src/resctrl/util/file.h"

/* The kinds of record that describe a host's nodes, jobs and steps. */

static const sres_field_t published_fields[] = {
	SRES_FIELD(sres_published_t, settings, STRUCT,
		   .fields = sres_settings_fields),
	SRES_FIELD(sres_published_t, hardware, STRUCT,
		   .fields = sres_hardware_fields),
	SRES_FIELD(sres_published_t, config_copy, TEXT),
	SRES_FIELD(sres_published_t, jobs_are_public, BOOL),

	SRES_FIELD(sres_published_t, file_rejected, TEXT),
	SRES_FIELD(sres_published_t, file_waiting, TEXT),
	SRES_FIELD(sres_published_t, hardware_unfit, TEXT),
	SRES_FIELD(sres_published_t, recovery_failing, TEXT),
	SRES_FIELD(sres_published_t, configless, BOOL),
	SRES_FIELD(sres_published_t, old_gres, BOOL),
	{ 0 },
};

static const sres_field_t admission_fields[] = {
	SRES_FIELD_AS("", sres_admission_t, grant, STRUCT,
		      .fields = sres_grant_fields),
	SRES_FIELD(sres_admission_t, config_hash, TEXT),
	SRES_FIELD(sres_admission_t, hardware_stamp, TEXT),
	SRES_FIELD(sres_admission_t, cpus, BITSET),
	SRES_FIELD(sres_admission_t, job_option, TEXT),
	SRES_FIELD(sres_admission_t, class_chosen, BOOL),
	SRES_FIELD(sres_admission_t, qos, TEXT),
	SRES_FIELD(sres_admission_t, oversubscribed, BOOL),
	{ 0 },
};

static const sres_field_t step_fields[] = {
	SRES_FIELD_AS("", sres_step_record_t, id, STRUCT,
		      .fields = sres_step_id_fields),
	SRES_FIELD(sres_step_record_t, uid, UNSIGNED, .required = true),
	SRES_FIELD(sres_step_record_t, user, TEXT),
	SRES_FIELD(sres_step_record_t, logged, BOOL),
	SRES_FIELD(sres_step_record_t, start, UNSIGNED),
	SRES_FIELD(sres_step_record_t, cpus, BITSET),
	SRES_FIELD(sres_step_record_t, confined, BOOL),
	SRES_VEC_FIELD(sres_step_record_t, reserved_domains, INT),
	SRES_VEC_FIELD(sres_step_record_t, whole_domains, INT),
	SRES_FIELD(sres_step_record_t, fair_private, BOOL),
	SRES_FIELD(sres_step_record_t, cgroup, TEXT),
	SRES_FIELD(sres_step_record_t, class, TEXT),
	SRES_FIELD(sres_step_record_t, control, NAME),
	SRES_FIELD(sres_step_record_t, monitored, BOOL),
	SRES_FIELD(sres_step_record_t, idle, BOOL),
	SRES_FIELD(sres_step_record_t, ended, BOOL),
	SRES_FIELD(sres_step_record_t, superseded, BOOL),
	SRES_FIELD(sres_step_record_t, job_option, TEXT),
	SRES_FIELD(sres_step_record_t, job_asked, TEXT),
	SRES_FIELD(sres_step_record_t, step_asked, TEXT),
	SRES_FIELD(sres_step_record_t, array_job, UNSIGNED),
	SRES_FIELD(sres_step_record_t, array_task, UNSIGNED),
	SRES_FIELD(sres_step_record_t, would_get, TEXT),
	SRES_FIELD(sres_step_record_t, would_be_private, BITSET),
	{ 0 },
};

static const sres_field_t saved_root_fields[] = {
	SRES_FIELD(sres_saved_root_t, schemata, TEXT, .required = true),
	{ 0 },
};

static bool _finish_published(void *record)
{
	sres_hardware_finish(&((sres_published_t *) record)->hardware);
	return true;
}

/* A class's group must not be the root group. */
static bool _finish_node(void *record)
{
	sres_vec_for_each (class, &((sres_settings_t *) record)->classes)
		if (sres_equal(class->group_name, ""))
			return false;
	return true;
}

/* The claims must form trees with a class at the top. */
static bool _finish_job(void *record)
{
	sres_job_t *job = record;

	sres_vec_for_each (claim, &job->claims) {
		if (claim->scope == SRES_SCOPE_CLASS)
			claim->parent = -1;
		else if ((claim->parent < 0) ||
			 (claim->parent >= claim - job->claims.at))
			return false;
	}
	return job->claims.count;
}

/* Monitoring reads it, and need not run as root. */
const sres_record_kind_t sres_published_records = {
	.directory = "daemons",
	.mode = 0644,
	.fields = published_fields,
	.finish = _finish_published,
};
const sres_record_kind_t sres_rules_records = {
	.directory = "rules",
	.mode = 0600,
	.fields = sres_rules_fields,
};

/* It says no more than resctrl.yaml, which everybody can read. */
const sres_record_kind_t sres_node_records = {
	.directory = "nodes",
	.mode = 0644,
	.fields = sres_settings_fields,
	.finish = _finish_node,
	.lasting = true,
};

const sres_record_kind_t sres_job_records = {
	.directory = "jobs",
	.mode = 0600,
	.fields = sres_job_fields,
	.finish = _finish_job,
};
const sres_record_kind_t sres_admission_records = {
	.directory = "admissions",
	.mode = 0600,
	.fields = admission_fields,
};
const sres_record_kind_t sres_step_records = {
	.directory = "steps",
	.mode = 0600,
	.fields = step_fields,
};
const sres_record_kind_t sres_saved_root_records = {
	.directory = "host",
	.mode = 0600,
	.fields = saved_root_fields,
	.backup_on = SRES_MOUNT_POINT,
	.lasting = true,
};

/* The disturbances that slurmd has found, kept until their steps end. */

/* Named <node>.<job>.<step>:<number>. One for each kind needs no lock. */
static const sres_record_kind_t disturbance_records = {
	.directory = "disturbances",
	.mode = 0600,
	.fields = sres_message_fields,
};

extern void sres_disturbance_note(const char *step, sres_result_t result,
				  const sres_names_t *groups,
				  const char *moved_to)
{
	char *name = sres_format("%s:%d", step, (int) result);

	if (!sres_ledger_has(&disturbance_records, name)) {
		sres_message_t disturbance = {
			.level = SRES_NOTICE_WARNING,
			.result = result,
			.names = groups ? sres_group_list(groups) : NULL,
			.group = sres_strdup(moved_to),
		};
		char *text = sres_message_text(&disturbance);
		sres_error_t err;

		sres_warning("step %s: %s", step, text);
		if (sres_ledger_write(&disturbance_records, name, &disturbance,
				      NULL, &err))
			sres_log_error(&err);
		sres_fields_free(sres_message_fields, &disturbance);
		free(text);
	}
	free(name);
}

extern void sres_disturbances_read(const char *step,
				   sres_messages_t *disturbances)
{
	char *prefix = sres_format("%s:", step);
	sres_names_t names = { 0 };

	sres_ledger_list(&disturbance_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		sres_message_t found = { 0 };

		if (sres_starts_with(*name, prefix) &&
		    !sres_ledger_read(&disturbance_records, *name, &found,
				      NULL))
			*sres_vec_push(disturbances) = found;
	}
	sres_names_free(&names);
	free(prefix);
}

extern void sres_disturbed_counters(sres_names_t *steps)
{
	sres_names_t names = { 0 };

	sres_ledger_list(&disturbance_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		char *number = *name;
		const char *step = strsep(&number, ":");
		uint64_t result;

		if (number && sres_parse_u64(number, 10, &result) &&
		    sres_disturbs_counters(result))
			sres_names_add(steps, step);
	}
	sres_names_free(&names);
}

extern void sres_disturbances_remove_ended(void)
{
	sres_names_t names = { 0 };

	sres_ledger_list(&disturbance_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		char *step = sres_strndup(*name, strcspn(*name, ":"));

		if (!sres_ledger_has(&sres_step_records, step))
			sres_ledger_remove(&disturbance_records, *name);
		free(step);
	}
	sres_names_free(&names);
}

/* The table of a host's steps, from their records and monitoring groups. */

/* Returns NULL for a name that is no step's. */
static sres_live_step_t *_add_step(sres_live_steps_t *steps, const char *name)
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

static void _add_monitors(const char *control, sres_live_steps_t *steps)
{
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors) {
		sres_live_step_t *step;

		if (!sres_starts_with(*monitor, SRES_MONITOR_PREFIX) ||
		    !(step = _add_step(steps,
				       *monitor + strlen(SRES_MONITOR_PREFIX))))
			continue;
		sres_replace(&step->record.control, control);
		free(step->monitor);
		step->monitor = sres_group_path(control, *monitor);
	}
	sres_names_free(&monitors);
}

/*
 * A step that ends while its record is read would look killed, so the lock is
 * tested first. It is tested again for a step that has begun meanwhile.
 */
static void _read_record(sres_live_step_t *step)
{
	bool was_locked = sres_ledger_is_locked(&sres_step_records, step->name);
	sres_step_record_t record = { 0 };
	sres_error_t err;

	step->readable = !sres_ledger_read(&sres_step_records, step->name,
					   &record, &err);
	step->recorded = step->readable || (err.code != ENOENT);
	step->stepd_alive =
		step->recorded &&
		(was_locked ||
		 sres_ledger_is_locked(&sres_step_records, step->name));
	if (step->readable) {
		if (step->monitor)
			sres_replace(&record.control, step->record.control);
		sres_fields_free(sres_step_records.fields, &step->record);
		step->record = record;
	} else if (step->recorded) {
		step->damage = sres_strdup(err.text);
	}
}

static int _by_job_and_step(const void *first, const void *second)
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

extern void sres_live_steps_read(sres_live_steps_t *steps)
{
	sres_names_t records = { 0 }, controls = { 0 };

	sres_ledger_list(&sres_step_records, &records, NULL);
	sres_vec_for_each (name, &records)
		_add_step(steps, *name);
	sres_names_add(&controls, "");
	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls)
		_add_monitors(*control, steps);

	/* Last, since a step writes its record before it makes its group. */
	sres_vec_for_each (step, steps)
		_read_record(step);
	if (steps->count)
		qsort(steps->at, steps->count, sizeof(*steps->at),
		      _by_job_and_step);
	sres_names_free(&records);
	sres_names_free(&controls);
}

extern void sres_live_steps_free(sres_live_steps_t *steps)
{
	sres_vec_for_each (step, steps) {
		free(step->name);
		free(step->damage);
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
					       sres_domain_ids_t *domains)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	sres_vec_for_each (step, steps) {
		const sres_step_record_t *other = &step->record;

		if (!l3 || (other->id.job == job) || !other->control ||
		    !*other->control)
			continue;
		sres_vec_for_each (domain, &l3->domains)
			if (sres_domain_ids_have(&other->reserved_domains,
						 domain->id) &&
			    !(other->confined &&
			      sres_domain_separates(domain, cpus,
						    &other->cpus)))
				sres_domain_ids_add(domains, domain->id);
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

static int _count_threads(const char *control, const char *monitor)
{
	char *group = sres_group_path(control, monitor);
	int count = sres_fs_count_threads(group);

	free(group);
	return count;
}

extern int sres_unmonitored_threads(const char *control)
{
	int threads = _count_threads(control, NULL);
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors)
		threads -= _count_threads(control, *monitor);
	sres_names_free(&monitors);
	return threads;
}

extern bool sres_live_step_has_processes(const sres_live_step_t *step)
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
	       (sres_unmonitored_threads(record->control) > 0);
}

extern void sres_job_steps(const sres_names_t *records, const char *job_name,
			   const char *except, sres_names_t *steps)
{
	sres_names_t listed = { 0 };

	if (!records) {
		sres_ledger_list(&sres_step_records, &listed, NULL);
		records = &listed;
	}
	sres_vec_for_each (name, records) {
		const char *step = sres_step_in_job(*name, job_name);

		if (step && !sres_equal(step, except))
			sres_names_add(steps, step);
	}
	sres_names_free(&listed);
}
