/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which ways of a cache can be reserved, and which stay shared. */

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/layout.h"

/* One L3 domain. Under CDP a reservation has the same ways in both halves. */
typedef struct {
	const sres_resource_t *cache;
	uint64_t base;
	uint64_t open; /* without I/O ways, and others' exclusive ones */
	uint64_t held; /* by reservations */
	int min_shared;
} domain_t;

extern uint64_t sres_layout_io_ways(const sres_resource_t *cache)
{
	return (cache->io_mask == cache->full_mask) ? 0 : cache->io_mask;
}

extern int sres_reservable_count(const sres_reservable_t *reservable,
				 int min_shared)
{
	int count = sres_ways_count(reservable->ways) -
		    SRES_MAX(min_shared - reservable->beside, 0);

	return SRES_MAX(count, 0);
}

/*
 * Where a mask has no gaps, the root cannot reach the ways behind the first
 * reservation. So that lies at the end of the run that has fewer behind it.
 */
static sres_reservable_t _describe(const domain_t *domain, uint64_t ways)
{
	int others = sres_ways_count(domain->base & ~ways);
	int below =
		sres_ways_count(domain->base & (sres_ways_lowest(ways, 1) - 1));
	int above = others - below;
	bool io_at_top = sres_ways_highest(domain->base, 1) &
			 sres_layout_io_ways(domain->cache);

	if (sres_cache_allows_gaps(domain->cache))
		return (sres_reservable_t) { ways, io_at_top, others };
	return (sres_reservable_t) { ways,
				     (above == below) ? io_at_top :
							(above > below),
				     SRES_MAX(above, below) };
}

/* The run of these ways of which most can be reserved. */
static sres_reservable_t _best_run(const domain_t *domain, uint64_t ways)
{
	sres_reservable_t best = { 0 };

	if (sres_cache_allows_gaps(domain->cache))
		return _describe(domain, ways);
	for (uint64_t run; (run = sres_ways_low_run(ways)); ways &= ~run) {
		sres_reservable_t next = _describe(domain, run);
		int gain = sres_reservable_count(&next, domain->min_shared) -
			   sres_reservable_count(&best, domain->min_shared);

		if ((gain > 0) || (!gain && (next.beside > best.beside)))
			best = next;
	}
	return best;
}

/* The ways of other programs' groups, apart from groups that have them all. */
static uint64_t _foreign_ways(const sres_layout_t *layout, size_t index,
			      uint64_t open)
{
	uint64_t all = 0;

	sres_vec_for_each (group, &layout->state->groups) {
		uint64_t ways = 0;

		if (sres_layout_owns(layout, group))
			continue;
		sres_vec_for_each (cache, &layout->hardware->resources)
			if (sres_resource_is_l3(cache) &&
			    (group->values[cache->first_slot + index] !=
			     SRES_UNSET))
				ways |= group->values[cache->first_slot +
						      index];
		if (open & ~ways)
			all |= ways;
	}
	return all;
}

static sres_reservable_t _reservable(const sres_layout_t *layout,
				     const sres_resource_t *l3, size_t index)
{
	domain_t domain = { .cache = l3,
			    .base = l3->full_mask,
			    .open = l3->io_alloc ? ~l3->io_mask :
						   ~sres_layout_io_ways(l3),
			    .min_shared = sres_cache_min_ways(l3) };
	sres_reservable_t around;

	sres_vec_for_each (cache, &layout->hardware->resources) {
		size_t slot = cache->first_slot + index;

		if (!sres_resource_is_l3(cache))
			continue;
		domain.base &= layout->base[slot];
		domain.open &= layout->base[slot] & ~layout->foreign[slot];
		domain.held |= layout->reserved[slot] & ~layout->extra[slot];
	}
	sres_vec_for_each (settings, &layout->state->nodes)
		domain.min_shared =
			SRES_MAX(domain.min_shared,
				 sres_settings_min_shared(settings, l3, index));

	around = _best_run(&domain, domain.open & ~_foreign_ways(layout, index,
								 domain.open));
	if (sres_reservable_count(&around, domain.min_shared) >=
	    SRES_MAX(sres_ways_count(domain.held), sres_cache_min_ways(l3)))
		return around;
	return _best_run(&domain, domain.open);
}

extern uint64_t sres_layout_shared_without(const sres_layout_t *layout,
					   const sres_resource_t *cache,
					   size_t domain, uint64_t ways)
{
	size_t slot = cache->first_slot + domain;
	uint64_t rest = layout->base[slot] & ~(layout->reserved[slot] |
					       layout->foreign[slot] | ways);
	uint64_t run;

	if (sres_cache_allows_gaps(cache) || (rest == layout->base[slot]))
		return rest;
	run = layout->reservable[domain].from_low ? sres_ways_high_run(rest) :
						    sres_ways_low_run(rest);
	if (sres_ways_count(run) < sres_cache_min_ways(cache))
		return sres_ways_longest_run(rest);
	return run;
}

extern void sres_layout_divide(sres_layout_t *layout)
{
	const sres_resource_t *l3 = sres_hardware_l3(layout->hardware);

	if (!l3)
		return;
	layout->reservable =
		sres_alloc(l3->domains.count, sizeof(*layout->reservable));
	for (size_t d = 0; d < l3->domains.count; d++) {
		layout->reservable[d] = _reservable(layout, l3, d);
		sres_vec_for_each (cache, &layout->hardware->resources) {
			uint64_t shared;

			if (sres_resource_is_l3(cache) &&
			    (shared = sres_layout_shared_without(layout, cache,
								 d, 0)))
				layout->shared[cache->first_slot + d] = shared;
		}
	}
}
