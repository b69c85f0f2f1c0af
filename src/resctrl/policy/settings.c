/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What resctrl.yaml says about one node. */

#include "src/resctrl/policy/settings.h"

#include "src/resctrl/policy/config.h"

#define DEFAULT_SHARED_WAYS 2

extern void sres_settings_free(sres_settings_t *settings)
{
	sres_policy_free(&settings->policy);
	free(settings->mount_options);
	free(settings->usage_log);
	sres_names_free(&settings->infiniband_include);
	sres_names_free(&settings->infiniband_exclude);
	*settings = (sres_settings_t) { 0 };
}

static void _apply(const sres_layer_t *layer, sres_settings_t *to)
{
	const sres_settings_t *from = &layer->values;
	const int *given = from->lines;

	if (given[SRES_SET_MODE])
		to->policy.mode = from->policy.mode;
	if (given[SRES_SET_MAX_PRIVATE_CACHE])
		to->policy.max_private_cache = from->policy.max_private_cache;
	if (given[SRES_SET_MIN_SHARED_CACHE])
		to->policy.min_shared_cache = from->policy.min_shared_cache;
	if (given[SRES_SET_DOMAIN_BANDWIDTH])
		to->policy.domain_bandwidth = from->policy.domain_bandwidth;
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

/* A class costs a control group, so those out of a job's reach are left out. */
static void _add_classes(const sres_config_t *config, sres_in_hosts_t in_hosts,
			 sres_policy_t *policy)
{
	bool given[SRES_CONFIG_MAX_CLASSES] = { false };
	const sres_condition_t every_job = { 0 };

	sres_vec_for_each (rule, &config->rules) {
		sres_condition_t here = rule->when;

		if (!sres_condition_possible(&here, policy->node, in_hosts))
			continue;
		given[rule->class] = true;
		here.nodes = NULL;
		if (sres_condition_covers(&here, &every_job))
			break;
	}
	for (size_t i = 0; i < config->classes.count; i++) {
		const sres_config_class_t *class = &config->classes.at[i];

		if (given[i] ||
		    (class->selectable &&
		     sres_condition_possible(&class->allow, policy->node,
					     in_hosts)))
			sres_class_copy(sres_vec_push(&policy->classes),
					&class->class);
	}
}

extern void sres_config_resolve(const sres_config_t *config, const char *node,
				sres_in_hosts_t in_hosts,
				sres_settings_t *settings)
{
	*settings = (sres_settings_t) {
		.policy.node = sres_strdup(node),
		.policy.min_shared_cache = { SRES_UNIT_WAYS,
					     DEFAULT_SHARED_WAYS },
		.policy.config_path = sres_strdup(config->path),
		.policy.config_hash = sres_strdup(config->hash),
		.sample_seconds = SRES_DEFAULT_SAMPLE_SECONDS,
	};
	_apply(&config->top, settings);
	sres_vec_for_each (layer, &config->overrides)
		if (in_hosts(layer->nodes, node))
			_apply(layer, settings);
	_add_classes(config, in_hosts, &settings->policy);
}
