/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frequencies at which a step's CPUs were seen to run. */

#ifndef SRES_USAGE_FREQUENCY_SEEN_H
#define SRES_USAGE_FREQUENCY_SEEN_H

#include "src/resctrl/base/json.h"

/* The caller sets root and cpus, and zeroes the rest. */
typedef struct {
	const char *root;
	const sres_bitset_t *cpus; /* NULL reads nothing */
	uint64_t samples; /* one for each CPU and moment */
	uint64_t sum_khz;
	uint32_t min_khz;
	uint32_t max_khz;
} sres_frequency_seen_t;

extern void sres_frequency_seen_sample(sres_frequency_seen_t *seen);

/* Adds "seen" to a record's cpu_frequency, which may be NULL. */
extern void sres_frequency_seen_put(const sres_frequency_seen_t *seen,
				    json_object *frequency);

#endif
