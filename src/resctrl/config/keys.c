/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of resctrl.yaml: settings, overrides, classes and rules. */

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "src/resctrl/config/clocks.h"
#include "src/resctrl/config/reader.h"
#include "src/resctrl/kernel/schemata.h"

#define MOUNT_OPTION_CHARACTERS \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-=,"

/* Whether the value is null, "", [] or {}. */
static bool _is_empty(const sres_yaml_item_t *item)
{
	return !item->value->items.count && !*item->value->text;
}

/* In an override, an empty value or "none" clears the top-level setting. */
static bool _is_empty_or_none(const sres_yaml_item_t *item)
{
	return _is_empty(item) || !strcasecmp(item->value->text, "none");
}

static void _read_bool(sres_reader_t *reader, const sres_yaml_item_t *item,
		       void *value)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_bool(text, value, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_amount(sres_reader_t *reader, const sres_yaml_item_t *item,
			 unsigned int forms, sres_amount_t *amount)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_amount(text, forms, amount, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_hosts(sres_reader_t *reader, const sres_yaml_item_t *item,
			void *member)
{
	char **hostlist = member;

	*hostlist = sres_read_joined(reader, item, ",");
	if (*hostlist && sres_value_hosts(*hostlist, &reader->problem))
		sres_read_reject(reader, item);
}

/* The settings, at the top of the file and in an override. */

static void _read_mode(sres_reader_t *reader, const sres_yaml_item_t *item,
		       void *member)
{
	const char *text = sres_read_text(reader, item);
	sres_mode_t *mode = member;
	bool on;

	if (!text)
		return;
	for (*mode = SRES_MODE_ENFORCE; *mode < SRES_MODE_OFF; (*mode)++)
		if (!strcasecmp(text, sres_mode_names[*mode]))
			return;
	/* In YAML 1.1 "off" is a boolean, and tools rewrite it as "false". */
	if (!sres_value_bool(text, &on, NULL) && !on)
		return;
	sres_value_refuse(&reader->problem, text,
			  "is not enforce, observe or off");
	sres_read_reject(reader, item);
}

static void _read_allowance(sres_reader_t *reader, const sres_yaml_item_t *item,
			    void *amount)
{
	_read_amount(reader, item, SRES_FORMS_CACHE | SRES_FORM_ZERO, amount);
}

static void _read_shared_cache(sres_reader_t *reader,
			       const sres_yaml_item_t *item, void *amount)
{
	_read_amount(reader, item, SRES_FORMS_CACHE & ~SRES_FORM_FAIR, amount);
}

static void _read_rate(sres_reader_t *reader, const sres_yaml_item_t *item,
		       void *bytes_per_second)
{
	sres_amount_t rate = { 0 };

	if (!_is_empty_or_none(item))
		_read_amount(reader, item, SRES_FORM_RATE, &rate);
	*(uint64_t *) bytes_per_second = rate.value;
}

static void _read_mount_options(sres_reader_t *reader,
				const sres_yaml_item_t *item, void *member)
{
	sres_names_t names = { 0 };
	char *options;

	if (_is_empty_or_none(item))
		return;
	sres_read_names(reader, item, &names);
	*(char **) member = options = sres_names_join(&names, ",");
	sres_names_free(&names);
	if (options[strspn(options, MOUNT_OPTION_CHARACTERS)]) {
		sres_value_refuse(&reader->problem, options,
				  "is not a list of options like cdp,mba_MBps");
		sres_read_reject(reader, item);
	}
}

static void _read_path(sres_reader_t *reader, const sres_yaml_item_t *item,
		       void *member)
{
	const char *path;

	if (_is_empty_or_none(item) || !(path = sres_read_text(reader, item)))
		return;
	if ((path[0] != '/') || (path[strlen(path) - 1] == '/') ||
	    strchr(path, '\n')) {
		sres_value_refuse(&reader->problem, path,
				  "is not the absolute path of a file");
		sres_read_reject(reader, item);
	}
	*(char **) member = sres_strdup(path);
}

static void _read_seconds(sres_reader_t *reader, const sres_yaml_item_t *item,
			  void *seconds)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_seconds(text, seconds, &reader->problem))
		sres_read_reject(reader, item);
}

/* "none" stays a pattern: an empty include would mean every port. */
static void _read_ports(sres_reader_t *reader, const sres_yaml_item_t *item,
			void *names)
{
	if (!_is_empty(item))
		sres_read_names(reader, item, names);
}

