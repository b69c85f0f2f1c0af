/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's caches and CPUs, and what resctrl offers for them. */

#ifndef SRES_KERNEL_HARDWARE_H
#define SRES_KERNEL_HARDWARE_H

#include <stdbool.h>
#include <stdint.h>

#include "src/resctrl/util/bitset.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/fields.h"

/* What a node's resctrl offers: resources, their domains, and monitors. */

#define SRES_RESOURCE_NAME_SIZE 24

typedef enum {
	SRES_RESOURCE_CACHE, /* a mask of ways: L3, L2, and their CDP halves */
	SRES_RESOURCE_BANDWIDTH, /* MB and SMBA */
	SRES_RESOURCE_OTHER, /* a number that only raw schemata can set */
	SRES_RESOURCE_HARD_LIMIT, /* MB_HLIM: 1 makes MPAM's MB always hold */
} sres_resource_kind_t;

typedef enum {
	SRES_BANDWIDTH_PERCENT, /* Intel and Arm */
	SRES_BANDWIDTH_EIGHTH_GBPS, /* AMD */
	SRES_BANDWIDTH_MIBPS, /* mounted with mba_MBps */
} sres_bandwidth_unit_t;

typedef struct {
	int id; /* the kernel's; ids have gaps */
	sres_bitset_t cpus; /* that can use it; all of them where unknown */
	uint64_t bytes; /* of a cache; 0 if unknown */
	/*
	 * With sub-NUMA clustering, the CPUs of each node. A node has an equal
	 * part of every way, and its memory is cached only there.
	 */
	SRES_VEC(sres_bitset_t) snc_nodes;

} sres_domain_t;

typedef SRES_VEC(sres_domain_t) sres_domains_t;

/* The kernel's ids of domains, ascending. A bitset may not hold them. */
typedef SRES_VEC(int) sres_domain_ids_t;

/* One line of a schemata file. */
typedef struct {
	char name[SRES_RESOURCE_NAME_SIZE];
	sres_resource_kind_t kind;
	int num_closids;
	sres_domains_t domains;
	size_t first_slot; /* of its domains, in a schemata */

	/* Caches */
	int level;
	uint64_t full_mask;
	uint64_t io_mask; /* ways that devices fill too */
	bool io_alloc; /* they are given io_mask, and a control group's id */
	int min_ways;
	bool sparse; /* a mask may have gaps */

	/* Bandwidth */
	sres_bandwidth_unit_t unit;
	uint64_t min_value;
	uint64_t max_value;
	uint64_t granularity;
} sres_resource_t;

/*
 * Where traffic is counted: the CPUs that one L3 and one memory domain have in
 * common, or on some Arm processors a memory controller.
 */
typedef struct {
	int l3; /* the id of its domain among the monitored */
	int memory; /* the id of its memory domain; -1 for memory without CPUs
		     */
	sres_bitset_t cpus; /* whose traffic can be counted here */
	char directory[48]; /* with its counters, below mon_data */
} sres_cell_t;

/* One resource in one domain: a schemata has a value for each slot. */
typedef struct sres_slot {
	int number; /* its place in a schemata */
	const sres_resource_t *resource;
	const sres_domain_t *domain;
	size_t index; /* of the domain, among those of the resource */
	/* Under CDP, the first half of an L3 leads to the second. Else NULL. */
	const struct sres_slot *next_half;
} sres_slot_t;

typedef SRES_VEC(sres_slot_t) sres_slots_t;

/* Declares half as a slot of L3, and under CDP as its other half too. */
#define sres_for_each_half(half, slot) \
	for (const sres_slot_t *(half) = (slot); (half); \
	     (half) = (half)->next_half)

