/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPUs there are, and which share a socket or a cache. */

#include "src/resctrl/node/topology.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "src/resctrl/base/file.h"

#define CPU_DIR "%s/sys/devices/system/cpu"
#define NODE_DIR "%s/sys/devices/system/node"
#define TOPOLOGY_DIR CPU_DIR "/cpu%d/topology"
#define CACHE_DIR CPU_DIR "/cpu%d/cache/index%d"

extern void sres_topology_read(const char *root, sres_hardware_t *hardware)
{
	sres_bitset_t seen = { 0 };

	sres_file_read_bitset(&hardware->cpus, NULL, CPU_DIR "/online", root);
	sres_bitset_for_each (cpu, &hardware->cpus) {
		sres_bitset_t *socket;

		if (sres_bitset_has(&seen, cpu))
			continue;
		socket = sres_vec_push(&hardware->sockets);
		if (sres_file_read_bitset(socket, NULL,
					  TOPOLOGY_DIR "/package_cpus_list",
					  root, cpu) &&
		    sres_file_read_bitset(socket, NULL,
					  TOPOLOGY_DIR "/core_siblings_list",
					  root, cpu))
			sres_bitset_or(socket, &hardware->cpus);
		sres_bitset_or(&seen, socket);
	}
	sres_bitset_free(&seen);
}

/* Returns the N of the CPU's cache/indexN that has that level, or -1. */
static int _find_cache_index(const char *root, int cpu, int level)
{
	uint64_t found;

	/* Try N = level first: that is right if L1 is split, as is usual. */
	if (!sres_file_read_u64(&found, 10, NULL, CACHE_DIR "/level", root, cpu,
				level) &&
	    (found == (uint64_t) level))
		return level;
	for (int index = 0; !sres_file_read_u64(
		     &found, 10, NULL, CACHE_DIR "/level", root, cpu, index);
	     index++)
		if (found == (uint64_t) level)
			return index;
	return -1;
}

/* The file holds "32768K". */
static uint64_t _cache_bytes(const char *root, int cpu, int index)
{
	char *text = sres_file_read(NULL, CACHE_DIR "/size", root, cpu, index);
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
static sres_domain_t *_add_cpu_to_domain(const char *root, int cpu, int level,
					 sres_domains_t *domains)
{
	int index = _find_cache_index(root, cpu, level), position;
	sres_domain_t *domain;
	uint64_t id;

	if ((index < 0) ||
	    sres_file_read_u64(&id, 10, NULL, CACHE_DIR "/id", root, cpu,
			       index) ||
	    (id > INT_MAX) ||
	    ((position = sres_domains_find(domains, (int) id)) < 0))
		return NULL;
	domain = &domains->at[position];
	sres_bitset_add(&domain->cpus, cpu);
	sres_file_read_bitset(&domain->cpus, NULL, CACHE_DIR "/shared_cpu_list",
			      root, cpu, index);
	if (!domain->bytes)
		domain->bytes = _cache_bytes(root, cpu, index);
	return domain;
}

extern void sres_topology_map(const char *root, const sres_bitset_t *cpus,
			      int level, sres_domains_t *domains)
{
	sres_bitset_t seen = { 0 };

	sres_bitset_for_each (cpu, cpus) {
		const sres_domain_t *mapped;

		if (sres_bitset_has(&seen, cpu))
			continue;
		if ((mapped = _add_cpu_to_domain(root, cpu, level, domains))) {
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

extern void sres_topology_find_snc(const char *root, sres_hardware_t *hardware)
{
	sres_bitset_t nodes = { 0 };

	sres_file_read_bitset(&nodes, NULL, NODE_DIR "/has_cpu", root);
	sres_bitset_for_each (node, &nodes) {
		sres_bitset_t cpus = { 0 };

		sres_file_read_bitset(&cpus, NULL, NODE_DIR "/node%d/cpulist",
				      root, node);
		_add_snc_node(hardware, &cpus, &hardware->monitored);
		sres_vec_for_each (cache, &hardware->resources)
			if (sres_resource_is_l3(cache))
				_add_snc_node(hardware, &cpus, &cache->domains);
		sres_bitset_free(&cpus);
	}
	sres_bitset_free(&nodes);
}
