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
		resource->first_slot = hardware->slots;
		hardware->slots += resource->domains.count;
		/* A group has one id for all resources, used or not. */
		if (resource->num_closids &&
		    (!closids || (resource->num_closids < closids)))
			closids = resource->num_closids;
	}
	hardware->control_groups = closids ? (closids - 1) : 0;
}

extern bool sres_resource_is_l3(const sres_resource_t *resource)
{
	return (resource->kind == SRES_RESOURCE_CACHE) &&
	       (resource->level == 3);
}

extern int sres_domains_find(const sres_domains_t *domains, int id)
{
	for (size_t i = 0; i < domains->count; i++)
		if (domains->at[i].id == id)
			return (int) i;
	return -1;
}
