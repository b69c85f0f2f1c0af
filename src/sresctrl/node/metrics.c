/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl metrics: this host's steps and ports, for monitoring systems. */

#include "src/sresctrl/node/node.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"

/* The metrics as PUTVAL lines, for collectd's exec plugin. */

/* In a pair, the direction that a counter does not have. It is sent as 0. */
#define NO_COUNTER SRES_IB_COUNTERS

/* collectd refuses longer parts of an identifier. */
#define PART_LIMIT 127

/* The types of collectd's own infiniband plugin, which dashboards know. */
static const char *const attributes[SRES_IB_ATTRIBUTES] = {
	[SRES_IB_STATE] = "ib_state",
	[SRES_IB_PHYSICAL_STATE] = "ib_phys_state",
	[SRES_IB_RATE] = "ib_rate",
	[SRES_IB_CAPABILITIES] = "ib_cap_mask",
	[SRES_IB_LID] = "ib_lid",
	[SRES_IB_LID_MASK_COUNT] = "ib_lid_mask_count",
	[SRES_IB_SM_LID] = "ib_sm_lid",
	[SRES_IB_SM_SL] = "ib_sm_sl",
};

static const struct {
	const char *type;
	sres_ib_counter_t rx;
	sres_ib_counter_t tx;
} pairs[] = {
	{ "ib_octets", SRES_IB_RX_BYTES, SRES_IB_TX_BYTES },
	{ "ib_packets-total", SRES_IB_RX_PACKETS, SRES_IB_TX_PACKETS },
	{ "ib_packets-unicast", SRES_IB_RX_UNICAST, SRES_IB_TX_UNICAST },
	{ "ib_packets-multicast", SRES_IB_RX_MULTICAST, SRES_IB_TX_MULTICAST },
	{ "ib_packets-errors", SRES_IB_RX_ERRORS, NO_COUNTER },
	{ "ib_packets-remote_physical_errors", SRES_IB_RX_REMOTE_PHYSICAL,
	  NO_COUNTER },
	{ "ib_packets-switch_relay_errors", SRES_IB_RX_SWITCH_RELAY,
	  NO_COUNTER },
	{ "ib_packets-discards", NO_COUNTER, SRES_IB_TX_DISCARDS },
	{ "ib_packets-constraint_errors", SRES_IB_RX_CONSTRAINT,
	  SRES_IB_TX_CONSTRAINT },
	{ "ib_packets-vl15_dropped", SRES_IB_VL15_DROPPED, NO_COUNTER },
};

static const struct {
	const char *type;
	sres_ib_counter_t counter;
} singles[] = {
	{ "ib_link_error_recovery-recovered", SRES_IB_LINK_RECOVERED },
	{ "ib_link_error_recovery-downed", SRES_IB_LINK_DOWNED },
	{ "ib_errors-symbol_errors", SRES_IB_SYMBOL_ERRORS },
	{ "ib_errors-local_link_integrity_errors", SRES_IB_LINK_INTEGRITY },
	{ "ib_errors-excessive_buffer_overrun_errors",
	  SRES_IB_BUFFER_OVERRUNS },
	{ "ib_xmit_wait", SRES_IB_TX_WAIT },
};

static const char *const events[SRES_EVENTS] = {
	[SRES_EVENT_OCCUPANCY] = "bytes-llc",
	[SRES_EVENT_LOCAL] = "memory_bandwidth-local",
	[SRES_EVENT_TOTAL] = "memory_bandwidth-total",
};

/* Copies a part of an identifier, with _ for each unsafe character. */
static char *_safe_part(const char *text)
{
	char *part = sres_strndup(text, PART_LIMIT);

	for (char *next = part; *next; next++)
		if (!isascii(*next) ||
		    (!isalnum((unsigned char) *next) && !strchr(".:-", *next)))
			*next = '_';
	return part;
}

/* Returns "PUTVAL host/plugin-instance", with collectd's name for the host. */
static char *_putval_prefix(const char *plugin, const char *instance)
{
	const char *from_collectd = getenv("COLLECTD_HOSTNAME");
	char own[HOST_NAME_MAX + 1] = "localhost";
	char *host, *safe = _safe_part(instance), *prefix;

	gethostname(own, sizeof(own) - 1);
	host = _safe_part((from_collectd && *from_collectd) ? from_collectd :
							      own);
	prefix = sres_format("PUTVAL %s/%s%s%s", host, plugin, *safe ? "-" : "",
			     safe);
	free(host);
	free(safe);
	return prefix;
}

static void _write_value(FILE *out, const char *prefix, const char *type,
			 uint64_t value)
{
	if (value != SRES_UNKNOWN)
		fprintf(out, "%s/%s N:%" PRIu64 "\n", prefix, type, value);
}