static void _read_infiniband(sres_reader_t *reader,
			     const sres_yaml_item_t *item, void *patterns)
{
	static const sres_key_t keys[] = {
		SRES_KEY("include", sres_port_patterns_t, include, _read_ports),
		SRES_KEY("exclude", sres_port_patterns_t, exclude, _read_ports),
		{ 0 },
	};

	if (item->value->kind != SRES_YAML_NULL)
		sres_read_mapping(reader, item, NULL, keys, NULL, patterns,
				  NULL);
}

#define SETTING(member, read) SRES_KEY(#member, sres_settings_t, member, read)

static const sres_key_t setting_keys[SRES_MAX_KEYS] = {
	SETTING(mode, _read_mode),
	SETTING(max_private_cache, _read_allowance),
	SETTING(min_shared_cache, _read_shared_cache),
	SETTING(domain_bandwidth, _read_rate),
	SETTING(memory_bandwidth, _read_rate),
	SETTING(measure_bandwidth, _read_bool),
	SETTING(mount_options, _read_mount_options),
	SETTING(usage_log, _read_path),
	SRES_KEY("sample_interval", sres_settings_t, sample_seconds,
		 _read_seconds),
	SETTING(infiniband, _read_infiniband),
};

static size_t _index_of(const sres_key_t *keys, const char *name)
{
	size_t index = 0;

	while (keys[index].name && !sres_equal(keys[index].name, name))
		index++;
	return index;
}

extern int sres_settings_line(const sres_settings_t *settings, const char *key)
{
	return settings->lines[_index_of(setting_keys, key)];
}

extern void sres_settings_apply(const sres_settings_t *from,
				sres_settings_t *to)
{
	sres_settings_t spare = *from, former = *to;

	/* Each value changes places with a copy, and the rest is freed. */
	sres_fields_duplicate(sres_settings_fields, &spare);
	for (size_t i = 0; setting_keys[i].name; i++) {
		size_t offset = setting_keys[i].offset,
		       size = setting_keys[i].size;

		if (!from->lines[i])
			continue;
		memcpy((char *) to + offset, (char *) &spare + offset, size);
		memcpy((char *) &spare + offset, (char *) &former + offset,
		       size);
		to->lines[i] = from->lines[i];
	}
	sres_settings_free(&spare);
}

static void _read_overrides(sres_reader_t *reader, const sres_yaml_item_t *list)
{
	size_t count =
		sres_read_length(reader, list, SRES_CONFIG_MAX_OVERRIDES);

	for (size_t i = 0; i < count; i++) {
		sres_override_t *override =
			sres_vec_push(&reader->config->overrides);
		sres_yaml_item_t entry = sres_read_element(list, i);

		sres_read_mapping(reader, &entry, "nodes", setting_keys, NULL,
				  &override->settings,
				  override->settings.lines);
		_read_hosts(reader, sres_read_required(reader, &entry, "nodes"),
			    &override->nodes);
	}
}

/* The conditions of "when" and "allow". */

static void _read_count(sres_reader_t *reader, const sres_yaml_item_t *item,
			void *count)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_count(text, count, &reader->problem))
		sres_read_reject(reader, item);
}

static char *_name_list(sres_reader_t *reader, const sres_yaml_item_t *item,
			bool lower_case)
{
	sres_names_t names = { 0 };
	char *list;

	sres_read_names(reader, item, &names);
	sres_vec_for_each (name, &names)
		for (char *c = *name; lower_case && *c; c++)
			*c = (char) tolower((unsigned char) *c);
	list = sres_condition_list(&names);
	sres_names_free(&names);
	return list;
}

static void _read_list(sres_reader_t *reader, const sres_yaml_item_t *item,
		       void *list)
{
	*(char **) list = _name_list(reader, item, false);
}

static void _read_lower_case_list(sres_reader_t *reader,
				  const sres_yaml_item_t *item, void *list)
{
	*(char **) list = _name_list(reader, item, true);
}

static void _read_exclusive(sres_reader_t *reader, const sres_yaml_item_t *item,
			    void *member)
{
	bool yes = false;

	_read_bool(reader, item, &yes);
	*(sres_exclusive_t *) member =
		yes ? SRES_EXCLUSIVE_YES : SRES_EXCLUSIVE_NO;
}

