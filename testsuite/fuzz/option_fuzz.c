/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes --resctrl: what is accepted must survive being written out. */

#include "testsuite/fuzz/fuzz.h"
#include "testsuite/unit/option_text.h"

/* Numbers are read in millionths, so more than this needs a larger unit. */
#define MOST_IN_BYTES UINT64_C(10000000000000)

static uint64_t _largest(const sres_limits_t *limits)
{
	uint64_t cache =
		SRES_MAX(limits->private_cache.value, limits->max_cache.value);

	return SRES_MAX(cache, limits->max_bandwidth.value);
}

extern void fuzz_text(const char *text, size_t size)
{
	sres_option_t option, again;
	sres_error_t err;
	char *canonical;

	(void) size;
	if (sres_option_parse(text, &option, &err)) {
		fuzz_check_error(&err);
		return;
	}
	require(!strpbrk(option.class, "/. "));
	require(_largest(&option.limits) < (UINT64_C(1) << 50));
	if (_largest(&option.limits) > MOST_IN_BYTES)
		return;
	canonical = option_text(&option);
	require(!sres_option_parse(canonical, &again, &err));
	require(sres_amount_equal(option.limits.private_cache,
				  again.limits.private_cache));
	require(sres_amount_equal(option.limits.max_cache,
				  again.limits.max_cache));
	require(sres_amount_equal(option.limits.max_bandwidth,
				  again.limits.max_bandwidth));
	require(sres_equal(option.class, again.class));
	require((option.report == again.report) &&
		(option.strict == again.strict));
	free(canonical);
}
