/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sub-NUMA clustering: 16 ways of 3 MiB, or 1 MiB in each of three nodes. */

#include "src/resctrl/kernel/hardware.h"
#include "testsuite/unit/world_assert.h"

#define ALLOWED "max_private_cache: 14ways\n"

static const struct {
	const char *cpus;
	const char *option;
	int ways;
} sizes[] = {
	{ "0", "private_cache=6MiB,strict", 6 },
	{ "1-2", "private_cache=6MiB,strict", 3 },
	{ "1-4", "private_cache=6MiB,strict", 2 },
	{ "0", "max_cache=6MiB", 6 },
	{ "0,2,4", "max_cache=6MiB", 2 },
	{ "0", "max_cache=25%", 4 },
	{ "0", "private_cache=fair,strict", 7 },
	{ "0", "max_cache=fair", 7 },
	{ "0-2", "max_cache=fair", 10 },
	{ "0-1", "max_cache=fair", 16 },
};

START_TEST(amounts_go_by_the_nodes_of_the_job)
{
	step_t *step;

	begin_world(GRANITE_RAPIDS, ALLOWED);
	step = START(1, .cpus = sizes[_i].cpus, .job_option = sizes[_i].option);
	assert_told(step, NULL);
	ck_assert_int_eq(sres_ways_count(ways_of(step)), sizes[_i].ways);
	world_finish(&world);
}
END_TEST

START_TEST(a_job_with_a_whole_node_keeps_all_its_ways)
{
	step_t *whole, *other;

	begin_world(GRANITE_RAPIDS, ALLOWED);
	whole = START(1, .cpus = "0-1",
		      .job_option = "private_cache=fair,strict");
	ck_assert_uint_eq(ways_of(whole), 0xffff);
	assert_group("", "L3:0=ffff;");

	other = START(2, .cpus = "2",
		      .job_option = "private_cache=4ways,strict");
	assert_told(other, NULL);
	ck_assert_int_eq(sres_ways_count(ways_of(other)), 4);
	ck_assert_uint_eq(ways_of(whole), 0xffff);
	world_finish(&world);
}
END_TEST

START_TEST(jobs_in_different_nodes_reserve_the_same_ways)
{
	static const char *const cpus[] = { "0", "1", "2", "3", "4", "5" };

	begin_world(GRANITE_RAPIDS, "max_private_cache: fair\n");
	for (uint32_t i = 0; i < SRES_COUNT(cpus); i++)
		START(i + 1, .cpus = cpus[i],
		      .job_option = "private_cache=fair,strict");
	sres_vec_for_each (step, &world.steps) {
		assert_told(*step, NULL);
		ck_assert_int_eq(sres_ways_count(ways_of(*step)), 7);
	}
	ck_assert(!(ways_of(world.steps.at[0]) & ways_of(world.steps.at[1])));
	world_finish(&world);
}
END_TEST

START_TEST(a_shared_group_adds_up_only_the_shares_of_one_node)
{
	begin_world(GRANITE_RAPIDS,
		    "classes: {name: a, max_cache: fair, allow: {}}\n");
	world.refuses_groups = true;
	START(1, .cpus = "0", .class = "a");
	START(2, .cpus = "2", .class = "a");
	ck_assert_int_eq(sres_ways_count(ways_of(world.steps.at[0])), 7);
	START(3, .cpus = "3", .class = "a");
	ck_assert_int_eq(sres_ways_count(ways_of(world.steps.at[0])), 14);
	world_finish(&world);
}
END_TEST

START_TEST(an_unconfined_job_shares_no_reserved_way)
{
	step_t *first, *second;

	begin_world(GRANITE_RAPIDS, ALLOWED);
	first = START(1, .cpus = "0", .job_option = "private_cache=4ways");
	second = START(2, .cpus = "4", .job_option = "private_cache=4ways",
		       .unconfined = true);
	ck_assert(!(ways_of(first) & ways_of(second)));
	world_finish(&world);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, amounts_go_by_the_nodes_of_the_job, sizes);
	tcase_add_test(tests, a_job_with_a_whole_node_keeps_all_its_ways);
	tcase_add_test(tests, jobs_in_different_nodes_reserve_the_same_ways);
	tcase_add_test(tests,
		       a_shared_group_adds_up_only_the_shares_of_one_node);
	tcase_add_test(tests, an_unconfined_job_shares_no_reserved_way);
}
