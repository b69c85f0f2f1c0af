/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache and memory counters of a resctrl group. */

#ifndef SRES_KERNEL_COUNTERS_H
#define SRES_KERNEL_COUNTERS_H

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/util/units.h"

/* They are read in this order, so that total is never older than local. */
typedef enum {
	SRES_EVENT_OCCUPANCY, /* a current value, not a running sum */
	SRES_EVENT_LOCAL,
	SRES_EVENT_TOTAL,
	SRES_EVENTS,
} sres_event_t;

typedef struct {
	uint64_t bytes[SRES_EVENTS];

	/* The hardware is not counting for this group at the moment. */
	bool unavailable[SRES_EVENTS];
} sres_counters_t;

/*
 * Reads the events that the hardware has, for one L3 domain of the group in a
 * directory. Each read interrupts a CPU of that domain.
 */
extern void sres_counters_read(const sres_hardware_t *hardware,
			       const char *directory, int domain,
			       sres_counters_t *counters);

/* The same for one event. The others are left as they are. */
extern void sres_counter_read(const sres_hardware_t *hardware,
			      const char *directory, int domain,
			      sres_event_t event, sres_counters_t *counters);

/*
 * One event in a directory below a group's mon_data, such as a cell's. On AMD a
 * count is unavailable until the group first runs there, and again if it has
 * lost its counter while it did not run.
 */
extern uint64_t sres_counter_read_file(const sres_hardware_t *hardware,
				       const char *group, const char *directory,
				       sres_event_t event, bool *unavailable);

/* Some hardware counts only the cache that a group holds. */
extern bool sres_counts(const sres_hardware_t *hardware, sres_event_t event);

/* With a pool of counters, a longer rise cannot be told from a false wrap. */
#define SRES_POOL_READ_SECONDS 300

/* Unknown if either reading is, or if the counter has jumped either way. */
extern uint64_t sres_counter_rise(const sres_hardware_t *hardware,
				  uint64_t from, uint64_t to,
				  uint64_t nanoseconds);

/* Whether mbm_assign_mode is mbm_event for the resource, L3 or MB. */
extern bool sres_counters_are_assigned(const char *resource);

/* Sets assigns_counters and counters_scarce, once the cells are known. */
extern void sres_counters_read_mode(sres_hardware_t *hardware);

/*
 * How many assignable counters a step can get in an L3 domain, the root's
 * included where they are scarce. -1 if that is unknown, or none is assigned.
 */
extern int sres_counters_available(const sres_hardware_t *hardware, int domain);

/*
 * Where counters are assignable, leaves a group one for the event in just the
 * domains of these CPUs, or with NULL in all. ENOSPC means that none is free.
 */
extern int sres_counter_assign(const sres_hardware_t *hardware,
			       const char *directory, sres_event_t event,
			       const sres_bitset_t *cpus, sres_error_t *err);

/* Whether the group's own traffic has no assignable counter in the domain. */
extern bool sres_counter_is_missing(const sres_hardware_t *hardware,
				    const char *directory, int domain);

#endif
