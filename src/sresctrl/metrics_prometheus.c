/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics in Prometheus' text format. */

#include <inttypes.h>
#include <string.h>

#include "src/resctrl/usage/figure.h"
#include "src/sresctrl/metrics.h"

#define PREFIX "slurm_resctrl_"
#define LABEL_LIMIT 1024

/* The samples of a metric must follow each other, under one heading. */
typedef struct {
	FILE *out;
	const char *name;
	const char *help;
	bool opened;
} family_t;

/* A NULL value adds nothing. */
static void _label(char **labels, const char *name, const char *value)
{
	char *safe;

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

/* Writes all before the value. It takes the labels, which may be NULL. */
static void _begin_sample(family_t *family, char *labels)
{
	const char *suffix = strrchr(family->name, '_');

	if (!family->opened)
		fprintf(family->out,
			"# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n",
			family->name, family->help, family->name,
			sres_equal(suffix, "_total") ? "counter" : "gauge");
	family->opened = true;
	fprintf(family->out, PREFIX "%s", family->name);
	if (labels)
		fprintf(family->out, "{%s}", labels);
	free(labels);
}

static void _sample(family_t *family, char *labels, uint64_t value)
{
	if (value == SRES_UNKNOWN) {
		free(labels);
		return;
	}
	_begin_sample(family, labels);
	fprintf(family->out, " %" PRIu64 "\n", value);
}

static void _single(FILE *out, const char *name, const char *help,
		    uint64_t value)
{
	_sample(&(family_t) { out, name, help, false }, NULL, value);
}

static void _host(const sres_snapshot_t *snapshot, FILE *out)
{
	family_t config = { out, "config_info",
			    "The configuration that a slurmd has in force.",
			    false };
	size_t groups = snapshot->groups.count;

	_single(out, "available", "Whether resctrl is mounted.", groups > 0);
	_single(out, "disabled",
		"Whether the administrator has lifted all limits.",
		snapshot->disabled);
	_single(out, "steps", "Live steps.", snapshot->steps.count);
	_single(out, "control_groups",
		"Control groups beside the root, whoever made them.",
		groups ? (groups - 1) : SRES_UNKNOWN);
	_single(out, "control_groups_limit",
		"Control groups that fit beside the root.",
		groups ? (uint64_t) snapshot->hardware.control_groups :
			 SRES_UNKNOWN);
	sres_vec_for_each (node, &snapshot->nodes) {
		char *labels = NULL;

		_label(&labels, "node", node->node);
		_label(&labels, "mode", sres_mode_name(node->mode));
		_label(&labels, "path", node->config_path);
		_label(&labels, "hash", node->config_hash);
		_sample(&config, labels, 1);
	}
}

/* Not "job", which Prometheus keeps for the scrape. */
static char *_step_labels(const sres_shown_step_t *step, uint64_t domain)
{
	char *labels = sres_format("job_id=\"%" PRIu32 "\"",
				   step->live->record.id.job);

	_label(&labels, "step", step->live->record.id.step);
	_label(&labels, "node", step->live->record.id.node);
	if (domain != SRES_UNKNOWN)
		sres_append(&labels, ",domain=\"%" PRIu64 "\"", domain);
	return labels;
}

static void _steps(const sres_metrics_t *metrics, FILE *out)
{
	family_t info = { out, "step_info", "A live step.", false };
	family_t events[SRES_EVENTS] = {
		[SRES_EVENT_OCCUPANCY] = { out, "step_cache_occupancy_bytes",
					   "L3 that a step holds.", false },
		[SRES_EVENT_LOCAL] = { out, "step_memory_local_bytes_total",
				       "Memory traffic of a step within the NUMA node.",
				       false },
		[SRES_EVENT_TOTAL] = { out, "step_memory_bytes_total",
				       "Memory traffic of a step.", false },
	};

	sres_vec_for_each (step, &metrics->snapshot.steps) {
		char *labels = _step_labels(step, SRES_UNKNOWN);

		_label(&labels, "user", step->user);
		_label(&labels, "class", step->live->record.class);
		if (step->group)
			_label(&labels, "group",
			       sres_group_label(step->group->name));
		_sample(&info, labels, 1);
	}
	for (int event = 0; event < SRES_EVENTS; event++)
		sres_vec_for_each (reading, &metrics->readings)
			_sample(&events[event],
				_step_labels(reading->step, reading->domain),
				reading->counters.bytes[event]);
}

static const struct {
	const char *name;
	const char *help;
	const char *array; /* in the limits given */
	const char *key;
} limits[] = {
	{ "step_cache_limit_ways", "L3 ways that a step may fill.", "cache",
	  "ways" },
	{ "step_cache_limit_bytes", "L3 that a step may fill.", "cache",
	  "bytes" },
	{ "step_cache_private", "Whether a step's ways are private.", "cache",
	  "private" },
	{ "step_bandwidth_limit_ratio", "A step's ceiling on memory bandwidth.",
	  "bandwidth", "percent" },
	{ "step_bandwidth_limit_bytes_per_second",
	  "A step's ceiling on memory bandwidth.", "bandwidth",
	  "bytes_per_second" },
};

static void _limit(family_t *family, const sres_shown_step_t *step,
		   json_object *domain, const char *key)
{
	json_object *value = json_object_object_get(domain, key);

	if (!value)
		return;
	_begin_sample(family,
		      _step_labels(step, sres_figure_get(domain, "domain")));
	if (sres_equal(key, "percent"))
		fprintf(family->out, " %g\n",
			json_object_get_double(value) / 100);
	else
		fprintf(family->out, " %" PRId64 "\n",
			json_object_get_int64(value));
}

static void _limits(const sres_snapshot_t *snapshot, FILE *out)
{
	json_object *given = json_object_new_array();

	sres_vec_for_each (step, &snapshot->steps)
		sres_json_put(given, NULL, sres_snapshot_given(snapshot, step));
	for (size_t i = 0; i < SRES_COUNT(limits); i++) {
		family_t family = { out, limits[i].name, limits[i].help,
				    false };

		for (size_t step = 0; step < snapshot->steps.count; step++) {
			json_object *domains = sres_json_array(
				json_object_array_get_idx(given, step),
				limits[i].array);

			sres_json_for_each (domain, domains)
				_limit(&family, &snapshot->steps.at[step],
				       domain, limits[i].key);
		}
	}
	json_object_put(given);
}

static char *_port_labels(const sres_metrics_t *metrics, size_t port)
{
	char *labels = NULL;

	_label(&labels, "port", metrics->ports.at[port].name);
	return labels;
}

static const struct {
	const char *name;
	const char *help;
} attributes[SRES_IB_ATTRIBUTES] = {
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

static void _links(const sres_metrics_t *metrics, FILE *out)
{
	for (int i = 0; i < SRES_IB_ATTRIBUTES; i++) {
		family_t family = { out, attributes[i].name, attributes[i].help,
				    false };

		for (size_t port = 0; port < metrics->ports.count; port++) {
			uint64_t value =
				metrics->port_readings[port].attributes[i];

			if ((i == SRES_IB_RATE) && (value != SRES_UNKNOWN))
				value *= 1000000 / 8;
			_sample(&family, _port_labels(metrics, port), value);
		}
	}
}

static void _port_counters(const sres_metrics_t *metrics, FILE *out)
{
	family_t saturated = {
		out, "infiniband_saturated",
		"A counter of a port that is stuck at its maximum.", false
	};

	for (int i = 0; i < SRES_IB_COUNTERS; i++) {
		char *name = sres_format("infiniband_%s_total",
					 sres_ib_counter_name(i));
		char *help =
			sres_format("The %s of a port, by all of its users.",
				    sres_ib_counter_name(i));
		family_t family = { out, name, help, false };

		for (size_t port = 0; port < metrics->ports.count; port++)
			_sample(&family, _port_labels(metrics, port),
				metrics->port_readings[port].counters[i]);
		free(name);
		free(help);
	}
	for (size_t port = 0; port < metrics->ports.count; port++) {
		for (int i = 0; i < SRES_IB_COUNTERS; i++) {
			char *labels;

			if (!metrics->port_readings[port].saturated[i])
				continue;
			labels = _port_labels(metrics, port);
			_label(&labels, "counter", sres_ib_counter_name(i));
			_sample(&saturated, labels, 1);
		}
	}
}

extern void sres_metrics_prometheus(const sres_metrics_t *metrics, FILE *out)
{
	_host(&metrics->snapshot, out);
	_steps(metrics, out);
	_limits(&metrics->snapshot, out);
	_links(metrics, out);
	_port_counters(metrics, out);
}
