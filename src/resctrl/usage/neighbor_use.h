/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What everything but a step's own job used in the step's domains. */

#ifndef SRES_USAGE_NEIGHBOR_USE_H
#define SRES_USAGE_NEIGHBOR_USE_H

#include "src/resctrl/ledger/domain_totals.h"
#include "src/resctrl/usage/figure.h"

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

/* Adds neighbors and saturated_milliseconds to a record. */
extern void sres_neighbor_use_put(const sres_neighbor_use_t *use,
				  json_object *record);
extern void sres_neighbor_use_free(sres_neighbor_use_t *use);

#endif
