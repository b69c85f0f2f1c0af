/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the limits of a claim come to, domain by domain. */

#include "src/resctrl/plan/tenant.h"

#include <limits.h>

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"

extern bool sres_tenant_reaches(const sres_tenant_t *tenant,
				const sres_domain_t *domain)
{
	return !tenant->confined ||
	       sres_bitset_overlap(&tenant->claim->cpus, &domain->cpus);
}

static const sres_claim_t *_parent(const sres_tenant_t *tenant,
				   const sres_claim_t *claim)
{
	return (claim->parent < 0) ? NULL :
				     &tenant->job->claims.at[claim->parent];
}

extern uint64_t sres_tenant_private(const sres_tenant_t *tenant,
				    const sres_resource_t *resource,
				    size_t domain)
{
	uint64_t ways = 0;

	if (tenant->lifted || !sres_resource_is_l3(resource))
		return 0;
	for (const sres_claim_t *claim = tenant->claim; claim && !ways;
	     claim = _parent(tenant, claim))
		ways = sres_claim_reserved(claim,
					   resource->domains.at[domain].id);
	return ways;
}

extern const sres_claim_t *sres_tenant_holder(const sres_tenant_t *tenant)
{
	const sres_claim_t *claim = tenant->claim;

	while (claim && !claim->reserved.count)
		claim = _parent(tenant, claim);
	return claim;
}

extern bool sres_tenant_pooled(const sres_tenant_t *tenant)
{
	return tenant->terms && tenant->terms->class->pooled;
}

extern bool sres_tenant_budgeted(const sres_board_t *board,
				 const sres_tenant_t *tenant)
{
	return board->hardware->budgets_group &&
	       ((tenant->terms && tenant->terms->has_bandwidth) ||
		(tenant->claim && tenant->claim->limits.max_bandwidth.unit));
}

extern int sres_tenant_least_shared(const sres_tenant_t *tenant,
				    const sres_resource_t *cache, size_t domain)
{
	int ways = sres_limit_ways(tenant->policy->min_shared_cache, cache,
				   &cache->domains.at[domain], SRES_ROUND_UP);

	return SRES_MAX(ways, SRES_MAX(cache->min_ways, 1));
}

extern int sres_tenant_reservable(const sres_board_t *board,
				  const sres_tenant_t *tenant,
				  const sres_resource_t *cache, size_t domain)
{
	uint64_t base = board->base[cache->first_slot + domain];
	int shared = sres_tenant_least_shared(tenant, cache, domain);
	int ways = SRES_MIN(sres_ways_count(base & ~sres_board_io_ways(cache)),
			    sres_ways_count(base) - shared);

	return SRES_MAX(ways, 0);
}

extern int sres_tenant_fair_ways(const sres_board_t *board,
				 const sres_tenant_t *tenant,
				 const sres_resource_t *cache, size_t domain,
				 const sres_bitset_t *cpus)
{
	const sres_bitset_t *all = &cache->domains.at[domain].cpus;

	if (!sres_bitset_overlap(cpus, all))
		return 0;
	return sres_tenant_reservable(board, tenant, cache, domain) *
	       sres_bitset_count_common(cpus, all) / sres_bitset_count(all);
}

/* "fair" goes by the CPUs of the claim. A standing group has none. */
static int _ceiling_ways(const sres_board_t *board, const sres_tenant_t *tenant,
			 const sres_resource_t *cache, size_t domain,
			 sres_amount_t ceiling, const sres_claim_t *claim)
{
	const sres_domain_t *site = &cache->domains.at[domain];
	int ways;

	if (ceiling.unit != SRES_UNIT_FAIR)
		ways = sres_limit_ways(ceiling, cache, site, SRES_ROUND_DOWN);
	else if (!claim)
		ways = 0;
	else if (sres_bitset_within(&site->cpus, &claim->cpus))
		return INT_MAX;
	else
		ways = sres_tenant_fair_ways(board, tenant, cache, domain,
					     &claim->cpus);
	if (ways < 0)
		return INT_MAX;
	return SRES_MAX(ways, SRES_MAX(cache->min_ways, 1));
}

