/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmstepd: what follows when the node keeps a step from starting. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_FAULT_H
#define SRES_PLUGINS_TASK_RESCTRL_FAULT_H

#include "src/plugins/task/resctrl/context.h"

/*
 * Drains the node if the fault needs an administrator, requeues a batch job
 * that is only starting here, and adds both to the user's notices. It does
 * nothing for a step that may start, or whose own request is to blame.
 */
extern void sres_fault_handle(sres_context_t *context);

/*
 * The same for a task that could not be put in its group, with that errno.
 * Returns whether the job was requeued.
 */
extern bool sres_fault_handle_unattached(const sres_context_t *context,
					 int code);

#define SRES_REQUEUED_TEXT "the job is requeued, since this node is at fault"

#endif
