/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPUs there are, and which share a socket or a cache. */

#ifndef SRES_NODE_TOPOLOGY_H
#define SRES_NODE_TOPOLOGY_H

#include "src/resctrl/model/hardware.h"

/* Sets the online CPUs and the sockets; both stay empty without sysfs. */
extern void sres_topology_read(const char *root, sres_hardware_t *hardware);

/*
 * Sets the CPUs of each domain of a cache level, and its size if that is still
 * unknown. If the domain of any CPU is not found, every domain gets all CPUs.
 */
extern void sres_topology_map(const char *root, const sres_bitset_t *cpus,
			      int level, sres_domains_t *domains);

/* Gives each L3 domain the NUMA nodes that divide it, if there are several. */
extern void sres_topology_find_snc(const char *root, sres_hardware_t *hardware);

#endif
