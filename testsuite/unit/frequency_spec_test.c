/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the grammar of cpu_freq and gpu_freq, and of Slurm's rounding. */

#include "src/resctrl/config/clocks.h"
#include "testsuite/unit/harness.h"

static const struct {
	const char *text;
	const char *formatted;
	const char *error;
} cpu_specs[] = {
	{ "performance", "performance", NULL },
	{ "SchedUtil", "schedutil", NULL },
	{ "2400000", "2400000", NULL },
	{ "Highm1", "highm1", NULL },
	{ "high:userspace", "high", NULL },
	{ "low-2400000", "low-2400000", NULL },
	{ "highm1-high:ondemand", "highm1-high:ondemand", NULL },
	{ "1200000-1200000:powersave", "1200000-1200000:powersave", NULL },
	{ "", NULL, "'' is neither a frequency" },
	{ "fast", NULL, "'fast' is neither a frequency" },
	{ "2.4GHz", NULL, "'2.4GHz' is neither" },
	{ "2400", NULL, "2400 is out of range" },
	{ "2147483649", NULL, "in kHz" },
	{ "high-low", NULL, "lower end first" },
	{ "2000000-1000000", NULL, "lower end first" },
	{ "low-", NULL, "'' is not low" },
	{ "low-medium-high", NULL, "'medium-high' is not low" },
	{ "low:ondemand", NULL, "needs a range" },
	{ "low-high:userspace", NULL, "takes one frequency" },
	{ "low-high:turbo", NULL, "'turbo' is not conservative" },
	{ "performance:powersave", NULL, "'performance' is not low" },
	{ "\033[2J", NULL, "'\\x1b[2J'" },
};

START_TEST(cpu_grammar)
{
	sres_cpu_freq_t spec = { 0 };
	sres_error_t err;
	int rc = sres_cpu_freq_parse(cpu_specs[_i].text, &spec, &err);

	ck_assert_int_eq(rc, cpu_specs[_i].error ? -1 : 0);
	ck_assert_int_eq(sres_cpu_freq_given(&spec), !rc);
	if (rc)
		assert_contains(err.text, cpu_specs[_i].error);
	else
		assert_takes(sres_cpu_freq_format(&spec),
			     cpu_specs[_i].formatted);
}
END_TEST

static const struct {
	const char *text;
	const char *error;
} bad_gpu_specs[] = {
	{ "", "'' is not verbose" },
	{ "High", "'High' is not verbose" },
	{ "high,", "'' is not verbose" },
	{ "0", "0 is out of range" },
	{ "1410000", "in MHz" },
	{ "memory=fast", "'fast' is not low" },
	{ "graphics=high", "'graphics=high' is not" },
	{ "high;cpu:low", "is not verbose" },
	{ "low,high", "'high' sets a clock a second time" },
};

START_TEST(bad_gpu_grammar)
{
	sres_gpu_freq_t spec;
	sres_error_t err;

	ck_assert(sres_gpu_freq_parse(bad_gpu_specs[_i].text, &spec, &err));
	assert_contains(err.text, bad_gpu_specs[_i].error);
}
END_TEST

START_TEST(gpu_grammar)
{
	sres_gpu_freq_t spec;

	ck_assert(!sres_gpu_freq_parse("memory=low,1410,verbose", &spec, NULL));
	ck_assert_int_eq(spec.memory.level, SRES_FREQ_LOW);
	ck_assert_int_eq(spec.graphics.number, 1410);
	ck_assert(spec.verbose);
	ck_assert(!sres_gpu_freq_parse("highm1", &spec, NULL));
	ck_assert_int_eq(spec.graphics.level, SRES_FREQ_HIGHM1);
	ck_assert(!spec.memory.level && !spec.verbose);

	assert_takes(sres_gpu_freq_complete("low", NULL), "low,memory=high");
	assert_takes(sres_gpu_freq_complete("low", "memory=low"), "low");
	assert_takes(sres_gpu_freq_complete("memory=low", "verbose"),
		     "memory=low,high");
	assert_takes(sres_gpu_freq_complete("verbose", NULL), "verbose");
}
END_TEST

static const struct {
	sres_freq_t freq;
	size_t count;
	uint32_t cpu, gpu;
} picks[] = {
	{ { SRES_FREQ_LOW, 0 }, 4, 10, 10 },
	{ { SRES_FREQ_MEDIUM, 0 }, 4, 20, 30 },
	{ { SRES_FREQ_MEDIUM, 0 }, 3, 20, 20 },
	{ { SRES_FREQ_HIGHM1, 0 }, 4, 30, 30 },
	{ { SRES_FREQ_HIGHM1, 0 }, 1, 10, 10 },
	{ { SRES_FREQ_HIGH, 0 }, 4, 40, 40 },
	{ { SRES_FREQ_NUMBER, 1 }, 4, 10, 10 },
	{ { SRES_FREQ_NUMBER, 20 }, 4, 20, 20 },
	{ { SRES_FREQ_NUMBER, 21 }, 4, 30, 30 },
	{ { SRES_FREQ_NUMBER, 99 }, 4, 40, 40 },
};

START_TEST(rounding)
{
	static const uint32_t table[] = { 10, 20, 30, 40 };

	ck_assert_int_eq(
		sres_cpu_freq_pick(picks[_i].freq, table, picks[_i].count),
		picks[_i].cpu);
	ck_assert_int_eq(
		sres_gpu_freq_pick(picks[_i].freq, table, picks[_i].count),
		picks[_i].gpu);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, cpu_grammar, cpu_specs);
	add_table_test(tests, bad_gpu_grammar, bad_gpu_specs);
	tcase_add_test(tests, gpu_grammar);
	add_table_test(tests, rounding, picks);
}
