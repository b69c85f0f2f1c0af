/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm says of a job, and the class that follows from it. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_FACTS_H
#define SRES_PLUGINS_TASK_RESCTRL_FACTS_H

#include "src/plugins/task/resctrl/context.h"

/*
 * In slurmd. The slurmstepd of a batch step never sees the credential, so this
 * puts its facts into the request.
 */
extern void sres_facts_send(batch_job_launch_msg_t *request);

/* Sets the CPUs and the facts, apart from those about GPUs. */
extern int sres_facts_gather(sres_context_t *context, sres_error_t *err);

/*
 * Sets the request's class, and whether the job is alone. It asks slurmctld for
 * a fact that it lacks.
 */
extern int sres_facts_choose_class(sres_context_t *context, sres_error_t *err);

extern void sres_facts_free(sres_context_t *context);

#endif
