/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's GPUs: where they are, and the default of their clocks. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_GPUS_H
#define SRES_PLUGINS_TASK_RESCTRL_GPUS_H

#include "src/plugins/task/resctrl/context.h"

/* Sets the facts about GPUs, and the record's. It needs the step's CPUs. */
extern void sres_gpus_gather(sres_context_t *context);

/* Makes the class's gpu_freq the step's --gpu-freq, if it has none. */
extern void sres_gpus_default_clocks(sres_context_t *context);

#endif
