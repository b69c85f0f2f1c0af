/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the records with the most usage, in a log of any length. */

#ifndef SRES_USAGE_HISTORY_H
#define SRES_USAGE_HISTORY_H

#include <time.h>

#include "src/resctrl/usage/beside.h"
#include "src/resctrl/usage/job_id.h"

typedef enum {
	SRES_SORT_TRAFFIC,
	SRES_SORT_BANDWIDTH, /* the peak */
	SRES_SORT_CACHE,
	SRES_SORT_FABRIC, /* bytes received and sent */
	SRES_SORT_BESIDE,
} sres_sort_key_t;

typedef struct {
	uint64_t sort_value; /* 0 for unknown, else the figure plus 1 */
	uint64_t order; /* in the log */
	json_object *record;
} sres_history_entry_t;

/* Zeros and NULLs select everything. The lists are the caller's. */
typedef struct {
	time_t since; /* steps that ran at any time between these two */
	time_t until;
	sres_job_ids_t jobs;
	sres_names_t users; /* names or numbers */
	sres_names_t nodes; /* sorted */
	sres_beside_t
		beside; /* steps that shared with these get beside_bytes */
	sres_sort_key_t sort_by;
	size_t limit; /* at least 1 */

	uint64_t matched;
	SRES_VEC(sres_history_entry_t) kept; /* at most 2 * limit */
} sres_history_t;

extern bool sres_record_is_of(json_object *record, const sres_job_ids_t *jobs);

/* A visitor for sres_log_scan(), whose context is the history. */
extern void sres_history_add(void *context, json_object *record);

/* Sorts kept, largest first, and cuts it down to the limit. */
extern void sres_history_finish(sres_history_t *history);
extern void sres_history_free(sres_history_t *history);

/* The bytes that a record's ports received and sent. */
extern uint64_t sres_history_fabric_bytes(json_object *record);

#endif
