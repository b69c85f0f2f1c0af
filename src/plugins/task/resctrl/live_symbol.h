/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names by which our other plugins find task/resctrl in slurmstepd. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_LIVE_SYMBOL_H
#define SRES_PLUGINS_TASK_RESCTRL_LIVE_SYMBOL_H

#define SRES_LIVE_LIBRARY "task_resctrl.so"
#define SRES_LIVE_SYMBOL "sres_live_usage"

#endif
