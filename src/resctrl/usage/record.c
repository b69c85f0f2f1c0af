/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of what one step used on one node, which feeds every output. */

#include "src/resctrl/usage/record.h"

/* Slurm's own. Ours comes from a variable, which a user can make far longer. */
#define JOB_NAME_LIMIT 1024

/* Whether a move came before the step, which began with the grant's ways. */
static bool _moved_before(const sres_moves_t *moves, const sres_move_t *move,
			  uint64_t start, uint64_t given)
{
	for (const sres_move_t *later = move; later < moves->at + moves->count;
	     later++)
		if ((later->to.domain == move->to.domain) &&
		    (later->time <= start) && !(given & ~later->to.mask))
			return true;
	return move->time < start;
}

static void _put_moves(json_object *limits, const sres_record_facts_t *facts,
		       uint64_t start)
{
	const sres_resource_t *l3 = sres_hardware_l3(facts->hardware);
	json_object *moves = sres_json_put_array(limits, "moves");
	const uint64_t *values = facts->grant->values;

	sres_vec_for_each (move, &facts->moves) {
		int d = (l3 && values) ? sres_domains_find(&l3->domains,
							   move->to.domain) :
					 -1;
		json_object *entry;

		if ((d < 0) || (values[l3->first_slot + d] == SRES_UNSET) ||
		    _moved_before(&facts->moves, move, start,
				  values[l3->first_slot + d]))
			continue;
		entry = sres_json_put_object(moves, NULL);
		sres_json_put_u64(entry, "time", move->time);
		sres_json_put_u64(entry, "domain", move->to.domain);
		sres_json_put_mask(entry, "mask", move->to.mask);
	}
}

/* This corrects members that the record has already. */
static void _put_disturbances(json_object *record, json_object *limits,
			      const sres_disturbances_t *disturbances)
{
	json_object *texts = sres_json_put_array(limits, "disturbances");

	sres_vec_for_each (disturbance, disturbances) {
		sres_json_put_string(texts, NULL, disturbance->text);
		if (disturbance->limits)
			sres_json_put_bool(limits, "enforced", false);
		if (!disturbance->counters)
			continue;
		sres_json_put_bool(record, "memory_complete", false);
		sres_json_put_bool(sres_json_object(record, "neighbors"),
				   "complete", false);
		sres_figure_put(record, "memory_remote_bytes", SRES_UNKNOWN);
		sres_json_for_each (domain,
				    sres_json_array(record, "domains")) {
			sres_json_put_bool(domain, "memory_complete", false);
			sres_figure_put(domain, "memory_remote_bytes",
					SRES_UNKNOWN);
		}
	}
}

static json_object *_put_limits(json_object *record,
				const sres_record_facts_t *facts)
{
	const sres_request_t *request = facts->request;
	const sres_grant_t *grant = facts->grant;
	json_object *limits = sres_json_put_object(record, "limits");
	json_object *asked = sres_json_put_object(limits, "asked");

	sres_given_put_class(asked, request->class);
	sres_given_put_asked(asked, "job", sres_request_shown_for_job(request));
	sres_given_put_asked(asked, "step",
			     sres_request_shown_for_step(request));
	sres_json_put(limits, "given",
		      sres_given_json(facts->hardware, grant->values,
				      &grant->cpus, &grant->private_slots,
				      &grant->whole_domains));
	sres_json_put_bool(limits, "enforced", grant->enforced);
	return limits;
}

static bool _asks_for(const sres_limits_t *limits, bool cache)
{
	return limits &&
	       (cache ? limits->max_cache : limits->max_bandwidth).unit;
}

/* Who has asked for a ceiling on the cache, or on bandwidth; or NULL. */
static char *_cause(const sres_request_t *request, bool cache)
{
	const sres_class_t *class = request->class;
	char *text = NULL;

	if (class && (class->schemata || _asks_for(&class->limits, cache))) {
		char *others =
			sres_names_join(&class->only_on_sockets_with, " or ");

		text = sres_format("class %s", class->name);
		if (class->only_on_sockets_with.count)
			sres_append(&text, " beside a job of class %s", others);
		free(others);
	}
	if (_asks_for(sres_request_shown_for_job(request), cache))
		sres_append(&text, "%sthe job's --resctrl", text ? ", " : "");
	if (_asks_for(sres_request_shown_for_step(request), cache))
		sres_append(&text, "%sthe step's --resctrl", text ? ", " : "");
	return text;
}

static void _put_causes(json_object *limits, const sres_request_t *request)
{
	sres_json_for_each (ceiling, sres_json_array(limits, "ceilings")) {
		const char *on = sres_json_get_string(ceiling, "on", NULL);
		char *cause = _cause(request, sres_equal(on, "cache"));

		sres_json_put_string(ceiling, "cause", cause);
		free(cause);
	}
}

static void _put_job(json_object *record, const sres_record_facts_t *facts)
{
	char *name = sres_as_utf8(facts->job_name, JOB_NAME_LIMIT);
	bool array = facts->request->array_job;

	sres_json_put_string(record, "job_name", name);
	free(name);
	sres_json_put_string(record, "account", facts->account);
	sres_json_put_string(record, "partition", facts->partition);
	sres_json_put_string(record, "qos", facts->qos);
	sres_figure_put(record, "array_job",
			array ? facts->request->array_job : SRES_UNKNOWN);
	sres_figure_put(record, "array_task",
			array ? facts->request->array_task : SRES_UNKNOWN);
}

extern json_object *sres_record_make(const sres_record_facts_t *facts,
				     const sres_meter_t *meter)
{
	const sres_request_t *request = facts->request;
	uint64_t bandwidth = request->settings->domain_bandwidth;
	json_object *record = json_object_new_object(), *limits, *notices;

	sres_json_put_u64(record, "version", SRES_USAGE_VERSION);
	sres_json_put_u64(record, "job", request->job_id);
	sres_json_put_string(record, "step", request->step);
	sres_json_put_string(record, "node", request->settings->node);
	sres_json_put_string(record, "user", facts->user);
	sres_json_put_u64(record, "uid", facts->uid);
	_put_job(record, facts);
	sres_json_put_string(record, "class", facts->grant->class);
	sres_json_put_bitset(record, "cpus", &request->step_cpus);
	limits = _put_limits(record, facts);
	notices = sres_json_put_array(record, "notices");
	sres_vec_for_each (notice, facts->notices)
		sres_json_put_string(notices, NULL, notice->text);
	sres_json_put(record, "cpu_frequency",
		      json_object_get(facts->cpu_frequency));
	sres_meter_put(meter, facts->shared, record, limits);
	_put_causes(limits, request);
	_put_moves(limits, facts, sres_figure_get(record, "start"));
	_put_disturbances(record, limits, &facts->grant->disturbances);
	sres_figure_put(record, "domain_bandwidth_bytes_per_second",
			bandwidth ? bandwidth : SRES_UNKNOWN);
	sres_json_put(record, "gpus", json_object_get(facts->gpus));
	return record;
}
