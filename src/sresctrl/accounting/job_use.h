/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job's steps add up to on each of its nodes. */

#ifndef SRES_SRESCTRL_ACCOUNTING_JOB_USE_H
#define SRES_SRESCTRL_ACCOUNTING_JOB_USE_H

#include "src/sresctrl/accounting/sacct.h"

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
