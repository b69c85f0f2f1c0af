/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who runs on each CPU, and the occupancy and bandwidth counters of RMIDs. */

#include <glib.h>

#include "silicon.h"

/*
 * Without the cache model, each access in user mode counts as traffic, and part
 * of that as new lines in the L3, up to the size of the mask. Occupancy halves
 * twice a second, down to a remnant: Linux reuses an RMID only when little is
 * left, and a sleeping task still holds something.
 */
#define BYTES_PER_ACCESS 8
#define REMOTE_SHARE 4 /* one byte in this many leaves the NUMA node */
#define FILL_SHARE 16 /* one byte in this many stays in the cache */
#define HALF_LIFE (G_USEC_PER_SEC / 2)
#define REMNANT_BYTES 256

#define MSR_EVENT_SELECT 0xc8d
#define MSR_COUNTER 0xc8e
#define MSR_ASSOCIATION 0xc8f

#define COUNTER_ERROR (1ULL << 63)

enum {
	EVENT_OCCUPANCY = 1,
	EVENT_TOTAL = 2,
	EVENT_LOCAL = 3
};

typedef struct {
	uint64_t traffic;
	uint64_t occupancy;
	int64_t aged; /* when the occupancy last halved */
} usage_t;

typedef struct {
	uint64_t association; /* CLOSID in the high half, RMID in the low */
	uint64_t selection; /* RMID in the high half, event in the low */
	uint64_t charged; /* the accesses that some RMID has been charged */
} cpu_t;

static cpu_t cpus[MAX_CPUS];
static usage_t usages[MAX_CPUS][MAX_RMIDS]; /* by L3 */
static GMutex lock;

static usage_t *_current_usage(unsigned cpu, uint32_t rmid)
{
	usage_t *usage = &usages[cpu / shape.l3_cpus][rmid];
	int64_t halvings = (g_get_monotonic_time() - usage->aged) / HALF_LIFE;

	usage->aged += halvings * HALF_LIFE;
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
	uint32_t rmid = (uint32_t) cpus[cpu].association;
	uint64_t mask = allocation_mask(cpu, cpus[cpu].association >> 32);
	usage_t *usage;

	cpus[cpu].charged = accesses;
	if (!bytes || (rmid >= shape.rmids))
		return;
	usage = _current_usage(cpu, rmid);
	usage->traffic += bytes;
	usage->occupancy = MIN(usage->occupancy + (bytes / FILL_SHARE),
			       __builtin_popcountll(mask) * WAY_BYTES);
}

static uint64_t _read_counter(unsigned cpu)
{
	uint32_t rmid = cpus[cpu].selection >> 32;
	unsigned first = cpu - (cpu % shape.l3_cpus);
	usage_t *usage;

	if (rmid >= shape.rmids)
		return COUNTER_ERROR;
	for (unsigned i = first; i < first + shape.l3_cpus; i++)
		_charge(i);
	usage = _current_usage(cpu, rmid);
	if (shape.cache_model)
		cache_usage(cpu, rmid, &usage->occupancy, &usage->traffic);

	switch (cpus[cpu].selection & 0xff) {
	case EVENT_OCCUPANCY:
		return usage->occupancy / LINE_BYTES;
	case EVENT_TOTAL:
		return usage->traffic / LINE_BYTES;
	case EVENT_LOCAL:
		return (usage->traffic - (usage->traffic / REMOTE_SHARE)) /
		       LINE_BYTES;
	default:
		return COUNTER_ERROR;
	}
}

extern bool monitoring_read(unsigned cpu, uint32_t msr, uint64_t *value)
{
	switch (msr) {
	case MSR_EVENT_SELECT:
		*value = cpus[cpu].selection;
		return true;
	case MSR_ASSOCIATION:
		*value = cpus[cpu].association;
		return true;
	case MSR_COUNTER:
		g_mutex_lock(&lock);
		*value = _read_counter(cpu);
		g_mutex_unlock(&lock);
		return true;
	default:
		return false;
	}
}

extern void monitoring_write(unsigned cpu, uint32_t msr, uint64_t value)
{
	if (msr == MSR_EVENT_SELECT) {
		cpus[cpu].selection = value;
	} else if (msr == MSR_ASSOCIATION) {
		g_mutex_lock(&lock);
		_charge(cpu);
		cpus[cpu].association = value;
		if (shape.cache_model)
			cache_switch(cpu, value >> 32, (uint32_t) value);
		g_mutex_unlock(&lock);
	}
}
