/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the keys of resctrl.yaml: settings, overrides, classes and rules. */

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "src/resctrl/config/clocks.h"
#include "src/resctrl/config/reader.h"

/* Reading the settings of resctrl.yaml, and its overrides. */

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

/* Reading the classes and rules of resctrl.yaml. */

#define CONDITION_KEYS \
	"partition account qos user nodes min_gpus min_gpus_per_socket " \
	"exclusive"

#define CLASS_KEYS \
	"name private_cache max_cache max_bandwidth schemata pooled " \
	"only_on_sockets_with allow cpu_freq gpu_freq need_bandwidth"

static bool _read_bool(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	const char *text = sres_read_text(reader, item);
	bool value = false;

	if (text && sres_value_bool(text, &value, &reader->problem))
		sres_read_reject(reader, item);
	return value;
}

static unsigned int _read_count(sres_reader_t *reader,
				const sres_yaml_item_t *item)
{
	const char *text = sres_read_text(reader, item);
	unsigned int count = 0;

	if (text && sres_value_count(text, &count, &reader->problem))
		sres_read_reject(reader, item);
	return count;
}

/* Returns the names in the form that sres_condition_t has. */
static char *_read_name_list(sres_reader_t *reader, const sres_yaml_t *map,
			     const char *key, bool lower_case)
{
	sres_names_t names = { 0 };
	char *list;

	sres_read_names(reader, sres_yaml_find(map, key), &names);
	sres_vec_for_each (name, &names)
		for (char *c = *name; lower_case && *c; c++)
			*c = (char) tolower((unsigned char) *c);
	list = sres_condition_list(&names);
	sres_names_free(&names);
	return list;
}

static void _read_condition(sres_reader_t *reader, const sres_yaml_item_t *item,
			    sres_condition_t *to)
{
	const sres_yaml_item_t *exclusive;
	const sres_yaml_t *map;

	if (!item)
		return;
	map = item->value;
	if (map->kind == SRES_YAML_NULL)
		sres_read_fail(reader, item,
			       "the value is missing; for every job, write {}");
	sres_read_check_keys(reader, item, CONDITION_KEYS);
	to->partitions = _read_name_list(reader, map, "partition", false);
	to->accounts = _read_name_list(reader, map, "account", true);
	to->qos = _read_name_list(reader, map, "qos", true);
	to->users = _read_name_list(reader, map, "user", false);
	to->nodes = sres_read_hosts(reader, sres_yaml_find(map, "nodes"));
	to->min_gpus = _read_count(reader, sres_yaml_find(map, "min_gpus"));
	to->min_gpus_per_socket =
		_read_count(reader, sres_yaml_find(map, "min_gpus_per_socket"));
	if ((exclusive = sres_yaml_find(map, "exclusive")))
		to->exclusive = _read_bool(reader, exclusive) ?
					SRES_EXCLUSIVE_YES :
					SRES_EXCLUSIVE_NO;
}

static char *_read_class_name(sres_reader_t *reader,
			      const sres_yaml_item_t *entry)
{
	const sres_yaml_item_t *item =
		sres_read_required(reader, entry, "name");
	const char *name = sres_read_text(reader, item);
	const sres_config_class_t *earlier;

	if (!name)
		return NULL;
	if (sres_value_class_name(name, &reader->problem))
		sres_read_reject(reader, item);
	else if ((earlier = sres_config_class(reader->config, name)))
		sres_read_fail(
			reader, item,
			"the class %s is defined twice, first on line %d", name,
			earlier->line);
	return sres_strdup(name);
}

static sres_amount_t _read_limit(sres_reader_t *reader,
				 const sres_yaml_item_t *item,
				 unsigned int forms, bool pooled, int *line)
{
	sres_amount_t amount = sres_read_amount(reader, item, forms);

	*line = item ? item->line : 0;
	if (pooled && (amount.unit == SRES_UNIT_FAIR))
		sres_read_fail(
			reader, item,
			"fair is one job's share, and the jobs of a pooled class have one group; give a size like 25%%");
	return amount;
}

static void _read_limits(sres_reader_t *reader, const sres_yaml_t *map,
			 sres_config_class_t *class)
{
	const sres_yaml_item_t *private = sres_yaml_find(map, "private_cache");
	sres_limits_t *limits = &class->class.limits;
	bool pooled = class->class.pooled;

	limits->private_cache = _read_limit(reader, private, SRES_FORMS_CACHE,
					    pooled, &class->private_cache_line);
	limits->max_cache =
		_read_limit(reader, sres_yaml_find(map, "max_cache"),
			    SRES_FORMS_CACHE, pooled, &class->max_cache_line);
	limits->max_bandwidth = _read_limit(
		reader, sres_yaml_find(map, "max_bandwidth"),
		SRES_FORMS_BANDWIDTH, pooled, &class->max_bandwidth_line);
	if (private && (limits->private_cache.unit == limits->max_cache.unit) &&
	    (limits->private_cache.value > limits->max_cache.value))
		sres_read_fail(reader, private,
			       "%s is more than the max_cache of %s",
			       sres_amount_word(limits->private_cache).text,
			       sres_amount_word(limits->max_cache).text);
}

