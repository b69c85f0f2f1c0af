/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling the user of a --resctrl that reaches a node without task/resctrl. */

#ifndef SRES_PLUGINS_SPANK_RESCTRL_UNSERVED_H
#define SRES_PLUGINS_SPANK_RESCTRL_UNSERVED_H

#include <slurm/spank.h>

/* In slurmstepd, once the step's variables hold its options. */
extern void sres_unserved_prepare(spank_t spank);

/* In each task. It does not return if the option is strict. */
extern void sres_unserved_tell(spank_t spank);

#endif
