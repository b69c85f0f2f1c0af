/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmd: its start, and the thread that runs recovery. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_SLURMD_H
#define SRES_PLUGINS_TASK_RESCTRL_SLURMD_H

/* It fails only if there is no good configuration, and has then logged why. */
extern int sres_slurmd_start(void);

/* Leaves the kernel alone: steps go on, and the next slurmd finds them. */
extern void sres_slurmd_stop(void);

#endif
