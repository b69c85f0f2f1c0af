/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Admitting a job, joining and leaving it, locks, and recovery. */

#include <unistd.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/state/ledger.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/world_assert.h"

#define CONFIG \
	"max_private_cache: 50%\n" \
	"classes:\n" \
	"- {name: slow, max_cache: 25%, allow: {}}\n" \
	"- {name: latency, private_cache: 2ways, allow: {}}\n"
#define RESERVE "private_cache=3ways"
#define STANDING "slurm-class.n.slow"

static int _take_lock(void)
{
	int lock = sres_lock_take(SRES_HOST_LOCK, NULL);

	ck_assert_int_ge(lock, 0);
	return lock;
}

static bool _logged(const char *part)
{
	sres_vec_for_each (notice, sres_log())
		if (strstr(notice->text, part))
			return true;
	return false;
}

static bool _waited_for_lock(void)
{
	return _logged("another process has held");
}

START_TEST(a_job_keeps_its_ways_between_steps)
{
	step_t *job, *step;

	begin_world(ICE_LAKE, CONFIG);
	job = START(1, "extern", "0-1", .job_option = RESERVE, .idle = true);
	for (int i = 0; i < 2; i++) {
		assert_group("", "L3:0=ff8;");
		step = START(1, .cpus = "0-1", .job_option = RESERVE);
		assert_group(step->real.grant.control, "L3:0=7;");
		world_end(&world, step);
	}
	world_end(&world, job);
	assert_group("", "L3:0=fff;");
	world_finish(&world);
}
END_TEST

/* On Arm, the firmware gives the ids. */
START_TEST(a_large_cache_id_is_kept_in_the_records)
{
	step_t *step;

	prepare_world(ARM, NULL);
	free(tree_run(
		0,
		"echo 70000 >sys/devices/system/cpu/cpu4/cache/index3/id && cd sys/fs/resctrl && "
		"sed -i 's/;2=/;70000=/' schemata && mv mon_data/mon_L3_02 mon_data/mon_L3_70000"));
	world_begin(&world);
	world_configure(&world, CONFIG);
	step = START(1, .cpus = "4-5", .job_option = RESERVE);
	world_recover(&world);
	assert_group(step->real.grant.control, ";70000=e000\n");
	world_finish(&world);
}
END_TEST

START_TEST(without_an_extern_step_the_last_step_ends_the_job)
{
	step_t *steps[2];

	begin_world(ICE_LAKE, CONFIG);
	steps[0] = START(1, .cpus = "0", .job_option = RESERVE);
	steps[1] = START(1, .cpus = "0", .job_option = RESERVE);
	ck_assert(steps[0]->real.planned && !steps[1]->real.planned);
	world_end(&world, steps[_i]);
	assert_group("", "L3:0=ff8;");
	world_end(&world, steps[!_i]);
	assert_group("", "L3:0=fff;");
	world_finish(&world);
}
END_TEST

START_TEST(joining_and_leaving_need_no_lock)
{
	step_t *step;
	int lock;

	begin_world(ICE_LAKE, CONFIG);
	START(1, "extern", "0", .class = "slow", .job_option = RESERVE,
	      .idle = true);
	lock = _take_lock();

	step = START(1, .cpus = "0", .class = "slow", .job_option = RESERVE);
	ck_assert(step->running && step->real.monitor && !_waited_for_lock());
	assert_group(step->real.grant.control, "L3:0=7;");
	world_end(&world, step);
	ck_assert(!_waited_for_lock());

	/* Nor does a whole job without limits. */
	step = START(2, .cpus = "1");
	ck_assert(step->running && step->real.monitor && !_waited_for_lock());
	ck_assert_uint_eq(claims_of(2), 0);
	world_end(&world, step);
	ck_assert(!_waited_for_lock());

	sres_lock_release(SRES_HOST_LOCK, lock);
	world_finish(&world);
}
END_TEST

