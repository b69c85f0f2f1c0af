/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The answer of sresctrl job. */

#ifndef SRES_SRESCTRL_ACCOUNTING_JOB_H
#define SRES_SRESCTRL_ACCOUNTING_JOB_H

#include "src/sresctrl/accounting/accounting.h"

/* The used nodes of one run with the most and the least traffic. */
typedef struct {
	sres_sum_t mean; /* 0 if no run has an imbalance that is known */
	sres_range_t most;
	sres_range_t least;
	char *most_node;
	char *least_node;
} sres_imbalance_t;

/* The sums over every run of a job, an array or a heterogeneous job. */
typedef struct {
	const char *id; /* as it was asked for */
	const sres_acct_job_t *first;
	const char *kind;
	sres_names_t states;
	bool running;
	uint64_t jobs; /* tasks or components that started */
	uint64_t runs;
	uint64_t nodes;
	uint64_t cores;
	uint64_t seconds;
	uint64_t core_seconds;
	uint64_t mem_bw; /* the most on a node */
	bool resized;
	bool stepless; /* accounting has no step of some run */
	sres_use_sums_t sums;
	sres_imbalance_t imbalance;
	uint64_t joules; /* may be SRES_UNKNOWN */

	sres_verdict_t verdict;
	uint64_t crowded_runs;
	const sres_acct_job_t *worst_run; /* NULL if none has started */
	sres_job_use_t worst; /* of that run */
} sres_job_answer_t;

/* In job_text.c */
extern void sres_job_print(const sres_job_answer_t *answer);

/* In job_neighbors.c */
extern const sres_table_t sres_neighbors_table;

/* Adds a row for each job that was on the node during the run. */
extern int sres_job_neighbors(const sres_names_t *filters,
			      const sres_acct_job_t *run, const char *node,
			      bool live, json_object *rows, sres_error_t *err);

#endif
