/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The contents of resctrl.yaml, and what they come to on one node. */

#include "src/resctrl/config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/config/reader.h"

/* The contents of resctrl.yaml, checked without regard to any hardware. */

/* FNV-1a. It only tells versions of a file apart, and is not cryptographic. */
static char *_hash(const char *text, size_t size)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (unsigned char) text[i]) *
		       UINT64_C(0x100000001b3);
	return sres_format("%016" PRIx64, hash);
}

extern sres_config_t *sres_config_parse(const char *text, size_t size,
					const char *path,
					sres_notices_t *warnings,
					sres_error_t *err)
{
	sres_reader_t reader = { .warnings = warnings };
	sres_config_t *config;
	sres_yaml_tree_t tree;

	if (size > SRES_CONFIG_MAX_BYTES) {
		sres_fail(err, EFBIG, "%s:1: the file is larger than %zu MiB",
			  path, SRES_CONFIG_MAX_BYTES >> 20);
		return NULL;
	}
	config = reader.config = sres_config_default();
	config->path = sres_strdup(path);
	config->text = memcpy(sres_alloc(size + 1, 1), text, size);
	config->size = size;
	config->hash = _hash(text, size);
	if (!sres_yaml_parse(text, size, path, &tree, &reader.first_error)) {
		if (tree.root)
			sres_read_file(&reader, tree.root);
		else
			sres_notice(
				warnings, SRES_NOTICE_INFO,
				"%s:1: the file is empty, so the defaults hold and no job has a class",
				path);
	}
	sres_yaml_free(&tree);
	if (!reader.first_error.code)
		return config;
	sres_config_free(config);
	sres_fail(err, reader.first_error.code, "%s", reader.first_error.text);
	return NULL;
}

/* sres_file_read() would drop the last newline; the hash needs every byte. */
extern sres_config_t *
sres_config_load(const char *path, sres_notices_t *warnings, sres_error_t *err)
{
	size_t capacity = SRES_CONFIG_MAX_BYTES + 1, size = 0;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	sres_config_t *config = NULL;
	ssize_t got;
	char *text;

	if (fd < 0) {
		sres_fail_errno(err, "cannot read %s", path);
		return NULL;
	}
	text = sres_resize(NULL, capacity, 1);
	while ((got = TEMP_FAILURE_RETRY(
			read(fd, text + size, capacity - size))) > 0)
		size += got;
	if (got < 0)
		sres_fail_errno(err, "cannot read %s", path);
	else
		config = sres_config_parse(text, size, path, warnings, err);
	close(fd);
	free(text);
	return config;
}

extern sres_config_t *sres_config_default(void)
{
	return sres_alloc(1, sizeof(sres_config_t));
}

extern void sres_config_free(sres_config_t *config)
{
	if (!config)
		return;
	sres_settings_free(&config->settings);
	sres_vec_for_each (override, &config->overrides) {
		free(override->nodes);
		sres_settings_free(&override->settings);
	}
	sres_vec_free(&config->overrides);
	sres_vec_for_each (class, &config->classes) {
		sres_fields_free(sres_class_fields, &class->class);
		sres_fields_free(sres_condition_fields, &class->allow);
	}
	sres_vec_free(&config->classes);
	sres_vec_for_each (rule, &config->rules)
		sres_fields_free(sres_rule_fields, rule);
	sres_vec_free(&config->rules);
	free(config->learned_bandwidth);
	free(config->path);
	free(config->text);
	free(config->hash);
	free(config);
}

extern const sres_config_class_t *sres_config_class(const sres_config_t *config,
						    const char *name)
{
	sres_vec_for_each (class, &config->classes)
		if (sres_equal(class->class.name, name))
			return class;
	return NULL;
}

/* From resctrl.yaml to one node's settings and rules. */

#define DEFAULT_SHARED_WAYS 2
#define DEFAULT_SAMPLE_SECONDS 30

static void _resolve_rules(const sres_config_t *config, const char *node,
			   sres_in_hosts_t in_hosts, sres_rules_t *rules)
{
	const sres_condition_t every_job = { 0 };

	*rules = (sres_rules_t) { .config_hash = sres_strdup(config->hash) };
	sres_vec_for_each (rule, &config->rules) {
		sres_rule_t *copy;

		if (rule->when.nodes && !in_hosts(rule->when.nodes, node))
			continue;
		copy = sres_vec_push(&rules->rules);
		*copy = *rule;
		copy->number = rule - config->rules.at + 1;
		copy->when.nodes = NULL;
		sres_fields_duplicate(sres_rule_fields, copy);
		if (sres_condition_covers(&copy->when, &every_job))
			break;
	}
	sres_vec_for_each (class, &config->classes) {
		sres_rule_t *allow = sres_vec_push(&rules->allows);

		*allow = (sres_rule_t) { .when = class->allow,
					 .class = class->class.name,
					 .line = class->line,
					 .selectable = class->selectable };
		/* The host list stays only if this node is not in it. */
		if (allow->when.nodes && in_hosts(allow->when.nodes, node))
			allow->when.nodes = NULL;
		sres_fields_duplicate(sres_rule_fields, allow);
	}
}

/* A class may cost a control group, so leave out those that no job can get. */
static void _add_available_classes(const sres_config_t *config,
				   const sres_rules_t *rules,
				   sres_settings_t *settings)
{
	sres_vec_for_each (allow, &rules->allows) {
		size_t i = allow - rules->allows.at;
		bool available = allow->selectable && !allow->when.nodes;

		sres_vec_for_each (rule, &rules->rules)
			available |= sres_equal(rule->class, allow->class);
		if (available)
			sres_class_set(sres_vec_push(&settings->classes),
				       &config->classes.at[i].class);
	}
}

extern void sres_config_resolve(const sres_config_t *config, const char *node,
				sres_in_hosts_t in_hosts,
				sres_settings_t *settings, sres_rules_t *rules)
{
	sres_rules_t resolved;

	*settings = (sres_settings_t) {
		.node = sres_strdup(node),
		.min_shared_cache = { SRES_UNIT_WAYS, DEFAULT_SHARED_WAYS },
		.sample_seconds = DEFAULT_SAMPLE_SECONDS,
		.measure_bandwidth = true,
		.config_path = sres_strdup(config->path),
		.config_hash = sres_strdup(config->hash),
	};
	sres_settings_apply(&config->settings, settings);
	sres_vec_for_each (override, &config->overrides)
		if (in_hosts(override->nodes, node))
			sres_settings_apply(&override->settings, settings);

	_resolve_rules(config, node, in_hosts, &resolved);
	_add_available_classes(config, &resolved, settings);
	if (rules)
		*rules = resolved;
	else
		sres_fields_free(sres_rules_fields, &resolved);
}
