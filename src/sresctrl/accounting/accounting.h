/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs and their steps in Slurm's accounting, and what they add up to. */

#ifndef SRES_SRESCTRL_ACCOUNTING_ACCOUNTING_H
#define SRES_SRESCTRL_ACCOUNTING_ACCOUNTING_H

#include <time.h>

#include "src/resctrl/util/json.h"

/* Jobs and their steps, as Slurm's accounting has them. */

/*
 * This runs sacct and sstat. Unlike libslurm's structures, their output is the
 * same in every release, and shows a user only what PrivateData allows.
 */

typedef enum {
	SRES_ACCT_BYTES,
	SRES_ACCT_REMOTE_BYTES,
	SRES_ACCT_CACHE_BYTES,
	SRES_ACCT_NEIGHBOR_BYTES,
	SRES_ACCT_SATURATED_MS,
	SRES_ACCT_RX_BYTES,
	SRES_ACCT_TX_BYTES,
	SRES_ACCT_FIGURES,
} sres_acct_figure_t;

/* One figure over the nodes of a step. What is unknown is SRES_UNKNOWN. */
typedef struct {
	uint64_t total;
	uint64_t least;
	uint64_t most;
	char *least_node; /* or NULL */
	char *most_node;
} sres_spread_t;

typedef struct {
	char *id; /* 12, 12_3, 12+1; for a step, then .0 or .batch */
	char *raw_id; /* the same with the job's own number */
	char *node_list;
	uint64_t nodes;
	uint64_t start; /* 0 until it starts */
	uint64_t seconds;
	bool running;
} sres_acct_run_t;

typedef struct {
	sres_acct_run_t run;
	sres_spread_t figures[SRES_ACCT_FIGURES];
} sres_acct_step_t;

/* One allocation: an array's task, or a component of a heterogeneous job. */
typedef struct {
	sres_acct_run_t run;
	char *name;
	char *user;
	uint32_t uid;
	char *account;
	char *partition;
	char *state;
	uint64_t end; /* 0 until it ends */
	uint64_t cpus;
	SRES_VEC(sres_acct_step_t) steps;
} sres_acct_job_t;

/* The job is freed afterwards. */
typedef void (*sres_acct_visit_t)(void *context, sres_acct_job_t *job);

/*
 * Visits the jobs that sacct selects with these options, separated by spaces.
 * Fails with ERANGE if their period is longer than MaxQueryTimeRange allows.
 */
extern int sres_sacct(const char *options, sres_acct_visit_t visit,
		      void *context, sres_error_t *err);

/* Sets the totals of a job's running steps, as far as sstat has them. */
extern void sres_sstat(sres_acct_job_t *job);

/* Reading a long period of accounting, one short window at a time. */

/*
 * Visits once each run of a job that ended in a period, with all its steps,
 * whenever those ended. It shows progress.
 */
extern int sres_sacct_ended(time_t since, time_t until, sres_acct_visit_t visit,
			    void *context, sres_error_t *err);

/* What a job's steps add up to on each of its nodes. */

/* From these shares, in percent, a node counts as saturated, or as shared. */
#define SRES_SATURATED_TIME 10
#define SRES_CROWDING_SHARE 20
#define SRES_ALONE_SHARE 10 /* it is alone below this one */

/* From the best to the worst. */
typedef enum {
	SRES_VERDICT_UNKNOWN,
	SRES_VERDICT_ALONE,
	SRES_VERDICT_UNDECIDED, /* it had neighbors; saturation is unknown */
	SRES_VERDICT_NO_SIGN,
	SRES_VERDICT_AT_LIMIT,
	SRES_VERDICT_CROWDED,
} sres_verdict_t;

typedef struct {
	uint64_t end;
	uint64_t bytes;
} sres_cache_peak_t;

typedef struct {
	char *name;
	uint64_t figures[SRES_ACCT_FIGURES]; /* each may be SRES_UNKNOWN */

	/* For each figure that counts once: for how long, and up to when. */
	uint64_t seconds[SRES_ACCT_FIGURES];
	uint64_t until[SRES_ACCT_FIGURES];
	SRES_VEC(sres_cache_peak_t) peaks; /* of the steps that still ran */
} sres_node_use_t;

typedef SRES_VEC(sres_node_use_t) sres_job_use_t;

/*
 * A step's own traffic adds up. What it saw of the whole node counts once where
 * steps overlap, and their cache adds up only while they do. This sorts them.
 */
extern void sres_job_use_make(sres_job_use_t *use, sres_acct_job_t *job);
extern void sres_job_use_free(sres_job_use_t *use);

/* Of the traffic in the job's domains, and of the time; -1 if unknown. */
extern double sres_neighbor_share(const sres_node_use_t *node);
extern double sres_saturated_share(const sres_node_use_t *node);

extern sres_verdict_t sres_node_verdict(const sres_node_use_t *node);

#endif
