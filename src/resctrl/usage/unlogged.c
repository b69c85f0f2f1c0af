/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Usage records that wait in the ledger until the log has them. */

#include "src/resctrl/usage/log.h"

#include <inttypes.h>
#include <string.h>

#include "src/resctrl/usage/meter.h"
#include "src/resctrl/util/clock.h"

typedef struct {
	char *line;
} unlogged_t;

static const sres_field_t fields[] = {
	SRES_FIELD(unlogged_t, line, TEXT, .required = true),
	{ 0 },
};

const sres_record_kind_t sres_unlogged_records = {
	.directory = "unlogged",
	.mode = 0600,
	.fields = fields,
	.lasting = true,
};

extern char *sres_unlogged_keep(const sres_usage_t *usage, const char *line,
				int *lock)
{
	char *name = sres_format("%s.%" PRIu64 ".%s@%" PRIu64, usage->node,
				 usage->job, usage->step, usage->start);
	unlogged_t record = { (char *) line };
	sres_names_t waiting = { 0 };
	sres_error_t err;

	sres_ledger_list(&sres_unlogged_records, &waiting, NULL);
	if (waiting.count >= SRES_UNLOGGED_LIMIT) {
		sres_warning(
			"%d records wait for the usage log already, so that of %s cannot",
			SRES_UNLOGGED_LIMIT, name);
		sres_replace(&name, NULL);
	} else if (sres_ledger_write(&sres_unlogged_records, name, &record,
				     lock, &err)) {
		sres_warning("%s", err.text);
		sres_replace(&name, NULL);
	}
	sres_names_free(&waiting);
	return name;
}

/* Its slurmstepd may have been killed after it had made the record. */
static bool _has_record(const sres_live_step_t *step)
{
	sres_names_t names = { 0 };
	bool found = false;

	sres_ledger_list(&sres_unlogged_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		char *start = *name;

		found |= sres_equal(strsep(&start, "@"), step->name) && start &&
			 (strtoull(start, NULL, 10) >= step->record.start);
	}
	sres_names_free(&names);
	return found;
}

static void _add_last_counts(const sres_hardware_t *hardware,
			     const sres_live_step_t *step, sres_usage_t *usage)
{
	const sres_step_record_t *record = &step->record;
	sres_traffic_t traffic;

	sres_traffic_start(&traffic, hardware, step->monitor,
			   record->confined ? &record->cpus : NULL, 0);
	sres_traffic_since_mkdir(&traffic);
	traffic.latest = usage->elapsed_milliseconds * SRES_NS_PER_MS;
	sres_traffic_describe(&traffic, usage);
	sres_traffic_free(&traffic);
	sres_usage_mark_incomplete(usage);
}

extern void sres_unlogged_keep_killed(const sres_hardware_t *hardware,
				      const sres_live_step_t *step)
{
	const sres_step_record_t *record = &step->record;
	sres_usage_t usage = { 0 };
	char *line;

	if (!record->logged || _has_record(step))
		return;
	/* This makes every figure unknown. */
	sres_fields_decode(sres_usage_fields, NULL, &usage, NULL);
	usage.version = SRES_USAGE_VERSION;
	usage.recovered = true;
	usage.job = record->id.job;
	usage.step = sres_strdup(record->id.step);
	usage.node = sres_strdup(record->id.node);
	usage.user = sres_strdup(record->user);
	usage.uid = record->uid;
	usage.class = sres_strdup(record->class);
	sres_bitset_or(&usage.cpus, &record->cpus);
	if (record->array_job) {
		usage.array_job = record->array_job;
		usage.array_task = record->array_task;
	}
	usage.limits.asked.job = sres_strdup(record->job_asked);
	usage.limits.asked.step = sres_strdup(record->step_asked);
	usage.start = record->start;
	usage.end = SRES_MAX((uint64_t) time(NULL), usage.start);
	usage.elapsed_milliseconds = 1000 * (usage.end - usage.start);
	_add_last_counts(hardware, step, &usage);

	line = sres_usage_format(&usage);
	free(sres_unlogged_keep(&usage, line, NULL));
	free(line);
	sres_fields_free(sres_usage_fields, &usage);
}

extern void sres_unlogged_list(const char *node, sres_names_t *names)
{
	sres_ledger_list(&sres_unlogged_records, names, NULL);
	for (size_t i = names->count; i--;) {
		char *step =
			sres_strndup(names->at[i], strcspn(names->at[i], "@"));
		sres_step_id_t id = { 0 };

		/* Recovery looks for this record before it makes one. */
		if (!sres_step_name_parse(step, &id) ||
		    !sres_equal(id.node, node) ||
		    sres_ledger_has(&sres_step_records, step) ||
		    sres_ledger_is_locked(&sres_unlogged_records, names->at[i]))
			sres_names_remove(names, i);
		sres_fields_free(sres_step_id_fields, &id);
		free(step);
	}
}

extern int sres_unlogged_append(const sres_names_t *names, const char *path,
				sres_error_t *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && (i < names->count); i++) {
		unlogged_t record = { 0 };

		if (!path || sres_ledger_read(&sres_unlogged_records,
					      names->at[i], &record, NULL))
			sres_ledger_remove(&sres_unlogged_records,
					   names->at[i]);
		else
			rc = sres_log_append_now(path, record.line,
						 names->at[i], err);
		free(record.line);
	}
	return rc;
}
