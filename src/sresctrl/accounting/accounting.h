/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs and their steps in Slurm's accounting, and what they add up to. */

#ifndef SRES_SRESCTRL_ACCOUNTING_ACCOUNTING_H
#define SRES_SRESCTRL_ACCOUNTING_ACCOUNTING_H

#include <time.h>

#include "src/resctrl/usage/judge.h"
#include "src/sresctrl/command.h"

/*
 * sacct.c runs sacct and sstat. Unlike libslurm's structures, their output is
 * the same in every release, and shows a user only what PrivateData allows.
 */

typedef enum {
	/* The step's own */
	SRES_ACCT_BYTES,
	SRES_ACCT_REMOTE_BYTES,
	SRES_ACCT_BESIDE_BYTES, /* of all but its job, as its other steps see
				   too */
	SRES_ACCT_THROTTLED_MS, /* under a ceiling on bandwidth */

	/* What its job had gained on the node, and no other step has told */
	SRES_ACCT_JUDGED_MS,
	SRES_ACCT_SATURATED_MS,
	SRES_ACCT_CROWDED_MS,
	SRES_ACCT_NEIGHBOR_BYTES, /* of other jobs */

	/* The ports', which steps that overlap on a node both count */
	SRES_ACCT_RX_BYTES,
	SRES_ACCT_TX_BYTES,

	SRES_ACCT_CACHE_BYTES, /* its peak */
	SRES_ACCT_FIGURES,
} sres_acct_figure_t;

/* It is exact up to 2^64, which one large job outgrows. */
typedef long double sres_sum_t;

/* One figure over the nodes of a step. The rest is zero unless it is known. */
typedef struct {
	bool known;
	sres_sum_t total;
	sres_sum_t least;
	sres_sum_t most; /* while the step runs, that of a task */
	char *least_node; /* NULL if the least is unknown */
	char *most_node; /* the same */
} sres_spread_t;

typedef struct {
	char *id; /* 12, 12_3, 12+1; for a step, then .0 or .batch */
	char *raw_id; /* the same with the job's own number */
	char *node_list;
	char *state;
	uint64_t nodes;
	uint64_t start; /* 0 until it starts */
	uint64_t seconds; /* without the time that it was suspended */
	bool running;
} sres_acct_run_t;

typedef struct {
	sres_acct_run_t run;
	sres_spread_t figures[SRES_ACCT_FIGURES];
	uint64_t joules; /* of its whole nodes; 0 if Slurm has no figure */
} sres_acct_step_t;

/*
 * One run of a job, of an array's task or of a heterogeneous job's component.
 * A requeue begins another run, and so does a resize.
 */
typedef struct {
	sres_acct_run_t run;
	uint64_t number; /* the job's own */
	char *name;
	char *user;
	uint32_t uid;
	char *account;
	char *partition;
	char *qos;
	uint64_t submit;
	uint64_t end; /* 0 until it ends */
	uint64_t cpus;

	uint64_t mem_bw; /* its gres/mem_bw on all nodes */
	bool resized; /* it began or ended with a resize */
	uint64_t earlier_seconds; /* that the job ran before it got this size */
	SRES_VEC(sres_acct_step_t) steps;
} sres_acct_job_t;

typedef SRES_VEC(sres_acct_job_t) sres_acct_jobs_t;

/* The job is freed afterwards, unless the visitor zeroes it to keep it. */
typedef void (*sres_acct_visit_t)(void *context, sres_acct_job_t *job);

/* A visitor that moves each job into its context, an sres_acct_jobs_t. */
extern void sres_acct_keep(void *context, sres_acct_job_t *job);
extern void sres_acct_jobs_free(sres_acct_jobs_t *jobs);

#define SRES_FLAG_CLUSTER \
	{ "clusters", "NAME", "ask about that cluster, and not this one" }

/* Reads the flags that sacct has too, as its words. Returns SRES_EXIT_*. */
extern int sres_acct_read_filters(const sres_args_t *args,
				  sres_names_t *filters);

/*
 * Visits the runs that sacct selects with the filters, and with these options,
 * which have spaces between them. Fails with ERANGE if their period is longer
 * than MaxQueryTimeRange allows.
 */
