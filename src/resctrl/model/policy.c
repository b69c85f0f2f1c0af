/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of the configuration that the planner needs for one node. */

#include "src/resctrl/model/policy.h"

#include "src/resctrl/model/schemata.h"

extern const char *sres_mode_name(sres_mode_t mode)
{
	static const char *const names[] = {
		[SRES_MODE_ENFORCE] = "enforce",
		[SRES_MODE_OBSERVE] = "observe",
		[SRES_MODE_OFF] = "off",
	};

	return names[mode];
}

extern void sres_class_copy(sres_class_t *to, const sres_class_t *from)
{
	*to = (sres_class_t) {
		.name = sres_strdup(from->name),
		.limits = from->limits,
		.schemata = sres_strdup(from->schemata),
		.pooled = from->pooled,
		.directory = sres_strdup(from->directory),
	};
	sres_names_copy(&to->only_on_sockets_with, &from->only_on_sockets_with);
}

extern void sres_class_free(sres_class_t *class)
{
	free(class->name);
	free(class->schemata);
	sres_names_free(&class->only_on_sockets_with);
	free(class->directory);
	*class = (sres_class_t) { 0 };
}

extern bool sres_class_has_ceiling(const sres_class_t *class,
				   const sres_hardware_t *hardware)
{
	bool found = false;
	uint64_t *raw;

	if ((class->limits.max_cache.unit && sres_hardware_l3(hardware)) ||
	    (class->limits.max_bandwidth.unit && sres_hardware_mb(hardware)))
		return true;
	if (!class->schemata)
		return false;
	raw = sres_schemata_new(hardware);
	sres_schemata_read(hardware, class->schemata, raw);
	for (size_t slot = 0; slot < hardware->slots; slot++)
		found |= (raw[slot] != SRES_UNSET);
	free(raw);
	return found;
}

extern bool sres_class_stands(const sres_class_t *class,
			      const sres_hardware_t *hardware)
{
	return hardware->control_groups &&
	       (class->pooled || sres_class_has_ceiling(class, hardware));
}

extern void sres_policy_copy(sres_policy_t *to, const sres_policy_t *from)
{
	*to = (sres_policy_t) {
		.node = sres_strdup(from->node),
		.mode = from->mode,
		.max_private_cache = from->max_private_cache,
		.min_shared_cache = from->min_shared_cache,
		.domain_bandwidth = from->domain_bandwidth,
		.config_path = sres_strdup(from->config_path),
		.config_hash = sres_strdup(from->config_hash),
	};
	sres_vec_for_each (class, &from->classes)
		sres_class_copy(sres_vec_push(&to->classes), class);
}

extern void sres_policy_free(sres_policy_t *policy)
{
	free(policy->node);
	sres_vec_for_each (class, &policy->classes)
		sres_class_free(class);
	sres_vec_free(&policy->classes);
	free(policy->config_path);
	free(policy->config_hash);
	*policy = (sres_policy_t) { 0 };
}

extern const sres_class_t *sres_policy_class(const sres_policy_t *policy,
					     const char *name)
{
	sres_vec_for_each (class, &policy->classes)
		if (sres_equal(class->name, name))
			return class;
	return NULL;
}
