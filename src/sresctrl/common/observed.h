/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a step would have got in observe mode, and whether it used more. */

#ifndef SRES_SRESCTRL_COMMON_OBSERVED_H
#define SRES_SRESCTRL_COMMON_OBSERVED_H

#include "src/sresctrl/common/table.h"

#define SRES_OBSERVED_COLUMNS \
	{ "used_more", "USED MORE", SRES_CELL_TEXT | SRES_CELL_OPTIONAL, \
	  "cache, bandwidth, both, no or unknown" }, \
		{ "would_get", "WOULD GET", \
		  SRES_CELL_TEXT | SRES_CELL_OPTIONAL | SRES_CELL_WRAPS, \
		  "its limits, if they are not enforced" }

/*
 * Fills those columns, unless there is no limit. given and domains are as in a
 * usage record. domain_bandwidth is 0 or SRES_UNKNOWN if it is not known.
 */
extern void sres_observed_put(json_object *row, json_object *given,
			      json_object *domains, uint64_t domain_bandwidth);

#endif
