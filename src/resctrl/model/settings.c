/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What resctrl.yaml comes to on one node: its settings and its classes. */

#include "src/resctrl/model/settings.h"

#include "src/resctrl/model/schemata.h"

static const char *const modes[] = {
	[SRES_MODE_ENFORCE] = "enforce",
	[SRES_MODE_OBSERVE] = "observe",
	[SRES_MODE_OFF] = "off",
	NULL,
};

const sres_field_t sres_class_fields[] = {
	SRES_FIELD(sres_class_t, name, NAME, .required = true),
	SRES_FIELD_AS("", sres_class_t, limits, STRUCT,
		      .fields = sres_limits_fields),
	SRES_FIELD(sres_class_t, schemata, TEXT),
	SRES_VEC_FIELD(sres_class_t, only_on_sockets_with, TEXT),
	SRES_FIELD(sres_class_t, pooled, BOOL),
	SRES_FIELD(sres_class_t, directory, NAME),
	SRES_FIELD(sres_class_t, cpu_freq, TEXT),
	SRES_FIELD(sres_class_t, gpu_freq, TEXT),
	{ 0 },
};

const sres_field_t sres_settings_fields[] = {
	SRES_FIELD(sres_settings_t, node, NAME, .required = true),
	SRES_FIELD(sres_settings_t, mode, ENUM, .words = modes,
		   .required = true),
	SRES_AMOUNT_FIELD(sres_settings_t, max_private_cache),
	SRES_AMOUNT_FIELD(sres_settings_t, min_shared_cache),
	SRES_FIELD(sres_settings_t, domain_bandwidth, UNSIGNED,
		   .required = true),
	SRES_FIELD(sres_settings_t, mount_options, TEXT),
	SRES_FIELD(sres_settings_t, usage_log, TEXT),
	SRES_FIELD(sres_settings_t, sample_seconds, UNSIGNED),
	SRES_VEC_FIELD(sres_settings_t, infiniband_include, TEXT),
	SRES_VEC_FIELD(sres_settings_t, infiniband_exclude, TEXT),
	SRES_VEC_FIELD(sres_settings_t, classes, STRUCT,
		       .fields = sres_class_fields, .required = true),
	SRES_FIELD(sres_settings_t, config_path, TEXT),
	SRES_FIELD(sres_settings_t, config_hash, TEXT),
	{ 0 },
};

extern const char *sres_mode_name(sres_mode_t mode)
{
	return modes[mode];
}

extern void sres_class_set(sres_class_t *to, const sres_class_t *from)
{
	sres_fields_free(sres_class_fields, to);
	*to = *from;
	sres_fields_duplicate(sres_class_fields, to);
}

extern bool sres_class_has_ceiling(const sres_class_t *class)
{
	return sres_limits_any_ceiling(&class->limits) || class->schemata;
}

extern bool sres_settings_need_ceilings(const sres_settings_t *settings)
{
	sres_vec_for_each (class, &settings->classes)
		if (!class->directory && sres_class_has_ceiling(class))
			return settings->mode == SRES_MODE_ENFORCE;
	return false;
}

/* Whether it has a ceiling that this hardware can enforce. */
static bool _has_ceiling_here(const sres_class_t *class,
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

extern bool sres_class_has_standing_group(const sres_class_t *class,
					  const sres_hardware_t *hardware)
{
	return hardware->control_groups &&
	       (class->pooled || _has_ceiling_here(class, hardware));
}

extern void sres_settings_free(sres_settings_t *settings)
{
	sres_fields_free(sres_settings_fields, settings);
}

extern const sres_class_t *sres_settings_class(const sres_settings_t *settings,
					       const char *name)
{
	sres_vec_for_each (class, &settings->classes)
		if (sres_equal(class->name, name))
			return class;
	return NULL;
}
