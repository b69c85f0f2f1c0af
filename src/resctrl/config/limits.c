/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three limits, and what they come to on a given hardware. */

#include "src/resctrl/config/settings.h"

#include <errno.h>

static const char *const why_no_conversion[] = {
	[SRES_BANDWIDTH_PERCENT] = SRES_COUNTS_IN_PERCENT,
	[SRES_BANDWIDTH_EIGHTH_GBPS] = SRES_COUNTS_IN_GBPS,
	[SRES_BANDWIDTH_MIBPS] = SRES_COUNTS_IN_MIBPS,
};

/* More ways than any cache has, and few enough to add up in an int. */
#define MANY_WAYS 65536

static const char *const units[] = {
	[SRES_UNIT_NONE] = "none",
	[SRES_UNIT_FAIR] = "fair",
	[SRES_UNIT_PERCENT] = "basis_points",
	[SRES_UNIT_BYTES] = "bytes",
	[SRES_UNIT_WAYS] = "ways",
	[SRES_UNIT_BYTES_PER_SECOND] = "bytes_per_second",
	NULL,
};

const sres_field_t sres_amount_fields[] = {
	SRES_FIELD(sres_amount_t, unit, ENUM, .words = units, .required = true),
	SRES_FIELD(sres_amount_t, value, UNSIGNED, .required = true),
	{ 0 },
};

/* The keys are also the words of --resctrl. */
const sres_field_t sres_limits_fields[] = {
	SRES_AMOUNT_FIELD(sres_limits_t, private_cache),
	SRES_AMOUNT_FIELD(sres_limits_t, max_cache),
	SRES_AMOUNT_FIELD(sres_limits_t, max_bandwidth),
	{ 0 },
};

static sres_amount_t _amount(const sres_limits_t *limits,
			     const sres_field_t *field)
{
	return *(const sres_amount_t *) ((const char *) limits + field->offset);
}

extern bool sres_limits_any(const sres_limits_t *limits)
{
	for (const sres_field_t *each = sres_limits_fields; each->key; each++)
		if (_amount(limits, each).unit)
			return true;
	return false;
}

extern char *sres_limits_format(const sres_limits_t *limits)
{
	char *text = NULL;

	for (const sres_field_t *each = sres_limits_fields; limits && each->key;
	     each++)
		if (_amount(limits, each).unit)
			sres_append(
				&text, "%s%s=%s", text ? "," : "", each->key,
				sres_amount_word(_amount(limits, each)).text);
	return text;
}

/*
 * The ways whose size this is, as we print it; or 0. A table shows three ways
 * of 1.875 MiB as 5.63MiB, which must not be rounded up to four.
 */
static int _ways_of_printed_size(uint64_t bytes, const sres_resource_t *cache,
				 const sres_domain_t *domain)
{
	uint64_t all = sres_ways_count(cache->full_mask);
	uint64_t nearest =
		((bytes * all) + (domain->bytes / 2)) / domain->bytes;
	int ways = (int) SRES_MIN(nearest, all);
	uint64_t size = sres_ways_bytes(cache, domain, ways);

	return ((bytes == size) || (bytes == sres_bytes_as_shown(size))) ?
		       ways :
		       0;
}

extern int sres_limit_ways(sres_amount_t amount, const sres_resource_t *cache,
			   const sres_domain_t *domain,
			   sres_rounding_t rounding)
{
	uint64_t whole, ways;

	if (amount.unit == SRES_UNIT_WAYS)
		return (int) SRES_MIN(amount.value, MANY_WAYS);
	if (amount.unit == SRES_UNIT_PERCENT)
		whole = SRES_PERCENT_WHOLE;
	else if ((amount.unit == SRES_UNIT_BYTES) && domain->bytes)
		whole = domain->bytes;
	else
		return -1;
	if ((amount.unit == SRES_UNIT_BYTES) &&
	    (ways = _ways_of_printed_size(amount.value, cache, domain)))
		return (int) ways;
	ways = amount.value * sres_ways_count(cache->full_mask);
	if (rounding == SRES_ROUND_UP)
		ways += whole - 1;
	return (int) SRES_MIN(ways / whole, MANY_WAYS);
}

extern uint64_t sres_ways_bytes(const sres_resource_t *cache,
				const sres_domain_t *domain, int ways)
{
	return domain->bytes * ways / sres_ways_count(cache->full_mask);
}

/* The bytes per second of one step of a value that is no percentage. */
static uint64_t _bytes_per_unit(const sres_resource_t *mb)
{
	return (mb->unit == SRES_BANDWIDTH_MIBPS) ? (UINT64_C(1) << 20) :
						    UINT64_C(125000000);
}

