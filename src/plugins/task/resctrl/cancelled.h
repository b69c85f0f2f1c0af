/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Letting the sruns of a cancelled batch script print their steps' reports. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CANCELLED_H
#define SRES_PLUGINS_TASK_RESCTRL_CANCELLED_H

#include "src/plugins/task/resctrl/compat.h"

/*
 * A step's report is written when its tasks have ended, and reaches the user
 * through srun. Slurm kills that srun as soon as a signal has ended the batch
 * script. So this waits, for a few seconds at most, until no srun is left.
 */
extern void sres_cancelled_await_sruns(const stepd_step_rec_t *slurm,
				       const stepd_step_task_info_t *task);

#endif
