/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processor features that QEMU lacks, as the files here share them. */

#ifndef SILICON_H
#define SILICON_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_CPUS 64
#define MAX_CLOSIDS 64
#define MAX_RMIDS 1024

#define LINE_BYTES 64
#define MODEL_SETS 1024 /* few, so that an emulated program soon fills them */

/* A part is an L3, or with sub-NUMA clustering one node's share of it. */
#define PART_CPUS (shape.l3_cpus / shape.snc_nodes)
#define PART_SETS (shape.cache_model ? MODEL_SETS : 32768)
#define PART_WAY_BYTES ((uint64_t) PART_SETS * LINE_BYTES)

#define MAX_COUNTERS 32

/* The hardware, from the plugin's arguments. It never changes afterwards. */
typedef struct {
	bool amd;
	unsigned cpus;
	unsigned l3_cpus; /* CPUs that share an L3 */
	unsigned core_cpus; /* threads of a core */
	unsigned memory_cpus; /* CPUs that share memory controllers */
	unsigned ways;
	unsigned io_ways; /* a mask */
	unsigned closids;
	unsigned rmids;
	unsigned l2_cpus; /* CPUs that share an L2; 0 without L2 allocation */
	unsigned l2_closids;
	unsigned sparse; /* 1 if Intel's masks may have gaps */
	unsigned snc_nodes; /* NUMA nodes in an L3 */
	unsigned counters; /* assignable ones; implies Zen 5's other features */
	unsigned cache_model; /* 1 if the L3 is simulated */
} shape_t;

extern shape_t shape;

/* faults.c: what the guest's break-silicon can make wrong, by its bits. */
typedef enum {
	FAULT_DOUBLE_COUNTS,
	FAULT_LOCAL_IS_REMOTE,
	FAULT_MASKS_IGNORED,
	FAULT_THROTTLES_IGNORED,
	FAULT_FREQUENCY_IGNORED,
	FAULT_FEW_COUNTERS,
} fault_t;

extern bool has_fault(fault_t fault);
extern void faults_write(uint32_t msr, uint64_t value);

typedef struct {
	uint32_t eax, ebx, ecx, edx;
} cpuid_t;

/* plugin.c: the memory accesses that a CPU has made in user mode so far. */
extern uint64_t user_accesses(unsigned cpu);

/* cpuid.c: turns QEMU's answer into ours. */
extern void cpuid_amend(uint32_t leaf, uint32_t subleaf, cpuid_t *answer);

/*
 * Each unit sees every write to an MSR, and ignores those of the others.
 * A read returns whether the MSR is the unit's own.
 */
extern bool allocation_read(unsigned cpu, uint32_t msr, uint64_t *value);
extern void allocation_write(unsigned cpu, uint32_t msr, uint64_t value);
extern bool monitoring_read(unsigned cpu, uint32_t msr, uint64_t *value);
extern void monitoring_write(unsigned cpu, uint32_t msr, uint64_t value);
extern bool pstate_read(unsigned cpu, uint32_t msr, uint64_t *value);
extern void pstate_write(unsigned cpu, uint32_t msr, uint64_t value);

/* pstate.c: a CPU's clock, in units of 100 MHz. */
extern uint64_t pstate_ratio(unsigned cpu);

/* energy.c: counts a socket's energy so far, before a CPU's clock changes. */
extern void energy_count(unsigned cpu);
extern bool energy_read(unsigned cpu, uint32_t msr, uint64_t *value);

/* allocation.c: the L3 ways that a CLOSID may fill, as seen from a CPU. */
extern uint64_t allocation_mask(unsigned cpu, uint32_t closid);

/* Its throttle on Intel, or its limit on AMD. 0 holds nobody back. */
extern uint64_t allocation_bandwidth(unsigned cpu, uint32_t closid);

/* memory.c: makes the CPU wait as long as a miss takes. */
extern void memory_miss(unsigned cpu, uint32_t closid);

/* usage.c: what RMIDs have used. The caller holds monitoring.c's lock. */
typedef struct {
	uint64_t traffic; /* bytes */
	uint64_t occupancy;
} usage_t;

extern void usage_switch(unsigned cpu, uint32_t closid, uint32_t rmid);
extern usage_t usage_in_part(unsigned cpu, uint32_t rmid);

/* amd_counters.c: Zen 5's choice of events, and assignable counters. */
extern bool amd_counters_read(unsigned cpu, uint32_t msr, uint64_t *value);
extern void amd_counters_write(unsigned cpu, uint32_t msr, uint64_t value);
extern uint64_t amd_assigned_bytes(unsigned cpu, uint32_t counter);

/* The part of so much traffic that the total or the local event counts. */
extern uint64_t amd_event_bytes(unsigned cpu, bool local, uint64_t traffic);

/* pool.c: an RMID that lost its counter counts from 0 again. */
extern void pool_use(unsigned cpu, uint32_t rmid);
extern uint64_t pool_lost_traffic(unsigned cpu, uint32_t rmid);
extern bool pool_read_is_unavailable(unsigned cpu, uint32_t rmid,
				     unsigned event);

/* cache.c: an access reaches the L3 unless its line is a recent one. */
extern bool cache_is_recent(unsigned cpu, uint64_t address);
extern void cache_access(unsigned cpu, uint64_t address, uint64_t physical);
extern void cache_switch(unsigned cpu, uint32_t closid, uint32_t rmid);

/* The bytes that an RMID holds in a CPU's part, and has missed there. */
extern void cache_usage(unsigned cpu, uint32_t rmid, uint64_t *occupancy,
			uint64_t *traffic);

#endif
