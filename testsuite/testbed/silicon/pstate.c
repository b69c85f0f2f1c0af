/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The MSRs that intel_pstate drives. The emulated CPU's speed never changes. */

#include <glib.h>

#include "silicon.h"

#define MSR_PLATFORM_INFO 0xce
#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8
#define MSR_PERF_STATUS 0x198
#define MSR_PERF_CONTROL 0x199
#define MSR_TURBO_RATIOS 0x1ad
#define MSR_HWP_ENABLE 0x770
#define MSR_HWP_CAPABILITIES 0x771
#define MSR_HWP_REQUEST 0x774

/* In units of 100 MHz. */
#define RATIO_MIN 8ULL
#define RATIO_BASE 24ULL
#define RATIO_TURBO 35ULL

/* Only the CPU itself changes these. */
typedef struct {
	_Atomic uint64_t hwp_enable, hwp_request, perf_control;
	uint64_t cycles;
	int64_t counted_until;
} cpu_t;

static cpu_t cpus[MAX_CPUS];

/* The CPU runs at what is desired of it, or else as fast as it may. */
static uint64_t _ratio(const cpu_t *cpu)
{
	uint64_t ratio = (cpu->perf_control >> 8) & 0xff;

	if (has_fault(FAULT_FREQUENCY_IGNORED))
		return RATIO_TURBO;
	if (cpu->hwp_enable) {
		ratio = (cpu->hwp_request >> 16) & 0xff;
		if (!ratio)
			ratio = (cpu->hwp_request >> 8) & 0xff;
	}
	return ratio ? CLAMP(ratio, RATIO_MIN, RATIO_TURBO) : RATIO_BASE;
}

extern uint64_t pstate_ratio(unsigned cpu)
{
	return _ratio(&cpus[cpu]);
}

static uint64_t _count_cycles(cpu_t *cpu)
{
	int64_t now = g_get_monotonic_time();

	if (cpu->counted_until)
		cpu->cycles += (now - cpu->counted_until) * _ratio(cpu) * 100;
	cpu->counted_until = now;
	return cpu->cycles;
}

static _Atomic uint64_t *_find_writable(cpu_t *cpu, uint32_t msr)
{
	switch (msr) {
	case MSR_PERF_CONTROL:
		return &cpu->perf_control;
	case MSR_HWP_ENABLE:
		return &cpu->hwp_enable;
	case MSR_HWP_REQUEST:
		return &cpu->hwp_request;
	default:
		return NULL;
	}
}

extern bool pstate_read(unsigned cpu, uint32_t msr, uint64_t *value)
{
	const _Atomic uint64_t *writable = _find_writable(&cpus[cpu], msr);

	switch (msr) {
	case MSR_PLATFORM_INFO:
		*value = (RATIO_MIN << 40) | (RATIO_BASE << 8);
		return true;
	case MSR_MPERF: /* the guest's TSC ticks with the host's */
		*value = __builtin_ia32_rdtsc();
		return true;
	case MSR_APERF:
		*value = _count_cycles(&cpus[cpu]);
		return true;
	case MSR_PERF_STATUS:
		*value = _ratio(&cpus[cpu]) << 8;
		return true;
	case MSR_TURBO_RATIOS: /* the same for any number of busy cores */
		*value = RATIO_TURBO * 0x0101010101010101ULL;
		return true;
	case MSR_HWP_CAPABILITIES: /* lowest, efficient, guaranteed, highest */
		*value = (RATIO_MIN << 24) | (RATIO_MIN << 16) |
			 (RATIO_BASE << 8) | RATIO_TURBO;
		return true;
	default:
		if (writable)
			*value = *writable;
		return writable;
	}
}

extern void pstate_write(unsigned cpu, uint32_t msr, uint64_t value)
{
	_Atomic uint64_t *writable = _find_writable(&cpus[cpu], msr);

	if (writable) {
		_count_cycles(&cpus[cpu]);
		energy_count(cpu);
		*writable = value;
	}
}
