/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of a control group, and the kernel's text for them. */

#include "src/resctrl/kernel/schemata.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define NAME_CHARACTERS \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

typedef struct {
	const sres_hardware_t *hardware;
	uint64_t *values;
	sres_names_t *lacking; /* NULL if values are taken unchecked */
} reader_t;

extern uint64_t *sres_schemata_new(const sres_hardware_t *hardware)
{
	uint64_t *values =
		sres_resize(NULL, hardware->slots.count, sizeof(*values));

	return memset(values, 0xff, hardware->slots.count * sizeof(*values));
}

extern uint64_t *sres_schemata_copy(const sres_hardware_t *hardware,
				    const uint64_t *values)
{
	return sres_duplicate(values, hardware->slots.count, sizeof(*values));
}

static int _fail_malformed(const char *part, const char *expected,
			   sres_error_t *err)
{
	char *safe = sres_printable(part, 40);

	sres_fail(err, EINVAL, "'%s' is not %s; a line is like L3:0=ff;1=ff",
		  safe, expected);
	free(safe);
	return -1;
}

static int _scan_line(char *line, sres_schemata_visit_t visit, void *context,
		      sres_error_t *err)
{
	char *rest = strchr(line, ':'), *name;

	if (!rest || !strchr(rest, '='))
		return _fail_malformed(line, "a schemata line", err);
	*rest++ = '\0';
	name = sres_trim(line);
	if (!*name || (strlen(name) >= SRES_RESOURCE_NAME_SIZE) ||
	    name[strspn(name, NAME_CHARACTERS)])
		return _fail_malformed(name, "the name of a resource", err);

	while (rest && *rest) {
		char *pair = strsep(&rest, ";"), *value = strchr(pair, '=');
		uint64_t id;

		if (!value)
			return _fail_malformed(pair, "a pair id=value", err);
		*value++ = '\0';
		if (!sres_parse_u64(sres_trim(pair), 10, &id) || (id > INT_MAX))
			return _fail_malformed(pair, "the id of a domain", err);
		if (visit(context, name, (int) id, sres_trim(value), err))
			return -1;
	}
	return 0;
}

static int _scan(const char *text, bool stop_at_error,
		 sres_schemata_visit_t visit, void *context, sres_error_t *err)
{
	char *copy = sres_strdup(text), *rest = copy;
	int rc = 0;

	while (rest && !(rc && stop_at_error)) {
		char *line = sres_trim(strsep(&rest, "\n"));

		if (*line)
			rc = _scan_line(line, visit, context, err);
	}
	free(copy);
	return rc;
}

extern void sres_schemata_scan(const char *text, sres_schemata_visit_t visit,
			       void *context)
{
	_scan(text, false, visit, context, NULL);
}

static bool _names_resource(const char *name, const sres_resource_t *resource)
{
	const char *half;

	if (!sres_starts_with(resource->name, name))
		return false;
	half = resource->name + strlen(name);
	return !*half || sres_equal(half, "CODE") || sres_equal(half, "DATA");
}

static int _store_value(reader_t *reader, const sres_resource_t *resource,
			size_t slot, const char *text, sres_error_t *err)
{
	bool mask = (resource->kind == SRES_RESOURCE_CACHE);
	uint64_t value;

	if (!sres_parse_u64(text, mask ? 16 : 10, &value))
		return _fail_malformed(
			text, mask ? "a hexadecimal mask" : "a decimal number",
			err);
	if (reader->lacking && sres_schemata_check_value(resource, value, err))
		return -1;
	reader->values[slot] = value;
	return 0;
}

static int _read_pair(void *context, const char *name, int id, const char *text,
		      sres_error_t *err)
{
	bool resource_known = false, domain_known = false;
	reader_t *reader = context;
	char *what;

	sres_vec_for_each (resource, &reader->hardware->resources) {
		int index;

		if (!_names_resource(name, resource))
			continue;
		resource_known = true;
		if ((index = sres_domains_find(&resource->domains, id)) < 0)
			continue;
		domain_known = true;
		if (_store_value(reader, resource, resource->first_slot + index,
				 text, err))
			return sres_fail_within(err, "%s:%d", name, id);
	}
	if (domain_known || !reader->lacking)
		return 0;
	what = resource_known ? sres_format("%s:%d", name, id) :
				sres_strdup(name);
	if (!sres_names_has(reader->lacking, what))
		sres_names_add(reader->lacking, what);
	free(what);
	return 0;
}

