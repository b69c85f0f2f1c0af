/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "fair" comes to, and what the jobs of a pool get together. */

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/state/host.h"
#include "testsuite/unit/world_assert.h"

#define FAIR_CLASS "classes: {name: a, max_cache: fair, allow: {}}\n"
#define FAIR_PRIVATE "private_cache=fair,strict"

static const char *const cores[] = { "0", "1", "2", "3" };

START_TEST(fair_ceilings_lie_side_by_side)
{
	uint64_t all = 0;

	begin_world(ICE_LAKE, FAIR_CLASS);
	for (uint32_t i = 0; i < SRES_COUNT(cores); i++)
		START(i + 1, .cpus = cores[i], .class = _i ? "a" : NULL,
		      .option = _i ? NULL : "max_cache=fair");
	sres_vec_for_each (step, &world.steps) {
		ck_assert_int_eq(sres_ways_count(ways_of(*step)), 2);
		all |= ways_of(*step);
	}
	ck_assert_uint_eq(all, 0x3fc);

	/* One by size begins at the other end, and moves none of them. */
	ck_assert_uint_eq(
		ways_of(START(5, .cpus = "0", .option = "max_cache=2ways")),
		0x3);
	world_end(&world, world.steps.at[0]);
	ck_assert_uint_eq(ways_of(world.steps.at[0]), 0xc0);
	world_finish(&world);
}
END_TEST

START_TEST(jobs_that_must_share_a_group_get_the_sum)
{
	step_t *one, *two;

	begin_world(ICE_LAKE, FAIR_CLASS);
	world.refuses_groups = true;
	one = START(1, .cpus = "0", .class = "a");
	two = START(2, .cpus = "1-2", .class = "a");
	ck_assert_str_eq(one->real.grant.control, two->real.grant.control);
	ck_assert_int_eq(sres_ways_count(ways_of(two)), 2 + 5);
	assert_told(two, NULL);
	world_end(&world, two);
	ck_assert_int_eq(sres_ways_count(ways_of(one)), 2);
	world_finish(&world);
}
END_TEST

START_TEST(a_fair_ceiling_goes_by_the_cores_of_whoever_asked)
{
	spec_t own = { .job = 1, .cpus = "0-2", .option = "max_cache=fair" };
	const step_t *step;

	begin_world(ICE_LAKE, "");
	own.step_cpus = "0";
	step = world_start(&world, own);
	own.step_cpus = "1-2";
	ck_assert_uint_eq(ways_of(world_start(&world, own)), 0xf8);
	ck_assert_uint_eq(ways_of(step), 0x300);

	step = START(2, .cpus = "4-6", .step_cpus = "4",
		     .job_option = "max_cache=fair",
		     .option = "max_bandwidth=50%");
	assert_takes(
		sres_schemata_format(&world.hardware, step->real.grant.values),
		"MB:1=50\nL3:1=3f8\n");
	world_finish(&world);
}
END_TEST

/* The first domain has the CPUs 0-3 and 8-11. */
static const struct {
	const char *slurms_cpus;
	const char *cpus;
	const char *class;
	int ways;
} shares[] = {
	{ "0-15", "0-1,8-9", NULL, 5 },
	{ "0-7", "0-1", NULL, 5 }, /* hidden threads */
	{ "0-7", "0-3", NULL, 12 },
	{ "0-1,4-5,8-9,12-13", "0,8", NULL, 5 }, /* specialized cores */
	{ "0-1,4-5,8-9,12-13", "0-1,8-9", NULL, 12 },
	{ "0-2,4-6", "0-2", "a", 12 },
	{ "0-2,4-6", "0", "a", 3 },
};

START_TEST(fair_goes_by_the_cpus_that_slurm_can_give)
{
	const step_t *step;

	machine_write_variant(ICE_LAKE, (variant_t) { .smt = true });
	world = (world_t) { 0 };
	world_add_group("", "");
	sres_bitset_parse(&world.cpus, shares[_i].slurms_cpus, NULL);
	world_begin(&world);
	world_configure(&world, "max_private_cache: fair\n" FAIR_CLASS);
	step = START(1, .cpus = shares[_i].cpus, .class = shares[_i].class,
		     .option = shares[_i].class ? NULL : FAIR_PRIVATE);
	ck_assert(step->running);
	ck_assert_int_eq(sres_ways_count(ways_of(step)), shares[_i].ways);
	ck_assert_int_eq(
		sres_domain_ids_have(&step->real.grant.whole_domains, 0),
		shares[_i].ways == 12);
	world_finish(&world);
}
END_TEST

