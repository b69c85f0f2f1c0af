/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm host lists, for the plugin and the command. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_HOSTS_H
#define SRES_PLUGINS_TASK_RESCTRL_HOSTS_H

#include "src/resctrl/util/text.h"

/* An sres_in_hosts_t. A list that Slurm cannot read has no node. */
extern bool sres_in_hosts(const char *hostlist, const char *node);

extern void sres_hosts_expand(const char *hostlist, sres_names_t *nodes);

#endif
