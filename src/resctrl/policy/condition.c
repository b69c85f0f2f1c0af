/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts of a job, and the conditions of "when" and "allow" on them. */

#include "src/resctrl/policy/condition.h"

#include <strings.h>

extern void sres_condition_free(sres_condition_t *condition)
{
	sres_names_free(&condition->partitions);
	sres_names_free(&condition->accounts);
	sres_names_free(&condition->qos);
	sres_names_free(&condition->users);
	free(condition->nodes);
	*condition = (sres_condition_t) { 0 };
}

extern unsigned int sres_condition_uses(const sres_condition_t *condition)
{
	bool gpus = condition->min_gpus || condition->min_gpus_per_socket;

	return (condition->qos.count ? SRES_FACT_QOS : 0) |
	       (condition->exclusive ? SRES_FACT_EXCLUSIVE : 0) |
	       (gpus ? SRES_FACT_GPUS : 0);
}

static bool _admits(const sres_names_t *names, const char *name)
{
	return !names->count || sres_names_has(names, name);
}

static bool _admits_any_case(const sres_names_t *names, const char *name)
{
	sres_vec_for_each (each, names)
		if (name && !strcasecmp(*each, name))
			return true;
	return !names->count;
}

extern bool sres_condition_possible(const sres_condition_t *condition,
				    const char *node, sres_in_hosts_t in_hosts)
{
	return !condition->nodes || (node && in_hosts(condition->nodes, node));
}

extern bool sres_condition_holds(const sres_condition_t *condition,
				 const sres_facts_t *facts,
				 unsigned int ignored, sres_in_hosts_t in_hosts)
{
	unsigned int asked = sres_condition_uses(condition) & ~ignored;

	if ((asked & SRES_FACT_QOS) &&
	    !_admits_any_case(&condition->qos, facts->qos))
		return false;
	if ((asked & SRES_FACT_EXCLUSIVE) &&
	    (facts->exclusive != (condition->exclusive == SRES_EXCLUSIVE_YES)))
		return false;
	if ((asked & SRES_FACT_GPUS) &&
	    ((facts->gpus < condition->min_gpus) ||
	     (facts->gpus_per_socket < condition->min_gpus_per_socket)))
		return false;
	return _admits(&condition->partitions, facts->partition) &&
	       _admits_any_case(&condition->accounts, facts->account) &&
	       _admits(&condition->users, facts->user) &&
	       sres_condition_possible(condition, facts->node, in_hosts);
}

static bool _covers(const sres_names_t *wide, const sres_names_t *narrow)
{
	if (!wide->count)
		return true;
	sres_vec_for_each (name, narrow)
		if (!sres_names_has(wide, *name))
			return false;
	return narrow->count;
}

extern bool sres_condition_covers(const sres_condition_t *wide,
				  const sres_condition_t *narrow)
{
	return (!wide->exclusive || (wide->exclusive == narrow->exclusive)) &&
	       (wide->min_gpus <=
		SRES_MAX(narrow->min_gpus, narrow->min_gpus_per_socket)) &&
	       (wide->min_gpus_per_socket <= narrow->min_gpus_per_socket) &&
	       (!wide->nodes || sres_equal(wide->nodes, narrow->nodes)) &&
	       _covers(&wide->partitions, &narrow->partitions) &&
	       _covers(&wide->accounts, &narrow->accounts) &&
	       _covers(&wide->qos, &narrow->qos) &&
	       _covers(&wide->users, &narrow->users);
}
