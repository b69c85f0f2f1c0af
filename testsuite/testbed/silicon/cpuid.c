/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What CPUID says of caches, their allocation and monitoring, and P-states. */

#include "silicon.h"

#define BIT(n) (1U << (n))

#define L2_WAYS 16

/* Leaf 0x10 has a subleaf, and a bit in subleaf 0, for each resource. */
enum {
	RESOURCE_L3 = 1,
	RESOURCE_L2 = 2,
	RESOURCE_MB = 3
};

static void _describe_l3(cpuid_t *answer)
{
	answer->ebx = ((shape.ways - 1) << 22) | (LINE_BYTES - 1);
	answer->ecx = (PART_SETS * shape.snc_nodes) - 1;
}

static cpuid_t _monitoring(uint32_t subleaf)
{
	const uint32_t counter_bits = shape.amd ? 44 : 32;

	if (subleaf == 0)
		return (cpuid_t) { .ebx = shape.rmids - 1, .edx = BIT(1) };
	if (subleaf == 1) /* occupancy, total and local bandwidth */
		return (cpuid_t) { counter_bits - 24,
				   LINE_BYTES * shape.snc_nodes,
				   shape.rmids - 1, BIT(0) | BIT(1) | BIT(2) };
	return (cpuid_t) { 0 };
}

static cpuid_t _allocation(uint32_t subleaf)
{
	const uint32_t cdp = BIT(2), linear = BIT(2), max_throttle = 90;
	uint32_t resources = BIT(RESOURCE_L3) |
			     (shape.l2_cpus ? BIT(RESOURCE_L2) : 0) |
			     (shape.amd ? 0 : BIT(RESOURCE_MB));

	if (subleaf == 0)
		return (cpuid_t) { .ebx = resources };
	if (subleaf == RESOURCE_L3)
		return (cpuid_t) { shape.ways - 1, shape.io_ways,
				   cdp | (shape.sparse ? BIT(3) : 0),
				   shape.closids - 1 };
	if ((subleaf == RESOURCE_L2) && shape.l2_cpus)
		return (cpuid_t) { L2_WAYS - 1, 0, cdp, shape.l2_closids - 1 };
	if ((subleaf == RESOURCE_MB) && !shape.amd)
		return (cpuid_t) { max_throttle - 1, 0, linear,
				   shape.closids - 1 };
	return (cpuid_t) { 0 };
}

static void _amend_intel(uint32_t leaf, uint32_t subleaf, cpuid_t *answer)
{
	if (leaf == 1) {
		answer->ecx |= BIT(7); /* SpeedStep */
	} else if ((leaf == 4) && (subleaf == 3)) {
		_describe_l3(answer);
	} else if (leaf == 6) {
		answer->eax |= BIT(1) | BIT(7) | BIT(10); /* turbo, HWP, EPP */
		answer->ecx |= BIT(0); /* APERF and MPERF */
	}
}

static void _amend_amd(uint32_t leaf, uint32_t subleaf, cpuid_t *answer)
{
	const uint32_t sharing_shift = 14, limit_bits = 11;
	/* Configurable events, assignable counters, and io_alloc */
	const uint32_t zen5 = BIT(3) | BIT(5) | BIT(6);

	if (leaf == 0x80000001) {
		answer->ecx |= BIT(22); /* or every CPU is an L3 of its own */
	} else if (leaf == 0x80000008) {
		answer->ebx |= BIT(6); /* bandwidth limits */
	} else if ((leaf == 0x8000001d) && (subleaf == 3)) {
		answer->eax &= BIT(sharing_shift) - 1;
		answer->eax |= (shape.l3_cpus - 1) << sharing_shift;
		_describe_l3(answer);
	} else if ((leaf == 0x80000020) && (subleaf == 0)) {
		*answer = (cpuid_t) { .ebx = BIT(1) |
					     (shape.counters ? zen5 : 0) };
	} else if ((leaf == 0x80000020) && (subleaf == 1)) {
		*answer = (cpuid_t) { limit_bits, 0, 0, shape.closids - 1 };
	} else if ((leaf == 0x80000020) && (subleaf == 3) && shape.counters) {
		*answer =
			(cpuid_t) { .ebx = 2, .ecx = 0x7f }; /* events, kinds */
	} else if ((leaf == 0x80000020) && (subleaf == 5) && shape.counters) {
		*answer = (cpuid_t) { .ebx = shape.counters - 1 };
	}
}

extern void cpuid_amend(uint32_t leaf, uint32_t subleaf, cpuid_t *answer)
{
	if ((leaf == 7) && (subleaf == 0))
		answer->ebx |= BIT(12) | BIT(15); /* monitoring, allocation */
	else if (leaf == 0xf)
		*answer = _monitoring(subleaf);
	else if (leaf == 0x10)
		*answer = _allocation(subleaf);
	else if (shape.amd)
		_amend_amd(leaf, subleaf, answer);
	else
		_amend_intel(leaf, subleaf, answer);
}
