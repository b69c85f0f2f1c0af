/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics in Prometheus' text format. */

#include <inttypes.h>
#include <string.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/json.h"
#include "src/sresctrl/node/node.h"

#define PREFIX "slurm_resctrl_"
#define LABEL_LIMIT 1024

typedef struct {
	const char *name; /* without PREFIX */
	const char *help;
} metric_t;

/* All samples of a metric must be written together, after one heading. */
typedef struct {
	FILE *out;
	metric_t metric; /* its help becomes NULL once the heading is written */
	char *labels; /* of the next sample, or NULL */
} writer_t;

static const metric_t events[SRES_EVENTS] = {
	[SRES_EVENT_OCCUPANCY] = { "step_cache_occupancy_bytes",
				   "L3 that a step holds." },
	[SRES_EVENT_LOCAL] = { "step_memory_local_bytes_total",
			       "Memory traffic of a step within the NUMA node." },
	[SRES_EVENT_TOTAL] = { "step_memory_bytes_total",
			       "Memory traffic of a step." },
};

enum {
	LIMIT_WAYS,
	LIMIT_BYTES,
	LIMIT_PRIVATE,
	LIMIT_PERCENT,
	LIMIT_RATE
};

static const metric_t limits[] = {
	[LIMIT_WAYS] = { "step_cache_limit_ways",
			 "L3 ways that a step may fill." },
	[LIMIT_BYTES] = { "step_cache_limit_bytes",
			  "L3 that a step may fill." },
	[LIMIT_PRIVATE] = { "step_cache_private",
			    "Whether a step's ways are private." },
	[LIMIT_PERCENT] = { "step_bandwidth_limit_ratio",
			    "A step's ceiling on memory bandwidth." },
	[LIMIT_RATE] = { "step_bandwidth_limit_bytes_per_second",
			 "A step's ceiling on memory bandwidth." },
};

static const metric_t attributes[SRES_IB_ATTRIBUTES] = {
	[SRES_IB_STATE] = { "infiniband_state",
			    "The state of a port; 4 is active." },
	[SRES_IB_PHYSICAL_STATE] = { "infiniband_physical_state",
				     "The physical state of a port; 5 is up." },
	[SRES_IB_RATE] = { "infiniband_rate_bytes_per_second",
			   "The rate of a link." },
	[SRES_IB_CAPABILITIES] = { "infiniband_capability_mask",
				   "The capability mask of a port." },
	[SRES_IB_LID] = { "infiniband_lid", "The LID of a port." },
	[SRES_IB_LID_MASK_COUNT] = { "infiniband_lid_mask_length",
				     "The LID mask count of a port." },
	[SRES_IB_SM_LID] = { "infiniband_sm_lid",
			     "The LID of the subnet manager." },
	[SRES_IB_SM_SL] = { "infiniband_sm_service_level",
			    "The service level of the subnet manager." },
};

/* Adds a label to the next sample, unless its value is NULL. */
static void _add_label(writer_t *writer, const char *name, const char *value)
{
	char **labels = &writer->labels, *safe;

	if (!value)
		return;
	safe = sres_printable(value, LABEL_LIMIT);
	sres_append(labels, "%s%s=\"", *labels ? "," : "", name);
	for (const char *next = safe; *next; next++)
		sres_append(labels, "%s%c", strchr("\\\"", *next) ? "\\" : "",
			    *next);
	sres_append(labels, "\"");
	free(safe);
}

/*
 * Writes a sample unless its value is unknown, and clears the labels. For a
 * metric whose name ends in _ratio, pass the value in percent.
 */
static void _write_sample(writer_t *writer, uint64_t value)
{
	const char *name = writer->metric.name, *suffix = strrchr(name, '_');

	if (value != SRES_UNKNOWN) {
		if (writer->metric.help)
			fprintf(writer->out,
				"# HELP " PREFIX "%s %s\n# TYPE " PREFIX
				"%s %s\n",
				name, writer->metric.help, name,
				sres_equal(suffix, "_total") ? "counter" :
							       "gauge");
		writer->metric.help = NULL;
		fprintf(writer->out, PREFIX "%s", name);
		if (writer->labels)
			fprintf(writer->out, "{%s}", writer->labels);
		if (sres_equal(suffix, "_ratio"))
			fprintf(writer->out, " %g\n", (double) value / 100);
		else
			fprintf(writer->out, " %" PRIu64 "\n", value);
	}
	sres_replace(&writer->labels, NULL);
}

static void _begin_metric(writer_t *writer, const char *name, const char *help)
{
	writer->metric = (metric_t) { name, help };
}

