/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's internal headers, and all that differs between its releases. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_COMPAT_H
#define SRES_PLUGINS_TASK_RESCTRL_COMPAT_H

#include "config.h"

#include "slurm/slurm.h"
#include "slurm/slurm_errno.h"
#include "slurm/slurm_version.h"

/*
 * Whether this is that release or a later one, as in SRES_SLURM(23, 2). Members
 * can come and go within a release, so configure probes for them: SRES_HAVE_*.
 */
#define SRES_SLURM(year, month) \
	(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#include "src/common/assoc_mgr.h"
#include "src/common/cpu_frequency.h"
#include "src/common/env.h"
#include "src/common/log.h"
#include "src/common/read_config.h"
#include "src/common/run_in_daemon.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmd/common/xcpuinfo.h"
#include "src/slurmd/slurmd/slurmd.h"
#include "src/slurmd/slurmstepd/slurmstepd_job.h"

#if SRES_SLURM(23, 2)
#include "src/interfaces/cgroup.h"
#include "src/interfaces/cred.h"
#include "src/interfaces/gres.h"
#include "src/interfaces/jobacct_gather.h"
#include "src/interfaces/proctrack.h"
#include "src/interfaces/select.h"
#else
#include "src/common/cgroup.h"
#include "src/common/gres.h"
#include "src/common/slurm_cred.h"
#include "src/common/slurm_jobacct_gather.h"
#include "src/slurmd/common/proctrack.h"
#endif

/* Ours are built with hidden symbols; Slurm looks these up. */
#define SRES_EXPORT __attribute__((visibility("default")))

/* For the parameters of their hooks. */
#define UNUSED __attribute__((unused))

/* Whether this slurmd, which is loading its plugins, has yet to daemonize. */
static inline bool sres_slurmd_will_fork(void)
{
	return !SRES_SLURM(24, 11) && conf->daemonize &&
	       !getenv("SLURMD_RECONF");
}

/* Whether the credential tells this. If not, slurmctld must be asked. */
#ifdef SRES_HAVE_CRED_OVERSUBSCRIBE
#define SRES_CRED_HAS_OVERSUBSCRIBE 1
#else
#define SRES_CRED_HAS_OVERSUBSCRIBE 0
#endif

/* NULL if it does not tell, as in the steps that a stepmgr launches. */
static inline const char *sres_cred_qos(const slurm_cred_arg_t *cred)
{
#ifdef SRES_HAVE_CRED_QOS
	return cred->job_qos;
#else
	(void) cred;
	return NULL;
#endif
}

/* "" for a job without a QOS. Earlier releases send no name, and give NULL. */
static inline const char *sres_batch_qos(const batch_job_launch_msg_t *request)
{
	if (!SRES_SLURM(24, 5))
		return NULL;
	return request->qos ? request->qos : "";
}

/* Whether other jobs may get the job's CPUs; true if it does not tell. */
static inline bool sres_cred_oversubscribed(const slurm_cred_arg_t *cred)
{
#ifdef SRES_HAVE_CRED_EXCLUSIVE
	return cred->job_oversubscribe == JOB_OVERSUBSCRIBE_YES;
#elif SRES_CRED_HAS_OVERSUBSCRIBE
	return cred->job_oversubscribe == JOB_SHARED_OK;
#else
	(void) cred;
	return true;
#endif
}

static inline bool sres_job_info_oversubscribed(const slurm_job_info_t *job)
{
#ifdef SRES_HAVE_JOB_EXCLUSIVE
	return job->oversubscribe == JOB_OVERSUBSCRIBE_YES;
#else
	return job->shared == JOB_SHARED_OK;
#endif
}

/* The answer may also hold other jobs of an array, or other components. */
static inline int sres_load_job(job_info_msg_t **answer, uint32_t job_id)
{
#if SRES_SLURM(26, 5)
	slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

	id.job_id = job_id;
	return slurm_load_job(answer, id, SHOW_ALL | SHOW_LOCAL);
#else
	return slurm_load_job(answer, job_id, SHOW_ALL | SHOW_LOCAL);
#endif
}

/* It leaves alone a job that no longer runs, such as a cancelled one. */
static inline int sres_requeue_job(uint32_t job_id)
{
#if SRES_SLURM(26, 5)
	slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

	id.job_id = job_id;
	return slurm_requeue(id, JOB_RUNNING);
#else
	return slurm_requeue(job_id, JOB_RUNNING);
#endif
}

static inline int sres_load_node(node_info_msg_t **answer, char *name)
{
#if SRES_SLURM(23, 11) && !SRES_SLURM(25, 5)
	/* The answer cannot be unpacked without it, and it may be unloaded. */
	if (select_g_init(true))
		return SLURM_ERROR;
#endif
	return slurm_load_node_single(answer, name, SHOW_ALL | SHOW_LOCAL);
}

static inline uint32_t sres_job_info_id(const slurm_job_info_t *job)
{
#ifdef SRES_HAVE_JOB_STEP_ID
	return job->step_id.job_id;
#else
	return job->job_id;
#endif
}

/* Whether accounting asks for each process, not each task, and adds them up. */
static inline bool sres_poll_adds_processes(void)
{
	return !SRES_SLURM(23, 2) &&
	       xstrstr(slurm_conf.job_acct_gather_type, "linux");
}

/* Whether Slurm sorts TaskPlugin, which makes ours run first. */
#define SRES_TASK_PLUGINS_SORTED SRES_SLURM(23, 2)

/* Whether a batch step is sent --cpu-freq. If not, its environment has it. */
#define SRES_BATCH_HAS_CPU_FREQ SRES_SLURM(24, 11)
#define SRES_INTERACTIVE_HAS_CPU_FREQ SRES_SLURM(25, 11)

/* Whether Slurm sets a frequency only with a governor, or else CpuFreqDef. */
#define SRES_CPU_FREQ_NEEDS_GOVERNOR SRES_SLURM(23, 11)

/* Whether slurmstepd learns which GPU plugin to use only with a tres_freq. */
#define SRES_GPU_PLUGIN_NEEDS_REQUEST (!SRES_SLURM(23, 2))

/* Every GRES device, or NULL; those that the list holds are marked alloc. */
static inline struct xlist *sres_gres_devices(struct xlist *list, bool is_job)
{
	/* The last argument is a pid in 22.05, and then a step. */
	return gres_g_get_devices(list, is_job, 0, NULL, 0, 0);
}

/* The state of one GRES in a job's or a node's list, or NULL. */
static inline const void *sres_gres_find(struct xlist *list, char *name)
{
	uint32_t id = gres_build_id(name);
	const gres_state_t *entry =
		list ? list_find_first(list, gres_find_id, &id) : NULL;

	return entry ? entry->gres_data : NULL;
}

static inline bool sres_is_external_launcher(const stepd_step_rec_t *slurm)
{
#if SRES_SLURM(23, 11)
	return slurm->flags & LAUNCH_EXT_LAUNCHER;
#else
	(void) slurm;
	return false;
#endif
}

#endif
