/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node's resctrl offers: resources, their domains, and monitors. */

#include "src/resctrl/model/hardware.h"

static void _free_domains(sres_domains_t *domains)
{
	sres_vec_for_each (domain, domains)
		sres_bitset_free(&domain->cpus);
	sres_vec_free(domains);
}

extern void sres_hardware_free(sres_hardware_t *hardware)
{
	sres_vec_for_each (resource, &hardware->resources)
		_free_domains(&resource->domains);
	sres_vec_free(&hardware->resources);
	sres_names_free(&hardware->events);
	_free_domains(&hardware->monitored);
	sres_bitset_free(&hardware->cpus);
	sres_vec_for_each (socket, &hardware->sockets)
		sres_bitset_free(socket);
	sres_vec_free(&hardware->sockets);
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
