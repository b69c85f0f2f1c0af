/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm host lists, for the plugins and the command. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_HOSTS_H
#define SRES_PLUGINS_TASK_RESCTRL_HOSTS_H

#include <slurm/slurm.h>

#include "src/resctrl/util/text.h"

/* An sres_in_hosts_t. A list that Slurm cannot read has no node. */
static inline bool sres_in_hosts(const char *hostlist, const char *node)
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

/* For a name from slurm_hostlist_shift(). */
static inline void sres_host_free(char *node)
{
#ifdef SRES_HAVE_XFREE_PTR
	slurm_xfree_ptr(node);
#else
	free(node);
#endif
}

static inline void sres_hosts_expand(const char *hostlist, sres_names_t *nodes)
{
	struct hostlist *hosts = slurm_hostlist_create(hostlist);
	char *node;

	if (!hosts)
		return;
	while ((node = slurm_hostlist_shift(hosts))) {
		*sres_vec_push(nodes) = sres_strdup(node);
		sres_host_free(node);
	}
	slurm_hostlist_destroy(hosts);
}

#endif
