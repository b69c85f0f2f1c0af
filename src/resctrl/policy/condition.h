/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts of a job, and the conditions of "when" and "allow" on them. */

#ifndef SRES_POLICY_CONDITION_H
#define SRES_POLICY_CONDITION_H

#include "src/resctrl/base/fields.h"

/* The facts that may be expensive to look up. */
enum {
	SRES_FACT_QOS = 1 << 0,
	SRES_FACT_EXCLUSIVE = 1 << 1,
	SRES_FACT_GPUS = 1 << 2, /* both counts */
};

/* The strings are the caller's. A NULL name matches no list of names. */
typedef struct {
	const char *partition;
	const char *account;
	const char *qos;
	const char *user;
	unsigned int gpus; /* on this node */
	unsigned int gpus_per_socket; /* the most on any one socket */
	bool exclusive;
} sres_facts_t;

typedef enum {
	SRES_EXCLUSIVE_EITHER,
	SRES_EXCLUSIVE_YES,
	SRES_EXCLUSIVE_NO,
} sres_exclusive_t;

/* A job must match every member. All zeros matches every job. */
typedef struct {
	/* Sorted names with a comma after each, or NULL for any name. */
	char *partitions;
	char *accounts; /* in lower case, as Slurm keeps them */
	char *qos; /* the same */
	char *users;
	char *nodes; /* a host list; NULL once this node is known to be in it */
	unsigned int min_gpus;
	unsigned int min_gpus_per_socket;
	sres_exclusive_t exclusive;
} sres_condition_t;

extern const sres_field_t sres_condition_fields[];

/* Sorts the names, and returns them as a list for sres_condition_t. */
extern char *sres_condition_list(sres_names_t *names);

/* Returns the SRES_FACT_* that the condition tests. */
extern unsigned int sres_condition_uses(const sres_condition_t *condition);

/* Whether the job matches. nodes and the SRES_FACT_* in ignored are skipped. */
extern bool sres_condition_holds(const sres_condition_t *condition,
				 const sres_facts_t *facts,
				 unsigned int ignored);

/* Whether every job that matches narrow is certain to match wide. */
extern bool sres_condition_covers(const sres_condition_t *wide,
				  const sres_condition_t *narrow);

#endif
