/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring the step, and handing its record to each output. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_USAGE_H
#define SRES_PLUGINS_TASK_RESCTRL_USAGE_H

#include "src/plugins/task/resctrl/context.h"

/*
 * Call it once the step has its group, and before any task is in there. More
 * calls do nothing. Without an output for the figures, nothing is measured.
 */
extern void sres_usage_begin(sres_context_t *context);

/*
 * After the last task, while the user's stderr is open, prints what has
 * disturbed the step's limits, and the report.
 */
extern void sres_usage_task_ended(sres_context_t *context);

/* Fills the TRES and makes the record. Call it before the group is removed. */
extern void sres_usage_end(sres_context_t *context);

/* Call it last, so that a slow filesystem delays nothing that others need. */
extern void sres_usage_write_log(void);

#endif
