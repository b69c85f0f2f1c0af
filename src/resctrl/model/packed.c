/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hardware and a job as flat bytes. */

#include "src/resctrl/model/packed.h"

/* A plain member needs nothing here, but a pointer must be followed. */
#define KNOWN_SIZE(type, bytes) \
	_Static_assert( \
		(sizeof(void *) != 8) || (sizeof(type) == (bytes)), #type \
		" has changed: pack any new pointer, then put its size here")

KNOWN_SIZE(sres_domain_t, 32);
KNOWN_SIZE(sres_resource_t, 120);
KNOWN_SIZE(sres_hardware_t, 104);
KNOWN_SIZE(sres_notice_t, 16);
KNOWN_SIZE(sres_class_t, 96);
KNOWN_SIZE(sres_claim_t, 240);
KNOWN_SIZE(sres_job_t, 40);

extern char *sres_packed_layout(void)
{
	return sres_format("%s %d %zu %zu %zu", SRES_RELEASE,
			   SRES_PACKED_FORMAT, sizeof(sres_hardware_t),
			   sizeof(sres_resource_t), sizeof(sres_claim_t));
}

static void _pack_domains(sres_pack_t *pack, sres_domains_t *domains)
{
	sres_pack_vec(pack, domains);
	sres_vec_for_each (domain, domains)
		sres_pack_bitset(pack, &domain->cpus);
}

extern void sres_pack_hardware(sres_pack_t *pack, sres_hardware_t *hardware)
{
	sres_pack_bytes(pack, hardware, sizeof(*hardware));
	sres_pack_vec(pack, &hardware->resources);
	sres_vec_for_each (resource, &hardware->resources)
		_pack_domains(pack, &resource->domains);
	sres_pack_names(pack, &hardware->events);
	_pack_domains(pack, &hardware->monitored);
	sres_pack_bitset(pack, &hardware->cpus);
	sres_pack_vec(pack, &hardware->sockets);
	sres_vec_for_each (socket, &hardware->sockets)
		sres_pack_bitset(pack, socket);
}

static void _pack_claim(sres_pack_t *pack, sres_claim_t *claim)
{
	sres_pack_bitset(pack, &claim->cpus);
	sres_pack_text(pack, &claim->steps);
	sres_pack_text(pack, &claim->control);
	sres_pack_vec(pack, &claim->reserved);
	sres_pack_vec(pack, &claim->notices);
	sres_vec_for_each (notice, &claim->notices)
		sres_pack_text(pack, &notice->text);
	sres_pack_text(pack, &claim->class.name);
	sres_pack_text(pack, &claim->class.schemata);
	sres_pack_names(pack, &claim->class.only_on_sockets_with);
	sres_pack_text(pack, &claim->class.directory);
	sres_pack_bitset(pack, &claim->gpu_cpus);
}

extern void sres_pack_job(sres_pack_t *pack, sres_job_t *job)
{
	sres_pack_bytes(pack, job, sizeof(*job));
	if (pack->reading)
		job->borrowed = pack->in_place;
	sres_pack_text(pack, &job->node);
	sres_pack_text(pack, &job->qos);
	sres_pack_vec(pack, &job->claims);
	sres_vec_for_each (claim, &job->claims)
		_pack_claim(pack, claim);
}
