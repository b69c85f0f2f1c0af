/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which jobs can be given mem_bw without harm. */

#include "src/plugins/job_submit/resctrl/job_submit.h"

#include <string.h>

/*
 * Any GRES sends a job down another path through select/cons_tres. The shapes
 * that are left out here are those for which the paths end differently.
 * testsuite/system/programs/differential looks for others.
 */

/* Slurm refuses a list of more than 1,024 bytes. */
#define LONGEST_LIST 980

extern const char *sres_cluster_obstacle(void)
{
	if (!SRES_GRES_IS_HARMLESS)
		return "before Slurm 24.11, a GRES can change the CPUs that a job gets";
	if (!xstrstr(slurm_conf.select_type, "cons_tres"))
		return "SelectType is not select/cons_tres";
	if (!sres_gres_types_have(slurm_conf.gres_plugins, SRES_GRES))
		return "GresTypes in slurm.conf has no " SRES_GRES;
	if (slurm_conf.select_type_param & SRES_WHOLE_SOCKETS)
		return "this cluster gives out whole sockets";
	return NULL;
}

static bool _names_gres(const job_desc_msg_t *job, const char *name)
{
	return sres_gres_count(job->tres_per_job, name) ||
	       sres_gres_count(job->tres_per_node, name) ||
	       sres_gres_count(job->tres_per_socket, name) ||
	       sres_gres_count(job->tres_per_task, name);
}

static bool _gives_whole_nodes(const part_record_t *record)
{
	return !record->max_share ||
	       (record->flags & SRES_PARTITION_WHOLE_BLOCKS);
}

extern bool sres_job_needs_no_charge(const job_desc_msg_t *job,
				     const sres_partitions_t *partitions)
{
	if (_names_gres(job, SRES_GRES) ||
	    xstrstr(job->tres_per_node, SRES_GRES ":0"))
		return true;
	if ((job->shared == JOB_SHARED_NONE) ||
	    (job->shared == SRES_JOB_WHOLE_BLOCKS) || sres_given16(job->reboot))
		return true;
	if ((job->core_spec != NO_VAL16) &&
	    (slurm_conf.conf_flags & SRES_CORE_SPEC_ALLOWED))
		return true;
	sres_vec_for_each (partition, &partitions->each)
		if (!_gives_whole_nodes((*partition)->record))
			return false;
	return !partitions->uncertain;
}

static int _is_cpus_per_gpu(void *item, void *unused)
{
	(void) unused;
	return ((job_defaults_t *) item)->type == JOB_DEF_CPU_PER_GPU;
}

static bool _has_cpus_per_gpu(struct xlist *defaults)
{
	return defaults && list_find_first(defaults, _is_cpus_per_gpu, NULL);
}

static bool _gpus_decide_cpus(const job_desc_msg_t *job,
			      const part_record_t *partition)
{
	if (job->cpus_per_tres || sres_given16(job->ntasks_per_tres))
		return true;
	return _names_gres(job, "gpu") &&
	       (_has_cpus_per_gpu(partition->job_defaults_list) ||
		_has_cpus_per_gpu(slurm_conf.job_defaults_list));
}

/* What one task asks for, or all tasks of a node if their number is given. */
static uint64_t _least_cpus_on_node(const job_desc_msg_t *job)
{
	return SRES_MAX(sres_given16(job->cpus_per_task), 1) *
	       SRES_MAX(sres_given16(job->ntasks_per_node), 1);
}

/* Above MaxMemPerCPU, Slurm gives a job more CPUs than it has asked for. */
static bool _memory_decides_cpus(const job_desc_msg_t *job,
				 const part_record_t *partition)
{
	uint64_t most = partition->max_mem_per_cpu ?
				partition->max_mem_per_cpu :
				slurm_conf.max_mem_per_cpu;
	uint64_t memory = job->pn_min_memory;

	if (!(most & MEM_PER_CPU) || (most == MEM_PER_CPU) ||
	    (memory == NO_VAL64))
		return false;
	if (memory & MEM_PER_CPU)
		return memory > most;
	return !memory ||
	       (memory > (most & ~MEM_PER_CPU) * _least_cpus_on_node(job));
}

static const char *_place_obstacle(const job_desc_msg_t *job,
				   const sres_partitions_t *partitions)
{
	if (fed_mgr_fed_rec)
		return "it may run on another cluster of the federation";
	if (partitions->uncertain)
		return "it has a reservation, or goes to an alternate partition";
	if (!partitions->count)
		return "a node of its partitions has no " SRES_GRES;
	sres_vec_for_each (entry, &partitions->each) {
		const sres_partition_t *partition = *entry;

		/* A suspended job keeps its GRES. */
		if (partition->suspends)
			return "jobs may be suspended on its nodes";
		if (partition->record->cr_type & SRES_WHOLE_SOCKETS)
			return "one of its partitions gives out whole sockets";
		if (_gives_whole_nodes(partition->record))
			return "one of its partitions gives out whole nodes";
		if (_gpus_decide_cpus(job, partition->record))
			return "its CPUs or tasks follow from its GPUs";
		if (_memory_decides_cpus(job, partition->record))
			return "its memory may be above MaxMemPerCPU";
	}
	return NULL;
}

static const char *_shape_obstacle(const job_desc_msg_t *job)
{
	uint64_t tasks = sres_given32(job->num_tasks);
	uint64_t each = sres_given16(job->ntasks_per_node);
	uint64_t nodes = sres_given32(job->min_nodes);

	if (sres_given16(job->ntasks_per_socket) ||
	    sres_given16(job->sockets_per_node) ||
	    sres_given16(job->cores_per_socket))
		return "it has --ntasks-per-socket, --sockets-per-node or --cores-per-socket, or a --hint that sets one";
	/* Slurm's commands set it to what the tasks of a node have. */
	if (sres_given16(job->pn_min_cpus) > _least_cpus_on_node(job))
		return "it has --mincpus";
	if (tasks && each &&
	    ((tasks != nodes * each) || (sres_given32(job->max_nodes) > nodes)))
		return "its --ntasks is not its --nodes times its --ntasks-per-node";
	/* Slurm may take more nodes, to keep the tasks near that GRES. */
	if (tasks && each && !sres_given32(job->max_nodes) &&
	    sres_gres_count(job->tres_per_node, NULL))
		return "it has --ntasks, --ntasks-per-node and a GRES for each node, but no --nodes";
	/* Slurm itself crashes on some of these. Do not change which. */
	if ((job->bitflags & SPREAD_JOB) &&
	    (sres_gres_count(job->tres_per_job, NULL) ||
	     sres_gres_count(job->tres_per_task, NULL)))
		return "it has --spread-job, and a GRES for the job or for each task";
	return NULL;
}

/* The steps of these would wait for each other; see step_gres.h. */
static const char *_step_obstacle(const job_desc_msg_t *job,
				  const sres_partitions_t *partitions)
{
	if (job->het_job_offset != NO_VAL)
		return "it is a heterogeneous job";
	sres_vec_for_each (name, &partitions->unconsumed)
		if (_names_gres(job, *name))
			return "it has a GRES that steps do not use up";
	return NULL;
}

extern const char *sres_job_obstacle(const job_desc_msg_t *job,
				     const sres_partitions_t *partitions)
{
	const char *why = sres_cluster_obstacle();

	if (!why)
		why = _place_obstacle(job, partitions);
	if (!why)
		why = _shape_obstacle(job);
	if (!why)
		why = _step_obstacle(job, partitions);
	if (!why && job->tres_per_node &&
	    (strlen(job->tres_per_node) > LONGEST_LIST))
		why = "its --gres is too long to add to";
	return why;
}
