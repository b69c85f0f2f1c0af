/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's final figures, for Slurm's accounting. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_ACCOUNTING_H
#define SRES_PLUGINS_TASK_RESCTRL_ACCOUNTING_H

#include "src/plugins/task/resctrl/tres.h"

/*
 * Replaces what Slurm has added up over the step's tasks with the node's exact
 * figures. The least and the most of a step are then those of its nodes.
 */
extern void sres_accounting_set_totals(stepd_step_rec_t *slurm,
				       const sres_totals_t *totals);

#endif
