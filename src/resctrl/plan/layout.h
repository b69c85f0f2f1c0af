/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a host: which claims are in which group, and the free ways. */

#ifndef SRES_PLAN_LAYOUT_H
#define SRES_PLAN_LAYOUT_H

#include "src/resctrl/plan/state.h"

/* A class, resolved for this hardware and the jobs that are here now. */
typedef struct {
	const sres_class_t *class;
	uint64_t *raw; /* the values of its schemata, or NULL */
	bool has_bandwidth; /* one of its ceilings is on bandwidth */
	sres_bitset_t active; /* CPUs where only_on_sockets_with is met */

	/* For each slot, if it is pooled */
	uint64_t *pool_reserved; /* by the class and by its jobs */
	const sres_claim_t **pool_claims; /* with the class's ways, or NULL */
} sres_resolved_class_t;

/* What a control group is for: a claim, or a class in its standing group. */
typedef struct {
	const sres_settings_t *settings;
	const sres_job_t *job; /* NULL for a class */
	const sres_claim_t *claim; /* NULL for a class */
	const sres_resolved_class_t *resolved; /* NULL if no class limits it */
	bool confined; /* its tasks cannot leave the claim's CPUs */
	bool lifted; /* its limits are not in force */
} sres_member_t;

/* A control group that should exist. */
typedef struct {
	char *name;
	const sres_group_t *kernel; /* NULL if the kernel lacks it */
	bool usable; /* the kernel has it, or there is an id for it */
	bool standing; /* then its first member is its class */
	SRES_VEC(sres_member_t) members;
	/* For each slot, the ways of its "fair" ceilings or 0. May be NULL. */
	uint64_t *fair_ways;
} sres_planned_group_t;

/* The ways of an L3 domain that reservations are taken from. */
typedef struct {
	uint64_t ways;
	bool from_low; /* the first lies at their low end, not the high one */
	int beside; /* how many ways the root would keep without any of them */
} sres_reservable_t;

typedef enum {
	SRES_VIEW_ACTUAL, /* what the kernel is to have */
	SRES_VIEW_ENFORCED, /* as if no limit were lifted */
	SRES_VIEW_OBSERVED, /* and as if observed claims held their ways */
} sres_view_t;

typedef struct {
	const sres_state_t *state;
	const sres_hardware_t *hardware;
	sres_view_t view;
	/* The root first, then the standing groups */
	SRES_VEC(sres_planned_group_t) groups;
	SRES_VEC(sres_resolved_class_t *) classes;
	int spare_ids; /* how many more control groups can be made */

	/* For each slot */
	uint64_t *base; /* the root's value when nothing is reserved */
	uint64_t *reserved; /* ways that are private to somebody */
	uint64_t *extra; /* those among them that are held only for a move */
	uint64_t *foreign; /* ways of others' exclusive groups */
	uint64_t *shared; /* the value that the root should have */

	sres_reservable_t *reservable; /* for each L3 domain */
} sres_layout_t;

/* It points into the state, and so lasts only while that is unchanged. */
extern void sres_layout_build(sres_layout_t *layout, const sres_state_t *state,
			      sres_view_t view);
extern void sres_layout_free(sres_layout_t *layout);

extern sres_member_t sres_layout_member(sres_layout_t *layout,
					const sres_job_t *job,
					const sres_claim_t *claim);
extern sres_planned_group_t *sres_layout_group(const sres_layout_t *layout,
					       const char *name);

/* That of the member's class, or NULL. */
extern const sres_planned_group_t *
sres_layout_standing_group(const sres_layout_t *layout,
			   const sres_member_t *member);

/* Whether we made a group of the kernel, or have been told to manage it. */
extern bool sres_layout_owns(const sres_layout_t *layout,
			     const sres_group_t *group);

/* Whether a group of ours is no longer needed, and may be removed. */
extern bool sres_layout_removes(const sres_layout_t *layout,
				const sres_group_t *group);

/* In reservable.c */

/* Sets reservable and shared, once the other arrays are there. */
extern void sres_layout_divide(sres_layout_t *layout);

/* How many of the ways can be reserved, if so many must stay shared. */
extern int sres_reservable_count(const sres_reservable_t *reservable,
				 int min_shared);

/* The I/O ways of a cache; none where that would be all of them. */
extern uint64_t sres_layout_io_ways(const sres_resource_t *cache);

/* The ways that would stay shared if these were reserved too. */
extern uint64_t sres_layout_shared_without(const sres_layout_t *layout,
					   const sres_resource_t *cache,
					   size_t domain, uint64_t ways);

/* In fair.c */

/* Sets each group's fair_ways, once all else is there. */
extern void sres_layout_place_fair(sres_layout_t *layout);

#endif
