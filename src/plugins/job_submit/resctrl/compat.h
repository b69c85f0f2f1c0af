/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmctld's internal headers, and what differs between its releases. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_COMPAT_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_COMPAT_H

#include "src/plugins/task/resctrl/compat.h"

#include "src/common/node_conf.h"
#include "src/common/uid.h"
#include "src/slurmctld/slurmctld.h"

#define SRES_LOG_PREFIX "job_submit/resctrl: "

#if SRES_SLURM(23, 11)
#define SRES_GRES_PREFIX "gres/"
#else
#define SRES_GRES_PREFIX "gres:"
#endif

#ifdef CR_ONE_TASK_PER_CORE
#define SRES_ONE_TASK_PER_CORE CR_ONE_TASK_PER_CORE
#else
#define SRES_ONE_TASK_PER_CORE SELECT_ONE_TASK_PER_CORE
#endif

/* 0 for a number that a request leaves open. */
static inline int sres_given16(uint16_t value)
{
	return (value < NO_VAL16) ? value : 0;
}

static inline int sres_given32(uint32_t value)
{
	return (value <= INT32_MAX) ? (int) value : 0;
}

#if SRES_SLURM(23, 2)
#define sres_max_cpus_per_socket(partition) \
	sres_given32((partition)->max_cpus_per_socket)
#else
#define sres_max_cpus_per_socket(partition) 0
#endif

#endif
