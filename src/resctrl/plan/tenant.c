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

static int _ceiling_ways(sres_amount_t ceiling, const sres_resource_t *cache,
			 size_t domain)
{
	int ways = sres_limit_ways(ceiling, cache, &cache->domains.at[domain],
				   SRES_ROUND_DOWN);

	if (ways < 0)
		return INT_MAX;
	return SRES_MAX(ways, SRES_MAX(cache->min_ways, 1));
}

extern int sres_tenant_class_ways(const sres_tenant_t *tenant,
				  const sres_resource_t *cache, size_t domain)
{
	const sres_terms_t *terms = tenant->terms;
	size_t slot = cache->first_slot + domain;
	int ways;

	if (!terms)
		return INT_MAX;
	ways = _ceiling_ways(terms->class->limits.max_cache, cache, domain);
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
		int ways = _ceiling_ways(own->max_cache, resource, domain);
		int class_ways = terms ? sres_tenant_class_ways(
						 tenant, resource, domain) :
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
