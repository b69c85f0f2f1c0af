/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of what a sweep concludes from its runs. */

#include "src/resctrl/config/option.h"
#include "src/sresctrl/sweep/sweep.h"
#include "testsuite/unit/harness.h"

/* Three runs, whose times differ by noise in all. */
static sres_sweep_point_t *_add(sres_sweep_plan_t *plan, sres_point_kind_t kind,
				int asked, double seconds, double noise,
				double gigabytes)
{
	sres_sweep_point_t *point = sres_sweep_add(plan, kind, asked);

	for (int run = -1; run <= 1; run++) {
		*sres_vec_push(&point->seconds) =
			seconds * (1 + (run * noise / 2));
		*sres_vec_push(&point->bytes) = gigabytes * 1e9;
	}
	return point;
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
	sres_sweep_plan_t plan = { 0 };

	_add(&plan, SRES_POINT_UNLIMITED, 0, 10, effects[_i].noise, 1);
	_add(&plan, SRES_POINT_CACHE, 1, effects[_i].seconds, effects[_i].noise,
	     1);
	_add(&plan, SRES_POINT_CACHE, 6, 10, effects[_i].noise, 1);
	ck_assert_int_eq(sres_sweep_effect(&plan, SRES_POINT_CACHE),
			 effects[_i].effect);
	ck_assert_int_eq(sres_sweep_effect(&plan, SRES_POINT_BANDWIDTH),
			 SRES_EFFECT_UNTESTED);
	ck_assert_int_eq(sres_sweep_enough_cache(&plan)->asked,
			 (effects[_i].effect == SRES_EFFECT_SLOWS) ? 6 : 1);
	ck_assert_ptr_null(sres_sweep_working_set(&plan));
	sres_sweep_free(&plan);
}
END_TEST

START_TEST(the_tightest_bandwidth_decides_nothing)
{
	sres_sweep_plan_t plan = { 0 };

	_add(&plan, SRES_POINT_UNLIMITED, 0, 10, 0, 1);
	_add(&plan, SRES_POINT_BANDWIDTH, 10, 30, 0, 1);
	_add(&plan, SRES_POINT_BANDWIDTH, 30, 10, 0, 1);
	ck_assert_int_eq(sres_sweep_effect(&plan, SRES_POINT_BANDWIDTH),
			 SRES_EFFECT_NONE);
	sres_sweep_free(&plan);
}
END_TEST

START_TEST(the_working_set_is_where_traffic_rises)
{
	sres_sweep_plan_t plan = { 0 };

	_add(&plan, SRES_POINT_UNLIMITED, 0, 10, 0, 1);
	_add(&plan, SRES_POINT_BANDWIDTH, 50, 10, 0, 90);
	_add(&plan, SRES_POINT_CACHE, 3, 10, 0, 20);
	_add(&plan, SRES_POINT_CACHE, 9, 10, 0, 1.1);
	_add(&plan, SRES_POINT_CACHE, 4, 10, 0, 8);
	_add(&plan, SRES_POINT_CACHE, 5, 10, 0, 2);
	ck_assert_ptr_null(sres_sweep_add(&plan, SRES_POINT_CACHE, 5));
	ck_assert_int_eq(sres_sweep_working_set(&plan)->asked, 5);
	sres_sweep_free(&plan);
}
END_TEST

static const struct {
	double seconds[2]; /* with 9 ways and with 6; 10 with all, 20 with 3 */
	double gigabytes; /* with 6 ways; 1 with more */
	int ways; /* to reserve, or 0 */
} reservations[] = {
	{ { 10, 10.2 }, 1, 6 }, { { 10, 10.8 }, 1, 9 },
	{ { 10, 10.2 }, 5, 9 }, { { 10.8, 10.9 }, 1, 0 },
	{ { 15, 18 }, 1, 0 },
};

START_TEST(a_reservation_must_not_slow_its_job)
{
	sres_sweep_plan_t plan = { 0 };
	const sres_sweep_point_t *point;

	_add(&plan, SRES_POINT_UNLIMITED, 0, 10, 0, 1);
	_add(&plan, SRES_POINT_CACHE, 9, reservations[_i].seconds[0], 0, 1);
	_add(&plan, SRES_POINT_CACHE, 6, reservations[_i].seconds[1], 0,
	     reservations[_i].gigabytes);
	_add(&plan, SRES_POINT_CACHE, 3, 20, 0, 9);
	point = sres_sweep_cache_to_reserve(&plan, 0.05);
	ck_assert_int_eq(point ? point->asked : 0, reservations[_i].ways);
	sres_sweep_free(&plan);
}
END_TEST

