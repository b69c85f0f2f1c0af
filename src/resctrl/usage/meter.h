/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs. */

#ifndef SRES_USAGE_METER_H
#define SRES_USAGE_METER_H

#include <pthread.h>

#include "src/resctrl/state/domain_totals.h"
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
} sres_counter_sum_t;

typedef struct {
	int id;
	sres_counter_sum_t total;
	sres_counter_sum_t local;
	bool remote_unknown; /* as in the hardware */
	uint64_t window_bytes; /* since the window opened */
	bool window_has_gap;
	uint64_t peak_rate;
	uint64_t occupancy;
	uint64_t peak_occupancy;
} sres_traffic_domain_t;

/*
 * Times are those of sres_clock_ns(). A window is the time over which one rate
 * is measured; the peak rate is that of the fastest window.
 */
typedef struct {
	const sres_hardware_t *hardware; /* the caller's */
	char *directory;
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

extern sres_traffic_sums_t sres_traffic_sums(const sres_traffic_t *traffic);

/* Sets the total, the domains and the timeline of a record. */
extern void sres_traffic_describe(const sres_traffic_t *traffic,
				  sres_usage_t *usage);
extern void sres_traffic_free(sres_traffic_t *traffic);

/* What everything but a step's own job used in the step's domains. */

typedef struct {
	int id;
	sres_domain_totals_t totals; /* all zeros before the first reading */
	bool missed_latest;
	bool missed_some; /* time that no later reading makes up for */
} sres_neighbor_domain_t;

/* All zeros reads nothing, and knows nothing. */
typedef struct {
	sres_domain_watcher_t watcher;
	SRES_VEC(sres_neighbor_domain_t) domains;
	uint64_t start;
	uint64_t latest;
	uint64_t saturated_ns; /* in any of the domains */
} sres_neighbor_use_t;

/* Each of the figures can be SRES_UNKNOWN. */
typedef struct {
	uint64_t bytes;
	uint64_t cache_mean_bytes;
	uint64_t saturated_milliseconds;
	bool complete;
} sres_neighbor_sums_t;

/* Starts to watch the domains of these CPUs. */
extern void sres_neighbor_use_start(sres_neighbor_use_t *use,
				    const sres_domain_watcher_t *watcher,
				    const sres_bitset_t *cpus);

/* max_age is as for sres_domain_totals_read(). */
extern void sres_neighbor_use_sample(sres_neighbor_use_t *use,
				     uint64_t max_age);

extern sres_neighbor_sums_t
sres_neighbor_use_sums(const sres_neighbor_use_t *use);

/* Sets the neighbors and the saturated time of a record. */
extern void sres_neighbor_use_describe(const sres_neighbor_use_t *use,
				       sres_usage_t *usage);
extern void sres_neighbor_use_free(sres_neighbor_use_t *use);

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
