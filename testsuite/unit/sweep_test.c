/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of what a sweep concludes from its runs. */

#include "src/sresctrl/sweep/ladder.h"
#include "testsuite/unit/harness.h"

/* Three runs, whose times differ by noise in all. */
static void _add(sres_ladder_t *ladder, bool cache, int asked, double seconds,
		 double noise, double gigabytes)
{
	sres_rung_t *rung = sres_ladder_add(ladder, cache, asked);

	for (int run = -1; run <= 1; run++) {
		*sres_vec_push(&rung->seconds) =
			seconds * (1 + (run * noise / 2));
		*sres_vec_push(&rung->bytes) = gigabytes * 1e9;
	}
}

static const struct {
	double seconds; /* under the tightest limit; 10 without any */
	double noise;
	sres_effect_t effect;
} effects[] = {
	{ 10.0, 0.01, SRES_EFFECT_NONE },
	{ 10.9, 0.01, SRES_EFFECT_NONE },
	{ 11.2, 0.01, SRES_EFFECT_SLOWS },
	{ 10.0, 0.08, SRES_EFFECT_UNCLEAR },
	{ 11.2, 0.08, SRES_EFFECT_UNCLEAR },
	{ 20.0, 0.30, SRES_EFFECT_SLOWS },
};

START_TEST(a_slowdown_must_stand_out_of_the_noise)
{
	sres_ladder_t ladder = { 0 };

	_add(&ladder, false, 0, 10, effects[_i].noise, 1);
	_add(&ladder, true, 1, effects[_i].seconds, effects[_i].noise, 1);
	_add(&ladder, true, 6, 10, effects[_i].noise, 1);
	ck_assert_int_eq(sres_ladder_effect(&ladder, true), effects[_i].effect);
	ck_assert_int_eq(sres_ladder_effect(&ladder, false),
			 SRES_EFFECT_UNTESTED);
	ck_assert_int_eq(sres_ladder_harmless(&ladder, true)->asked,
			 (effects[_i].effect == SRES_EFFECT_SLOWS) ? 6 : 1);
	ck_assert_ptr_null(sres_ladder_working_set(&ladder));
	sres_ladder_free(&ladder);
}
END_TEST

START_TEST(the_tightest_bandwidth_decides_nothing)
{
	sres_ladder_t ladder = { 0 };

	_add(&ladder, false, 0, 10, 0, 1);
	_add(&ladder, false, 10, 30, 0, 1);
	_add(&ladder, false, 30, 10, 0, 1);
	ck_assert_int_eq(sres_ladder_effect(&ladder, false), SRES_EFFECT_NONE);
	ck_assert_int_eq(sres_ladder_harmless(&ladder, false)->asked, 30);
	sres_ladder_free(&ladder);
}
END_TEST

START_TEST(the_working_set_is_where_traffic_rises)
{
	sres_ladder_t ladder = { 0 };

	_add(&ladder, false, 0, 10, 0, 1);
	_add(&ladder, false, 50, 10, 0, 90);
	_add(&ladder, true, 3, 10, 0, 20);
	_add(&ladder, true, 9, 10, 0, 1.1);
	_add(&ladder, true, 4, 10, 0, 8);
	_add(&ladder, true, 5, 10, 0, 2);
	ck_assert_ptr_null(sres_ladder_add(&ladder, true, 5));
	ck_assert_int_eq(sres_ladder_working_set(&ladder)->asked, 5);
	sres_ladder_free(&ladder);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, a_slowdown_must_stand_out_of_the_noise, effects);
	tcase_add_test(tests, the_tightest_bandwidth_decides_nothing);
	tcase_add_test(tests, the_working_set_is_where_traffic_rises);
}
