/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's caches and CPUs, and the resources that resctrl has for them. */

#include "src/resctrl/kernel/hardware.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "src/resctrl/util/file.h"

/* What a node's resctrl offers: resources, their domains, and monitors. */

static const char *const kinds[] = {
	[SRES_RESOURCE_CACHE] = "cache",
	[SRES_RESOURCE_BANDWIDTH] = "bandwidth",
	[SRES_RESOURCE_OTHER] = "other",
	NULL,
};

static const char *const units[] = {
	[SRES_BANDWIDTH_PERCENT] = "percent",
	[SRES_BANDWIDTH_EIGHTH_GBPS] = "eighth_gbps",
	[SRES_BANDWIDTH_MIBPS] = "mibps",
	NULL,
};

static const sres_field_t domain_fields[] = {
	SRES_FIELD(sres_domain_t, id, UNSIGNED),
	SRES_FIELD(sres_domain_t, cpus, BITSET),
	SRES_FIELD(sres_domain_t, bytes, UNSIGNED),
	SRES_VEC_FIELD(sres_domain_t, snc_nodes, BITSET),
	SRES_FIELD(sres_domain_t, controllers, BITSET),
	{ 0 },
};

static const sres_field_t resource_fields[] = {
	SRES_FIELD(sres_resource_t, name, CHARS),
	SRES_FIELD(sres_resource_t, kind, ENUM, .words = kinds),
	SRES_FIELD(sres_resource_t, num_closids, UNSIGNED),
	SRES_VEC_FIELD(sres_resource_t, domains, STRUCT,
		       .fields = domain_fields),
	SRES_FIELD(sres_resource_t, level, UNSIGNED),
	SRES_FIELD(sres_resource_t, full_mask, MASK),
	SRES_FIELD(sres_resource_t, io_mask, MASK),
	SRES_FIELD(sres_resource_t, io_alloc, BOOL),
	SRES_FIELD(sres_resource_t, min_ways, UNSIGNED),
	SRES_FIELD(sres_resource_t, sparse, BOOL),
	SRES_FIELD(sres_resource_t, unit, ENUM, .words = units),
	SRES_FIELD(sres_resource_t, min_value, UNSIGNED),
	SRES_FIELD(sres_resource_t, max_value, UNSIGNED),
	SRES_FIELD(sres_resource_t, granularity, UNSIGNED),
	{ 0 },
};

static const sres_field_t no_fields[] = { { 0 } };

#define SLOTS_FIELD(member) \
	SRES_VEC_FIELD(sres_hardware_t, member, STRUCT, .fields = no_fields, \
		       .derived = true)

/* Call sres_hardware_finish() for one that has been read from a record. */
const sres_field_t sres_hardware_fields[] = {
	SRES_VEC_FIELD(sres_hardware_t, resources, STRUCT,
		       .fields = resource_fields),
	SLOTS_FIELD(slots),
	SLOTS_FIELD(l3),
	SLOTS_FIELD(l3_halves),
	SLOTS_FIELD(mb),
	SRES_FIELD(sres_hardware_t, unmounted, BOOL),
	SRES_FIELD(sres_hardware_t, group_is_budget, BOOL),
	SRES_FIELD(sres_hardware_t, num_rmids, UNSIGNED),
	SRES_FIELD(sres_hardware_t, monitors_per_group, INT),
	SRES_FIELD(sres_hardware_t, events, WORDS),
	SRES_VEC_FIELD(sres_hardware_t, monitored, STRUCT,
		       .fields = domain_fields),
	SRES_FIELD(sres_hardware_t, counter_pool, UNSIGNED),
	SRES_FIELD(sres_hardware_t, assigns_counters, BOOL),
	SRES_FIELD(sres_hardware_t, counts_at_controllers, BOOL),
	SRES_FIELD(sres_hardware_t, remote_unknown, BOOL),
	SRES_FIELD(sres_hardware_t, counters_wrong, BOOL),
	SRES_FIELD(sres_hardware_t, cpus, BITSET),
	SRES_VEC_FIELD(sres_hardware_t, sockets, BITSET),
	SRES_FIELD(sres_hardware_t, stamp, TEXT),
	{ 0 },
};

extern void sres_hardware_free(sres_hardware_t *hardware)
{
	sres_fields_free(sres_hardware_fields, hardware);
	*hardware = (sres_hardware_t) { 0 };
}

extern const sres_resource_t *
sres_hardware_find(const sres_hardware_t *hardware, const char *name)
{
	sres_vec_for_each (resource, &hardware->resources)
		if (sres_equal(resource->name, name))
			return resource;
	return NULL;
}

extern const sres_resource_t *sres_hardware_l3(const sres_hardware_t *hardware)
{
	sres_vec_for_each (resource, &hardware->resources)
		if (sres_resource_is_l3(resource))
			return resource;
	return NULL;
}

