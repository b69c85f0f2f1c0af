/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Inside the planner: a host's layout, and the planning of one step. */

#ifndef SRES_PLAN_LAYOUT_H
#define SRES_PLAN_LAYOUT_H

#include "src/resctrl/plan/claim.h"
#include "src/resctrl/plan/grant.h"

/* The layout of a host: which claims are in which group, and the free ways. */

/* A class, resolved for this hardware and the jobs that are here now. */
typedef struct {
	const sres_class_t *class;
	uint64_t *raw; /* the values of its schemata, or NULL */
	bool has_bandwidth; /* one of its ceilings is on bandwidth */
	bool sets_unknown_line; /* see sres_resource_is_unknown() */
	sres_bitset_t active; /* CPUs where only_on_sockets_with is met */
	sres_bitset_t pool_cpus; /* of all its jobs, if it is pooled */

	/* For each slot, if it is pooled */
	uint64_t *pool_reserved; /* by the class and by its jobs */
	const sres_claim_t **pool_claims; /* with the class's ways, or NULL */
} sres_resolved_class_t;

/* One user of a control group: a claim, or a class in its standing group. */
typedef struct {
	const struct sres_layout *layout;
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

typedef struct sres_layout {
	const sres_state_t *state;
	const sres_hardware_t *hardware;
	sres_view_t view;
	/* The root first, then the standing groups */
	SRES_VEC(sres_planned_group_t) groups;
	SRES_VEC(sres_resolved_class_t *) classes;
	int spare_closids; /* how many more control groups can be made */

	/* For each slot */
	uint64_t *base; /* the root's value when nothing is reserved */
	uint64_t *claimed; /* ways that a claim has reserved */
	uint64_t *
		reserved; /* those, and what a pinned group may have reserved */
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

/* How many of the ways can be reserved, if so many must stay shared. */
extern int sres_reservable_count(const sres_reservable_t *reservable,
				 int min_shared);

/* The I/O ways of a cache; none where that would be all of them. */
extern uint64_t sres_layout_io_ways(const sres_resource_t *cache);

/* The ways that would stay shared if these were reserved too. */
extern uint64_t sres_layout_shared_without(const sres_layout_t *layout,
					   const sres_slot_t *slot,
					   uint64_t ways);

/* In fair.c */

/* Sets each group's fair_ways, once all else is there. */
extern void sres_layout_place_fair(sres_layout_t *layout);

/* In member.c: the ways and the bandwidth that a member gets in each slot. */

/* Whether its tasks can run in a domain. */
extern bool sres_member_runs_in(const sres_member_t *member,
				const sres_domain_t *domain);

/* The ways that it, or the nearest claim above it, has reserved; or 0. */
extern uint64_t sres_member_private(const sres_member_t *member,
				    const sres_slot_t *slot);

/* The nearest claim, from its own upwards, with a reservation; or NULL. */
extern const sres_claim_t *
sres_member_reserving_claim(const sres_member_t *member);

/* Whether its class is pooled. */
extern bool sres_member_pooled(const sres_member_t *member);

/* Whether its class's ceiling or its own is max_cache=fair. */
extern bool sres_member_has_fair_ceiling(const sres_member_t *member);

/* Whether its ways may depend on its CPUs, as a size does under SNC. */
static inline bool sres_member_goes_by_cpus(const sres_member_t *member,
					    const sres_slot_t *slot)
{
	return sres_member_has_fair_ceiling(member) ||
	       sres_cache_has_snc(slot->resource);
}

/* Whether it has a bandwidth ceiling that all of its group must share. */
extern bool sres_member_has_budget(const sres_member_t *member);

/* How many ways of a domain all reservations together can have. */
extern int sres_member_reservable(const sres_member_t *member,
				  const sres_slot_t *slot);

/* As sres_limit_ways(), in the part of the cache that these CPUs fill. */
extern int sres_member_amount_ways(const sres_member_t *member,
				   const sres_slot_t *slot,
				   sres_amount_t amount,
				   const sres_bitset_t *cpus,
				   sres_rounding_t rounding);

/* Whether these CPUs are all that jobs can get, in their part of a cache. */
extern bool sres_member_fills_domain(const sres_member_t *member,
				     const sres_domain_t *domain,
				     const sres_bitset_t *cpus);

/* Whether no other job can fill its job's part of a cache. */
extern bool sres_member_has_cache_to_itself(const sres_member_t *member,
					    const sres_domain_t *domain);

/* The share of so many ways that these CPUs have, rounded down. */
extern int sres_member_share(const sres_member_t *member,
			     const sres_domain_t *domain,
			     const sres_bitset_t *cpus, int ways);

/* The most ways that its own max_cache lets it fill; INT_MAX for all. */
extern int sres_member_own_ways(const sres_member_t *member,
				const sres_slot_t *slot);

/*
 * The same for its class's ceiling, ignoring only_on_sockets_with. In a cache
 * that the job has to itself, max_cache would protect nobody, and is dropped.
 */
extern int sres_member_class_ways(const sres_member_t *member,
				  const sres_slot_t *slot);

/* The lower of those two, with only_on_sockets_with taken into account. */
extern int sres_member_max_ways(const sres_member_t *member,
				const sres_slot_t *slot);

/* What reservations leave of its pool's ceiling; INT_MAX without one. */
extern int sres_member_pool_ways(const sres_member_t *member,
				 const sres_slot_t *slot);

/* The most shared ways that it may fill. */
extern int sres_member_shared_ways(const sres_member_t *member,
				   const sres_slot_t *slot);

/*
 * If only "fair" says where in the shared ways it lies: the CPUs whose share
 * that is. Otherwise NULL.
 */
extern const sres_bitset_t *sres_member_fair_cpus(const sres_member_t *member,
						  const sres_slot_t *slot);

/* The most that its own max_bandwidth lets it have in a slot of MB. */
extern uint64_t sres_member_own_bandwidth(const sres_member_t *member,
					  const sres_slot_t *slot);

/* The same for its class's ceiling, ignoring only_on_sockets_with. */
extern uint64_t sres_member_class_bandwidth(const sres_member_t *member,
					    const sres_slot_t *slot);

/*
 * The value that it needs in a slot of its group's schemata. It is SRES_UNSET
 * in an unknown line, unless its class names that.
 */
extern uint64_t sres_member_value(const sres_member_t *member,
				  const sres_slot_t *slot);

/*
 * In snc.c. Under sub-NUMA clustering each node has its own part of every way,
 * so jobs in different nodes can reserve the same ways.
 */

/*
 * Whether it has private_cache=fair and whole SNC nodes. It reserves nothing,
 * but needs a group to keep the ways that jobs in other nodes reserve.
 */
extern bool sres_member_keeps_snc_nodes(const sres_member_t *member,
					const sres_domain_t *domain);
extern bool sres_member_keeps_any_snc_node(const sres_member_t *member);

/* The reserved ways, less those that are reserved only in other SNC nodes. */
extern uint64_t sres_member_reserved_near(const sres_member_t *member,
					  const sres_slot_t *slot);

/* In choose_group.c */

/*
 * Sets the claim's control group, or returns false if none can hold it. The
 * layout is stale afterwards.
 */
extern bool sres_choose_group(sres_layout_t *layout, const sres_job_t *job,
			      sres_claim_t *claim);

/* Whether a group has, or can be given, values within a member's limits. */
extern bool sres_group_fits_limits(const sres_planned_group_t *planned,
				   const sres_member_t *member);

/* What the files that plan a starting step have in common. */

/* Claims are named by index, since they move as the job gets more. */
typedef struct {
	sres_state_t *state;
	const sres_request_t *request;
	const sres_settings_t *settings;
	sres_job_t *job;
	sres_grant_t *grant;
	bool observed; /* limits are only worked out, not applied */
	sres_layout_t layout;
} sres_planning_t;

static inline sres_claim_t *sres_planning_claim(const sres_planning_t *p,
						int index)
{
	return &p->job->claims.at[index];
}

/* Builds the layout again. It is good until the job next changes. */
extern sres_layout_t *sres_planning_layout(sres_planning_t *p);

/* In reserve.c */

/*
 * Reserves what it can of an amount in each L3 domain of the claim's CPUs,
 * and adds a message for what fell short. The layout is stale afterwards.
 */
extern void sres_reserve(sres_planning_t *p, sres_claim_t *claim,
			 sres_amount_t amount);

/* In shortfall.c: what a claim gets, against what it asked for. */

/* Takes out of a claim's limits what this node cannot do at all. */
extern void sres_drop_unsupported(const sres_hardware_t *hardware,
				  const sres_settings_t *settings,
				  sres_claim_t *claim);

/* Adds a message to a claim for each ceiling that is lower than it asked. */
extern void sres_check_ceilings(sres_layout_t *layout, const sres_job_t *job,
				sres_claim_t *claim);

/* Fills in the grant for a step that is to run under this claim. */
extern void sres_grant_fill(sres_layout_t *layout, const sres_job_t *job,
			    const sres_claim_t *claim, sres_grant_t *grant);

/* The order of moves that closes the gaps between reservations. */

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
