/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What resctrl.yaml comes to on one node: its settings and its classes. */

#ifndef SRES_MODEL_SETTINGS_H
#define SRES_MODEL_SETTINGS_H

#include "src/resctrl/model/limits.h"

typedef enum {
	SRES_MODE_ENFORCE,
	SRES_MODE_OBSERVE, /* measure, and record what would be done */
	SRES_MODE_OFF,
} sres_mode_t;

/* The keys of the file that hold a setting. */
typedef enum {
	SRES_SET_MODE,
	SRES_SET_MAX_PRIVATE_CACHE,
	SRES_SET_MIN_SHARED_CACHE,
	SRES_SET_DOMAIN_BANDWIDTH,
	SRES_SET_MOUNT_OPTIONS,
	SRES_SET_USAGE_LOG,
	SRES_SET_SAMPLE_INTERVAL,
	SRES_SET_INFINIBAND,
	SRES_SET_COUNT,
} sres_setting_t;

typedef struct {
	char *name; /* NULL is no class */
	sres_limits_t limits;
	sres_amount_t need_bandwidth; /* only for the scheduler */
	char *schemata; /* raw lines, or NULL */
	sres_names_t only_on_sockets_with;
	bool pooled;
	char *directory; /* of its standing group, in the "groups:" form */
	char *cpu_freq; /* the default of --cpu-freq, or NULL */
	char *gpu_freq; /* the default of --gpu-freq, or NULL */
} sres_class_t;

/* What slurm.conf gives a node of our GRES. All zeros is none. */
typedef struct {
	unsigned int llc;
	unsigned int membw;
	unsigned int sockets; /* Slurm's, among which both are divided */
} sres_gres_counts_t;

typedef struct {
	char *node;
	/*
	 * Those that Slurm can give to jobs, which leaves out specialized cores
	 * and hidden threads. They come from slurmd; empty stands for all.
	 */
	sres_bitset_t cpus;
	sres_gres_counts_t gres; /* from slurmd too */
	sres_mode_t mode;
	sres_amount_t max_private_cache; /* none is 0 */
	sres_amount_t min_shared_cache;
	uint64_t domain_bandwidth; /* bytes per second; 0 if unknown */
	char *mount_options; /* NULL for none */
	char *usage_log; /* an absolute path, or NULL */
	unsigned int sample_seconds;
	/* Shell patterns of device:port. No include at all means every port. */
	sres_names_t infiniband_include;
	sres_names_t infiniband_exclude;
	SRES_VEC(sres_class_t) classes; /* those that a job can get here */
	char *config_path; /* NULL without a file */
	char *config_hash;
	int lines[SRES_SET_COUNT]; /* in the file; 0 for a key that it lacks */
} sres_settings_t;

extern const sres_field_t sres_class_fields[];
extern const sres_field_t sres_settings_fields[];

/* enforce, observe or off. */
extern const char *sres_mode_name(sres_mode_t mode);

/* Replaces a class, which may be all zeros, with a copy of another. */
extern void sres_class_set(sres_class_t *to, const sres_class_t *from);

/* Whether it names a ceiling below 100%, whatever the hardware can do. */
extern bool sres_class_has_ceiling(const sres_class_t *class);

/*
 * Whether some steps must not start without a ceiling. Those of the "groups:"
 * form do start, as under Slurm's own plugin.
 */
extern bool sres_settings_need_ceilings(const sres_settings_t *settings);

/* Whether it has a control group for as long as it is configured. */
extern bool sres_class_has_standing_group(const sres_class_t *class,
					  const sres_hardware_t *hardware);

extern void sres_settings_free(sres_settings_t *settings);

/*
 * How many of a domain's CPUs can go to jobs, if one job has job_cpus. Under
 * SNC, only those count that are in a node with some of near_to.
 */
extern int sres_settings_domain_cpus(const sres_settings_t *settings,
				     const sres_domain_t *domain,
				     const sres_bitset_t *job_cpus,
				     const sres_bitset_t *near_to);

/* Whether a job with these CPUs leaves none of the domain's to others. */
extern bool sres_settings_fills_domain(const sres_settings_t *settings,
				       const sres_domain_t *domain,
				       const sres_bitset_t *job_cpus);

/* The ways of a domain that are never reserved. */
extern int sres_settings_min_shared(const sres_settings_t *settings,
				    const sres_resource_t *cache,
				    size_t domain);

/* By name, or NULL. */
extern const sres_class_t *sres_settings_class(const sres_settings_t *settings,
					       const char *name);

#endif