static uint64_t _pair_value(const sres_ib_reading_t *reading,
			    sres_ib_counter_t counter)
{
	return (counter == NO_COUNTER) ? 0 : reading->counters[counter];
}

static void _write_port(FILE *out, const char *name,
			const sres_ib_reading_t *reading)
{
	char *prefix = _putval_prefix("infiniband", name);

	for (int i = 0; i < SRES_IB_ATTRIBUTES; i++) {
		uint64_t value = reading->attributes[i];

		if ((i == SRES_IB_RATE) && (value != SRES_UNKNOWN))
			fprintf(out, "%s/%s N:%g\n", prefix, attributes[i],
				(double) value / 1000);
		else
			_write_value(out, prefix, attributes[i], value);
	}
	for (size_t i = 0; i < SRES_COUNT(pairs); i++) {
		uint64_t rx = _pair_value(reading, pairs[i].rx);
		uint64_t tx = _pair_value(reading, pairs[i].tx);

		if ((rx != SRES_UNKNOWN) && (tx != SRES_UNKNOWN))
			fprintf(out, "%s/%s N:%" PRIu64 ":%" PRIu64 "\n",
				prefix, pairs[i].type, rx, tx);
	}
	for (size_t i = 0; i < SRES_COUNT(singles); i++)
		_write_value(out, prefix, singles[i].type,
			     reading->counters[singles[i].counter]);
	free(prefix);
}

static void _write_step(FILE *out, const sres_step_reading_t *reading)
{
	const sres_step_id_t *id = &reading->step->record->id;
	const uint64_t *bytes = reading->counters.bytes;
	char *name =
		sres_format("%" PRIu32 ".%s.%s", id->job, id->step, id->node);
	char *prefix = _putval_prefix("slurm_resctrl", name);

	for (int event = 0; event < SRES_EVENTS; event++)
		if (bytes[event] != SRES_UNKNOWN)
			fprintf(out, "%s/%s_%d N:%" PRIu64 "\n", prefix,
				events[event], reading->domain, bytes[event]);
	free(prefix);
	free(name);
}

static void _write_health(FILE *out, const char *prefix,
			  const sres_faults_t *faults)
{
	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++)
		if (!faults->unknown[fault])
			fprintf(out, "%s/gauge-fault_%s N:%d\n", prefix,
				sres_fault_code(fault), !!faults->texts[fault]);
	if (faults->unknown[SRES_FAULT_NOT_LOADED])
		return;
	_write_value(out, prefix, "gauge-healthy", !faults->any);
	_write_value(out, prefix, "gauge-ceilings_lost", faults->ceilings_lost);
}

static void _metrics_collectd(const sres_metrics_t *metrics, FILE *out)
{
	const sres_snapshot_t *snapshot = &metrics->snapshot;
	char *prefix = _putval_prefix("slurm_resctrl", "");

	_write_value(out, prefix, "count-steps", snapshot->steps.count);
	if (snapshot->groups.count)
		_write_value(out, prefix, "count-control_groups",
			     snapshot->groups.count - 1);
	_write_health(out, prefix, &metrics->faults);
	free(prefix);
	sres_vec_for_each (reading, &metrics->readings)
		_write_step(out, reading);
	for (size_t i = 0; i < metrics->ports.count; i++)
		_write_port(out, metrics->ports.at[i].name,
			    &metrics->port_readings[i]);
}

static void _read_steps(sres_metrics_t *metrics)
{
	const sres_hardware_t *hardware = &metrics->snapshot.hardware;

	sres_vec_for_each (step, &metrics->snapshot.steps) {
		sres_vec_for_each (domain, &hardware->monitored) {
			sres_step_reading_t *reading;

			if (!step->monitor ||
			    !(hardware->counts_at_controllers ||
			      sres_snapshot_step_uses(step, domain)))
				continue;
			reading = sres_vec_push(&metrics->readings);
			reading->step = step;
			reading->domain = domain->id;
			sres_counters_read(hardware, step->monitor, domain->id,
					   &reading->counters);
		}
	}
}

/* Anybody can read metrics. A slurmd that has not said may have PrivateData. */
static void _find_public_nodes(sres_metrics_t *metrics)
{
	sres_vec_for_each (node, &metrics->snapshot.nodes) {
		sres_published_t slurmd = { 0 };

		if (!sres_ledger_read(&sres_published_records, node->node,
				      &slurmd, NULL) &&
		    slurmd.jobs_are_public)
			sres_names_add(&metrics->public_nodes, node->node);
		sres_fields_free(sres_published_records.fields, &slurmd);
	}
}

