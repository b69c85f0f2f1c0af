/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A group's memory traffic and cache occupancy over time. */

#ifndef SRES_USAGE_TRAFFIC_H
#define SRES_USAGE_TRAFFIC_H

#include "src/resctrl/usage/timeline.h"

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

/* Adds memory_*, cache_peak_bytes, domains and timeline to a record. */
extern void sres_traffic_put(const sres_traffic_t *traffic,
			     json_object *record);
extern void sres_traffic_free(sres_traffic_t *traffic);

#endif
