/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job's partitions offer, without a look at their nodes for each job. */

#include "src/plugins/job_submit/resctrl/job_submit.h"
#include "src/plugins/task/resctrl/hosts.h"

/* Slurm's sign that a node has changed is set by every job that starts. */
#define LIFETIME_SECONDS 10

static struct {
	time_t made;
	unsigned int generation; /* of the site */
	int node_count;
	uint64_t *counts; /* the mem_bw of each node */
	bitstr_t *suspending; /* the nodes on which jobs may be suspended */
	sres_names_t unconsumed;
	SRES_VEC(sres_partition_t *) partitions; /* that jobs have named */
} cache;

static void _forget(void)
{
	sres_vec_for_each (entry, &cache.partitions) {
		sres_settings_free(&(*entry)->settings);
		sres_fields_free(sres_rules_fields, &(*entry)->rules);
		free(*entry);
	}
	free((void *) cache.partitions.at);
	sres_names_free(&cache.unconsumed);
	FREE_NULL_BITMAP(cache.suspending);
	free(cache.counts);
	cache = (__typeof__(cache)) { 0 };
}

/* These times are whole seconds, so a change in the same one may be later. */
static bool _is_current(const sres_site_t *site)
{
	return cache.counts && (cache.generation == site->generation) &&
	       (cache.node_count == node_record_count) &&
	       (slurm_conf.last_update < cache.made) &&
	       (last_part_update < cache.made) &&
	       ((last_node_update < cache.made) ||
		(time(NULL) - cache.made < LIFETIME_SECONDS));
}

static int _note_gres(void *item, void *count)
{
	const gres_state_t *entry = item;
	const gres_node_state_t *gres = entry->gres_data;

	if (sres_equal(entry->gres_name, SRES_GRES))
		*(uint64_t *) count = gres->gres_cnt_avail;
	else if (gres->no_consume &&
		 !sres_names_has(&cache.unconsumed, entry->gres_name))
		sres_names_add(&cache.unconsumed, entry->gres_name);
	return 0;
}

static bool _has_nodes(const part_record_t *record)
{
	return record->node_bitmap &&
	       (bit_size(record->node_bitmap) == node_record_count);
}

/* Slurm suspends only with GANG, and then a QOS may do so in any partition. */
static int _note_suspending(void *item, void *unused)
{
	const part_record_t *record = item;
	uint16_t mode = (record->preempt_mode != NO_VAL16) ?
				record->preempt_mode :
				slurm_conf.preempt_mode;
	bool takes_turns = (record->max_share & ~SHARED_FORCE) > 1;

	(void) unused;
	if (_has_nodes(record) &&
	    (slurm_conf.preempt_mode & PREEMPT_MODE_GANG) &&
	    ((mode & PREEMPT_MODE_SUSPEND) || takes_turns ||
	     xstrstr(slurm_conf.preempt_type, "qos")))
		bit_or(cache.suspending, record->node_bitmap);
	return 0;
}

static void _read_nodes(const sres_site_t *site)
{
	const node_record_t *node;

	_forget();
	cache.made = time(NULL);
	cache.generation = site->generation;
	cache.node_count = node_record_count;
	cache.counts = sres_alloc(node_record_count + 1, sizeof(*cache.counts));
	cache.suspending = bit_alloc(node_record_count);
	for (int i = 0; (node = next_node(&i)); i++)
		if (node->gres_list)
			list_for_each(node->gres_list, _note_gres,
				      &cache.counts[i]);
	list_for_each(part_list, _note_suspending, NULL);
}

/* An sres_in_hosts_t that is given a partition's name in place of a node's. */
static bool _has_one_of(const char *hostlist, const char *partition)
{
	const part_record_t *record = find_part_record((char *) partition);
	struct hostlist *hosts = hostlist_create(hostlist);
	bool found = false;
	char *name;

	while (!found && hosts && (name = slurm_hostlist_shift(hosts))) {
		const node_record_t *node = find_node_record2(name);

		found = node && bit_test(record->node_bitmap, node->index);
		sres_host_free(name);
	}
	FREE_NULL_HOSTLIST(hosts);
	return found;
}

static void _summarize(sres_partition_t *partition, const sres_site_t *site)
{
	bitstr_t *nodes = partition->record->node_bitmap;
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < node_record_count; i++)
		if (bit_test(nodes, i))
			least = SRES_MIN(least, cache.counts[i]);
	partition->count = (least == UINT64_MAX) ? 0 : least;
	partition->suspends = bit_overlap_any(nodes, cache.suspending);
	if (site->config) {
		sres_config_t config = *site->config;

		/* They have no classes or rules, and may have long lists. */
		config.overrides.count = 0;
		sres_config_resolve(&config, partition->record->name,
				    _has_one_of, &partition->settings,
				    &partition->rules);
	}
}

static const sres_partition_t *_find(const part_record_t *record,
				     const sres_site_t *site)
{
	sres_partition_t *added;

	sres_vec_for_each (known, &cache.partitions)
		if ((*known)->record == record)
			return *known;
	added = sres_alloc(1, sizeof(*added));
	added->record = record;
	_summarize(added, site);
	*sres_vec_push(&cache.partitions) = added;
	return added;
}

extern const sres_partitions_t *sres_partitions_of(const job_desc_msg_t *job,
						   const sres_site_t *site)
{
	static sres_partitions_t all;
	const char *list = job->partition ? job->partition : default_part_name;
	sres_names_t names = { 0 };

	if (!_is_current(site))
		_read_nodes(site);
	free((void *) all.each.at);
	all = (sres_partitions_t) {
		.uncertain = job->reservation && *job->reservation,
		.unconsumed = cache.unconsumed,
	};
	sres_names_split(&names, list ? list : "", ",");
	sres_names_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		const sres_partition_t *partition;
		const part_record_t *record;

		if (i && sres_equal(names.at[i], names.at[i - 1]))
			continue;
		record = find_part_record(names.at[i]);
		if (!record || !_has_nodes(record)) {
			all.count = all.each.count = 0;
			break;
		}
		partition = _find(record, site);
		*sres_vec_push(&all.each) = partition;
		if (!i || (partition->count < all.count))
			all.count = partition->count;
		all.uncertain |= record->alternate &&
				 !(record->state_up & PARTITION_SUBMIT);
	}
	sres_names_free(&names);
	return &all;
}
