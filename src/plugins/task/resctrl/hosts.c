/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm host lists, for the plugin and the command. */

#include "src/plugins/task/resctrl/hosts.h"

#include <slurm/slurm.h>

extern bool sres_in_hosts(const char *hostlist, const char *node)
{
	/* hostlist_t is a pointer up to 23.02, and then the struct. */
	struct hostlist *hosts = slurm_hostlist_create(hostlist);
	bool found;

	if (!hosts)
		return false;
	found = (slurm_hostlist_find(hosts, node) >= 0);
	slurm_hostlist_destroy(hosts);
	return found;
}

extern void sres_hosts_expand(const char *hostlist, sres_names_t *nodes)
{
	struct hostlist *hosts = slurm_hostlist_create(hostlist);
	char *node;

	if (!hosts)
		return;
	while ((node = slurm_hostlist_shift(hosts)))
		*sres_vec_push(nodes) = node;
	slurm_hostlist_destroy(hosts);
}
