/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the planner gives, and what it says, case by case. */

#include "src/resctrl/model/schemata.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"
#include "testsuite/unit/world.h"

#define CONFIG \
	"max_private_cache: fair\n" \
	"classes:\n" \
	"- {name: gpu, allow: {}}\n" \
	"- {name: slow, max_cache: 25%, max_bandwidth: 30%, allow: {}}\n" \
	"- {name: near, max_cache: 25%, only_on_sockets_with: gpu, allow: {}}\n" \
	"- {name: latency, private_cache: 50%, allow: {}}\n"
#define KNOWN_BANDWIDTH "domain_bandwidth: 60GB/s\n"

#define START(...) world_start(&world, (spec_t) { .job = __VA_ARGS__ })

static sres_hardware_t hardware;
static world_t world;

static void _prepare(machine_t machine, const char *root)
{
	machine_write(machine);
	machine_read(&hardware);
	world = (world_t) { .kernel = &model_kernel, .hardware = &hardware };
	model_add_group(&world, "", root);
}

static void _begin(machine_t machine, const char *yaml)
{
	_prepare(machine, "");
	world_begin(&world);
	world_configure(&world, yaml);
}

static void _finish(void)
{
	world_finish(&world);
	sres_hardware_free(&hardware);
}

static void _assert_group(const char *name, const char *part)
{
	const sres_group_t *group = sres_groups_find(&world.state.groups, name);
	char *text;

	ck_assert_ptr_nonnull(group);
	text = sres_schemata_format(&hardware, group->values);
	assert_contains(text, part);
	free(text);
}

/* With a NULL part, the user is told nothing. */
static void _assert_told(const step_t *step, const char *part)
{
	char *text = sres_strdup("");

	sres_vec_for_each (notice, &step->grant.notices)
		if (notice->level > SRES_NOTICE_INFO)
			sres_append(&text, "%s\n", notice->text);
	if (part)
		assert_contains(text, part);
	else
		ck_assert_str_eq(text, "");
	free(text);
}

static const struct {
	machine_t machine;
	const char *cpus;
	const char *option;
	const char *given;
	const char *told;
} requests[] = {
	{ ICE_LAKE, "0-1", "private_cache=fair", "MB:0=100\nL3:0=1f\n", NULL },
	{ ICE_LAKE, "3-5", "private_cache=fair",
	  "MB:0=100;1=100\nL3:0=3;1=1f\n", NULL },
	{ ICE_LAKE, "0-3", "private_cache=fair", "MB:0=100\nL3:0=fff\n", NULL },
	{ ICE_LAKE, "0-3", "private_cache=2ways", "MB:0=100\nL3:0=3\n", NULL },
	{ ICE_LAKE, "0-1", "private_cache=9M", "MB:0=100\nL3:0=7\n", NULL },
	{ ICE_LAKE, "0", "max_cache=9M", "MB:0=100\nL3:0=3\n", NULL },
	{ ICE_LAKE, "3-5", "max_cache=fair", "MB:0=100;1=100\nL3:0=3;1=1f\n",
	  NULL },
	{ ICE_LAKE, "0-3", "max_cache=fair", "MB:0=100\nL3:0=fff\n", NULL },
	{ ICE_LAKE, "0-1", "class=slow,max_cache=fair", "MB:0=30\nL3:0=7\n",
	  "asked for max_cache=fair, given 3 ways" },
	{ ICE_LAKE, "0", "max_cache=1%", "MB:0=100\nL3:0=1\n", NULL },
	{ ICE_LAKE, "0", "max_bandwidth=5%", "MB:0=10\nL3:0=fff\n", NULL },
	{ ICE_LAKE, "0", "max_bandwidth=33%", "MB:0=30\nL3:0=fff\n", NULL },
	{ ICE_LAKE, "0", "max_bandwidth=8GB/s", "MB:0=100\nL3:0=fff\n",
	  "no domain_bandwidth" },
	{ ICE_LAKE, "0", "private_cache=4ways", "MB:0=100\nL3:0=3\n",
	  "asked for private_cache=4ways, given 2 of 4 ways in L3 domain 0 (2 ways in all): that is more than" },
	{ ICE_LAKE, "0-3", "private_cache=100%", "MB:0=100\nL3:0=3ff\n",
	  "must stay shared" },
	{ ICE_LAKE, "0", "class=slow,max_cache=50%", "MB:0=30\nL3:0=7\n",
	  "given 3 ways in L3 domain 0: the job's class" },
	{ ICE_LAKE, "0", "class=slow,max_bandwidth=100%", "MB:0=30\nL3:0=7\n",
	  "given 30%: the job's class" },
	{ ICE_LAKE, "0-2", "class=slow,private_cache=fair", "MB:0=30\nL3:0=7\n",
	  "class allows it no more" },
	{ ICE_LAKE, "0", "class=latency", "MB:0=100\nL3:0=3f\n", NULL },
	{ ICE_LAKE_CDP, "0", "private_cache=fair",
	  "MB:0=100\nL3DATA:0=3\nL3CODE:0=3\n", NULL },
	{ ICE_LAKE_MBPS, "0", "max_bandwidth=30%",
	  "MB:0=4294967295\nL3:0=fff\n", "mba_MBps" },
	{ ICE_LAKE_MBPS, "0", "max_bandwidth=8GB/s", "MB:0=7629\nL3:0=fff\n",
	  NULL },
	{ SMALL_GENOA, "6", "max_bandwidth=8GB/s", "MB:4=64\nL3:4=ffff\n",
	  NULL },
	{ SMALL_GENOA, "6", "max_bandwidth=100%", "MB:4=2048\nL3:4=ffff\n",
	  NULL },
	{ SMALL_GENOA, "6", "private_cache=fair", "MB:4=2048\nL3:4=fe00\n",
	  NULL },
	{ CASCADE_LAKE, "0", "max_cache=25%,max_bandwidth=50%", "MB:0=50\n",
	  "cannot divide its cache" },
	{ SPLIT_IO_WAYS, "0", "private_cache=4ways", "MB:0=100\nL3:0=1e\n",
	  NULL },
	{ ARM, "0-1", "private_cache=fair", "MB:1=100\nL3:1=fe00\n", NULL },
	{ ARM_NUMA, "0", "max_bandwidth=33%",
	  "MB:0=33;1=33;2=33;10=33;18=33\nL3:1=ffff\n", NULL },
};

