/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The traffic and occupancy of each RMID, in each part of an L3. */

#include <glib.h>

#include "silicon.h"

/*
 * Without the cache model, each access in user mode counts as traffic, and part
 * of that as new lines in the L3, up to the size of the mask. Occupancy halves
 * twice a second, down to a remnant: Linux reuses an RMID only when little is
 * left, and a sleeping task still holds something.
 */
#define BYTES_PER_ACCESS 8
#define FILL_SHARE 16 /* one byte in this many stays in the cache */
#define HALF_LIFE (G_USEC_PER_SEC / 2)
#define REMNANT_BYTES 256

typedef struct {
	usage_t usage;
	int64_t aged; /* when the occupancy last halved */
} account_t;

typedef struct {
	uint32_t closid;
	uint32_t rmid;
	uint64_t charged; /* the accesses that some RMID has been charged */
} cpu_t;

static cpu_t cpus[MAX_CPUS];
static account_t accounts[MAX_CPUS][MAX_RMIDS]; /* by part */

static usage_t *_current_usage(unsigned cpu, uint32_t rmid)
{
	account_t *account = &accounts[cpu / PART_CPUS][rmid];
	int64_t halvings = (g_get_monotonic_time() - account->aged) / HALF_LIFE;
	usage_t *usage = &account->usage;

	account->aged += halvings * HALF_LIFE;
	if (usage->occupancy > REMNANT_BYTES)
		usage->occupancy = MAX(usage->occupancy >> MIN(halvings, 63),
				       REMNANT_BYTES);
	return usage;
}

/* Charges a CPU's latest accesses to the RMID that it runs under. */
static void _charge(unsigned cpu)
{
	uint64_t accesses = user_accesses(cpu);
	uint64_t bytes = (accesses - cpus[cpu].charged) * BYTES_PER_ACCESS;
	uint64_t mask = allocation_mask(cpu, cpus[cpu].closid);
	usage_t *usage;

	cpus[cpu].charged = accesses;
	if (!bytes)
		return;
	usage = _current_usage(cpu, cpus[cpu].rmid);
	usage->traffic += bytes;
	usage->occupancy = MIN(usage->occupancy + (bytes / FILL_SHARE),
			       __builtin_popcountll(mask) * PART_WAY_BYTES);
}

extern void usage_switch(unsigned cpu, uint32_t closid, uint32_t rmid)
{
	_charge(cpu);
	cpus[cpu].closid = closid;
	cpus[cpu].rmid = rmid;
	if (shape.cache_model)
		cache_switch(cpu, closid, rmid);
}

extern usage_t usage_in_part(unsigned cpu, uint32_t rmid)
{
	unsigned first = cpu - (cpu % PART_CPUS);
	usage_t usage;

	if (shape.cache_model) {
		cache_usage(cpu, rmid, &usage.occupancy, &usage.traffic);
		return usage;
	}
	for (unsigned i = first; i < first + PART_CPUS; i++)
		_charge(i);
	return *_current_usage(cpu, rmid);
}
