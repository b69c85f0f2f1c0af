/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules of one node, and the class that they give a job. */

#ifndef SRES_POLICY_RULES_H
#define SRES_POLICY_RULES_H

#include "src/resctrl/model/settings.h"
#include "src/resctrl/policy/condition.h"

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
