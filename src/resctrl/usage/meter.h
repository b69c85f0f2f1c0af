/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs. */

#ifndef SRES_USAGE_METER_H
#define SRES_USAGE_METER_H

#include <pthread.h>

#include "src/resctrl/usage/host_counters.h"
#include "src/resctrl/usage/record.h"

/* A step's bandwidth and cache over time, in a bounded number of points. */

#define SRES_TIMELINE_POINTS 60

typedef struct {
	uint64_t span; /* nanoseconds */
	uint64_t bytes; /* may be SRES_UNKNOWN, like the next */
	uint64_t cache_bytes; /* the most at any of its readings */
} sres_point_t;

/* All zeros is empty. When it is full, every two points become one. */
typedef struct {
	sres_point_t points[SRES_TIMELINE_POINTS];
	size_t count;
	uint64_t added;
	int halvings;
} sres_timeline_t;

extern void sres_timeline_add(sres_timeline_t *timeline, sres_point_t point);

/* A group's memory traffic and cache occupancy over time. */

/* The sum of the increases of one counter. */
typedef struct {
	uint64_t last; /* its latest known value */
	uint64_t last_time;
	uint64_t sum; /* unknown until two readings could be compared */
	bool gap; /* it missed some time, so the sum is a lower bound */
	bool not_started; /* it is unavailable, and taken to be still 0 */
} sres_counter_sum_t;

typedef struct {
	const sres_cell_t *cell;
	sres_counter_sum_t total;
	sres_counter_sum_t local;
} sres_traffic_cell_t;

/* An L3 domain, or a memory domain. */
typedef struct {
	bool is_l3;
	int id;
	uint64_t window_bytes; /* since the window opened */
	bool window_has_gap;
	uint64_t peak_rate;
	uint64_t occupancy; /* of an L3 */
	uint64_t peak_occupancy;
} sres_traffic_domain_t;

/*
 * Times are those of sres_clock_ns(). A window is the time over which one rate
 * is measured; the peak rate is that of the fastest window.
 */
typedef struct {
	const sres_hardware_t *hardware; /* the caller's */
	char *directory;
	SRES_VEC(sres_traffic_cell_t) cells;
	SRES_VEC(sres_traffic_domain_t) domains;
	uint64_t start;
	uint64_t latest;
	uint64_t window_start;
	uint64_t peak_rate;
	uint64_t peak_occupancy;
	sres_timeline_t timeline; /* of the windows */
} sres_traffic_t;

/* The sums over the domains. */
typedef struct {
	uint64_t bytes;
	uint64_t remote_bytes;
	uint64_t occupancy;
	bool complete; /* no counter missed anything */
} sres_traffic_sums_t;

/*
 * Takes the first reading, in the domains of these CPUs or, for NULL, in all.
 * Without a directory nothing is ever read, and every figure is unknown.
 */
extern void sres_traffic_start(sres_traffic_t *traffic,
			       const sres_hardware_t *hardware,
			       const char *directory, const sres_bitset_t *cpus,
			       uint64_t now);
extern void sres_traffic_sample(sres_traffic_t *traffic, uint64_t now);

/* Ends the window at the latest sample, and updates the peak rates. */
extern void sres_traffic_close_window(sres_traffic_t *traffic);

/* In one of its domains, or with NULL in all. */
extern sres_traffic_sums_t
sres_traffic_sums(const sres_traffic_t *traffic,
		  const sres_traffic_domain_t *domain);

/* Makes the sums count from the making of the group, as its counters do. */
extern void sres_traffic_since_mkdir(sres_traffic_t *traffic);

/* Sets the total, both kinds of domain, and the timeline of a record. */
extern void sres_traffic_describe(const sres_traffic_t *traffic,
				  sres_usage_t *usage);
extern void sres_traffic_free(sres_traffic_t *traffic);

/* How a step's limits changed, and how long it ran under each ceiling. */

typedef struct {
	const sres_hardware_t *hardware;
	const sres_grant_t *grant;
	char *group; /* the directory of the control group, if it is watched */
	uint64_t *values; /* as last seen there */
	uint64_t latest_ms;
	sres_limits_use_t seen;
	int cache_ceiling; /* which of seen.ceilings is in force, or -1 */
	int bandwidth_ceiling;
	uint64_t throttled_ms; /* under any of those */
} sres_limit_watch_t;

/* The hardware and the grant must outlast the watch. */
extern void sres_limit_watch_start(sres_limit_watch_t *watch, bool reads,
				   const sres_hardware_t *hardware,
				   const sres_grant_t *grant);
extern void sres_limit_watch_sample(sres_limit_watch_t *watch);

/* Fills zeroed limits with the changes and the ceilings. */
extern void sres_limit_watch_describe(const sres_limit_watch_t *watch,
				      sres_limits_use_t *limits);
extern void sres_limit_watch_free(sres_limit_watch_t *watch);

/* What to measure. The hardware, grant and CPUs must outlast the meter. */
typedef struct {
	const sres_hardware_t *hardware;
	const sres_grant_t *grant;
	const char *directory; /* with the mon_data; NULL reads no counter */
	const sres_bitset_t *cpus; /* NULL unless tasks are confined to them */
	sres_watcher_t watcher; /* without a step, no neighbors are counted */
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
	uint64_t throttled_milliseconds; /* under a ceiling on bandwidth */
	uint64_t neighbor_bytes;
	uint64_t saturated_milliseconds;
	sres_judged_t judged; /* of its job, and not handed over yet */
	uint64_t rx_bytes;
	uint64_t tx_bytes;
	uint64_t rx_packets;
	uint64_t tx_packets;
} sres_totals_t;

typedef struct sres_meter sres_meter_t;

/* Takes the first readings, and starts a thread if any must be repeated. */
extern sres_meter_t *sres_meter_start(sres_meter_setup_t *setup);

/* Thread-safe. Calls in quick succession share one reading. */
extern sres_totals_t sres_meter_totals(sres_meter_t *meter);

/* Takes the last readings. Later calls, and later totals, read nothing more. */
extern void sres_meter_stop(sres_meter_t *meter);

/*
 * Puts the times and figures of a stopped meter into a record that has no more
 * than its features' parts. shared is as in sres_port_use_t.
 */
extern void sres_meter_describe(const sres_meter_t *meter, int shared,
				sres_usage_t *usage);
extern void sres_meter_free(sres_meter_t *meter);

#endif
