/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways and the bandwidth that a claim gets in each domain. */

#include "src/resctrl/plan/layout.h"

#include <limits.h>

#include "src/resctrl/kernel/schemata.h"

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

extern bool sres_member_names_fair(const sres_member_t *member)
{
	return (member->claim &&
		(member->claim->limits.max_cache.unit == SRES_UNIT_FAIR)) ||
	       (member->resolved &&
		(member->resolved->class->limits.max_cache.unit ==
		 SRES_UNIT_FAIR));
}

extern int sres_member_reservable(const sres_layout_t *layout,
				  const sres_member_t *member,
				  const sres_resource_t *cache, size_t domain)
{
	return sres_reservable_count(
		&layout->reservable[domain],
		sres_settings_min_shared(member->settings, cache, domain));
}

/* A job that is alone may have left out cores, with --core-spec. */
static int _domain_cpus(const sres_member_t *member,
			const sres_domain_t *domain, const sres_bitset_t *cpus)
{
	const sres_claim_t *top =
		sres_job_class_claim(member->job, member->claim);
	const sres_settings_t alone = { .cpus = top->cpus };

	return sres_settings_domain_cpus(top->exclusive ? &alone :
							  member->settings,
					 domain, &top->cpus, cpus);
}

extern bool sres_member_fills_domain(const sres_member_t *member,
				     const sres_domain_t *domain,
				     const sres_bitset_t *cpus)
{
	return sres_member_share(member, domain, cpus, 1);
}

extern int sres_member_share(const sres_member_t *member,
			     const sres_domain_t *domain,
			     const sres_bitset_t *cpus, int ways)
{
	int held = sres_bitset_count_common(cpus, &domain->cpus), all;

	if (!held)
		return 0;
	all = _domain_cpus(member, domain, cpus);
	return ways * held / SRES_MAX(all, held);
}

extern int sres_member_amount_ways(const sres_member_t *member,
				   const sres_resource_t *cache, size_t domain,
				   sres_amount_t amount,
				   const sres_bitset_t *cpus,
				   sres_rounding_t rounding)
{
	sres_domain_t part = sres_domain_for_cpus(
		&cache->domains.at[domain], member->confined ? cpus : NULL);

	return sres_limit_ways(amount, cache, &part, rounding);
}

static bool _asks_fair_private(const sres_claim_t *claim)
{
	return (claim->limits.private_cache.unit == SRES_UNIT_FAIR) ||
	       (claim->class.limits.private_cache.unit == SRES_UNIT_FAIR);
}

/* Whether these CPUs fill some SNC nodes of the domain, but not all. */
static bool _fills_snc_nodes(const sres_member_t *member,
			     const sres_domain_t *domain,
			     const sres_bitset_t *cpus)
{
	bool has_others = false;

	sres_vec_for_each (node, &domain->snc_nodes)
		has_others |= !sres_bitset_overlap(node, cpus);
	return has_others && sres_member_fills_domain(member, domain, cpus);
}

extern bool sres_member_keeps_snc_nodes(const sres_member_t *member,
					const sres_domain_t *domain)
{
	if (!domain->snc_nodes.count || !member->claim || !member->confined ||
	    sres_member_pooled(member) ||
	    sres_job_class_claim(member->job, member->claim)->oversubscribed)
		return false;
	for (const sres_claim_t *claim = member->claim; claim;
	     claim = _parent(member, claim))
		if (_asks_fair_private(claim) &&
		    _fills_snc_nodes(member, domain, &claim->cpus))
			return true;
	return false;
}

extern bool sres_member_keeps_any_snc_node(const sres_layout_t *layout,
					   const sres_member_t *member)
{
	const sres_resource_t *l3 = sres_hardware_l3(layout->hardware);

	for (size_t d = 0; l3 && (d < l3->domains.count); d++)
		if (sres_member_keeps_snc_nodes(member, &l3->domains.at[d]))
			return true;
	return false;
}

extern uint64_t sres_member_reserved_near(const sres_layout_t *layout,
					  const sres_member_t *member,
					  const sres_resource_t *cache,
					  size_t domain)
{
	const sres_domain_t *where = &cache->domains.at[domain];
	uint64_t all = layout->reserved[cache->first_slot + domain];
	uint64_t near = 0, far = 0;

	if (!where->snc_nodes.count || !member->claim || !member->confined ||
	    sres_claim_is_for_pool(member->claim))
		return all;
	sres_vec_for_each (job, &layout->state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			bool is_far =
				sres_job_class_claim(job, claim)->confined &&
				!sres_claim_is_for_pool(claim) &&
				sres_domain_separates(where, &claim->cpus,
						      &member->claim->cpus);

			*(is_far ? &far : &near) |=
				sres_claim_reserved(claim, where->id);
		}
	}
	return all & (near | ~far);
}

/*
 * The ways that "fair" ceilings divide. They are those that could be reserved
 * if they were adjacent, and other programs had none.
 */
static int _divided_ways(const sres_layout_t *layout,
			 const sres_member_t *member,
			 const sres_resource_t *cache, size_t domain)
{
	uint64_t base = layout->base[cache->first_slot + domain];
	uint64_t io = base & sres_layout_io_ways(cache);
	sres_reservable_t all = { .ways = base & ~io,
				  .beside = sres_ways_count(io) };

	return sres_reservable_count(
		&all,
		sres_settings_min_shared(member->settings, cache, domain));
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
		ways = sres_member_amount_ways(member, cache, domain, ceiling,
					       claim ? &claim->cpus : NULL,
					       SRES_ROUND_DOWN);
	else if (!claim)
		ways = 0;
	else if (sres_member_fills_domain(member, where, &claim->cpus))
		return INT_MAX;
	else
		ways = sres_member_share(
			member, where, &claim->cpus,
			_divided_ways(layout, member, cache, domain));
	if (ways < 0)
		return INT_MAX;
	return SRES_MAX(ways, sres_cache_min_ways(cache));
}

