/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the control group of a claim. */

#ifndef SRES_PLAN_CHOOSE_GROUP_H
#define SRES_PLAN_CHOOSE_GROUP_H

#include "src/resctrl/plan/layout.h"

/*
 * Sets the claim's control group, or gives false if none can hold it. The
 * layout is stale afterwards.
 */
extern bool sres_choose_group(sres_layout_t *layout, const sres_job_t *job,
			      sres_claim_t *claim);

/* Whether a group has, or can be given, values within a member's limits. */
extern bool sres_group_can_hold(const sres_layout_t *layout,
				const sres_planned_group_t *planned,
				const sres_member_t *member);

#endif
