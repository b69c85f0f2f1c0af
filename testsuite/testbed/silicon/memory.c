/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time that misses take under --cache-model: cores, links and memory. */

#include <glib.h>

#include "silicon.h"

/*
 * A miss passes several places, and each serves a fixed rate, first come, first
 * served: the core, the memory domain of that core, and on AMD the L3's link
 * and the budget of the CLOSID in that L3. A CPU pays for its misses in
 * batches, by sleeping until the slowest of them has served the batch.
 *
 * The rates are in MB/s, and so low that a part of one host core emulates them.
 * One core alone stays under 80% of a link and of a memory domain.
 */
#define INTEL_CORE_RATE 80
#define INTEL_MEMORY_RATE 110
#define AMD_CORE_RATE 110
#define AMD_LINK_RATE 150
#define AMD_MEMORY_RATE 180

/* A limit on AMD counts in 1/8 GB/s. */
#define AMD_UNIT_RATE 125

/* A batch is what the core may move in this time. */
#define BATCH_US 1000

/* The host stops emulated CPUs at times, so a place makes up for this long. */
#define CATCH_UP_US 20000

/* When each place will have served all that it was asked for, in µs. */
static double cores[MAX_CPUS], links[MAX_CPUS], memory_domains[MAX_CPUS];
static double budgets[MAX_CPUS][MAX_CLOSIDS];
static GMutex lock;

/* Only that CPU's thread uses it. */
static struct {
	_Alignas(128) unsigned bytes;
} unpaid[MAX_CPUS];

/* Returns when the place will have served these bytes too. */
static double _queue(double *place, double now, unsigned bytes, double rate)
{
	*place = MAX(*place, now - CATCH_UP_US) + (bytes / rate);
	return *place;
}

/* Intel's throttle is 100 less the percentage of the core's rate. */
static double _core_rate(uint64_t throttle)
{
	if (shape.amd)
		return AMD_CORE_RATE;
	return INTEL_CORE_RATE * (double) (100 - MIN(throttle, 99)) / 100;
}

extern void memory_miss(unsigned cpu, uint32_t closid)
{
	uint64_t limit = allocation_bandwidth(cpu, closid);
	unsigned bytes = (unpaid[cpu].bytes += LINE_BYTES);
	unsigned l3 = cpu / shape.l3_cpus;
	double core_rate = _core_rate(limit), now, done, served;

	if (bytes < core_rate * BATCH_US)
		return;
	unpaid[cpu].bytes = 0;

	g_mutex_lock(&lock);
	now = (double) g_get_monotonic_time();
	done = _queue(&cores[cpu / shape.core_cpus], now, bytes, core_rate);
	served = _queue(&memory_domains[cpu / shape.memory_cpus], now, bytes,
			shape.amd ? AMD_MEMORY_RATE : INTEL_MEMORY_RATE);
	done = MAX(done, served);
	if (shape.amd) {
		served = _queue(&links[l3], now, bytes, AMD_LINK_RATE);
		done = MAX(done, served);
	}
	if (shape.amd && limit) {
		served = _queue(&budgets[l3][closid % MAX_CLOSIDS], now, bytes,
				(double) limit * AMD_UNIT_RATE);
		done = MAX(done, served);
	}
	g_mutex_unlock(&lock);
	if (done > now)
		g_usleep((gulong) (done - now));
}
