/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the classes and rules of resctrl.yaml. */

#include <ctype.h>

#include "src/resctrl/policy/frequency_spec.h"
#include "src/resctrl/policy/reader.h"

#define CONDITION_KEYS \
	"partition account qos user nodes min_gpus min_gpus_per_socket " \
	"exclusive"

#define CLASS_KEYS \
	"name private_cache max_cache max_bandwidth schemata pooled " \
	"only_on_sockets_with allow cpu_freq gpu_freq"

static int _count(sres_reader_t *reader, const sres_yaml_item_t *item,
		  unsigned int *count)
{
	const char *text = NULL;

	if (sres_read_text(reader, item, &text))
		return -1;
	if (item && sres_value_count(text, count, reader->err))
		return sres_read_failed(reader, item);
	return 0;
}

static int _names(sres_reader_t *reader, const sres_yaml_t *map,
		  const char *key, bool lower_case, char **list)
{
	sres_names_t names = { 0 };
	int rc = sres_read_names(reader, sres_yaml_find(map, key), &names);

	sres_vec_for_each (name, &names)
		for (char *c = *name; lower_case && *c; c++)
			*c = (char) tolower((unsigned char) *c);
	*list = sres_condition_list(&names);
	sres_names_free(&names);
	return rc;
}

static int _condition(sres_reader_t *reader, const sres_yaml_item_t *item,
		      sres_condition_t *to)
{
	const sres_yaml_item_t *exclusive;
	const sres_yaml_t *map;
	bool yes = false;

	if (!item)
		return 0;
	map = item->value;
	if (map->kind == SRES_YAML_NULL)
		return sres_read_fail(
			reader, item,
			"the value is missing; for every job, write {}");
	if (sres_read_keys(reader, item, CONDITION_KEYS))
		return -1;
	exclusive = sres_yaml_find(map, "exclusive");
	if (_names(reader, map, "partition", false, &to->partitions) ||
	    _names(reader, map, "account", true, &to->accounts) ||
	    _names(reader, map, "qos", true, &to->qos) ||
	    _names(reader, map, "user", false, &to->users) ||
	    sres_read_hosts(reader, sres_yaml_find(map, "nodes"), &to->nodes) ||
	    _count(reader, sres_yaml_find(map, "min_gpus"), &to->min_gpus) ||
	    _count(reader, sres_yaml_find(map, "min_gpus_per_socket"),
		   &to->min_gpus_per_socket) ||
	    sres_read_bool(reader, exclusive, &yes))
		return -1;
	if (exclusive)
		to->exclusive = yes ? SRES_EXCLUSIVE_YES : SRES_EXCLUSIVE_NO;
	return 0;
}

static int _name(sres_reader_t *reader, const sres_yaml_item_t *entry,
		 sres_config_class_t *class)
{
	const sres_yaml_item_t *item =
		sres_read_required(reader, entry, "name");
	const sres_config_class_t *earlier;
	const char *name = NULL;

	if (!item || sres_read_text(reader, item, &name))
		return -1;
	if (sres_value_class_name(name, reader->err))
		return sres_read_failed(reader, item);
	if ((earlier = sres_config_class(reader->config, name)))
		return sres_read_fail(
			reader, item,
			"the class %s is defined twice, first on line %d", name,
			earlier->line);
	class->class.name = sres_strdup(name);
	return 0;
}

static int _limit(sres_reader_t *reader, const sres_yaml_item_t *item,
		  unsigned int forms, bool pooled, sres_amount_t *amount,
		  int *line)
{
	if (!item)
		return 0;
	*line = item->line;
	if (sres_read_amount(reader, item, forms, amount))
		return -1;
	if (pooled && (amount->unit == SRES_UNIT_FAIR))
		return sres_read_fail(
			reader, item,
			"fair is one job's share, and the jobs of a pooled class have one group; give a size like 25%%");
	return 0;
}

static int _limits(sres_reader_t *reader, const sres_yaml_t *map,
		   sres_config_class_t *class)
{
	const sres_yaml_item_t *private = sres_yaml_find(map, "private_cache");
	sres_limits_t *limits = &class->class.limits;
	bool pooled = class->class.pooled;

	if (_limit(reader, private, SRES_FORMS_CACHE, pooled,
		   &limits->private_cache, &class->private_cache_line) ||
	    _limit(reader, sres_yaml_find(map, "max_cache"), SRES_FORMS_CACHE,
		   pooled, &limits->max_cache, &class->max_cache_line) ||
	    _limit(reader, sres_yaml_find(map, "max_bandwidth"),
		   SRES_FORMS_BANDWIDTH, pooled, &limits->max_bandwidth,
		   &class->max_bandwidth_line))
		return -1;
	if (private && (limits->private_cache.unit == limits->max_cache.unit) &&
	    (limits->private_cache.value > limits->max_cache.value))
		return sres_read_fail(
			reader, private, "%s is more than the max_cache of %s",
			sres_amount_word(limits->private_cache).text,
			sres_amount_word(limits->max_cache).text);
	return 0;
}

