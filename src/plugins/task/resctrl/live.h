/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What task/resctrl offers to acct_gather_interconnect/resctrl. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_LIVE_H
#define SRES_PLUGINS_TASK_RESCTRL_LIVE_H

#include "src/plugins/task/resctrl/live_symbol.h"
#include "src/resctrl/usage/meter.h"

/*
 * Slurm's plugins cannot see each other's symbols, so the second finds this one
 * function with dlsym().
 */

typedef struct {
	sres_totals_t totals;
	uint64_t callers; /* how often one poll of the step's tasks asks */
} sres_live_t;

/* False unless a step is being measured. For any thread. */
extern bool sres_live_usage(sres_live_t *live)
	__attribute__((visibility("default")));

#endif
