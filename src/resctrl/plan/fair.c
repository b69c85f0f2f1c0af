/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Laying the "fair" ceilings of a domain side by side. */

#include <string.h>

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/plan/layout.h"

/* What some CPUs of a job may fill. */
typedef struct {
	const sres_job_t *job;
	const sres_bitset_t *cpus;
	int size;
} share_t;

/* The ways of one group, for the shares of all its members. */
typedef struct slice {
	sres_planned_group_t *planned;
	SRES_VEC(share_t) shares;
	int size;
	const struct slice *within; /* a larger one for the same share */
	uint64_t ways;
} slice_t;

typedef struct {
	const sres_layout_t *layout;
	const sres_slot_t *slot;
	SRES_VEC(slice_t) slices;
} domain_t;

static share_t *_find_share(const slice_t *slice, const sres_job_t *job,
			    const sres_bitset_t *cpus)
{
	sres_vec_for_each (share, &slice->shares)
		if ((share->job == job) && sres_bitset_equal(share->cpus, cpus))
			return share;
	return NULL;
}

/* Each SNC node has its own part of every way, so the fullest one decides. */
static int _sum_of_shares(const sres_domain_t *where, const slice_t *slice)
{
	int most = 0;

	for (size_t i = 0; i < SRES_MAX(where->snc_nodes.count, 1); i++) {
		const sres_bitset_t *cpus = where->snc_nodes.count ?
						    &where->snc_nodes.at[i] :
						    &where->cpus;
		int sum = 0;

		sres_vec_for_each (share, &slice->shares)
			if (sres_bitset_overlap(share->cpus, cpus))
				sum += share->size;
		most = SRES_MAX(most, sum);
	}
	return most;
}

/* Returns 0 if the group has a member here whose ceiling is another kind. */
static int _add_shares(const domain_t *domain, slice_t *slice)
{
	const sres_domain_t *where = domain->slot->domain;
	const sres_layout_t *layout = domain->layout;
	int most = sres_ways_count(layout->shared[domain->slot->number]);

	sres_vec_for_each (member, &slice->planned->members) {
		const sres_bitset_t *cpus;
		share_t *share;

		if (!member->claim || !sres_member_runs_in(member, where))
			continue;
		if (!(cpus = sres_member_fair_cpus(member, domain->slot)))
			return 0;
		if (member->claim->limits.max_cache.unit != SRES_UNIT_FAIR)
			most = SRES_MIN(most, sres_member_own_ways(
						      member, domain->slot));
		if (!sres_bitset_overlap(cpus, &where->cpus))
			continue;
		if (!(share = _find_share(slice, member->job, cpus))) {
			share = sres_vec_push(&slice->shares);
			*share = (share_t) { member->job, cpus, 0 };
		}
		share->size =
			SRES_MAX(share->size,
				 sres_member_shared_ways(member, domain->slot));
	}
	return SRES_MIN(_sum_of_shares(where, slice), most);
}

static int _larger_first(const void *a, const void *b)
{
	const slice_t *one = a, *other = b;

	if (one->size != other->size)
		return other->size - one->size;
	return strcmp(one->planned->name, other->planned->name);
}

/* A job has one share, however many groups its steps are in. */
static const slice_t *_find_larger(const domain_t *domain, const slice_t *slice)
{
	for (const slice_t *other = domain->slices.at; other < slice; other++)
		sres_vec_for_each (share, &slice->shares)
			if (_find_share(other, share->job, share->cpus))
				return other->within ? other->within : other;
	return NULL;
}

/* The ways that the kernel has for it, if they will still do; or 0. */
static uint64_t _present_ways(const domain_t *domain, const slice_t *slice,
			      uint64_t free_ways)
{
	sres_vec_for_each (other, &domain->slices) {
		const sres_group_t *group = other->planned->kernel;

		if (((other == slice) || (other->within == slice)) && group &&
		    !(group->values[domain->slot->number] & ~free_ways) &&
		    (sres_ways_count(group->values[domain->slot->number]) ==
		     slice->size))
			return group->values[domain->slot->number];
	}
	return 0;
}

