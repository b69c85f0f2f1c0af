/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of what one step used on one node, which feeds every output. */

#include "src/resctrl/usage/record.h"

#include <limits.h>

/* Slurm's own. Ours comes from a variable, which a user can make far longer. */
#define JOB_NAME_LIMIT 1024

#define DOMAIN_ID(type, member) \
	SRES_FIELD(type, member, UNSIGNED, .required = true, .max = INT_MAX)

static const sres_field_t asked_fields[] = {
	SRES_PUBLIC(sres_asked_t, class, TEXT),
	SRES_PUBLIC(sres_asked_t, schemata, TEXT),
	SRES_PUBLIC(sres_asked_t, job, TEXT),
	SRES_PUBLIC(sres_asked_t, step, TEXT),
	{ 0 },
};

static const sres_field_t cache_fields[] = {
	DOMAIN_ID(sres_slot_limit_t, domain),
	SRES_PUBLIC(sres_slot_limit_t, mask, MASK),
	SRES_FIELD(sres_slot_limit_t, ways, FIGURE, .required = true),
	SRES_PUBLIC(sres_slot_limit_t, bytes, FIGURE),
	SRES_PUBLIC(sres_slot_limit_t, private, BOOL),
	SRES_PUBLIC(sres_slot_limit_t, whole, BOOL),
	SRES_PUBLIC(sres_slot_limit_t, alone, BOOL),
	{ 0 },
};

static const sres_field_t bandwidth_fields[] = {
	DOMAIN_ID(sres_slot_limit_t, domain),
	SRES_FIELD(sres_slot_limit_t, percent, FIGURE),
	SRES_FIELD(sres_slot_limit_t, bytes_per_second, FIGURE),
	{ 0 },
};

static const sres_field_t other_fields[] = {
	SRES_PUBLIC(sres_slot_limit_t, resource, TEXT),
	DOMAIN_ID(sres_slot_limit_t, domain),
	SRES_FIELD(sres_slot_limit_t, mask, MASK),
	SRES_FIELD(sres_slot_limit_t, ways, FIGURE),
	SRES_FIELD(sres_slot_limit_t, value, FIGURE),
	{ 0 },
};

const sres_field_t sres_given_fields[] = {
	SRES_PUBLIC_VEC(sres_given_t, cache, STRUCT, .fields = cache_fields),
	SRES_PUBLIC(sres_given_t, cache_bytes, FIGURE),
	SRES_PUBLIC_VEC(sres_given_t, bandwidth, STRUCT,
			.fields = bandwidth_fields),
	SRES_PUBLIC_VEC(sres_given_t, other, STRUCT, .fields = other_fields),
	SRES_PUBLIC(sres_given_t, schemata, TEXT),
	{ 0 },
};

static const sres_field_t change_fields[] = {
	SRES_PUBLIC(sres_limit_change_t, time, FIGURE),
	SRES_PUBLIC_POINTER(sres_limit_change_t, given, sres_given_fields),
	{ 0 },
};

static const sres_field_t ceiling_fields[] = {
	SRES_PUBLIC(sres_ceiling_time_t, on, TEXT),
	SRES_PUBLIC(sres_ceiling_time_t, limit, TEXT),
	SRES_PUBLIC(sres_ceiling_time_t, milliseconds, FIGURE),
	SRES_PUBLIC(sres_ceiling_time_t, cause, TEXT),
	{ 0 },
};

const sres_field_t sres_limits_use_fields[] = {
	SRES_PUBLIC(sres_limits_use_t, asked, STRUCT, .fields = asked_fields),
	SRES_PUBLIC_POINTER(sres_limits_use_t, given, sres_given_fields),
	SRES_PUBLIC(sres_limits_use_t, enforced, BOOL),
	SRES_PUBLIC_VEC(sres_limits_use_t, changes, STRUCT,
			.fields = change_fields),
	SRES_PUBLIC(sres_limits_use_t, change_count, UNSIGNED),
	SRES_PUBLIC(sres_limits_use_t, limited_milliseconds, FIGURE),
	SRES_PUBLIC_VEC(sres_limits_use_t, ceilings, STRUCT,
			.fields = ceiling_fields),
	SRES_PUBLIC_VEC(sres_limits_use_t, moves, STRUCT,
			.fields = sres_move_fields),
	SRES_PUBLIC_VEC(sres_limits_use_t, disturbances, TEXT),
	{ 0 },
};