static void _read_need(sres_reader_t *reader, const sres_yaml_item_t *item,
		       sres_amount_t *need)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_need(text, need, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_frequencies(sres_reader_t *reader, const sres_yaml_t *map,
			      sres_class_t *class)
{
	const sres_yaml_item_t *cpu = sres_yaml_find(map, "cpu_freq");
	const sres_yaml_item_t *gpu = sres_yaml_find(map, "gpu_freq");
	sres_cpu_freq_t cpu_freq;
	sres_gpu_freq_t gpu_freq;

	class->cpu_freq = sres_strdup(sres_read_text(reader, cpu));
	if (class->cpu_freq &&
	    sres_cpu_freq_parse(class->cpu_freq, &cpu_freq, &reader->problem))
		sres_read_reject(reader, cpu);
	class->gpu_freq = sres_read_joined(reader, gpu, ",");
	if (class->gpu_freq &&
	    sres_gpu_freq_parse(class->gpu_freq, &gpu_freq, &reader->problem))
		sres_read_reject(reader, gpu);
}

static void _read_class(sres_reader_t *reader, sres_yaml_item_t entry)
{
	sres_config_class_t *class = sres_vec_push(&reader->config->classes);
	const sres_yaml_t *map = entry.value;
	const sres_yaml_item_t *allow = sres_yaml_find(map, "allow");

	class->line = entry.line;
	class->selectable = allow;
	sres_read_check_keys(reader, &entry, CLASS_KEYS);
	class->class.name = _read_class_name(reader, &entry);
	class->class.pooled = _read_bool(reader, sres_yaml_find(map, "pooled"));
	_read_limits(reader, map, class);
	_read_need(reader, sres_yaml_find(map, "need_bandwidth"),
		   &class->class.need_bandwidth);
	sres_read_schemata(reader, sres_yaml_find(map, "schemata"), class);
	_read_frequencies(reader, map, &class->class);
	_read_condition(reader, allow, &class->allow);
}

static void _check_class_exists(sres_reader_t *reader,
				const sres_yaml_item_t *item, const char *name)
{
	sres_names_t known = { 0 };

	if (reader->first_error.code || sres_config_class(reader->config, name))
		return;
	sres_vec_for_each (each, &reader->config->classes)
		sres_names_add(&known, each->class.name);
	sres_value_unknown(&reader->problem, name, "class", &known);
	sres_names_free(&known);
	sres_read_reject(reader, item);
}

static void _read_only_on_sockets_with(sres_reader_t *reader,
				       sres_yaml_item_t entry,
				       sres_class_t *class)
{
	const sres_yaml_item_t *item =
		sres_yaml_find(entry.value, "only_on_sockets_with");

	sres_read_names(reader, item, &class->only_on_sockets_with);
	sres_vec_for_each (name, &class->only_on_sockets_with) {
		_check_class_exists(reader, item, *name);
		if (sres_equal(*name, class->name))
			sres_read_fail(reader, item,
				       "the class %s cannot list itself",
				       class->name);
	}
	if (class->only_on_sockets_with.count &&
	    !sres_limits_any_ceiling(&class->limits) && !class->schemata)
		sres_read_fail(
			reader, item,
			"it turns ceilings on and off, and %s has no max_cache, max_bandwidth or schemata",
			class->name);
}

extern void sres_read_classes(sres_reader_t *reader,
			      const sres_yaml_item_t *list)
{
	size_t count = sres_read_length(reader, list, SRES_CONFIG_MAX_CLASSES);

	for (size_t i = 0; i < count; i++)
		_read_class(reader, sres_read_element(list, i));
	/* A second pass, since a class may name one that comes after it. */
	for (size_t i = 0; i < count; i++)
		_read_only_on_sockets_with(
			reader, sres_read_element(list, i),
			&reader->config->classes.at[i].class);
}

extern void sres_read_rules(sres_reader_t *reader, const sres_yaml_item_t *list)
{
	size_t count = sres_read_length(reader, list, SRES_CONFIG_MAX_RULES);

	for (size_t i = 0; i < count; i++) {
		sres_rule_t *rule = sres_vec_push(&reader->config->rules);
		sres_yaml_item_t entry = sres_read_element(list, i);
		const sres_yaml_item_t *class;

		rule->line = entry.line;
		sres_read_check_keys(reader, &entry, "when class");
		class = sres_read_required(reader, &entry, "class");
		rule->class = sres_strdup(sres_read_text(reader, class));
		_check_class_exists(reader, class, rule->class);
		_read_condition(reader, sres_yaml_find(entry.value, "when"),
				&rule->when);
	}
}