START_TEST(a_step_that_joins_as_its_job_ends_is_admitted_anew)
{
	sres_request_t request = { .job_option = RESERVE,
				   .job_limits.private_cache = { SRES_UNIT_WAYS,
								 3 } };
	sres_step_t late = { 0 };
	step_t *first;

	begin_world(ICE_LAKE, CONFIG);
	sres_bitset_add(&request.job_cpus, 0);
	request.step_cpus = request.job_cpus;
	first = START(1, .cpus = "0", .job_option = RESERVE);
	sres_step_prepare(&late, WORLD_NODE, 1, "late");
	world_end(&world, first);

	/* Another job gets the group's name, with other limits. */
	START(2, .cpus = "1", .option = "max_cache=1way");
	sres_step_begin(&late, &request);
	assert_group(late.grant.control, "L3:0=7;");
	sres_step_end(&late);
	sres_bitset_free(&request.job_cpus);
	world_finish(&world);
}
END_TEST

START_TEST(recovery_sees_a_step_that_joined_after_it_listed_the_steps)
{
	const sres_names_t listed_before = { 0 };
	sres_host_t host;

	begin_world(ICE_LAKE, CONFIG);
	START(1, .cpus = "0", .job_option = RESERVE);
	sres_host_open(&host, &world.hardware);
	/* The second round is the retry after the kernel refused a change. */
	for (int round = 0; round < 2; round++) {
		ck_assert(!sres_host_load(&host));
		sres_host_sync_job(&host, host.state.jobs.at, &listed_before,
				   NULL);
		ck_assert_uint_eq(host.state.jobs.count, 1);
	}
	sres_host_close(&host);
	world_finish(&world);
}
END_TEST

START_TEST(no_step_joins_a_remade_group_that_lacks_its_limits)
{
	char *group;

	begin_world(ICE_LAKE, CONFIG);
	START(1, "extern", "0", .class = "slow", .idle = true);
	group = sres_group_path(STANDING, NULL);
	ck_assert(!sres_fs_remove(group, NULL));
	free(group);

	world.refuses_writes = true;
	world_recover(&world);
	ck_assert(!START(1, .cpus = "0", .class = "slow")->running);
	world.refuses_writes = false;
	world_recover(&world);
	ck_assert(START(1, .cpus = "0", .class = "slow")->running);
	world_finish(&world);
}
END_TEST

START_TEST(a_shortfall_is_told_to_the_first_step_that_can_show_it)
{
	spec_t spec = { 1, "extern", "0", .job_option = "private_cache=8ways",
			.idle = true };

	begin_world(ICE_LAKE, CONFIG);
	world_start(&world, spec);
	spec.name = NULL;
	spec.idle = false;
	assert_told(world_start(&world, spec), "given 6 of 8 ways");
	assert_told(world_start(&world, spec), NULL);
	spec.option = "strict";
	ck_assert(!world_start(&world, spec)->running);
	world_finish(&world);
}
END_TEST

START_TEST(a_class_that_gets_its_first_ceiling_limits_the_next_step)
{
	begin_world(ICE_LAKE, "classes: {name: slow, allow: {}}");
	ck_assert_str_eq(START(1, .cpus = "0", .class = "slow", .idle = true,
			       .name = "extern")
				 ->real.grant.control,
			 "");
	world_configure(&world, CONFIG);
	for (int i = 0; i < 2; i++)
		ck_assert_str_eq(START(1, .cpus = "0", .class = "slow")
					 ->real.grant.control,
				 STANDING);
	world_finish(&world);
}
END_TEST

START_TEST(past_a_stuck_lock_a_step_runs_in_a_group_that_is_there)
{
	step_t *job, *step;
	int lock;

	begin_world(ICE_LAKE, CONFIG);
	job = START(1, .cpus = "0", .job_option = RESERVE);
	lock = _take_lock();
	if (_i == 0) {
		step = START(2, .cpus = "1", .class = "slow");
		ck_assert_str_eq(step->real.grant.control, STANDING);
		assert_told(step,
			    "given the limits of the class: another process");
	} else if (_i == 1) {
		step = START(1, .cpus = "0", .job_option = RESERVE,
			     .option = "max_cache=1way");
		ck_assert_str_eq(step->real.grant.control,
				 job->real.grant.control);
		assert_told(
			step,
			"asked for max_cache=1way, given the job's limits: another process");
	} else {
		step = START(2, .cpus = "1", .option = "class=latency,strict");
		assert_told(step, "given no private ways: another process");
	}
	ck_assert(_waited_for_lock());
	ck_assert_int_eq(step->running, _i < 2);
	ck_assert_int_eq(!!step->real.monitor, _i < 2);
	world_end(&world, step);
	ck_assert(!_waited_for_lock());
	sres_lock_release(SRES_HOST_LOCK, lock);
	world_finish(&world);
}
END_TEST

