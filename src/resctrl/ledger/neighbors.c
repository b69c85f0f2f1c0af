/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether another job was on the host at any moment of a step. */

#include "src/resctrl/ledger/neighbors.h"

#include <string.h>

#include "src/resctrl/ledger/ledger.h"

#define RECORD "turns"

static bool _read(uint64_t *job_id, uint64_t *turns)
{
	json_object *record = sres_ledger_read(SRES_RECORD_HOST, RECORD, NULL);
	bool ok = true;

	*job_id = sres_json_get_u64(record, "job", &ok);
	*turns = sres_json_get_u64(record, "turns", &ok);
	json_object_put(record);
	return ok;
}

static bool _write(uint64_t job_id, uint64_t turns)
{
	json_object *record = json_object_new_object();
	int rc;

	sres_json_put_u64(record, "job", job_id);
	sres_json_put_u64(record, "turns", turns);
	rc = sres_ledger_write(SRES_RECORD_HOST, RECORD, record, 0600, NULL);
	json_object_put(record);
	return !rc;
}

/* The records of jobs are named <node>.<job>. */
static bool _others_here(uint32_t job_id)
{
	sres_names_t names = { 0 };
	bool others = false;

	sres_ledger_list(SRES_RECORD_JOB, &names, NULL);
	sres_vec_for_each (name, &names) {
		const char *dot = strrchr(*name, '.');
		uint64_t id;

		others |= dot && sres_parse_u64(dot + 1, 10, &id) &&
			  (id != job_id);
	}
	sres_names_free(&names);
	return others;
}

extern void sres_neighbors_arrive(sres_neighbors_t *neighbors, uint32_t job_id)
{
	int lock = sres_ledger_lock(NULL);
	uint64_t last_job;

	*neighbors = (sres_neighbors_t) { 0 };
	if (lock < 0)
		return;
	neighbors->known = true;
	if (!_read(&last_job, &neighbors->turns) || (last_job != job_id))
		neighbors->known = _write(job_id, ++neighbors->turns);
	neighbors->shared = _others_here(job_id);
	sres_ledger_unlock(lock);
}

extern int sres_neighbors_seen(const sres_neighbors_t *neighbors)
{
	uint64_t last_job, turns;

	if (neighbors->shared)
		return 1;
	if (!neighbors->known || !_read(&last_job, &turns))
		return -1;
	return turns != neighbors->turns;
}
