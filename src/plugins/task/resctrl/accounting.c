/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's final figures, for Slurm's accounting. */

#include "src/plugins/task/resctrl/accounting.h"

/* direction is in or out. */
#define SET_TOTALS(account, direction, position, value, node, task) \
	do { \
		bool known = ((value) != SRES_UNKNOWN); \
		(account)->tres_usage_##direction##_tot[position] = (value); \
		(account)->tres_usage_##direction##_max[position] = (value); \
		(account)->tres_usage_##direction##_min[position] = (value); \
		(account)->tres_usage_##direction##_max_nodeid[position] = \
			(account)->tres_usage_##direction##_min_nodeid \
				[position] = known ? (node) : INFINITE64; \
		(account)->tres_usage_##direction##_max_taskid[position] = \
			(account)->tres_usage_##direction##_min_taskid \
				[position] = known ? (task) : INFINITE64; \
	} while (0)

extern void sres_accounting_set_totals(stepd_step_rec_t *slurm,
				       const sres_totals_t *totals)
{
	uint32_t task = slurm->node_tasks ? slurm->task[0]->gtid : 0;
	jobacctinfo_t *account = slurm->jobacct;

	for (int tres = 0; account && (tres < SRES_TRES_COUNT); tres++) {
		sres_tres_value_t value = sres_tres_value(tres, totals);
		int position = sres_tres_position(tres);

		if ((position < 0) ||
		    ((uint32_t) position >= account->tres_count))
			continue;
		SET_TOTALS(account, in, position, value.in, slurm->nodeid,
			   task);
		SET_TOTALS(account, out, position, value.out, slurm->nodeid,
			   task);
	}
}
