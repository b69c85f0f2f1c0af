/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of the parts of resctrl.yaml share. */

#ifndef SRES_POLICY_READER_H
#define SRES_POLICY_READER_H

#include "src/resctrl/policy/config.h"
#include "src/resctrl/policy/values.h"
#include "src/resctrl/policy/yaml_tree.h"

typedef struct {
	sres_config_t *config; /* as far as it is read */
	sres_notices_t *warnings;
	sres_error_t *err;
} sres_reader_t;

/* All that follows fails with "path:line: key: what is wrong". */

/* Puts the item's place before the error that is there. Gives -1. */
extern int sres_read_failed(sres_reader_t *reader,
			    const sres_yaml_item_t *item);
extern int sres_read_fail(sres_reader_t *reader, const sres_yaml_item_t *item,
			  const char *fmt, ...) SRES_PRINTF(3, 4);

/*
 * The value must be a mapping with only these keys, which have spaces between
 * them. In the groups form an unknown key is only a warning.
 */
extern int sres_read_keys(sres_reader_t *reader, const sres_yaml_item_t *item,
			  const char *keys);

/* Gives the item with that key, or fails with NULL. */
extern const sres_yaml_item_t *sres_read_required(sres_reader_t *reader,
						  const sres_yaml_item_t *item,
						  const char *key);

/* The rest take a NULL item, a key that is not there, and then do nothing. */

typedef int (*sres_read_element_t)(sres_reader_t *reader,
				   const sres_yaml_item_t *element,
				   void *context);

/* Reads each element of a list. One value needs no list; nothing is empty. */
extern int sres_read_list(sres_reader_t *reader, const sres_yaml_item_t *item,
			  size_t limit, sres_read_element_t read,
			  void *context);

/* One value that is not empty. The text belongs to the tree. */
extern int sres_read_text(sres_reader_t *reader, const sres_yaml_item_t *item,
			  const char **text);
extern int sres_read_amount(sres_reader_t *reader, const sres_yaml_item_t *item,
			    unsigned int forms, sres_amount_t *amount);
extern int sres_read_bool(sres_reader_t *reader, const sres_yaml_item_t *item,
			  bool *value);

/* A list of names, or names with commas between them as in slurm.conf. */
extern int sres_read_names(sres_reader_t *reader, const sres_yaml_item_t *item,
			   sres_names_t *names);

/* One value or a list of them, as one text that the caller frees. */
extern int sres_read_joined(sres_reader_t *reader, const sres_yaml_item_t *item,
			    const char *separator, char **text);
extern int sres_read_hosts(sres_reader_t *reader, const sres_yaml_item_t *item,
			   char **hostlist);
extern int sres_read_schemata(sres_reader_t *reader,
			      const sres_yaml_item_t *item,
			      sres_config_class_t *class);

/* The parts of the file */

#define SRES_SETTING_KEYS \
	"mode max_private_cache min_shared_cache domain_bandwidth " \
	"mount_options usage_log sample_interval infiniband"

/* Takes the settings from a mapping, and leaves its other keys alone. */
extern int sres_read_settings(sres_reader_t *reader, const sres_yaml_t *map,
			      sres_settings_t *settings);
extern int sres_read_overrides(sres_reader_t *reader,
			       const sres_yaml_item_t *item);
extern int sres_read_classes(sres_reader_t *reader,
			     const sres_yaml_item_t *item);
extern int sres_read_rules(sres_reader_t *reader, const sres_yaml_item_t *item);
extern int sres_read_groups(sres_reader_t *reader,
			    const sres_yaml_item_t *item);

#endif
