/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache and memory counters of a resctrl group. */

#include "src/resctrl/kernel/counters.h"

#include <stdio.h>
#include <string.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* No cache domain moves this many bytes a second. */
#define IMPOSSIBLE_RATE UINT64_C(4000000000000)

/*
 * Kernels before 6.18 take the restart of an AMD counter for a wrap, and add
 * 2^50 bytes less the former count. No domain of AMD moves this much within
 * SRES_POOL_READ_SECONDS.
 */
#define FALSE_WRAP (UINT64_C(1) << 47)

static const char *const files[SRES_EVENTS] = {
	[SRES_EVENT_OCCUPANCY] = "llc_occupancy",
	[SRES_EVENT_LOCAL] = "mbm_local_bytes",
	[SRES_EVENT_TOTAL] = "mbm_total_bytes",
};

/* A file holds a number of bytes, or "Unavailable", "Unassigned" or "Error". */
extern uint64_t sres_counter_read_file(const sres_hardware_t *hardware,
				       const char *group, const char *directory,
				       sres_event_t event, bool *unavailable)
{
	char *text = sres_counts(hardware, event) ?
			     sres_file_read(NULL, "%s/mon_data/%s/%s", group,
					    directory, files[event]) :
			     NULL;
	uint64_t bytes;

	if (!text || !sres_parse_u64(text, 10, &bytes) || (bytes > INT64_MAX))
		bytes = SRES_UNKNOWN;
	*unavailable = sres_equal(text, "Unavailable");
	free(text);
	return bytes;
}

static uint64_t _read_controllers(const sres_hardware_t *hardware,
				  const char *group, int domain,
				  sres_event_t event)
{
	uint64_t sum = 0;
	bool unavailable;

	sres_vec_for_each (cell, &hardware->cells) {
		uint64_t bytes =
			(cell->l3 == domain) ?
				sres_counter_read_file(hardware, group,
						       cell->directory, event,
						       &unavailable) :
				0;

		if ((bytes == SRES_UNKNOWN) || ((sum += bytes) > INT64_MAX))
			return SRES_UNKNOWN;
	}
	return sum;
}

/* Under SNC, the file of the domain is the sum of those of its nodes. */
extern void sres_counter_read(const sres_hardware_t *hardware,
			      const char *directory, int domain,
			      sres_event_t event, sres_counters_t *counters)
{
	char name[32];

	snprintf(name, sizeof(name), "mon_L3_%02d", domain);
	counters->unavailable[event] = false;
	if (hardware->counts_at_controllers && (event != SRES_EVENT_OCCUPANCY))
		counters->bytes[event] =
			_read_controllers(hardware, directory, domain, event);
	else
		counters->bytes[event] =
			sres_counter_read_file(hardware, directory, name, event,
					       &counters->unavailable[event]);
}

extern void sres_counters_read(const sres_hardware_t *hardware,
			       const char *directory, int domain,
			       sres_counters_t *counters)
{
	for (int event = 0; event < SRES_EVENTS; event++)
		sres_counter_read(hardware, directory, domain, event, counters);
}

extern bool sres_counts(const sres_hardware_t *hardware, sres_event_t event)
{
	return !hardware->counters_wrong &&
	       sres_names_has(&hardware->events, files[event]);
}

extern uint64_t sres_counter_rise(const sres_hardware_t *hardware,
				  uint64_t from, uint64_t to,
				  uint64_t nanoseconds)
{
	uint64_t seconds = SRES_MAX(nanoseconds / SRES_NS_PER_SECOND, 1);

	if ((to == SRES_UNKNOWN) || (to < from) ||
	    ((to - from) / seconds >= IMPOSSIBLE_RATE) ||
	    (hardware->counter_pool && (to - from >= FALSE_WRAP)))
		return SRES_UNKNOWN;
	return to - from;
}

/* Writes "EVENT:0=e;3=e" to take counters, or with "_" to give them back. */
static int _set_assignments(const sres_hardware_t *hardware,
			    const char *directory, sres_event_t event,
			    const sres_bitset_t *cpus, bool take,
			    sres_error_t *err)
{
	char *text = NULL;
	int rc = 0;

	sres_vec_for_each (domain, &hardware->monitored)
		if (take == (!cpus || sres_bitset_overlap(cpus, &domain->cpus)))
			sres_append(&text, "%s%c%d=%c",
				    text ? "" : files[event], text ? ';' : ':',
				    domain->id, take ? 'e' : '_');
	if (text) {
		sres_append(&text, "\n");
		rc = sres_file_write(text, err, "%s/mbm_L3_assignments",
				     directory);
	}
	free(text);
	return rc;
}

extern int sres_counter_assign(const sres_hardware_t *hardware,
			       const char *directory, sres_event_t event,
			       const sres_bitset_t *cpus, sres_error_t *err)
{
	if (!hardware->assigns_counters || !sres_counts(hardware, event))
		return 0;
	_set_assignments(hardware, directory, event, cpus, false, NULL);
	return _set_assignments(hardware, directory, event, cpus, true, err);
}

/* The file has a line "mbm_total_bytes:0=e;1=_". */
extern bool sres_counter_is_missing(const sres_hardware_t *hardware,
				    const char *directory, int domain)
{
	sres_names_t words = { 0 };
	char *text, *none;
	bool missing;

	if (!hardware->assigns_counters)
		return false;
	text = sres_file_read(NULL, "%s/mbm_L3_assignments", directory);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (sres_starts_with(line, files[SRES_EVENT_TOTAL]))
			sres_names_split(&words, line, ":;");
	none = sres_format("%d=_", domain);
	missing = sres_names_has(&words, none);
	sres_names_free(&words);
	free(none);
	free(text);
	return missing;
}
