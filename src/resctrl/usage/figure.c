/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures that may be unknown, in JSON and in words. */

#include "src/resctrl/usage/figure.h"

#include "src/resctrl/base/clock.h"

static const sres_word_t unknown = { "unknown" };

extern void sres_figure_put(json_object *parent, const char *key,
			    uint64_t figure)
{
	if (figure > INT64_MAX)
		sres_json_put(parent, key, NULL);
	else
		sres_json_put_u64(parent, key, figure);
}

extern uint64_t sres_figure_get(json_object *parent, const char *key)
{
	bool ok = true;
	uint64_t figure = sres_json_get_u64(parent, key, &ok);

	return ok ? figure : SRES_UNKNOWN;
}

extern uint64_t sres_figure_sum(json_object *array, const char *key)
{
	uint64_t sum = SRES_UNKNOWN;

	sres_json_for_each (item, array)
		sres_figure_add(&sum, sres_figure_get(item, key));
	return sum;
}

extern uint64_t sres_figure_rate(uint64_t bytes, uint64_t nanoseconds)
{
	double rate;

	if ((bytes == SRES_UNKNOWN) || !nanoseconds)
		return SRES_UNKNOWN;
	rate = (double) bytes * SRES_NS_PER_SECOND / (double) nanoseconds;
	return (rate < (double) INT64_MAX) ? (uint64_t) rate : SRES_UNKNOWN;
}

extern sres_word_t sres_figure_bytes_word(uint64_t bytes)
{
	return (bytes == SRES_UNKNOWN) ? unknown : sres_bytes_word(bytes);
}

extern sres_word_t sres_figure_rate_word(uint64_t bytes_per_second)
{
	return (bytes_per_second == SRES_UNKNOWN) ?
		       unknown :
		       sres_rate_word(bytes_per_second);
}
