/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mask and throttle MSRs. Only the cache model obeys throttles. */

#include <stddef.h>

#include "silicon.h"

#define MSR_L3_CONFIG 0xc81
#define MSR_L2_CONFIG 0xc82
#define MSR_L3_MASKS 0xc90
#define MSR_L2_MASKS 0xd10
#define MSR_THROTTLES 0xd50
#define MSR_AMD_LIMITS 0xc0000200

#define CONFIG_CDP 1

typedef _Atomic uint64_t msr_t;

/* The CPUs that share a cache share its registers. */
typedef struct {
	msr_t config;
	msr_t masks[MAX_CLOSIDS];
	msr_t bandwidth[MAX_CLOSIDS];
} cache_t;

static cache_t l3_caches[MAX_CPUS], l2_caches[MAX_CPUS];

static msr_t *_find(unsigned cpu, uint32_t msr)
{
	cache_t *l3 = &l3_caches[cpu / shape.l3_cpus], *l2;
	uint32_t bandwidth = shape.amd ? MSR_AMD_LIMITS : MSR_THROTTLES;

	if (msr == MSR_L3_CONFIG)
		return &l3->config;
	if (msr - MSR_L3_MASKS < shape.closids)
		return &l3->masks[msr - MSR_L3_MASKS];
	if (msr - bandwidth < shape.closids)
		return &l3->bandwidth[msr - bandwidth];

	if (!shape.l2_cpus)
		return NULL;
	l2 = &l2_caches[cpu / shape.l2_cpus];
	if (msr == MSR_L2_CONFIG)
		return &l2->config;
	if (msr - MSR_L2_MASKS < shape.l2_closids)
		return &l2->masks[msr - MSR_L2_MASKS];
	return NULL;
}

extern bool allocation_read(unsigned cpu, uint32_t msr, uint64_t *value)
{
	msr_t *found = _find(cpu, msr);

	if (found)
		*value = *found;
	return found;
}

extern void allocation_write(unsigned cpu, uint32_t msr, uint64_t value)
{
	msr_t *found = _find(cpu, msr);

	if (found)
		*found = value;
}

extern uint64_t allocation_mask(unsigned cpu, uint32_t closid)
{
	cache_t *l3 = &l3_caches[cpu / shape.l3_cpus];
	/* With CDP a CLOSID has two masks, and the first is for data. */
	uint32_t index = (l3->config & CONFIG_CDP) ? (2 * closid) : closid;

	if ((index >= shape.closids) || has_fault(FAULT_MASKS_IGNORED))
		return (1U << shape.ways) - 1;
	return l3->masks[index];
}

extern uint64_t allocation_bandwidth(unsigned cpu, uint32_t closid)
{
	if (has_fault(FAULT_THROTTLES_IGNORED))
		return 0;
	return l3_caches[cpu / shape.l3_cpus].bandwidth[closid % MAX_CLOSIDS];
}
