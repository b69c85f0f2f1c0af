/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways and the bandwidth that a claim gets in each domain. */

#include "src/resctrl/plan/member.h"

#include <limits.h>

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"

extern bool sres_member_runs_in(const sres_member_t *member,
				const sres_domain_t *domain)
{
	return !member->confined ||
	       sres_bitset_overlap(&member->claim->cpus, &domain->cpus);
}

static const sres_claim_t *_parent(const sres_member_t *member,
				   const sres_claim_t *claim)
{
	return (claim->parent < 0) ? NULL :
				     &member->job->claims.at[claim->parent];
}

extern uint64_t sres_member_private(const sres_member_t *member,
				    const sres_resource_t *resource,
				    size_t domain)
{
	uint64_t ways = 0;

	if (member->lifted || !sres_resource_is_l3(resource))
		return 0;
	for (const sres_claim_t *claim = member->claim; claim && !ways;
	     claim = _parent(member, claim))
		ways = sres_claim_reserved(claim,
					   resource->domains.at[domain].id);
	return ways;
}

extern const sres_claim_t *
sres_member_reserving_claim(const sres_member_t *member)
{
	const sres_claim_t *claim = member->claim;

	while (claim && !claim->reserved.count)
		claim = _parent(member, claim);
	return claim;
}

extern bool sres_member_pooled(const sres_member_t *member)
{
	return member->resolved && member->resolved->class->pooled;
}

extern bool sres_member_has_budget(const sres_layout_t *layout,
				   const sres_member_t *member)
{
	return layout->hardware->group_is_budget &&
	       ((member->resolved && member->resolved->has_bandwidth) ||
		(member->claim && member->claim->limits.max_bandwidth.unit));
}

extern int sres_member_min_shared_ways(const sres_member_t *member,
				       const sres_resource_t *cache,
				       size_t domain)
{
	int ways = sres_limit_ways(member->settings->min_shared_cache, cache,
				   &cache->domains.at[domain], SRES_ROUND_UP);

	return SRES_MAX(ways, SRES_MAX(cache->min_ways, 1));
}

extern int sres_member_reservable(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *cache, size_t domain)
{
	uint64_t base = layout->base[cache->first_slot + domain];
	int shared = sres_member_min_shared_ways(member, cache, domain);
	int ways = SRES_MIN(sres_ways_count(base & ~sres_layout_io_ways(cache)),
			    sres_ways_count(base) - shared);

	return SRES_MAX(ways, 0);
}

extern int sres_member_fair_ways(const sres_layout_t *layout,
				 const sres_member_t *member,
				 const sres_resource_t *cache, size_t domain,
				 const sres_bitset_t *cpus)
{
	const sres_bitset_t *all = &cache->domains.at[domain].cpus;

	if (!sres_bitset_overlap(cpus, all))
		return 0;
	return sres_member_reservable(layout, member, cache, domain) *
	       sres_bitset_count_common(cpus, all) / sres_bitset_count(all);
}

/* "fair" goes by the CPUs of the claim. A standing group has none. */
static int _ceiling_ways(const sres_layout_t *layout,
			 const sres_member_t *member,
			 const sres_resource_t *cache, size_t domain,
			 sres_amount_t ceiling, const sres_claim_t *claim)
{
	const sres_domain_t *where = &cache->domains.at[domain];
	int ways;

	if (ceiling.unit != SRES_UNIT_FAIR)
		ways = sres_limit_ways(ceiling, cache, where, SRES_ROUND_DOWN);
	else if (!claim)
		ways = 0;
	else if (sres_bitset_within(&where->cpus, &claim->cpus))
		return INT_MAX;
	else
		ways = sres_member_fair_ways(layout, member, cache, domain,
					     &claim->cpus);
	if (ways < 0)
		return INT_MAX;
	return SRES_MAX(ways, SRES_MAX(cache->min_ways, 1));
}

extern int sres_member_own_ways(const sres_layout_t *layout,
				const sres_member_t *member,
				const sres_resource_t *cache, size_t domain)
{
	const sres_claim_t *claim = member->claim, *above;

	if (!claim)
		return INT_MAX;
	/* A step that inherits "fair" has its job's share, not its own. */
	above = _parent(member, claim);
	if (above && (above->limits.max_cache.unit != SRES_UNIT_FAIR))
		above = NULL;
	return _ceiling_ways(layout, member, cache, domain,
			     claim->limits.max_cache, above ? above : claim);
}

