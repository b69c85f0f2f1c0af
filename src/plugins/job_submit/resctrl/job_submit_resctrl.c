/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * job_submit/resctrl: charging each job for the memory bandwidth that it needs.
 *
 * A job that Slurm runs without this plugin must run with it, with the same
 * nodes, tasks, CPUs and GPUs. So it adds mem_bw to tres_per_node, and changes
 * nothing else. A GRES for the job or for each task can crash slurmctld.
 */

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "src/plugins/job_submit/resctrl/job_submit.h"

SRES_EXPORT const char plugin_name[] = "Resctrl job submit plugin";
SRES_EXPORT const char plugin_type[] = "job_submit/resctrl";
SRES_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

SRES_EXPORT int init(void)
{
	if (sres_cluster_obstacle())
		error(SRES_LOG_PREFIX
		      "no job is charged for bandwidth, since %s",
		      sres_cluster_obstacle());
	return sres_site_start() ? SLURM_ERROR : SLURM_SUCCESS;
}

/* Another plugin may have left a message there. */
static void SRES_PRINTF(2, 3) _tell(char **message, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	if (message)
		xstrfmtcat(*message, "%sresctrl: %s", *message ? "\n" : "",
			   text);
	free(text);
}

/* Slurm's fault needs a GRES, and ours may be the only ones of a cluster. */
static bool _would_crash(const job_desc_msg_t *job, uint64_t flags,
			 char **message)
{
	static const char *const ours[] = { SRES_GRES, "llc", "membw" };

	for (size_t i = 0; (flags & SPREAD_JOB) && (i < SRES_COUNT(ours));
	     i++) {
		if (!sres_gres_count(job->tres_per_job, ours[i]) &&
		    !sres_gres_count(job->tres_per_task, ours[i]))
			continue;
		_tell(message,
		      "with --spread-job, %s for the job or for each task can crash slurmctld",
		      ours[i]);
		return true;
	}
	return false;
}

/* The job's --resctrl, or NULL. */
static const char *_option_text(const job_desc_msg_t *job)
{
	static const char prefix[] = SRES_SPANK_OPTION_ENV "=";

	for (uint32_t i = 0; i < job->spank_job_env_size; i++)
		if (job->spank_job_env[i] &&
		    sres_starts_with(job->spank_job_env[i], prefix))
			return job->spank_job_env[i] + strlen(prefix);
	return NULL;
}

/* Returns the list with that count of mem_bw, or with none for 0. xfree() it.
 */
static char *_with_charge(const char *list, uint64_t count)
{
	sres_names_t entries = { 0 };
	char *result = NULL;

	sres_names_split(&entries, list ? list : "", ",");
	sres_vec_for_each (entry, &entries)
		if (!sres_gres_count(*entry, SRES_GRES))
			xstrfmtcat(result, "%s%s", result ? "," : "", *entry);
	sres_names_free(&entries);
	if (count)
		xstrfmtcat(result, "%sgres/" SRES_GRES ":%" PRIu64,
			   result ? "," : "", count);
	return result;
}

/* A user who has asked for nothing is told nothing. */
static void _charge(job_desc_msg_t *job, const sres_need_t *need,
		    const sres_partitions_t *partitions, char **message)
{
	const char *obstacle = sres_job_obstacle(job, partitions);
	char *list;

	if (!partitions->each.count ||
	    sres_job_needs_no_charge(job, partitions))
		return;
	if (obstacle && need->declared)
		_tell(message,
		      "need_bandwidth has no effect on this job, since %s",
		      obstacle);
	if (obstacle || !need->count)
		return;
	if (need->declared && (need->count > partitions->count))
		_tell(message,
		      "need_bandwidth is cut to %s, which all nodes of the job's partitions have",
		      sres_rate_word(partitions->count *
				     SRES_GRES_BYTES_PER_SECOND)
			      .text);
	list = _with_charge(job->tres_per_node,
			    SRES_MIN(need->count, partitions->count));
	xfree(job->tres_per_node);
	job->tres_per_node = list;
}

#ifdef SRES_HAVE_SUBMIT_MSG
SRES_EXPORT int job_submit(UNUSED slurm_msg_t *rpc, job_desc_msg_t *job,
			   char **message)
#else
SRES_EXPORT int job_submit(job_desc_msg_t *job, UNUSED uint32_t submit_uid,
			   char **message)
#endif
{
	const sres_partitions_t *partitions;
	const sres_site_t *site;
	sres_option_t option;
	sres_error_t err;
	sres_need_t need;
	int rc;

	if (_would_crash(job, job->bitflags, message))
		return ESLURM_INVALID_GRES;
	if (sres_option_parse(_option_text(job), &option, &err)) {
		_tell(message, "--resctrl: %s", err.text);
		return ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
	}
	site = sres_site_lock();
	partitions = sres_partitions_of(job, site);
	if ((rc = sres_need_find(job, &option, site, partitions, &need, &err)))
		_tell(message, "%s", err.text);
	else
		_charge(job, &need, partitions, message);
	sres_site_unlock();
	return rc ? ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE : SLURM_SUCCESS;
}

