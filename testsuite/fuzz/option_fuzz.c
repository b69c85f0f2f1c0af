/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes --resctrl: what is accepted must survive being written out. */

#include "src/resctrl/policy/option.h"
#include "testsuite/fuzz/fuzz.h"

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
	canonical = sres_option_format(&option);
	require(!sres_option_parse(canonical, &again, &err));
	require(sres_limits_equal(&option.limits, &again.limits));
	require(sres_equal(option.class, again.class));
	require((option.report == again.report) &&
		(option.strict == again.strict));
	require(!strpbrk(option.class, "/. "));
	require(option.limits.max_bandwidth.value < (UINT64_C(1) << 50));
	free(canonical);
}