START_TEST(one_request)
{
	const step_t *step;

	_begin(requests[_i].machine, CONFIG);
	step = START(1, .cpus = requests[_i].cpus,
		     .option = requests[_i].option);
	ck_assert(step->running);
	assert_takes(sres_schemata_format(&hardware, step->grant.values),
		     requests[_i].given);
	_assert_told(step, requests[_i].told);
	_finish();
}
END_TEST

START_TEST(steps_that_get_the_same_share_a_claim_and_each_is_told)
{
	static const char *const cpus[] = { "0", "1", "4" };
	step_t *steps[SRES_COUNT(cpus)];

	_begin(ICE_LAKE, CONFIG);
	for (size_t i = 0; i < SRES_COUNT(cpus); i++) {
		steps[i] = START(1, .cpus = "0-7", .step_cpus = cpus[i],
				 .class = "slow",
				 .option = "max_cache=1ways,max_bandwidth=90%");
		_assert_told(steps[i], "given 30%: the job's class");
	}
	/* The class's, and one for each domain. */
	ck_assert_uint_eq(world.state.jobs.at->claims.count, 3);
	world_end(&world, steps[0]);
	_assert_group(steps[1]->grant.control, "L3:0=1;1=1");

	START(1, .cpus = "0-7", .class = "slow", .option = "max_cache=2ways");
	ck_assert_uint_eq(world.state.jobs.at->claims.count, 4);
	_finish();
}
END_TEST

START_TEST(a_step_that_has_ended_leaves_its_domain_to_the_next)
{
	spec_t spec = { .job = 3,
			.cpus = "1-2",
			.step_cpus = "1",
			.option = "max_bandwidth=8GB/s,strict" };

	_begin(SCARCE_GENOA, "");
	START(1, .cpus = "0,3", .option = "max_cache=1way", .unconfined = true);
	START(2, .cpus = "4", .option = "max_cache=2ways", .unconfined = true);
	ck_assert(world_start(&world, spec)->running);
	spec.step_cpus = "2";
	for (int i = 0; i < 2; i++) {
		step_t *step = world_start(&world, spec);

		ck_assert(step->running);
		world_end(&world, step);
	}
	_finish();
}
END_TEST

