/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics as PUTVAL lines, for collectd's exec plugin. */

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "src/sresctrl/metrics.h"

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

extern void sres_metrics_collectd(const sres_metrics_t *metrics, FILE *out)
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