extern int sres_tenant_own_ways(const sres_board_t *board,
				const sres_tenant_t *tenant,
				const sres_resource_t *cache, size_t domain)
{
	const sres_claim_t *claim = tenant->claim, *above;

	if (!claim)
		return INT_MAX;
	/* A step that takes the word from its job has the job's share. */
	above = _parent(tenant, claim);
	if (above && (above->limits.max_cache.unit != SRES_UNIT_FAIR))
		above = NULL;
	return _ceiling_ways(board, tenant, cache, domain,
			     claim->limits.max_cache, above ? above : claim);
}

extern int sres_tenant_class_ways(const sres_board_t *board,
				  const sres_tenant_t *tenant,
				  const sres_resource_t *cache, size_t domain)
{
	const sres_terms_t *terms = tenant->terms;
	const sres_claim_t *top = tenant->claim;
	size_t slot = cache->first_slot + domain;
	int ways;

	if (!terms)
		return INT_MAX;
	if (top)
		top = sres_job_class_claim(tenant->job, top);
	ways = _ceiling_ways(board, tenant, cache, domain,
			     terms->class->limits.max_cache, top);
	if (terms->raw && (terms->raw[slot] != SRES_UNSET))
		ways = SRES_MIN(ways, sres_ways_count(terms->raw[slot]));
	return ways;
}

/* A raw mask stays where it is, as far as the reservations allow. */
static uint64_t _raw_ways(const sres_board_t *board,
			  const sres_resource_t *cache, size_t slot,
			  uint64_t raw)
{
	uint64_t mask = raw & ~(board->reserved[slot] | board->barred[slot]);

	if (mask == raw)
		return raw;
	if (!cache->sparse)
		mask = sres_ways_longest_run(mask);
	if (sres_ways_count(mask) >= SRES_MAX(cache->min_ways, 1))
		return mask;
	return board->shared[slot];
}

static uint64_t _bandwidth(const sres_tenant_t *tenant,
			   const sres_resource_t *mb, sres_amount_t ceiling,
			   uint64_t most)
{
	uint64_t value = most;

	sres_limit_bandwidth(ceiling, mb, tenant->policy->domain_bandwidth,
			     &value, NULL);
	return SRES_MIN(value, most);
}

extern uint64_t sres_tenant_value(const sres_board_t *board,
				  const sres_tenant_t *tenant,
				  const sres_resource_t *resource,
				  size_t domain, uint64_t private)
{
	static const sres_limits_t none;
	const sres_limits_t *own =
		tenant->claim ? &tenant->claim->limits : &none;
	const sres_terms_t *terms = tenant->terms;
	size_t slot = resource->first_slot + domain;
	uint64_t value = board->shared[slot], raw = SRES_UNSET;

	if (tenant->lifted)
		return value;
	if (terms && terms->class->only_on_sockets_with.count &&
	    !sres_bitset_overlap(&terms->active,
				 &resource->domains.at[domain].cpus))
		terms = NULL;
	if (terms && terms->raw)
		raw = terms->raw[slot];

	if (sres_resource_is_l3(resource)) {
		int ways =
			sres_tenant_own_ways(board, tenant, resource, domain);
		int class_ways =
			terms ? sres_tenant_class_ways(board, tenant, resource,
						       domain) :
				INT_MAX;

		if (private)
			value = private;
		else if (raw != SRES_UNSET)
			value = _raw_ways(board, resource, slot, raw);
		return sres_ways_lowest(value, SRES_MIN(ways, class_ways));
	}

	if (raw != SRES_UNSET) {
		value = raw;
		/* As the kernel rounds it, or it would never seem written. */
		if ((resource->kind == SRES_RESOURCE_BANDWIDTH) &&
		    (raw % resource->step))
			value = SRES_MIN(raw + resource->step -
						 (raw % resource->step),
					 resource->max_value);
	}
	if ((resource->kind != SRES_RESOURCE_BANDWIDTH) ||
	    !sres_equal(resource->name, "MB"))
		return value;
	if (terms)
		value = _bandwidth(tenant, resource,
				   terms->class->limits.max_bandwidth, value);
	return _bandwidth(tenant, resource, own->max_bandwidth, value);
}
