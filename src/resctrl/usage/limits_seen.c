/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's limits in force, their changes, and how long each ceiling held. */

#include "src/resctrl/usage/meter.h"

#include <inttypes.h>
#include <string.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

extern void sres_asked_set_class(sres_asked_t *asked, const sres_class_t *class)
{
	free(asked->class);
	asked->class = sres_limits_format(class ? &class->limits : NULL);
	sres_replace(&asked->schemata, class ? class->schemata : NULL);
}

static void _append_asked(char **text, const char *limits, const char *scope)
{
	if (limits)
		sres_append(text, "%s%s (%s)", *text ? "; " : "", limits,
			    scope);
}

extern char *sres_asked_text(const sres_asked_t *asked)
{
	sres_names_t lines = { 0 };
	char *text = NULL, *schemata;

	sres_names_split(&lines, asked->schemata, "\n");
	schemata = sres_names_join(&lines, " ");
	_append_asked(&text, asked->schemata ? schemata : NULL, "class");
	_append_asked(&text, asked->class, "class");
	_append_asked(&text, asked->job, "job");
	_append_asked(&text, asked->step, "step");
	sres_names_free(&lines);
	free(schemata);
	return text;
}

/* The limits in force, as a record has them and in words. */

static sres_slot_limit_t *_add_limit(sres_slot_limits_t *limits,
				     const sres_slot_t *slot, uint64_t value)
{
	sres_slot_limit_t *limit = sres_vec_push(limits);

	limit->domain = slot->domain->id;
	limit->ways = limit->bytes = limit->value = SRES_UNKNOWN;
	limit->percent = limit->bytes_per_second = SRES_UNKNOWN;
	if (slot->resource->kind == SRES_RESOURCE_CACHE) {
		limit->mask = value;
		limit->ways = sres_ways_count(value);
	} else {
		limit->value = value;
	}
	return limit;
}

static sres_slot_limit_t *_add_cache(sres_given_t *given,
				     const sres_slot_t *slot, uint64_t mask,
				     const sres_bitset_t *cpus)
{
	sres_slot_limit_t *limit = _add_limit(&given->cache, slot, mask);
	sres_domain_t part = sres_domain_for_cpus(slot->domain, cpus);

	if (part.bytes || !mask)
		limit->bytes = sres_ways_bytes(slot->resource, &part,
					       sres_ways_count(mask));
	limit->whole = (mask == slot->resource->full_mask);
	sres_figure_add(&given->cache_bytes, limit->bytes);
	return limit;
}

static void _add_bandwidth(sres_given_t *given, const sres_slot_t *slot,
			   uint64_t value)
{
	sres_amount_t amount = sres_bandwidth_amount(slot->resource, value);

	if (amount.unit == SRES_UNIT_PERCENT)
		_add_limit(&given->bandwidth, slot, value)->percent = value;
	else if (amount.unit)
		_add_limit(&given->bandwidth, slot, value)->bytes_per_second =
			amount.value;
}

/* Whether a slot has a limit that "cache" and "bandwidth" do not show. */
static bool _is_other_limit(const sres_hardware_t *hardware,
			    const sres_slot_t *slot, const uint64_t *values)
{
	const sres_resource_t *resource = slot->resource;
	uint64_t value = values[slot->number];

	if (sres_resource_is_l3(resource))
		return value != values[hardware->l3.at[slot->index].number];
	if (resource->kind == SRES_RESOURCE_CACHE)
		return value != resource->full_mask;
	return (resource->kind == SRES_RESOURCE_BANDWIDTH) &&
	       (value < resource->max_value);
}

extern sres_given_t *sres_given_make(const sres_hardware_t *hardware,
				     const uint64_t *values,
				     const sres_bitset_t *cpus,
				     const sres_bitset_t *private_slots,
				     const sres_domain_ids_t *whole_domains)
{
	sres_given_t *given;

	if (!values)
		return NULL;
	given = sres_alloc(1, sizeof(*given));
	given->cache_bytes = SRES_UNKNOWN;
	sres_vec_for_each (slot, &hardware->slots) {
		uint64_t value = values[slot->number];

		if (value == SRES_UNSET)
			continue;
		if (slot->resource == sres_hardware_l3(hardware)) {
			sres_slot_limit_t *limit =
				_add_cache(given, slot, value, cpus);

			limit->private =
				sres_bitset_has(private_slots, slot->number);
			limit->alone = sres_domain_ids_have(whole_domains,
							    limit->domain);
		} else if (slot->resource == sres_hardware_mb(hardware)) {
			_add_bandwidth(given, slot, value);
		} else if (_is_other_limit(hardware, slot, values)) {
			_add_limit(&given->other, slot, value)->resource =
				sres_strdup(slot->resource->name);
		}
	}
	given->schemata = sres_schemata_format(hardware, values);
	sres_trim(given->schemata);
	return given;
}

