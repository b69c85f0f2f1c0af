/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's final figures, for Slurm's accounting. */

#include "src/plugins/task/resctrl/accounting.h"

/* way is in or out. */
#define SET_TOTALS(account, way, slot, value, node, task) \
	do { \
		bool known = ((value) != SRES_UNKNOWN); \
		(account)->tres_usage_##way##_tot[slot] = (value); \
		(account)->tres_usage_##way##_max[slot] = (value); \
		(account)->tres_usage_##way##_min[slot] = (value); \
		(account)->tres_usage_##way##_max_nodeid[slot] = \
			(account)->tres_usage_##way##_min_nodeid[slot] = \
				known ? (node) : INFINITE64; \
		(account)->tres_usage_##way##_max_taskid[slot] = \
			(account)->tres_usage_##way##_min_taskid[slot] = \
				known ? (task) : INFINITE64; \
	} while (0)

extern void sres_accounting_set_totals(stepd_step_rec_t *slurm,
				       const sres_totals_t *totals)
{
	uint32_t task = slurm->node_tasks ? slurm->task[0]->gtid : 0;
	jobacctinfo_t *account = slurm->jobacct;

	for (int tres = 0; account && (tres < SRES_TRES_COUNT); tres++) {
		sres_tres_value_t value = sres_tres_value(tres, totals);
		int slot = sres_tres_position(tres);

		if ((slot < 0) || ((uint32_t) slot >= account->tres_count))
			continue;
		SET_TOTALS(account, in, slot, value.in, slurm->nodeid, task);
		SET_TOTALS(account, out, slot, value.out, slurm->nodeid, task);
	}
}
