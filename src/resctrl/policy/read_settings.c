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

/* Nothing, "", [] and none all take back what the top of the file has set. */
static bool _is_nothing(const sres_yaml_item_t *item)
{
	const sres_yaml_t *value = item->value;

	return !value->items.count &&
	       (!*value->text || !strcasecmp(value->text, "none"));
}

static int _mode(sres_reader_t *reader, const sres_yaml_item_t *item,
		 sres_mode_t *mode)
{
	const char *text = NULL;
	bool on;

	if (sres_read_text(reader, item, &text))
		return -1;
	for (*mode = SRES_MODE_ENFORCE; *mode < SRES_MODE_OFF; (*mode)++)
		if (!strcasecmp(text, sres_mode_name(*mode)))
			return 0;
	/* To YAML 1.1 off is a boolean, and tools write it back as false. */
	if (!sres_value_bool(text, &on, NULL) && !on)
		return 0;
	sres_value_refuse(reader->err, text, "is not enforce, observe or off");
	return sres_read_failed(reader, item);
}

static int _domain_bandwidth(sres_reader_t *reader,
			     const sres_yaml_item_t *item, uint64_t *bandwidth)
{
	sres_amount_t amount = { 0 };

	if (!_is_nothing(item) &&
	    sres_read_amount(reader, item, SRES_FORM_RATE, &amount))
		return -1;
	*bandwidth = amount.value;
	return 0;
}

static int _mount_options(sres_reader_t *reader, const sres_yaml_item_t *item,
			  char **options)
{
	sres_names_t names = { 0 };
	int rc;

	if (_is_nothing(item))
		return 0;
	rc = sres_read_names(reader, item, &names);
	*options = sres_names_join(&names, ",");
	sres_names_free(&names);
	if (rc || !(*options)[strspn(*options, MOUNT_OPTION_CHARACTERS)])
		return rc;
	sres_value_refuse(reader->err, *options,
			  "is not a list of options like cdp,mba_MBps");
	return sres_read_failed(reader, item);
}

static int _usage_log(sres_reader_t *reader, const sres_yaml_item_t *item,
		      char **path)
{
	const char *text = NULL;

	if (_is_nothing(item))
		return 0;
	if (sres_read_text(reader, item, &text))
		return -1;
	if ((text[0] != '/') || (text[strlen(text) - 1] == '/') ||
	    strchr(text, '\n')) {
		sres_value_refuse(reader->err, text,
				  "is not the absolute path of a file");
		return sres_read_failed(reader, item);
	}
	*path = sres_strdup(text);
	return 0;
}

static int _interval(sres_reader_t *reader, const sres_yaml_item_t *item,
		     unsigned int *seconds)
{
	const char *text = NULL;

	if (sres_read_text(reader, item, &text))
		return -1;
	if (sres_value_seconds(text, seconds, reader->err))
		return sres_read_failed(reader, item);
	return 0;
}

static int _ports(sres_reader_t *reader, const sres_yaml_item_t *item,
		  sres_names_t *patterns)
{
	/* "include: none" must not come to mean every port. */
	if (!item || (!item->value->items.count && !*item->value->text))
		return 0;
	return sres_read_names(reader, item, patterns);
}

static int _infiniband(sres_reader_t *reader, const sres_yaml_item_t *item,
		       sres_settings_t *settings)
{
	if (item->value->kind == SRES_YAML_NULL)
		return 0;
	if (sres_read_keys(reader, item, "include exclude") ||
	    _ports(reader, sres_yaml_find(item->value, "include"),
		   &settings->infiniband_include))
		return -1;
	return _ports(reader, sres_yaml_find(item->value, "exclude"),
		      &settings->infiniband_exclude);
}

static int _setting(sres_reader_t *reader, sres_setting_t setting,
		    const sres_yaml_item_t *item, sres_settings_t *settings)
{
	switch (setting) {
	case SRES_SET_MODE:
		return _mode(reader, item, &settings->mode);
	case SRES_SET_MAX_PRIVATE_CACHE:
		return sres_read_amount(reader, item,
					SRES_FORMS_CACHE | SRES_FORM_ZERO,
					&settings->max_private_cache);
	case SRES_SET_MIN_SHARED_CACHE:
		return sres_read_amount(reader, item,
					SRES_FORMS_CACHE & ~SRES_FORM_FAIR,
					&settings->min_shared_cache);
	case SRES_SET_DOMAIN_BANDWIDTH:
		return _domain_bandwidth(reader, item,
					 &settings->domain_bandwidth);
	case SRES_SET_MOUNT_OPTIONS:
		return _mount_options(reader, item, &settings->mount_options);
	case SRES_SET_USAGE_LOG:
		return _usage_log(reader, item, &settings->usage_log);
	case SRES_SET_SAMPLE_INTERVAL:
		return _interval(reader, item, &settings->sample_seconds);
	default:
		return _infiniband(reader, item, settings);
	}
}

extern int sres_read_settings(sres_reader_t *reader, const sres_yaml_t *map,
			      sres_settings_t *settings)
{
	for (sres_setting_t setting = 0; setting < SRES_SET_COUNT; setting++) {
		const sres_yaml_item_t *item =
			sres_yaml_find(map, keys[setting]);

		if (!item)
			continue;
		settings->lines[setting] = item->line;
		if (_setting(reader, setting, item, settings))
			return -1;
	}
	return 0;
}

static int _override(sres_reader_t *reader, const sres_yaml_item_t *item,
		     void *context)
{
	sres_override_t *override = sres_vec_push(&reader->config->overrides);
	const sres_yaml_item_t *nodes;

	(void) context;
	if (sres_read_keys(reader, item, "nodes " SRES_SETTING_KEYS))
		return -1;
	nodes = sres_read_required(reader, item, "nodes");
	if (!nodes || sres_read_hosts(reader, nodes, &override->nodes))
		return -1;
	return sres_read_settings(reader, item->value, &override->settings);
}

extern int sres_read_overrides(sres_reader_t *reader,
			       const sres_yaml_item_t *item)
{
	return sres_read_list(reader, item, SRES_CONFIG_MAX_OVERRIDES,
			      _override, NULL);
}
