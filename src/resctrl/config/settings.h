/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three limits, and one node's settings and classes. */

#ifndef SRES_CONFIG_SETTINGS_H
#define SRES_CONFIG_SETTINGS_H

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/util/units.h"

/* The three limits, and what they come to on a given hardware. */

/* Each applies per cache domain. SRES_UNIT_NONE is no limit. */
typedef struct {
	sres_amount_t private_cache;
	sres_amount_t max_cache;
	sres_amount_t max_bandwidth;
} sres_limits_t;

typedef enum {
	SRES_ROUND_DOWN, /* ceilings */
	SRES_ROUND_UP, /* reservations */
} sres_rounding_t;

extern const sres_field_t sres_amount_fields[];
extern const sres_field_t sres_limits_fields[];

#define SRES_AMOUNT_FIELD(type, member) \
	SRES_FIELD(type, member, STRUCT, .fields = sres_amount_fields)

extern bool sres_limits_any(const sres_limits_t *limits);

static inline bool sres_limits_any_ceiling(const sres_limits_t *limits)
{
	return limits->max_cache.unit || limits->max_bandwidth.unit;
}

/*
 * Whether the ceilings come to the same on this hardware. "fair" is the same
 * only as itself. domain_bandwidth is as for sres_limit_bandwidth().
 */
extern bool sres_limits_same_ceilings(const sres_limits_t *a,
				      const sres_limits_t *b,
				      const sres_hardware_t *hardware,
				      uint64_t domain_bandwidth);

/* Takes out the ceilings that are all that this hardware has, or more. */
extern void sres_limits_drop_unlimited(sres_limits_t *limits,
				       const sres_hardware_t *hardware,
				       uint64_t domain_bandwidth);

/* "private_cache=fair,max_cache=30%", or NULL. The caller frees it. */
extern char *sres_limits_format(const sres_limits_t *limits);

/*
 * A percentage, size or number of ways as ways of one domain. The result can
 * be 0, or more than the cache has. It is -1 for any other unit, and for a
 * size where that of the cache is unknown.
 */
extern int sres_limit_ways(sres_amount_t amount, const sres_resource_t *cache,
			   const sres_domain_t *domain,
			   sres_rounding_t rounding);

/* The bytes in so many ways of a domain; 0 if unknown. */
extern uint64_t sres_ways_bytes(const sres_resource_t *cache,
				const sres_domain_t *domain, int ways);

/*
 * A bandwidth ceiling as the value for the schemata, rounded down but not below
 * the hardware's minimum. It fails where percent and bytes would have to be
 * converted and domain_bandwidth is 0.
 */
extern int sres_limit_bandwidth(sres_amount_t amount, const sres_resource_t *mb,
				uint64_t domain_bandwidth, uint64_t *value,
				sres_error_t *err);

/* The other way: what a value in the schemata means. None if it is no limit. */
extern sres_amount_t sres_bandwidth_amount(const sres_resource_t *mb,
					   uint64_t value);

/* What one core was measured to move under each value of its throttle. */
typedef struct {
	unsigned int percent;
	uint64_t bytes_per_second;
} sres_throttle_rate_t;

typedef struct {
	SRES_VEC(sres_throttle_rate_t) rates; /* ascending; none if unknown */
	sres_bitset_t first_threads; /* the lowest CPU of each core */
} sres_throttle_t;

extern const sres_field_t sres_throttle_fields[];

/* How many cores these CPUs have in a domain; with none there, in all. */
extern int sres_throttle_cores(const sres_throttle_t *throttle,
			       const sres_bitset_t *cpus,
			       const sres_domain_t *domain);

/* The loosest throttle that holds so many cores to a rate, or the tightest. */
extern uint64_t sres_throttle_percent(const sres_throttle_t *throttle,
				      uint64_t bytes_per_second, int cores);

/* Why an amount in another unit than the hardware's cannot be used. */
#define SRES_NO_CONVERSION \
	", and no domain_bandwidth is set or measured to convert"
#define SRES_COUNTS_IN_PERCENT \
	("this hardware counts in percent" SRES_NO_CONVERSION)
#define SRES_COUNTS_IN_GBPS ("this hardware counts in GB/s" SRES_NO_CONVERSION)
#define SRES_COUNTS_IN_MIBPS \
	("resctrl is mounted with mba_MBps and counts in MiB/s" SRES_NO_CONVERSION)

