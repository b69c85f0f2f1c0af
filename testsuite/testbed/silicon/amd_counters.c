/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Zen 5's choice of what an event counts, and its assignable counters. */

#include "silicon.h"

#define MSR_COUNTER_CONFIG 0xc00003fd
#define MSR_FEATURES 0xc00003ff /* assignable counters, and io_alloc */
#define MSR_TOTAL_KINDS 0xc0000400
#define MSR_LOCAL_KINDS 0xc0000401

/* All traffic is local here, and a third of it is write-backs. */
#define LOCAL_READS 0x01
#define WRITE_BACKS 0x40

#define DEFAULT_TOTAL_KINDS 0x7f
#define DEFAULT_LOCAL_KINDS 0x15

typedef struct {
	uint32_t kinds; /* 0 while it is off */
	uint32_t rmid;
	uint64_t start; /* the RMID's traffic when it was set up */
} counter_t;

typedef struct {
	bool written[2];
	uint32_t kinds[2]; /* of the total and the local event */
	uint64_t features;
	counter_t counters[MAX_COUNTERS];
} l3_t;

static l3_t caches[MAX_CPUS];

static uint64_t _of_kinds(uint32_t kinds, uint64_t traffic)
{
	uint64_t written = traffic / 3;

	return ((kinds & LOCAL_READS) ? (traffic - written) : 0) +
	       ((kinds & WRITE_BACKS) ? written : 0);
}

static uint32_t _event_kinds(unsigned cpu, bool local)
{
	const l3_t *l3 = &caches[cpu / shape.l3_cpus];

	if (l3->written[local])
		return l3->kinds[local];
	return local ? DEFAULT_LOCAL_KINDS : DEFAULT_TOTAL_KINDS;
}

extern uint64_t amd_event_bytes(unsigned cpu, bool local, uint64_t traffic)
{
	return _of_kinds(_event_kinds(cpu, local), traffic);
}

extern uint64_t amd_assigned_bytes(unsigned cpu, uint32_t id)
{
	const counter_t *counter = &caches[cpu / shape.l3_cpus].counters[id];

	return _of_kinds(counter->kinds,
			 usage_in_part(cpu, counter->rmid).traffic -
				 counter->start);
}

extern bool amd_counters_read(unsigned cpu, uint32_t msr, uint64_t *value)
{
	if (msr == MSR_FEATURES)
		*value = caches[cpu / shape.l3_cpus].features;
	else if ((msr == MSR_TOTAL_KINDS) || (msr == MSR_LOCAL_KINDS))
		*value = _event_kinds(cpu, msr == MSR_LOCAL_KINDS);
	else
		return false;
	return true;
}

/* Bits 0-31 are the kinds, 32-43 the RMID, 48-52 the counter; 62 is "on". */
static void _configure(unsigned cpu, uint64_t value)
{
	counter_t *counter = &caches[cpu / shape.l3_cpus]
				      .counters[(value >> 48) % MAX_COUNTERS];

	counter->kinds = ((value >> 62) & 1) ? (uint32_t) value : 0;
	counter->rmid = ((value >> 32) & 0xfff) % shape.rmids;
	counter->start = usage_in_part(cpu, counter->rmid).traffic;
}

extern void amd_counters_write(unsigned cpu, uint32_t msr, uint64_t value)
{
	l3_t *l3 = &caches[cpu / shape.l3_cpus];

	if (msr == MSR_FEATURES) {
		l3->features = value;
	} else if (msr == MSR_COUNTER_CONFIG) {
		_configure(cpu, value);
	} else if ((msr == MSR_TOTAL_KINDS) || (msr == MSR_LOCAL_KINDS)) {
		l3->written[msr - MSR_TOTAL_KINDS] = true;
		l3->kinds[msr - MSR_TOTAL_KINDS] = (uint32_t) value;
	}
}