static const sres_key_t condition_keys[] = {
	SRES_KEY("partition", sres_condition_t, partitions, _read_list),
	SRES_KEY("account", sres_condition_t, accounts, _read_lower_case_list),
	SRES_KEY("qos", sres_condition_t, qos, _read_lower_case_list),
	SRES_KEY("user", sres_condition_t, users, _read_list),
	SRES_KEY("nodes", sres_condition_t, nodes, _read_hosts),
	SRES_KEY("min_gpus", sres_condition_t, min_gpus, _read_count),
	SRES_KEY("min_gpus_per_socket", sres_condition_t, min_gpus_per_socket,
		 _read_count),
	SRES_KEY("exclusive", sres_condition_t, exclusive, _read_exclusive),
	{ 0 },
};

static void _read_condition(sres_reader_t *reader, const sres_yaml_item_t *item,
			    void *condition)
{
	if (item->value->kind == SRES_YAML_NULL)
		sres_read_fail(reader, item,
			       "the value is missing; for every job, write {}");
	sres_read_mapping(reader, item, NULL, condition_keys, NULL, condition,
			  NULL);
}

/* The classes and the rules. */

static void _read_class_name(sres_reader_t *reader,
			     const sres_yaml_item_t *item, void *member)
{
	const char *name = sres_read_text(reader, item);
	const sres_config_class_t *earlier;

	if (!name)
		return;
	if (sres_value_class_name(name, &reader->problem))
		sres_read_reject(reader, item);
	else if ((earlier = sres_config_class(reader->config, name)))
		sres_read_fail(
			reader, item,
			"the class %s is defined twice, first on line %d", name,
			earlier->line);
	*(char **) member = sres_strdup(name);
}

static void _read_cache(sres_reader_t *reader, const sres_yaml_item_t *item,
			void *amount)
{
	_read_amount(reader, item, SRES_FORMS_CACHE, amount);
}

static void _read_bandwidth(sres_reader_t *reader, const sres_yaml_item_t *item,
			    void *amount)
{
	_read_amount(reader, item, SRES_FORMS_BANDWIDTH, amount);
}

