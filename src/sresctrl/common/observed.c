/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a step would have got in observe mode, and whether it used more. */

#include "src/sresctrl/common/observed.h"

#include "src/resctrl/usage/given.h"

static uint64_t _used(json_object *domains, json_object *limit, const char *key)
{
	sres_json_for_each (domain, domains)
		if (sres_figure_get(domain, "id") ==
		    sres_figure_get(limit, "domain"))
			return sres_figure_get(domain, key);
	return SRES_UNKNOWN;
}

static bool _exceeds(uint64_t used, uint64_t most, bool *unknown)
{
	if ((used != SRES_UNKNOWN) && (most != SRES_UNKNOWN))
		return used > most;
	*unknown = true;
	return false;
}

static const char *_used_more(json_object *given, json_object *domains,
			      uint64_t domain_bandwidth)
{
	bool cache = false, bandwidth = false, unknown = false;

	sres_json_for_each (limit, sres_json_array(given, "cache"))
		if (!sres_json_get_bool(limit, "whole", NULL))
			cache |= _exceeds(
				_used(domains, limit, "cache_peak_bytes"),
				sres_figure_get(limit, "bytes"), &unknown);
	sres_json_for_each (limit, sres_json_array(given, "bandwidth")) {
		uint64_t most = sres_figure_get(limit, "bytes_per_second");

		if ((most == SRES_UNKNOWN) && domain_bandwidth &&
		    (domain_bandwidth != SRES_UNKNOWN))
			most = domain_bandwidth *
			       sres_figure_get(limit, "percent") / 100;
		bandwidth |= _exceeds(
			_used(domains, limit, "memory_peak_bytes_per_second"),
			most, &unknown);
	}
	if (cache)
		return bandwidth ? "both" : "cache";
	if (bandwidth)
		return "bandwidth";
	return unknown ? "unknown" : "no";
}

extern void sres_observed_put(json_object *row, json_object *given,
			      json_object *domains, uint64_t domain_bandwidth)
{
	char *text = sres_given_text(given);

	if (!sres_equal(text, "none")) {
		sres_json_put_string(row, "would_get", text);
		sres_json_put_string(
			row, "used_more",
			_used_more(given, domains, domain_bandwidth));
	}
	free(text);
}
