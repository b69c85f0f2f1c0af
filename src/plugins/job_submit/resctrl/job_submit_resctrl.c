/* SPDX-License-Identifier: GPL-2.0-or-later */
/* job_submit/resctrl: checking the jobs that are submitted or changed. */

#include <errno.h>

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/plugins/job_submit/resctrl/convert.h"
#include "src/plugins/job_submit/resctrl/site.h"
#include "src/resctrl/schedule/gres.h"

/* Whether a change to a pending job leaves its GRES right. */

static bool _changes_shape(const job_desc_msg_t *change)
{
	const uint16_t counts[] = {
		change->cpus_per_task,	  change->pn_min_cpus,
		change->ntasks_per_node,  change->ntasks_per_socket,
		change->ntasks_per_core,  change->sockets_per_node,
		change->cores_per_socket, change->threads_per_core,
		change->core_spec,
	};

	for (size_t i = 0; i < SRES_COUNT(counts); i++)
		if (counts[i] != NO_VAL16)
			return true;
	return (change->min_nodes != NO_VAL) || (change->max_nodes != NO_VAL) ||
	       (change->min_cpus != NO_VAL) || (change->num_tasks != NO_VAL) ||
	       change->tres_per_job || change->tres_per_node ||
	       change->tres_per_socket || change->tres_per_task ||
	       change->cpus_per_tres || (change->bitflags & GRES_DISABLE_BIND);
}

static bool _changes_nodes_or_class(const job_desc_msg_t *change)
{
	return change->partition || change->account || change->qos ||
	       change->exc_nodes || change->req_nodes || change->features ||
	       (change->shared != NO_VAL16) ||
	       (change->pn_min_memory != NO_VAL64);
}

static char *_newer(char *changed, char *present)
{
	return changed ? (*changed ? changed : NULL) : present;
}

/* It borrows all its text. Without a name, it gets no learned need. */
static void _as_if_submitted(const job_desc_msg_t *change,
			     const job_record_t *job, job_desc_msg_t *request)
{
	const multi_core_data_t *cores = job->details->mc_ptr;

	slurm_init_job_desc_msg(request);
	request->user_id = job->user_id;
	request->partition = _newer(change->partition, job->partition);
	request->account = _newer(change->account, job->account);
	request->qos =
		_newer(change->qos, job->qos_ptr ? job->qos_ptr->name : NULL);
	request->req_nodes = _newer(change->req_nodes, job->details->req_nodes);
	request->exc_nodes = _newer(change->exc_nodes, job->details->exc_nodes);
	request->features = _newer(change->features, job->details->features);
	request->shared = change->shared;
	if ((change->shared == NO_VAL16) &&
	    (job->details->whole_node == WHOLE_NODE_REQUIRED))
		request->shared = JOB_SHARED_NONE;
	request->min_nodes = job->details->min_nodes;
	request->max_nodes = job->details->max_nodes;
	request->num_tasks = job->details->num_tasks;
	request->ntasks_per_node = job->details->ntasks_per_node;
	request->cpus_per_task = job->details->cpus_per_task;
	request->pn_min_cpus = job->details->orig_pn_min_cpus;
	request->pn_min_memory = (change->pn_min_memory != NO_VAL64) ?
					 change->pn_min_memory :
					 job->details->orig_pn_min_memory;
	request->overcommit = job->details->overcommit;
	request->task_dist = job->details->task_dist;
	request->bitflags = job->bit_flags & (SPREAD_JOB | GRES_DISABLE_BIND);
	request->cpus_per_tres = job->cpus_per_tres;
	request->tres_per_job = job->tres_per_job;
	request->tres_per_node = job->tres_per_node;
	request->tres_per_task = job->tres_per_task;
	if (cores) {
		request->threads_per_core = cores->threads_per_core;
		request->ntasks_per_core = cores->ntasks_per_core;
		request->ntasks_per_socket = cores->ntasks_per_socket;
		request->cores_per_socket = cores->cores_per_socket;
	}
	/* Those of a converted job are ours. */
	if (cores && !sres_gres_count_ours(job->tres_per_socket))
		request->sockets_per_node = cores->sockets_per_node;
}

static bool _has_enough(const job_record_t *job,
			const sres_conversion_t *needed)
{
	const sres_units_t *units = &needed->placement.units;
	const multi_core_data_t *cores = job->details->mc_ptr;

	if (needed->shape.problem && sres_gres_count_ours(job->tres_per_socket))
		return false;
	return !sres_units_any(units) ||
	       (!needed->excluded && cores &&
		(cores->sockets_per_node >= units->domains) &&
		((int) sres_gres_count(job->tres_per_socket, SRES_GRES_LLC) >=
		 units->llc) &&
		((int) sres_gres_count(job->tres_per_socket, SRES_GRES_MEMBW) >=
		 units->membw));
}

/* Returns why the change must be refused, or NULL. The caller frees it. */
static char *_update_check(const job_desc_msg_t *change,
			   const job_record_t *job)
{
	sres_conversion_t needed;
	job_desc_msg_t request;
	char *why = sres_strdup(sres_job_danger(change, job->bit_flags));

	if (why || !IS_JOB_PENDING(job) || !job->details)
		return why;
	if (sres_gres_count_ours(job->tres_per_socket) &&
	    _changes_shape(change))
		return sres_strdup(
			"the job's gres/llc and gres/membw were worked out for its present nodes, CPUs and GRES; submit it again");
	if (!_changes_nodes_or_class(change))
		return NULL;
	_as_if_submitted(change, job, &request);
	needed = sres_convert(
		&request,
		sres_job_option(job->spank_job_env, job->spank_job_env_size));
	if (needed.placement.refused)
		why = sres_strdup(needed.placement.message);
	else if (!_has_enough(job, &needed))
		why = sres_strdup(
			"the job would then need other gres/llc or gres/membw than it has; submit it again");
	sres_conversion_free(&needed);
	return why;
}

/* job_submit/resctrl: the hooks that slurmctld calls. */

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
	char *why = _update_check(change, job);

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
