/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three limits, and what they come to on a given hardware. */

#ifndef SRES_MODEL_LIMITS_H
#define SRES_MODEL_LIMITS_H

#include "src/resctrl/base/units.h"
#include "src/resctrl/model/hardware.h"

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

#endif
