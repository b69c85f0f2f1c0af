/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three limits, and what they come to on a given hardware. */

#include "src/resctrl/model/limits.h"

#include <errno.h>

#include "src/resctrl/model/ways.h"

/* More ways than any cache has, and few enough to add up in an int. */
#define MANY_WAYS 65536

extern bool sres_limits_any(const sres_limits_t *limits)
{
	return limits->private_cache.unit || limits->max_cache.unit ||
	       limits->max_bandwidth.unit;
}

static void _append_limit(char **text, const char *key, sres_amount_t amount)
{
	if (amount.unit)
		sres_append(text, "%s%s=%s", **text ? "," : "", key,
			    sres_amount_word(amount).text);
}

extern char *sres_limits_format(const sres_limits_t *limits)
{
	char *text = sres_strdup("");

	_append_limit(&text, "private_cache", limits->private_cache);
	_append_limit(&text, "max_cache", limits->max_cache);
	_append_limit(&text, "max_bandwidth", limits->max_bandwidth);
	return text;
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

static int _inconvertible(sres_amount_t amount, const sres_resource_t *mb,
			  sres_error_t *err)
{
	static const char *const modes[] = {
		[SRES_BANDWIDTH_PERCENT] = "this hardware counts in percent",
		[SRES_BANDWIDTH_EIGHTH_GBPS] = "this hardware counts in GB/s",
		[SRES_BANDWIDTH_MIBPS] =
			"resctrl is mounted with mba_MBps and counts in MiB/s",
	};

	return sres_fail(err, EINVAL,
			 "%s, and no domain_bandwidth is set to convert %s",
			 modes[mb->unit], sres_amount_word(amount).text);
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
		return _inconvertible(amount, mb, err);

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
	*value = SRES_MAX(exact - (exact % mb->step),
			  SRES_MAX(mb->min_value, mb->step));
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
