/* SPDX-License-Identifier: GPL-2.0-or-later */
/* task/resctrl: the hooks that Slurm calls. They only dispatch. */

#include <pthread.h>

#include "src/plugins/task/resctrl/hooks.h"
#include "src/plugins/task/resctrl/slurmd.h"

SRES_EXPORT const char plugin_name[] = "Resctrl task plugin";
SRES_EXPORT const char plugin_type[] = "task/resctrl";
SRES_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* Usage is last, since its record has what the others have done. */
const sres_feature_t *const sres_features[] = {
	&sres_bandwidth_feature,
	&sres_cpufreq_feature,
	&sres_gpu_feature,
	&sres_usage_feature,
	NULL,
};

/* Adoptions come on other threads, hence the lock. */
static sres_context_t context;
static pthread_mutex_t context_lock = PTHREAD_MUTEX_INITIALIZER;

SRES_EXPORT int init(void)
{
	SRES_CALL_FEATURES(init);
	if (running_in_slurmstepd())
		SRES_CALL_FEATURES(step_arrives);
	if (running_in_slurmd() && sres_slurmd_start())
		return SLURM_ERROR;
	return SLURM_SUCCESS;
}

SRES_EXPORT void fini(void)
{
	if (running_in_slurmd())
		sres_slurmd_stop();
}

SRES_EXPORT int task_p_slurmd_batch_request(batch_job_launch_msg_t *request)
{
	SRES_CALL_FEATURES(step_arrives);
	sres_facts_send(request);
	return SLURM_SUCCESS;
}

SRES_EXPORT int
task_p_slurmd_launch_request(launch_tasks_request_msg_t *request,
			     UNUSED uint32_t node_id, UNUSED char **message)
{
	SRES_CALL_FEATURES(step_arrives);
	SRES_CALL_FEATURES(launch_request, request);
	return SLURM_SUCCESS;
}

SRES_EXPORT int task_p_pre_setuid(stepd_step_rec_t *slurm)
{
	SRES_CALL_FEATURES(step_arrives);
	pthread_mutex_lock(&context_lock);
	sres_stepd_prepare(&context, slurm);
	SRES_CALL_FEATURES(gather_facts, &context);
	sres_stepd_begin(&context);
	SRES_CALL_FEATURES(begin, &context);
	sres_launch_prepare(&context);
	pthread_mutex_unlock(&context_lock);
	return SLURM_SUCCESS;
}

#if SRES_SLURM(23, 11)
SRES_EXPORT int task_p_pre_launch_priv(UNUSED stepd_step_rec_t *slurm,
				       uint32_t task, UNUSED uint32_t rank)
#elif SRES_SLURM(23, 2)
SRES_EXPORT int task_p_pre_launch_priv(UNUSED stepd_step_rec_t *slurm,
				       uint32_t task)
#else
SRES_EXPORT int task_p_post_set_affinity(UNUSED stepd_step_rec_t *slurm,
					 uint32_t task)
#endif
{
	SRES_CALL_FEATURES(before_task, &context);
	sres_launch_attach(&context, task);
	return SLURM_SUCCESS;
}

SRES_EXPORT int task_p_pre_launch(stepd_step_rec_t *slurm)
{
	return sres_launch_check(slurm) ? SLURM_ERROR : SLURM_SUCCESS;
}

SRES_EXPORT int task_p_add_pid(pid_t pid)
{
	int rc = 0;

	pthread_mutex_lock(&context_lock);
	if (context.slurm && !(rc = sres_stepd_begin_extern(&context))) {
		SRES_CALL_FEATURES(before_adoption, &context);
		rc = sres_launch_adopt(&context, pid);
	}
	pthread_mutex_unlock(&context_lock);
	return rc ? SLURM_ERROR : SLURM_SUCCESS;
}

SRES_EXPORT int task_p_post_term(stepd_step_rec_t *slurm,
				 stepd_step_task_info_t *task)
{
	sres_cancelled_await_sruns(slurm, task);
	pthread_mutex_lock(&context_lock);
	SRES_CALL_FEATURES(task_ended, &context);
	pthread_mutex_unlock(&context_lock);
	return SLURM_SUCCESS;
}

/* This may come without task_p_pre_setuid() before it. */
SRES_EXPORT int task_p_post_step(UNUSED stepd_step_rec_t *slurm)
{
	pthread_mutex_lock(&context_lock);
	sres_launch_free();
	SRES_CALL_FEATURES(stop, &context);
	SRES_CALL_FEATURES(undo, &context);
	sres_stepd_end(&context);
	SRES_CALL_FEATURES(after_end);
	pthread_mutex_unlock(&context_lock);
	return SLURM_SUCCESS;
}

/* The rest are hooks that only some releases look for, and we do not need. */

#if !SRES_SLURM(23, 2)
SRES_EXPORT int task_p_pre_set_affinity(UNUSED stepd_step_rec_t *slurm,
					UNUSED uint32_t task)
{
	return SLURM_SUCCESS;
}

SRES_EXPORT int task_p_set_affinity(UNUSED stepd_step_rec_t *slurm,
				    UNUSED uint32_t task)
{
	return SLURM_SUCCESS;
}
#endif

#if !SRES_SLURM(24, 11)
SRES_EXPORT int task_p_slurmd_suspend_job(UNUSED uint32_t job_id)
{
	return SLURM_SUCCESS;
}

SRES_EXPORT int task_p_slurmd_resume_job(UNUSED uint32_t job_id)
{
	return SLURM_SUCCESS;
}
#endif

#if SRES_SLURM(26, 5)
SRES_EXPORT int task_p_update_mem_limit(UNUSED stepd_step_rec_t *slurm,
					UNUSED uint64_t job_memory,
					UNUSED uint64_t step_memory)
{
	return SLURM_SUCCESS;
}
#endif
