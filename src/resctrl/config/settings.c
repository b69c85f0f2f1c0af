/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What resctrl.yaml comes to on one node: its settings and its classes. */

#include "src/resctrl/config/settings.h"

#include "src/resctrl/kernel/schemata.h"

const char *const sres_mode_names[] = {
	[SRES_MODE_ENFORCE] = "enforce",
	[SRES_MODE_OBSERVE] = "observe",
	[SRES_MODE_OFF] = "off",
	NULL,
};

const sres_field_t sres_class_fields[] = {
	SRES_FIELD(sres_class_t, name, NAME, .required = true),
	SRES_FIELD_AS("", sres_class_t, limits, STRUCT,
		      .fields = sres_limits_fields),
	SRES_AMOUNT_FIELD(sres_class_t, need_bandwidth),
	SRES_FIELD(sres_class_t, schemata, TEXT),
	SRES_VEC_FIELD(sres_class_t, only_on_sockets_with, TEXT),
	SRES_FIELD(sres_class_t, pooled, BOOL),
	SRES_FIELD_AS("directory", sres_class_t, group_name, NAME),
	SRES_FIELD(sres_class_t, cpu_freq, TEXT),
	SRES_FIELD(sres_class_t, gpu_freq, TEXT),
	{ 0 },
};

static const sres_field_t port_fields[] = {
	SRES_VEC_FIELD_AS("infiniband_include", sres_port_patterns_t, include,
			  TEXT),
	SRES_VEC_FIELD_AS("infiniband_exclude", sres_port_patterns_t, exclude,
			  TEXT),
	{ 0 },
};

const sres_field_t sres_settings_fields[] = {
	SRES_FIELD(sres_settings_t, node, NAME, .required = true),
	SRES_FIELD(sres_settings_t, cpus, BITSET),
	SRES_FIELD(sres_settings_t, mode, ENUM, .words = sres_mode_names,
		   .required = true),
	SRES_AMOUNT_FIELD(sres_settings_t, max_private_cache),
	SRES_AMOUNT_FIELD(sres_settings_t, min_shared_cache),
	SRES_FIELD(sres_settings_t, domain_bandwidth, UNSIGNED,
		   .required = true),
	SRES_FIELD(sres_settings_t, memory_bandwidth, UNSIGNED),
	SRES_FIELD(sres_settings_t, measure_bandwidth, BOOL),
	SRES_FIELD_AS("", sres_settings_t, throttle, STRUCT,
		      .fields = sres_throttle_fields),
	SRES_FIELD(sres_settings_t, mount_options, TEXT),
	SRES_FIELD(sres_settings_t, usage_log, TEXT),
	SRES_FIELD(sres_settings_t, sample_seconds, UNSIGNED),
	SRES_FIELD_AS("", sres_settings_t, infiniband, STRUCT,
		      .fields = port_fields),
	SRES_VEC_FIELD(sres_settings_t, classes, STRUCT,
		       .fields = sres_class_fields, .required = true),
	SRES_FIELD(sres_settings_t, config_path, TEXT),
	SRES_FIELD(sres_settings_t, config_hash, TEXT),
	{ 0 },
};

extern void sres_class_set(sres_class_t *to, const sres_class_t *from)
{
	sres_fields_free(sres_class_fields, to);
	*to = *from;
	sres_fields_duplicate(sres_class_fields, to);
}

static bool _may_limit(sres_amount_t ceiling)
{
	return ceiling.unit && ((ceiling.unit != SRES_UNIT_PERCENT) ||
				(ceiling.value < SRES_PERCENT_WHOLE));
}

extern bool sres_class_has_ceiling(const sres_class_t *class)
{
	return _may_limit(class->limits.max_cache) ||
	       _may_limit(class->limits.max_bandwidth) || class->schemata;
}

extern bool sres_settings_need_ceilings(const sres_settings_t *settings)
{
	sres_vec_for_each (class, &settings->classes)
		if (!sres_class_is_best_effort(class) &&
		    sres_class_has_ceiling(class))
			return settings->mode == SRES_MODE_ENFORCE;
	return false;
}

/* Whether it has a ceiling that this hardware can enforce. */
static bool _has_ceiling_here(const sres_class_t *class,
			      const sres_hardware_t *hardware)
{
	sres_limits_t limits = class->limits;
	bool found = false;
	uint64_t *raw;

	sres_limits_drop_unlimited(&limits, hardware, 0);
	if (sres_limits_any_ceiling(&limits))
		return true;
	if (!class->schemata)
		return false;
	raw = sres_schemata_new(hardware);
	sres_schemata_read(hardware, class->schemata, raw);
	for (size_t slot = 0; slot < hardware->slots.count; slot++)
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

extern void sres_settings_derive_bandwidth(sres_settings_t *settings,
					   const sres_hardware_t *hardware)
{
	size_t caches = sres_l3_domains(hardware)->count;
	size_t memories = hardware->memory_domains.count;

	if (!caches || (caches > memories))
		return;
	if (!settings->memory_bandwidth)
		settings->memory_bandwidth =
			settings->domain_bandwidth * caches / memories;
	if (!settings->domain_bandwidth)
		settings->domain_bandwidth =
			settings->memory_bandwidth * memories / caches;
}

extern bool sres_settings_same_ceilings(const sres_settings_t *settings,
					const sres_hardware_t *hardware,
					const sres_limits_t *a,
					const sres_limits_t *b)
{
	bool by_cores =
		sres_settings_go_by_cores(settings, hardware,
					  a->max_bandwidth) ||
		sres_settings_go_by_cores(settings, hardware, b->max_bandwidth);

	return sres_limits_same_ceilings(
		a, b, hardware, by_cores ? 0 : settings->domain_bandwidth);
}

extern void sres_settings_free(sres_settings_t *settings)
{
	sres_fields_free(sres_settings_fields, settings);
}

extern int sres_settings_domain_cpus(const sres_settings_t *settings,
				     const sres_domain_t *domain,
				     const sres_bitset_t *job_cpus,
				     const sres_bitset_t *near_to)
{
	sres_bitset_t given = { 0 }, near = { 0 };
	int count;

	sres_domain_near_cpus(domain, near_to, &near);
	sres_bitset_or(&given, sres_bitset_empty(&settings->cpus) ?
				       &domain->cpus :
				       &settings->cpus);
	sres_bitset_or(&given, job_cpus);
	count = sres_bitset_count_common(&given, &near);
	sres_bitset_free(&given);
	sres_bitset_free(&near);
	return count;
}

extern bool sres_settings_fills_domain(const sres_settings_t *settings,
				       const sres_domain_t *domain,
				       const sres_bitset_t *job_cpus)
{
	int held = sres_bitset_count_common(job_cpus, &domain->cpus);

	return held && (held == sres_settings_domain_cpus(settings, domain,
							  job_cpus, job_cpus));
}

extern int sres_settings_min_shared(const sres_settings_t *settings,
				    const sres_slot_t *slot)
{
	int ways = sres_limit_ways(settings->min_shared_cache, slot->resource,
				   slot->domain, SRES_ROUND_UP);

	return SRES_MAX(ways, sres_cache_min_ways(slot->resource));
}

extern const sres_class_t *sres_settings_class(const sres_settings_t *settings,
					       const char *name)
{
	sres_vec_for_each (class, &settings->classes)
		if (sres_equal(class->name, name))
			return class;
	return NULL;
}