static int _frequencies(sres_reader_t *reader, const sres_yaml_t *map,
			sres_config_class_t *class)
{
	const sres_yaml_item_t *cpu = sres_yaml_find(map, "cpu_freq");
	const sres_yaml_item_t *gpu = sres_yaml_find(map, "gpu_freq");
	const char *text = NULL;
	sres_cpu_freq_t cpu_freq;
	sres_gpu_freq_t gpu_freq;

	if (sres_read_text(reader, cpu, &text))
		return -1;
	if (text && sres_cpu_freq_parse(text, &cpu_freq, reader->err))
		return sres_read_failed(reader, cpu);
	class->class.cpu_freq = sres_strdup(text);
	if (sres_read_joined(reader, gpu, ",", &class->class.gpu_freq))
		return -1;
	if (class->class.gpu_freq &&
	    sres_gpu_freq_parse(class->class.gpu_freq, &gpu_freq, reader->err))
		return sres_read_failed(reader, gpu);
	return 0;
}

static int _class(sres_reader_t *reader, const sres_yaml_item_t *item,
		  void *context)
{
	sres_config_class_t *class = sres_vec_push(&reader->config->classes);
	const sres_yaml_t *map = item->value;
	const sres_yaml_item_t *allow = sres_yaml_find(map, "allow");

	(void) context;
	class->line = item->line;
	class->selectable = allow;
	if (sres_read_keys(reader, item, CLASS_KEYS) ||
	    _name(reader, item, class) ||
	    sres_read_bool(reader, sres_yaml_find(map, "pooled"),
			   &class->class.pooled) ||
	    _limits(reader, map, class) ||
	    sres_read_schemata(reader, sres_yaml_find(map, "schemata"),
			       class) ||
	    _frequencies(reader, map, class))
		return -1;
	return _condition(reader, allow, &class->allow);
}

/* Gives the class that an item names, or fails with NULL. */
static const sres_config_class_t *_known_class(sres_reader_t *reader,
					       const sres_yaml_item_t *item,
					       const char *name)
{
	const sres_config_class_t *class =
		sres_config_class(reader->config, name);
	sres_names_t known = { 0 };

	if (class)
		return class;
	sres_vec_for_each (each, &reader->config->classes)
		sres_names_add(&known, each->class.name);
	sres_value_unknown(reader->err, name, "class", &known);
	sres_names_free(&known);
	sres_read_failed(reader, item);
	return NULL;
}

/* A second pass, since a class may name one that comes after it. */
static int _socket_condition(sres_reader_t *reader,
			     const sres_yaml_item_t *entry, void *context)
{
	const sres_yaml_item_t *item =
		sres_yaml_find(entry->value, "only_on_sockets_with");
	size_t *index = context;
	sres_class_t *class = &reader->config->classes.at[(*index)++].class;

	if (!item)
		return 0;
	if (sres_read_names(reader, item, &class->only_on_sockets_with))
		return -1;
	sres_vec_for_each (name, &class->only_on_sockets_with) {
		if (!_known_class(reader, item, *name))
			return -1;
		if (sres_equal(*name, class->name))
			return sres_read_fail(reader, item,
					      "the class %s cannot list itself",
					      class->name);
	}
	if (!class->limits.max_cache.unit &&
	    !class->limits.max_bandwidth.unit && !class->schemata)
		return sres_read_fail(
			reader, item,
			"it turns ceilings on and off, and %s has no max_cache, max_bandwidth or schemata",
			class->name);
	return 0;
}

extern int sres_read_classes(sres_reader_t *reader,
			     const sres_yaml_item_t *item)
{
	size_t index = 0;

	if (sres_read_list(reader, item, SRES_CONFIG_MAX_CLASSES, _class, NULL))
		return -1;
	return sres_read_list(reader, item, SRES_CONFIG_MAX_CLASSES,
			      _socket_condition, &index);
}

static int _rule(sres_reader_t *reader, const sres_yaml_item_t *entry,
		 void *context)
{
	sres_rule_t *rule = sres_vec_push(&reader->config->rules);
	const sres_yaml_item_t *item;
	const char *name = NULL;

	(void) context;
	rule->line = entry->line;
	if (sres_read_keys(reader, entry, "when class"))
		return -1;
	item = sres_read_required(reader, entry, "class");
	if (!item || sres_read_text(reader, item, &name))
		return -1;
	if (!_known_class(reader, item, name))
		return -1;
	rule->class = sres_strdup(name);
	return _condition(reader, sres_yaml_find(entry->value, "when"),
			  &rule->when);
}

extern int sres_read_rules(sres_reader_t *reader, const sres_yaml_item_t *item)
{
	return sres_read_list(reader, item, SRES_CONFIG_MAX_RULES, _rule, NULL);
}
