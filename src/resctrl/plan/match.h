/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether claims can be in the same control group. */

#ifndef SRES_PLAN_MATCH_H
#define SRES_PLAN_MATCH_H

#include "src/resctrl/plan/member.h"

/* From the best to the worst. */
typedef enum {
	SRES_MATCH_SAME, /* they need the same values, also after later plans */
	SRES_MATCH_SUM, /* the same, but they would share the sum of "fair" */
	SRES_MATCH_NONE,
} sres_match_t;

extern sres_match_t sres_match(const sres_layout_t *layout,
			       const sres_member_t *a, const sres_member_t *b);

/* The same for two of which only the "fair" ceilings may differ. */
extern sres_match_t sres_match_shares(const sres_layout_t *layout,
				      const sres_member_t *a,
				      const sres_member_t *b);

/* Whether its tasks are in the domains of its CPUs, and nowhere else. */
extern bool sres_member_stays_put(const sres_layout_t *layout,
				  const sres_member_t *member);

/* Whether no plan can change the group's values. */
extern bool sres_group_is_fixed(const sres_planned_group_t *planned);

/* Whether a group has, or can be given, values within a member's limits. */
extern bool sres_group_fits_limits(const sres_layout_t *layout,
				   const sres_planned_group_t *planned,
				   const sres_member_t *member);

#endif