extern void sres_given_free(sres_given_t *given)
{
	sres_fields_free(sres_given_fields, given);
	free(given);
}

/* These three describe one limit, or return NULL if it is none. */

static char *_cache_words(const sres_slot_limit_t *limit)
{
	char *text;

	if (!limit->whole)
		text = sres_format("%" PRIu64 " %s way%s", limit->ways,
				   limit->private ? "private" : "shared",
				   (limit->ways == 1) ? "" : "s");
	else if (limit->alone)
		text = sres_strdup("the whole cache to itself");
	else
		return NULL;
	if (limit->bytes != SRES_UNKNOWN)
		sres_append(&text, " (%s)", sres_size_word(limit->bytes).text);
	return text;
}

static char *_bandwidth_words(const sres_slot_limit_t *limit)
{
	if (limit->percent != SRES_UNKNOWN)
		return sres_format("bandwidth %" PRIu64 "%%", limit->percent);
	return sres_format("bandwidth %s",
			   sres_figure_rate_word(limit->bytes_per_second).text);
}

static char *_other_words(const sres_slot_limit_t *limit)
{
	if (!limit->resource ||
	    ((limit->ways == SRES_UNKNOWN) && (limit->value == SRES_UNKNOWN)))
		return NULL;
	if (limit->ways == SRES_UNKNOWN)
		return sres_format("%s %" PRIu64, limit->resource,
				   limit->value);
	return sres_format("%" PRIu64 " %s way%s", limit->ways, limit->resource,
			   (limit->ways == 1) ? "" : "s");
}

typedef struct {
	char *words;
	sres_domain_ids_t domains;
} phrase_t;

/*
 * Appends each distinct limit once, with the domains that have it. Returns how
 * many domains have a limit.
 */
static size_t _append_limits(char **text, const sres_slot_limits_t *limits,
			     char *(*describe)(const sres_slot_limit_t *limit))
{
	SRES_VEC(phrase_t) phrases = { 0 };
	size_t limited = 0;

	sres_vec_for_each (limit, limits) {
		char *words = describe(limit);
		size_t i = 0;

		if (!words)
			continue;
		limited++;
		while ((i < phrases.count) &&
		       !sres_equal(phrases.at[i].words, words))
			i++;
		if (i == phrases.count)
			sres_vec_push(&phrases)->words = words;
		else
			free(words);
		sres_domain_ids_add(&phrases.at[i].domains, limit->domain);
	}
	sres_vec_for_each (phrase, &phrases) {
		char *list = sres_domain_ids_format(&phrase->domains);

		sres_append(text, "%s%s in %s %s", *text ? "; " : "",
			    phrase->words,
			    (phrase->domains.count > 1) ? "each of domains" :
							  "domain",
			    list);
		sres_vec_free(&phrase->domains);
		free(phrase->words);
		free(list);
	}
	sres_vec_free(&phrases);
	return limited;
}

extern char *sres_given_text(const sres_given_t *given)
{
	uint64_t rate = SRES_UNKNOWN;
	char *text = NULL;

	if (!given)
		return NULL;
	if (_append_limits(&text, &given->cache, _cache_words) &&
	    (given->cache.count > 1) && (given->cache_bytes != SRES_UNKNOWN))
		sres_append(&text, ", %s in all",
			    sres_size_word(given->cache_bytes).text);
	sres_vec_for_each (limit, &given->bandwidth)
		sres_figure_add(&rate, limit->bytes_per_second);
	if ((_append_limits(&text, &given->bandwidth, _bandwidth_words) > 1) &&
	    (rate != SRES_UNKNOWN))
		sres_append(&text, ", %s in all", sres_rate_word(rate).text);
	_append_limits(&text, &given->other, _other_words);
	return text;
}

/* How a step's limits changed, and how long it ran under each ceiling. */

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
	for (size_t slot = 0; slot < watch->hardware->slots.count; slot++)
		if (watch->grant->values[slot] == SRES_UNSET)
			values[slot] = SRES_UNSET;
	free(text);
	return values;
}

static bool _same(const sres_limit_watch_t *watch, const uint64_t *a,
		  const uint64_t *b)
{
	return !memcmp(a, b, watch->hardware->slots.count * sizeof(*a));
}

