/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs. */

#ifndef SRES_USAGE_METER_H
#define SRES_USAGE_METER_H

#include <pthread.h>

#include "src/resctrl/model/grant.h"
#include "src/resctrl/usage/fabric.h"
#include "src/resctrl/usage/neighbor_use.h"
#include "src/resctrl/usage/traffic.h"

/* What to measure. The hardware, grant and CPUs must outlast the meter. */
typedef struct {
	const char *root;
	const sres_hardware_t *hardware;
	const sres_grant_t *grant;
	const char *directory; /* with the mon_data; NULL reads no counter */
	const sres_bitset_t *cpus; /* NULL unless tasks are confined to them */
	sres_domain_watcher_t neighbors; /* without a name, none are counted */
	const sres_bitset_t *allocated_cpus; /* whose domains have neighbors */
	const sres_bitset_t *frequency_cpus; /* NULL reads no frequency */
	bool watch_limits;
	bool ceilings_vary; /* with other jobs, so they are read every second */
	sres_ib_ports_t ports; /* the meter takes ownership */
	int port_parts;
	uint64_t interval; /* nanoseconds */
} sres_meter_setup_t;

/* The running totals. Any of them can be SRES_UNKNOWN. */
typedef struct {
	uint64_t memory_bytes;
	uint64_t memory_remote_bytes;
	uint64_t cache_bytes; /* now */
	uint64_t cache_peak_bytes;
	uint64_t neighbor_bytes;
	uint64_t saturated_milliseconds;
	uint64_t rx_bytes;
	uint64_t tx_bytes;
	uint64_t rx_packets;
	uint64_t tx_packets;
} sres_totals_t;

typedef struct sres_meter sres_meter_t;

/* Takes the first readings, and starts a thread if any must be repeated. */
extern sres_meter_t *sres_meter_start(sres_meter_setup_t *setup,
				      sres_notices_t *log);

/* Thread-safe. Calls in quick succession share one reading. */
extern sres_totals_t sres_meter_totals(sres_meter_t *meter);

/* Takes the last readings. Later calls, and later totals, read nothing more. */
extern void sres_meter_stop(sres_meter_t *meter);

/*
 * Adds the times and figures of a stopped meter to a record, and the changes
 * of the step's limits to its limits. shared is as for sres_fabric_put().
 */
extern void sres_meter_put(const sres_meter_t *meter, int shared,
			   json_object *record, json_object *limits);
extern void sres_meter_free(sres_meter_t *meter);

#endif
