/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all the groups in an L3 domain have moved and held. */

#ifndef SRES_STATE_DOMAIN_TOTALS_H
#define SRES_STATE_DOMAIN_TOTALS_H

#include "src/resctrl/kernel/hardware.h"

/*
 * The kernel has no counter for a whole domain, and forgets a group's count
 * when it is removed. So those who want the totals share a record for each
 * domain. Whoever finds it too old reads every group once, for all of them, and
 * a step that ends adds its last count. Without a watcher there is no record,
 * and no counter is read.
 */

/* The share of domain_bandwidth from which a domain counts as saturated. */
#define SRES_SATURATED_PERCENT 80

/* They leave out the watcher's own job. Times are those of sres_clock_ns(). */
typedef struct {
	uint64_t since; /* it changes if the count had to start again */
	uint64_t until;
	uint64_t bytes;
	uint64_t cache_bytes; /* at the latest reading; may be SRES_UNKNOWN */
	uint64_t held; /* the cache's KiB times milliseconds */
	uint64_t saturated_ns; /* by everybody, the watcher's job included */
	uint64_t gaps; /* how often some group went uncounted */
} sres_domain_totals_t;

typedef struct {
	const sres_hardware_t *hardware;
	uint64_t bandwidth; /* of a domain, in bytes a second; 0 if unknown */
	const char *name; /* that of a step, unless job is 0 */
	uint32_t job;
} sres_domain_watcher_t;

/*
 * The first call starts the count. A step watches until it leaves, and anybody
 * else for ten minutes after each call. A reading that is at most max_age old
 * is used again. This needs root.
 */
extern int sres_domain_totals_read(const sres_domain_watcher_t *watcher,
				   int domain, uint64_t max_age,
				   sres_domain_totals_t *totals,
				   sres_error_t *err);

/*
 * Adds the last counts of a step that still has its record, ends its watch,
 * and removes its monitoring group, which may be NULL.
 */
extern int sres_domain_totals_leave(const sres_hardware_t *hardware,
				    const char *step, const char *monitor,
				    sres_error_t *err);

#endif