extern int sres_sacct(const sres_names_t *filters, const char *options,
		      sres_acct_visit_t visit, void *context,
		      sres_error_t *err);

/*
 * Every run of the latest job that has this id, by number and then by time.
 * Fails if there is none. Free the jobs after a failure too.
 */
extern int sres_sacct_job(const sres_names_t *filters, const char *id,
			  sres_acct_jobs_t *jobs, sres_error_t *err);

static inline bool sres_acct_is_last_run(const sres_acct_jobs_t *jobs,
					 const sres_acct_job_t *job)
{
	return (job + 1 == jobs->at + jobs->count) ||
	       (job[1].number != job->number);
}

/* Sorts the jobs by number, and adds what sstat has of their running steps. */
extern void sres_sstat(sres_acct_jobs_t *jobs);

/* period.c reads a long period of accounting, one short window at a time. */

typedef struct {
	const sres_names_t *filters;
	time_t since;
	time_t until;
	bool any_time; /* not only runs that ended in it, but all that ran */
} sres_acct_period_t;

/* Visits each run once, with steps that ended earlier too. Shows progress. */
extern int sres_sacct_period(const sres_acct_period_t *period,
			     sres_acct_visit_t visit, void *context,
			     sres_error_t *err);

/*
 * job_use.c adds up the steps of a run. The nodes have judged its time, so that
 * each moment is in one step's figures. But of a step's nodes, accounting names
 * only those with the least and the most, so a node's sum is known as a range.
 */

#define SRES_ALONE_PERCENT 10 /* of the traffic that other jobs made */

/* From the best to the worst. A job has the worst of its runs'. */
typedef enum {
	SRES_VERDICT_ALONE,
	SRES_VERDICT_NO_SIGN,
	SRES_VERDICT_AT_LIMIT,
	SRES_VERDICT_UNKNOWN,
	SRES_VERDICT_CROWDED,
} sres_verdict_t;

typedef struct {
	sres_sum_t low;
	sres_sum_t high;
} sres_range_t;

typedef struct {
	uint64_t end;
	sres_sum_t bytes;
} sres_cache_peak_t;

typedef struct {
	char *name;
	sres_range_t figures[SRES_ACCT_FIGURES];
	bool used; /* a step ran on it */
	uint64_t seconds; /* in which any did */

	/* While the steps are added */
	uint64_t launches;
	uint64_t until;
	uint64_t fabric_until;
	SRES_VEC(sres_cache_peak_t) peaks; /* of the steps that still ran */
} sres_node_use_t;

/* These add up over runs too. */
typedef struct {
	bool known[SRES_ACCT_FIGURES];
	sres_sum_t figures[SRES_ACCT_FIGURES]; /* for the cache, the most */
	sres_sum_t node_ms; /* the time in which steps ran, over the nodes */
	uint64_t unused_nodes;
	uint64_t unmeasured_running; /* steps that lack the traffic of a node */
	uint64_t unmeasured_ended;
	bool traffic_is_low; /* it is a lower bound */
	bool fabric_is_low;
} sres_use_sums_t;

typedef struct {
	sres_use_sums_t sums;
	SRES_VEC(sres_node_use_t) nodes; /* by name */
	sres_sum_t span_ms; /* the longest time of any node */
	sres_verdict_t verdict;
	const sres_node_use_t *worst; /* NULL if nothing was judged */
} sres_job_use_t;

/* This sorts the job's steps. */
extern void sres_job_use_make(sres_job_use_t *use, sres_acct_job_t *job);
extern void sres_job_use_free(sres_job_use_t *use);
extern void sres_use_sums_add(sres_use_sums_t *to, const sres_use_sums_t *sums);

/* Whether a figure of a step lacks a node's part, or may. */
extern bool sres_step_figure_is_low(const sres_acct_step_t *step,
				    sres_acct_figure_t figure);

/* The most that a step can have had on a node, and the least. */
extern sres_range_t sres_step_figure_on(const sres_acct_step_t *step,
					sres_acct_figure_t figure,
					const char *node);

#endif
