/* SPDX-License-Identifier: GPL-2.0-or-later */
/* job_submit/resctrl: the hooks that slurmctld calls. */

#include <errno.h>

#include "src/plugins/job_submit/resctrl/convert.h"
#include "src/plugins/job_submit/resctrl/job.h"
#include "src/plugins/job_submit/resctrl/nodes.h"
#include "src/plugins/job_submit/resctrl/update.h"
#include "src/resctrl/model/gres.h"

SRES_EXPORT const char plugin_name[] = "Resctrl job submit plugin";
SRES_EXPORT const char plugin_type[] = "job_submit/resctrl";
SRES_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

SRES_EXPORT int init(void)
{
	if (xstrstr(slurm_conf.select_type, "cons_tres"))
		return sres_site_start() ? SLURM_ERROR : SLURM_SUCCESS;
	error(SRES_LOG_PREFIX
	      "every job passes untouched, since SelectType is not select/cons_tres");
	return SLURM_SUCCESS;
}

SRES_EXPORT int fini(void)
{
	sres_site_stop();
	sres_node_sets_free();
	return SLURM_SUCCESS;
}

/* Another plugin may have left a message there. */
static void _tell(char **message, const char *text)
{
	if (message && text)
		xstrfmtcat(*message, "%sresctrl: %s", *message ? "\n" : "",
			   text);
}

static bool _names_our_gres(const job_desc_msg_t *job)
{
	return sres_gres_count_ours(job->tres_per_job) ||
	       sres_gres_count_ours(job->tres_per_node) ||
	       sres_gres_count_ours(job->tres_per_socket) ||
	       sres_gres_count_ours(job->tres_per_task);
}

SRES_EXPORT int job_submit(job_desc_msg_t *job, uint32_t submit_uid,
			   char **message)
{
	const char *danger = sres_job_danger(job, job->bitflags);
	sres_conversion_t conversion;
	bool refused;

	(void) submit_uid;
	if (danger) {
		_tell(message, danger);
		return ESLURM_INVALID_GRES;
	}
	if (_names_our_gres(job))
		return SLURM_SUCCESS;
	conversion =
		sres_convert(job, sres_job_option(job->spank_job_env,
						  job->spank_job_env_size));
	refused = conversion.placement.refused;
	_tell(message, conversion.placement.message);
	sres_conversion_apply(&conversion, job);
	sres_conversion_free(&conversion);
	return refused ? ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE :
			 SLURM_SUCCESS;
}

/* 22.05 takes no message, so the reason is logged too. */
#if SRES_SLURM(23, 2)
SRES_EXPORT int job_modify(job_desc_msg_t *change, job_record_t *job,
			   uint32_t submit_uid, char **message)
{
#else
SRES_EXPORT int job_modify(job_desc_msg_t *change, job_record_t *job,
			   uint32_t submit_uid)
{
	char **message = NULL;
#endif
	char *why = sres_update_check(change, job);

	/* Without accounting, slurmctld takes a stale errno for its result. */
	errno = 0;
	(void) submit_uid;
	if (!why)
		return SLURM_SUCCESS;
	info(SRES_LOG_PREFIX "job %u is not updated: %s", job->job_id, why);
	_tell(message, why);
	free(why);
	return ESLURM_NOT_SUPPORTED;
}
