/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the limits of a claim come to, domain by domain. */

#ifndef SRES_PLAN_TENANT_H
#define SRES_PLAN_TENANT_H

#include "src/resctrl/plan/board.h"

/* Whether its tasks can run in a domain. */
extern bool sres_tenant_reaches(const sres_tenant_t *tenant,
				const sres_domain_t *domain);

/* The ways that it, or the nearest claim above it, has reserved; or 0. */
extern uint64_t sres_tenant_private(const sres_tenant_t *tenant,
				    const sres_resource_t *resource,
				    size_t domain);

/* The nearest claim, from its own upwards, with a reservation; or NULL. */
extern const sres_claim_t *sres_tenant_holder(const sres_tenant_t *tenant);

/* Whether its class is pooled. */
extern bool sres_tenant_pooled(const sres_tenant_t *tenant);

/* Whether its group is a bandwidth budget, which sharing would divide. */
extern bool sres_tenant_budgeted(const sres_board_t *board,
				 const sres_tenant_t *tenant);

/* The ways of a domain that are never reserved. */
extern int sres_tenant_least_shared(const sres_tenant_t *tenant,
				    const sres_resource_t *cache,
				    size_t domain);

extern int sres_tenant_reservable(const sres_board_t *board,
				  const sres_tenant_t *tenant,
				  const sres_resource_t *cache, size_t domain);

/* The share of the reservable ways that these CPUs have, rounded down. */
extern int sres_tenant_fair_ways(const sres_board_t *board,
				 const sres_tenant_t *tenant,
				 const sres_resource_t *cache, size_t domain,
				 const sres_bitset_t *cpus);

/* The most ways that its own max_cache lets it fill; INT_MAX for all. */
extern int sres_tenant_own_ways(const sres_board_t *board,
				const sres_tenant_t *tenant,
				const sres_resource_t *cache, size_t domain);

/* The same for its class, condition aside. */
extern int sres_tenant_class_ways(const sres_board_t *board,
				  const sres_tenant_t *tenant,
				  const sres_resource_t *cache, size_t domain);

/* Its value for a slot: within these private ways, or with 0 the shared. */
extern uint64_t sres_tenant_value(const sres_board_t *board,
				  const sres_tenant_t *tenant,
				  const sres_resource_t *resource,
				  size_t domain, uint64_t private);

#endif
