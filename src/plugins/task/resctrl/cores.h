/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's cores, as the kernel numbers their CPUs. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CORES_H
#define SRES_PLUGINS_TASK_RESCTRL_CORES_H

#include "src/resctrl/base/bitset.h"

/* Adds the CPUs of the cores in a list. Returns whether there are any. */
extern bool sres_read_cores(char *cores, sres_bitset_t *cpus);

/* Adds the CPUs that Slurm can give to jobs on this node. */
extern void sres_schedulable_cpus(sres_bitset_t *cpus);

#endif
