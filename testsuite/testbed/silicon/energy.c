/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Intel's RAPL registers: the energy that each socket and its memory use. */

#include <glib.h>

#include "silicon.h"

#define MSR_POWER_UNIT 0x606
#define MSR_PACKAGE_ENERGY 0x611
#define MSR_DRAM_ENERGY 0x619

/* Each unit is 2 to the minus so many watts, joules and seconds. */
#define POWER_UNIT 3
#define ENERGY_UNIT 14
#define TIME_UNIT 10

/*
 * A socket draws a base, and for each of its CPUs, busy or not, a power that
 * goes with the cube of the clock.
 */
#define BASE_WATTS 25.0
#define DRAM_WATTS 5.0
#define CPU_WATTS 10.0
#define CPU_WATTS_RATIO 35.0 /* at this clock, in 100 MHz */

typedef struct {
	double package_joules;
	double dram_joules;
	int64_t counted_until;
} socket_t;

static socket_t sockets[MAX_CPUS];
static GMutex lock;

/* Returns the CPU's socket as it is now. On Intel, a socket is one L3. */
static socket_t _count(unsigned cpu)
{
	unsigned first = cpu - (cpu % shape.l3_cpus);
	socket_t *socket = &sockets[first], counted;
	double watts = BASE_WATTS, seconds;
	int64_t now;

	g_mutex_lock(&lock);
	for (unsigned i = first; i < first + shape.l3_cpus; i++) {
		double clock = (double) pstate_ratio(i) / CPU_WATTS_RATIO;

		watts += CPU_WATTS * clock * clock * clock;
	}
	now = g_get_monotonic_time();
	seconds = (double) (now - socket->counted_until) / G_USEC_PER_SEC;
	if (socket->counted_until) {
		socket->package_joules += watts * seconds;
		socket->dram_joules += DRAM_WATTS * seconds;
	}
	socket->counted_until = now;
	counted = *socket;
	g_mutex_unlock(&lock);
	return counted;
}

extern void energy_count(unsigned cpu)
{
	_count(cpu);
}

/* A counter has 32 bits, and wraps. */
static uint32_t _counter(double joules)
{
	return (uint32_t) (uint64_t) (joules * (1 << ENERGY_UNIT));
}

extern bool energy_read(unsigned cpu, uint32_t msr, uint64_t *value)
{
	switch (msr) {
	case MSR_POWER_UNIT:
		*value = (TIME_UNIT << 16) | (ENERGY_UNIT << 8) | POWER_UNIT;
		return true;
	case MSR_PACKAGE_ENERGY:
		*value = _counter(_count(cpu).package_joules);
		return true;
	case MSR_DRAM_ENERGY:
		*value = _counter(_count(cpu).dram_joules);
		return true;
	default:
		return false;
	}
}
