/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a step's limits changed, and how long it ran under each ceiling. */

#include "src/resctrl/usage/limit_watch.h"

#include <string.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/usage/given.h"

/* Bounds both lists in the record of a long step whose limits change often. */
#define MAX_CHANGES 32

/* Reads a group's schemata, in the slots that the step uses; or NULL. */
static uint64_t *_read_limits(const sres_limit_watch_t *watch,
			      const char *group)
{
	char *text = sres_file_read(NULL, "%s/schemata", group);
	uint64_t *values;

	if (!text)
		return NULL;
	values = sres_schemata_new(watch->hardware);
	sres_schemata_read(watch->hardware, text, values);
	for (size_t slot = 0; slot < watch->hardware->slots; slot++)
		if (watch->grant->values[slot] == SRES_UNSET)
			values[slot] = SRES_UNSET;
	free(text);
	return values;
}

static bool _same(const sres_limit_watch_t *watch, const uint64_t *a,
		  const uint64_t *b)
{
	return !memcmp(a, b, watch->hardware->slots * sizeof(*a));
}

static void _record_change(sres_limit_watch_t *watch, const uint64_t *values,
			   const sres_bitset_t *private_slots)
{
	json_object *change = json_object_new_object();

	sres_json_put_u64(change, "time", time(NULL));
	sres_json_put(change, "given",
		      sres_given_json(watch->hardware, values,
				      &watch->grant->cpus, private_slots,
				      &watch->grant->whole_domains));

	/* When the array is full, the newest change replaces its last one. */
	json_object_array_put_idx(
		watch->changes, SRES_MIN(watch->change_count, MAX_CHANGES - 1),
		change);
	watch->change_count++;
}

/* Records new values, unless private ways have only moved. */
static void _compare(sres_limit_watch_t *watch, uint64_t *values,
		     const uint64_t *in_root)
{
	sres_bitset_t private_slots = { 0 };

	sres_bitset_for_each (slot, &watch->grant->private_slots) {
		if (!sres_ways_look_private(values[slot], in_root[slot]))
			continue;
		sres_bitset_add(&private_slots, slot);
		if (sres_ways_count(values[slot]) ==
		    sres_ways_count(watch->values[slot]))
			watch->values[slot] = values[slot];
	}
	if (!_same(watch, values, watch->values))
		_record_change(watch, values, &private_slots);
	memcpy(watch->values, values, watch->hardware->slots * sizeof(*values));
	sres_bitset_free(&private_slots);
}

/* Private ways are no ceiling, nor are the ways that other jobs reserve. */
static bool _caps_cache(const sres_limit_watch_t *watch, size_t slot,
			const uint64_t *in_root)
{
	uint64_t mask = watch->values[slot];

	return (sres_ways_count(mask) < sres_ways_count(in_root[slot])) &&
	       !(sres_bitset_has(&watch->grant->private_slots, (int) slot) &&
		 sres_ways_look_private(mask, in_root[slot]));
}

/* The ceilings on cache, or all the others, in words. */
static char *_ceiling_text(const sres_limit_watch_t *watch, bool cache,
			   const uint64_t *in_root)
{
	uint64_t *values = sres_schemata_new(watch->hardware);
	const sres_bitset_t none = { 0 };
	json_object *given;
	char *text;

	sres_vec_for_each (resource, &watch->hardware->resources) {
		if (cache != (resource->kind == SRES_RESOURCE_CACHE))
			continue;
		for (size_t d = 0; d < resource->domains.count; d++) {
			size_t slot = resource->first_slot + d;

			if (!cache || _caps_cache(watch, slot, in_root))
				values[slot] = watch->values[slot];
		}
	}
	given = sres_given_json(watch->hardware, values, &watch->grant->cpus,
				&none, &none);
	text = sres_given_text(given);
	json_object_put(given);
	free(values);
	return text;
}

static void _note_ceiling(sres_limit_watch_t *watch, bool cache,
			  const uint64_t *in_root)
{
	char *text = _ceiling_text(watch, cache, in_root);
	bool known = sres_equal(text, "none");

	sres_vec_for_each (ceiling, &watch->ceilings) {
		if (ceiling->cache != cache)
			continue;
		ceiling->in_force = sres_equal(ceiling->text, text);
		known |= ceiling->in_force;
	}
	if (known)
		free(text);
	else
		*sres_vec_push(&watch->ceilings) =
			(sres_ceiling_time_t) { cache, text, 0, true };
}

/* A change counts from the sample that finds it. */
static void _add_time(sres_limit_watch_t *watch)
{
	uint64_t now = sres_clock_ns(), span = 0;

	sres_vec_for_each (ceiling, &watch->ceilings) {
		if (!ceiling->in_force)
			continue;
		span = now - watch->latest;
		ceiling->nanoseconds += span;
	}
	watch->limited_ns += span;
	watch->latest = now;
}

extern void sres_limit_watch_sample(sres_limit_watch_t *watch)
{
	uint64_t *values =
		watch->group ? _read_limits(watch, watch->group) : NULL;
	uint64_t *in_root = NULL, *again = NULL;

	_add_time(watch);

	/* The root's masks must be of the same moment as the group's. */
	if (values &&
	    (!watch->values || !_same(watch, values, watch->values)) &&
	    (in_root = _read_limits(watch, watch->root_group)) &&
	    (again = _read_limits(watch, watch->group)) &&
	    _same(watch, values, again)) {
		if (watch->values) {
			_compare(watch, values, in_root);
		} else {
			watch->values = values;
			values = NULL;
		}
		_note_ceiling(watch, true, in_root);
		_note_ceiling(watch, false, in_root);
	}
	free(values);
	free(in_root);
	free(again);
}

extern void sres_limit_watch_start(sres_limit_watch_t *watch, const char *root,
				   const sres_hardware_t *hardware,
				   const sres_grant_t *grant)
{
	*watch = (sres_limit_watch_t) {
		.hardware = hardware,
		.grant = grant,
		.changes = json_object_new_array(),
	};
	if (!root || !grant->values || !grant->control)
		return;
	watch->group = sres_group_path(root, grant->control, NULL);
	watch->root_group = sres_group_path(root, "", NULL);
	sres_limit_watch_sample(watch);
}

extern void sres_limit_watch_put(const sres_limit_watch_t *watch,
				 json_object *limits)
{
	json_object *ceilings;

	sres_json_put(limits, "changes", json_object_get(watch->changes));
	sres_json_put_u64(limits, "change_count", watch->change_count);
	sres_json_put_u64(limits, "limited_milliseconds",
			  watch->limited_ns / SRES_NS_PER_MS);
	ceilings = sres_json_put_array(limits, "ceilings");
	sres_vec_for_each (ceiling, &watch->ceilings) {
		json_object *entry;

		if (sres_json_length(ceilings) == MAX_CHANGES)
			break;
		entry = sres_json_put_object(ceilings, NULL);
		sres_json_put_string(entry, "on",
				     ceiling->cache ? "cache" : "bandwidth");
		sres_json_put_string(entry, "limit", ceiling->text);
		sres_json_put_u64(entry, "milliseconds",
				  ceiling->nanoseconds / SRES_NS_PER_MS);
	}
}

extern void sres_limit_watch_free(sres_limit_watch_t *watch)
{
	sres_vec_for_each (ceiling, &watch->ceilings)
		free(ceiling->text);
	sres_vec_free(&watch->ceilings);
	json_object_put(watch->changes);
	free(watch->values);
	free(watch->group);
	free(watch->root_group);
}