START_TEST(a_class_with_a_fair_ceiling_gives_each_job_its_share)
{
	const step_t *one, *two, *other_two, *three;

	_begin(ICE_LAKE, "classes: {name: a, max_cache: fair, allow: {}}");
	one = START(1, .cpus = "0", .class = "a");
	two = START(2, .cpus = "1-2", .class = "a");
	other_two = START(3, .cpus = "1,3", .class = "a");
	three = START(4, .cpus = "4-6", .step_cpus = "4", .class = "a");
	_assert_group(one->grant.control, "L3:0=3;");
	_assert_group(two->grant.control, "L3:0=1f;");
	ck_assert_str_eq(two->grant.control, other_two->grant.control);
	_assert_group(three->grant.control, ";1=7f");
	_assert_told(three, NULL);

	world.state.no_control_groups = true;
	three = START(5, .cpus = "0-2,4-5", .class = "a");
	_assert_group(three->grant.control, "L3:0=1;1=1");
	_assert_told(three, "the least cache, not its fair share");
	_finish();
}
END_TEST

START_TEST(a_fair_ceiling_goes_by_the_cores_of_whoever_asked)
{
	spec_t own = { .job = 1, .cpus = "0-2", .option = "max_cache=fair" };
	const step_t *step;

	_begin(ICE_LAKE, "");
	own.step_cpus = "0";
	step = world_start(&world, own);
	own.step_cpus = "1-2";
	_assert_group(world_start(&world, own)->grant.control, "L3:0=1f;");
	_assert_group(step->grant.control, "L3:0=3;");

	step = START(2, .cpus = "4-6", .step_cpus = "4",
		     .job_option = "max_cache=fair",
		     .option = "max_bandwidth=50%");
	assert_takes(sres_schemata_format(&hardware, step->grant.values),
		     "MB:1=50\nL3:1=7f\n");
	_finish();
}
END_TEST

START_TEST(a_step_without_a_record_joins_no_group_that_can_end)
{
	spec_t spec = { .job = 1,
			.cpus = "0",
			.class = "slow",
			.job_option = "max_cache=1ways" };
	const step_t *step;

	_begin(ICE_LAKE, CONFIG);
	assert_contains(world_start(&world, spec)->grant.control,
			SRES_TEMPORARY_PREFIX);
	world.state.no_records = true;
	/* The job keeps its class, though no rule gives it one any more. */
	spec.class = NULL;
	step = world_start(&world, spec);
	ck_assert_str_eq(step->grant.control, "slurm-class.n.slow");
	_assert_told(step, "cannot write its ledger");
	_finish();
}
END_TEST

START_TEST(freed_ways_are_used_again_and_nothing_moves)
{
	step_t *first, *second;

	_begin(ICE_LAKE, CONFIG);
	first = START(1, .cpus = "0", .option = "private_cache=fair");
	second = START(2, .cpus = "1", .option = "private_cache=fair");
	_assert_group("", "L3:0=ff0;1=fff");
	_assert_group("slurm-class.n.slow", "L3:0=70;1=7");
	world_end(&world, first);
	_assert_group(second->grant.control, "L3:0=c;");
	first = START(3, .cpus = "0", .option = "private_cache=1way");
	_assert_group(first->grant.control, "L3:0=1;");
	_assert_group("", "L3:0=ff0;1=fff");
	_finish();
}
END_TEST

START_TEST(strict_refuses_and_holds_nothing)
{
	_begin(ICE_LAKE, CONFIG);
	ck_assert(!START(1, .cpus = "0", .option = "private_cache=4ways,strict")
			   ->grant.admitted);
	ck_assert_uint_eq(world.state.jobs.count, 0);
	_assert_group("", "L3:0=fff;1=fff");
	_finish();
}
END_TEST

START_TEST(fair_below_one_way_stays_shared)
{
	const step_t *step;

	_begin(LARGE_GENOA,
	       "max_private_cache: fair\nmin_shared_cache: 10ways");
	step = START(1, .cpus = "0", .option = "private_cache=fair");
	ck_assert_str_eq(step->grant.control, "");
	_assert_told(step, "given no private ways");
	_finish();
}
END_TEST

START_TEST(fifteen_ids_carry_192_reservations)
{
	_begin(LARGE_GENOA, "max_private_cache: fair");
	for (int cpu = 0; cpu < 192; cpu++) {
		char *cpus = sres_format("%d", cpu);
		const step_t *step =
			START(cpu + 1, .cpus = cpus,
			      .option = "private_cache=fair,strict");

		ck_assert(step->running && step->monitored);
		ck_assert_int_eq(sres_bitset_count(&step->grant.private_slots),
				 1);
		free(cpus);
	}
	_finish();
}
END_TEST