static void _record_change(sres_limit_watch_t *watch, const uint64_t *values,
			   const sres_bitset_t *private_slots)
{
	sres_limits_use_t *seen = &watch->seen;

	/* When the list is full, the newest change replaces its last one. */
	if (seen->changes.count == MAX_CHANGES)
		sres_given_free(seen->changes.at[--seen->changes.count].given);
	*sres_vec_push(&seen->changes) = (sres_limit_change_t) {
		time(NULL),
		sres_given_make(watch->hardware, values, &watch->grant->cpus,
				private_slots, &watch->grant->whole_domains)
	};
	seen->change_count++;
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
	memcpy(watch->values, values,
	       watch->hardware->slots.count * sizeof(*values));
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

/* The ceilings on cache, or all the others, in words; NULL if there is none. */
static char *_ceiling_text(const sres_limit_watch_t *watch, bool cache,
			   const uint64_t *in_root)
{
	uint64_t *values = sres_schemata_new(watch->hardware);
	sres_given_t *given;
	char *text;

	sres_vec_for_each (slot, &watch->hardware->slots)
		if ((cache == (slot->resource->kind == SRES_RESOURCE_CACHE)) &&
		    (!cache || _caps_cache(watch, slot->number, in_root)))
			values[slot->number] = watch->values[slot->number];
	given = sres_given_make(watch->hardware, values, &watch->grant->cpus,
				&(sres_bitset_t) { 0 },
				&(sres_domain_ids_t) { 0 });
	text = sres_given_text(given);
	sres_given_free(given);
	free(values);
	return text;
}

/* Returns the index of the ceiling that is in force now, or -1. */
static int _find_ceiling(sres_limit_watch_t *watch, bool cache,
			 const uint64_t *in_root)
{
	char *text = _ceiling_text(watch, cache, in_root);
	const char *on = cache ? "cache" : "bandwidth";
	sres_limits_use_t *seen = &watch->seen;

	if (!text)
		return -1;
	sres_vec_for_each (ceiling, &seen->ceilings) {
		if (sres_equal(ceiling->on, on) &&
		    sres_equal(ceiling->limit, text)) {
			free(text);
			return (int) (ceiling - seen->ceilings.at);
		}
	}
	*sres_vec_push(&seen->ceilings) =
		(sres_ceiling_time_t) { .on = sres_strdup(on), .limit = text };
	return (int) seen->ceilings.count - 1;
}

/* A change counts from the sample that finds it. */
static void _add_time(sres_limit_watch_t *watch)
{
	uint64_t now = sres_clock_ns() / SRES_NS_PER_MS;
	uint64_t span = now - watch->latest_ms;

	if (watch->cache_ceiling >= 0)
		watch->seen.ceilings.at[watch->cache_ceiling].milliseconds +=
			span;
	if (watch->bandwidth_ceiling >= 0) {
		watch->seen.ceilings.at[watch->bandwidth_ceiling]
			.milliseconds += span;
		watch->throttled_ms += span;
	}
	if ((watch->cache_ceiling >= 0) || (watch->bandwidth_ceiling >= 0))
		watch->seen.limited_milliseconds += span;
	watch->latest_ms = now;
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
	    (in_root = _read_limits(watch, SRES_MOUNT_POINT)) &&
	    (again = _read_limits(watch, watch->group)) &&
	    _same(watch, values, again)) {
		if (watch->values) {
			_compare(watch, values, in_root);
		} else {
			watch->values = values;
			values = NULL;
		}
		watch->cache_ceiling = _find_ceiling(watch, true, in_root);
		watch->bandwidth_ceiling = _find_ceiling(watch, false, in_root);
	}
	free(values);
	free(in_root);
	free(again);
}

extern void sres_limit_watch_start(sres_limit_watch_t *watch, bool reads,
				   const sres_hardware_t *hardware,
				   const sres_grant_t *grant)
{
	*watch = (sres_limit_watch_t) {
		.hardware = hardware,
		.grant = grant,
		.cache_ceiling = -1,
		.bandwidth_ceiling = -1,
	};
	if (!reads || !grant->values || !grant->control)
		return;
	watch->group = sres_group_path(grant->control, NULL);

	sres_limit_watch_sample(watch);
}

extern void sres_limit_watch_describe(const sres_limit_watch_t *watch,
				      sres_limits_use_t *limits)
{
	*limits = watch->seen;
	limits->ceilings.count = SRES_MIN(limits->ceilings.count, MAX_CHANGES);
	sres_fields_duplicate(sres_limits_use_fields, limits);
}

extern void sres_limit_watch_free(sres_limit_watch_t *watch)
{
	sres_fields_free(sres_limits_use_fields, &watch->seen);
	free(watch->values);
	free(watch->group);
}
