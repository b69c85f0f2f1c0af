/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's limits in force, their changes, and how long each ceiling held. */

#include "src/resctrl/usage/record.h"

#include <inttypes.h>
#include <string.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* A step's limits in force ("given"), as JSON and as text. */

extern void sres_given_put_asked(json_object *parent, const char *key,
				 const sres_limits_t *limits)
{
	char *text = sres_limits_format(limits);

	sres_json_put_string(parent, key, text);
	free(text);
}

extern void sres_given_put_class(json_object *asked, const sres_class_t *class)
{
	sres_given_put_asked(asked, "class", class ? &class->limits : NULL);
	sres_json_put_string(asked, "schemata", class ? class->schemata : NULL);
}

static void _put_cache(json_object *given, const sres_resource_t *l3,
		       const uint64_t *values, const sres_bitset_t *cpus,
		       const sres_bitset_t *private_slots,
		       const sres_bitset_t *whole_domains)
{
	json_object *domains = sres_json_put_array(given, "cache");

	for (size_t i = 0; l3 && (i < l3->domains.count); i++) {
		size_t slot = l3->first_slot + i;
		int ways = sres_ways_count(values[slot]);
		sres_domain_t part =
			sres_domain_for_cpus(&l3->domains.at[i], cpus);
		json_object *domain;
		uint64_t bytes;

		if (values[slot] == SRES_UNSET)
			continue;
		domain = sres_json_put_object(domains, NULL);
		bytes = sres_ways_bytes(l3, &part, ways);
		sres_json_put_u64(domain, "domain", l3->domains.at[i].id);
		sres_json_put_mask(domain, "mask", values[slot]);
		sres_json_put_u64(domain, "ways", ways);
		sres_figure_put(domain, "bytes",
				(bytes || !ways) ? bytes : SRES_UNKNOWN);
		sres_json_put_bool(domain, "private",
				   sres_bitset_has(private_slots, (int) slot));
		sres_json_put_bool(domain, "whole",
				   values[slot] == l3->full_mask);
		sres_json_put_bool(
			domain, "alone",
			sres_bitset_has(whole_domains, l3->domains.at[i].id));
	}
	sres_figure_put(given, "cache_bytes",
			sres_figure_sum(domains, "bytes"));
}

static void _put_bandwidth(json_object *given, const sres_resource_t *mb,
			   const uint64_t *values)
{
	json_object *domains = sres_json_put_array(given, "bandwidth");

	for (size_t i = 0; mb && (i < mb->domains.count); i++) {
		uint64_t value = values[mb->first_slot + i];
		sres_amount_t amount;
		json_object *domain;

		if (value == SRES_UNSET)
			continue;
		amount = sres_bandwidth_amount(mb, value);
		if (amount.unit == SRES_UNIT_NONE)
			continue;
		domain = sres_json_put_object(domains, NULL);
		sres_json_put_u64(domain, "domain", mb->domains.at[i].id);
		if (amount.unit == SRES_UNIT_PERCENT)
			sres_json_put_u64(domain, "percent",
					  amount.value * 100 /
						  SRES_PERCENT_WHOLE);
		else
			sres_json_put_u64(domain, "bytes_per_second",
					  amount.value);
	}
}

/* Whether a slot has a limit that "cache" and "bandwidth" do not show. */
static bool _is_other_limit(const sres_hardware_t *hardware,
			    const sres_resource_t *resource, size_t domain,
			    const uint64_t *values)
{
	uint64_t value = values[resource->first_slot + domain];

	if ((value == SRES_UNSET) || (resource == sres_hardware_mb(hardware)))
		return false;
	if (sres_resource_is_l3(resource))
		return value !=
		       values[sres_hardware_l3(hardware)->first_slot + domain];
	if (resource->kind == SRES_RESOURCE_CACHE)
		return value != resource->full_mask;
	return (resource->kind == SRES_RESOURCE_BANDWIDTH) &&
	       (value < resource->max_value);
}

static void _put_other(json_object *given, const sres_hardware_t *hardware,
		       const uint64_t *values)
{
	json_object *limits = sres_json_put_array(given, "other");

	sres_vec_for_each (resource, &hardware->resources) {
		for (size_t d = 0; d < resource->domains.count; d++) {
			uint64_t value = values[resource->first_slot + d];
			json_object *limit;

			if (!_is_other_limit(hardware, resource, d, values))
				continue;
			limit = sres_json_put_object(limits, NULL);
			sres_json_put_string(limit, "resource", resource->name);
			sres_json_put_u64(limit, "domain",
					  resource->domains.at[d].id);
			if (resource->kind == SRES_RESOURCE_CACHE) {
				sres_json_put_mask(limit, "mask", value);
				sres_json_put_u64(limit, "ways",
						  sres_ways_count(value));
			} else {
				sres_json_put_u64(limit, "value", value);
			}
		}
	}
}

