/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From resctrl.yaml to one node's settings and rules. */

#include "src/resctrl/policy/config.h"

#define DEFAULT_SHARED_WAYS 2
#define DEFAULT_SAMPLE_SECONDS 30

static void _apply_settings(const sres_settings_t *from, sres_settings_t *to)
{
	const int *given = from->lines;

	if (given[SRES_SET_MODE])
		to->mode = from->mode;
	if (given[SRES_SET_MAX_PRIVATE_CACHE])
		to->max_private_cache = from->max_private_cache;
	if (given[SRES_SET_MIN_SHARED_CACHE])
		to->min_shared_cache = from->min_shared_cache;
	if (given[SRES_SET_DOMAIN_BANDWIDTH])
		to->domain_bandwidth = from->domain_bandwidth;
	if (given[SRES_SET_MOUNT_OPTIONS])
		sres_replace(&to->mount_options, from->mount_options);
	if (given[SRES_SET_USAGE_LOG])
		sres_replace(&to->usage_log, from->usage_log);
	if (given[SRES_SET_SAMPLE_INTERVAL])
		to->sample_seconds = from->sample_seconds;
	if (given[SRES_SET_INFINIBAND]) {
		sres_names_free(&to->infiniband_include);
		sres_names_copy(&to->infiniband_include,
				&from->infiniband_include);
		sres_names_free(&to->infiniband_exclude);
		sres_names_copy(&to->infiniband_exclude,
				&from->infiniband_exclude);
	}
	for (sres_setting_t setting = 0; setting < SRES_SET_COUNT; setting++)
		if (given[setting])
			to->lines[setting] = given[setting];
}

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
		.config_path = sres_strdup(config->path),
		.config_hash = sres_strdup(config->hash),
	};
	_apply_settings(&config->settings, settings);
	sres_vec_for_each (override, &config->overrides)
		if (in_hosts(override->nodes, node))
			_apply_settings(&override->settings, settings);

	_resolve_rules(config, node, in_hosts, &resolved);
	_add_available_classes(config, &resolved, settings);
	if (rules)
		*rules = resolved;
	else
		sres_fields_free(sres_rules_fields, &resolved);
}
