/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which class a job gets. */

#include "src/resctrl/policy/rules.h"

#include <errno.h>

#include "src/resctrl/policy/values.h"

/* After so many of one kind, more warnings tell nobody anything. */
#define MAX_WARNINGS 32

static sres_choice_t _choice(const sres_config_class_t *class, int rule,
			     int line)
{
	return (sres_choice_t) { &class->class, class->cpu_freq,
				 class->gpu_freq, rule, line };
}

static int _unknown_class(const sres_config_t *config, const char *chosen,
			  sres_error_t *err)
{
	sres_names_t open = { 0 };

	sres_vec_for_each (class, &config->classes)
		if (class->selectable)
			sres_names_add(&open, class->class.name);
	sres_value_unknown(err, chosen, "class", &open);
	sres_names_free(&open);
	return -1;
}

static int _take_chosen(const sres_config_t *config, const sres_facts_t *facts,
			const char *chosen, sres_in_hosts_t in_hosts,
			sres_choice_t *choice, sres_error_t *err)
{
	const sres_config_class_t *class = sres_config_class(config, chosen);

	if (!class)
		return _unknown_class(config, chosen, err);
	if (!class->selectable)
		return sres_fail(
			err, EPERM,
			"the class %s is not allowed: only the site's rules give it",
			chosen);
	if (!sres_condition_holds(&class->allow, facts, 0, in_hosts))
		return sres_fail(
			err, EPERM,
			"the class %s is not allowed for this job: see its \"allow\" at %s:%d",
			chosen, config->path, class->line);
	*choice = _choice(class, 0, class->line);
	return 0;
}

extern int sres_config_choose(const sres_config_t *config,
			      const sres_facts_t *facts, const char *chosen,
			      sres_in_hosts_t in_hosts, sres_choice_t *choice,
			      sres_error_t *err)
{
	*choice = (sres_choice_t) { 0 };
	if (chosen && *chosen)
		return _take_chosen(config, facts, chosen, in_hosts, choice,
				    err);
	for (size_t i = 0; i < config->rules.count; i++) {
		const sres_rule_t *rule = &config->rules.at[i];

		if (sres_condition_holds(&rule->when, facts, 0, in_hosts)) {
			*choice = _choice(&config->classes.at[rule->class],
					  (int) i + 1, rule->line);
			break;
		}
	}
	return 0;
}

extern unsigned int sres_config_needs(const sres_config_t *config,
				      const sres_facts_t *facts,
				      const char *chosen, unsigned int unknown,
				      sres_in_hosts_t in_hosts)
{
	unsigned int needs = 0;

	if (chosen && *chosen) {
		const sres_config_class_t *class =
			sres_config_class(config, chosen);

		if (class && sres_condition_holds(&class->allow, facts, unknown,
						  in_hosts))
			needs = sres_condition_uses(&class->allow) & unknown;
		return needs;
	}
	sres_vec_for_each (rule, &config->rules) {
		unsigned int open = sres_condition_uses(&rule->when) & unknown;

		if (!sres_condition_holds(&rule->when, facts, unknown,
					  in_hosts))
			continue;
		if (!open)
			break;
		needs |= open;
	}
	return needs;
}

/* The first rule that takes every job from this one, or NULL. */
static const sres_rule_t *_shadow(const sres_config_t *config,
				  const sres_rule_t *rule)
{
	for (const sres_rule_t *each = config->rules.at; each < rule; each++)
		if (sres_condition_covers(&each->when, &rule->when))
			return each;
	return NULL;
}

extern void sres_config_check_rules(const sres_config_t *config,
				    sres_notices_t *warnings)
{
	bool named[SRES_CONFIG_MAX_CLASSES] = { false };
	int dead = 0;

	sres_vec_for_each (rule, &config->rules) {
		const sres_rule_t *shadow =
			(dead < MAX_WARNINGS) ? _shadow(config, rule) : NULL;

		named[rule->class] = true;
		if (!shadow)
			continue;
		dead++;
		sres_notice(
			warnings, SRES_NOTICE_WARNING,
			"%s:%d: this rule can never match: the one on line %d takes all its jobs",
			config->path, rule->line, shadow->line);
	}
	for (size_t i = 0; i < config->classes.count; i++) {
		const sres_config_class_t *class = &config->classes.at[i];

		if (!named[i] && !class->selectable)
			sres_notice(
				warnings, SRES_NOTICE_WARNING,
				"%s:%d: no job can get the class %s: no rule names it, and it has no \"allow\"",
				config->path, class->line, class->class.name);
	}
}
