/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kinds of record that describe a host's nodes, jobs and steps. */

#include "src/resctrl/ledger/records.h"

#include "src/resctrl/model/group.h"
#include "src/resctrl/policy/rules.h"

static const sres_field_t published_fields[] = {
	SRES_FIELD(sres_published_t, settings, STRUCT,
		   .fields = sres_settings_fields),
	SRES_FIELD(sres_published_t, hardware, STRUCT,
		   .fields = sres_hardware_fields),
	SRES_FIELD(sres_published_t, config_copy, TEXT),
	{ 0 },
};

static const sres_field_t health_fields[] = {
	SRES_FIELD(sres_slurmd_health_t, uses_resctrl, BOOL),
	SRES_FIELD(sres_slurmd_health_t, needs_ceilings, BOOL),
	SRES_FIELD(sres_slurmd_health_t, jobs_are_public, BOOL),
	SRES_FIELD(sres_slurmd_health_t, usage_log, TEXT),
	SRES_FIELD(sres_slurmd_health_t, file_rejected, TEXT),
	SRES_FIELD(sres_slurmd_health_t, hardware_unfit, TEXT),
	SRES_FIELD(sres_slurmd_health_t, recovery_failing, TEXT),
	{ 0 },
};

static const sres_field_t admission_fields[] = {
	SRES_FIELD_AS("", sres_admission_t, decision, STRUCT,
		      .fields = sres_decision_fields),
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
	SRES_FIELD(sres_step_record_t, start, UNSIGNED),
	SRES_FIELD(sres_step_record_t, cpus, BITSET),
	SRES_FIELD(sres_step_record_t, confined, BOOL),
	SRES_FIELD(sres_step_record_t, reserved_domains, BITSET),
	SRES_FIELD(sres_step_record_t, whole_domains, BITSET),
	SRES_FIELD(sres_step_record_t, fair_private, BOOL),
	SRES_FIELD(sres_step_record_t, cgroup, TEXT),
	SRES_FIELD(sres_step_record_t, class, TEXT),
	SRES_FIELD(sres_step_record_t, control, NAME),
	SRES_FIELD(sres_step_record_t, monitored, BOOL),
	SRES_FIELD(sres_step_record_t, idle, BOOL),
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

/* A class's directory must not be the root group. */
static bool _finish_node(void *record)
{
	sres_vec_for_each (class, &((sres_settings_t *) record)->classes)
		if (sres_equal(class->directory, ""))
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

const sres_record_kind_t sres_published_records = {
	.directory = "daemons",
	.mode = 0600,
	.fields = published_fields,
	.finish = _finish_published,
};
const sres_record_kind_t sres_rules_records = {
	.directory = "rules",
	.mode = 0600,
	.fields = sres_rules_fields,
};

/* Monitoring reads it, and need not run as root. */
const sres_record_kind_t sres_health_records = {
	.directory = "health",
	.mode = 0644,
	.fields = health_fields,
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
