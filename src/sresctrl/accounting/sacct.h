/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs and their steps, as Slurm's accounting has them. */

#ifndef SRES_SRESCTRL_ACCOUNTING_SACCT_H
#define SRES_SRESCTRL_ACCOUNTING_SACCT_H

/*
 * This runs sacct and sstat. Unlike libslurm's structures, their output is the
 * same in every release, and shows a user only what PrivateData allows.
 */

#include "src/resctrl/usage/figure.h"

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

#endif