START_TEST(unconfined_jobs_are_not_packed)
{
	static const char *const cpus[] = { "0", "2", "4", "6" };
	const step_t *step = NULL;

	_begin(SCARCE_GENOA, "max_private_cache: fair");
	for (uint32_t i = 0; i < SRES_COUNT(cpus); i++)
		step = START(i + 1, .cpus = cpus[i], .unconfined = true,
			     .option = "private_cache=fair");
	_assert_told(step, "no control group left");
	_finish();
}
END_TEST

START_TEST(one_job_cannot_take_every_id)
{
	const step_t *step = NULL;

	_begin(ICE_LAKE, "max_private_cache: fair");
	for (int i = 0; i < 20; i++) {
		char *option = sres_format("max_bandwidth=%d%%", 10 + i);

		step = START(1, .cpus = "0", .option = option);
		free(option);
	}
	_assert_told(step, "no control group left for this job");
	step = START(2, .cpus = "1", .option = "private_cache=fair,strict");
	ck_assert(step->running);
	_finish();
}
END_TEST

START_TEST(equal_limits_share_a_throttle_but_not_a_budget)
{
	const step_t *a, *b;

	_begin(_i ? SMALL_GENOA : ICE_LAKE, KNOWN_BANDWIDTH CONFIG);
	a = START(1, .cpus = "0", .class = "slow");
	b = START(2, .cpus = "1", .class = "slow");
	ck_assert_int_eq(sres_equal(a->grant.control, b->grant.control), !_i);
	a = START(3, .cpus = "2", .option = "max_bandwidth=20%");
	b = START(4, .cpus = "3", .option = "max_bandwidth=20%");
	ck_assert_int_eq(sres_equal(a->grant.control, b->grant.control), !_i);

	a = START(1, .cpus = "0", .class = "slow", .option = "max_cache=1way");
	_assert_told(a, _i ? "the job's bandwidth budget" : NULL);
	_finish();
}
END_TEST

START_TEST(a_step_takes_missing_words_from_its_job)
{
	static const char job[] = "private_cache=fair,max_bandwidth=50%";
	const step_t *batch, *step;

	_begin(ICE_LAKE, CONFIG);
	batch = START(1, "batch", "0-1", .job_option = job);
	step = START(1, .cpus = "0-1", .step_cpus = "1", .job_option = job,
		     .option = "max_cache=2ways");
	assert_takes(sres_schemata_format(&hardware, step->grant.values),
		     "MB:0=50\nL3:0=3\n");
	step = START(1, .cpus = "0-1", .job_option = job,
		     .option = "private_cache=1way");
	ck_assert_str_eq(step->grant.control, batch->grant.control);
	_assert_told(step, "used up its allowance");

	/* What the job asked for does not cover an ssh session. */
	ck_assert_str_eq(START(1, "extern", "0-1")->grant.control, "");
	_finish();
}
END_TEST

START_TEST(a_chosen_class_replaces_the_rules_for_ssh_too)
{
	const step_t *batch, *session;

	_begin(ICE_LAKE, CONFIG);
	START(1, "extern", "0", .class = "slow", .idle = true);
	batch = START(1, "batch", "0", .class = "slow",
		      .job_option = "class=latency");
	session = START(1, "extern", "0", .class = "slow");
	ck_assert_str_eq(session->grant.class, "latency");
	ck_assert_str_eq(session->grant.control, batch->grant.control);
	world_end(&world, world.steps.at[2]);
	_finish();
}
END_TEST

START_TEST(an_exclusive_job_has_no_ceilings)
{
	_begin(ICE_LAKE, CONFIG);
	ck_assert_str_eq(
		START(1, .cpus = "0-7", .class = "slow", .exclusive = true)
			->grant.control,
		"");
	_finish();
}
END_TEST

START_TEST(a_condition_follows_the_other_class)
{
	const char *control;
	step_t *gpu;

	_begin(SMALL_GENOA, KNOWN_BANDWIDTH CONFIG);
	control = START(1, .cpus = "0,6", .class = "near")->grant.control;
	_assert_group(control, "L3:0=ffff;1=ffff;2=ffff;4=ffff;");
	gpu = START(2, .cpus = "4", .class = "gpu");
	_assert_group(control, "L3:0=f;1=f;2=f;4=ffff;");
	world_end(&world, gpu);
	_assert_group(control, "L3:0=ffff;1=ffff;2=ffff;4=ffff;");
	_finish();
}
END_TEST

