/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The contents of resctrl.yaml, checked without regard to any hardware. */

#include "src/resctrl/policy/config.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/policy/reader.h"

#define TOP_KEYS \
	SRES_SETTING_KEYS " learned_bandwidth overrides classes rules groups"

/* FNV-1a. It only tells versions of a file apart, and is not cryptographic. */
static char *_hash(const char *text, size_t size)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (unsigned char) text[i]) *
		       UINT64_C(0x100000001b3);
	return sres_format("%016" PRIx64, hash);
}

static void _read_sections(sres_reader_t *reader, const sres_yaml_t *root)
{
	const sres_yaml_item_t file = { .value = root, .line = root->line };
	const sres_yaml_item_t *groups = sres_yaml_find(root, "groups");
	const sres_yaml_item_t *classes = sres_yaml_find(root, "classes");
	const sres_yaml_item_t *rules = sres_yaml_find(root, "rules");

	if (groups && (classes || rules))
		sres_read_fail(
			reader, groups,
			"this is the form of Slurm 26.11's plugin, and cannot stand beside classes or rules");
	reader->config->groups_form = groups;
	sres_read_check_keys(reader, &file, TOP_KEYS);
	sres_read_settings(reader, root, &reader->config->settings);
	reader->config->learned_bandwidth = sres_read_path(
		reader, sres_yaml_find(root, "learned_bandwidth"));
	sres_read_overrides(reader, sres_yaml_find(root, "overrides"));
	sres_read_groups(reader, groups);
	sres_read_classes(reader, classes);
	sres_read_rules(reader, rules);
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
			_read_sections(&reader, tree.root);
		else
			sres_notice(
				warnings, SRES_NOTICE_WARNING,
				"%s:1: the file is empty, so no job has a class",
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
