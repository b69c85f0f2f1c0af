/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Masks of cache ways. */

#ifndef SRES_MODEL_WAYS_H
#define SRES_MODEL_WAYS_H

#include <stdbool.h>
#include <stdint.h>

static inline int sres_ways_count(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

/* Returns the adjacent ways that begin at the lowest way of the mask. */
static inline uint64_t sres_ways_low_run(uint64_t mask)
{
	return mask & ~(mask + (mask & -mask));
}

static inline bool sres_ways_contiguous(uint64_t mask)
{
	return sres_ways_low_run(mask) == mask;
}

/* Returns the lowest count ways of a mask, or all if it has fewer. */
static inline uint64_t sres_ways_lowest(uint64_t mask, int count)
{
	uint64_t rest = mask;

	for (; rest && (count > 0); count--)
		rest &= rest - 1;
	return mask & ~rest;
}

static inline uint64_t sres_ways_highest(uint64_t mask, int count)
{
	return mask & ~sres_ways_lowest(mask, sres_ways_count(mask) - count);
}

static inline uint64_t sres_ways_from_end(uint64_t mask, int count, bool low)
{
	return low ? sres_ways_lowest(mask, count) :
		     sres_ways_highest(mask, count);
}

/* Whether a group's ways are reserved, going by the kernel's masks alone. */
static inline bool sres_ways_look_private(uint64_t mask, uint64_t root_mask)
{
	return mask && !(mask & root_mask);
}

static inline uint64_t sres_ways_high_run(uint64_t mask)
{
	while (!sres_ways_contiguous(mask))
		mask &= ~sres_ways_low_run(mask);
	return mask;
}

/* Returns the mask with its gaps filled. */
static inline uint64_t sres_ways_span(uint64_t mask)
{
	return mask | (sres_ways_highest(mask, 1) - sres_ways_lowest(mask, 1));
}

static inline uint64_t sres_ways_longest_run(uint64_t mask)
{
	uint64_t best = 0;

	for (uint64_t run; (run = sres_ways_low_run(mask)); mask &= ~run)
		if (sres_ways_count(run) > sres_ways_count(best))
			best = run;
	return best;
}

#endif
