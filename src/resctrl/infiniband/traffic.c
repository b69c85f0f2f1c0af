/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ports' traffic during a step, and whether it was all its job's. */

#include "src/resctrl/infiniband/infiniband.h"

#include <string.h>

#include "src/resctrl/state/records.h"

/* Whether another job was on the host at any moment of a step. */

#define SWITCHES_RECORD "job_switches"

static const sres_field_t switch_fields[] = {
	SRES_FIELD(sres_job_switches_t, job, UNSIGNED, .required = true),
	SRES_FIELD(sres_job_switches_t, count, UNSIGNED, .required = true),
	{ 0 },
};

static const sres_record_kind_t switch_records = {
	.directory = "host",
	.mode = 0600,
	.fields = switch_fields,
};

static bool _other_job_is_here(uint32_t job_id)
{
	sres_names_t names = { 0 };
	bool found = false;

	sres_ledger_list(&sres_step_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		sres_step_id_t id = { 0 };

		found |= sres_step_name_parse(*name, &id) && (id.job != job_id);
		sres_fields_free(sres_step_id_fields, &id);
	}
	sres_names_free(&names);
	return found;
}

/*
 * This needs no lock. If two jobs count the same switch, each has written its
 * step's record before, and finds the other's afterwards.
 */
extern void sres_neighbors_arrive(sres_neighbors_t *neighbors, uint32_t job_id)
{
	sres_job_switches_t *switches = &neighbors->at_start;

	*neighbors = (sres_neighbors_t) { .known = true };
	if (sres_ledger_read(&switch_records, SWITCHES_RECORD, switches,
			     NULL) ||
	    (switches->job != job_id)) {
		*switches =
			(sres_job_switches_t) { job_id, switches->count + 1 };
		neighbors->known = !sres_ledger_write(
			&switch_records, SWITCHES_RECORD, switches, NULL, NULL);
	}
	neighbors->other_job = _other_job_is_here(job_id);
}

extern int sres_neighbors_seen(const sres_neighbors_t *neighbors)
{
	sres_job_switches_t now = { 0 };

	if (neighbors->other_job)
		return 1;
	if (!neighbors->known ||
	    sres_ledger_read(&switch_records, SWITCHES_RECORD, &now, NULL))
		return -1;
	return now.count != neighbors->at_start.count;
}

/* How much the counters of the node's InfiniBand ports rose during a step. */

extern void sres_fabric_start(sres_fabric_t *fabric, sres_ib_ports_t *ports,
			      int parts)
{
	fabric->ports = *ports;
	*ports = (sres_ib_ports_t) { 0 };
	fabric->parts = parts;
	fabric->readings =
		sres_alloc(fabric->ports.count, sizeof(*fabric->readings));
	for (size_t i = 0; i < fabric->ports.count; i++) {
		sres_fabric_port_t *readings = &fabric->readings[i];

		sres_ib_read(&fabric->ports.at[i], parts & ~SRES_IB_LINK,
			     &readings->first);
		readings->latest = readings->first;
		memcpy(readings->highest, readings->first.counters,
		       sizeof(readings->highest));
	}
}

extern void sres_fabric_sample(sres_fabric_t *fabric, int parts)
{
	for (size_t i = 0; i < fabric->ports.count; i++) {
		sres_fabric_port_t *readings = &fabric->readings[i];

		sres_ib_read(&fabric->ports.at[i], parts & fabric->parts,
			     &readings->latest);
		for (int counter = 0; counter < SRES_IB_COUNTERS; counter++) {
			uint64_t value = readings->latest.counters[counter];

			/* These saturate and never wrap: a fall is a reset. */
			if (value < readings->highest[counter])
				readings->cleared[counter] = true;
			sres_figure_raise(&readings->highest[counter], value);
		}
	}
}

static uint64_t _rise(const sres_fabric_port_t *readings, int counter)
{
	uint64_t first = readings->first.counters[counter];
	uint64_t latest = readings->latest.counters[counter];

	if ((first == SRES_UNKNOWN) || (latest == SRES_UNKNOWN) ||
	    readings->cleared[counter])
		return SRES_UNKNOWN;
	return latest - first;
}

extern uint64_t sres_fabric_sum(const sres_fabric_t *fabric,
				sres_ib_counter_t counter)
{
	uint64_t sum = SRES_UNKNOWN;

	for (size_t i = 0; i < fabric->ports.count; i++)
		sres_figure_add(&sum, _rise(&fabric->readings[i], counter));
	return sum;
}

static const char *_traffic_name(int index)
{
	return sres_ib_counter_name(index);
}

static const char *_error_name(int index)
{
	return sres_ib_counter_name(SRES_IB_FIRST_ERROR + index);
}

const sres_field_t sres_port_use_fields[] = {
	SRES_PUBLIC(sres_port_use_t, port, TEXT),
	SRES_PUBLIC(sres_port_use_t, shared, MAYBE),
	SRES_PUBLIC(sres_port_use_t, state, FIGURE),
	SRES_PUBLIC(sres_port_use_t, rate_megabits_per_second, FIGURE),
	SRES_FIELD_AS("", sres_port_use_t, traffic, FIGURES,
		      .key_of = _traffic_name),
	SRES_PUBLIC(sres_port_use_t, errors, FIGURE),
	SRES_PUBLIC(sres_port_use_t, errors_by_kind, FIGURES,
		    .key_of = _error_name),
	SRES_PUBLIC_VEC(sres_port_use_t, saturated, TEXT),
	{ 0 },
};

static void _describe_port(const sres_fabric_port_t *readings,
			   sres_port_use_t *port)
{
	port->state = readings->latest.attributes[SRES_IB_STATE];
	port->rate_megabits_per_second =
		readings->latest.attributes[SRES_IB_RATE];
	port->errors = SRES_UNKNOWN;
	for (int counter = 0; counter < SRES_IB_COUNTERS; counter++) {
		uint64_t rise = _rise(readings, counter);

		if (counter < SRES_IB_FIRST_ERROR) {
			port->traffic[counter] = rise;
		} else {
			port->errors_by_kind[counter - SRES_IB_FIRST_ERROR] =
				rise;
			sres_figure_add(&port->errors, rise);
		}
		if (readings->latest.saturated[counter])
			sres_names_add(&port->saturated,
				       sres_ib_counter_name(counter));
	}
}

extern void sres_fabric_describe(const sres_fabric_t *fabric, int shared,
				 sres_ports_use_t *ports)
{
	for (size_t i = 0; i < fabric->ports.count; i++) {
		sres_port_use_t *port = sres_vec_push(ports);

		port->port = sres_strdup(fabric->ports.at[i].name);
		port->shared = shared;
		_describe_port(&fabric->readings[i], port);
	}
}

extern void sres_fabric_free(sres_fabric_t *fabric)
{
	sres_ib_ports_free(&fabric->ports);
	free(fabric->readings);
	fabric->readings = NULL;
}
