/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps beside other programs' groups. */

#include "src/resctrl/state/records.h"
#include "src/resctrl/state/recovery.h"
#include "testsuite/unit/world_assert.h"

#define THEIRS "/sys/fs/resctrl/theirs"

static void _begin_beside(const char *schemata)
{
	prepare_world(ICE_LAKE, "");
	world_add_group("theirs", schemata);
	world_begin(&world);
	world_configure(&world, "max_private_cache: fair");
}

/* Does what slurmd does. With a NULL part, it finds nothing for the step. */
static void _assert_found(const step_t *step, const char *part)
{
	sres_messages_t found = { 0 };
	sres_live_steps_t steps = { 0 };

	sres_live_steps_read(&steps);
	sres_find_interference(&world.settings, &world.hardware, &steps);
	sres_disturbances_read(step->real.name, &found);
	ck_assert_uint_eq(found.count, !!part);
	if (part) {
		char *text = sres_message_text(found.at);

		assert_contains(text, part);
		free(text);
	}
	sres_messages_free(&found);
	sres_live_steps_free(&steps);
}

START_TEST(reservations_go_around_their_ways)
{
	const step_t *step;

	_begin_beside("L3:0=3");
	step = START(1, .cpus = "0-1", .option = "private_cache=fair,strict");
	ck_assert_uint_eq(ways_of(step), 0x3c);
	assert_told(step, NULL);
	_assert_found(step, NULL);
	world_finish(&world);
}
END_TEST

START_TEST(without_room_the_ways_are_not_called_private)
{
	const step_t *step;

	_begin_beside("L3:0=3ff");
	ck_assert(!START(1, .cpus = "0", .option = "private_cache=fair,strict")
			   ->running);
	step = START(2, .cpus = "0", .option = "private_cache=fair");
	assert_told(step, "not Slurm's: theirs\n");
	ck_assert(sres_bitset_empty(&step->real.grant.private_slots));
	world_finish(&world);
}
END_TEST

START_TEST(an_unused_group_costs_only_a_warning_until_it_has_tasks)
{
	const step_t *step;

	_begin_beside("");
	step = START(1, .cpus = "0", .option = "private_cache=fair,strict");
	ck_assert(step->running);
	assert_told(step, "not Slurm's: theirs\n");
	_assert_found(step, NULL);
	tree_put("1\n", THEIRS "/tasks");
	_assert_found(step, "not Slurm's: theirs");
	world_finish(&world);
}
END_TEST

START_TEST(a_step_in_the_root_is_told_who_owns_its_cpus)
{
	const step_t *before, *limited, *step;

	_begin_beside("L3:0=800;1=800");
	before = START(1, .cpus = "0");
	tree_put("0-1\n", THEIRS "/cpus_list");
	_assert_found(before, "own its CPUs: theirs");

	/* It joins its job, without a plan. */
	step = START(1, .cpus = "0");
	assert_told(step, "own its CPUs: theirs\n");
	ck_assert_uint_eq(step->real.grant.disturbances.count, 1);
	assert_told(START(2, .cpus = "2"), NULL);
	assert_told(START(3, .cpus = "3", .unconfined = true), "theirs");
	ck_assert(
		!START(4, .cpus = "0-3", .option = "private_cache=fair,strict")
			 ->running);

	/* A task in a control group has that group's limits on any CPU. */
	limited = START(5, .cpus = "1", .option = "max_cache=2ways,strict");
	assert_told(limited, NULL);
	_assert_found(limited, NULL);
	world_finish(&world);
}
END_TEST

START_TEST(a_job_that_was_suspended_is_told_of_the_ways_that_it_lost)
{
	spec_t whole = { 1, .cpus = "0-3",
			 .job_option = "private_cache=fair,strict" };
	step_t *before, *other;

	begin_world(ICE_LAKE, "max_private_cache: fair");
	before = world_start(&world, whole);
	START(2, .cpus = "4", .option = "private_cache=fair");
	_assert_found(before, NULL);
	other = START(3, .cpus = "0-2", .option = "private_cache=fair");
	_assert_found(before, "another job on the same cores");
	assert_told(world_start(&world, whole),
		    "another job on the same cores");
	world_end(&world, other);
	ck_assert(world_start(&world, whole)->running);
	world_finish(&world);
}
END_TEST

START_TEST(a_raw_mask_is_not_taken_for_private_ways)
{
	const step_t *step;

	_begin_beside("L3:0=3");
	world_configure(&world,
			"max_private_cache: fair\n"
			"classes: {name: a, schemata: 'L3:0=3', allow: {}}");
	step = START(1, .cpus = "0", .class = "a");
	START(2, .cpus = "1", .option = "private_cache=fair");
	assert_group("", "L3:0=ff0;");
	_assert_found(step, NULL);
	world_finish(&world);
}
END_TEST

START_TEST(a_step_that_joins_during_a_recovery_has_lost_nothing)
{
	sres_hardware_t hardware = { 0 };
	sres_live_steps_t steps = { 0 };
	const step_t *step;
	sres_host_t host;

	begin_world(ICE_LAKE, "");
	step = START(1, .cpus = "0");
	sres_live_steps_read(&steps);

	/* The table is from before its mkdir, and its task has started since.
	 */
	sres_replace(&steps.at->monitor, NULL);
	tree_put("4242\n", "/step/cgroup.threads");
	free(steps.at->record.cgroup);
	steps.at->record.cgroup = sres_format("/step");
	sres_host_open(&host, &hardware);
	ck_assert_int_eq(sres_host_load(&host), 0);
	sres_move_back(&host, &steps);
	sres_host_close(&host);
	_assert_found(step, NULL);
	sres_live_steps_free(&steps);
	sres_hardware_free(&hardware);
	world_finish(&world);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, reservations_go_around_their_ways);
	tcase_add_test(tests, without_room_the_ways_are_not_called_private);
	tcase_add_test(tests,
		       an_unused_group_costs_only_a_warning_until_it_has_tasks);
	tcase_add_test(tests, a_step_in_the_root_is_told_who_owns_its_cpus);
	tcase_add_test(
		tests,
		a_job_that_was_suspended_is_told_of_the_ways_that_it_lost);
	tcase_add_test(tests, a_raw_mask_is_not_taken_for_private_ways);
	tcase_add_test(tests,
		       a_step_that_joins_during_a_recovery_has_lost_nothing);
}