extern int sres_limit_bandwidth(sres_amount_t amount, const sres_resource_t *mb,
				uint64_t domain_bandwidth, uint64_t *value,
				sres_error_t *err)
{
	bool percent = (amount.unit == SRES_UNIT_PERCENT);
	bool in_percent = (mb->unit == SRES_BANDWIDTH_PERCENT);
	uint64_t exact;

	if (!amount.unit || (percent && (amount.value >= SRES_PERCENT_WHOLE))) {
		*value = mb->max_value;
		return 0;
	}
	if ((percent != in_percent) && !domain_bandwidth)
		return sres_fail(err, EINVAL, "%s %s",
				 why_no_conversion[mb->unit],
				 sres_amount_word(amount).text);

	if (in_percent)
		exact = percent ? (amount.value / 100) :
				  (amount.value * 100 / domain_bandwidth);
	else if (percent)
		exact = domain_bandwidth * amount.value / SRES_PERCENT_WHOLE /
			_bytes_per_unit(mb);
	else
		exact = amount.value / _bytes_per_unit(mb);

	if (exact >= mb->max_value) {
		*value = mb->max_value;
		return 0;
	}
	/* AMD takes 0, but nothing says what it then does. */
	*value = SRES_MAX(exact - (exact % mb->granularity),
			  SRES_MAX(mb->min_value, mb->granularity));
	return 0;
}

extern sres_amount_t sres_bandwidth_amount(const sres_resource_t *mb,
					   uint64_t value)
{
	if (value >= mb->max_value)
		return (sres_amount_t) { SRES_UNIT_NONE, 0 };
	if (mb->unit == SRES_BANDWIDTH_PERCENT)
		return (sres_amount_t) { SRES_UNIT_PERCENT, value * 100 };
	return (sres_amount_t) { SRES_UNIT_BYTES_PER_SECOND,
				 value * _bytes_per_unit(mb) };
}

static const sres_field_t rate_fields[] = {
	SRES_FIELD(sres_throttle_rate_t, percent, UNSIGNED, .required = true,
		   .max = 100),
	SRES_FIELD(sres_throttle_rate_t, bytes_per_second, UNSIGNED,
		   .required = true),
	{ 0 },
};

const sres_field_t sres_throttle_fields[] = {
	SRES_VEC_FIELD_AS("throttle_rates", sres_throttle_t, rates, STRUCT,
			  .fields = rate_fields),
	SRES_FIELD(sres_throttle_t, first_threads, BITSET),
	{ 0 },
};

extern int sres_throttle_cores(const sres_throttle_t *throttle,
			       const sres_bitset_t *cpus,
			       const sres_domain_t *domain)
{
	sres_bitset_t here = { 0 };
	int first, second;

	sres_bitset_or(&here, cpus);
	if (sres_bitset_overlap(cpus, &domain->cpus))
		sres_bitset_and(&here, &domain->cpus);
	first = sres_bitset_count_common(&here, &throttle->first_threads);
	second = sres_bitset_count(&here) - first;
	sres_bitset_free(&here);
	return SRES_MAX(first, second);
}

extern uint64_t sres_throttle_percent(const sres_throttle_t *throttle,
				      uint64_t bytes_per_second, int cores)
{
	uint64_t percent = throttle->rates.at->percent;

	sres_vec_for_each (rate, &throttle->rates)
		if (rate->bytes_per_second * cores <= bytes_per_second)
			percent = rate->percent;
	return percent;
}

/* -1 for "fair", and for a size that cannot be converted. */
static int _ceiling_ways(sres_amount_t ceiling, const sres_resource_t *cache,
			 const sres_domain_t *domain)
{
	int ways = sres_limit_ways(ceiling, cache, domain, SRES_ROUND_DOWN);
	int all = sres_ways_count(cache->full_mask);

	if (!ceiling.unit || (ways >= all))
		return all;
	return (ways < 0) ? -1 : SRES_MAX(ways, sres_cache_min_ways(cache));
}

static bool _same_cache(sres_amount_t a, sres_amount_t b,
			const sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	if (!l3 || sres_amount_equal(a, b))
		return true;
	sres_vec_for_each (domain, &l3->domains) {
		int ways = _ceiling_ways(a, l3, domain);

		if ((ways < 0) || (ways != _ceiling_ways(b, l3, domain)))
			return false;
	}
	return true;
}

static bool _same_bandwidth(sres_amount_t a, sres_amount_t b,
			    const sres_hardware_t *hardware, uint64_t whole)
{
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	uint64_t a_value = 0, b_value = 0;

	return !mb || sres_amount_equal(a, b) ||
	       (!sres_limit_bandwidth(a, mb, whole, &a_value, NULL) &&
		!sres_limit_bandwidth(b, mb, whole, &b_value, NULL) &&
		(a_value == b_value));
}

extern bool sres_limits_same_ceilings(const sres_limits_t *a,
				      const sres_limits_t *b,
				      const sres_hardware_t *hardware,
				      uint64_t domain_bandwidth)
{
	return _same_cache(a->max_cache, b->max_cache, hardware) &&
	       _same_bandwidth(a->max_bandwidth, b->max_bandwidth, hardware,
			       domain_bandwidth);
}

extern void sres_limits_drop_unlimited(sres_limits_t *limits,
				       const sres_hardware_t *hardware,
				       uint64_t domain_bandwidth)
{
	const sres_amount_t none = { 0 };

	if (_same_cache(limits->max_cache, none, hardware))
		limits->max_cache = none;
	if (_same_bandwidth(limits->max_bandwidth, none, hardware,
			    domain_bandwidth))
		limits->max_bandwidth = none;
}