extern const sres_resource_t *sres_hardware_mb(const sres_hardware_t *hardware)
{
	const sres_resource_t *mb = sres_hardware_find(hardware, "MB");

	return (mb && (mb->kind == SRES_RESOURCE_BANDWIDTH)) ? mb : NULL;
}

static void _list_slots(sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	sres_vec_for_each (resource, &hardware->resources) {
		resource->first_slot = hardware->slots.count;
		for (size_t d = 0; d < resource->domains.count; d++)
			*sres_vec_push(&hardware->slots) = (sres_slot_t) {
				.number = (int) (resource->first_slot + d),
				.resource = resource,
				.domain = &resource->domains.at[d],
				.index = d,
			};
	}
	sres_vec_for_each (slot, &hardware->slots)
		if (sres_resource_is_l3(slot->resource) &&
		    (slot->resource != l3) && (slot->index < l3->domains.count))
			hardware->slots.at[l3->first_slot + slot->index]
				.next_half = slot;
	sres_vec_for_each (slot, &hardware->slots) {
		if (slot->resource == l3)
			*sres_vec_push(&hardware->l3) = *slot;
		if (sres_resource_is_l3(slot->resource))
			*sres_vec_push(&hardware->l3_halves) = *slot;
		if (slot->resource == mb)
			*sres_vec_push(&hardware->mb) = *slot;
	}
}

extern void sres_hardware_finish(sres_hardware_t *hardware)
{
	int closids = 0;

	_list_slots(hardware);
	sres_vec_for_each (resource, &hardware->resources) {
		int usable = resource->num_closids - resource->io_alloc;

		/* A group has one CLOSID for all resources, used or not. */
		if ((usable > 0) && (!closids || (usable < closids)))
			closids = usable;
	}
	hardware->control_groups = SRES_MAX(closids - 1, 0);
}

extern bool sres_resource_is_l3(const sres_resource_t *resource)
{
	return (resource->kind == SRES_RESOURCE_CACHE) &&
	       (resource->level == 3);
}

extern sres_domain_t sres_domain_for_cpus(const sres_domain_t *domain,
					  const sres_bitset_t *cpus)
{
	sres_domain_t part = *domain;
	size_t used = 0;

	sres_vec_for_each (node, &domain->snc_nodes)
		used += cpus && sres_bitset_overlap(node, cpus);
	if (used)
		part.bytes = domain->bytes * used / domain->snc_nodes.count;
	return part;
}

extern void sres_domain_near_cpus(const sres_domain_t *domain,
				  const sres_bitset_t *cpus,
				  sres_bitset_t *near)
{
	if (!domain->snc_nodes.count)
		sres_bitset_or(near, &domain->cpus);
	sres_vec_for_each (node, &domain->snc_nodes)
		if (sres_bitset_overlap(node, cpus))
			sres_bitset_or(near, node);
}

extern bool sres_domain_separates(const sres_domain_t *domain,
				  const sres_bitset_t *a,
				  const sres_bitset_t *b)
{
	sres_vec_for_each (node, &domain->snc_nodes)
		if (sres_bitset_overlap(node, a) &&
		    sres_bitset_overlap(node, b))
			return false;
	return domain->snc_nodes.count;
}

extern int sres_domains_find(const sres_domains_t *domains, int id)
{
	for (size_t i = 0; i < domains->count; i++)
		if (domains->at[i].id == id)
			return (int) i;
	return -1;
}

extern bool sres_domain_ids_have(const sres_domain_ids_t *ids, int id)
{
	sres_vec_for_each (each, ids)
		if (*each == id)
			return true;
	return false;
}

extern void sres_domain_ids_add(sres_domain_ids_t *ids, int id)
{
	int *place;

	if (sres_domain_ids_have(ids, id))
		return;
	for (place = sres_vec_push(ids); (place > ids->at) && (place[-1] > id);
	     place--)
		place[0] = place[-1];
	*place = id;
}

extern char *sres_domain_ids_format(const sres_domain_ids_t *ids)
{
	char *text = sres_strdup("");

	for (size_t i = 0; i < ids->count; i++) {
		size_t first = i;

		while ((i + 1 < ids->count) &&
		       (ids->at[i + 1] - 1 == ids->at[i]))
			i++;
		sres_append(&text, "%s%d", first ? "," : "", ids->at[first]);
		if (i > first)
			sres_append(&text, "-%d", ids->at[i]);
	}
	return text;
}

/* Which CPUs there are, and which share a socket or a cache. */

#define CPU_DIR "/sys/devices/system/cpu"
#define NODE_DIR "/sys/devices/system/node"
#define TOPOLOGY_DIR CPU_DIR "/cpu%d/topology"
#define CACHE_DIR CPU_DIR "/cpu%d/cache/index%d"

