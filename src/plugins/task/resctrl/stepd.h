/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Beginning and ending a step's resctrl groups in slurmstepd. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_STEPD_H
#define SRES_PLUGINS_TASK_RESCTRL_STEPD_H

#include "src/plugins/task/resctrl/context.h"

/*
 * Reads the node's settings, the options and the facts. Like the next one, it
 * notes any failure in the context, whose step then does not start.
 */
extern void sres_stepd_prepare(sres_context_t *context,
			       stepd_step_rec_t *slurm);

/* Chooses the class, makes the groups, and sets the tasks' variables. */
extern void sres_stepd_begin(sres_context_t *context);

/* Gives the extern step its groups, if it has none yet. */
extern int sres_stepd_begin_extern(sres_context_t *context);

/* Gives back the groups, and zeroes the context. */
extern void sres_stepd_end(sres_context_t *context);

#endif
