/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts of a job, and the conditions of "when" and "allow" on them. */

#ifndef SRES_POLICY_CONDITION_H
#define SRES_POLICY_CONDITION_H

#include "src/resctrl/base/fields.h"

/* The facts that cost something to learn. */
enum {
	SRES_FACT_QOS = 1 << 0,
	SRES_FACT_EXCLUSIVE = 1 << 1,
	SRES_FACT_GPUS = 1 << 2, /* both counts */
};

/* It owns nothing. A name that is NULL is in no list. */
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

/* Every member must hold. All zeros holds for every job. */
typedef struct {
	/* Sorted names with a comma after each, or NULL for any name. */
	char *partitions;
	char *accounts; /* in lower case, as Slurm keeps them */
	char *qos; /* the same */
	char *users;
	char *nodes; /* a host list; NULL once the rules are one node's */
	unsigned int min_gpus;
	unsigned int min_gpus_per_socket;
	sres_exclusive_t exclusive;
} sres_condition_t;

extern const sres_field_t sres_condition_fields[];

/* Sorts the names, and returns them as a condition keeps them. */
extern char *sres_condition_list(sres_names_t *names);

/* The SRES_FACT_* that it asks about. */
extern unsigned int sres_condition_uses(const sres_condition_t *condition);

/* Whether it holds, apart from its nodes and the SRES_FACT_* in ignored. */
extern bool sres_condition_holds(const sres_condition_t *condition,
				 const sres_facts_t *facts,
				 unsigned int ignored);

/* Whether wide surely holds for every job that narrow holds for. */
extern bool sres_condition_covers(const sres_condition_t *wide,
				  const sres_condition_t *narrow);

#endif
