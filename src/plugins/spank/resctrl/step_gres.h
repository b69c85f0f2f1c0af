/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping the steps of a job from waiting for each other's mem_bw. */

#ifndef SRES_PLUGINS_SPANK_RESCTRL_STEP_GRES_H
#define SRES_PLUGINS_SPANK_RESCTRL_STEP_GRES_H

#include <stdbool.h>

struct spank_handle;

/*
 * A step that names no GRES takes all of its job's, and other steps then wait
 * for them. So where mem_bw is a job's only GRES, srun asks for none. A job
 * with another GRES keeps Slurm's default: its steps name what they need, or
 * wait for that other GRES anyway.
 */

/* In srun, after its options. job is the id of the job as text, or NULL. */
extern void sres_step_gres_decline(const char *job);

/* In slurmstepd: sets the variables for the sruns inside the step. */
extern void sres_step_gres_prepare(struct spank_handle *spank,
				   bool has_task_plugin);

#endif