/* Without its first field, this table is for the total. */
static const sres_field_t counted_fields[] = {
	DOMAIN_ID(sres_counted_t, id),
	SRES_PUBLIC(sres_counted_t, memory_bytes, FIGURE),
	SRES_PUBLIC(sres_counted_t, memory_complete, BOOL),
	SRES_PUBLIC(sres_counted_t, memory_remote_bytes, FIGURE),
	SRES_PUBLIC(sres_counted_t, memory_mean_bytes_per_second, FIGURE),
	SRES_PUBLIC(sres_counted_t, memory_peak_bytes_per_second, FIGURE),
	SRES_PUBLIC(sres_counted_t, cache_peak_bytes, FIGURE),
	{ 0 },
};

static const sres_field_t point_fields[] = {
	SRES_PUBLIC(sres_timeline_point_t, milliseconds, FIGURE),
	SRES_PUBLIC(sres_timeline_point_t, bytes_per_second, FIGURE),
	SRES_PUBLIC(sres_timeline_point_t, cache_bytes, FIGURE),
	{ 0 },
};

static const sres_field_t neighbors_fields[] = {
	SRES_PUBLIC(sres_neighbors_use_t, memory_bytes, FIGURE),
	SRES_PUBLIC(sres_neighbors_use_t, cache_mean_bytes, FIGURE),
	SRES_PUBLIC(sres_neighbors_use_t, complete, BOOL),
	SRES_PUBLIC_VEC(sres_neighbors_use_t, domains, INT),
	SRES_PUBLIC(sres_neighbors_use_t, job_bytes, FIGURE),
	SRES_PUBLIC_VEC(sres_neighbors_use_t, memory_domains, INT),
	{ 0 },
};

static const sres_field_t gpu_fields[] = {
	SRES_FIELD_AS("", sres_gpu_use_t, place, STRUCT,
		      .fields = sres_gpu_place_fields, .always = true),
	SRES_PUBLIC(sres_gpu_use_t, far, MAYBE),
	{ 0 },
};

const sres_field_t sres_usage_fields[] = {
	SRES_PUBLIC(sres_usage_t, version, UNSIGNED, .max = SRES_USAGE_VERSION),
	SRES_FIELD(sres_usage_t, job, FIGURE, .required = true),
	SRES_FIELD(sres_usage_t, step, TEXT, .required = true),
	SRES_FIELD(sres_usage_t, node, TEXT, .required = true),
	SRES_PUBLIC(sres_usage_t, user, TEXT),
	SRES_PUBLIC(sres_usage_t, uid, FIGURE),
	SRES_PUBLIC(sres_usage_t, job_name, TEXT),
	SRES_PUBLIC(sres_usage_t, account, TEXT),
	SRES_PUBLIC(sres_usage_t, partition, TEXT),
	SRES_PUBLIC(sres_usage_t, qos, TEXT),
	SRES_PUBLIC(sres_usage_t, array_job, FIGURE),
	SRES_PUBLIC(sres_usage_t, array_task, FIGURE),
	SRES_PUBLIC(sres_usage_t, class, TEXT),
	SRES_PUBLIC(sres_usage_t, cpus, BITSET),
	SRES_PUBLIC(sres_usage_t, limits, STRUCT,
		    .fields = sres_limits_use_fields),
	SRES_PUBLIC_VEC(sres_usage_t, notices, TEXT),
	SRES_PUBLIC_POINTER(sres_usage_t, cpu_frequency,
			    sres_frequency_use_fields),
	SRES_FIELD(sres_usage_t, start, FIGURE, .required = true),
	SRES_FIELD(sres_usage_t, end, FIGURE, .required = true),
	SRES_PUBLIC(sres_usage_t, elapsed_milliseconds, FIGURE),
	SRES_FIELD_AS("", sres_usage_t, total, STRUCT,
		      .fields = counted_fields + 1, .always = true),
	SRES_PUBLIC_VEC(sres_usage_t, domains, STRUCT,
			.fields = counted_fields),
	SRES_PUBLIC_VEC(sres_usage_t, timeline, STRUCT, .fields = point_fields),
	SRES_PUBLIC(sres_usage_t, neighbors, STRUCT,
		    .fields = neighbors_fields),
	SRES_PUBLIC(sres_usage_t, saturated_milliseconds, FIGURE),
	SRES_PUBLIC_VEC(sres_usage_t, infiniband, STRUCT,
			.fields = sres_port_use_fields),
	SRES_PUBLIC(sres_usage_t, domain_bandwidth_bytes_per_second, FIGURE),
	SRES_PUBLIC_VEC(sres_usage_t, gpus, STRUCT, .fields = gpu_fields),
	SRES_PUBLIC_VEC(sres_usage_t, memory_domains, STRUCT,
			.fields = counted_fields),
	SRES_PUBLIC(sres_usage_t, memory_bandwidth_bytes_per_second, FIGURE),
	SRES_PUBLIC(sres_usage_t, judged_milliseconds, FIGURE),
	SRES_PUBLIC(sres_usage_t, at_limit_milliseconds, FIGURE),
	SRES_PUBLIC(sres_usage_t, crowded_milliseconds, FIGURE),
	SRES_PUBLIC(sres_usage_t, recovered, BOOL),
	SRES_PUBLIC(sres_usage_t, energy_joules, FIGURE),
	{ 0 },
};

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