static void _write_host(writer_t *writer, const sres_snapshot_t *snapshot)
{
	size_t groups = snapshot->groups.count;

	_begin_metric(writer, "available", "Whether resctrl is mounted.");
	_write_sample(writer, groups > 0);
	_begin_metric(writer, "disabled",
		      "Whether the administrator has lifted all limits.");
	_write_sample(writer, snapshot->disabled);
	_begin_metric(writer, "steps", "Live steps.");
	_write_sample(writer, snapshot->steps.count);
	if (groups) {
		_begin_metric(
			writer, "control_groups",
			"Control groups beside the root, whoever made them.");
		_write_sample(writer, groups - 1);
		_begin_metric(writer, "control_groups_limit",
			      "Control groups that fit beside the root.");
		_write_sample(writer, snapshot->hardware.control_groups);
	}
	_begin_metric(writer, "config_info",
		      "The configuration that a slurmd has in force.");
	sres_vec_for_each (node, &snapshot->nodes) {
		_add_label(writer, "node", node->node);
		_add_label(writer, "mode", sres_mode_names[node->mode]);
		_add_label(writer, "path", node->config_path);
		_add_label(writer, "hash", node->config_hash);
		_write_sample(writer, 1);
	}
}

static void _write_health(writer_t *writer, const sres_faults_t *faults)
{
	_begin_metric(writer, "fault", "Whether the node has this fault.");
	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++) {
		_add_label(writer, "code", sres_fault_code(fault));
		_write_sample(writer, faults->unknown[fault] ?
					      SRES_UNKNOWN :
					      !!faults->texts[fault]);
	}
	if (faults->unknown[SRES_FAULT_NOT_LOADED])
		return;
	_begin_metric(writer, "healthy", "Whether the node has no fault.");
	_write_sample(writer, !faults->any);
	_begin_metric(writer, "ceilings_lost",
		      "Whether the node cannot hold its classes' ceilings.");
	_write_sample(writer, faults->ceilings_lost);
}

/* The label is job_id because Prometheus uses "job" for the scrape. */
static void _add_step_labels(writer_t *writer, const sres_snapshot_step_t *step,
			     uint64_t domain)
{
	sres_append(&writer->labels, "job_id=\"%" PRIu32 "\"",
		    step->record->id.job);
	_add_label(writer, "step", step->record->id.step);
	_add_label(writer, "node", step->record->id.node);
	if (domain != SRES_UNKNOWN)
		sres_append(&writer->labels, ",domain=\"%" PRIu64 "\"", domain);
}

/* Only the root group and the numbered ones are not named after a class. */
static bool _may_name_class(const sres_group_t *group)
{
	return *group->name &&
	       !sres_starts_with(group->name, SRES_TEMPORARY_PREFIX);
}

static void _write_steps(writer_t *writer, const sres_metrics_t *metrics)
{
	_begin_metric(writer, "step_info", "A live step.");
	sres_vec_for_each (step, &metrics->snapshot.steps) {
		bool public = sres_names_has(&metrics->public_nodes,
					     step->record->id.node);

		_add_step_labels(writer, step, SRES_UNKNOWN);
		if (public) {
			_add_label(writer, "user", step->user);
			_add_label(writer, "class", step->record->class);
		}
		if (step->group && (public || !_may_name_class(step->group)))
			_add_label(writer, "group",
				   sres_group_label(step->group->name));
		_write_sample(writer, 1);
	}
	for (int event = 0; event < SRES_EVENTS; event++) {
		writer->metric = events[event];
		sres_vec_for_each (reading, &metrics->readings) {
			_add_step_labels(writer, reading->step,
					 reading->domain);
			_write_sample(writer, reading->counters.bytes[event]);
		}
	}
}

enum {
	BYTES,
	CACHE,
	CAPACITY,
	SATURATED,
	UNCOUNTED,
	JOB_BYTES,
	PLACE_METRICS
};

static const metric_t l3_metrics[PLACE_METRICS] = {
	[BYTES] = { "domain_memory_bytes_total",
		    "Memory traffic of everything in an L3 domain." },
	[CACHE] = { "domain_cache_occupancy_bytes",
		    "L3 that everything in a domain holds." },
	[CAPACITY] = { "domain_bandwidth_bytes_per_second",
		       "What a domain can move: domain_bandwidth." },
	[SATURATED] = { "domain_saturated_seconds_total",
			"Time in which a domain moved 80% of that or more." },
	[UNCOUNTED] = { "domain_uncounted_total",
			"How often a group's traffic could not be counted." },
};

static const metric_t memory_metrics[PLACE_METRICS] = {
	[BYTES] = { "memory_domain_memory_bytes_total",
		    "Memory traffic of everything in a memory domain." },
	[CAPACITY] = { "memory_domain_bandwidth_bytes_per_second",
		       "What a memory domain can move." },
	[SATURATED] = { "memory_domain_saturated_seconds_total",
			"Time in which a memory domain moved 80% of that or more." },
	[UNCOUNTED] = { "memory_domain_uncounted_total",
			"How often a group's traffic could not be counted." },
	[JOB_BYTES] = { "memory_domain_job_bytes_total",
			"The part of its traffic that jobs made." },
};

