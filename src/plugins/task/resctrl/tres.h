/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TRES that carry a step's usage. Both of our plugins fill them. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_TRES_H
#define SRES_PLUGINS_TASK_RESCTRL_TRES_H

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/usage/meter.h"

typedef enum {
	SRES_TRES_MEMBW,
	SRES_TRES_LLC,
	SRES_TRES_IB,
	SRES_TRES_NEIGHBORS,
	/* These two are of the job, and hold what its steps hand over. */
	SRES_TRES_CROWDED,
	SRES_TRES_SATURATED,
	SRES_TRES_COUNT,
} sres_tres_t;

_Static_assert(INFINITE64 == SRES_UNKNOWN, "unknown must read as no value");

typedef struct {
	uint64_t in;
	uint64_t out;
} sres_tres_value_t;

/* Its index in Slurm's arrays; -1 unless AccountingStorageTRES has it. */
static inline int sres_tres_position(sres_tres_t tres)
{
	static char *const names[SRES_TRES_COUNT] = {
		[SRES_TRES_MEMBW] = "membw",
		[SRES_TRES_LLC] = "llc",
		[SRES_TRES_IB] = "ib",
		[SRES_TRES_NEIGHBORS] = "neighbors",
		[SRES_TRES_CROWDED] = "crowded",
		[SRES_TRES_SATURATED] = "saturated",
	};
	slurmdb_tres_rec_t wanted = { .type = "ic", .name = names[tres] };

	return g_tres_count ? assoc_mgr_find_tres_pos(&wanted, false) : -1;
}

static inline sres_tres_value_t sres_tres_value(sres_tres_t tres,
						const sres_totals_t *totals)
{
	switch (tres) {
	case SRES_TRES_MEMBW:
		return (sres_tres_value_t) { totals->memory_bytes,
					     totals->memory_remote_bytes };
	case SRES_TRES_LLC:
		return (sres_tres_value_t) { totals->cache_peak_bytes,
					     totals->throttled_milliseconds };
	case SRES_TRES_NEIGHBORS:
		return (sres_tres_value_t) { totals->neighbor_bytes,
					     totals->saturated_milliseconds };
	case SRES_TRES_CROWDED:
		return (sres_tres_value_t) { totals->judged.crowded_ms,
					     totals->judged.judged_ms };
	case SRES_TRES_SATURATED:
		return (sres_tres_value_t) { totals->judged.saturated_ms,
					     totals->judged.other_job_bytes };
	default:
		return (sres_tres_value_t) { totals->rx_bytes,
					     totals->tx_bytes };
	}
}

#endif