static void _add_moves(sres_usage_t *usage, const sres_moves_t *moves)
{
	if (!usage->limits.given)
		return;
	sres_vec_for_each (move, moves)
		sres_vec_for_each (limit, &usage->limits.given->cache)
			if ((limit->domain == move->to.domain) &&
			    !_moved_before(moves, move, usage->start,
					   limit->mask))
				*sres_vec_push(&usage->limits.moves) = *move;
}

static void _mark_incomplete(sres_counted_t *counted)
{
	counted->memory_complete = false;
	counted->memory_remote_bytes = SRES_UNKNOWN;
}

extern void sres_usage_mark_incomplete(sres_usage_t *usage)
{
	usage->neighbors.complete = false;
	_mark_incomplete(&usage->total);
	sres_vec_for_each (domain, &usage->domains)
		_mark_incomplete(domain);
	sres_vec_for_each (domain, &usage->memory_domains)
		_mark_incomplete(domain);
}

static void _add_disturbance(sres_usage_t *usage,
			     const sres_message_t *disturbance)
{
	*sres_vec_push(&usage->limits.disturbances) =
		sres_message_text(disturbance);
	if (sres_disturbs_limits(disturbance->result))
		usage->limits.enforced = false;
	if (sres_disturbs_counters(disturbance->result))
		sres_usage_mark_incomplete(usage);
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

extern void sres_usage_add_grant(sres_usage_t *usage,
				 const sres_request_t *request,
				 const sres_grant_t *grant,
				 const sres_hardware_t *hardware,
				 const sres_moves_t *moves)
{
	const sres_settings_t *settings = request->settings;
	sres_limits_use_t *limits = &usage->limits;

	usage->version = SRES_USAGE_VERSION;
	usage->job = request->job_id;
	usage->step = sres_strdup(request->step);
	usage->node = sres_strdup(request->settings->node);
	usage->uid = request->uid;
	usage->array_job =
		request->array_job ? request->array_job : SRES_UNKNOWN;
	usage->array_task =
		request->array_job ? request->array_task : SRES_UNKNOWN;
	usage->class = sres_strdup(grant->class);
	sres_bitset_or(&usage->cpus, &request->step_cpus);
	usage->domain_bandwidth_bytes_per_second =
		settings->domain_bandwidth ? settings->domain_bandwidth :
					     SRES_UNKNOWN;
	usage->memory_bandwidth_bytes_per_second =
		settings->memory_bandwidth ? settings->memory_bandwidth :
					     SRES_UNKNOWN;

	sres_asked_set_class(&limits->asked, request->class);
	limits->asked.job =
		sres_limits_format(sres_request_shown_for_job(request));
	limits->asked.step =
		sres_limits_format(sres_request_shown_for_step(request));
	limits->given =
		sres_given_make(hardware, grant->values, &grant->cpus,
				&grant->private_slots, &grant->whole_domains);
	limits->enforced = grant->enforced;
	sres_vec_for_each (ceiling, &limits->ceilings)
		ceiling->cause =
			_cause(request, sres_equal(ceiling->on, "cache"));
	_add_moves(usage, moves);
	sres_vec_for_each (disturbance, &grant->disturbances)
		_add_disturbance(usage, disturbance);
}

extern void sres_usage_set_job_name(sres_usage_t *usage, const char *name)
{
	usage->job_name = sres_as_utf8(name, JOB_NAME_LIMIT);
}

extern char *sres_usage_format(const sres_usage_t *usage)
{
	char *bytes = sres_fields_format(sres_usage_fields, usage);
	char *text = sres_printable_json(bytes);

	free(bytes);
	return text;
}

extern uint64_t sres_usage_fabric_bytes(const sres_usage_t *usage)
{
	uint64_t bytes = SRES_UNKNOWN;

	sres_vec_for_each (port, &usage->infiniband) {
		sres_figure_add(&bytes, port->traffic[SRES_IB_RX_BYTES]);
		sres_figure_add(&bytes, port->traffic[SRES_IB_TX_BYTES]);
	}
	return bytes;
}
