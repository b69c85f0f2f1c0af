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
#define L3_SETS (shape.cache_model ? MODEL_SETS : 32768)
#define WAY_BYTES ((uint64_t) L3_SETS * LINE_BYTES)

/* The hardware, from the plugin's arguments. It never changes afterwards. */
typedef struct {
	bool amd;
	unsigned cpus;
	unsigned l3_cpus; /* CPUs that share an L3 */
	unsigned ways;
	unsigned io_ways; /* a mask */
	unsigned closids;
	unsigned rmids;
	unsigned l2_cpus; /* CPUs that share an L2; 0 without L2 allocation */
	unsigned l2_closids;
	unsigned cache_model; /* 1 if the L3 is simulated */
} shape_t;

extern shape_t shape;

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

/* allocation.c: the L3 ways that a CLOSID may fill, as seen from a CPU. */
extern uint64_t allocation_mask(unsigned cpu, uint32_t closid);

/* cache.c: an access reaches the L3 unless its line is a recent one. */
extern bool cache_is_recent(unsigned cpu, uint64_t address);
extern void cache_access(unsigned cpu, uint64_t address, uint64_t physical);
extern void cache_switch(unsigned cpu, uint32_t closid, uint32_t rmid);

/* The bytes that an RMID holds in a CPU's L3, and has missed there. */
extern void cache_usage(unsigned cpu, uint32_t rmid, uint64_t *occupancy,
			uint64_t *traffic);

#endif