extern void sres_schemata_read(const sres_hardware_t *hardware,
			       const char *text, uint64_t *values)
{
	reader_t reader = { .hardware = hardware, .values = values };

	sres_schemata_scan(text, _read_pair, &reader);
}

static int _check_pair(void *context, const char *name, int id,
		       const char *text, sres_error_t *err)
{
	char *pair = sres_format("%s:%d", name, id);
	sres_names_t *seen = context;
	uint64_t value;
	int rc = 0;

	if (!sres_parse_u64(text, 16, &value))
		rc = _fail_malformed(text, "a mask or a number", err);
	else if (sres_names_has(seen, pair))
		rc = sres_fail(err, EINVAL, "%s is given twice", pair);
	else if (seen->count >= 4096)
		rc = sres_fail(err, E2BIG, "more than 4096 values");
	sres_names_add(seen, pair);
	free(pair);
	return rc;
}

extern int sres_schemata_check_form(const char *text, sres_error_t *err)
{
	sres_names_t seen = { 0 };
	int rc = _scan(text, true, _check_pair, &seen, err);

	sres_names_free(&seen);
	return rc;
}

extern int sres_schemata_check(const sres_hardware_t *hardware,
			       const char *text, sres_names_t *lacking,
			       sres_error_t *err)
{
	reader_t reader = { hardware, sres_schemata_new(hardware), lacking };
	int rc = _scan(text, true, _read_pair, &reader, err);

	free(reader.values);
	return rc;
}

static int _check_mask(const sres_resource_t *cache, uint64_t mask,
		       sres_error_t *err)
{
	if (mask & ~cache->full_mask)
		return sres_fail(err, EINVAL,
				 "the mask %" PRIx64
				 " has ways outside this cache's %" PRIx64,
				 mask, cache->full_mask);
	if (!cache->sparse && !sres_ways_contiguous(mask))
		return sres_fail(
			err, EINVAL,
			"the mask %" PRIx64
			" has a gap, which this hardware does not allow",
			mask);
	if (sres_ways_count(sres_ways_low_run(mask)) < cache->min_ways)
		return sres_fail(
			err, EINVAL,
			"the mask %" PRIx64
			" has fewer than the %d adjacent ways that this hardware needs",
			mask, cache->min_ways);
	return 0;
}

extern int sres_schemata_check_value(const sres_resource_t *resource,
				     uint64_t value, sres_error_t *err)
{
	if (resource->kind == SRES_RESOURCE_CACHE)
		return _check_mask(resource, value, err);
	if ((resource->kind == SRES_RESOURCE_BANDWIDTH) &&
	    ((value < resource->min_value) || (value > resource->max_value)))
		return sres_fail(
			err, EINVAL,
			"%" PRIu64 " is outside this hardware's range, %" PRIu64
			" to %" PRIu64,
			value, resource->min_value, resource->max_value);
	return 0;
}

extern char *sres_schemata_format(const sres_hardware_t *hardware,
				  const uint64_t *values)
{
	const sres_resource_t *line = NULL;
	char *text = sres_strdup("");

	sres_vec_for_each (slot, &hardware->slots) {
		if (values[slot->number] == SRES_UNSET)
			continue;
		if (line && (slot->resource == line))
			sres_append(&text, ";");
		else
			sres_append(&text, "%s%s:", line ? "\n" : "",
				    slot->resource->name);
		line = slot->resource;
		sres_append(&text,
			    (line->kind == SRES_RESOURCE_CACHE) ?
				    "%d=%" PRIx64 :
				    "%d=%" PRIu64,
			    slot->domain->id, values[slot->number]);
	}
	if (line)
		sres_append(&text, "\n");
	return text;
}

extern uint64_t sres_schemata_merge_masks(const char *text)
{
	uint64_t all = 0;

	while ((text = strchr(text, '=')))
		all |= strtoull(++text, NULL, 16);
	return all;
}
