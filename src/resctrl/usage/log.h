/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The usage log: writing, reading and searching it. */

#ifndef SRES_USAGE_LOG_H
#define SRES_USAGE_LOG_H

#include <stdio.h>
#include <time.h>

#include "src/resctrl/state/records.h"
#include "src/resctrl/usage/record.h"

/* The usage log: one record a line, from many writers. */

#define SRES_LOG_TIMEOUT_SECONDS 4

/*
 * Adds a line, whole or not at all. The file is opened for each record, so
 * rotating it needs no signal. It must be a regular file of the caller's.
 * Then it removes the unlogged record that is named waiting, unless that is
 * NULL.
 *
 * If the filesystem hangs, this fails after SRES_LOG_TIMEOUT_SECONDS, and
 * leaves a thread that waits for it.
 */
extern int sres_log_append(const char *path, const char *line,
			   const char *waiting, sres_error_t *err);

/* The same in the caller's thread, without a deadline. */
extern int sres_log_append_now(const char *path, const char *line,
			       const char *waiting, sres_error_t *err);

/*
 * Fails if root could not add a line. Root opens the file for that, and so may
 * create it; others can judge only its filesystem. This has no deadline.
 */
extern int sres_log_probe(const char *path, sres_error_t *err);

typedef struct {
	uint64_t count; /* of lines that are not valid records */
	uint64_t first; /* the number of the first one */
	sres_error_t damage; /* what is wrong with that line */
	uint64_t first_not_utf8; /* a line that was read all the same, or 0 */
} sres_log_bad_lines_t;

/* line is the record's text, which may have members that we do not know. */
typedef void (*sres_log_visit_t)(void *context, const sres_usage_t *usage,
				 const char *line);

/* Calls visit for each record. */
extern int sres_log_scan(FILE *file, sres_log_visit_t visit, void *context,
			 sres_log_bad_lines_t *bad_lines, sres_error_t *err);

/* In unlogged.c: records that wait in the ledger until the log has them. */

/* When so many wait on a host, further ones are lost, and that is logged. */
#define SRES_UNLOGGED_LIMIT 2000

/* Named <node>.<job>.<step>@<start>. A slurmstepd that writes one locks it. */
extern const sres_record_kind_t sres_unlogged_records;

/* Returns the name of the new record, or NULL. lock is as for the ledger. */
extern char *sres_unlogged_keep(const sres_usage_t *usage, const char *line,
				int *lock);

/* Keeps a record for a killed step, from its last counts. */
extern void sres_unlogged_keep_killed(const sres_hardware_t *hardware,
				      const sres_live_step_t *step);

/* Adds the names of a node's records that no slurmstepd is writing. */
extern void sres_unlogged_list(const char *node, sres_names_t *names);

/* Appends them to the log, without a deadline. A NULL path drops them. */
extern int sres_unlogged_append(const sres_names_t *names, const char *path,
				sres_error_t *err);

/* A job or step, as people name it to Slurm's commands. */

typedef struct {
	uint32_t number; /* of a job, an array or a heterogeneous job */
	uint64_t task; /* after a _; else SRES_UNKNOWN */
	uint64_t component; /* after a +; else SRES_UNKNOWN */
	char step[16]; /* "" for all */
} sres_job_id_t;

typedef SRES_VEC(sres_job_id_t) sres_job_ids_t;

/* 12, 12_3 or 12+1; then perhaps .0 or .batch. */
extern bool sres_job_id_parse(const char *text, sres_job_id_t *id);

/* The same with commas between them. Free the list after a failure too. */
extern bool sres_job_ids_parse(const char *text, sres_job_ids_t *ids);

/* Whether any of them names a step. The array's two are as in a record. */
extern bool sres_job_ids_match(const sres_job_ids_t *ids, uint64_t job,
			       uint64_t array_job, uint64_t array_task,
			       const char *step);

/* How much of another step's traffic fell into a job's domains and time. */

/* A time in which a job ran in one domain. */
typedef struct {
	char *node;
	int domain;
	uint64_t job;
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the last end in this domain, of those up to here */
} sres_presence_t;

typedef SRES_VEC(sres_presence_t) sres_presences_t;

typedef struct {
	uint64_t steps;
	sres_presences_t in_memory;
	sres_presences_t in_l3; /* for records that have no memory domains */
	bool only_l3; /* one of the job's is such a record */
} sres_beside_t;

/* Add each of the job's steps, and then finish. */
extern void sres_beside_add(sres_beside_t *beside, const sres_usage_t *usage);
extern void sres_beside_finish(sres_beside_t *beside);
extern void sres_beside_free(sres_beside_t *beside);

/* Finding the records with the most usage, in a log of any length. */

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
	uint64_t beside_bytes;
	char *line;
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

extern bool sres_usage_is_of(const sres_usage_t *usage,
			     const sres_job_ids_t *jobs);

/* A visitor for sres_log_scan(), whose context is the history. */
extern void sres_history_add(void *context, const sres_usage_t *usage,
			     const char *line);

/* Sorts kept, largest first, and cuts it down to the limit. */
extern void sres_history_finish(sres_history_t *history);
extern void sres_history_free(sres_history_t *history);

#endif