START_TEST(a_job_whose_cores_may_be_shared_reserves_its_ways)
{
	spec_t spec = { 1, .cpus = "0-3", .job_option = FAIR_PRIVATE,
			.oversubscribed = true };
	const step_t *step;

	begin_world(ICE_LAKE, "max_private_cache: fair");
	step = world_start(&world, spec);
	ck_assert_uint_eq(ways_of(step), 0x3ff);
	ck_assert(!step->real.grant.whole_domains.count);
	spec.job = 2;
	step = world_start(&world, spec);
	ck_assert(!step->running);
	assert_told(step, "no more ways are free");
	world_finish(&world);
}
END_TEST

START_TEST(a_job_is_told_of_the_ways_that_a_suspended_one_holds)
{
	begin_world(ICE_LAKE, "max_private_cache: fair");
	START(1, .cpus = "0-2", .option = FAIR_PRIVATE);
	assert_told(START(2, .cpus = "0-7", .option = "private_cache=fair",
			  .exclusive = true),
		    "given 3 of 10 ways in L3 domain 0");
	world_finish(&world);
}
END_TEST

START_TEST(a_pool_holds_its_jobs_reservations_too)
{
	uint64_t all = 0;
	char *yaml = sres_format(
		"max_private_cache: fair\n"
		"classes: {name: a, pooled: true, max_cache: 25%%, allow: {}%s}",
		_i ? ", private_cache: 1way" : "");

	begin_world(ICE_LAKE, yaml);
	for (uint32_t i = 0; i < SRES_COUNT(cores); i++)
		START(i + 1, .cpus = cores[i], .class = "a",
		      .option = "private_cache=fair");
	sres_vec_for_each (step, &world.steps)
		all |= ways_of(*step);
	ck_assert_int_eq(sres_ways_count(all), 3);
	assert_told(world.steps.at[0], NULL);
	assert_told(world.steps.at[3], "to all its jobs together");
	world_finish(&world);
	free(yaml);
}
END_TEST

START_TEST(steps_in_many_groups_have_one_share)
{
	begin_world(ICE_LAKE, FAIR_CLASS);
	for (uint32_t job = 1; job <= 2; job++) {
		uint64_t all = 0;

		for (int percent = 100; percent >= 30; percent -= 10) {
			char *option =
				sres_format("max_bandwidth=%d%%", percent);

			START(job, .cpus = cores[job], .class = "a",
			      .option = option);
			free(option);
		}
		sres_vec_for_each (step, &world.steps)
			if ((*step)->real.id.job == job)
				all |= ways_of(*step);
		ck_assert_int_le(sres_ways_count(all), 2 * job);
	}
	world_finish(&world);
}
END_TEST

START_TEST(without_its_cpus_a_job_does_not_get_the_share_of_another)
{
	sres_host_t host;
	const step_t *step;
	sres_bitset_t online = { 0 };
	sres_hardware_t hardware = { 0 };

	begin_world(ICE_LAKE, FAIR_CLASS);
	step = START(1, .cpus = "0", .class = "a");
	assert_group(START(2, .cpus = "4-7", .class = "a")->real.grant.control,
		     "L3:0=300;1=fff");
	sres_host_open(&host, &hardware);
	ck_assert_int_eq(sres_host_load(&host), 0);
	sres_bitset_parse(&online, "1-7", NULL);
	sres_bitset_and(&hardware.cpus, &online);
	assert_takes(sres_plan_group_without_cpus(&host.state, &step->real.id),
		     "slurm-class.n.a");
	assert_group("slurm-class.n.a", "L3:0=1;1=1\n");
	sres_host_close(&host);
	sres_hardware_free(&hardware);
	sres_bitset_free(&online);
	world_finish(&world);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, fair_ceilings_lie_side_by_side, 0, 2);
	tcase_add_test(tests, jobs_that_must_share_a_group_get_the_sum);
	tcase_add_test(tests,
		       a_fair_ceiling_goes_by_the_cores_of_whoever_asked);
	add_table_test(tests, fair_goes_by_the_cpus_that_slurm_can_give,
		       shares);
	tcase_add_test(tests,
		       a_job_whose_cores_may_be_shared_reserves_its_ways);
	tcase_add_test(tests,
		       a_job_is_told_of_the_ways_that_a_suspended_one_holds);
	tcase_add_loop_test(tests, a_pool_holds_its_jobs_reservations_too, 0,
			    2);
	tcase_add_test(tests, steps_in_many_groups_have_one_share);
	tcase_add_test(
		tests,
		without_its_cpus_a_job_does_not_get_the_share_of_another);
}
