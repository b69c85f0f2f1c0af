/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache and memory counters of a resctrl group. */

#include "src/resctrl/kernel/counters.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/kernel/groups.h"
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
static uint64_t _read_once(const char *group, const char *directory,
			   sres_event_t event, bool *unavailable)
{
	char *text = sres_file_read(NULL, "%s/mon_data/%s/%s", group, directory,
				    files[event]);
	uint64_t bytes;

	if (!text || !sres_parse_u64(text, 10, &bytes) || (bytes > INT64_MAX))
		bytes = SRES_UNKNOWN;
	*unavailable = sres_equal(text, "Unavailable");
	free(text);
	return bytes;
}

extern uint64_t sres_counter_read_file(const sres_hardware_t *hardware,
				       const char *group, const char *directory,
				       sres_event_t event, bool *unavailable)
{
	uint64_t bytes;

	*unavailable = false;
	if (!sres_counts(hardware, event))
		return SRES_UNKNOWN;
	bytes = _read_once(group, directory, event, unavailable);
	/* AMD gives no number at the first read after it has begun to count. */
	return *unavailable ? _read_once(group, directory, event, unavailable) :
			      bytes;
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

/* Assignable counters. */

/* The resource whose files assign the counters of traffic. */
static const char *_resource(const sres_hardware_t *hardware)
{
	return hardware->counts_at_controllers ? "MB" : "L3";
}

extern bool sres_counters_are_assigned(const char *resource)
{
	char *modes = sres_file_read(
		NULL, SRES_MOUNT_POINT "/info/%s_MON/mbm_assign_mode",
		resource);
	bool found = modes && strstr(modes, "[mbm_event]");

	free(modes);
	return found;
}

/*
 * Returns the least count in a file like "0=30;1=32", or -1. Only that L3
 * domain's is looked at, unless it is -1 or memory controllers count.
 */
static int _least_count(const sres_hardware_t *hardware, const char *file,
			int domain)
{
	char *text = sres_file_read(NULL, SRES_MOUNT_POINT "/info/%s_MON/%s",
				    _resource(hardware), file);
	bool any = (domain < 0) || hardware->counts_at_controllers;
	uint64_t id, count, least = SRES_UNKNOWN;

	for (char *rest = text; rest;) {
		char *value = strsep(&rest, ";");

		if (sres_parse_u64(strsep(&value, "="), 10, &id) && value &&
		    (any || (id == (uint64_t) domain)) &&
		    sres_parse_u64(value, 10, &count))
			least = SRES_MIN(least, count);
	}
	free(text);
	return (least < INT_MAX) ? (int) least : -1;
}

extern void sres_counters_read_mode(sres_hardware_t *hardware)
{
	int for_a_group = sres_counts(hardware, SRES_EVENT_LOCAL) ? 2 : 1;
	int all = _least_count(hardware, "num_mbm_cntrs", -1);

	hardware->assigns_counters =
		sres_counters_are_assigned(_resource(hardware));
	hardware->counters_scarce = hardware->assigns_counters && (all > 0) &&
				    (all < 2 * for_a_group);
}

extern int sres_counters_available(const sres_hardware_t *hardware, int domain)
{
	int count =
		hardware->assigns_counters ?
			_least_count(hardware, "available_mbm_cntrs", domain) :
			-1;

	if ((count >= 0) && hardware->counters_scarce &&
	    !sres_counter_is_missing(hardware, SRES_MOUNT_POINT, domain))
		count++;
	return count;
}

/*
 * Returns text like "0=e;3=e" that takes counters in the domains of the CPUs,
 * or with "_" that gives back those of the other domains; or NULL for none.
 */
static char *_assignments(const sres_hardware_t *hardware,
			  const sres_bitset_t *cpus, bool take)
{
	char *text = NULL;

	if (hardware->counts_at_controllers)
		return (take == (!cpus || !sres_bitset_empty(cpus))) ?
			       sres_strdup(take ? "*=e" : "*=_") :
			       NULL;
	sres_vec_for_each (domain, &hardware->monitored)
		if (take == (!cpus || sres_bitset_overlap(cpus, &domain->cpus)))
			sres_append(&text, "%s%d=%c", text ? ";" : "",
				    domain->id, take ? 'e' : '_');
	/* On MPAM, giving one back stops them in all the group's domains. */
	if (text && !take && (hardware->monitors_per_group >= 0))
		sres_replace(&text, "*=_");
	return text;
}

static int _set_assignments(const sres_hardware_t *hardware,
			    const char *directory, sres_event_t event,
			    const sres_bitset_t *cpus, bool take,
			    sres_error_t *err)
{
	char *domains = _assignments(hardware, cpus, take), *line;
	int rc;

	if (!domains)
		return 0;
	line = sres_format("%s:%s\n", files[event], domains);
	rc = sres_file_write(line, err, "%s/mbm_%s_assignments", directory,
			     _resource(hardware));
	free(line);
	free(domains);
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
	bool missing = false;
	char *text, *none;

	if (!hardware->assigns_counters)
		return false;
	text = sres_file_read(NULL, "%s/mbm_%s_assignments", directory,
			      _resource(hardware));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (sres_starts_with(line, files[SRES_EVENT_TOTAL]))
			sres_names_split(&words, line, ":;");
	none = sres_format("%d=_", domain);
	sres_vec_for_each (word, &words)
		if (sres_equal(*word, none) ||
		    (hardware->counts_at_controllers && strstr(*word, "=_")))
			missing = true;
	sres_names_free(&words);
	free(none);
	free(text);
	return missing;
}
