/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml, resolved once for all the nodes that it treats alike. */

#include "src/resctrl/schedule/demand.h"

#include <string.h>

typedef SRES_VEC(sres_node_index_t) members_t;

static int _by_node(const void *first, const void *second)
{
	const sres_node_index_t *a = first, *b = second;

	return strcmp(a->node, b->node);
}

static int _by_node_and_index(const void *first, const void *second)
{
	const sres_node_index_t *a = first, *b = second;
	int order = _by_node(a, b);

	return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void _add_list(sres_names_t *lists, const char *list)
{
	if (list && !sres_names_has(lists, list))
		sres_names_add(lists, list);
}

/* Adds each node once for each list that it is in, with the list's number. */
static void _list_members(const sres_config_t *config,
			  sres_expand_hosts_t expand, members_t *members)
{
	sres_names_t lists = { 0 };

	sres_vec_for_each (override, &config->overrides)
		_add_list(&lists, override->nodes);
	sres_vec_for_each (rule, &config->rules)
		_add_list(&lists, rule->when.nodes);
	sres_vec_for_each (class, &config->classes)
		_add_list(&lists, class->allow.nodes);
	for (size_t i = 0; i < lists.count; i++) {
		sres_names_t nodes = { 0 };

		expand(lists.at[i], &nodes);
		sres_vec_for_each (node, &nodes)
			*sres_vec_push(members) =
				(sres_node_index_t) { sres_strdup(*node), i };
		sres_names_free(&nodes);
	}
	if (members->count)
		qsort(members->at, members->count, sizeof(*members->at),
		      _by_node_and_index);
	sres_names_free(&lists);
}

/* Returns the index of the variant for these lists, which node is in. */
static size_t _find_or_add(sres_variants_t *variants, const char *lists,
			   const char *node, const sres_config_t *config,
			   sres_in_hosts_t in_hosts)
{
	sres_variant_t *added;

	sres_vec_for_each (variant, &variants->all)
		if (sres_equal(variant->lists, lists))
			return variant - variants->all.at;
	added = sres_vec_push(&variants->all);
	added->lists = sres_strdup(lists);
	sres_config_resolve(config, node, in_hosts, &added->settings,
			    &added->rules);
	return variants->all.count - 1;
}

extern void sres_variants_make(sres_variants_t *variants,
			       const sres_config_t *config,
			       sres_expand_hosts_t expand,
			       sres_in_hosts_t in_hosts)
{
	members_t members = { 0 };
	char *lists = NULL;

	*variants = (sres_variants_t) { 0 };
	_find_or_add(variants, NULL, "-", config, in_hosts);
	_list_members(config, expand, &members);
	sres_vec_for_each (member, &members) {
		sres_append(&lists, "%zu,", member->index);
		if ((member + 1 < members.at + members.count) &&
		    !_by_node(member, member + 1)) {
			free(member->node);
			continue;
		}
		member->index = _find_or_add(variants, lists, member->node,
					     config, in_hosts);
		*sres_vec_push(&variants->nodes) = *member;
		sres_replace(&lists, NULL);
	}
	free(lists);
	sres_vec_free(&members);
}

extern void sres_variants_free(sres_variants_t *variants)
{
	sres_vec_for_each (variant, &variants->all) {
		free(variant->lists);
		sres_settings_free(&variant->settings);
		sres_fields_free(sres_rules_fields, &variant->rules);
	}
	sres_vec_for_each (entry, &variants->nodes)
		free(entry->node);
	sres_vec_free(&variants->all);
	sres_vec_free(&variants->nodes);
}

extern const sres_variant_t *sres_variant_of(const sres_variants_t *variants,
					     const char *node)
{
	const sres_node_index_t key = { .node = (char *) node }, *found = NULL;

	if (variants->nodes.count)
		found = bsearch(&key, variants->nodes.at, variants->nodes.count,
				sizeof(key), _by_node);
	return &variants->all.at[found ? found->index : 0];
}
