/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picking the heaviest records out of a log of any length. */

#ifndef SRES_USAGE_HISTORY_H
#define SRES_USAGE_HISTORY_H

#include "src/resctrl/usage/figure.h"

typedef enum {
	SRES_WEIGH_TRAFFIC,
	SRES_WEIGH_BANDWIDTH, /* the peak */
	SRES_WEIGH_CACHE,
	SRES_WEIGH_FABRIC, /* bytes received and sent */
} sres_weight_t;

typedef struct {
	uint64_t weight; /* 0 for unknown, else one more than the figure */
	uint64_t order; /* in the log */
	json_object *record;
} sres_history_entry_t;

/* Zeros and NULLs select everything. The strings are the caller's. */
typedef struct {
	time_t since; /* steps that ran at any time between these two */
	time_t until;
	uint32_t job;
	const char *step;
	const char *user; /* a name or a number */
	const char *node;
	sres_weight_t by;
	size_t limit; /* at least 1 */

	uint64_t matched;
	SRES_VEC(sres_history_entry_t)
	kept; /* never more than twice the limit */
	uint64_t
		floor; /* a record must be heavier than this, once it is full */
	bool full;
} sres_history_t;

/* A visitor for sres_log_scan(), whose context is the history. */
extern void sres_history_offer(void *context, json_object *record);

/* Leaves the heaviest in kept, heaviest first. */
extern void sres_history_finish(sres_history_t *history);
extern void sres_history_free(sres_history_t *history);

/* The bytes that a record's ports received and sent. */
extern uint64_t sres_history_fabric_bytes(json_object *record);

/*
 * Takes local times (2026-03-10, 2026-03-10T14:00, 2026-03-10T14:00:30), "now",
 * times ago (90s, 30m, 12h, 7d) and @SECONDS.
 */
extern int sres_history_parse_time(const char *text, time_t now, time_t *when,
				   sres_error_t *err);

#endif
