/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the settings of resctrl.yaml, and its overrides. */

#include <string.h>
#include <strings.h>

#include "src/resctrl/policy/reader.h"

#define MOUNT_OPTION_CHARACTERS \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-=,"

static const char *const keys[] = {
	[SRES_SET_MODE] = "mode",
	[SRES_SET_MAX_PRIVATE_CACHE] = "max_private_cache",
	[SRES_SET_MIN_SHARED_CACHE] = "min_shared_cache",
	[SRES_SET_DOMAIN_BANDWIDTH] = "domain_bandwidth",
	[SRES_SET_MOUNT_OPTIONS] = "mount_options",
	[SRES_SET_USAGE_LOG] = "usage_log",
	[SRES_SET_SAMPLE_INTERVAL] = "sample_interval",
	[SRES_SET_INFINIBAND] = "infiniband",
};

/* Whether the key is absent, or its value is null, "", [] or {}. */
static bool _is_empty(const sres_yaml_item_t *item)
{
	return !item || (!item->value->items.count && !*item->value->text);
}

/* In an override, an empty value or "none" clears the top-level setting. */
static bool _is_empty_or_none(const sres_yaml_item_t *item)
{
	return _is_empty(item) || !strcasecmp(item->value->text, "none");
}

static void _read_mode(sres_reader_t *reader, const sres_yaml_item_t *item,
		       sres_mode_t *mode)
{
	const char *text = sres_read_text(reader, item);
	bool on;

	if (!text)
		return;
	for (*mode = SRES_MODE_ENFORCE; *mode < SRES_MODE_OFF; (*mode)++)
		if (!strcasecmp(text, sres_mode_name(*mode)))
			return;
	/* In YAML 1.1 "off" is a boolean, and tools rewrite it as "false". */
	if (!sres_value_bool(text, &on, NULL) && !on)
		return;
	sres_value_refuse(&reader->problem, text,
			  "is not enforce, observe or off");
	sres_read_reject(reader, item);
}

static char *_read_mount_options(sres_reader_t *reader,
				 const sres_yaml_item_t *item)
{
	sres_names_t names = { 0 };
	char *options;

	if (_is_empty_or_none(item))
		return NULL;
	sres_read_names(reader, item, &names);
	options = sres_names_join(&names, ",");
	sres_names_free(&names);
	if (options[strspn(options, MOUNT_OPTION_CHARACTERS)]) {
		sres_value_refuse(&reader->problem, options,
				  "is not a list of options like cdp,mba_MBps");
		sres_read_reject(reader, item);
	}
	return options;
}

extern char *sres_read_path(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	const char *path;

	if (_is_empty_or_none(item) || !(path = sres_read_text(reader, item)))
		return NULL;
	if ((path[0] != '/') || (path[strlen(path) - 1] == '/') ||
	    strchr(path, '\n')) {
		sres_value_refuse(&reader->problem, path,
				  "is not the absolute path of a file");
		sres_read_reject(reader, item);
	}
	return sres_strdup(path);
}

static void _read_seconds(sres_reader_t *reader, const sres_yaml_item_t *item,
			  unsigned int *seconds)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_seconds(text, seconds, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_infiniband(sres_reader_t *reader,
			     const sres_yaml_item_t *item,
			     sres_settings_t *settings)
{
	const sres_yaml_item_t *ports;

	if (!item || (item->value->kind == SRES_YAML_NULL))
		return;
	sres_read_check_keys(reader, item, "include exclude");
	/* Keep "none" as a pattern: an empty include would mean every port. */
	if (!_is_empty(ports = sres_yaml_find(item->value, "include")))
		sres_read_names(reader, ports, &settings->infiniband_include);
	if (!_is_empty(ports = sres_yaml_find(item->value, "exclude")))
		sres_read_names(reader, ports, &settings->infiniband_exclude);
}

extern void sres_read_settings(sres_reader_t *reader, const sres_yaml_t *map,
			       sres_settings_t *to)
{
	const sres_yaml_item_t *items[SRES_SET_COUNT];

	for (sres_setting_t setting = 0; setting < SRES_SET_COUNT; setting++)
		if ((items[setting] = sres_yaml_find(map, keys[setting])))
			to->lines[setting] = items[setting]->line;

	_read_mode(reader, items[SRES_SET_MODE], &to->mode);
	to->max_private_cache =
		sres_read_amount(reader, items[SRES_SET_MAX_PRIVATE_CACHE],
				 SRES_FORMS_CACHE | SRES_FORM_ZERO);
	to->min_shared_cache =
		sres_read_amount(reader, items[SRES_SET_MIN_SHARED_CACHE],
				 SRES_FORMS_CACHE & ~SRES_FORM_FAIR);
	if (!_is_empty_or_none(items[SRES_SET_DOMAIN_BANDWIDTH])) {
		sres_amount_t rate = sres_read_amount(
			reader, items[SRES_SET_DOMAIN_BANDWIDTH],
			SRES_FORM_RATE);

		to->domain_bandwidth = rate.value;
	}
	to->mount_options =
		_read_mount_options(reader, items[SRES_SET_MOUNT_OPTIONS]);
	to->usage_log = sres_read_path(reader, items[SRES_SET_USAGE_LOG]);
	_read_seconds(reader, items[SRES_SET_SAMPLE_INTERVAL],
		      &to->sample_seconds);
	_read_infiniband(reader, items[SRES_SET_INFINIBAND], to);
}

extern void sres_read_overrides(sres_reader_t *reader,
				const sres_yaml_item_t *list)
{
	size_t count =
		sres_read_length(reader, list, SRES_CONFIG_MAX_OVERRIDES);

	for (size_t i = 0; i < count; i++) {
		sres_override_t *override =
			sres_vec_push(&reader->config->overrides);
		sres_yaml_item_t entry = sres_read_element(list, i);

		sres_read_check_keys(reader, &entry,
				     "nodes " SRES_SETTING_KEYS);
		override->nodes = sres_read_hosts(
			reader, sres_read_required(reader, &entry, "nodes"));
		sres_read_settings(reader, entry.value, &override->settings);
	}
}
