/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turning a job's --resctrl, its class and its learned need into GRES. */

#include "src/plugins/job_submit/resctrl/convert.h"

#include "src/plugins/job_submit/resctrl/job.h"
#include "src/plugins/job_submit/resctrl/nodes.h"
#include "src/resctrl/model/gres.h"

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
	sres_membership_t member = sres_job_membership(c->job, partition);
	sres_submitted_t *job = &c->submitted;
	uint64_t learned = job->learned;
	bitstr_t *open = bit_copy(partition->node_bitmap);

	job->shape = sres_job_shape(c->job, partition);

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
		c->exclusive &= sres_job_shape(c->job, partition).exclusive;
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