/* The highest ways that make a mask of that size, or 0. */
static uint64_t _find_ways(const domain_t *domain, uint64_t free_ways, int size)
{
	for (uint64_t run; free_ways; free_ways &= ~run) {
		run = sres_cache_allows_gaps(domain->slot->resource) ?
			      free_ways :
			      sres_ways_high_run(free_ways);
		if (sres_ways_count(run) >= size)
			return sres_ways_highest(run, size);
	}
	return 0;
}

/* Moves no slice, since a job that gets other ways must fill them again. */
static bool _place_in_gaps(domain_t *domain, uint64_t free_ways)
{
	sres_vec_for_each (slice, &domain->slices) {
		if (!slice->within)
			slice->ways = _present_ways(domain, slice, free_ways);
		free_ways &= ~slice->ways;
	}
	sres_vec_for_each (slice, &domain->slices) {
		if (slice->within || slice->ways)
			continue;
		if (!(slice->ways = _find_ways(domain, free_ways, slice->size)))
			return false;
		free_ways &= ~slice->ways;
	}
	return true;
}

/* If the shares are more than there is, this goes through the ways again. */
static void _place_in_a_row(domain_t *domain, uint64_t area)
{
	uint64_t rest = area;

	sres_vec_for_each (slice, &domain->slices) {
		if (slice->within)
			continue;
		if (!(slice->ways = _find_ways(domain, rest, slice->size)))
			slice->ways = sres_ways_lowest(area, slice->size);
		rest &= ~slice->ways;
		if (!rest)
			rest = area;
	}
}

/*
 * Slices begin at the highest way, since ceilings by size begin at the lowest.
 * They use the I/O ways only if the other ways are too few.
 */
static void _place(domain_t *domain)
{
	uint64_t shared = domain->layout->shared[domain->slot->number];
	uint64_t area = shared & ~sres_layout_io_ways(domain->slot->resource);
	int total = 0;

	qsort(domain->slices.at, domain->slices.count, sizeof(slice_t),
	      _larger_first);
	sres_vec_for_each (slice, &domain->slices)
		if (!(slice->within = _find_larger(domain, slice)))
			total += slice->size;
	if (!sres_cache_allows_gaps(domain->slot->resource))
		area = sres_ways_longest_run(area);
	if (sres_ways_count(area) < total)
		area = shared;
	if (!_place_in_gaps(domain, area))
		_place_in_a_row(domain, area);

	sres_vec_for_each (slice, &domain->slices)
		slice->planned->fair_ways[domain->slot->number] =
			slice->within ? sres_ways_lowest(slice->within->ways,
							 slice->size) :
					slice->ways;
}

/* A slice in several SNC nodes is laid out with those of the first. */
static size_t _first_snc_node(const sres_domain_t *where, const slice_t *slice)
{
	for (size_t node = 0; node < where->snc_nodes.count; node++)
		sres_vec_for_each (share, &slice->shares)
			if (sres_bitset_overlap(share->cpus,
						&where->snc_nodes.at[node]))
				return node;
	return 0;
}

static void _lay_out(const sres_layout_t *layout, const sres_slot_t *slot,
		     size_t snc_node)
{
	domain_t domain = { layout, slot, { 0 } };

	sres_vec_for_each (planned, &layout->groups) {
		slice_t slice = { .planned = planned };

		if (planned->fair_ways &&
		    (slice.size = _add_shares(&domain, &slice)) &&
		    (_first_snc_node(slot->domain, &slice) == snc_node))
			*sres_vec_push(&domain.slices) = slice;
		else
			sres_vec_free(&slice.shares);
	}
	if (domain.slices.count)
		_place(&domain);
	sres_vec_for_each (slice, &domain.slices)
		sres_vec_free(&slice->shares);
	sres_vec_free(&domain.slices);
}

extern void sres_layout_place_fair(sres_layout_t *layout)
{
	sres_vec_for_each (planned, &layout->groups)
		sres_vec_for_each (member, &planned->members)
			if (!planned->fair_ways &&
			    sres_member_has_fair_ceiling(member))
				planned->fair_ways = sres_alloc(
					layout->hardware->slots.count,
					sizeof(uint64_t));
	sres_vec_for_each (slot, &layout->hardware->l3_halves)
		for (size_t node = 0;
		     node < SRES_MAX(slot->domain->snc_nodes.count, 1); node++)
			_lay_out(layout, slot, node);
}