/* A step that inherits "fair" has its job's share, not its own. */
static const sres_claim_t *_claim_of_share(const sres_member_t *member)
{
	const sres_claim_t *above = _parent(member, member->claim);

	return (above && (above->limits.max_cache.unit == SRES_UNIT_FAIR)) ?
		       above :
		       member->claim;
}

extern int sres_member_own_ways(const sres_layout_t *layout,
				const sres_member_t *member,
				const sres_resource_t *cache, size_t domain)
{
	if (!member->claim)
		return INT_MAX;
	return _ceiling_ways(layout, member, cache, domain,
			     member->claim->limits.max_cache,
			     _claim_of_share(member));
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
	/* A size for a whole pool is that in all SNC nodes together. */
	if (resolved->class->pooled &&
	    (resolved->class->limits.max_cache.unit != SRES_UNIT_FAIR))
		top = NULL;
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

extern int sres_member_pool_ways(const sres_layout_t *layout,
				 const sres_member_t *member,
				 const sres_resource_t *cache, size_t domain)
{
	int ceiling;

	if (!sres_member_pooled(member))
		return INT_MAX;
	ceiling = sres_member_class_ways(layout, member, cache, domain);
	if (ceiling >= sres_ways_count(cache->full_mask))
		return INT_MAX;
	return ceiling -
	       sres_ways_count(
		       member->resolved
			       ->pool_reserved[cache->first_slot + domain]);
}

extern int sres_member_shared_ways(const sres_layout_t *layout,
				   const sres_member_t *member,
				   const sres_resource_t *cache, size_t domain)
{
	int ways = sres_member_max_ways(layout, member, cache, domain), left;

	if (!_limiting_class(member, &cache->domains.at[domain]))
		return ways;
	left = sres_member_pool_ways(layout, member, cache, domain);
	return SRES_MIN(ways, SRES_MAX(left, sres_cache_min_ways(cache)));
}

/* Its private ways, or else those that its class has reserved for the pool. */
static uint64_t _reserved_ways(const sres_member_t *member,
			       const sres_resource_t *cache, size_t domain,
			       uint64_t private)
{
	const sres_domain_t *where = &cache->domains.at[domain];
	const sres_claim_t *pool;

	if (private || !sres_member_pooled(member) || !member->claim ||
	    !sres_member_runs_in(member, where))
		return private;
	pool = member->resolved->pool_claims[cache->first_slot + domain];
	return pool ? sres_claim_reserved(pool, where->id) : 0;
}

extern const sres_bitset_t *sres_member_fair_cpus(const sres_layout_t *layout,
						  const sres_member_t *member,
						  const sres_resource_t *cache,
						  size_t domain)
{
	const sres_resolved_class_t *resolved =
		_limiting_class(member, &cache->domains.at[domain]);
	int all = sres_ways_count(cache->full_mask);

	if (!member->claim || member->lifted ||
	    !sres_member_names_fair(member) ||
	    _reserved_ways(member, cache, domain,
			   sres_member_private(member, cache, domain)))
		return NULL;
	if (resolved && resolved->raw &&
	    (resolved->raw[cache->first_slot + domain] != SRES_UNSET))
		return NULL;
	if (resolved &&
	    (sres_member_class_ways(layout, member, cache, domain) < all))
		return (resolved->class->limits.max_cache.unit ==
			SRES_UNIT_FAIR) ?
			       &sres_job_class_claim(member->job, member->claim)
					->cpus :
			       NULL;
	if ((member->claim->limits.max_cache.unit != SRES_UNIT_FAIR) ||
	    (sres_member_own_ways(layout, member, cache, domain) >= all))
		return NULL;
	return &_claim_of_share(member)->cpus;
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
	if (sres_ways_count(mask) >= sres_cache_min_ways(cache))
		return mask;
	return layout->shared[slot];
}

/* The root gives up the ways that other SNC nodes reserve. This need not. */
static uint64_t _shared_ways(const sres_layout_t *layout,
			     const sres_member_t *member,
			     const sres_resource_t *cache, size_t domain)
{
	size_t slot = cache->first_slot + domain;

	if (sres_member_keeps_snc_nodes(member, &cache->domains.at[domain]) &&
	    !layout->foreign[slot] &&
	    !sres_member_reserved_near(layout, member, cache, domain))
		return layout->base[slot];
	return layout->shared[slot];
}

static uint64_t _cache_ways(const sres_layout_t *layout,
			    const sres_member_t *member,
			    const sres_resource_t *cache, size_t domain,
			    uint64_t private, uint64_t raw)
{
	uint64_t reserved = _reserved_ways(member, cache, domain, private);
	size_t slot = cache->first_slot + domain;
	const sres_planned_group_t *planned = NULL;

	if (reserved)
		return sres_ways_lowest(
			reserved,
			sres_member_max_ways(layout, member, cache, domain));
	if (member->claim && sres_member_names_fair(member))
		planned = sres_layout_group(layout, member->claim->control);
	if (planned && planned->fair_ways && planned->fair_ways[slot])
		return planned->fair_ways[slot];
	return sres_ways_lowest(
		(raw == SRES_UNSET) ?
			_shared_ways(layout, member, cache, domain) :
			_raw_ways(layout, cache, slot, raw),
		sres_member_shared_ways(layout, member, cache, domain));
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

	if (sres_resource_is_l3(resource))
		return _cache_ways(layout, member, resource, domain, private,
				   raw);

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
