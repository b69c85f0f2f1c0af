/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A YAML document as a tree of bounded size, with its aliases resolved. */

#ifndef SRES_POLICY_YAML_TREE_H
#define SRES_POLICY_YAML_TREE_H

#include "src/resctrl/base/text.h"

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

#endif
