/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of --resctrl, and of the values that it shares with resctrl.yaml. */

#include "testsuite/unit/harness.h"
#include "testsuite/unit/option_text.h"

static const struct {
	const char *text;
	const char *canonical;
} good[] = {
	{ NULL, "" },
	{ " , ", "" },
	{ "strict,report,private_cache=fair,class=a-B_1",
	  "class=a-B_1,private_cache=fair,report,strict" },
	{ " Max-Cache = 25 % , REPORT=JSON,", "max_cache=25%,report=json" },
	{ "help", "help" },
	{ "max_cache=12.5%", "max_cache=12.5%" },
	{ "max_cache=100.00%", "max_cache=100%" },
	{ "max_cache=25\xc2\xa0%", "max_cache=25%" },
	{ "max_cache=12m", "max_cache=12MiB" },
	{ "max_cache=12 MiB", "max_cache=12MiB" },
	{ "max_cache=12MB", "max_cache=12MiB" },
	{ "max_cache=.5G", "max_cache=512MiB" },
	{ "max_cache=12345K", "max_cache=12345KiB" },
	{ "private_cache=1way", "private_cache=1way" },
	{ "private_cache=1 Ways", "private_cache=1way" },
	{ "private_cache=FAIR", "private_cache=fair" },
	{ "max_bandwidth=8gb/s", "max_bandwidth=8GB/s" },
	{ "max_bandwidth=8000 MBps", "max_bandwidth=8GB/s" },
	{ "max_bandwidth=1GiB/s", "max_bandwidth=1073741824B/s" },
};

START_TEST(spellings)
{
	sres_option_t option;
	sres_error_t err;

	ck_assert_msg(!sres_option_parse(good[_i].text, &option, &err), "%s",
		      err.text);
	assert_takes(option_text(&option), good[_i].canonical);
	ck_assert(!sres_option_parse(good[_i].canonical, &option, &err));
	assert_takes(option_text(&option), good[_i].canonical);
}
END_TEST

static const struct {
	const char *text;
	const char *message;
} bad[] = {
	{ "max_cache=4",
	  "max_cache: '4' has no unit; write it like fair, 25%, 12MiB or 4ways" },
	{ "max_bandwidth=fair",
	  "is not an amount; write it like 25% or 8GB/s" },
	{ "max_bandwidth=8Gb/s", "could mean bits" },
	{ "max_bandwidth=8gbps", "could mean bits" },
	{ "max_bandwidth=8G", "is a size" },
	{ "max_cache=8GB/s", "is a rate" },
	{ "max_cache=12,5%", "'12,5%' has a comma" },
	{ "max_cache=101%", "more than 100%" },
	{ "max_cache=1.234%", "more than two decimals" },
	{ "max_cache=1.5ways", "whole number of ways" },
	{ "max_cache=-1way", "is negative" },
	{ "max_cache=1e3M", "unknown unit" },
	{ "max_cache=99999999999999999999999B", "is too large" },
	{ "max_bandwidth=9999TB/s", "is too large" },
	{ "max_bandwidth=0", "is zero" },
	{ "max_bandwidth=0%", "is zero" },
	{ "max_cache=none", "is not an amount" },
	{ "strict,max_cache", "max_cache: '' is not an amount" },
	{ "max_cache=1way,max_cache=2ways", "max_cache is given twice" },
	{ "privat_cache=fair", "did you mean private_cache?" },
	{ "fair", "choose from class, private_cache," },
	{ "=", "'' is not a known word" },
	{ "strict=no", "strict: takes no value" },
	{ "report=xml", "write report, report=json or report=no" },
	{ "class=../a", "'../a' is not a class name" },
	{ "class=", "is not a class name" },
	{ "class=a\nb%s", "'a\\x0ab%s'" },
};

START_TEST(refusals)
{
	sres_option_t option;
	sres_error_t err;

	ck_assert(sres_option_parse(bad[_i].text, &option, &err));
	assert_contains(err.text, bad[_i].message);
	assert_takes(option_text(&option), "");
}
END_TEST

START_TEST(lengths)
{
	char *longest = sres_format("class=%064d", 0);
	char *too_long = sres_format("class=%065d", 0);
	char *huge = sres_format("report%100000s", "");
	sres_option_t option;
	sres_error_t err;

	ck_assert(!sres_option_parse(longest, &option, &err));
	assert_takes(option_text(&option), longest);
	ck_assert(sres_option_parse(too_long, &option, &err));
	ck_assert(sres_option_parse(huge, &option, &err));
	assert_contains(err.text, "longer than 1024 bytes");
	free(longest);
	free(too_long);
	free(huge);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, spellings, good);
	add_table_test(tests, refusals, bad);
	tcase_add_test(tests, lengths);
}