extern void sres_topology_read(sres_hardware_t *hardware)
{
	sres_bitset_t seen = { 0 };

	sres_file_read_bitset(&hardware->cpus, NULL, CPU_DIR "/online");
	sres_bitset_for_each (cpu, &hardware->cpus) {
		sres_bitset_t *socket;

		if (sres_bitset_has(&seen, cpu))
			continue;
		socket = sres_vec_push(&hardware->sockets);
		if (sres_file_read_bitset(socket, NULL,
					  TOPOLOGY_DIR "/package_cpus_list",
					  cpu) &&
		    sres_file_read_bitset(socket, NULL,
					  TOPOLOGY_DIR "/core_siblings_list",
					  cpu))
			sres_bitset_or(socket, &hardware->cpus);
		sres_bitset_or(&seen, socket);
	}
	sres_bitset_free(&seen);
}

/* Returns the N of the CPU's cache/indexN that has that level, or -1. */
static int _find_cache_index(int cpu, int level)
{
	uint64_t found;

	/* Try N = level first: that is right if L1 is split, as is usual. */
	if (!sres_file_read_u64(&found, 10, NULL, CACHE_DIR "/level", cpu,
				level) &&
	    (found == (uint64_t) level))
		return level;
	for (int index = 0; !sres_file_read_u64(&found, 10, NULL,
						CACHE_DIR "/level", cpu, index);
	     index++)
		if (found == (uint64_t) level)
			return index;
	return -1;
}

/* The file holds "32768K". */
static uint64_t _cache_bytes(int cpu, int index)
{
	char *text = sres_file_read(NULL, CACHE_DIR "/size", cpu, index);
	char *unit = text ? strchr(text, 'K') : NULL;
	uint64_t kib = 0;

	if (unit) {
		*unit = '\0';
		sres_parse_u64(text, 10, &kib);
	}
	free(text);
	return kib * 1024;
}

/* Adds all CPUs that share the cache to its domain. Returns that, or NULL. */
static sres_domain_t *_add_cpu_to_domain(int cpu, int level,
					 sres_domains_t *domains)
{
	int index = _find_cache_index(cpu, level), position;
	sres_domain_t *domain;
	uint64_t id;

	if ((index < 0) ||
	    sres_file_read_u64(&id, 10, NULL, CACHE_DIR "/id", cpu, index) ||
	    (id > INT_MAX) ||
	    ((position = sres_domains_find(domains, (int) id)) < 0))
		return NULL;
	domain = &domains->at[position];
	sres_bitset_add(&domain->cpus, cpu);
	sres_file_read_bitset(&domain->cpus, NULL, CACHE_DIR "/shared_cpu_list",
			      cpu, index);
	if (!domain->bytes)
		domain->bytes = _cache_bytes(cpu, index);
	return domain;
}

extern void sres_topology_map(const sres_bitset_t *cpus, int level,
			      sres_domains_t *domains)
{
	sres_bitset_t seen = { 0 };

	sres_bitset_for_each (cpu, cpus) {
		const sres_domain_t *mapped;

		if (sres_bitset_has(&seen, cpu))
			continue;
		if ((mapped = _add_cpu_to_domain(cpu, level, domains))) {
			sres_bitset_or(&seen, &mapped->cpus);
			continue;
		}
		sres_vec_for_each (domain, domains)
			sres_bitset_or(&domain->cpus, cpus);
		break;
	}
	sres_bitset_free(&seen);
}

/* A domain whose CPUs are unknown has them all, and so several sockets. */
static bool _is_in_one_socket(const sres_hardware_t *hardware,
			      const sres_domain_t *domain)
{
	sres_vec_for_each (socket, &hardware->sockets)
		if (sres_bitset_within(&domain->cpus, socket))
			return true;
	return false;
}

static void _add_snc_node(const sres_hardware_t *hardware,
			  const sres_bitset_t *node, sres_domains_t *domains)
{
	sres_vec_for_each (domain, domains)
		if (sres_bitset_overlap(node, &domain->cpus) &&
		    !sres_bitset_within(&domain->cpus, node) &&
		    _is_in_one_socket(hardware, domain))
			sres_bitset_or(sres_vec_push(&domain->snc_nodes), node);
}

extern void sres_topology_find_snc(sres_hardware_t *hardware)
{
	sres_bitset_t nodes = { 0 };

	sres_file_read_bitset(&nodes, NULL, NODE_DIR "/has_cpu");
	sres_bitset_for_each (node, &nodes) {
		sres_bitset_t cpus = { 0 };

		sres_file_read_bitset(&cpus, NULL, NODE_DIR "/node%d/cpulist",
				      node);
		_add_snc_node(hardware, &cpus, &hardware->monitored);
		sres_vec_for_each (cache, &hardware->resources)
			if (sres_resource_is_l3(cache))
				_add_snc_node(hardware, &cpus, &cache->domains);
		sres_bitset_free(&cpus);
	}
	sres_bitset_free(&nodes);
}
