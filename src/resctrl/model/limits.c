/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three limits, and what they come to on a given hardware. */

#include "src/resctrl/model/limits.h"

#include <errno.h>

#include "src/resctrl/model/reason.h"
#include "src/resctrl/model/ways.h"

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
				 sres_cause_text(sres_cause_of_unit(mb->unit)),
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
