/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cluster's nodes, grouped into kinds that a job would find the same. */

#include "src/plugins/job_submit/resctrl/site.h"

#include <string.h>

#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/util/clock.h"

/* Slurm has no cheap sign that a node's GRES or features have changed. */
#define LIFETIME_NS (10 * SRES_NS_PER_SECOND)

static struct {
	sres_node_sets_t sets;
	uint64_t made;
	unsigned int generation;
	int node_count;
	time_t configured;
} cache;

static int _count(const gres_node_state_t *gres)
{
	return gres ? (int) SRES_MIN(gres->gres_cnt_avail, INT16_MAX) : 0;
}

static int _domain_gpus(const node_record_t *node,
			const gres_node_state_t *gpus)
{
	int most = 0;

	if (!gpus || !gpus->topo_cnt)
		return _count(gpus);
	for (int first = 0; first < node->tot_cores; first += node->cores) {
		int near = 0;

		for (int i = 0; i < gpus->topo_cnt; i++) {
			bitstr_t *cores = gpus->topo_core_bitmap[i];

			if (!cores || bit_set_count_range(cores, first,
							  first + node->cores))
				near += (int) gpus->topo_gres_cnt_avail[i];
		}
		most = SRES_MAX(most, near);
	}
	return most;
}

static sres_node_kind_t _describe(const sres_site_t *site,
				  const node_record_t *node)
{
	const gres_node_state_t *gpus = sres_gres_find(node->gres_list, "gpu");
	int domains = SRES_MAX(node->tot_sockets, 1),
	    threads = SRES_MAX(node->tpc, 1);
	sres_node_kind_t kind = {
		.variant = sres_variant_of(&site->variants, node->name),
		.units = {
			.domains = domains,
			.llc = _count(sres_gres_find(node->gres_list, SRES_GRES_LLC)) / domains,
			.membw = _count(sres_gres_find(node->gres_list, SRES_GRES_MEMBW)) / domains,
		},
		.megabytes = node->config_ptr->real_memory - node->mem_spec_limit,
		.cores = node->cpus_efctv / threads,
		.threads = threads,
		.gpus = _count(gpus),
		.domain_gpus = _domain_gpus(node, gpus),
	};

	sres_offer_read_feature(node->features, &kind.ways, &kind.cache_bytes);
	return kind;
}

static bool _same_kind(const sres_node_kind_t *a, const sres_node_kind_t *b)
{
	return (a->variant == b->variant) &&
	       !memcmp(&a->units, &b->units, sizeof(a->units)) &&
	       (a->megabytes == b->megabytes) && (a->cores == b->cores) &&
	       (a->threads == b->threads) && (a->gpus == b->gpus) &&
	       (a->domain_gpus == b->domain_gpus) && (a->ways == b->ways) &&
	       (a->cache_bytes == b->cache_bytes);
}

static bitstr_t *_nodes_of_kind(const sres_node_kind_t *kind)
{
	sres_node_set_t *added;

	sres_vec_for_each (set, &cache.sets)
		if (_same_kind(&set->kind, kind))
			return set->nodes;
	added = sres_vec_push(&cache.sets);
	*added = (sres_node_set_t) { *kind, bit_alloc(node_record_count) };
	return added->nodes;
}

extern void sres_node_sets_free(void)
{
	sres_vec_for_each (set, &cache.sets)
		FREE_NULL_BITMAP(set->nodes);
	sres_vec_free(&cache.sets);
}

extern const sres_node_sets_t *sres_node_sets(const sres_site_t *site)
{
	const node_record_t *node;

	if (cache.sets.count && (cache.generation == site->generation) &&
	    (cache.node_count == node_record_count) &&
	    (cache.configured == slurm_conf.last_update) &&
	    (sres_clock_ns() - cache.made < LIFETIME_NS))
		return &cache.sets;
	sres_node_sets_free();
	for (int i = 0; (node = next_node(&i)); i++) {
		sres_node_kind_t kind = _describe(site, node);

		bit_set(_nodes_of_kind(&kind), i);
	}
	cache.made = sres_clock_ns();
	cache.generation = site->generation;
	cache.node_count = node_record_count;
	cache.configured = slurm_conf.last_update;
	return &cache.sets;
}

/* Names that are all needed, or of which one is. */
static bool _is_simple(const char *constraint)
{
	return !strpbrk(constraint, "[]()*") &&
	       !(strchr(constraint, '|') && strpbrk(constraint, "&,"));
}

extern bool sres_nodes_are_known(const job_desc_msg_t *job)
{
	return !job->reservation &&
	       (!job->features || _is_simple(job->features));
}

static bool _has_features(const node_record_t *node, const sres_names_t *wanted,
			  bool any)
{
	sres_names_t features = { 0 };
	size_t found = 0;

	sres_names_split(&features, node->features ? node->features : "", ",");
	sres_vec_for_each (name, wanted)
		found += sres_names_has(&features, *name);
	sres_names_free(&features);
	return any ? found : (found == wanted->count);
}

extern void sres_nodes_narrow(bitstr_t *nodes, const job_desc_msg_t *job,
			      int node_count)
{
	struct hostlist *required = hostlist_create(job->req_nodes);
	struct hostlist *excluded = hostlist_create(job->exc_nodes);
	bool only = required &&
		    (hostlist_count(required) >= SRES_MAX(node_count, 1));
	bool any = job->features && strchr(job->features, '|');
	sres_names_t wanted = { 0 };
	const node_record_t *node;

	if (job->features && _is_simple(job->features))
		sres_names_split(&wanted, job->features, "&,|");
	for (int i = 0;
	     (only || job->exc_nodes || wanted.count) && (node = next_node(&i));
	     i++)
		if (bit_test(nodes, i) &&
		    ((only && (hostlist_find(required, node->name) < 0)) ||
		     (excluded && (hostlist_find(excluded, node->name) >= 0)) ||
		     (wanted.count && !_has_features(node, &wanted, any))))
			bit_clear(nodes, i);
	sres_names_free(&wanted);
	FREE_NULL_HOSTLIST(required);
	FREE_NULL_HOSTLIST(excluded);
}

extern bool sres_nodes_have_required(bitstr_t *nodes, const job_desc_msg_t *job,
				     int node_count)
{
	struct hostlist *required = hostlist_create(job->req_nodes);
	int count = required ? hostlist_count(required) : 0;
	const node_record_t *node;
	bool found = false;

	for (int i = 0;
	     count && (count <= node_count) && !found && (node = next_node(&i));
	     i++)
		found = bit_test(nodes, i) &&
			(hostlist_find(required, node->name) >= 0);
	FREE_NULL_HOSTLIST(required);
	return found;
}
