/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turning a job's shape, --resctrl, class and learned need into GRES. */

#include "src/plugins/job_submit/resctrl/convert.h"

#include <string.h>

#include "src/plugins/job_submit/resctrl/site.h"
#include "src/resctrl/schedule/gres.h"

/* Reading a submitted job: its shape, and the names that rules go by. */

extern const char *sres_job_option(char **spank_variables, uint32_t count)
{
	static const char prefix[] = SRES_SPANK_OPTION_ENV "=";

	for (uint32_t i = 0; i < count; i++)
		if (spank_variables[i] &&
		    sres_starts_with(spank_variables[i], prefix))
			return spank_variables[i] + strlen(prefix);
	return NULL;
}

extern const char *sres_job_danger(const job_desc_msg_t *job, uint64_t flags)
{
	if ((flags & SPREAD_JOB) && (sres_gres_count_ours(job->tres_per_job) ||
				     sres_gres_count_ours(job->tres_per_task)))
		return "with --spread-job, llc or membw for the job or for each task would crash slurmctld";
	return NULL;
}

static int _gpus(const char *list)
{
	return (int) SRES_MIN(sres_gres_count(list, "gpu"), INT16_MAX);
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

/* As Slurm keeps it: with MEM_PER_CPU, or else for the node. 0 is not set. */
static uint64_t _memory(const job_desc_msg_t *job,
			const part_record_t *partition)
{
	if (job->pn_min_memory != NO_VAL64)
		return job->pn_min_memory;
	return partition->def_mem_per_cpu ? partition->def_mem_per_cpu :
					    slurm_conf.def_mem_per_cpu;
}

static int64_t _task_cpus(const sres_shape_t *shape)
{
	return (int64_t) shape->tasks * SRES_MAX(shape->cpus_per_task, 1);
}

/* Above MaxMemPerCPU, Slurm gives the job more CPUs than it asked for. */
static bool _memory_adds_cpus(const sres_shape_t *shape, uint64_t memory,
			      const part_record_t *partition)
{
	uint64_t most = partition->max_mem_per_cpu ?
				partition->max_mem_per_cpu :
				slurm_conf.max_mem_per_cpu;

	if (!(most & MEM_PER_CPU) || !(most &= ~MEM_PER_CPU))
		return false;
	return (memory & MEM_PER_CPU) ? (shape->megabytes_per_cpu > most) :
					(memory > most * _task_cpus(shape));
}

static const char *_gpu_problem(const job_desc_msg_t *job,
				const sres_shape_t *shape,
				const part_record_t *partition)
{
	if (job->cpus_per_tres || sres_given16(job->ntasks_per_tres) ||
	    (shape->gpus && !shape->cpus_per_task &&
	     (_has_cpus_per_gpu(partition->job_defaults_list) ||
	      _has_cpus_per_gpu(slurm_conf.job_defaults_list))))
		return "its CPUs or tasks follow from its GPUs; give --ntasks and --cpus-per-task";
	if (_gpus(job->tres_per_job) && (shape->nodes > 1))
		return "its GPUs may lie on any of its nodes; give --gpus-per-node";
	if (_gpus(job->tres_per_task) && !sres_given32(job->num_tasks) &&
	    _gpus(job->tres_per_job))
		return "its tasks follow from its GPUs; give --ntasks";
	if (job->bitflags & GRES_DISABLE_BIND)
		return "it has --gres-flags=disable-binding";
	return NULL;
}

static const char *_problem(const job_desc_msg_t *job,
			    const sres_shape_t *shape,
			    const part_record_t *partition)
{
	if ((sres_given32(job->max_nodes) > shape->nodes) ||
	    (sres_given32(partition->min_nodes) > shape->nodes))
		return "its number of nodes is not fixed";
	if (!job->min_nodes)
		return "it has no nodes";
	if (job->overcommit && (job->overcommit != NO_VAL8))
		return "it has --overcommit";
	/* With a GRES for the job, that crashes slurmctld 24.11. */
	if (job->bitflags & SPREAD_JOB)
		return "it has --spread-job";
	if (shape->min_cpus > _task_cpus(shape))
		return "its --mincpus are more than its tasks have; give --ntasks or --cpus-per-task";
	if (sres_given16(job->sockets_per_node) ||
	    sres_given16(job->cores_per_socket))
		return "it has --sockets-per-node or --cores-per-socket";
	if ((job->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY)
		return "it has --distribution=arbitrary";
	if (_memory_adds_cpus(shape, _memory(job, partition), partition))
		return "its memory is above MaxMemPerCPU; give more CPUs";
	return _gpu_problem(job, shape, partition);
}

static int _nodes(const job_desc_msg_t *job)
{
	struct hostlist *required = hostlist_create(job->req_nodes);
	int nodes = required ? hostlist_count(required) : 0;
	int tasks = sres_given32(job->num_tasks);
	int each = sres_given16(job->ntasks_per_node);

	FREE_NULL_HOSTLIST(required);
	/* A longer list names the nodes to choose from. */
	if (sres_given32(job->max_nodes))
		nodes = SRES_MIN(nodes, sres_given32(job->max_nodes));
	if (tasks && each)
		nodes = SRES_MAX(nodes, ((tasks - 1) / each) + 1);
	nodes = SRES_MAX(nodes, sres_given32(job->min_nodes));
	return SRES_MAX(nodes, 1);
}

static int _most_tasks(const job_desc_msg_t *job, int nodes)
{
	int tasks = sres_given32(job->num_tasks);
	int each = sres_given16(job->ntasks_per_node);

	if (!tasks)
		return SRES_MAX(each, 1);
	if (each)
		return SRES_MAX(SRES_MIN(each, tasks - (nodes - 1)), 1);
	return SRES_MIN(((tasks - 1) / nodes) + 1, INT16_MAX);
}

static sres_shape_t _job_shape(const job_desc_msg_t *job,
			       const part_record_t *partition)
{
	uint64_t memory = _memory(job, partition);
	int per_core = sres_given16(job->ntasks_per_core);
	sres_shape_t shape = {
		.nodes = _nodes(job),
		.cpus_per_task = sres_given16(job->cpus_per_task),
		.min_cpus = sres_given16(job->pn_min_cpus),
		.max_cpus = sres_given32(partition->max_cpus_per_node),
		.max_domain_cpus = sres_max_cpus_per_socket(partition),
		.threads_per_core = sres_given16(job->threads_per_core),
		.tasks_per_domain = sres_given16(job->ntasks_per_socket),
		.megabytes_per_cpu =
			(memory & MEM_PER_CPU) ? (memory & ~MEM_PER_CPU) : 0,
		.megabytes = (memory & MEM_PER_CPU) ? 0 : memory,
		.core_per_task = per_core ? (per_core == 1) :
					    (slurm_conf.select_type_param &
					     SRES_ONE_TASK_PER_CORE),
		.exclusive = (job->shared == JOB_SHARED_NONE) ||
			     !partition->max_share ||
			     sres_given16(job->core_spec),
	};

	shape.tasks = _most_tasks(job, shape.nodes);
	shape.uneven = sres_given32(job->num_tasks) &&
		       (job->num_tasks < (uint64_t) shape.tasks * shape.nodes);
	shape.gpus = SRES_MAX(_gpus(job->tres_per_node),
			      _gpus(job->tres_per_job) / shape.nodes);
	shape.gpus = SRES_MAX(shape.gpus, _gpus(job->tres_per_socket));
	shape.gpus =
		SRES_MAX(shape.gpus, _gpus(job->tres_per_task) * shape.tasks);
	shape.problem = _problem(job, &shape, partition);
	return shape;
}

/* Slurm keeps these names in lower case. Of a list, the first counts. */
static char *_name(const char *text)
{
	char *name =
		(text && *text) ? sres_strndup(text, strcspn(text, ",")) : NULL;

	xstrtolower(name);
	return name;
}

static bool _partition_suspends(const part_record_t *partition)
{
	uint16_t mode = (partition->preempt_mode != NO_VAL16) ?
				partition->preempt_mode :
				slurm_conf.preempt_mode;

	return (mode & PREEMPT_MODE_SUSPEND) ||
	       ((slurm_conf.preempt_mode & PREEMPT_MODE_GANG) &&
		((partition->max_share & ~SHARED_FORCE) > 1));
}

/* It reads only what slurmctld has in memory. */
static sres_membership_t _job_membership(const job_desc_msg_t *job,
					 const part_record_t *partition)
{
	assoc_mgr_lock_t locks = { .assoc = READ_LOCK,
				   .qos = READ_LOCK,
				   .user = READ_LOCK };
	sres_membership_t member = { _name(job->account), _name(job->qos),
				     _partition_suspends(partition) };
	slurmdb_assoc_rec_t wanted = { .uid = job->user_id,
				       .acct = member.account,
				       .partition = partition->name };
	slurmdb_qos_rec_t wanted_qos = { .name = member.qos }, *qos = NULL;
	slurmdb_assoc_rec_t *association = NULL;

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(NULL, &wanted, 0, &association, true);
	assoc_mgr_get_default_qos_info(association, &wanted_qos);
	assoc_mgr_fill_in_qos(NULL, &wanted_qos, 0, &qos, true);
	if (!member.account && association)
		member.account = sres_strdup(association->acct);
	if (!member.qos && qos)
		member.qos = sres_strdup(qos->name);
	member.may_be_suspended |=
		qos && (qos->preempt_mode & PREEMPT_MODE_SUSPEND);
	assoc_mgr_unlock(&locks);
	return member;
}

/* Turning a job's --resctrl, its class and its learned need into GRES. */

typedef struct {
	const sres_site_t *site;
	const sres_node_sets_t *sets;
	const job_desc_msg_t *job;
	sres_submitted_t submitted;
	sres_candidates_t candidates;
	bool exclusive; /* in all its partitions */
} converter_t;

static void _add_partition(converter_t *c, const part_record_t *partition)
{
	sres_membership_t member = _job_membership(c->job, partition);
	sres_submitted_t *job = &c->submitted;
	uint64_t learned = job->learned;
	bitstr_t *open = bit_copy(partition->node_bitmap);

	job->shape = _job_shape(c->job, partition);

	/* GRES hold in all of a job's partitions, and so must suit them all. */
	job->shape.exclusive = c->exclusive;
	job->facts.partition = partition->name;
	job->facts.account = member.account;
	job->facts.qos = member.qos;

	/*
	 * A suspended job keeps its GRES, binding would move a job's GPUs, and
	 * fixing its tasks on a node would add CPUs.
	 */
	if (member.may_be_suspended || job->shape.gpus || job->shape.uneven)
		job->learned = 0;
	sres_nodes_narrow(open, c->job, job->shape.nodes);
	sres_vec_for_each (set, c->sets) {
		sres_candidate_t *added;
		int count = bit_overlap(open, set->nodes);

		if (!count)
			continue;
		added = sres_vec_push(&c->candidates);
		*added = (sres_candidate_t) {
			.kind = &set->kind,
			.nodes = bit_copy(open),
			.count = count,
			.cores = sres_shape_cores(&job->shape, &set->kind),
			.demand = sres_demand(job, &set->kind),
		};
		bit_and(added->nodes, set->nodes);
		added->required = sres_nodes_have_required(added->nodes, c->job,
							   job->shape.nodes);
	}
	job->learned = learned;
	FREE_NULL_BITMAP(open);
	free(member.account);
	free(member.qos);
}

/* Slurm itself refuses a partition that it does not know. */
static void _add_partitions(converter_t *c)
{
	const char *list =
		c->job->partition ? c->job->partition : default_part_name;
	SRES_VEC(const part_record_t *) partitions = { 0 };
	sres_names_t names = { 0 };

	sres_names_split(&names, list ? list : "", ",");
	sres_vec_for_each (name, &names) {
		const part_record_t *partition = find_part_record(*name);

		if (!partition || !partition->node_bitmap ||
		    (bit_size(partition->node_bitmap) != node_record_count))
			continue;
		*sres_vec_push(&partitions) = partition;
		c->exclusive &= _job_shape(c->job, partition).exclusive;
	}
	sres_vec_for_each (partition, &partitions)
		_add_partition(c, *partition);
	free((void *) partitions.at);
	sres_names_free(&names);
}

static bitstr_t *_excluded_nodes(const sres_candidates_t *candidates,
				 const sres_units_t *units)
{
	bitstr_t *nodes = NULL;

	sres_vec_for_each (each, candidates) {
		if (!sres_candidate_must_be_excluded(each, units))
			continue;
		if (!nodes)
			nodes = bit_alloc(node_record_count);
		bit_or(nodes, each->nodes);
	}
	return nodes;
}

static bool _may_need_gres(const converter_t *c)
{
	const sres_option_t *option = &c->submitted.option;

	return c->site->variants.all.count &&
	       (option->limits.private_cache.unit ||
		option->need_bandwidth.value || *option->class ||
		c->site->classes_ask || c->submitted.learned);
}

static sres_conversion_t _convert(converter_t *c)
{
	sres_conversion_t conversion = { 0 };

	sres_vec_for_each (user, &c->site->users)
		if (user->uid == c->job->user_id)
			c->submitted.facts.user = user->name;
	c->sets = sres_node_sets(c->site);
	_add_partitions(c);
	conversion.shape = c->submitted.shape;
	conversion.placement = sres_place(&c->submitted, &c->candidates);
	conversion.excluded =
		_excluded_nodes(&c->candidates, &conversion.placement.units);
	sres_vec_for_each (each, &c->candidates) {
		bitstr_t *nodes = each->nodes;

		FREE_NULL_BITMAP(nodes);
		free(each->demand.why);
	}
	sres_vec_free(&c->candidates);
	return conversion;
}

extern sres_conversion_t sres_convert(const job_desc_msg_t *job,
				      const char *option)
{
	converter_t c = { .job = job, .exclusive = true };
	sres_conversion_t conversion = { 0 };
	sres_error_t err;

	if (sres_option_parse(option, &c.submitted.option, &err)) {
		conversion.placement.refused = true;
		conversion.placement.message =
			sres_format("--resctrl: %s", err.text);
		return conversion;
	}
	c.site = sres_site_lock();
	if (sres_nodes_are_known(job))
		c.submitted.learned = sres_learned_find(
			sres_site_learned(), job->user_id, job->name);
	if (_may_need_gres(&c))
		conversion = _convert(&c);
	sres_site_unlock();
	return conversion;
}

static void _add_gres(char **list, const char *name, int count)
{
	if (count)
		xstrfmtcat(*list, "%s" SRES_GRES_PREFIX "%s:%d",
			   *list ? "," : "", name, count);
}

/*
 * Slurm keeps to "so many in each of the job's sockets" only with all of this:
 * a count for each socket, a total, enforced binding, and fixed numbers of
 * nodes, sockets and tasks. With several nodes, a total for the job would take
 * too many on some.
 */
extern void sres_conversion_apply(const sres_conversion_t *conversion,
				  job_desc_msg_t *job)
{
	const sres_units_t *units = &conversion->placement.units;
	const sres_shape_t *shape = &conversion->shape;
	char **total =
		(shape->nodes == 1) ? &job->tres_per_job : &job->tres_per_node;

	if (!sres_units_any(units))
		return;
	_add_gres(&job->tres_per_socket, SRES_GRES_LLC, units->llc);
	_add_gres(&job->tres_per_socket, SRES_GRES_MEMBW, units->membw);
	_add_gres(total, SRES_GRES_LLC, units->llc * units->domains);
	_add_gres(total, SRES_GRES_MEMBW, units->membw * units->domains);
	job->bitflags |= GRES_ENFORCE_BIND;
	job->min_nodes = job->max_nodes = shape->nodes;
	job->sockets_per_node = units->domains;
	job->ntasks_per_node = shape->tasks;
	if (conversion->excluded) {
		char *names = bitmap2node_name(conversion->excluded);

		xstrfmtcat(job->exc_nodes, "%s%s", job->exc_nodes ? "," : "",
			   names);
		xfree(names);
	}
}

extern void sres_conversion_free(sres_conversion_t *conversion)
{
	free(conversion->placement.message);
	FREE_NULL_BITMAP(conversion->excluded);
}
