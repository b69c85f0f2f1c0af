/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of the parts of resctrl.yaml share. */

#include "src/resctrl/policy/reader.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/model/schemata.h"

/* Of the values in one list. */
#define MAX_VALUES 65536

extern int sres_read_failed(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	if (item->key)
		sres_fail_within(reader->err, "%s", item->key);
	sres_fail_within(reader->err, "%s:%d", reader->config->path,
			 item->line);
	return -1;
}

extern int sres_read_fail(sres_reader_t *reader, const sres_yaml_item_t *item,
			  const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	sres_fail(reader->err, EINVAL, "%s", text);
	free(text);
	return sres_read_failed(reader, item);
}

/* Makes a warning of the error that is there. */
static void _warn(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	sres_read_failed(reader, item);
	sres_notice(reader->warnings, SRES_NOTICE_WARNING, "%s",
		    reader->err->text);
}

static int _unknown_key(sres_reader_t *reader, const sres_yaml_item_t *parent,
			const sres_yaml_item_t *item, const sres_names_t *known)
{
	sres_yaml_item_t place = { .key = parent->key, .line = item->line };

	/* {max_cache: 12,5%} has a key "5%", and {qos: a,b} a key "b". */
	if ((item->value->kind == SRES_YAML_NULL) &&
	    (item > parent->value->items.at) && (item[-1].line == item->line))
		sres_value_refuse(
			reader->err, item->key,
			"stands alone after a comma; inside { } decimals take a point, and lists take [ ]");
	else
		sres_value_unknown(reader->err, item->key, "key", known);
	if (!reader->config->groups_form)
		return sres_read_failed(reader, &place);
	_warn(reader, &place);
	return 0;
}

extern int sres_read_keys(sres_reader_t *reader, const sres_yaml_item_t *item,
			  const char *keys)
{
	sres_names_t known = { 0 };
	int rc = 0;

	sres_names_split(&known, keys, " ");
	if (item->value->kind != SRES_YAML_MAP) {
		char *all = sres_names_join(&known, ", ");

		rc = sres_read_fail(reader, item,
				    "expected \"key: value\", with the keys %s",
				    all);
		free(all);
	}
	sres_vec_for_each (each, &item->value->items)
		if (!rc && !sres_names_has(&known, each->key))
			rc = _unknown_key(reader, item, each, &known);
	sres_names_free(&known);
	return rc;
}

extern const sres_yaml_item_t *sres_read_required(sres_reader_t *reader,
						  const sres_yaml_item_t *item,
						  const char *key)
{
	const sres_yaml_item_t *found = sres_yaml_find(item->value, key);

	if (!found)
		sres_read_fail(reader, item, "this entry lacks \"%s\"", key);
	return found;
}

extern int sres_read_list(sres_reader_t *reader, const sres_yaml_item_t *item,
			  size_t limit, sres_read_element_t read, void *context)
{
	if (!item || (item->value->kind == SRES_YAML_NULL))
		return 0;
	if (item->value->kind != SRES_YAML_LIST)
		return read(reader, item, context);
	if (item->value->items.count > limit)
		return sres_read_fail(reader, item,
				      "%zu entries, but the limit is %zu",
				      item->value->items.count, limit);
	sres_vec_for_each (each, &item->value->items) {
		sres_yaml_item_t element = { item->key, each->value,
					     each->line };

		if (read(reader, &element, context))
			return -1;
	}
	return 0;
}

extern int sres_read_text(sres_reader_t *reader, const sres_yaml_item_t *item,
			  const char **text)
{
	if (!item)
		return 0;
	*text = item->value->text;
	if (item->value->kind > SRES_YAML_SCALAR)
		return sres_read_fail(
			reader, item, "expected one value, not a %s",
			(item->value->kind == SRES_YAML_MAP) ? "mapping" :
							       "list");
	return **text ? 0 :
			sres_read_fail(reader, item, "the value is missing");
}

extern int sres_read_amount(sres_reader_t *reader, const sres_yaml_item_t *item,
			    unsigned int forms, sres_amount_t *amount)
{
	const char *text = NULL;

	if (sres_read_text(reader, item, &text))
		return -1;
	if (item && sres_value_amount(text, forms, amount, reader->err))
		return sres_read_failed(reader, item);
	return 0;
}

extern int sres_read_bool(sres_reader_t *reader, const sres_yaml_item_t *item,
			  bool *value)
{
	const char *text = NULL;

	if (sres_read_text(reader, item, &text))
		return -1;
	if (item && sres_value_bool(text, value, reader->err))
		return sres_read_failed(reader, item);
	return 0;
}

static int _add_value(sres_reader_t *reader, const sres_yaml_item_t *item,
		      void *values)
{
	const char *text = NULL;

	if (sres_read_text(reader, item, &text))
		return -1;
	sres_names_add(values, text);
	return 0;
}

extern int sres_read_joined(sres_reader_t *reader, const sres_yaml_item_t *item,
			    const char *separator, char **text)
{
	sres_names_t values = { 0 };
	int rc = sres_read_list(reader, item, MAX_VALUES, _add_value, &values);

	if (!rc && item && !values.count)
		rc = sres_read_fail(reader, item, "the value is missing");
	if (!rc && item)
		*text = sres_names_join(&values, separator);
	sres_names_free(&values);
	return rc;
}

extern int sres_read_names(sres_reader_t *reader, const sres_yaml_item_t *item,
			   sres_names_t *names)
{
	char *text = NULL;

	if (sres_read_joined(reader, item, ",", &text))
		return -1;
	sres_names_split(names, text, ",");
	free(text);
	if (!item)
		return 0;
	/* Such a name is legal, but far more often a slip. */
	sres_vec_for_each (name, names) {
		if (!strpbrk(*name, " \t") &&
		    !strstr(*name, SRES_NO_BREAK_SPACE))
			continue;
		sres_value_refuse(
			reader->err, *name,
			"is taken as one name, with its space; put commas between names");
		_warn(reader, item);
		break;
	}
	if (!names->count)
		return sres_read_fail(reader, item, "the value is missing");
	return 0;
}

extern int sres_read_hosts(sres_reader_t *reader, const sres_yaml_item_t *item,
			   char **hostlist)
{
	if (sres_read_joined(reader, item, ",", hostlist))
		return -1;
	if (item && sres_value_hosts(*hostlist, reader->err))
		return sres_read_failed(reader, item);
	return 0;
}

extern int sres_read_schemata(sres_reader_t *reader,
			      const sres_yaml_item_t *item,
			      sres_config_class_t *class)
{
	if (!item)
		return 0;
	class->schemata_line = item->line;
	if (sres_read_joined(reader, item, "\n", &class->class.schemata))
		return -1;
	if (sres_schemata_check_form(class->class.schemata, reader->err))
		return sres_read_failed(reader, item);
	return 0;
}
