/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The MSRs that say who runs on a CPU, and that read the counters. */

#include <glib.h>

#include "silicon.h"

/* Without the cache model, one byte in this many leaves the NUMA node. */
#define REMOTE_SHARE 4

#define MSR_EVENT_SELECT 0xc8d
#define MSR_COUNTER 0xc8e
#define MSR_ASSOCIATION 0xc8f
#define MSR_SNC_CONFIG 0xca0
#define MSR_AMD_MONITORING 0xc00003fd /* and above */

#define SELECT_ASSIGNED (1U << 31) /* the high half is a counter's number */
#define COUNTER_ERROR (1ULL << 63)
#define COUNTER_UNAVAILABLE (1ULL << 62)
#define SNC_LEGACY 1

enum {
	EVENT_OCCUPANCY = 1,
	EVENT_TOTAL = 2,
	EVENT_LOCAL = 3
};

typedef struct {
	uint64_t association; /* CLOSID in the high half, RMID in the low */
	uint64_t selection; /* RMID in the high half, event in the low */
} cpu_t;

static cpu_t cpus[MAX_CPUS];
static bool nodes_share_rmids[MAX_CPUS]; /* by L3 */
static GMutex lock;

static uint64_t _traffic_bytes(unsigned cpu, bool local, uint64_t traffic)
{
	if (shape.counters)
		return amd_event_bytes(cpu, local, traffic);
	if (local && (!shape.cache_model || has_fault(FAULT_LOCAL_IS_REMOTE)))
		return traffic - (traffic / REMOTE_SHARE);
	return traffic;
}

/*
 * Once the kernel has set SNC up, each node has an equal range of the numbers
 * that are read. Until then a CPU sees only its own node.
 */
static uint64_t _event_bytes(unsigned cpu, uint32_t rmid, unsigned event)
{
	unsigned range = shape.rmids / shape.snc_nodes;
	usage_t usage;

	if (nodes_share_rmids[cpu / shape.l3_cpus]) {
		cpu += (rmid / range * PART_CPUS) - (cpu % shape.l3_cpus);
		rmid %= range;
	}
	usage = usage_in_part(cpu, rmid);
	if (event == EVENT_OCCUPANCY)
		return usage.occupancy;
	return _traffic_bytes(cpu, event == EVENT_LOCAL,
			      usage.traffic - pool_lost_traffic(cpu, rmid));
}

static uint64_t _read_counter(unsigned cpu)
{
	uint64_t selection = cpus[cpu].selection, bytes;
	uint32_t id = selection >> 32;
	unsigned event = selection & 0xff;

	if ((selection & SELECT_ASSIGNED) && (id < shape.counters))
		bytes = amd_assigned_bytes(cpu, id);
	else if ((id >= shape.rmids) || (event < EVENT_OCCUPANCY) ||
		 (event > EVENT_LOCAL))
		return COUNTER_ERROR;
	else if ((event != EVENT_OCCUPANCY) &&
		 pool_read_is_unavailable(cpu, id, event))
		return COUNTER_UNAVAILABLE;
	else
		bytes = _event_bytes(cpu, id, event);
	return bytes / LINE_BYTES * (has_fault(FAULT_DOUBLE_COUNTS) ? 2 : 1);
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
	case MSR_SNC_CONFIG:
		*value =
			nodes_share_rmids[cpu / shape.l3_cpus] ? 0 : SNC_LEGACY;
		return true;
	case MSR_COUNTER:
		g_mutex_lock(&lock);
		*value = _read_counter(cpu);
		g_mutex_unlock(&lock);
		return true;
	default:
		return shape.counters && amd_counters_read(cpu, msr, value);
	}
}

extern void monitoring_write(unsigned cpu, uint32_t msr, uint64_t value)
{
	uint32_t rmid = (uint32_t) value % shape.rmids;

	if (msr == MSR_EVENT_SELECT) {
		cpus[cpu].selection = value;
	} else if (msr == MSR_SNC_CONFIG) {
		nodes_share_rmids[cpu / shape.l3_cpus] = !(value & SNC_LEGACY);
	} else if (msr == MSR_ASSOCIATION) {
		g_mutex_lock(&lock);
		cpus[cpu].association = value;
		usage_switch(cpu, value >> 32, rmid);
		pool_use(cpu, rmid);
		g_mutex_unlock(&lock);
	} else if (shape.counters && (msr >= MSR_AMD_MONITORING)) {
		g_mutex_lock(&lock);
		amd_counters_write(cpu, msr, value);
		g_mutex_unlock(&lock);
	}
}
