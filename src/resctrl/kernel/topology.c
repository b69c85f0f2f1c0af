/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPUs there are, and which share a socket, a cache or their memory. */

#include "src/resctrl/kernel/hardware.h"

#include <limits.h>
#include <string.h>

#include "src/resctrl/util/file.h"
#include "src/resctrl/util/units.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define NODE_DIR "/sys/devices/system/node"
#define TOPOLOGY_DIR CPU_DIR "/cpu%d/topology"
#define CACHE_DIR CPU_DIR "/cpu%d/cache/index%d"

extern sres_processor_t sres_topology_processor(void)
{
	char *text = sres_file_read(NULL, "/proc/cpuinfo");
	sres_processor_t processor = { 0 };

	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
		const char *key = sres_trim(strsep(&line, ":"));

		if (line && sres_equal(key, "cpu family"))
			sres_parse_u64(sres_trim(line), 10, &processor.family);
		else if (line && sres_equal(key, "model"))
			sres_parse_u64(sres_trim(line), 10, &processor.model);
	}
	free(text);
	return processor;
}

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

/* Memory domains. */

/* What AMD's firmware reports between "L3 as NUMA" nodes of the same memory. */
#define SAME_MEMORY_DISTANCE 11

/* Returns SRES_UNKNOWN if the kernel does not say. */
static uint64_t _distance(int from, int to)
{
	char *text = sres_file_read(NULL, NODE_DIR "/node%d/distance", from);
	uint64_t distance = SRES_UNKNOWN;
	sres_names_t distances = { 0 };
	sres_bitset_t online = { 0 };
	size_t place = 0;

	/* The file has a number for each online node. */
	sres_names_split(&distances, text, " ");
	sres_file_read_bitset(&online, NULL, NODE_DIR "/online");
	sres_bitset_for_each (node, &online)
		if ((place++ < distances.count) && (node == to))
			sres_parse_u64(distances.at[place - 1], 10, &distance);
	sres_names_free(&distances);
	sres_bitset_free(&online);
	free(text);
	return distance;
}

static bool _in_same_socket(const sres_hardware_t *hardware,
			    const sres_domain_t *a, const sres_domain_t *b)
{
	sres_vec_for_each (socket, &hardware->sockets)
		if (sres_bitset_overlap(socket, &a->cpus) &&
		    sres_bitset_overlap(socket, &b->cpus))
			return true;
	return false;
}

/* Gives the CPUs of the domain at that index to another, and removes it. */
static void _merge(sres_domains_t *domains, size_t index, sres_domain_t *into)
{
	sres_bitset_or(&into->cpus, &domains->at[index].cpus);
	sres_bitset_free(&domains->at[index].cpus);
	sres_vec_remove(domains, index);
}

/* The CPUs of a node without memory use that of the nearest node with some. */
static void _merge_nodes_without_memory(sres_hardware_t *hardware)
{
	sres_domains_t *nodes = &hardware->memory_domains;
	sres_bitset_t with_memory = { 0 };

	sres_file_read_bitset(&with_memory, NULL, NODE_DIR "/has_memory");
	for (size_t i = nodes->count; i--;) {
		uint64_t least = SRES_UNKNOWN;
		sres_domain_t *nearest = NULL;

		if (sres_bitset_has(&with_memory, nodes->at[i].id))
			continue;
		sres_vec_for_each (other, nodes) {
			uint64_t distance =
				sres_bitset_has(&with_memory, other->id) ?
					_distance(nodes->at[i].id, other->id) :
					SRES_UNKNOWN;

			if (distance < least) {
				least = distance;
				nearest = other;
			}
		}
		if (nearest)
			_merge(nodes, i, nearest);
	}
	sres_bitset_free(&with_memory);
}

static bool _each_node_is_one_l3(const sres_hardware_t *hardware)
{
	size_t found = 0;

	sres_vec_for_each (node, &hardware->memory_domains)
		sres_vec_for_each (l3, sres_l3_domains(hardware))
			found += sres_bitset_equal(&node->cpus, &l3->cpus);
	return found == hardware->memory_domains.count;
}

/* Whether the counters of one L3 cannot tell the two nodes apart. */
static bool _counted_together(const sres_hardware_t *hardware,
			      const sres_domain_t *a, const sres_domain_t *b)
{
	sres_vec_for_each (l3, &hardware->monitored)
		if (!l3->snc_nodes.count && !hardware->counts_at_controllers &&
		    sres_bitset_overlap(&l3->cpus, &a->cpus) &&
		    sres_bitset_overlap(&l3->cpus, &b->cpus))
			return true;
	return false;
}

/*
 * AMD's "L3 as NUMA" makes a node of each L3, while their memory stays
 * interleaved. Without distances, that is taken to be over the socket.
 */
static bool _interleaved(const sres_hardware_t *hardware,
			 const sres_domain_t *a, const sres_domain_t *b)
{
	uint64_t distance = _distance(a->id, b->id);

	return _in_same_socket(hardware, a, b) &&
	       ((distance <= SAME_MEMORY_DISTANCE) ||
		(distance == SRES_UNKNOWN));
}

extern void sres_topology_find_memory(sres_hardware_t *hardware)
{
	sres_domains_t *domains = &hardware->memory_domains;
	sres_bitset_t nodes = { 0 };
	bool l3_as_numa;

	sres_file_read_bitset(&nodes, NULL, NODE_DIR "/has_cpu");
	sres_bitset_for_each (node, &nodes) {
		sres_domain_t *domain = sres_vec_push(domains);

		domain->id = node;
		sres_file_read_bitset(&domain->cpus, NULL,
				      NODE_DIR "/node%d/cpulist", node);
	}
	for (size_t i = 0;
	     sres_bitset_empty(&nodes) && (i < hardware->sockets.count); i++) {
		sres_domain_t *domain = sres_vec_push(domains);

		domain->id = (int) i;
		sres_bitset_or(&domain->cpus, &hardware->sockets.at[i]);
	}
	sres_bitset_free(&nodes);

	l3_as_numa = hardware->links_saturate && _each_node_is_one_l3(hardware);
	_merge_nodes_without_memory(hardware);
	for (size_t i = domains->count; i-- > 1;) {
		for (sres_domain_t *other = domains->at;
		     other < &domains->at[i]; other++) {
			if (_counted_together(hardware, other,
					      &domains->at[i]) ||
			    (l3_as_numa &&
			     _interleaved(hardware, other, &domains->at[i]))) {
				_merge(domains, i, other);
				break;
			}
		}
	}
}
