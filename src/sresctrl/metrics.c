/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl metrics: this host's steps and ports, for monitoring systems. */

#include "src/sresctrl/metrics.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/node_config.h"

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
static void _find_public_nodes(const char *root, sres_metrics_t *metrics)
{
	sres_vec_for_each (node, &metrics->snapshot.nodes) {
		sres_slurmd_health_t slurmd = { 0 };

		if (!sres_ledger_read(root, &sres_health_records, node->node,
				      &slurmd, NULL) &&
		    slurmd.jobs_are_public)
			sres_names_add(&metrics->public_nodes, node->node);
		sres_fields_free(sres_health_records.fields, &slurmd);
	}
}

/* The totals are kept in the ledger of a running node, which needs root. */
static void _read_domains(const sres_args_t *args, sres_metrics_t *metrics)
{
	const sres_snapshot_t *snapshot = &metrics->snapshot;
	const sres_domain_watcher_t watcher = {
		.root = args->root,
		.hardware = &snapshot->hardware,
		.bandwidth = sres_snapshot_domain_bandwidth(snapshot),
		.name = "metrics",
	};

	if (*args->root || geteuid() || !snapshot->nodes.count)
		return;
	sres_vec_for_each (domain, &snapshot->hardware.monitored) {
		sres_domain_reading_t reading = { .id = domain->id };
		sres_error_t err;

		if (sres_domain_totals_read(&watcher, domain->id, 0,
					    &reading.totals, &err)) {
			sres_print_error("%s; leaving out the domains' totals",
					 err.text);
			return;
		}
		*sres_vec_push(&metrics->domains) = reading;
	}
}

static int _read_ports(const sres_args_t *args, sres_metrics_t *metrics)
{
	const char *path = sres_flag(args, "config");
	sres_node_config_t config = { 0 };
	sres_error_t err;
	int rc;

	if (!path && !sres_ib_present(args->root))
		return SRES_EXIT_OK;

	/* Go on if the node's own file is invalid: it may be half edited. */
	if ((rc = sres_node_config_load(args, path, &config, NULL, &err)))
		sres_print_error("%s%s", err.text,
				 path ? "" : "; reading every port");
	sres_ib_list(args->root, &config.settings.infiniband_include,
		     &config.settings.infiniband_exclude, &metrics->ports);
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
	else if (sres_file_replace(text, size, 0644, &err, "%s", path))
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
		format = sres_metrics_collectd;
	else if (name && !sres_equal(name, "prometheus"))
		return sres_usage_error(
			args, "--format takes prometheus or collectd");
	if (sres_snapshot_take(args->root, &metrics.snapshot, &err)) {
		status = sres_print_error("%s", err.text);
	} else if (!(status = _read_ports(args, &metrics))) {
		sres_faults_find(args, &metrics.faults);
		_find_public_nodes(args->root, &metrics);
		_read_steps(&metrics);
		if (format == sres_metrics_prometheus)
			_read_domains(args, &metrics);
		if (output)
			status = _write_file(&metrics, format, output);
		else
			format(&metrics, stdout);
	}
	free(metrics.port_readings);
	sres_ib_ports_free(&metrics.ports);
	sres_vec_free(&metrics.readings);
	sres_vec_free(&metrics.domains);
	sres_names_free(&metrics.public_nodes);
	sres_faults_free(&metrics.faults);
	sres_snapshot_free(&metrics.snapshot);
	return status;
}

const sres_command_t sres_metrics_command = {
	.name = "metrics",
	.summary =
		"print the steps' and ports' figures for Prometheus or collectd",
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
