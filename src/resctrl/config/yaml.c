/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A YAML document as a tree of bounded size, with its aliases resolved. */

#include "src/resctrl/config/reader.h"

#include <errno.h>
#include <search.h>
#include <string.h>
#include <yaml.h>

/*
 * libyaml's own loader has no size limits, accepts repeated keys and recursive
 * aliases, and lacks the merge key. So this builds the tree from its events.
 */

#define BYTES_PER_NODE 8
#define MERGE_KEY "<<"

/* A list or mapping that has not ended yet. */
typedef struct {
	sres_yaml_t *node;
	const sres_yaml_t *key; /* a key whose value has not been read yet */
	int key_line;
} container_t;

typedef struct {
	sres_yaml_tree_t *tree;
	container_t open[SRES_YAML_MAX_DEPTH];
	int depth;
	void *anchors; /* for tsearch() */
	size_t expanded_size;
	int line;
	sres_error_t *err;
} builder_t;

extern const sres_yaml_item_t *sres_yaml_find(const sres_yaml_t *map,
					      const char *key)
{
	sres_vec_for_each (item, &map->items)
		if (sres_equal(item->key, key))
			return item;
	return NULL;
}

static int _compare_anchors(const void *a, const void *b)
{
	return strcmp(((const sres_yaml_t *) a)->anchor,
		      ((const sres_yaml_t *) b)->anchor);
}

/* For tdestroy(). The nodes are freed by sres_yaml_free(). */
static void _keep_node(void *node)
{
	(void) node;
}

/* Lets aliases find the node, in place of an earlier one with its anchor. */
static void _register_anchor(builder_t *builder, sres_yaml_t *node)
{
	void **slot;

	if (!node->anchor)
		return;
	if (!(slot = (void **) tsearch(node, &builder->anchors,
				       _compare_anchors)))
		abort();
	*slot = node;
}

static sres_yaml_t *_new_node(builder_t *builder, sres_yaml_kind_t kind,
			      const char *text, const yaml_char_t *anchor)
{
	sres_yaml_t *node = sres_alloc(1, sizeof(*node));
	char *copy = sres_strdup(text);

	node->kind = kind;
	node->line = builder->line;
	node->text = sres_strdup(sres_trim(copy));
	node->anchor = sres_strdup((const char *) anchor);
	node->expanded_size = BYTES_PER_NODE + strlen(text);
	free(copy);
	builder->expanded_size += node->expanded_size;
	*sres_vec_push(&builder->tree->nodes) = node;
	return node;
}

static int _add_item(builder_t *builder, sres_yaml_t *parent,
		     sres_yaml_item_t item)
{
	if (item.key && (parent->items.count >= SRES_YAML_MAX_KEYS))
		return sres_fail(builder->err, E2BIG,
				 "a mapping has more than %d keys",
				 SRES_YAML_MAX_KEYS);
	*sres_vec_push(&parent->items) = item;
	return 0;
}

/* Adds a finished node to the open list or mapping, or makes it the root. */
static int _attach_node(builder_t *builder, const sres_yaml_t *node, int line)
{
	const sres_yaml_item_t *earlier;
	container_t *open;

	if (!builder->depth) {
		if (node->kind == SRES_YAML_NULL)
			return 0;
		builder->line = line;
		if (builder->tree->root)
			return sres_fail(
				builder->err, EINVAL,
				"a second document begins; remove the --- before it");
		builder->tree->root = node;
		return 0;
	}

	open = &builder->open[builder->depth - 1];
	open->node->expanded_size += node->expanded_size;
	if (open->node->kind == SRES_YAML_LIST)
		return _add_item(builder, open->node,
				 (sres_yaml_item_t) { NULL, node, line });
	if (open->key) {
		sres_yaml_item_t item = { open->key->text, node,
					  open->key_line };

		open->key = NULL;
		return _add_item(builder, open->node, item);
	}
	if (node->kind != SRES_YAML_SCALAR)
		return sres_fail(builder->err, EINVAL, "a key must be a word");
	if ((earlier = sres_yaml_find(open->node, node->text)))
		return sres_value_refuse(builder->err, node->text,
					 "is given twice, first on line %d",
					 earlier->line);
	open->key = node;
	open->key_line = line;
	return 0;
}

static int _merge_from(builder_t *builder, sres_yaml_t *map,
		       const sres_yaml_t *source)
{
	if (source->kind != SRES_YAML_MAP)
		return sres_fail(builder->err, EINVAL,
				 "<< takes a mapping, or a list of mappings");
	sres_vec_for_each (item, &source->items)
		if (!sres_yaml_find(map, item->key) &&
		    _add_item(builder, map, *item))
			return -1;
	return 0;
}

static int _apply_merge_key(builder_t *builder, sres_yaml_t *map)
{
	const sres_yaml_item_t *merge = sres_yaml_find(map, MERGE_KEY);
	const sres_yaml_t *sources;

	if (!merge)
		return 0;
	sources = merge->value;
	builder->line = merge->line;
	sres_vec_remove(&map->items, merge - map->items.at);
	if (sources->kind != SRES_YAML_LIST)
		return _merge_from(builder, map, sources);
	sres_vec_for_each (item, &sources->items)
		if (_merge_from(builder, map, item->value))
			return -1;
	return 0;
}

static int _begin_container(builder_t *builder, sres_yaml_kind_t kind,
			    const yaml_char_t *anchor)
{
	if (builder->depth == SRES_YAML_MAX_DEPTH)
		return sres_fail(builder->err, E2BIG,
				 "lists and mappings nest more than %d deep",
				 SRES_YAML_MAX_DEPTH);
	builder->open[builder->depth++] =
		(container_t) { .node = _new_node(builder, kind, "", anchor) };
	return 0;
}

