/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmd: the node's GRES: where its GPUs are, and how many of ours it has.
 */

#ifndef SRES_PLUGINS_TASK_RESCTRL_GRES_TABLE_H
#define SRES_PLUGINS_TASK_RESCTRL_GRES_TABLE_H

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/model/settings.h"

/* Once slurmd has loaded its GRES. A failure is logged. */
extern void sres_gres_table_publish(void);

extern sres_gres_counts_t sres_gres_table_counts(void);

/* Has slurmd send a step what it needs for a default --gpu-freq. */
extern void sres_gres_table_prepare(launch_tasks_request_msg_t *request);

#endif
