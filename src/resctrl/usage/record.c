/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of what one step used on one node, which feeds every output. */

#include "src/resctrl/usage/record.h"

#include "src/resctrl/usage/given.h"

static json_object *_put_limits(json_object *record,
				const sres_record_facts_t *facts)
{
	const sres_request_t *request = facts->request;
	const sres_grant_t *grant = facts->grant;
	json_object *limits = sres_json_put_object(record, "limits");
	json_object *asked = sres_json_put_object(limits, "asked");

	sres_given_put_asked(asked, "class",
			     request->class ? &request->class->limits : NULL);
	sres_given_put_asked(asked, "job", sres_request_shown_for_job(request));
	sres_given_put_asked(asked, "step",
			     sres_request_shown_for_step(request));
	sres_json_put(limits, "given",
		      sres_given_json(facts->hardware, grant->values,
				      &grant->private_slots));
	sres_json_put_bool(limits, "enforced", grant->enforced);
	return limits;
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
	sres_json_put_string(record, "class", facts->grant->class);
	sres_json_put_bitset(record, "cpus", &request->step_cpus);
	limits = _put_limits(record, facts);
	notices = sres_json_put_array(record, "notices");
	sres_vec_for_each (notice, facts->notices)
		sres_json_put_string(notices, NULL, notice->text);
	sres_meter_put(meter, facts->shared, record, limits);
	sres_figure_put(record, "domain_bandwidth_bytes_per_second",
			bandwidth ? bandwidth : SRES_UNKNOWN);
	sres_json_put(record, "cpu_frequency",
		      json_object_get(facts->cpu_frequency));
	sres_json_put(record, "gpus", json_object_get(facts->gpus));
	return record;
}
