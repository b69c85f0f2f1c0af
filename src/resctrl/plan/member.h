/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways and the bandwidth that a claim gets in each domain. */

#ifndef SRES_PLAN_MEMBER_H
#define SRES_PLAN_MEMBER_H

#include "src/resctrl/plan/layout.h"

/* Whether its tasks can run in a domain. */
extern bool sres_member_runs_in(const sres_member_t *member,
				const sres_domain_t *domain);

/* The ways that it, or the nearest claim above it, has reserved; or 0. */
extern uint64_t sres_member_private(const sres_member_t *member,
				    const sres_resource_t *resource,
				    size_t domain);

/* The nearest claim, from its own upwards, with a reservation; or NULL. */
extern const sres_claim_t *
sres_member_reserving_claim(const sres_member_t *member);

/* Whether its class is pooled. */
extern bool sres_member_pooled(const sres_member_t *member);

/* Whether its class's ceiling or its own is max_cache=fair. */
extern bool sres_member_names_fair(const sres_member_t *member);

/* Whether its ways may depend on its CPUs, as a size does under SNC. */
static inline bool sres_member_goes_by_cpus(const sres_member_t *member,
					    const sres_resource_t *l3)
{
	return sres_member_names_fair(member) || sres_cache_has_snc(l3);
}

/* Whether it has a bandwidth ceiling that all of its group must share. */
extern bool sres_member_has_budget(const sres_layout_t *layout,
				   const sres_member_t *member);

/* How many ways of a domain all reservations together can have. */
extern int sres_member_reservable(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *cache, size_t domain);

/* As sres_limit_ways(), in the part of the cache that these CPUs fill. */
extern int sres_member_amount_ways(const sres_member_t *member,
				   const sres_resource_t *cache, size_t domain,
				   sres_amount_t amount,
				   const sres_bitset_t *cpus,
				   sres_rounding_t rounding);

/*
 * Whether it has private_cache=fair and whole SNC nodes. It reserves nothing,
 * but needs a group to keep the ways that jobs in other nodes reserve.
 */
extern bool sres_member_keeps_snc_nodes(const sres_member_t *member,
					const sres_domain_t *domain);
extern bool sres_member_keeps_any_snc_node(const sres_layout_t *layout,
					   const sres_member_t *member);

/* The reserved ways, less those that are reserved only in other SNC nodes. */
extern uint64_t sres_member_reserved_near(const sres_layout_t *layout,
					  const sres_member_t *member,
					  const sres_resource_t *cache,
					  size_t domain);

/* Whether these CPUs are all that jobs can get, in their part of a cache. */
extern bool sres_member_fills_domain(const sres_member_t *member,
				     const sres_domain_t *domain,
				     const sres_bitset_t *cpus);

/* The share of so many ways that these CPUs have, rounded down. */
extern int sres_member_share(const sres_member_t *member,
			     const sres_domain_t *domain,
			     const sres_bitset_t *cpus, int ways);

/* The most ways that its own max_cache lets it fill; INT_MAX for all. */
extern int sres_member_own_ways(const sres_layout_t *layout,
				const sres_member_t *member,
				const sres_resource_t *cache, size_t domain);

/* The same for its class's ceiling, ignoring only_on_sockets_with. */
extern int sres_member_class_ways(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *cache, size_t domain);

/* The lower of those two, with only_on_sockets_with taken into account. */
extern int sres_member_max_ways(const sres_layout_t *layout,
				const sres_member_t *member,
				const sres_resource_t *cache, size_t domain);

/* What reservations leave of its pool's ceiling; INT_MAX without one. */
extern int sres_member_pool_ways(const sres_layout_t *layout,
				 const sres_member_t *member,
				 const sres_resource_t *cache, size_t domain);

/* The most shared ways that it may fill. */
extern int sres_member_shared_ways(const sres_layout_t *layout,
				   const sres_member_t *member,
				   const sres_resource_t *cache, size_t domain);

/*
 * If only "fair" says where in the shared ways it lies: the CPUs whose share
 * that is. Otherwise NULL.
 */
extern const sres_bitset_t *sres_member_fair_cpus(const sres_layout_t *layout,
						  const sres_member_t *member,
						  const sres_resource_t *cache,
						  size_t domain);

/* Its value for a slot. private are its private ways there, or 0. */
extern uint64_t sres_member_value(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *resource,
				  size_t domain, uint64_t private);

#endif
