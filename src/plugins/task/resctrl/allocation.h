/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways that the scheduler has allocated to the job on this node. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_ALLOCATION_H
#define SRES_PLUGINS_TASK_RESCTRL_ALLOCATION_H

#include "src/plugins/task/resctrl/context.h"

/* Sets the request's allocated_ways from the job's gres/llc. */
extern void sres_allocation_read(sres_context_t *context);
extern void sres_allocation_free(sres_context_t *context);

#endif