static uint64_t _place_value(const sres_hardware_t *hardware,
			     const sres_place_t *place, int metric)
{
	const uint64_t values[PLACE_METRICS] = {
		[BYTES] = place->bytes,
		[CACHE] = place->cache_bytes,
		[CAPACITY] = place->capacity,
		[SATURATED] = place->saturated_ms / 1000,
		[UNCOUNTED] = place->gaps,
		[JOB_BYTES] = place->job_bytes,
	};
	bool needs_traffic = (metric != CACHE) && (metric != CAPACITY);
	bool needs_capacity = (metric == CAPACITY) || (metric == SATURATED);

	if ((needs_traffic && !sres_counts(hardware, SRES_EVENT_TOTAL)) ||
	    (needs_capacity && !place->capacity))
		return SRES_UNKNOWN;
	return values[metric];
}

static void _write_places(writer_t *writer, const sres_metrics_t *metrics,
			  bool l3)
{
	for (int metric = 0; metric < PLACE_METRICS; metric++) {
		writer->metric = (l3 ? l3_metrics : memory_metrics)[metric];
		sres_vec_for_each (place, &metrics->totals.places) {
			if (!writer->metric.name || (place->is_l3 != l3))
				continue;
			sres_append(&writer->labels, "%sdomain=\"%d\"",
				    l3 ? "" : "memory_", place->id);
			_write_sample(writer,
				      _place_value(&metrics->snapshot.hardware,
						   place, metric));
		}
	}
}

static void _write_crowding(writer_t *writer, const sres_metrics_t *metrics)
{
	_begin_metric(
		writer, "step_crowded_seconds_total",
		"Time since a step began in which other jobs crowded its job.");
	sres_vec_for_each (step, &metrics->snapshot.steps) {
		sres_vec_for_each (group, &metrics->totals.groups) {
			const sres_job_counters_t *job;

			if (!sres_equal(group->directory, step->monitor) ||
			    !(job = sres_host_counters_job(&metrics->totals,
							   group->step)) ||
			    !job->totals.judged_ms)
				continue;
			_add_step_labels(writer, step, SRES_UNKNOWN);
			_write_sample(writer, (job->totals.crowded_ms -
					       group->crowded_before_ms) /
						      1000);
		}
	}
}

static void _write_limit(writer_t *writer, const sres_snapshot_step_t *step,
			 size_t kind)
{
	const sres_given_t *given = step->given;

	sres_vec_for_each (limit, (kind < LIMIT_PERCENT) ? &given->cache :
							   &given->bandwidth) {
		const uint64_t values[] = { limit->ways, limit->bytes,
					    limit->private, limit->percent,
					    limit->bytes_per_second };

		_add_step_labels(writer, step, limit->domain);
		_write_sample(writer, values[kind]);
	}
}

static void _write_limits(writer_t *writer, const sres_snapshot_t *snapshot)
{
	for (size_t kind = 0; kind < SRES_COUNT(limits); kind++) {
		writer->metric = limits[kind];
		sres_vec_for_each (step, &snapshot->steps)
			if (step->given)
				_write_limit(writer, step, kind);
	}
}

static void _write_port_attributes(writer_t *writer,
				   const sres_metrics_t *metrics)
{
	for (int i = 0; i < SRES_IB_ATTRIBUTES; i++) {
		writer->metric = attributes[i];
		for (size_t port = 0; port < metrics->ports.count; port++) {
			uint64_t value =
				metrics->port_readings[port].attributes[i];

			if ((i == SRES_IB_RATE) && (value != SRES_UNKNOWN))
				value *= 1000000 / 8;
			_add_label(writer, "port",
				   metrics->ports.at[port].name);
			_write_sample(writer, value);
		}
	}
}

static void _write_port_counters(writer_t *writer,
				 const sres_metrics_t *metrics)
{
	const sres_ib_reading_t *readings = metrics->port_readings;
	const sres_ib_ports_t *ports = &metrics->ports;

	for (int i = 0; i < SRES_IB_COUNTERS; i++) {
		char *name = sres_format("infiniband_%s_total",
					 sres_ib_counter_name(i));
		char *help =
			sres_format("The %s of a port, by all of its users.",
				    sres_ib_counter_name(i));

		_begin_metric(writer, name, help);
		for (size_t port = 0; port < ports->count; port++) {
			_add_label(writer, "port", ports->at[port].name);
			_write_sample(writer, readings[port].counters[i]);
		}
		free(name);
		free(help);
	}
	_begin_metric(writer, "infiniband_saturated",
		      "A counter of a port that is stuck at its maximum.");
	for (size_t port = 0; port < ports->count; port++) {
		for (int i = 0; i < SRES_IB_COUNTERS; i++) {
			if (!readings[port].saturated[i])
				continue;
			_add_label(writer, "port", ports->at[port].name);
			_add_label(writer, "counter", sres_ib_counter_name(i));
			_write_sample(writer, 1);
		}
	}
}

extern void sres_metrics_prometheus(const sres_metrics_t *metrics, FILE *out)
{
	writer_t writer = { .out = out };

	_write_host(&writer, &metrics->snapshot);
	_write_health(&writer, &metrics->faults);
	_write_places(&writer, metrics, true);
	_write_places(&writer, metrics, false);
	_write_steps(&writer, metrics);
	_write_crowding(&writer, metrics);
	_write_limits(&writer, &metrics->snapshot);
	_write_port_attributes(&writer, metrics);
	_write_port_counters(&writer, metrics);
}
