/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which class a job gets. */

#ifndef SRES_POLICY_RULES_H
#define SRES_POLICY_RULES_H

#include "src/resctrl/policy/config.h"

/* It points into the configuration. All zeros is no class. */
typedef struct {
	const sres_class_t *class;
	const char *cpu_freq; /* the defaults of the class, or NULL */
	const char *gpu_freq;
	int rule; /* counted from 1; 0 if no rule gave the class */
	int line; /* of that rule, or of a class that was chosen */
} sres_choice_t;

/*
 * chosen is the name given with class=, or NULL. It fails only for a chosen
 * class that is unknown or forbidden, in words meant for the user.
 */
extern int sres_config_choose(const sres_config_t *config,
			      const sres_facts_t *facts, const char *chosen,
			      sres_in_hosts_t in_hosts, sres_choice_t *choice,
			      sres_error_t *err);

/*
 * Of the SRES_FACT_* in unknown, gives those that the choice can depend on,
 * seeing the other facts. Learn the cheapest of them, and ask again.
 */
extern unsigned int sres_config_needs(const sres_config_t *config,
				      const sres_facts_t *facts,
				      const char *chosen, unsigned int unknown,
				      sres_in_hosts_t in_hosts);

/* Warns of rules that can never match, and of classes that nobody can get. */
extern void sres_config_check_rules(const sres_config_t *config,
				    sres_notices_t *warnings);

#endif
