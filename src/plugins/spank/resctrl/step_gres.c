/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In srun: keeping a step from taking the job's gres/llc and gres/membw. */

#include "src/plugins/spank/resctrl/step_gres.h"

#include <string.h>

#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#include "src/resctrl/base/text.h"
#include "src/resctrl/model/gres.h"

#define GRES_ENV "SLURM_GRES"

/* srun has read slurm.conf into it. */
extern slurm_conf_t slurm_conf;

static bool is_set;

static bool _cluster_has_our_gres(void)
{
	const char *types = slurm_conf.gres_plugins;

	return types &&
	       (strstr(types, SRES_GRES_LLC) || strstr(types, SRES_GRES_MEMBW));
}

static bool _has_only_ours(const slurm_job_info_t *job)
{
	const char *lists[] = { job->tres_per_job, job->tres_per_node,
				job->tres_per_socket, job->tres_per_task };
	uint64_t ours = 0, all = 0;

	for (size_t i = 0; i < SRES_COUNT(lists); i++) {
		ours += sres_gres_count_ours(lists[i]);
		all += sres_gres_count(lists[i], NULL);
	}
	return ours && (ours == all);
}

/* The answer may also hold the other tasks of an array, or other components. */
static bool _asks_only_for_ours(uint32_t id)
{
	job_info_msg_t *answer = NULL;
	bool only;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	slurm_step_id_t job = SLURM_STEP_ID_INITIALIZER;

	job.job_id = id;
#else
	uint32_t job = id;
#endif

	if (slurm_load_job(&answer, job, SHOW_ALL))
		return false;
	only = answer->record_count;
	for (uint32_t i = 0; i < answer->record_count; i++)
		only &= _has_only_ours(&answer->job_array[i]);
	slurm_free_job_info_msg(answer);
	return only;
}

extern void sres_step_gres_set_default(const char *job)
{
	uint64_t id;

	if (job && !getenv(GRES_ENV) && !getenv("SLURM_STEP_GRES") &&
	    _cluster_has_our_gres() && sres_parse_u64(job, 10, &id) &&
	    _asks_only_for_ours(id))
		is_set = !setenv(GRES_ENV, "none", 1);
}

extern void sres_step_gres_forget_default(void)
{
	if (is_set)
		unsetenv(GRES_ENV);
	is_set = false;
}