/* Slurm does not work a changed shape out anew, and with a GRES that shows. */
static bool _changes_shape(const job_desc_msg_t *change)
{
	const uint16_t counts[] = {
		change->cpus_per_task,	  change->pn_min_cpus,
		change->ntasks_per_node,  change->ntasks_per_socket,
		change->ntasks_per_core,  change->sockets_per_node,
		change->cores_per_socket, change->threads_per_core,
		change->core_spec,	  change->shared,
	};

	for (size_t i = 0; i < SRES_COUNT(counts); i++)
		if (counts[i] != NO_VAL16)
			return true;
	return sres_given32(change->min_nodes) ||
	       sres_given32(change->max_nodes) ||
	       sres_given32(change->min_cpus) ||
	       sres_given32(change->num_tasks) || change->tres_per_job ||
	       change->tres_per_node || change->tres_per_socket ||
	       change->tres_per_task || change->cpus_per_tres;
}

/* The change, and from the job what else a partition's obstacle depends on. */
static job_desc_msg_t _after_change(const job_desc_msg_t *change,
				    const job_record_t *job)
{
	job_desc_msg_t after = *change;

	after.het_job_offset = NO_VAL;
	after.tres_per_job = job->tres_per_job;
	after.tres_per_node = job->tres_per_node;
	after.tres_per_task = job->tres_per_task;
	after.cpus_per_task = job->details->cpus_per_task;
	after.ntasks_per_node = job->details->ntasks_per_node;
	if (!after.partition)
		after.partition = job->partition;
	if ((after.pn_min_memory == NO_VAL64) && (job->bit_flags & JOB_MEM_SET))
		after.pn_min_memory = job->details->orig_pn_min_memory;
	return after;
}

/*
 * No change can ask for this: Slurm keeps a job's GRES if the new list is
 * empty. Should the rest of the change fail, the job has only lost its charge.
 */
static void _drop_charge(job_record_t *job)
{
	uint32_t id = gres_build_id(SRES_GRES);
	char *list = _with_charge(job->tres_per_node, 0);

	xfree(job->tres_per_node);
	job->tres_per_node = list;
	list_delete_all(job->gres_list_req, gres_find_id, &id);
	if (!list_count(job->gres_list_req))
		FREE_NULL_LIST(job->gres_list_req);
}

/* Cuts or drops the charge of a pending job, where it would now do harm. */
static void _adjust(job_desc_msg_t *change, job_record_t *job)
{
	const gres_job_state_t *charge =
		sres_gres_find(job->gres_list_req, SRES_GRES);
	const sres_partitions_t *partitions;
	job_desc_msg_t after;

	if (!charge || !charge->gres_per_node || !IS_JOB_PENDING(job) ||
	    !job->details)
		return;
	/* A user may also set the count herself. */
	if (sres_gres_count(change->tres_per_node, SRES_GRES))
		return;
	if (_changes_shape(change)) {
		_drop_charge(job);
		return;
	}
	if (!change->partition && !change->reservation &&
	    (change->pn_min_memory == NO_VAL64))
		return;
	after = _after_change(change, job);
	partitions = sres_partitions_of(&after, sres_site_lock());
	if (sres_job_obstacle(&after, partitions))
		_drop_charge(job);
	else if (charge->gres_per_node > partitions->count)
		change->tres_per_node =
			_with_charge(job->tres_per_node, partitions->count);
	sres_site_unlock();
}

static int _modify(job_desc_msg_t *change, job_record_t *job, char **message)
{
	if (_would_crash(change, job->bit_flags, message))
		return ESLURM_INVALID_GRES;
	_adjust(change, job);

	/* Without accounting, slurmctld takes a stale errno for its result. */
	errno = 0;
	return SLURM_SUCCESS;
}

#ifdef SRES_HAVE_SUBMIT_MSG
SRES_EXPORT int job_modify(UNUSED slurm_msg_t *rpc, job_desc_msg_t *change,
			   job_record_t *job, char **message)
{
	return _modify(change, job, message);
}
#elif SRES_SLURM(23, 2)
SRES_EXPORT int job_modify(job_desc_msg_t *change, job_record_t *job,
			   UNUSED uint32_t submit_uid, char **message)
{
	return _modify(change, job, message);
}
#else
SRES_EXPORT int job_modify(job_desc_msg_t *change, job_record_t *job,
			   UNUSED uint32_t submit_uid)
{
	return _modify(change, job, NULL);
}
#endif
