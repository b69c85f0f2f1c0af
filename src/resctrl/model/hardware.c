/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node's resctrl offers: resources, their domains, and monitors. */

#include "src/resctrl/model/hardware.h"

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

/* Without the members that sres_hardware_finish() sets. */
const sres_field_t sres_hardware_fields[] = {
	SRES_VEC_FIELD(sres_hardware_t, resources, STRUCT,
		       .fields = resource_fields),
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

extern void sres_hardware_finish(sres_hardware_t *hardware)
{
	int closids = 0;

	hardware->slots = 0;
	sres_vec_for_each (resource, &hardware->resources) {
		int usable = resource->num_closids - resource->io_alloc;

		resource->first_slot = hardware->slots;
		hardware->slots += resource->domains.count;
		/* A group has one id for all resources, used or not. */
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
