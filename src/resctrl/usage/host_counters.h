/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all of a host's groups have moved and held: one record of totals. */

#ifndef SRES_USAGE_HOST_COUNTERS_H
#define SRES_USAGE_HOST_COUNTERS_H

#include "src/resctrl/state/records.h"
#include "src/resctrl/usage/judge.h"

/*
 * The kernel has no counter for a whole domain, and forgets a group's count
 * when the group is removed. So the ledger has one record of totals that only
 * rise, and a reader subtracts two copies of it. Whoever finds it too old reads
 * every group once, for all readers, and a step that ends adds its last count.
 * While nobody wants the totals there is no record, and no counter is read.
 *
 * Times are in milliseconds of sres_clock_ns().
 */

/* Time is judged in windows of at least this, so that rates are accurate. */
#define SRES_SHORTEST_WINDOW_MS 100

/* A memory domain, or an L3 domain. */
typedef struct {
	bool is_l3;
	int id;
	uint64_t capacity; /* bytes per second; 0 if unknown */
	uint64_t bytes;
	uint64_t job_bytes; /* the part of those that jobs' steps moved */
	uint64_t cache_bytes; /* in an L3, at the latest reading; or unknown */
	uint64_t held; /* its KiB times milliseconds */
	uint64_t saturated_ms;
	uint64_t gaps; /* how often some traffic went uncounted */
	/* How often another program's new group had traffic, maybe a step's */
	uint64_t takings;

	/* Their values when the window opened */
	uint64_t bytes_before;
	uint64_t job_bytes_before;
	uint64_t gaps_before;
} sres_place_t;

/* One job's part in the place with that index. */
typedef struct {
	unsigned int place;
	unsigned int cpus; /* that its steps have had there in the window */
	uint64_t bytes;
	uint64_t bytes_before;
	uint64_t cache_bytes;
	uint64_t held;
} sres_job_part_t;

typedef struct {
	char *name; /* <node>.<job> */
	bool watched; /* one of its steps wants the totals */
	bool running; /* since the latest reading, as far as that has shown */
	bool uncounted; /* since then, some of its traffic has been missed */
	uint64_t counted_ms; /* in the window */
	SRES_VEC(sres_job_part_t) parts;
	sres_judged_t totals;
	sres_judged_t handed; /* to accounting */
} sres_job_counters_t;

/* A group's count in the cell with that index. */
typedef struct {
	unsigned int cell;
	uint64_t bytes; /* or SRES_UNKNOWN */
	uint64_t error; /* by how much that may be too high */
	bool lapsed; /* the group has lost its counter, and has not run since */
} sres_cell_count_t;

/* A monitoring group, or the part of a control group that is in none. */
typedef struct {
	char *directory;
	SRES_VEC(sres_cell_count_t) counts;
	bool seen; /* in the present reading */

	/* For the group of a step */
	char *step; /* its name, or NULL */
	sres_bitset_t cpus;
	bool confined;
	char *cgroup;
	uint64_t crowded_before_ms; /* its job's total when the step began */
} sres_counted_group_t;

typedef struct {
	char *stamp; /* of the hardware that the indexes refer to */
	uint64_t since; /* it changes when the totals have to start again */
	uint64_t time; /* of the latest reading */
	uint64_t window_start;
	uint64_t wanted_until; /* by a reader that is no step */
	SRES_VEC(sres_place_t) places; /* the memory domains, then the L3 */
	SRES_VEC(sres_job_counters_t) jobs;
	SRES_VEC(sres_counted_group_t) groups; /* the oldest first */
} sres_host_counters_t;

/* Who wants the totals. The pointers are the caller's. */
typedef struct {
	const sres_hardware_t *hardware;
	const char *node; /* whose settings say what the places can move */
	const char *step; /* its name, or NULL for a reader that is no step */
} sres_watcher_t;

/*
 * Fills a zeroed struct with totals that are at most so old. The first call
 * starts the count, which goes on while the step's job is here, or for another
 * reader ten minutes. This needs root. Free the totals after a failure too.
 */
extern int sres_host_counters_read(const sres_watcher_t *watcher,
				   uint64_t max_age_ms,
				   sres_host_counters_t *host,
				   sres_error_t *err);
extern void sres_host_counters_free(sres_host_counters_t *host);

/* The job of the step with that name, or NULL. */
extern sres_job_counters_t *
sres_host_counters_job(const sres_host_counters_t *host, const char *step);

/* The job's part in a place; all zeros if it has none. job may be NULL. */
extern sres_job_part_t sres_job_part(const sres_job_counters_t *job,
				     size_t place);

/*
 * What the step's job has not handed over yet. Only the oldest of its running
 * steps gets that, and the others zeros, so that their sum is right.
 */
extern sres_judged_t
sres_host_counters_pending(const sres_host_counters_t *host, const char *step);

/*
 * For a step that ends and still has its record: adds its last counts, and
 * removes its monitoring group, which may be NULL. Unless handed is NULL, that
 * gets what the job has gained since its last hand-over. Returns false, with
 * nothing done, if nobody is counting or the totals cannot be changed.
 */
extern bool sres_host_counters_leave(const sres_watcher_t *watcher,
				     const char *monitor,
				     sres_judged_t *handed);

/* Removes the record that a killed step, or another reader, has left. */
extern void sres_host_counters_tidy(void);

#endif
