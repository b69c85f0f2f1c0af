/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A small set-associative L3 that obeys the masks, for --cache-model. */

#include <string.h>

#include <glib.h>

#include "silicon.h"

/*
 * As on real processors, a load or store hits in any way, but a miss fills only
 * the ways of the running CLOSID: the one among them that was filled first. The
 * line then counts as the occupancy of the running RMID, and the miss as its
 * traffic. Only user mode is seen, nothing is written back or prefetched, and
 * only a miss takes time: see memory.c.
 *
 * A hit does not renew a line. Memory is so slow here that no stream could
 * otherwise displace a program that keeps hitting.
 *
 * Lines are told apart by physical address, but their set comes from the
 * virtual one, as if all pages were huge. Otherwise the pages that a program
 * happened to get would decide its misses.
 */

/* Stands for the first-level cache, and spares most accesses the lock. */
#define RECENT_LINES 128

typedef struct {
	uint64_t tag;
	uint64_t filled; /* by the cache's clock; 0 while it is empty */
	uint32_t rmid;
} line_t;

typedef struct {
	GMutex lock;
	uint64_t clock;
	line_t *lines; /* set after set */
	uint64_t held[MAX_RMIDS];
	uint64_t missed[MAX_RMIDS];
} l3_t;

/* Only that CPU's thread uses it. */
typedef struct {
	uint32_t closid;
	uint32_t rmid;
	uint64_t recent[RECENT_LINES];
} core_t;

static l3_t caches[MAX_CPUS]; /* by part */
static core_t cores[MAX_CPUS];

extern void cache_switch(unsigned cpu, uint32_t closid, uint32_t rmid)
{
	core_t *core = &cores[cpu];

	core->closid = closid;
	core->rmid = rmid;
	memset(core->recent, 0, sizeof(core->recent));
}

extern bool cache_is_recent(unsigned cpu, uint64_t address)
{
	uint64_t line = address / LINE_BYTES;
	uint64_t *recent = &cores[cpu].recent[line % RECENT_LINES];
	bool found = (*recent == line);

	*recent = line;
	return found;
}

static line_t *_find(line_t *set, uint64_t tag)
{
	for (unsigned way = 0; way < shape.ways; way++)
		if (set[way].filled && (set[way].tag == tag))
			return &set[way];
	return NULL;
}

/* NULL for an empty mask, which AMD allows. */
static line_t *_oldest(line_t *set, uint64_t mask)
{
	line_t *oldest = NULL;

	for (unsigned way = 0; way < shape.ways; way++)
		if (((mask >> way) & 1) &&
		    (!oldest || (set[way].filled < oldest->filled)))
			oldest = &set[way];
	return oldest;
}

extern void cache_access(unsigned cpu, uint64_t address, uint64_t physical)
{
	l3_t *l3 = &caches[cpu / PART_CPUS];
	core_t *core = &cores[cpu];
	uint64_t tag = physical / LINE_BYTES;
	line_t *set, *line;
	bool missed;

	g_mutex_lock(&l3->lock);
	if (!l3->lines)
		l3->lines = g_new0(line_t, MODEL_SETS * shape.ways);
	set = &l3->lines[(address / LINE_BYTES) % MODEL_SETS * shape.ways];
	line = _find(set, tag);
	if ((missed = !line)) {
		l3->missed[core->rmid]++;
		line = _oldest(set, allocation_mask(cpu, core->closid));
		if (line) {
			if (line->filled)
				l3->held[line->rmid]--;
			l3->held[core->rmid]++;
			line->tag = tag;
			line->rmid = core->rmid;
			line->filled = ++l3->clock;
		}
	}
	g_mutex_unlock(&l3->lock);
	if (missed)
		memory_miss(cpu, core->closid);
}

extern void cache_usage(unsigned cpu, uint32_t rmid, uint64_t *occupancy,
			uint64_t *traffic)
{
	l3_t *l3 = &caches[cpu / PART_CPUS];

	g_mutex_lock(&l3->lock);
	*occupancy = l3->held[rmid] * LINE_BYTES;
	*traffic = l3->missed[rmid] * LINE_BYTES;
	g_mutex_unlock(&l3->lock);
}