extern int sres_member_class_ways(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *cache, size_t domain)
{
	const sres_resolved_class_t *resolved = member->resolved;
	const sres_claim_t *top = member->claim;
	size_t slot = cache->first_slot + domain;
	int ways;

	if (!resolved)
		return INT_MAX;
	if (top)
		top = sres_job_class_claim(member->job, top);
	ways = _ceiling_ways(layout, member, cache, domain,
			     resolved->class->limits.max_cache, top);
	if (resolved->raw && (resolved->raw[slot] != SRES_UNSET))
		ways = SRES_MIN(ways, sres_ways_count(resolved->raw[slot]));
	return ways;
}

/* Its class, if that has ceilings in force in the domain; or NULL. */
static const sres_resolved_class_t *_limiting_class(const sres_member_t *member,
						    const sres_domain_t *domain)
{
	const sres_resolved_class_t *resolved = member->resolved;

	if (resolved && resolved->class->only_on_sockets_with.count &&
	    !sres_bitset_overlap(&resolved->active, &domain->cpus))
		return NULL;
	return resolved;
}

extern int sres_member_max_ways(const sres_layout_t *layout,
				const sres_member_t *member,
				const sres_resource_t *cache, size_t domain)
{
	int ways = sres_member_own_ways(layout, member, cache, domain);

	if (!_limiting_class(member, &cache->domains.at[domain]))
		return ways;
	return SRES_MIN(ways,
			sres_member_class_ways(layout, member, cache, domain));
}

/* A raw mask stays where it is, as far as the reservations allow. */
static uint64_t _raw_ways(const sres_layout_t *layout,
			  const sres_resource_t *cache, size_t slot,
			  uint64_t raw)
{
	uint64_t mask = raw & ~(layout->reserved[slot] | layout->foreign[slot]);

	if (mask == raw)
		return raw;
	if (!cache->sparse)
		mask = sres_ways_longest_run(mask);
	if (sres_ways_count(mask) >= SRES_MAX(cache->min_ways, 1))
		return mask;
	return layout->shared[slot];
}

static uint64_t _bandwidth(const sres_member_t *member,
			   const sres_resource_t *mb, sres_amount_t ceiling,
			   uint64_t most)
{
	uint64_t value = most;

	sres_limit_bandwidth(ceiling, mb, member->settings->domain_bandwidth,
			     &value, NULL);
	return SRES_MIN(value, most);
}

extern uint64_t sres_member_value(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *resource,
				  size_t domain, uint64_t private)
{
	static const sres_limits_t none;
	const sres_limits_t *own =
		member->claim ? &member->claim->limits : &none;
	const sres_resolved_class_t *resolved =
		_limiting_class(member, &resource->domains.at[domain]);
	size_t slot = resource->first_slot + domain;
	uint64_t value = layout->shared[slot], raw = SRES_UNSET;

	if (member->lifted)
		return value;
	if (resolved && resolved->raw)
		raw = resolved->raw[slot];

	if (sres_resource_is_l3(resource)) {
		if (private)
			value = private;
		else if (raw != SRES_UNSET)
			value = _raw_ways(layout, resource, slot, raw);
		return sres_ways_lowest(
			value,
			sres_member_max_ways(layout, member, resource, domain));
	}

	if (raw != SRES_UNSET) {
		value = raw;
		/* Round as the kernel does, or every plan would write it. */
		if ((resource->kind == SRES_RESOURCE_BANDWIDTH) &&
		    (raw % resource->granularity))
			value = SRES_MIN(raw + resource->granularity -
						 (raw % resource->granularity),
					 resource->max_value);
	}
	if ((resource->kind != SRES_RESOURCE_BANDWIDTH) ||
	    !sres_equal(resource->name, "MB"))
		return value;
	if (resolved)
		value = _bandwidth(member, resource,
				   resolved->class->limits.max_bandwidth,
				   value);
	return _bandwidth(member, resource, own->max_bandwidth, value);
}
