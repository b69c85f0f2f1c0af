/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's --cpu-freq: Slurm's helpers set it; we record, check and mend. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_FREQUENCY_H
#define SRES_PLUGINS_TASK_RESCTRL_FREQUENCY_H

#include "src/plugins/task/resctrl/context.h"

/* Once the step has its class, and before the user is shown its notices. */
extern void sres_cpu_freq_begin(sres_context_t *context);

/* After the other task plugins, which set it again, and before tasks run. */
extern void sres_cpu_freq_confirm(void);

/* When a task has ended: after the last, notes what changed meanwhile. */
extern void sres_cpu_freq_task_ended(sres_context_t *context);

/* While the step still has its record in the ledger. */
extern void sres_cpu_freq_end(sres_context_t *context);

#endif
