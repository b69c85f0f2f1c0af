/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether another job was on the host at any moment of a step. */

#include "src/resctrl/ledger/neighbors.h"

#include "src/resctrl/ledger/records.h"

#define NAME "job_switches"

static const sres_field_t fields[] = {
	SRES_FIELD(sres_job_switches_t, job, UNSIGNED, .required = true),
	SRES_FIELD(sres_job_switches_t, count, UNSIGNED, .required = true),
	{ 0 },
};

static const sres_record_kind_t kind = {
	.directory = "host",
	.mode = 0600,
	.fields = fields,
};

static bool _other_job_is_here(const char *root, uint32_t job_id)
{
	sres_names_t names = { 0 };
	bool found = false;

	sres_ledger_list(root, &sres_step_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		sres_step_id_t id = { 0 };

		found |= sres_step_name_parse(*name, &id) && (id.job != job_id);
		sres_fields_free(sres_step_id_fields, &id);
	}
	sres_names_free(&names);
	return found;
}

/*
 * This needs no lock. If two jobs count the same switch, each has written its
 * step's record before, and finds the other's afterwards.
 */
extern void sres_neighbors_arrive(const char *root, sres_neighbors_t *neighbors,
				  uint32_t job_id)
{
	sres_job_switches_t *switches = &neighbors->at_start;

	*neighbors = (sres_neighbors_t) { .known = true };
	if (sres_ledger_read(root, &kind, NAME, switches, NULL) ||
	    (switches->job != job_id)) {
		*switches =
			(sres_job_switches_t) { job_id, switches->count + 1 };
		neighbors->known = !sres_ledger_write(root, &kind, NAME,
						      switches, NULL, NULL);
	}
	neighbors->other_job = _other_job_is_here(root, job_id);
}

extern int sres_neighbors_seen(const char *root,
			       const sres_neighbors_t *neighbors)
{
	sres_job_switches_t now = { 0 };

	if (neighbors->other_job)
		return 1;
	if (!neighbors->known ||
	    sres_ledger_read(root, &kind, NAME, &now, NULL))
		return -1;
	return now.count != neighbors->at_start.count;
}
