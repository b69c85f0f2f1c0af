/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the "groups:" form of Slurm 26.11's plugin, as classes and rules. */

#include "src/resctrl/config/reader.h"

/* Each group becomes a rule, in this order. */
static const struct {
	const char *name;
	unsigned int min_gpus;
	unsigned int min_gpus_per_socket;
} groups[] = {
	{ "gpu_two_per_socket", 0, 2 },
	{ "gpu_one_per_socket", 1, 0 },
	{ "cpu_only", 0, 0 },
};

static void _check_name(sres_reader_t *reader, const sres_yaml_item_t *item,
			const char *name)
{
	const sres_config_class_t *earlier =
		sres_config_class(reader->config, name);
	sres_names_t known = { 0 };

	if (earlier)
		sres_read_fail(
			reader, item,
			"the group %s is defined twice, first on line %d", name,
			earlier->line);
	for (size_t i = 0; i < SRES_COUNT(groups); i++)
		sres_names_add(&known, groups[i].name);
	if (!sres_names_has(&known, name)) {
		sres_value_unknown(&reader->problem, name, "group", &known);
		sres_read_reject(reader, item);
	}
	sres_names_free(&known);
}

static void _read_group(sres_reader_t *reader, sres_yaml_item_t entry)
{
	sres_config_class_t read = { 0 };
	const sres_yaml_item_t *item;
	const char *name;

	sres_read_group(reader, &entry, &read);
	item = sres_read_required(reader, &entry, "name");
	if ((name = sres_read_text(reader, item)))
		_check_name(reader, item, name);
	sres_read_required(reader, &entry, "schemata");

	read.line = entry.line;
	read.class.name = sres_strdup(name);
	read.class.group_name = sres_strdup(name);
	read.class.pooled = true;
	*sres_vec_push(&reader->config->classes) = read;
}

extern void sres_read_groups(sres_reader_t *reader,
			     const sres_yaml_item_t *list)
{
	size_t count = sres_read_length(reader, list, SRES_CONFIG_MAX_CLASSES);

	for (size_t i = 0; i < count; i++)
		_read_group(reader, sres_read_element(list, i));
	for (size_t i = 0; list && (i < SRES_COUNT(groups)); i++) {
		const sres_config_class_t *class =
			sres_config_class(reader->config, groups[i].name);
		sres_rule_t *rule;

		if (!class) {
			sres_read_fail(
				reader, list,
				"%s is missing; this form needs all three groups",
				groups[i].name);
			return;
		}
		rule = sres_vec_push(&reader->config->rules);
		rule->class = sres_strdup(groups[i].name);
		rule->line = class->line;
		rule->when.min_gpus = groups[i].min_gpus;
		rule->when.min_gpus_per_socket = groups[i].min_gpus_per_socket;
		rule->when.exclusive = SRES_EXCLUSIVE_NO;
	}
}
