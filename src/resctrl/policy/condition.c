/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts of a job, and the conditions of "when" and "allow" on them. */

#include "src/resctrl/policy/condition.h"

#include <string.h>
#include <strings.h>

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

extern unsigned int sres_condition_uses(const sres_condition_t *condition)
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

extern bool sres_condition_holds(const sres_condition_t *condition,
				 const sres_facts_t *facts,
				 unsigned int ignored)
{
	unsigned int tested = sres_condition_uses(condition) & ~ignored;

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
