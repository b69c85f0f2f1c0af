/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes --resctrl: what is accepted must survive being written out. */

#include "testsuite/fuzz/fuzz.h"
#include "testsuite/unit/option_text.h"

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
	require(!strpbrk(option.class, "/. "));
	require(option.limits.max_bandwidth.value < (UINT64_C(1) << 50));
	free(canonical);
}