START_TEST(observing_records_but_writes_nothing)
{
	const step_t *step;

	_begin(ICE_LAKE, "mode: observe\n" CONFIG);
	step = START(1, .cpus = "0", .class = "slow",
		     .option = "private_cache=1way");
	assert_takes(sres_schemata_format(&hardware, step->grant.values),
		     "MB:0=30\nL3:0=1\n");
	ck_assert(step->monitored && !step->grant.enforced);
	_assert_told(step, "mode: observe");
	ck_assert_int_eq(world.operations, 0);
	_finish();
}
END_TEST

START_TEST(a_lowered_root_binds_users_too)
{
	_prepare(ICE_LAKE, "L3:0=ff\nMB:0=50");
	world_begin(&world);
	_assert_group(START(1, .cpus = "0",
			    .option = "max_cache=100%,max_bandwidth=90%")
			      ->grant.control,
		      "MB:0=50;1=90\nL3:0=ff;1=fff\n");
	_finish();
}
END_TEST

START_TEST(others_hold_every_id)
{
	const step_t *step;

	_prepare(ICE_LAKE, "");
	for (int i = 1; i <= 14; i++) {
		char *name = sres_format("COS%d", i);

		model_add_group(&world, name, "");
		free(name);
	}
	world_begin(&world);
	world_configure(&world, CONFIG);
	step = START(1, .cpus = "0", .class = "slow");
	ck_assert(!step->grant.admitted);
	_assert_told(step, "cannot hold the step to the limits of class slow");
	step = START(2, .cpus = "1", .option = "private_cache=fair");
	ck_assert(step->running && step->monitored);
	_assert_told(step, "no control group left");
	_finish();
}
END_TEST

START_TEST(overlap_with_another_group_is_reported)
{
	_prepare(ICE_LAKE, "");
	model_add_group(&world, "COS1", "L3:0=3");
	model_add_group(&world, "COS2", "L3:0=f0");
	world_begin(&world);
	world_configure(&world, CONFIG);
	_assert_told(START(1, .cpus = "0", .option = "private_cache=fair"),
		     "not Slurm's: COS1\n");
	_finish();
}
END_TEST

START_TEST(spare_ids_bring_monitors_on_arm)
{
	_begin(ARM, "");
	for (int i = 0; i < 6; i++) {
		const step_t *step = START(1 + (i / 2), .cpus = "0");

		ck_assert(step->monitored);
		_assert_group(step->grant.control,
			      "MB:1=100;2=100\nL3:1=ffff;2=ffff");
	}
	_finish();
}
END_TEST

START_TEST(measuring_leaves_rmids_for_limiting)
{
	const step_t *step = NULL;

	_begin(SCARCE_GENOA, "");
	for (int i = 0; i < 5; i++) {
		step = START(1, .cpus = "0", .option = "report");
		ck_assert_int_eq(step->monitored, i < 4);
	}
	_assert_told(step, "no monitoring group is left");
	_finish();
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, one_request, requests);
	tcase_add_test(tests,
		       steps_that_get_the_same_share_a_claim_and_each_is_told);
	tcase_add_test(tests,
		       a_step_that_has_ended_leaves_its_domain_to_the_next);
	tcase_add_test(tests,
		       a_class_with_a_fair_ceiling_gives_each_job_its_share);
	tcase_add_test(tests,
		       a_fair_ceiling_goes_by_the_cores_of_whoever_asked);
	tcase_add_test(tests,
		       a_step_without_a_record_joins_no_group_that_can_end);
	tcase_add_test(tests, freed_ways_are_used_again_and_nothing_moves);
	tcase_add_test(tests, strict_refuses_and_holds_nothing);
	tcase_add_test(tests, fair_below_one_way_stays_shared);
	tcase_add_test(tests, fifteen_ids_carry_192_reservations);
	tcase_add_test(tests, unconfined_jobs_are_not_packed);
	tcase_add_test(tests, one_job_cannot_take_every_id);
	tcase_add_loop_test(
		tests, equal_limits_share_a_throttle_but_not_a_budget, 0, 2);
	tcase_add_test(tests, a_step_takes_missing_words_from_its_job);
	tcase_add_test(tests, a_chosen_class_replaces_the_rules_for_ssh_too);
	tcase_add_test(tests, an_exclusive_job_has_no_ceilings);
	tcase_add_test(tests, a_condition_follows_the_other_class);
	tcase_add_test(tests, observing_records_but_writes_nothing);
	tcase_add_test(tests, a_lowered_root_binds_users_too);
	tcase_add_test(tests, others_hold_every_id);
	tcase_add_test(tests, overlap_with_another_group_is_reported);
	tcase_add_test(tests, spare_ids_bring_monitors_on_arm);
	tcase_add_test(tests, measuring_leaves_rmids_for_limiting);
}
