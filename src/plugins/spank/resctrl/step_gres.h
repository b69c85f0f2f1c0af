/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In srun: keeping a step from taking the job's gres/llc and gres/membw. */

#ifndef SRES_PLUGINS_SPANK_RESCTRL_STEP_GRES_H
#define SRES_PLUGINS_SPANK_RESCTRL_STEP_GRES_H

/*
 * A step that names no GRES takes all of its job's, and other steps then wait
 * for them. Ours belong to the job as a whole, so srun's default becomes the
 * job's other GRES, or none. A job with GPUs keeps Slurm's default: its steps
 * wait for each other anyway.
 */

/* Before srun reads its options. job is the job's id as text, or NULL. */
extern void sres_step_gres_set_default(const char *job);

/* Afterwards, so that the step's tasks do not inherit it. */
extern void sres_step_gres_forget_default(void);

#endif
