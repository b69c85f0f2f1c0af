/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cgroup in which Slurm tracks a step's processes. */

#ifndef SRES_NODE_CGROUP_H
#define SRES_NODE_CGROUP_H

#include "src/resctrl/base/text.h"

/*
 * For slurmstepd: returns the cgroup v2 or v1 freezer directory that has the
 * step's processes but not slurmstepd. Returns NULL unless Slurm has made one,
 * as proctrack/cgroup does. The caller frees it.
 */
extern char *sres_cgroup_of_step(const char *root, const char *step);

/*
 * Adds the ids of the threads in a cgroup and its descendants, if it still
 * exists. Threads of another pid namespace have the id 0.
 */
extern void sres_cgroup_threads(const char *directory, sres_names_t *threads);

#endif