static const struct {
	double seconds[3]; /* at 3.0, 2.7 and 2.4 GHz; 100 with no clock set */
	double joules[3]; /* the same, and 100 too; 0 is unknown */
	double noise;
	int usual_mhz;
	int best_mhz; /* or 0 */
} clocks[] = {
	{ { 100, 101, 105 }, { 100, 90, 80 }, 0.01, 3000, 2400 },
	{ { 100, 101, 106 }, { 100, 90, 80 }, 0.01, 3000, 2700 },
	{ { 100, 101, 102 }, { 100, 90, 95 }, 0.01, 3000, 2700 },
	{ { 100, 111, 125 }, { 97, 90, 80 }, 0.01, 3000, 0 },
	{ { 100, 101, 102 }, { 100, 99, 104 }, 0.02, 3000, 0 },
	{ { 100, 101, 102 }, { 100, 90, 80 }, 0.08, 3000, 0 },
	{ { 100, 100, 100 }, { 0, 0, 0 }, 0.01, 3000, 2700 },
	{ { 100, 100, 100 }, { 100, 0, 80 }, 0.01, 3000, 2700 },
	{ { 100, 106, 100 }, { 0, 0, 0 }, 0.01, 3000, 0 },
	{ { 100, 100, 100 }, { 0, 0, 0 }, 0.01, 2700, 2400 },
};

START_TEST(the_best_clock_saves_most_within_the_bound)
{
	sres_sweep_plan_t plan = { 0 };
	const sres_sweep_point_t *best;
	sres_sweep_point_t *point =
		_add(&plan, SRES_POINT_UNLIMITED, 0, 100, clocks[_i].noise, 1);

	*sres_vec_push(&point->joules) = 100;
	for (int i = 0; i < 3; i++) {
		point = _add(&plan, SRES_POINT_CLOCK, 3000000 - (i * 300000),
			     clocks[_i].seconds[i], clocks[_i].noise, 1);
		if (clocks[_i].joules[i])
			*sres_vec_push(&point->joules) = clocks[_i].joules[i];
	}
	best = sres_sweep_best_clock(&plan, clocks[_i].usual_mhz * 1000, 0.05);
	ck_assert_int_eq(best ? (best->asked / 1000) : 0, clocks[_i].best_mhz);
	sres_sweep_free(&plan);
}
END_TEST

static void _assert_reads_back(sres_word_t word, const sres_resource_t *cache,
			       const sres_domain_t *domain, int ways)
{
	sres_amount_t amount;

	if (sres_value_amount(word.text, SRES_FORMS_CACHE, &amount, NULL) ||
	    (sres_limit_ways(amount, cache, domain, SRES_ROUND_UP) != ways) ||
	    (sres_limit_ways(amount, cache, domain, SRES_ROUND_DOWN) != ways))
		ck_abort_msg("%s is not %d ways of %zu bytes in all", word.text,
			     ways, (size_t) domain->bytes);
}

/* _i ways of up to 48 MiB, whole or divided among up to six SNC nodes. */
START_TEST(each_printed_size_reads_back_as_its_ways)
{
	sres_resource_t cache = { .full_mask = (1 << _i) - 1 };

	for (uint64_t way = 64 << 10; way <= (48 << 20); way += 64 << 10) {
		for (int parts = 1; parts <= 6; parts++) {
			sres_domain_t domain = { .bytes = way * _i / parts };

			for (int ways = 1; ways <= _i; ways++) {
				uint64_t bytes =
					sres_ways_bytes(&cache, &domain, ways);

				_assert_reads_back(sres_bytes_word(bytes),
						   &cache, &domain, ways);
				_assert_reads_back(sres_size_word(bytes),
						   &cache, &domain, ways);
			}
		}
	}
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, a_slowdown_must_stand_out_of_the_noise, effects);
	tcase_add_test(tests, the_tightest_bandwidth_decides_nothing);
	tcase_add_test(tests, the_working_set_is_where_traffic_rises);
	add_table_test(tests, a_reservation_must_not_slow_its_job,
		       reservations);
	add_table_test(tests, the_best_clock_saves_most_within_the_bound,
		       clocks);
	tcase_add_loop_test(tests, each_printed_size_reads_back_as_its_ways, 11,
			    21);
}
