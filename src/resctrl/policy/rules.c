/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules of one node, and the class that they give a job. */

#include "src/resctrl/policy/rules.h"

#include <errno.h>

#include "src/resctrl/policy/values.h"

const sres_field_t sres_rule_fields[] = {
	SRES_FIELD(sres_rule_t, when, STRUCT, .fields = sres_condition_fields),
	SRES_FIELD(sres_rule_t, class, TEXT, .required = true),
	SRES_FIELD(sres_rule_t, number, UNSIGNED),
	SRES_FIELD(sres_rule_t, line, UNSIGNED),
	SRES_FIELD(sres_rule_t, selectable, BOOL),
	{ 0 },
};

const sres_field_t sres_rules_fields[] = {
	SRES_FIELD(sres_rules_t, config_hash, TEXT),
	SRES_VEC_FIELD(sres_rules_t, rules, STRUCT, .fields = sres_rule_fields),
	SRES_VEC_FIELD(sres_rules_t, allows, STRUCT,
		       .fields = sres_rule_fields),
	{ 0 },
};

static const sres_rule_t *_find_allow(const sres_rules_t *rules,
				      const char *class)
{
	sres_vec_for_each (allow, &rules->allows)
		if (sres_equal(allow->class, class))
			return allow;
	return NULL;
}

static int _fail_unknown_class(const sres_rules_t *rules, const char *chosen,
			       sres_error_t *err)
{
	sres_names_t selectable = { 0 };

	sres_vec_for_each (allow, &rules->allows)
		if (allow->selectable)
			sres_names_add(&selectable, allow->class);
	sres_value_unknown(err, chosen, "class", &selectable);
	sres_names_free(&selectable);
	return -1;
}

static int _check_chosen_class(const sres_rules_t *rules,
			       const sres_settings_t *settings,
			       const sres_facts_t *facts, const char *chosen,
			       sres_error_t *err)
{
	const sres_rule_t *allow = _find_allow(rules, chosen);

	if (!allow)
		return _fail_unknown_class(rules, chosen, err);
	if (!allow->selectable)
		return sres_fail(
			err, EPERM,
			"the class %s is not allowed: only the site's rules give it",
			chosen);
	/* An allow keeps its host list only if this node is not in it. */
	if (allow->when.nodes || !sres_condition_holds(&allow->when, facts, 0))
		return sres_fail(
			err, EPERM,
			"the class %s is not allowed for this job: see its \"allow\" at %s:%u",
			chosen, settings->config_path, allow->line);
	return 0;
}

extern int sres_rules_choose(const sres_rules_t *rules,
			     const sres_settings_t *settings,
			     const sres_facts_t *facts, const char *chosen,
			     sres_choice_t *choice, sres_error_t *err)
{
	*choice = (sres_choice_t) { 0 };
	if (chosen && *chosen) {
		if (_check_chosen_class(rules, settings, facts, chosen, err))
			return -1;
		choice->class = sres_settings_class(settings, chosen);
		return 0;
	}
	sres_vec_for_each (rule, &rules->rules) {
		if (!sres_condition_holds(&rule->when, facts, 0))
			continue;
		choice->class = sres_settings_class(settings, rule->class);
		choice->rule = (int) rule->number;
		choice->line = (int) rule->line;
		break;
	}
	return 0;
}

extern unsigned int sres_rules_need(const sres_rules_t *rules,
				    const sres_facts_t *facts,
				    const char *chosen, unsigned int unknown)
{
	const sres_rule_t *allow = _find_allow(rules, chosen);
	unsigned int needed = 0;

	if (chosen && *chosen) {
		if (allow && !allow->when.nodes &&
		    sres_condition_holds(&allow->when, facts, unknown))
			needed = sres_condition_uses(&allow->when) & unknown;
		return needed;
	}
	sres_vec_for_each (rule, &rules->rules) {
		unsigned int undecided =
			sres_condition_uses(&rule->when) & unknown;

		if (!sres_condition_holds(&rule->when, facts, unknown))
			continue;
		if (!undecided)
			break;
		needed |= undecided;
	}
	return needed;
}