extern json_object *sres_given_json(const sres_hardware_t *hardware,
				    const uint64_t *values,
				    const sres_bitset_t *cpus,
				    const sres_bitset_t *private_slots,
				    const sres_bitset_t *whole_domains)
{
	json_object *given;
	char *schemata;

	if (!values)
		return NULL;
	given = json_object_new_object();
	_put_cache(given, sres_hardware_l3(hardware), values, cpus,
		   private_slots, whole_domains);
	_put_bandwidth(given, sres_hardware_mb(hardware), values);
	_put_other(given, hardware, values);
	schemata = sres_schemata_format(hardware, values);
	sres_json_put_string(given, "schemata", sres_trim(schemata));
	free(schemata);
	return given;
}

static char *_cache_words(json_object *domain)
{
	uint64_t ways = sres_figure_get(domain, "ways");
	uint64_t bytes = sres_figure_get(domain, "bytes");
	char *text;

	if (!sres_json_get_bool(domain, "whole", NULL))
		text = sres_format("%" PRIu64 " %s way%s", ways,
				   sres_json_get_bool(domain, "private", NULL) ?
					   "private" :
					   "shared",
				   (ways == 1) ? "" : "s");
	else if (sres_json_get_bool(domain, "alone", NULL))
		text = sres_strdup("the whole cache to itself");
	else
		return NULL;
	if (bytes != SRES_UNKNOWN)
		sres_append(&text, " (%s)", sres_bytes_word(bytes).text);
	return text;
}

static char *_bandwidth_words(json_object *domain)
{
	uint64_t percent = sres_figure_get(domain, "percent");
	uint64_t rate = sres_figure_get(domain, "bytes_per_second");

	if (percent != SRES_UNKNOWN)
		return sres_format("bandwidth %" PRIu64 "%%", percent);
	return sres_format("bandwidth %s", sres_figure_rate_word(rate).text);
}

static char *_other_words(json_object *limit)
{
	const char *name = sres_json_get_string(limit, "resource", NULL);
	uint64_t ways = sres_figure_get(limit, "ways");

	if (!name)
		return NULL;
	if (ways == SRES_UNKNOWN)
		return sres_format("%s %" PRIu64, name,
				   sres_figure_get(limit, "value"));
	return sres_format("%" PRIu64 " %s way%s", ways, name,
			   (ways == 1) ? "" : "s");
}

typedef struct {
	char *words;
	sres_bitset_t domains;
} limit_t;

/*
 * Appends each distinct limit once, with the domains that have it. Returns how
 * many domains have a limit.
 */
static size_t _append_limits(char **text, json_object *domains,
			     char *(*describe)(json_object *domain))
{
	SRES_VEC(limit_t) limits = { 0 };
	size_t limited = 0;

	sres_json_for_each (domain, domains) {
		char *words = describe(domain);
		size_t i = 0;

		if (!words)
			continue;
		limited++;
		while ((i < limits.count) &&
		       !sres_equal(limits.at[i].words, words))
			i++;
		if (i == limits.count)
			sres_vec_push(&limits)->words = words;
		else
			free(words);
		sres_bitset_add(&limits.at[i].domains,
				(int) sres_figure_get(domain, "domain"));
	}
	sres_vec_for_each (limit, &limits) {
		char *list = sres_bitset_format(&limit->domains);

		sres_append(text, "%s%s in %s %s", *text ? "; " : "",
			    limit->words,
			    (sres_bitset_count(&limit->domains) > 1) ?
				    "each of domains" :
				    "domain",
			    list);
		sres_bitset_free(&limit->domains);
		free(limit->words);
		free(list);
	}
	sres_vec_free(&limits);
	return limited;
}

extern char *sres_given_text(json_object *given)
{
	json_object *cache = sres_json_array(given, "cache");
	json_object *bandwidth = sres_json_array(given, "bandwidth");
	uint64_t bytes = sres_figure_get(given, "cache_bytes");
	uint64_t rate = sres_figure_sum(bandwidth, "bytes_per_second");
	char *text = NULL;

	if (_append_limits(&text, cache, _cache_words) &&
	    (sres_json_length(cache) > 1) && (bytes != SRES_UNKNOWN))
		sres_append(&text, ", %s in all", sres_bytes_word(bytes).text);
	if ((_append_limits(&text, bandwidth, _bandwidth_words) > 1) &&
	    (rate != SRES_UNKNOWN))
		sres_append(&text, ", %s in all", sres_rate_word(rate).text);
	_append_limits(&text, sres_json_array(given, "other"), _other_words);
	return text ? text : sres_strdup("none");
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

extern void sres_limit_watch_start(sres_limit_watch_t *watch, bool reads,
				   const sres_hardware_t *hardware,
				   const sres_grant_t *grant)
{
	*watch = (sres_limit_watch_t) {
		.hardware = hardware,
		.grant = grant,
		.changes = json_object_new_array(),
	};
	if (!reads || !grant->values || !grant->control)
		return;
	watch->group = sres_group_path(grant->control, NULL);
	watch->root_group = sres_group_path("", NULL);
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