/* The totals are kept in the ledger of a running node, which needs root. */
static void _read_domains(sres_metrics_t *metrics)
{
	const sres_snapshot_t *snapshot = &metrics->snapshot;
	sres_watcher_t watcher = { .hardware = &snapshot->hardware };
	sres_error_t err;

	if (*sres_prefix() || geteuid() || !snapshot->nodes.count ||
	    !snapshot->hardware.monitored.count)
		return;
	watcher.node = snapshot->nodes.at->node;
	if (sres_host_counters_read(&watcher, 0, &metrics->totals, &err)) {
		sres_print_error("%s; leaving out the domains' totals",
				 err.text);
		sres_host_counters_free(&metrics->totals);
	}
}

static int _read_ports(const sres_args_t *args, sres_metrics_t *metrics)
{
	const char *path = sres_flag(args, "config");
	sres_node_config_t config = { 0 };
	sres_error_t err;
	int rc;

	if (!path && !sres_ib_present())
		return SRES_EXIT_OK;

	/* Go on if the node's own file is invalid: it may be half edited. */
	if ((rc = sres_node_config_load(args, path, &config, NULL, &err)))
		sres_print_error("%s%s", err.text,
				 path ? "" : "; reading every port");
	sres_ib_list(&config.settings.infiniband.include,
		     &config.settings.infiniband.exclude, &metrics->ports);
	sres_node_config_free(&config);
	metrics->port_readings = sres_alloc(metrics->ports.count,
					    sizeof(*metrics->port_readings));
	for (size_t i = 0; i < metrics->ports.count; i++)
		sres_ib_read(&metrics->ports.at[i], SRES_IB_ALL,
			     &metrics->port_readings[i]);
	return (rc && path) ? SRES_EXIT_FAILURE : SRES_EXIT_OK;
}

typedef void (*format_t)(const sres_metrics_t *metrics, FILE *out);

static int _write_file(const sres_metrics_t *metrics, format_t format,
		       const char *path)
{
	int status = SRES_EXIT_OK;
	char *text = NULL;
	size_t size = 0;
	sres_error_t err;
	struct stat existing;
	FILE *out;

	/* rename() would replace a link or a device such as /dev/stdout. */
	if (!lstat(path, &existing) && !S_ISREG(existing.st_mode))
		return sres_print_error("cannot replace %s: not a regular file",
					path);
	if (!(out = open_memstream(&text, &size)))
		return sres_print_error("cannot write %s: %s", path,
					strerror(errno));
	format(metrics, out);
	if (fclose(out))
		status = sres_print_error("cannot write %s: %s", path,
					  strerror(errno));
	else if (sres_file_replace_locked(path, text, size, 0644, NULL, &err))
		status = sres_print_error("%s", err.text);
	free(text);
	return status;
}

static int _run(const sres_args_t *args)
{
	const char *name = sres_flag(args, "format");
	const char *output = sres_flag(args, "output");
	format_t format = sres_metrics_prometheus;
	sres_metrics_t metrics = { 0 };
	sres_error_t err;
	int status;

	if (sres_equal(name, "collectd"))
		format = _metrics_collectd;
	else if (name && !sres_equal(name, "prometheus"))
		return sres_usage_error(
			args, "--format takes prometheus or collectd");
	if (sres_snapshot_take(&metrics.snapshot, &err)) {
		status = sres_print_error("%s", err.text);
	} else if (!(status = _read_ports(args, &metrics))) {
		sres_faults_find(args, &metrics.faults);
		_find_public_nodes(&metrics);
		_read_steps(&metrics);
		if (format == sres_metrics_prometheus)
			_read_domains(&metrics);
		if (output)
			status = _write_file(&metrics, format, output);
		else
			format(&metrics, stdout);
	}
	free(metrics.port_readings);
	sres_ib_ports_free(&metrics.ports);
	sres_vec_free(&metrics.readings);
	sres_host_counters_free(&metrics.totals);
	sres_names_free(&metrics.public_nodes);
	sres_faults_free(&metrics.faults);
	sres_snapshot_free(&metrics.snapshot);
	return status;
}

const sres_command_t sres_metrics_command = {
	.name = "metrics",
	.summary =
		"print the steps' and ports' figures for Prometheus or collectd",
	.example = "--output=slurm_resctrl.prom",
	.flags = {
		{ "format", "NAME", "prometheus (default) or collectd" },
		{ "output", "FILE",
		  "replace this file in one step, in place of printing" },
		SRES_FLAG_CONFIG,
		SRES_FLAG_NODE,
		SRES_FLAG_ROOT,
	},
	.run = _run,
};