/* All zeros is a node without resctrl. */
typedef struct {
	SRES_VEC(sres_resource_t) resources;
	sres_slots_t slots; /* all, by number */
	sres_slots_t l3; /* of L3; under CDP, of its first half */
	sres_slots_t l3_halves; /* of L3; under CDP, of both halves */
	sres_slots_t mb; /* of MB */
	int control_groups; /* how many fit beside the root */
	bool unmounted; /* the kernel has resctrl, but it shows nothing here */

	/* Bandwidth is a budget of the group, not a throttle on each core. */
	bool group_is_budget;
	bool soft_ceilings; /* they may hold only while memory is contended */

	int num_rmids; /* 0 without monitoring */
	int monitors_per_group; /* MPAM; -1 where RMIDs are one pool */
	sres_names_t events; /* llc_occupancy, mbm_total_bytes, ... */
	sres_domains_t monitored; /* the L3 domains in mon_data */
	SRES_VEC(sres_cell_t) cells;
	int counter_pool; /* the most groups that are counted truly, or 0 */
	bool assigns_counters; /* traffic is counted only where a group asks */
	bool counters_scarce; /* too few of those for the root and one step */
	bool counts_at_controllers; /* where the memory is, not the CPU */
	bool remote_unknown; /* total less local is not the remote traffic */
	bool lacks_write_backs; /* the total leaves them out */
	bool counters_wrong; /* the kernel cannot count under SNC */

	sres_bitset_t cpus; /* online */
	SRES_VEC(sres_bitset_t) sockets; /* the CPUs of each */
	/* The CPUs that share memory controllers; the id is a NUMA node's. */
	sres_domains_t memory_domains;
	bool links_saturate; /* each L3 has a link to memory, as on AMD */
	char *stamp; /* text that changes with a remount, or the online CPUs */
} sres_hardware_t;

extern const sres_field_t sres_hardware_fields[];

extern void sres_hardware_free(sres_hardware_t *hardware);

/* By schemata name, or NULL. */
extern const sres_resource_t *
sres_hardware_find(const sres_hardware_t *hardware, const char *name);

/* L3, or under CDP one of its halves; NULL if its ways cannot be divided. */
extern const sres_resource_t *sres_hardware_l3(const sres_hardware_t *hardware);

/* MB, or NULL. */
extern const sres_resource_t *sres_hardware_mb(const sres_hardware_t *hardware);

/* Whether a ceiling is a percentage by which each core is slowed: Intel. */
static inline bool
sres_hardware_throttles_cores(const sres_hardware_t *hardware)
{
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	return mb && (mb->unit == SRES_BANDWIDTH_PERCENT) &&
	       !hardware->group_is_budget;
}

/* The last-level caches, from whichever resource or counter shows them. */
extern const sres_domains_t *sres_l3_domains(const sres_hardware_t *hardware);

/* Sets the slots and control_groups, once the resources are there. */
extern void sres_hardware_finish(sres_hardware_t *hardware);

extern bool sres_resource_is_l3(const sres_resource_t *resource);

/* Whether we do not know what its values mean. Only a class can set those. */
static inline bool sres_resource_is_unknown(const sres_resource_t *resource)
{
	return (resource->kind == SRES_RESOURCE_OTHER) ||
	       ((resource->kind == SRES_RESOURCE_CACHE) && !resource->level);
}

/* The fewest ways that a group of ours gets. */
static inline int sres_cache_min_ways(const sres_resource_t *cache)
{
	return SRES_MAX(cache->min_ways, 1);
}

/* Whether any ways at all make a mask, adjacent or not. */
static inline bool sres_cache_allows_gaps(const sres_resource_t *cache)
{
	return cache->sparse && (cache->min_ways <= 1);
}

/* How many groups of any kind there may be, with true counts. */
static inline int sres_hardware_monitoring_ids(const sres_hardware_t *hardware)
{
	return hardware->counter_pool ?
		       SRES_MIN(hardware->counter_pool, hardware->num_rmids) :
		       hardware->num_rmids;
}

/* Whether traffic from these CPUs, or with NULL from any, is counted there. */
static inline bool sres_domain_counts(const sres_hardware_t *hardware,
				      const sres_domain_t *domain,
				      const sres_bitset_t *cpus)
{
	return !cpus || hardware->counts_at_controllers ||
	       sres_bitset_overlap(cpus, &domain->cpus);
}

static inline bool sres_cache_has_snc(const sres_resource_t *cache)
{
	return cache->domains.at->snc_nodes.count;
}

/*
 * The domain with the size that it has for these CPUs, which may be NULL. The
 * result borrows the domain's sets.
 */
extern sres_domain_t sres_domain_for_cpus(const sres_domain_t *domain,
					  const sres_bitset_t *cpus);

