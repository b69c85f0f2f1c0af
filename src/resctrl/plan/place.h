/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the control group of a claim. */

#ifndef SRES_PLAN_PLACE_H
#define SRES_PLAN_PLACE_H

#include "src/resctrl/plan/board.h"

/*
 * Sets the claim's control group, or gives false if none can hold it. The board
 * is stale afterwards.
 */
extern bool sres_place(sres_board_t *board, const sres_job_t *job,
		       sres_claim_t *claim);

/* Whether a group has, or can be given, values within a tenant's limits. */
extern bool sres_place_holds(const sres_board_t *board, const sres_seat_t *seat,
			     const sres_tenant_t *tenant);

/* Whether one more monitoring group may be made in a control group. */
extern bool sres_place_has_monitor(const sres_board_t *board,
				   const char *control);

#endif
