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

extern uint64_t sres_member_private(const sres_member_t *member,
				    const sres_slot_t *slot)
{
	uint64_t ways = 0;

	if (member->lifted || !sres_resource_is_l3(slot->resource))
		return 0;
	for (const sres_claim_t *claim = member->claim; claim && !ways;
	     claim = sres_job_parent_claim(member->job, claim))
		ways = sres_claim_reserved(claim, slot->domain->id);
	return ways;
}

extern const sres_claim_t *
sres_member_reserving_claim(const sres_member_t *member)
{
	const sres_claim_t *claim = member->claim;

	while (claim && !claim->reserved.count)
		claim = sres_job_parent_claim(member->job, claim);
	return claim;
}

extern bool sres_member_pooled(const sres_member_t *member)
{
	return member->resolved && member->resolved->class->pooled;
}

extern bool sres_member_has_budget(const sres_member_t *member)
{
	return member->layout->hardware->group_is_budget &&
	       ((member->resolved && member->resolved->has_bandwidth) ||
		(member->claim && member->claim->limits.max_bandwidth.unit));
}

extern bool sres_member_has_fair_ceiling(const sres_member_t *member)
{
	return (member->claim &&
		(member->claim->limits.max_cache.unit == SRES_UNIT_FAIR)) ||
	       (member->resolved &&
		(member->resolved->class->limits.max_cache.unit ==
		 SRES_UNIT_FAIR));
}

extern int sres_member_reservable(const sres_member_t *member,
				  const sres_slot_t *slot)
{
	return sres_reservable_count(
		&member->layout->reservable[slot->index],
		sres_settings_min_shared(member->settings, slot));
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
	/* A share of one way comes to 1 only with every CPU. */
	return sres_member_share(member, domain, cpus, 1);
}

extern bool sres_member_has_cache_to_itself(const sres_member_t *member,
					    const sres_domain_t *domain)
{
	const sres_claim_t *top;

	if (!member->claim || !member->confined)
		return false;
	top = sres_job_class_claim(member->job, member->claim);
	return !top->oversubscribed &&
	       sres_member_fills_domain(member, domain, &top->cpus);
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
				   const sres_slot_t *slot,
				   sres_amount_t amount,
				   const sres_bitset_t *cpus,
				   sres_rounding_t rounding)
{
	sres_domain_t part = sres_domain_for_cpus(
		slot->domain, member->confined ? cpus : NULL);

	return sres_limit_ways(amount, slot->resource, &part, rounding);
}

/*
 * The ways that "fair" ceilings divide. They are those that could be reserved
 * if they were adjacent, and other programs had none.
 */
static int _divided_ways(const sres_member_t *member, const sres_slot_t *slot)
{
	uint64_t base = member->layout->base[slot->number];
	uint64_t io = base & sres_layout_io_ways(slot->resource);
	sres_reservable_t all = { .ways = base & ~io,
				  .beside = sres_ways_count(io) };

	return sres_reservable_count(
		&all, sres_settings_min_shared(member->settings, slot));
}

/* "fair" goes by the CPUs of the claim. A standing group has none. */
static int _ceiling_ways(const sres_member_t *member, const sres_slot_t *slot,
			 sres_amount_t ceiling, const sres_claim_t *claim)
{
	const sres_domain_t *where = slot->domain;
	int ways;

	if (ceiling.unit != SRES_UNIT_FAIR)
		ways = sres_member_amount_ways(member, slot, ceiling,
					       claim ? &claim->cpus : NULL,
					       SRES_ROUND_DOWN);
	else if (!claim)
		ways = 0;
	else if (sres_member_fills_domain(member, where, &claim->cpus))
		return INT_MAX;
	else
		ways = sres_member_share(member, where, &claim->cpus,
					 _divided_ways(member, slot));
	if (ways < 0)
		return INT_MAX;
	return SRES_MAX(ways, sres_cache_min_ways(slot->resource));
}

/* A step that inherits "fair" has its job's share, not its own. */
static const sres_claim_t *_claim_of_share(const sres_member_t *member)
{
	const sres_claim_t *above =
		sres_job_parent_claim(member->job, member->claim);

	return (above && (above->limits.max_cache.unit == SRES_UNIT_FAIR)) ?
		       above :
		       member->claim;
}

extern int sres_member_own_ways(const sres_member_t *member,
				const sres_slot_t *slot)
{
	if (!member->claim)
		return INT_MAX;
	return _ceiling_ways(member, slot, member->claim->limits.max_cache,
			     _claim_of_share(member));
}

