/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The picture of each cache's ways in sresctrl status. */

#ifndef SRES_SRESCTRL_STATUS_WAYS_H
#define SRES_SRESCTRL_STATUS_WAYS_H

#include "src/sresctrl/common/snapshot.h"
#include "src/sresctrl/common/table.h"

extern const sres_table_t sres_ways_table;

/* For each L3 domain, adds a row for each group that uses it. */
extern void sres_status_ways(const sres_snapshot_t *snapshot,
			     json_object *rows);

#endif
