/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping the steps of a job from waiting for each other's mem_bw. */

#include "src/plugins/spank/resctrl/step_gres.h"

#include <string.h>

#include <slurm/slurm.h>
#include <slurm/slurm_version.h>
#include <slurm/spank.h>

#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/util/text.h"

/* srun reads this one when it creates the step, unless it has --gres. */
#define STEP_GRES_ENV "SLURM_STEP_GRES"

/* It says that we have set that variable, and not the user. */
#define DECLINED_ENV "SLURM_RESCTRL_DECLINED_GRES"

/* srun and slurmstepd both have slurm.conf in it. */
extern slurm_conf_t slurm_conf;

static bool _has_only_ours(const slurm_job_info_t *job)
{
	const char *lists[] = { job->tres_per_job, job->tres_per_node,
				job->tres_per_socket, job->tres_per_task };
	uint64_t all = 0, ours = 0;

	for (size_t i = 0; i < SRES_COUNT(lists); i++) {
		all += sres_gres_count(lists[i], NULL);
		ours += sres_gres_count(lists[i], SRES_GRES);
	}
	/* One srun may start steps in several components. */
	return ours && (ours == all) && !job->het_job_id;
}

/* Returns whether mem_bw is the job's only GRES, or -1 without an answer. */
static int _ask_controller(uint32_t id)
{
	job_info_msg_t *answer = NULL;
	bool only;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	slurm_step_id_t job = SLURM_STEP_ID_INITIALIZER;

	job.job_id = id;
#else
	uint32_t job = id;
#endif

	if (slurm_load_job(&answer, job, SHOW_ALL | SHOW_LOCAL))
		return -1;
	/* The answer may also hold the other tasks of an array. */
	only = answer->record_count;
	for (uint32_t i = 0; i < answer->record_count; i++)
		only &= _has_only_ours(&answer->job_array[i]);
	slurm_free_job_info_msg(answer);
	return only;
}

/* Under salloc, or with the --jobid of another job, no step has told us. */
static bool _job_has_only_ours(const char *job)
{
	const char *told = getenv(SRES_ONLY_GRES_ENV);
	uint64_t id;

	if (told && sres_starts_with(told, job) && (told[strlen(job)] == ':'))
		return sres_equal(told + strlen(job), ":1");
	return sres_parse_u64(job, 10, &id) && (_ask_controller(id) > 0);
}

extern void sres_step_gres_decline(const char *job)
{
	static bool done; /* srun comes here for each component of its step */

	if (!done && job && !getenv(STEP_GRES_ENV) &&
	    sres_gres_types_have(slurm_conf.gres_plugins, SRES_GRES) &&
	    _job_has_only_ours(job)) {
		setenv(DECLINED_ENV, "1", 1);
		setenv(STEP_GRES_ENV, "none", 1);
	}
	done = true;
}

extern void sres_step_gres_prepare(struct spank_handle *spank,
				   bool has_task_plugin)
{
	uint32_t job = 0, step = 0;
	char declined[2], *value;
	int only;

	/* A job that a task submits would inherit it, and lose its GPUs. */
	if (spank_getenv(spank, DECLINED_ENV, declined, sizeof(declined)) ==
	    ESPANK_SUCCESS) {
		spank_unsetenv(spank, STEP_GRES_ENV);
		spank_unsetenv(spank, DECLINED_ENV);
	}

	/* task/resctrl has the job's GRES. Without it, ask once for the job. */
	spank_get_item(spank, S_JOB_ID, &job);
	spank_get_item(spank, S_JOB_STEPID, &step);
	if (has_task_plugin || (step != SLURM_BATCH_SCRIPT) ||
	    !sres_gres_types_have(slurm_conf.gres_plugins, SRES_GRES) ||
	    ((only = _ask_controller(job)) < 0))
		return;
	value = sres_format("%u:%d", job, only);
	spank_setenv(spank, SRES_ONLY_GRES_ENV, value, 1);
	free(value);
}