extern int sres_member_class_ways(const sres_member_t *member,
				  const sres_slot_t *slot)
{
	const sres_resolved_class_t *resolved = member->resolved;
	const sres_claim_t *top = member->claim;
	int ways = INT_MAX;

	if (!resolved)
		return INT_MAX;
	if (top)
		top = sres_job_class_claim(member->job, top);
	/* A size for a whole pool is that in all SNC nodes together. */
	if (resolved->class->pooled &&
	    (resolved->class->limits.max_cache.unit != SRES_UNIT_FAIR))
		top = NULL;
	if (!sres_member_has_cache_to_itself(member, slot->domain))
		ways = _ceiling_ways(member, slot,
				     resolved->class->limits.max_cache, top);
	if (resolved->raw && (resolved->raw[slot->number] != SRES_UNSET))
		ways = SRES_MIN(ways,
				sres_ways_count(resolved->raw[slot->number]));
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

extern int sres_member_max_ways(const sres_member_t *member,
				const sres_slot_t *slot)
{
	int ways = sres_member_own_ways(member, slot);

	if (!_limiting_class(member, slot->domain))
		return ways;
	return SRES_MIN(ways, sres_member_class_ways(member, slot));
}

extern int sres_member_pool_ways(const sres_member_t *member,
				 const sres_slot_t *slot)
{
	int ceiling;

	if (!sres_member_pooled(member))
		return INT_MAX;
	ceiling = sres_member_class_ways(member, slot);
	if (ceiling >= sres_ways_count(slot->resource->full_mask))
		return INT_MAX;
	return ceiling -
	       sres_ways_count(member->resolved->pool_reserved[slot->number]);
}

extern int sres_member_shared_ways(const sres_member_t *member,
				   const sres_slot_t *slot)
{
	int ways = sres_member_max_ways(member, slot), left;

	if (!_limiting_class(member, slot->domain))
		return ways;
	left = sres_member_pool_ways(member, slot);
	return SRES_MIN(ways,
			SRES_MAX(left, sres_cache_min_ways(slot->resource)));
}

/* Its private ways, or else those that its class has reserved for the pool. */
static uint64_t _reserved_mask(const sres_member_t *member,
			       const sres_slot_t *slot)
{
	uint64_t private = sres_member_private(member, slot);
	const sres_domain_t *where = slot->domain;
	const sres_claim_t *pool;

	if (private || !sres_member_pooled(member) || !member->claim ||
	    !sres_member_runs_in(member, where))
		return private;
	pool = member->resolved->pool_claims[slot->number];
	return pool ? sres_claim_reserved(pool, where->id) : 0;
}

extern const sres_bitset_t *sres_member_fair_cpus(const sres_member_t *member,
						  const sres_slot_t *slot)
{
	const sres_resolved_class_t *resolved =
		_limiting_class(member, slot->domain);
	int all = sres_ways_count(slot->resource->full_mask);

	if (!member->claim || member->lifted ||
	    !sres_member_has_fair_ceiling(member) ||
	    _reserved_mask(member, slot))
		return NULL;
	if (resolved && resolved->raw &&
	    (resolved->raw[slot->number] != SRES_UNSET))
		return NULL;
	if (resolved && (sres_member_class_ways(member, slot) < all))
		return (resolved->class->limits.max_cache.unit ==
			SRES_UNIT_FAIR) ?
			       &sres_job_class_claim(member->job, member->claim)
					->cpus :
			       NULL;
	if ((member->claim->limits.max_cache.unit != SRES_UNIT_FAIR) ||
	    (sres_member_own_ways(member, slot) >= all))
		return NULL;
	return &_claim_of_share(member)->cpus;
}

/* A raw mask stays where it is, as far as the reservations allow. */
static uint64_t _raw_mask(const sres_member_t *member, const sres_slot_t *slot,
			  uint64_t raw)
{
	uint64_t mask = raw & ~(member->layout->reserved[slot->number] |
				member->layout->foreign[slot->number]);

	if (mask == raw)
		return raw;
	if (!slot->resource->sparse)
		mask = sres_ways_longest_run(mask);
	if (sres_ways_count(mask) >= sres_cache_min_ways(slot->resource))
		return mask;
	return member->layout->shared[slot->number];
}

/*
 * The root group gives up the ways that other SNC nodes reserve. A member that
 * has its nodes to itself keeps them.
 */
static uint64_t _shared_mask(const sres_member_t *member,
			     const sres_slot_t *slot)
{

	if (sres_member_keeps_snc_nodes(member, slot->domain) &&
	    !member->layout->foreign[slot->number] &&
	    !sres_member_reserved_near(member, slot))
		return member->layout->base[slot->number];
	return member->layout->shared[slot->number];
}

static uint64_t _cache_mask(const sres_member_t *member,
			    const sres_slot_t *slot, uint64_t raw)
{
	uint64_t reserved = _reserved_mask(member, slot);
	const sres_planned_group_t *planned = NULL;

	if (reserved)
		return sres_ways_lowest(reserved,
					sres_member_max_ways(member, slot));
	if (member->claim && sres_member_has_fair_ceiling(member))
		planned = sres_layout_group(member->layout,
					    member->claim->control);
	if (planned && planned->fair_ways && planned->fair_ways[slot->number])
		return planned->fair_ways[slot->number];
	return sres_ways_lowest((raw == SRES_UNSET) ?
					_shared_mask(member, slot) :
					_raw_mask(member, slot, raw),
				sres_member_shared_ways(member, slot));
}

/* The value for a ceiling on the bandwidth of these CPUs together. */
static uint64_t _bandwidth(const sres_member_t *member, const sres_slot_t *slot,
			   sres_amount_t ceiling, const sres_bitset_t *cpus)
{
	const sres_settings_t *settings = member->settings;
	uint64_t value = slot->resource->max_value;

	if (sres_settings_go_by_cores(settings, member->layout->hardware,
				      ceiling))
		return sres_throttle_percent(
			&settings->throttle, ceiling.value,
			sres_throttle_cores(&settings->throttle, cpus,
					    slot->domain));
	sres_limit_bandwidth(ceiling, slot->resource,
			     settings->domain_bandwidth, &value, NULL);
	return value;
}

/* A step that has its job's ceiling shares it with the job's other cores. */
extern uint64_t sres_member_own_bandwidth(const sres_member_t *member,
					  const sres_slot_t *slot)
{
	const sres_claim_t *claim = member->claim, *above;

	if (!claim)
		return slot->resource->max_value;
	above = sres_job_parent_claim(member->job, claim);
	if (above && sres_amount_equal(above->limits.max_bandwidth,
				       claim->limits.max_bandwidth))
		claim = above;
	return _bandwidth(member, slot, claim->limits.max_bandwidth,
			  &claim->cpus);
}

/* A standing group must hold a job with any cores, unless it is a pool's. */
extern uint64_t sres_member_class_bandwidth(const sres_member_t *member,
					    const sres_slot_t *slot)
{
	const sres_resolved_class_t *resolved = member->resolved;
	const sres_bitset_t *cpus = &slot->domain->cpus;

	if (!resolved)
		return slot->resource->max_value;
	if (member->claim && !resolved->class->pooled)
		cpus = &sres_job_class_claim(member->job, member->claim)->cpus;
	else if (sres_bitset_overlap(&resolved->pool_cpus, cpus))
		cpus = &resolved->pool_cpus;
	return _bandwidth(member, slot, resolved->class->limits.max_bandwidth,
			  cpus);
}

/* What its class's schemata has in force in the slot, or SRES_UNSET. */
static uint64_t _raw_value(const sres_member_t *member, const sres_slot_t *slot)
{
	const sres_resolved_class_t *resolved =
		_limiting_class(member, slot->domain);

	return (resolved && resolved->raw) ? resolved->raw[slot->number] :
					     SRES_UNSET;
}

/* The lower of its own ceiling and its class's, in a slot of MB. */
static uint64_t _max_bandwidth(const sres_member_t *member,
			       const sres_slot_t *slot)
{
	uint64_t own = sres_member_own_bandwidth(member, slot);

	if (!_limiting_class(member, slot->domain))
		return own;
	return SRES_MIN(own, sres_member_class_bandwidth(member, slot));
}

/* For any line but those of L3 and MB_HLIM. */
static uint64_t _value_with_ceilings(const sres_member_t *member,
				     const sres_slot_t *slot)
{
	const sres_resource_t *resource = slot->resource;
	uint64_t value = member->layout->shared[slot->number];
	uint64_t raw = _raw_value(member, slot);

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
	return SRES_MIN(value, _max_bandwidth(member, slot));
}

/* A ceiling is made hard, unless the class's schemata says otherwise. */
static uint64_t _hard_limit(const sres_member_t *member,
			    const sres_slot_t *slot)
{
	const sres_layout_t *layout = member->layout;

	if (_raw_value(member, slot) != SRES_UNSET)
		return _raw_value(member, slot);
	sres_vec_for_each (mb, &layout->hardware->mb)
		if ((mb->domain->id == slot->domain->id) &&
		    (SRES_MIN(_max_bandwidth(member, mb),
			      _raw_value(member, mb)) <
		     mb->resource->max_value))
			return 1;
	return layout->shared[slot->number];
}

extern uint64_t sres_member_value(const sres_member_t *member,
				  const sres_slot_t *slot)
{
	const uint64_t *named = member->resolved ? member->resolved->raw : NULL;

	/* The root's value may be a reservation, which no group should copy. */
	if (sres_resource_is_unknown(slot->resource) &&
	    (!named || (named[slot->number] == SRES_UNSET)))
		return SRES_UNSET;
	if (member->lifted)
		return member->layout->shared[slot->number];
	if (sres_resource_is_l3(slot->resource))
		return _cache_mask(member, slot, _raw_value(member, slot));
	if (slot->resource->kind == SRES_RESOURCE_HARD_LIMIT)
		return _hard_limit(member, slot);
	return _value_with_ceilings(member, slot);
}
