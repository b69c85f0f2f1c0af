/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The conditions and rules of one node, and the class that they give a job. */

#include "src/resctrl/config/rules.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "src/resctrl/config/option.h"

/* The facts of a job, and the conditions of "when" and "allow" on them. */

static const char *const exclusive_words[] = {
	[SRES_EXCLUSIVE_EITHER] = "either",
	[SRES_EXCLUSIVE_YES] = "yes",
	[SRES_EXCLUSIVE_NO] = "no",
	NULL,
};

const sres_field_t sres_condition_fields[] = {
	SRES_FIELD(sres_condition_t, partitions, TEXT),
	SRES_FIELD(sres_condition_t, accounts, TEXT),
	SRES_FIELD(sres_condition_t, qos, TEXT),
	SRES_FIELD(sres_condition_t, users, TEXT),
	SRES_FIELD(sres_condition_t, nodes, TEXT),
	SRES_FIELD(sres_condition_t, min_gpus, UNSIGNED),
	SRES_FIELD(sres_condition_t, min_gpus_per_socket, UNSIGNED),
	SRES_FIELD(sres_condition_t, exclusive, ENUM, .words = exclusive_words),
	{ 0 },
};

extern char *sres_condition_list(sres_names_t *names)
{
	char *list;

	if (!names->count)
		return NULL;
	sres_names_sort(names);
	list = sres_names_join(names, ",");
	sres_append(&list, ",");
	return list;
}

/* Returns the SRES_FACT_* that the condition tests. */
static unsigned int _condition_uses(const sres_condition_t *condition)
{
	bool gpus = condition->min_gpus || condition->min_gpus_per_socket;

	return (condition->qos ? SRES_FACT_QOS : 0) |
	       (condition->exclusive ? SRES_FACT_EXCLUSIVE : 0) |
	       (gpus ? SRES_FACT_GPUS : 0);
}

static const char *_next_name(const char *list)
{
	list = strchrnul(list, ',');
	return *list ? (list + 1) : list;
}

static bool _list_allows(const char *list, const char *name,
			 int (*compare)(const char *, const char *, size_t))
{
	if (!list)
		return true;
	for (; name && *list; list = _next_name(list))
		if ((strcspn(list, ",") == strlen(name)) &&
		    !compare(list, name, strlen(name)))
			return true;
	return false;
}

/* Whether the job matches. nodes and the SRES_FACT_* in ignored are skipped. */
static bool _condition_holds(const sres_condition_t *condition,
			     const sres_facts_t *facts, unsigned int ignored)
{
	unsigned int tested = _condition_uses(condition) & ~ignored;

	if ((tested & SRES_FACT_QOS) &&
	    !_list_allows(condition->qos, facts->qos, strncasecmp))
		return false;
	if ((tested & SRES_FACT_EXCLUSIVE) &&
	    (facts->exclusive != (condition->exclusive == SRES_EXCLUSIVE_YES)))
		return false;
	if ((tested & SRES_FACT_GPUS) &&
	    ((facts->gpus < condition->min_gpus) ||
	     (facts->gpus_per_socket < condition->min_gpus_per_socket)))
		return false;
	return _list_allows(condition->partitions, facts->partition, strncmp) &&
	       _list_allows(condition->accounts, facts->account, strncasecmp) &&
	       _list_allows(condition->users, facts->user, strncmp);
}

/* Whether wide has every name of narrow. Both lists are sorted. */
static bool _list_covers(const char *wide, const char *narrow)
{
	if (!wide || sres_equal(wide, narrow))
		return true;
	if (!narrow)
		return false;
	while (*wide && *narrow) {
		if (!strncmp(wide, narrow, _next_name(narrow) - narrow))
			narrow = _next_name(narrow);
		else
			wide = _next_name(wide);
	}
	return !*narrow;
}

extern bool sres_condition_covers(const sres_condition_t *wide,
				  const sres_condition_t *narrow)
{
	return (!wide->exclusive || (wide->exclusive == narrow->exclusive)) &&
	       (wide->min_gpus <=
		SRES_MAX(narrow->min_gpus, narrow->min_gpus_per_socket)) &&
	       (wide->min_gpus_per_socket <= narrow->min_gpus_per_socket) &&
	       (!wide->nodes || sres_equal(wide->nodes, narrow->nodes)) &&
	       _list_covers(wide->partitions, narrow->partitions) &&
	       _list_covers(wide->qos, narrow->qos) &&
	       _list_covers(wide->users, narrow->users) &&
	       _list_covers(wide->accounts, narrow->accounts);
}

/* The rules of one node, and the class that they give a job. */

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
	if (allow->when.nodes || !_condition_holds(&allow->when, facts, 0))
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
		if (!_condition_holds(&rule->when, facts, 0))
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
		    _condition_holds(&allow->when, facts, unknown))
			needed = _condition_uses(&allow->when) & unknown;
		return needed;
	}
	sres_vec_for_each (rule, &rules->rules) {
		unsigned int undecided = _condition_uses(&rule->when) & unknown;

		if (!_condition_holds(&rule->when, facts, unknown))
			continue;
		if (!undecided)
			break;
		needed |= undecided;
	}
	return needed;
}
