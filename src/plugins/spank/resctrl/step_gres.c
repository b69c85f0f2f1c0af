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

/*
 * Returns what --gres must say for the job's GRES without ours, or NULL if it
 * has none of ours. That is NULL too with GPUs, which srun has other options
 * for.
 */
static char *_other_gres(const slurm_job_info_t *job)
{
	const char *lists[] = { job->tres_per_job, job->tres_per_socket,
				job->tres_per_task };
	uint64_t ours = sres_gres_count_ours(job->tres_per_node);
	sres_names_t items = { 0 };
	char *others = NULL;

	for (size_t i = 0; i < SRES_COUNT(lists); i++) {
		if (sres_gres_count(lists[i], NULL) !=
		    sres_gres_count_ours(lists[i]))
			return NULL;
		ours += sres_gres_count_ours(lists[i]);
	}
	if (!ours || sres_gres_count(job->tres_per_node, "gpu"))
		return NULL;
	sres_names_split(&items, job->tres_per_node ? job->tres_per_node : "",
			 ",");
	sres_vec_for_each (item, &items)
		if (sres_starts_with(*item, "gres") &&
		    !sres_gres_count_ours(*item))
			sres_append(&others, "%s%s", others ? "," : "",
				    *item + strlen("gres/"));
	sres_names_free(&items);
	return others ? others : sres_strdup("none");
}

/* The answer may also hold the other tasks of an array, or other components. */
static char *_find_default(uint32_t id)
{
	job_info_msg_t *answer = NULL;
	char *gres = NULL;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	slurm_step_id_t job = SLURM_STEP_ID_INITIALIZER;

	job.job_id = id;
#else
	uint32_t job = id;
#endif

	if (slurm_load_job(&answer, job, SHOW_ALL))
		return NULL;
	for (uint32_t i = 0; i < answer->record_count; i++) {
		char *each = _other_gres(&answer->job_array[i]);

		if (!i || !sres_equal(each, gres))
			sres_replace(&gres, i ? NULL : each);
		free(each);
	}
	slurm_free_job_info_msg(answer);
	return gres;
}

extern void sres_step_gres_set_default(const char *job)
{
	char *gres = NULL;
	uint64_t id;

	if (job && !getenv(GRES_ENV) && !getenv("SLURM_STEP_GRES") &&
	    _cluster_has_our_gres() && sres_parse_u64(job, 10, &id) &&
	    (gres = _find_default(id)))
		is_set = !setenv(GRES_ENV, gres, 1);
	free(gres);
}

extern void sres_step_gres_forget_default(void)
{
	if (is_set)
		unsetenv(GRES_ENV);
	is_set = false;
}
