/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmctld's internal headers, and what differs between its releases. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_COMPAT_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_COMPAT_H

#include "src/plugins/task/resctrl/compat.h"

#include "src/common/node_conf.h"
#include "src/common/uid.h"
#include "src/slurmctld/fed_mgr.h"
#include "src/slurmctld/slurmctld.h"

#if SRES_SLURM(23, 11)
#include "src/common/identity.h"
#endif

#define SRES_LOG_PREFIX "job_submit/resctrl: "

/*
 * Whether the differential test has shown that mem_bw harms no job. On 22.05 it
 * does harm, and the releases from there to 24.11 have not been tried.
 */
#define SRES_GRES_IS_HARMLESS SRES_SLURM(24, 11)

#ifdef CR_SOCKET
#define SRES_WHOLE_SOCKETS CR_SOCKET
#else
#define SRES_WHOLE_SOCKETS SELECT_SOCKET
#endif

#ifdef CONF_FLAG_ASRU
#define SRES_CORE_SPEC_ALLOWED CONF_FLAG_ASRU
#else
#define SRES_CORE_SPEC_ALLOWED CTL_CONF_ASRU
#endif

/* Exclusive use of a block of the topology, which older releases lack. */
#ifdef JOB_SHARED_TOPO
#define SRES_JOB_WHOLE_BLOCKS JOB_SHARED_TOPO
#define SRES_PARTITION_WHOLE_BLOCKS PART_FLAG_EXCLUSIVE_TOPO
#else
#define SRES_JOB_WHOLE_BLOCKS JOB_SHARED_NONE
#define SRES_PARTITION_WHOLE_BLOCKS 0
#endif

/* 0 for a number that a request leaves open. */
static inline uint64_t sres_given16(uint16_t value)
{
	return (value < NO_VAL16) ? value : 0;
}

static inline uint64_t sres_given32(uint32_t value)
{
	return (value < NO_VAL) ? value : 0;
}

/* Under use_client_ids, slurmctld may have no other name. NULL if none. */
static inline const char *sres_request_user(const job_desc_msg_t *job)
{
#if SRES_SLURM(23, 11)
	const identity_t *id = job->id;

	if (id && !id->fake && (id->uid == job->user_id))
		return id->pw_name;
#endif
	(void) job;
	return NULL;
}

#endif