/* Adds the CPUs that have the same part of the cache as some of these. */
extern void sres_domain_near_cpus(const sres_domain_t *domain,
				  const sres_bitset_t *cpus,
				  sres_bitset_t *near);

/* Whether SNC gives them different parts of the cache. */
extern bool sres_domain_separates(const sres_domain_t *domain,
				  const sres_bitset_t *a,
				  const sres_bitset_t *b);

/* The index of the domain with that id, or -1. */
extern int sres_domains_find(const sres_domains_t *domains, int id);

extern void sres_domain_ids_add(sres_domain_ids_t *ids, int id);
extern bool sres_domain_ids_have(const sres_domain_ids_t *ids, int id);

/* Returns text like "0-2,4". The caller frees it. */
extern char *sres_domain_ids_format(const sres_domain_ids_t *ids);

/* Masks of cache ways. */

static inline int sres_ways_count(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

/* Returns the adjacent ways that begin at the lowest way of the mask. */
static inline uint64_t sres_ways_low_run(uint64_t mask)
{
	return mask & ~(mask + (mask & -mask));
}

static inline bool sres_ways_contiguous(uint64_t mask)
{
	return sres_ways_low_run(mask) == mask;
}

/* Returns the lowest count ways of a mask, or all if it has fewer. */
static inline uint64_t sres_ways_lowest(uint64_t mask, int count)
{
	uint64_t rest = mask;

	for (; rest && (count > 0); count--)
		rest &= rest - 1;
	return mask & ~rest;
}

static inline uint64_t sres_ways_highest(uint64_t mask, int count)
{
	return mask & ~sres_ways_lowest(mask, sres_ways_count(mask) - count);
}

static inline uint64_t sres_ways_from_end(uint64_t mask, int count, bool low)
{
	return low ? sres_ways_lowest(mask, count) :
		     sres_ways_highest(mask, count);
}

/* Whether a group's ways are reserved, going by the kernel's masks alone. */
static inline bool sres_ways_look_private(uint64_t mask, uint64_t root_mask)
{
	return mask && !(mask & root_mask);
}

static inline uint64_t sres_ways_high_run(uint64_t mask)
{
	while (!sres_ways_contiguous(mask))
		mask &= ~sres_ways_low_run(mask);
	return mask;
}

/* Returns the mask with its gaps filled. */
static inline uint64_t sres_ways_span(uint64_t mask)
{
	return mask | (sres_ways_highest(mask, 1) - sres_ways_lowest(mask, 1));
}

static inline uint64_t sres_ways_longest_run(uint64_t mask)
{
	uint64_t best = 0;

	for (uint64_t run; (run = sres_ways_low_run(mask)); mask &= ~run)
		if (sres_ways_count(run) > sres_ways_count(best))
			best = run;
	return best;
}

/* Which CPUs there are, and which share a socket or a cache. */

/* An x86 processor, as /proc/cpuinfo numbers it. All zeros if it is none. */
typedef struct {
	uint64_t family;
	uint64_t model;
} sres_processor_t;

extern sres_processor_t sres_topology_processor(void);

/* Sets the online CPUs and the sockets; both stay empty without sysfs. */
extern void sres_topology_read(sres_hardware_t *hardware);

/*
 * Sets the CPUs of each domain of a cache level, and its size if that is still
 * unknown. If the domain of any CPU is not found, every domain gets all CPUs.
 */
extern void sres_topology_map(const sres_bitset_t *cpus, int level,
			      sres_domains_t *domains);

/* Gives each L3 domain the NUMA nodes that divide it, if there are several. */
extern void sres_topology_find_snc(sres_hardware_t *hardware);

/* Sets the memory domains, once the L3 domains are known. */
extern void sres_topology_find_memory(sres_hardware_t *hardware);

/* Reading what the mounted resctrl offers. */

/*
 * Fills the hardware from info/, the root's schemata and the CPU topology.
 * If resctrl is not mounted, only its CPUs, sockets and memory are set.
 */
extern int sres_hardware_read(sres_hardware_t *hardware, sres_error_t *err);

/*
 * Reads the hardware again and returns 1 if it is all zeros, if resctrl was
 * remounted, or if the online CPUs changed. Returns 0 if it is up to date.
 */
extern int sres_hardware_refresh(sres_hardware_t *hardware, sres_error_t *err);

#endif
