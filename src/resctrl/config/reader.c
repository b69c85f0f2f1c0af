/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Typed access to the YAML tree, for the files that read resctrl.yaml. */

#include "src/resctrl/config/reader.h"

#include <errno.h>
#include <string.h>

#define MAX_VALUES_IN_LIST 65536

/* Puts "path:line: key: " before the text of reader->problem. */
static void _add_location(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	if (item->key)
		sres_fail_within(&reader->problem, "%s", item->key);
	sres_fail_within(&reader->problem, "%s:%d", reader->config->path,
			 item->line);
}

extern void sres_read_reject(sres_reader_t *reader,
			     const sres_yaml_item_t *item)
{
	_add_location(reader, item);
	if (!reader->first_error.code)
		reader->first_error = reader->problem;
}

extern void sres_read_fail(sres_reader_t *reader, const sres_yaml_item_t *item,
			   const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	sres_fail(&reader->problem, EINVAL, "%s", text);
	free(text);
	sres_read_reject(reader, item);
}

/* Records reader->problem as a warning at the item's line and key. */
static void _warn(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	_add_location(reader, item);
	if (!reader->first_error.code)
		sres_notice(reader->warnings, SRES_NOTICE_WARNING, "%s",
			    reader->problem.text);
}

static void _report_unknown_key(sres_reader_t *reader,
				const sres_yaml_item_t *parent,
				const sres_yaml_item_t *item,
				const sres_names_t *known)
{
	sres_yaml_item_t location = { .key = parent->key, .line = item->line };

	/* {max_cache: 12,5%} has a key "5%", and {qos: a,b} a key "b". */
	if ((item->value->kind == SRES_YAML_NULL) &&
	    (item > parent->value->items.at) && (item[-1].line == item->line))
		sres_value_refuse(
			&reader->problem, item->key,
			"stands alone after a comma; inside { } decimals take a point, and lists take [ ]");
	else
		sres_value_unknown(&reader->problem, item->key, "key", known);
	if (reader->config->groups_form)
		_warn(reader, &location);
	else
		sres_read_reject(reader, &location);
}

extern void sres_read_mapping(sres_reader_t *reader,
			      const sres_yaml_item_t *item, const char *before,
			      const sres_key_t *keys, const char *after,
			      void *to, int *lines)
{
	sres_names_t known = { 0 };

	sres_names_split(&known, before, " ");
	for (const sres_key_t *key = keys; key->name; key++)
		sres_names_add(&known, key->name);
	sres_names_split(&known, after, " ");
	if (item->value->kind != SRES_YAML_MAP) {
		char *all = sres_names_join(&known, ", ");

		sres_read_fail(reader, item,
			       "expected \"key: value\", with the keys %s",
			       all);
		free(all);
	}
	sres_vec_for_each (each, &item->value->items)
		if (!reader->first_error.code &&
		    !sres_names_has(&known, each->key))
			_report_unknown_key(reader, item, each, &known);
	sres_names_free(&known);

	for (const sres_key_t *key = keys; key->name; key++) {
		const sres_yaml_item_t *found =
			sres_yaml_find(item->value, key->name);

		if (found && lines)
			lines[key - keys] = found->line;
		if (found && key->read)
			key->read(reader, found, (char *) to + key->offset);
	}
}

extern const sres_yaml_item_t *sres_read_required(sres_reader_t *reader,
						  const sres_yaml_item_t *entry,
						  const char *key)
{
	const sres_yaml_item_t *found = sres_yaml_find(entry->value, key);

	if (!found)
		sres_read_fail(reader, entry, "this entry lacks \"%s\"", key);
	return found;
}

extern size_t sres_read_length(sres_reader_t *reader,
			       const sres_yaml_item_t *list, size_t limit)
{
	size_t count;

	if (!list || (list->value->kind == SRES_YAML_NULL))
		return 0;
	count = (list->value->kind == SRES_YAML_LIST) ?
			list->value->items.count :
			1;
	if (count > limit)
		sres_read_fail(reader, list,
			       "%zu entries, but the limit is %zu", count,
			       limit);
	return reader->first_error.code ? 0 : count;
}

extern sres_yaml_item_t sres_read_element(const sres_yaml_item_t *list,
					  size_t index)
{
	sres_yaml_item_t element = *list;

	if (list->value->kind == SRES_YAML_LIST)
		element = list->value->items.at[index];
	element.key = list->key;
	return element;
}

extern const char *sres_read_text(sres_reader_t *reader,
				  const sres_yaml_item_t *item)
{
	if (!item)
		return NULL;
	if (item->value->kind == SRES_YAML_MAP)
		sres_read_fail(reader, item,
			       "expected one value, not a mapping");
	else if (item->value->kind == SRES_YAML_LIST)
		sres_read_fail(reader, item, "expected one value, not a list");
	else if (!*item->value->text)
		sres_read_fail(reader, item, "the value is missing");
	return reader->first_error.code ? NULL : item->value->text;
}

extern char *sres_read_joined(sres_reader_t *reader,
			      const sres_yaml_item_t *item,
			      const char *separator)
{
	size_t count = sres_read_length(reader, item, MAX_VALUES_IN_LIST);
	sres_names_t values = { 0 };
	char *text = NULL;

	for (size_t i = 0; i < count; i++) {
		sres_yaml_item_t element = sres_read_element(item, i);

		sres_names_add(&values, sres_read_text(reader, &element));
	}
	if (item && !count)
		sres_read_fail(reader, item, "the value is missing");
	if (item && !reader->first_error.code)
		text = sres_names_join(&values, separator);
	sres_names_free(&values);
	return text;
}

/* Such names are legal, but seldom what was meant. */
static const char *_likely_slip(const char *name)
{
	if (strpbrk(name, " \t") || strstr(name, SRES_NO_BREAK_SPACE))
		return "is taken as one name, with its space; put commas between names";
	/* In UTF-8, this byte begins the combining accents U+0300 to U+033F. */
	if (strchr(name, '\xcc'))
		return "has an accent apart from its letter, and matches only a name that Slurm has in that form; type it again";
	return NULL;
}

extern void sres_read_names(sres_reader_t *reader, const sres_yaml_item_t *item,
			    sres_names_t *names)
{
	char *text = sres_read_joined(reader, item, ",");

	if (!text)
		return;
	sres_names_split(names, text, ",");
	free(text);
	sres_vec_for_each (name, names) {
		const char *slip = _likely_slip(*name);

		if (!slip)
			continue;
		sres_value_refuse(&reader->problem, *name, "%s", slip);
		_warn(reader, item);
		break;
	}
	if (!names->count)
		sres_read_fail(reader, item, "the value is missing");
}
