/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters that drivers keep under names of their own. */

#ifndef SRES_NODE_INFINIBAND_DRIVERS_H
#define SRES_NODE_INFINIBAND_DRIVERS_H

#include "src/resctrl/node/infiniband.h"

/* Adds a directory's files, for the counters that the port has none for yet. */
extern void sres_ib_add_sources(sres_ib_port_t *port, const char *directory);

#endif
