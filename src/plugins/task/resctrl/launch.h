/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting tasks in their groups, and failing those that cannot be put there. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_LAUNCH_H
#define SRES_PLUGINS_TASK_RESCTRL_LAUNCH_H

/*
 * A hook that fails as root drains the node, whoever is to blame. So those
 * hooks only record the outcome, and each task acts on it itself, as the user.
 */

#include "src/plugins/task/resctrl/context.h"

/* Before the fork, and after the last notice that the user is to see. */
extern void sres_launch_prepare(const sres_context_t *context);

/* In slurmstepd, while the task waits. */
extern void sres_launch_attach(const sres_context_t *context, uint32_t task);

/* In the task. It prints what there is to say, and fails if it must not run. */
extern int sres_launch_check(const stepd_step_rec_t *slurm);

/* In the extern step: takes in a process that is running already. */
extern int sres_launch_adopt(const sres_context_t *context, pid_t pid);

extern void sres_launch_free(void);

#endif
