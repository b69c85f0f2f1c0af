/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pool of counters, which goes to the RMIDs that ran last. */

#include "silicon.h"

#define AMD_POOL 64
#define FAULTY_POOL 8

typedef struct {
	uint64_t clock;
	unsigned taken;
	uint64_t used[MAX_RMIDS]; /* by the clock; 0 without a counter */
	uint64_t lost[MAX_RMIDS];
	unsigned read_events[MAX_RMIDS]; /* bits; since it got its counter */
} pool_t;

static pool_t pools[MAX_CPUS]; /* by part */

static void _take_back_oldest(pool_t *pool, unsigned cpu)
{
	uint32_t oldest = 0;

	for (uint32_t rmid = 0; rmid < shape.rmids; rmid++)
		if (pool->used[rmid] &&
		    (!pool->used[oldest] ||
		     (pool->used[rmid] < pool->used[oldest])))
			oldest = rmid;
	pool->used[oldest] = 0;
	pool->read_events[oldest] = 0;
	pool->lost[oldest] = usage_in_part(cpu, oldest).traffic;
	pool->taken--;
}

extern void pool_use(unsigned cpu, uint32_t rmid)
{
	pool_t *pool = &pools[cpu / PART_CPUS];
	unsigned size = shape.amd ? AMD_POOL : MAX_RMIDS;

	pool->taken += !pool->used[rmid];
	pool->used[rmid] = ++pool->clock;
	while (pool->taken >
	       (has_fault(FAULT_FEW_COUNTERS) ? FAULTY_POOL : size))
		_take_back_oldest(pool, cpu);
}

extern uint64_t pool_lost_traffic(unsigned cpu, uint32_t rmid)
{
	return pools[cpu / PART_CPUS].lost[rmid];
}

/*
 * AMD has no number for an RMID without a counter, nor at the first read after
 * it got one (the manual's volume 2, 19.3.3).
 */
extern bool pool_read_is_unavailable(unsigned cpu, uint32_t rmid,
				     unsigned event)
{
	pool_t *pool = &pools[cpu / PART_CPUS];
	bool first = !(pool->read_events[rmid] & (1U << event));

	if (pool->used[rmid])
		pool->read_events[rmid] |= 1U << event;
	return shape.amd && first;
}