START_TEST(past_a_stuck_lock_an_ending_step_leaves_its_claims_to_recovery)
{
	step_t *step;
	int lock;

	begin_world(ICE_LAKE, CONFIG);
	step = START(1, .cpus = "0", .job_option = RESERVE);
	lock = _take_lock();
	world_end(&world, step);
	ck_assert(_logged("to slurmd's recovery"));
	sres_lock_release(SRES_HOST_LOCK, lock);

	assert_group("", "L3:0=ff8;");
	world_recover(&world);
	assert_group("", "L3:0=fff;");
	world_finish(&world);
}
END_TEST

static bool _recovery_is_due(char **seen)
{
	sres_live_steps_t steps = { 0 };
	bool due;

	sres_live_steps_read(&steps);
	due = sres_recovery_is_due(&steps, seen);
	sres_live_steps_free(&steps);
	return due;
}

START_TEST(only_a_killed_step_calls_for_recovery)
{
	char *seen = NULL;
	step_t *job, *step;

	begin_world(ICE_LAKE, CONFIG);
	ck_assert(_recovery_is_due(&seen));
	job = START(1, "extern", "0", .class = "slow", .idle = true);
	step = START(1, .cpus = "0", .class = "slow");
	ck_assert(!_recovery_is_due(&seen));
	world_end(&world, job);
	ck_assert(!_recovery_is_due(&seen));

	world_kill(&world, step);
	ck_assert(_recovery_is_due(&seen));
	world_recover(&world);
	ck_assert(_logged("cleaned up after step n.1.0"));
	ck_assert_uint_eq(claims_of(1), 0);
	free(seen);
	world_finish(&world);
}
END_TEST

START_TEST(recovery_ends_a_job_whose_last_step_died_while_leaving)
{
	char *seen = NULL;
	step_t *step;

	begin_world(ICE_LAKE, CONFIG);
	step = START(1, .cpus = "0", .job_option = RESERVE);
	_recovery_is_due(&seen);
	sres_dir_remove("%s", step->real.monitor);
	sres_ledger_remove(&sres_step_records, step->real.name);
	world_kill(&world, step);
	ck_assert(_recovery_is_due(&seen));
	world_recover(&world);
	assert_group("", "L3:0=fff;");
	free(seen);
	world_finish(&world);
}
END_TEST

START_TEST(a_step_has_no_disturbance_of_its_killed_namesake)
{
	sres_messages_t found = { 0 };
	step_t *step;

	begin_world(ICE_LAKE, CONFIG);
	step = START(1, "batch", "0", .class = "slow");
	sres_disturbance_note(step->real.name, SRES_GOT_GROUP_LOST, NULL, NULL);
	world_kill(&world, step);
	step = START(1, "batch", "0", .class = "slow");
	ck_assert(step->running);
	sres_disturbances_read(step->real.name, &found);
	ck_assert_uint_eq(found.count, 0);
	world_finish(&world);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_job_keeps_its_ways_between_steps);
	tcase_add_test(tests, a_large_cache_id_is_kept_in_the_records);
	tcase_add_loop_test(
		tests, without_an_extern_step_the_last_step_ends_the_job, 0, 2);
	tcase_add_test(tests, joining_and_leaving_need_no_lock);
	tcase_add_test(tests,
		       a_step_that_joins_as_its_job_ends_is_admitted_anew);
	tcase_add_test(
		tests,
		recovery_sees_a_step_that_joined_after_it_listed_the_steps);
	tcase_add_test(tests,
		       no_step_joins_a_remade_group_that_lacks_its_limits);
	tcase_add_test(tests,
		       a_shortfall_is_told_to_the_first_step_that_can_show_it);
	tcase_add_test(
		tests,
		a_class_that_gets_its_first_ceiling_limits_the_next_step);
	tcase_add_loop_test(
		tests, past_a_stuck_lock_a_step_runs_in_a_group_that_is_there,
		0, 3);
	tcase_add_test(
		tests,
		past_a_stuck_lock_an_ending_step_leaves_its_claims_to_recovery);
	tcase_add_test(tests, a_step_has_no_disturbance_of_its_killed_namesake);
	tcase_add_test(tests, only_a_killed_step_calls_for_recovery);
	tcase_add_test(tests,
		       recovery_ends_a_job_whose_last_step_died_while_leaving);
}