/* What resctrl.yaml comes to on one node: its settings and its classes. */

typedef enum {
	SRES_MODE_ENFORCE,
	SRES_MODE_OBSERVE, /* measure, and record what would be done */
	SRES_MODE_OFF,
} sres_mode_t;

/* No mapping in resctrl.yaml knows more keys. */
#define SRES_MAX_KEYS 16

typedef struct {
	char *name; /* NULL is no class */
	sres_limits_t limits;
	sres_amount_t need_bandwidth; /* only for the scheduler */
	char *schemata; /* raw lines, or NULL */
	sres_names_t only_on_sockets_with;
	bool pooled;
	char *group_name; /* of its standing group, if the file names that */
	char *cpu_freq; /* the default of --cpu-freq, or NULL */
	char *gpu_freq; /* the default of --gpu-freq, or NULL */
} sres_class_t;

/* Shell patterns of device:port. No include at all means every port. */
typedef struct {
	sres_names_t include;
	sres_names_t exclude;
} sres_port_patterns_t;

typedef struct {
	char *node;
	/*
	 * Those that Slurm can give to jobs, which leaves out specialized cores
	 * and hidden threads. They come from slurmd; empty stands for all.
	 */
	sres_bitset_t cpus;
	sres_mode_t mode;
	sres_amount_t max_private_cache; /* none is 0 */
	sres_amount_t min_shared_cache;
	/* What an L3, and a memory domain, can move in a second; 0 if unknown
	 */
	uint64_t domain_bandwidth;
	uint64_t memory_bandwidth;
	bool measure_bandwidth;
	sres_throttle_t throttle; /* measured, where cores are throttled */
	char *mount_options; /* NULL for none */
	char *usage_log; /* an absolute path, or NULL */
	unsigned int sample_seconds;
	sres_port_patterns_t infiniband;
	SRES_VEC(sres_class_t) classes; /* those that a job can get here */
	char *config_path; /* NULL without a file */
	char *config_hash;
	int lines[SRES_MAX_KEYS]; /* see sres_settings_line() */
} sres_settings_t;

extern const sres_field_t sres_class_fields[];
extern const sres_field_t sres_settings_fields[];

/* enforce, observe and off. NULL ends them. */
extern const char *const sres_mode_names[];

/* Replaces a class, which may be all zeros, with a copy of another. */
extern void sres_class_set(sres_class_t *to, const sres_class_t *from);

/* Whether it names a ceiling below 100%, whatever the hardware can do. */
extern bool sres_class_has_ceiling(const sres_class_t *class);

/*
 * Whether its steps start even if its ceilings cannot be set. That is so in the
 * "groups:" form, the only one that names groups, as under Slurm's own plugin.
 */
static inline bool sres_class_is_best_effort(const sres_class_t *class)
{
	return class->group_name;
}

/* Whether some steps must not start without a ceiling. */
extern bool sres_settings_need_ceilings(const sres_settings_t *settings);

/* Whether it has a control group for as long as it is configured. */
extern bool sres_class_has_standing_group(const sres_class_t *class,
					  const sres_hardware_t *hardware);

/*
 * Works out the one bandwidth from the other, where an L3 is no limit of its
 * own and moves just what its memory domains do.
 */
extern void sres_settings_derive_bandwidth(sres_settings_t *settings,
					   const sres_hardware_t *hardware);

/* Whether the throttle for a ceiling on bandwidth depends on a job's cores. */
static inline bool sres_settings_go_by_cores(const sres_settings_t *settings,
					     const sres_hardware_t *hardware,
					     sres_amount_t ceiling)
{
	return (ceiling.unit == SRES_UNIT_BYTES_PER_SECOND) &&
	       (ceiling.value < settings->domain_bandwidth) &&
	       settings->throttle.rates.count &&
	       sres_hardware_throttles_cores(hardware);
}

/* As sres_limits_same_ceilings(), whatever the cores of the two may be. */
extern bool sres_settings_same_ceilings(const sres_settings_t *settings,
					const sres_hardware_t *hardware,
					const sres_limits_t *a,
					const sres_limits_t *b);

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
				    const sres_slot_t *slot);

/* By name, or NULL. */
extern const sres_class_t *sres_settings_class(const sres_settings_t *settings,
					       const char *name);

#endif