static int _end_container(builder_t *builder)
{
	sres_yaml_t *node;

	if (!builder->depth)
		return sres_fail(builder->err, EINVAL, "nothing ends here");
	node = builder->open[--builder->depth].node;
	/* Only now, so that a node cannot contain an alias of itself. */
	_register_anchor(builder, node);
	if (_apply_merge_key(builder, node))
		return -1;
	return _attach_node(builder, node, node->line);
}

static int _add_scalar(builder_t *builder, const yaml_event_t *event)
{
	const char *text = (const char *) event->data.scalar.value;
	bool null =
		event->data.scalar.plain_implicit &&
		(!*text || sres_equal(text, "~") || sres_equal(text, "null") ||
		 sres_equal(text, "Null") || sres_equal(text, "NULL"));
	sres_yaml_t *node;

	if (strlen(text) != event->data.scalar.length)
		return sres_fail(builder->err, EINVAL,
				 "a value has a NUL byte");
	node = _new_node(builder, null ? SRES_YAML_NULL : SRES_YAML_SCALAR,
			 null ? "" : text, event->data.scalar.anchor);
	_register_anchor(builder, node);
	return _attach_node(builder, node, builder->line);
}

static int _add_alias(builder_t *builder, const yaml_event_t *event)
{
	sres_yaml_t wanted = { .anchor = (char *) event->data.alias.anchor };
	sres_yaml_t **found = (sres_yaml_t **) tfind(&wanted, &builder->anchors,
						     _compare_anchors);

	if (!found)
		return sres_value_refuse(
			builder->err, wanted.anchor,
			"is not the &anchor of anything that has ended above");
	builder->expanded_size += (*found)->expanded_size;
	return _attach_node(builder, *found, builder->line);
}

static int _handle_event(builder_t *builder, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return _add_scalar(builder, event);
	case YAML_ALIAS_EVENT:
		return _add_alias(builder, event);
	case YAML_SEQUENCE_START_EVENT:
		return _begin_container(builder, SRES_YAML_LIST,
					event->data.sequence_start.anchor);
	case YAML_MAPPING_START_EVENT:
		return _begin_container(builder, SRES_YAML_MAP,
					event->data.mapping_start.anchor);
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		return _end_container(builder);
	default:
		return 0;
	}
}

static int _line_at(const char *text, size_t offset)
{
	int line = 1;

	for (size_t i = 0; i < offset; i++)
		line += (text[i] == '\n');
	return line;
}

/* Reports the error that libyaml found, with a hint at its likely cause. */
static int _syntax_error(builder_t *builder, const yaml_parser_t *parser,
			 const char *text, size_t size)
{
	const char *problem = parser->problem ? parser->problem : "not YAML";
	const char *context = parser->context ? parser->context : "";
	const char *space = memmem(text, size, SRES_NO_BREAK_SPACE,
				   strlen(SRES_NO_BREAK_SPACE));
	const char *hint = "";

	if (parser->error == YAML_READER_ERROR) {
		builder->line =
			_line_at(text, SRES_MIN(parser->problem_offset, size));
		return sres_fail(builder->err, EINVAL,
				 "%s; the file must be text in UTF-8", problem);
	}
	builder->line = (int) parser->problem_mark.line + 1;
	if (space && (_line_at(text, space - text) <= builder->line))
		return sres_fail(
			builder->err, EINVAL,
			"%s; line %d has a no-break space, which YAML takes for a letter",
			problem, _line_at(text, space - text));
	if (strstr(problem, "cannot start any token"))
		hint = "; indent with spaces, not tabs, and quote odd values";
	else if (strstr(context, "flow"))
		hint = "; close each { and [, and quote a host list inside them";
	else if (strstr(context, "block") || strstr(problem, "not allowed"))
		hint = "; check the indentation, and the space after each colon";
	if (!*context)
		return sres_fail(builder->err, EINVAL, "%s%s", problem, hint);
	return sres_fail(builder->err, EINVAL, "%s %s from line %zu%s", problem,
			 context, parser->context_mark.line + 1, hint);
}

extern int sres_yaml_parse(const char *text, size_t size, const char *path,
			   sres_yaml_tree_t *tree, sres_error_t *err)
{
	builder_t builder = { .tree = tree, .err = err };
	yaml_parser_t parser;
	bool ended = false;
	int rc = 0;

	*tree = (sres_yaml_tree_t) { 0 };
	if (!yaml_parser_initialize(&parser))
		abort();
	yaml_parser_set_input_string(&parser, (const unsigned char *) text,
				     size);
	while (!rc && !ended) {
		yaml_event_t event;

		if (!yaml_parser_parse(&parser, &event)) {
			rc = _syntax_error(&builder, &parser, text, size);
			break;
		}
		builder.line = (int) event.start_mark.line + 1;
		ended = (event.type == YAML_STREAM_END_EVENT);
		rc = _handle_event(&builder, &event);
		yaml_event_delete(&event);
		if (!rc &&
		    (builder.expanded_size > SRES_YAML_MAX_EXPANDED_SIZE))
			rc = sres_fail(
				err, E2BIG,
				"with its aliases written out, the file is larger than %zu MiB",
				SRES_YAML_MAX_EXPANDED_SIZE >> 20);
	}
	yaml_parser_delete(&parser);
	tdestroy(builder.anchors, _keep_node);
	return rc ? sres_fail_within(err, "%s:%d", path, builder.line) : 0;
}

extern void sres_yaml_free(sres_yaml_tree_t *tree)
{
	sres_vec_for_each (node, &tree->nodes) {
		free((*node)->text);
		free((*node)->anchor);
		sres_vec_free(&(*node)->items);
		free(*node);
	}
	sres_vec_free(&tree->nodes);
	tree->root = NULL;
}