static void _read_need(sres_reader_t *reader, const sres_yaml_item_t *item,
		       void *need)
{
	const char *text = sres_read_text(reader, item);

	if (text && sres_value_need(text, need, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_schemata(sres_reader_t *reader, const sres_yaml_item_t *item,
			   void *member)
{
	char **lines = member;

	*lines = sres_read_joined(reader, item, "\n");
	if (*lines && sres_schemata_check_form(*lines, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_cpu_freq(sres_reader_t *reader, const sres_yaml_item_t *item,
			   void *member)
{
	sres_cpu_freq_t parsed;
	char **text = member;

	*text = sres_strdup(sres_read_text(reader, item));
	if (*text && sres_cpu_freq_parse(*text, &parsed, &reader->problem))
		sres_read_reject(reader, item);
}

static void _read_gpu_freq(sres_reader_t *reader, const sres_yaml_item_t *item,
			   void *member)
{
	sres_gpu_freq_t parsed;
	char **text = member;

	*text = sres_read_joined(reader, item, ",");
	if (*text && sres_gpu_freq_parse(*text, &parsed, &reader->problem))
		sres_read_reject(reader, item);
}

#define CLASS(member, read) \
	SRES_KEY(#member, sres_config_class_t, class.member, read)
#define LIMIT(member, read) \
	SRES_KEY(#member, sres_config_class_t, class.limits.member, read)

static const sres_key_t class_keys[SRES_MAX_KEYS] = {
	CLASS(name, _read_class_name),
	LIMIT(private_cache, _read_cache),
	LIMIT(max_cache, _read_cache),
	LIMIT(max_bandwidth, _read_bandwidth),
	CLASS(schemata, _read_schemata),
	CLASS(pooled, _read_bool),
	/* It may name a later class, so it is read in a second pass. */
	CLASS(only_on_sockets_with, NULL),
	SRES_KEY("allow", sres_config_class_t, allow, _read_condition),
	CLASS(cpu_freq, _read_cpu_freq),
	CLASS(gpu_freq, _read_gpu_freq),
	CLASS(need_bandwidth, _read_need),
};

extern int sres_class_line(const sres_config_class_t *class, const char *key)
{
	return class->lines[_index_of(class_keys, key)];
}

extern void sres_read_group(sres_reader_t *reader,
			    const sres_yaml_item_t *entry,
			    sres_config_class_t *class)
{
	static const sres_key_t keys[] = { CLASS(schemata, _read_schemata),
					   { 0 } };

	sres_read_mapping(reader, entry, "name", keys, NULL, class,
			  &class->lines[_index_of(class_keys, "schemata")]);
}

/* Checks what concerns more than one key. */
static void _check_limits(sres_reader_t *reader, const sres_yaml_t *map,
			  const sres_class_t *class)
{
	const sres_amount_t private = class->limits.private_cache;
	const sres_amount_t max = class->limits.max_cache;
	bool fair_private = (private.unit == SRES_UNIT_FAIR);

	if (class->pooled && (fair_private || (max.unit == SRES_UNIT_FAIR)))
		sres_read_fail(
			reader,
			sres_yaml_find(map, fair_private ? "private_cache" :
							   "max_cache"),
			"fair is one job's share, and the jobs of a pooled class have one group; give a size like 25%%");
	if ((private.unit == max.unit) && (private.value > max.value))
		sres_read_fail(reader, sres_yaml_find(map, "private_cache"),
			       "%s is more than the max_cache of %s",
			       sres_amount_word(private).text,
			       sres_amount_word(max).text);
}

static void _read_class(sres_reader_t *reader, sres_yaml_item_t entry)
{
	sres_config_class_t *class = sres_vec_push(&reader->config->classes);

	class->line = entry.line;
	sres_read_mapping(reader, &entry, NULL, class_keys, NULL, class,
			  class->lines);
	class->selectable = sres_class_line(class, "allow");
	sres_read_required(reader, &entry, "name");
	_check_limits(reader, entry.value, &class->class);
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

static void _read_classes(sres_reader_t *reader, const sres_yaml_item_t *list)
{
	size_t count = sres_read_length(reader, list, SRES_CONFIG_MAX_CLASSES);

	for (size_t i = 0; i < count; i++)
		_read_class(reader, sres_read_element(list, i));
	for (size_t i = 0; i < count; i++)
		_read_only_on_sockets_with(
			reader, sres_read_element(list, i),
			&reader->config->classes.at[i].class);
}

static void _read_rule_class(sres_reader_t *reader,
			     const sres_yaml_item_t *item, void *member)
{
	char **name = member;

	*name = sres_strdup(sres_read_text(reader, item));
	_check_class_exists(reader, item, *name);
}

static void _read_rules(sres_reader_t *reader, const sres_yaml_item_t *list)
{
	static const sres_key_t keys[] = {
		SRES_KEY("when", sres_rule_t, when, _read_condition),
		SRES_KEY("class", sres_rule_t, class, _read_rule_class),
		{ 0 },
	};
	size_t count = sres_read_length(reader, list, SRES_CONFIG_MAX_RULES);

	for (size_t i = 0; i < count; i++) {
		sres_rule_t *rule = sres_vec_push(&reader->config->rules);
		sres_yaml_item_t entry = sres_read_element(list, i);

		rule->line = entry.line;
		sres_read_mapping(reader, &entry, NULL, keys, NULL, rule, NULL);
		sres_read_required(reader, &entry, "class");
	}
}

extern void sres_read_file(sres_reader_t *reader, const sres_yaml_t *root)
{
	const sres_yaml_item_t file = { .value = root, .line = root->line };
	const sres_yaml_item_t *learned =
		sres_yaml_find(root, "learned_bandwidth");
	const sres_yaml_item_t *groups = sres_yaml_find(root, "groups");
	const sres_yaml_item_t *classes = sres_yaml_find(root, "classes");
	const sres_yaml_item_t *rules = sres_yaml_find(root, "rules");
	sres_config_t *config = reader->config;

	if (groups && (classes || rules))
		sres_read_fail(
			reader, groups,
			"this is the form of Slurm 26.11's plugin, and cannot stand beside classes or rules");
	config->groups_form = groups;
	sres_read_mapping(reader, &file, NULL, setting_keys,
			  "learned_bandwidth overrides classes rules groups",
			  &config->settings, config->settings.lines);
	if (learned)
		_read_path(reader, learned, &config->learned_bandwidth);
	_read_overrides(reader, sres_yaml_find(root, "overrides"));
	sres_read_groups(reader, groups);
	_read_classes(reader, classes);
	_read_rules(reader, rules);
}
