/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order of moves that closes the gaps between reservations. */

#ifndef SRES_PLAN_PACKING_H
#define SRES_PLAN_PACKING_H

#include "src/resctrl/plan/layout.h"

typedef struct {
	uint64_t from; /* 0 for no move */
	uint64_t to; /* no other reservation has any of these */
} sres_packing_move_t;

/*
 * The first of the fewest moves after which the masks lie side by side at the
 * start of the reservable ways. The masks must not overlap; this sorts them.
 */
extern sres_packing_move_t
sres_packing_next(const sres_reservable_t *reservable, uint64_t *masks,
		  size_t count);

#endif
