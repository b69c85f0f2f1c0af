/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's caches and CPUs, and the resources that resctrl has for them. */

#include "src/resctrl/kernel/hardware.h"

/* What a node's resctrl offers: resources, their domains, and monitors. */

static const char *const kinds[] = {
	[SRES_RESOURCE_CACHE] = "cache",
	[SRES_RESOURCE_BANDWIDTH] = "bandwidth",
	[SRES_RESOURCE_OTHER] = "other",
	[SRES_RESOURCE_HARD_LIMIT] = "hard_limit",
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

static const sres_field_t cell_fields[] = {
	SRES_FIELD(sres_cell_t, l3, UNSIGNED),
	SRES_FIELD(sres_cell_t, memory, INT),
	SRES_FIELD(sres_cell_t, cpus, BITSET),
	SRES_FIELD(sres_cell_t, directory, CHARS),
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
	SRES_FIELD(sres_hardware_t, soft_ceilings, BOOL),
	SRES_FIELD(sres_hardware_t, num_rmids, UNSIGNED),
	SRES_FIELD(sres_hardware_t, monitors_per_group, INT),
	SRES_FIELD(sres_hardware_t, events, WORDS),
	SRES_VEC_FIELD(sres_hardware_t, monitored, STRUCT,
		       .fields = domain_fields),
	SRES_VEC_FIELD(sres_hardware_t, cells, STRUCT, .fields = cell_fields),
	SRES_FIELD(sres_hardware_t, counter_pool, UNSIGNED),
	SRES_FIELD(sres_hardware_t, assigns_counters, BOOL),
	SRES_FIELD(sres_hardware_t, counters_scarce, BOOL),
	SRES_FIELD(sres_hardware_t, counts_at_controllers, BOOL),
	SRES_FIELD(sres_hardware_t, remote_unknown, BOOL),
	SRES_FIELD(sres_hardware_t, lacks_write_backs, BOOL),
	SRES_FIELD(sres_hardware_t, counters_wrong, BOOL),
	SRES_FIELD(sres_hardware_t, cpus, BITSET),
	SRES_VEC_FIELD(sres_hardware_t, sockets, BITSET),
	SRES_VEC_FIELD(sres_hardware_t, memory_domains, STRUCT,
		       .fields = domain_fields),
	SRES_FIELD(sres_hardware_t, links_saturate, BOOL),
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

extern const sres_domains_t *sres_l3_domains(const sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	if (l3)
		return &l3->domains;
	return (mb && !hardware->monitored.count) ? &mb->domains :
						    &hardware->monitored;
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
		if (l3 && (slot->resource == l3))
			*sres_vec_push(&hardware->l3) = *slot;
		if (sres_resource_is_l3(slot->resource))
			*sres_vec_push(&hardware->l3_halves) = *slot;
		if (mb && (slot->resource == mb))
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
