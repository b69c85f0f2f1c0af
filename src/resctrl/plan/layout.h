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
} sres_planned_group_t;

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
	uint64_t *foreign; /* ways of others' exclusive groups */
	uint64_t *shared; /* the value that the root should have */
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

/* Whether we made a group of the kernel, or have been told to manage it. */
extern bool sres_layout_owns(const sres_layout_t *layout,
			     const sres_group_t *group);

/* Whether a group of ours is no longer needed, and may be removed. */
extern bool sres_layout_removes(const sres_layout_t *layout,
				const sres_group_t *group);

/* The I/O ways of a cache; none where that would be all of them. */
extern uint64_t sres_layout_io_ways(const sres_resource_t *cache);

/* Whether a domain is reserved from its low end, away from the I/O ways. */
extern bool sres_layout_reserves_low(const sres_layout_t *layout,
				     const sres_resource_t *cache,
				     size_t domain);

/* The ways that would stay shared if these were reserved too. */
extern uint64_t sres_layout_shared_without(const sres_layout_t *layout,
					   const sres_resource_t *cache,
					   size_t domain, uint64_t ways);

#endif
