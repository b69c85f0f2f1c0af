/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The YAML tree, and typed access to it for the readers of resctrl.yaml. */

#ifndef SRES_CONFIG_READER_H
#define SRES_CONFIG_READER_H

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/util/error.h"

/* A YAML document as a tree of bounded size, with its aliases resolved. */

#define SRES_YAML_MAX_DEPTH 16
#define SRES_YAML_MAX_KEYS 256 /* in one mapping */

/* With every alias written out: the bytes of text, plus 8 for each node. */
#define SRES_YAML_MAX_EXPANDED_SIZE ((size_t) 8 * 1024 * 1024)

typedef enum {
	SRES_YAML_NULL,
	SRES_YAML_SCALAR,
	SRES_YAML_LIST,
	SRES_YAML_MAP,
} sres_yaml_kind_t;

typedef struct sres_yaml sres_yaml_t;

typedef struct {
	const char *key; /* NULL in a list */
	const sres_yaml_t *value;
	int line;
} sres_yaml_item_t;

struct sres_yaml {
	sres_yaml_kind_t kind;
	int line;
	char *text; /* without white space at its ends; "" unless a scalar */
	char *anchor; /* the name after its &, or NULL */
	SRES_VEC(sres_yaml_item_t) items; /* keys are unique; << is merged */
	size_t expanded_size;
};

typedef struct {
	const sres_yaml_t *root; /* NULL for a text without content */
	SRES_VEC(sres_yaml_t *) nodes; /* each once, to free them */
} sres_yaml_tree_t;

/* Errors begin with "path:line: ". Free the tree after a failure too. */
extern int sres_yaml_parse(const char *text, size_t size, const char *path,
			   sres_yaml_tree_t *tree, sres_error_t *err);
extern void sres_yaml_free(sres_yaml_tree_t *tree);

/* Returns the mapping's item with that key, or NULL. */
extern const sres_yaml_item_t *sres_yaml_find(const sres_yaml_t *map,
					      const char *key);

/* Typed access to the YAML tree, for the files that read resctrl.yaml. */

/*
 * The reader keeps the first error, as "path:line: key: what is wrong", and
 * ignores later errors and warnings. So callers read one key after another
 * without checking each result.
 *
 * A NULL item is a key that the file does not have. For such an item, and for
 * any item after an error, the functions read nothing and return NULL or 0.
 */

typedef struct {
	sres_config_t *config; /* what has been read so far */
	sres_notices_t *warnings;
	sres_error_t problem; /* for the sres_value_*() functions to fill */
	sres_error_t first_error; /* its code is 0 until there is one */
} sres_reader_t;

/* Records reader->problem as an error at the item's line and key. */
extern void sres_read_reject(sres_reader_t *reader,
			     const sres_yaml_item_t *item);

/* Records this message as an error at the item's line and key. */
extern void sres_read_fail(sres_reader_t *reader, const sres_yaml_item_t *item,
			   const char *fmt, ...) SRES_PRINTF(3, 4);

/* A key of a mapping, and the member of a struct that its value is read into.
 */
typedef struct {
	const char *name; /* NULL ends a table */
	size_t offset;
	size_t size;
	/* It is called only for a key that the file has. NULL reads nothing. */
	void (*read)(sres_reader_t *reader, const sres_yaml_item_t *item,
		     void *member);
} sres_key_t;

#define SRES_KEY(name, type, member, read) \
	{ (name), offsetof(type, member), sizeof(((type *) 0)->member), (read) }

/*
 * Checks that the value is a mapping with only the table's keys, and reads them
 * into a struct. Unless lines is NULL, it gets the line of each. The caller
 * reads the keys in before and after, which have spaces between them. In the
 * "groups:" form an unknown key is only a warning.
 */
extern void sres_read_mapping(sres_reader_t *reader,
			      const sres_yaml_item_t *item, const char *before,
			      const sres_key_t *keys, const char *after,
			      void *to, int *lines);

/* Returns the entry's item with that key. It is an error if there is none. */
extern const sres_yaml_item_t *sres_read_required(sres_reader_t *reader,
						  const sres_yaml_item_t *entry,
						  const char *key);

/* Returns the length of a list. A single value counts as a list of one. */
extern size_t sres_read_length(sres_reader_t *reader,
			       const sres_yaml_item_t *list, size_t limit);

/* Returns an element of such a list, with the list's key for error messages. */
extern sres_yaml_item_t sres_read_element(const sres_yaml_item_t *list,
					  size_t index);

/* Returns one value, which must not be empty. The text belongs to the tree. */
extern const char *sres_read_text(sres_reader_t *reader,
				  const sres_yaml_item_t *item);
/* Adds names from a list, or from text with commas as in slurm.conf. */
extern void sres_read_names(sres_reader_t *reader, const sres_yaml_item_t *item,
			    sres_names_t *names);

/* Returns one value, or a list of them, as one text. The caller frees it. */
extern char *sres_read_joined(sres_reader_t *reader,
			      const sres_yaml_item_t *item,
			      const char *separator);

/* In keys.c */

/* Reads the whole file into reader->config. */
extern void sres_read_file(sres_reader_t *reader, const sres_yaml_t *root);

/* Replaces the settings for which from has a line. */
extern void sres_settings_apply(const sres_settings_t *from,
				sres_settings_t *to);

/* Reads an entry of "groups:", which has only a name and a schemata. */
extern void sres_read_group(sres_reader_t *reader,
			    const sres_yaml_item_t *entry,
			    sres_config_class_t *class);

/* In groups_form.c */
extern void sres_read_groups(sres_reader_t *reader,
			     const sres_yaml_item_t *list);

#endif
