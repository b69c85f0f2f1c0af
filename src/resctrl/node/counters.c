/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the cache and memory counters of a resctrl group. */

#include "src/resctrl/node/counters.h"

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"

/*
 * No cache domain moves this many bytes a second. Kernels before 6.18 take the
 * restart of an AMD counter for a wrap, and add a petabyte.
 */
#define IMPOSSIBLE_RATE UINT64_C(4000000000000)

static const char *const files[SRES_EVENTS] = {
	[SRES_EVENT_OCCUPANCY] = "llc_occupancy",
	[SRES_EVENT_LOCAL] = "mbm_local_bytes",
	[SRES_EVENT_TOTAL] = "mbm_total_bytes",
};

/*
 * A file holds a number of bytes, or one of "Unavailable", "Unassigned" and
 * "Error". With sub-NUMA clustering it is the sum of the mon_sub_L3_*
 * directories beside it, so those are not read.
 */
extern void sres_counter_read(const sres_hardware_t *hardware,
			      const char *directory, int domain,
			      sres_event_t event, sres_counters_t *counters)
{
	uint64_t bytes;
	char *text = NULL;

	if (sres_names_has(&hardware->events, files[event]))
		text = sres_file_read(NULL, "%s/mon_data/mon_L3_%02d/%s",
				      directory, domain, files[event]);
	if (!text || !sres_parse_u64(text, 10, &bytes) || (bytes > INT64_MAX))
		bytes = SRES_UNKNOWN;
	counters->bytes[event] = bytes;
	counters->unavailable[event] = sres_equal(text, "Unavailable");
	free(text);
}

extern void sres_counters_read(const sres_hardware_t *hardware,
			       const char *directory, int domain,
			       sres_counters_t *counters)
{
	for (int event = 0; event < SRES_EVENTS; event++)
		sres_counter_read(hardware, directory, domain, event, counters);
}

extern bool sres_counts_traffic(const sres_hardware_t *hardware)
{
	return sres_names_has(&hardware->events, files[SRES_EVENT_TOTAL]);
}

extern uint64_t sres_counter_rise(uint64_t from, uint64_t to,
				  uint64_t nanoseconds)
{
	uint64_t seconds = SRES_MAX(nanoseconds / SRES_NS_PER_SECOND, 1);

	if ((to == SRES_UNKNOWN) || (to < from) ||
	    ((to - from) / seconds >= IMPOSSIBLE_RATE))
		return SRES_UNKNOWN;
	return to - from;
}
