/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The conditions and rules of one node, and the class that they give a job. */

#ifndef SRES_CONFIG_RULES_H
#define SRES_CONFIG_RULES_H

#include "src/resctrl/config/settings.h"
#include "src/resctrl/util/fields.h"

/* The facts of a job, and the conditions of "when" and "allow" on them. */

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

/* Whether every job that matches narrow is certain to match wide. */
extern bool sres_condition_covers(const sres_condition_t *wide,
				  const sres_condition_t *narrow);

/* The rules of one node, and the class that they give a job. */

/* A rule, or the "allow" of a class. */
typedef struct {
	sres_condition_t when;
	char *class;
	unsigned int number; /* of a rule in the file, counted from 1 */
	unsigned int line;
	bool selectable; /* the class has an "allow", for any node */
} sres_rule_t;

typedef struct {
	char *config_hash; /* of the file that the rules come from */
	SRES_VEC(sres_rule_t) rules; /* those that can match on this node */
	SRES_VEC(sres_rule_t) allows; /* one for each class in the file */
} sres_rules_t;

/* The class that a job gets; it points into the settings. All zeros is none. */
typedef struct {
	const sres_class_t *class;
	int rule; /* counted from 1; 0 if no rule gave the class */
	int line; /* of that rule */
} sres_choice_t;

extern const sres_field_t sres_rule_fields[];
extern const sres_field_t sres_rules_fields[];

/*
 * Chooses a job's class. chosen is the name given with class=, or NULL. Fails,
 * with a message for the user, only if that class is unknown or not allowed.
 */
extern int sres_rules_choose(const sres_rules_t *rules,
			     const sres_settings_t *settings,
			     const sres_facts_t *facts, const char *chosen,
			     sres_choice_t *choice, sres_error_t *err);

/*
 * unknown has the SRES_FACT_* that have not been looked up. Returns those of
 * them that can still change the choice, given the other facts.
 */
extern unsigned int sres_rules_need(const sres_rules_t *rules,
				    const sres_facts_t *facts,
				    const char *chosen, unsigned int unknown);

#endif
