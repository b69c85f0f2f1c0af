/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the planner gives, and what it says, case by case. */

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/world_assert.h"

#define CONFIG \
	"max_private_cache: fair\n" \
	"classes:\n" \
	"- {name: gpu, allow: {}}\n" \
	"- {name: slow, max_cache: 25%, max_bandwidth: 30%, allow: {}}\n" \
	"- {name: near, max_cache: 25%, only_on_sockets_with: gpu, allow: {}}\n" \
	"- {name: latency, private_cache: 50%, allow: {}}\n"
#define KNOWN_BANDWIDTH "domain_bandwidth: 60GB/s\n"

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
	{ ICE_LAKE, "3-5", "max_cache=fair", "MB:0=100;1=100\nL3:0=300;1=3e0\n",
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
	{ ICE_LAKE, "0-4", "class=slow", "MB:0=30;1=30\nL3:0=fff;1=7\n", NULL },
	{ ICE_LAKE, "0-3", "class=slow,max_cache=50%", "MB:0=30\nL3:0=3f\n",
	  NULL },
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
	  "MB:0=33;1=33;2=33;10=33;18=33\nL3:1=ffff\n", "a soft ceiling" },
};

START_TEST(one_request)
{
	const step_t *step;

	begin_world(requests[_i].machine, CONFIG);
	step = START(1, .cpus = requests[_i].cpus,
		     .option = requests[_i].option);
	ck_assert(step->running);
	assert_takes(
		sres_schemata_format(&world.hardware, step->real.grant.values),
		requests[_i].given);
	assert_told(step, requests[_i].told);
	world_finish(&world);
}
END_TEST

/* A core moves 10 GB/s, and so 1 GB/s for each tenth of its throttle. */
static void _begin_measured_world(void)
{
	begin_world(ICE_LAKE, "");
	world.core_rate = UINT64_C(10000000000);
	world_configure(
		&world, KNOWN_BANDWIDTH
		"classes:\n"
		"- {name: each, max_bandwidth: 8GB/s, allow: {}}\n"
		"- {name: all, max_bandwidth: 8GB/s, pooled: true, allow: {}}\n");
}

static const struct {
	spec_t spec;
	const char *throttles;
} rated[] = {
	{ { .cpus = "0", .option = "max_bandwidth=8GB/s" }, "MB:0=80;" },
	{ { .cpus = "0-2", .option = "max_bandwidth=8GB/s" }, "MB:0=20;" },
	{ { .cpus = "3-7", .option = "max_bandwidth=8GB/s" }, "MB:0=80;1=20" },
	{ { .cpus = "0-3", .option = "max_bandwidth=1GB/s" }, "MB:0=10;" },
	{ { .cpus = "0-1", .option = "max_bandwidth=20GB/s" }, "MB:0=100;" },
	{ { .cpus = "0-3", .step_cpus = "0", .option = "max_bandwidth=8GB/s" },
	  "MB:0=80;" },
	{ { .cpus = "0-3",
	    .step_cpus = "0",
	    .job_option = "max_bandwidth=8GB/s",
	    .option = "max_cache=2ways" },
	  "MB:0=20;" },
	{ { .cpus = "0-1", .class = "each" }, "MB:0=40;" },
	{ { .cpus = "0-1",
	    .step_cpus = "0",
	    .class = "each",
	    .option = "max_bandwidth=7GB/s" },
	  "MB:0=40;" },
};

START_TEST(a_rate_is_divided_among_throttled_cores)
{
	spec_t spec = rated[_i].spec;

	_begin_measured_world();
	spec.job = 1;
	assert_group(world_start(&world, spec)->real.grant.control,
		     rated[_i].throttles);
	world_finish(&world);
}
END_TEST

START_TEST(a_rate_is_for_each_job_unless_the_class_is_pooled)
{
	step_t *one, *three, *pooled, *late;

	_begin_measured_world();
	one = START(1, .cpus = "0", .class = "each");
	three = START(2, .cpus = "1-3", .class = "each");
	assert_group(one->real.grant.control, "MB:0=80;");
	assert_group(three->real.grant.control, "MB:0=20;");

	pooled = START(3, .cpus = "4", .class = "all");
	assert_group(pooled->real.grant.control, ";1=80");
	late = START(4, .cpus = "5", .class = "all");
	assert_group(pooled->real.grant.control, ";1=40");
	world_end(&world, late);
	assert_group(pooled->real.grant.control, ";1=80");

	world.refuses_groups = true;
	late = START(5, .cpus = "6", .class = "each", .unconfined = true);
	assert_told(late, NULL);
	late = START(6, .cpus = "5,7", .class = "each");
	assert_group(late->real.grant.control, ";1=20");
	assert_told(late, "throttled as if it had every core");
	world_finish(&world);
}
END_TEST

START_TEST(a_cache_ceiling_is_dropped_only_while_nobody_else_can_fill_the_cache)
{
	step_t *step;

	begin_world(ICE_LAKE, CONFIG);
	step = START(1, .cpus = "0-3", .class = "slow");
	assert_group(step->real.grant.control, "L3:0=fff;1=7");
	world_end(&world, step);
	step = START(2, .cpus = "0-3", .class = "slow", .oversubscribed = true);
	assert_group(step->real.grant.control, "L3:0=7;1=7");
	step = START(3, .cpus = "4-7", .class = "slow", .unconfined = true);
	assert_group(step->real.grant.control, "L3:0=7;1=7");
	world_finish(&world);
}
END_TEST

START_TEST(steps_that_get_the_same_share_a_claim_and_each_is_told)
{
	static const char *const cpus[] = { "0", "1", "4" };
	step_t *steps[SRES_COUNT(cpus)];

	begin_world(ICE_LAKE, CONFIG);
	for (size_t i = 0; i < SRES_COUNT(cpus); i++) {
		steps[i] = START(1, .cpus = "0-7", .step_cpus = cpus[i],
				 .class = "slow",
				 .option = "max_cache=1ways,max_bandwidth=90%");
		assert_told(steps[i], "given 30%: the job's class");
	}
	/* The class's, and one for each domain. */
	ck_assert_uint_eq(claims_of(1), 3);
	world_end(&world, steps[0]);
	assert_group(steps[1]->real.grant.control, "L3:0=1;1=1");

	START(1, .cpus = "0-7", .class = "slow", .option = "max_cache=2ways");
	ck_assert_uint_eq(claims_of(1), 4);
	world_finish(&world);
}
END_TEST

START_TEST(a_step_that_has_ended_leaves_its_domain_to_the_next)
{
	spec_t spec = { .job = 3,
			.cpus = "1-2",
			.step_cpus = "1",
			.option = "max_bandwidth=8GB/s,strict" };

	begin_world(SCARCE_GENOA, "");
	START(1, .cpus = "0,3", .option = "max_cache=1way", .unconfined = true);
	START(2, .cpus = "4", .option = "max_cache=2ways", .unconfined = true);
	ck_assert(world_start(&world, spec)->running);
	spec.step_cpus = "2";
	for (int i = 0; i < 2; i++) {
		step_t *step = world_start(&world, spec);

		ck_assert(step->running);
		world_end(&world, step);
	}
	world_finish(&world);
}
END_TEST

START_TEST(a_step_without_a_record_joins_no_group_that_can_end)
{
	spec_t spec = { .job = 1,
			.cpus = "0",
			.class = "slow",
			.job_option = "max_cache=1ways" };
	const step_t *step;

	begin_world(ICE_LAKE, CONFIG);
	assert_contains(world_start(&world, spec)->real.grant.control,
			SRES_TEMPORARY_PREFIX);
	world.disk_full = true;
	/* The job keeps its class, though no rule gives it one any more. */
	spec.class = NULL;
	step = world_start(&world, spec);
	ck_assert_str_eq(step->real.grant.control, "slurm-class.n.slow");
	assert_told(step, "cannot write its ledger");
	world_finish(&world);
}
END_TEST

START_TEST(strict_refuses_and_holds_nothing)
{
	begin_world(ICE_LAKE, CONFIG);
	ck_assert(!START(1, .cpus = "0", .option = "private_cache=4ways,strict")
			   ->real.grant.may_start);
	ck_assert_uint_eq(claims_of(1), 0);
	assert_group("", "L3:0=fff;1=fff");
	world_finish(&world);
}
END_TEST

START_TEST(fair_below_one_way_stays_shared)
{
	const step_t *step;

	begin_world(LARGE_GENOA,
		    "max_private_cache: fair\nmin_shared_cache: 10ways");
	step = START(1, .cpus = "0", .option = "private_cache=fair");
	ck_assert_str_eq(step->real.grant.control, "");
	assert_told(step, "given no private ways");
	world_finish(&world);
}
END_TEST

START_TEST(fifteen_ids_carry_192_reservations)
{
	begin_world(LARGE_GENOA, "max_private_cache: fair");
	for (int cpu = 0; cpu < 192; cpu++) {
		char *cpus = sres_format("%d", cpu);
		const step_t *step =
			START(cpu + 1, .cpus = cpus,
			      .option = "private_cache=fair,strict");

		/* The pool has 64 counters, 16 of them for control groups. */
		ck_assert(step->running);
		ck_assert(step->real.grant.monitored == (cpu < 48));
		ck_assert_int_eq(
			sres_bitset_count(&step->real.grant.private_slots), 1);
		free(cpus);
	}
	world_finish(&world);
}
END_TEST

START_TEST(unconfined_jobs_are_not_packed)
{
	static const char *const cpus[] = { "0", "2", "4", "6" };
	const step_t *step = NULL;

	begin_world(SCARCE_GENOA, "max_private_cache: fair");
	for (uint32_t i = 0; i < SRES_COUNT(cpus); i++)
		step = START(i + 1, .cpus = cpus[i], .unconfined = true,
			     .option = "private_cache=fair");
	assert_told(step, "no control group left");
	world_finish(&world);
}
END_TEST

START_TEST(one_job_cannot_take_every_id)
{
	const step_t *step = NULL;

	begin_world(ICE_LAKE,
		    _i ? "max_private_cache: fair\n"
			 "classes: {name: a, private_cache: 2ways, allow: {}}" :
			 "max_private_cache: fair");
	for (int i = 0; i < 20; i++) {
		char *option =
			sres_format("max_bandwidth=%d%%,max_cache=%dways",
				    10 + (i / 10 * 10), 1 + (i % 10));

		step = START(1, .cpus = "0", .option = option);
		free(option);
	}
	assert_told(step, "no control group left for this job");
	step = START(2, .cpus = "1", .option = "private_cache=fair,strict");
	ck_assert(step->running);
	world_finish(&world);
}
END_TEST

START_TEST(limits_that_come_to_the_same_share_a_group)
{
	const char *control;

	begin_world(ICE_LAKE, "");
	control = START(1, .cpus = "0",
			.option = "max_cache=25%,max_bandwidth=30%")
			  ->real.grant.control;
	ck_assert_str_eq(START(2, .cpus = "1",
			       .option = "max_cache=3ways,max_bandwidth=35%")
				 ->real.grant.control,
			 control);
	ck_assert_str_eq(START(3, .cpus = "2",
			       .option = "max_cache=13M,max_bandwidth=39%")
				 ->real.grant.control,
			 control);
	world_finish(&world);
}
END_TEST

static const spec_t unlimited[] = {
	{ 1, .cpus = "0", .option = "max_cache=100%" },
	{ 1, .cpus = "0", .option = "max_cache=13ways" },
	{ 1, .cpus = "0", .job_option = "max_cache=1G,max_bandwidth=100%" },
	{ 1, .cpus = "0", .option = "max_bandwidth=61GB/s" },
	{ 1, .cpus = "0-3", .option = "max_cache=fair" },
	{ 1, .cpus = "0", .class = "all" },
};

START_TEST(a_ceiling_that_cannot_limit_takes_no_group)
{
	const step_t *step;

	begin_world(
		ICE_LAKE, KNOWN_BANDWIDTH
		"classes: {name: all, max_cache: 100%, max_bandwidth: 100%, allow: {}}");
	step = world_start(&world, unlimited[_i]);
	ck_assert_str_eq(step->real.grant.control, "");
	assert_told(step, NULL);
	ck_assert_int_eq(world.operations, 0);
	world_finish(&world);
}
END_TEST

START_TEST(users_leave_ids_for_the_private_cache_of_classes)
{
	const step_t *step = NULL;

	begin_world(ICE_LAKE, CONFIG);
	for (int i = 0; i < 20; i++) {
		char *option =
			sres_format("max_bandwidth=%d%%,max_cache=%dways",
				    10 + (i / 10 * 10), 1 + (i % 10));

		step = START(1 + i, .cpus = "0,4", .job_option = option);
		free(option);
	}
	assert_told(step, "no control group left");
	assert_told(START(21, .cpus = "1", .class = "latency"), NULL);
	assert_told(START(22, .cpus = "5", .class = "latency"), NULL);
	world_finish(&world);
}
END_TEST

START_TEST(equal_limits_share_a_throttle_but_not_a_budget)
{
	const step_t *a, *b;

	begin_world(_i ? SMALL_GENOA : ICE_LAKE, KNOWN_BANDWIDTH CONFIG);
	a = START(1, .cpus = "0", .class = "slow");
	b = START(2, .cpus = "1", .class = "slow");
	ck_assert_int_eq(
		sres_equal(a->real.grant.control, b->real.grant.control), !_i);
	a = START(3, .cpus = "2", .option = "max_bandwidth=20%");
	b = START(4, .cpus = "3", .option = "max_bandwidth=20%");
	ck_assert_int_eq(
		sres_equal(a->real.grant.control, b->real.grant.control), !_i);

	a = START(1, .cpus = "0", .class = "slow", .option = "max_cache=1way");
	assert_told(a, _i ? "the job's bandwidth budget" : NULL);
	world_finish(&world);
}
END_TEST

START_TEST(a_step_takes_missing_words_from_its_job)
{
	static const char job[] = "private_cache=fair,max_bandwidth=50%";
	const step_t *batch, *step;

	begin_world(ICE_LAKE, CONFIG);
	batch = START(1, "batch", "0-1", .job_option = job);
	step = START(1, .cpus = "0-1", .step_cpus = "1", .job_option = job,
		     .option = "max_cache=2ways");
	assert_takes(
		sres_schemata_format(&world.hardware, step->real.grant.values),
		"MB:0=50\nL3:0=3\n");
	step = START(1, .cpus = "0-1", .job_option = job,
		     .option = "private_cache=1way");
	ck_assert_str_eq(step->real.grant.control, batch->real.grant.control);
	assert_told(step, "used up its allowance");

	/* What the job asked for covers an ssh session too. */
	ck_assert_str_eq(START(1, "extern", "0-1", .job_option = job)
				 ->real.grant.control,
			 batch->real.grant.control);
	world_finish(&world);
}
END_TEST

START_TEST(a_chosen_class_replaces_the_rules_for_ssh_too)
{
	spec_t spec = { 1,
			"extern",
			"0",
			.class = "slow",
			.job_option = "class=latency",
			.idle = true };
	step_t *batch, *session;

	begin_world(ICE_LAKE, CONFIG);
	session = world_start(&world, spec);
	batch = START(1, "batch", "0", .class = "slow",
		      .job_option = "class=latency");
	spec.idle = false;
	world_adopt(&world, session, spec);
	ck_assert_str_eq(session->real.grant.class, "latency");
	ck_assert_str_eq(session->real.grant.control,
			 batch->real.grant.control);
	world_finish(&world);
}
END_TEST

START_TEST(an_exclusive_job_has_no_ceilings)
{
	begin_world(ICE_LAKE, CONFIG);
	ck_assert_str_eq(
		START(1, .cpus = "0-7", .class = "slow", .exclusive = true)
			->real.grant.control,
		"");
	world_finish(&world);
}
END_TEST

START_TEST(a_condition_follows_the_other_class)
{
	const char *control;
	step_t *gpu;

	begin_world(SMALL_GENOA, KNOWN_BANDWIDTH CONFIG);
	control = START(1, .cpus = "0,6", .class = "near")->real.grant.control;
	assert_group(control, "L3:0=ffff;1=ffff;2=ffff;4=ffff;");
	gpu = START(2, .cpus = "4", .class = "gpu");
	assert_group(control, "L3:0=f;1=f;2=f;4=ffff;");
	world_end(&world, gpu);
	assert_group(control, "L3:0=ffff;1=ffff;2=ffff;4=ffff;");
	world_finish(&world);
}
END_TEST

START_TEST(observing_records_but_writes_nothing)
{
	const step_t *step;

	begin_world(ICE_LAKE, "mode: observe\n" CONFIG);
	step = START(1, .cpus = "0", .class = "slow",
		     .option = "private_cache=1way");
	assert_takes(
		sres_schemata_format(&world.hardware, step->real.grant.values),
		"MB:0=30\nL3:0=1\n");
	ck_assert(step->real.grant.monitored && !step->real.grant.enforced);
	assert_told(step, "mode: observe");
	ck_assert_int_eq(world.operations, 0);
	world_finish(&world);
}
END_TEST

START_TEST(a_lowered_root_binds_users_too)
{
	prepare_world(ICE_LAKE, "L3:0=ff\nMB:0=50");
	world_begin(&world);
	assert_group(START(1, .cpus = "0",
			   .option = "max_cache=100%,max_bandwidth=90%")
			     ->real.grant.control,
		     "MB:0=50;1=90\nL3:0=ff;1=fff\n");
	world_finish(&world);
}
END_TEST

START_TEST(others_hold_every_id)
{
	const step_t *step;

	prepare_world(ICE_LAKE, "");
	for (int i = 1; i <= 14; i++) {
		char *name = sres_format("COS%d", i);

		world_add_group(name, "");
		free(name);
	}
	world_begin(&world);
	world_configure(&world, CONFIG);
	step = START(1, .cpus = "0", .class = "slow");
	ck_assert(!step->real.grant.may_start);
	assert_told(step, "cannot hold the step to the limits of class slow");
	step = START(2, .cpus = "1", .option = "private_cache=fair");
	ck_assert(step->running && step->real.grant.monitored);
	assert_told(step, "no control group left");
	world_finish(&world);
}
END_TEST

START_TEST(spare_ids_bring_monitors_on_arm)
{
	begin_world(ARM, "");
	for (int i = 0; i < 6; i++) {
		const step_t *step = START(1 + (i / 2), .cpus = "0");

		ck_assert(step->real.grant.monitored);
		assert_group(step->real.grant.control,
			     "MB:1=100;2=100\nL3:1=ffff;2=ffff");
	}
	world_finish(&world);
}
END_TEST

START_TEST(measuring_leaves_rmids_for_limiting)
{
	const step_t *step = NULL;

	begin_world(SCARCE_GENOA, "");
	for (int i = 0; i < 5; i++) {
		step = START(1, .cpus = "0", .option = "report");
		ck_assert_int_eq(step->real.grant.monitored, i < 4);
	}
	assert_told(step, "no monitoring group is left");
	world_finish(&world);
}
END_TEST

/* Begins a world whose root group has one more line. */
static void _begin_with_line(machine_t machine, const char *line,
			     const char *yaml)
{
	char *schemata;

	machine_write(machine);
	schemata = sres_file_read(NULL, SRES_MOUNT_POINT "/schemata");
	sres_append(&schemata, "\n%s\n", line);
	tree_put(schemata, SRES_MOUNT_POINT "/schemata");
	free(schemata);
	world = (world_t) { 0 };
	world_add_group("", "");
	world_begin(&world);
	world_configure(&world, yaml);
}

START_TEST(a_ceiling_on_mpam_is_made_hard_or_called_soft)
{
	step_t *step;

	if (_i) {
		_begin_with_line(ARM, "MB_HLIM:1=0;2=0", CONFIG);
		step = START(1, .cpus = "0",
			     .option = "max_bandwidth=20%,strict");
		assert_group(step->real.grant.control, "MB_HLIM:1=1;");
		assert_told(step, NULL);
		assert_group(START(2, .cpus = "1", .class = "slow")
				     ->real.grant.control,
			     "MB_HLIM:1=1;2=1");
		assert_group(START(3, .cpus = "2", .option = "max_cache=50%")
				     ->real.grant.control,
			     "MB_HLIM:1=0;");
	} else {
		begin_world(ARM, CONFIG);
		step = START(1, .cpus = "0", .option = "max_bandwidth=20%");
		assert_told(
			step,
			"asked for max_bandwidth=20%, given a soft ceiling");
		ck_assert(!START(2, .cpus = "1",
				 .option = "max_bandwidth=20%,strict")
				   ->running);
		assert_told(
			START(3, .cpus = "2", .option = "max_bandwidth=100%"),
			NULL);
	}
	world_finish(&world);
}
END_TEST

/* The fixture's kernel gives a new group the root's highest value, 7. */
START_TEST(an_unknown_line_is_written_only_for_a_class_that_names_it)
{
	step_t *plain, *named;

	_begin_with_line(
		ICE_LAKE, "MB_MIN:0=7;1=5",
		"classes: [{name: a, schemata: 'MB_MIN:0=2', allow: {}}]");
	plain = START(1, .cpus = "4", .option = "max_cache=50%");
	named = START(2, .cpus = "1", .class = "a");
	assert_group(plain->real.grant.control, "MB_MIN:0=7;1=7");
	assert_group(named->real.grant.control, "MB_MIN:0=2;1=7");
	world_finish(&world);
}
END_TEST

/* AMD's GMB has a domain for each NUMA node, whose CPUs we do not know. */
START_TEST(an_unknown_line_does_not_keep_domains_from_sharing_a_group)
{
	_begin_with_line(SCARCE_GENOA, "GMB:0=4096;1=4096", "");
	for (int job = 1; job <= 6; job++) {
		char *cpus = sres_format("%d", 2 * (job - 1));
		char *option = sres_format("max_cache=%dways", job + 1);

		assert_told(START(job, .cpus = cpus, .option = option), NULL);
		free(cpus);
		free(option);
	}
	world_finish(&world);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_loop_test(
		tests, a_ceiling_on_mpam_is_made_hard_or_called_soft, 0, 2);
	tcase_add_test(
		tests,
		an_unknown_line_is_written_only_for_a_class_that_names_it);
	tcase_add_test(
		tests,
		an_unknown_line_does_not_keep_domains_from_sharing_a_group);
	add_table_test(tests, one_request, requests);
	tcase_add_test(tests,
		       steps_that_get_the_same_share_a_claim_and_each_is_told);
	tcase_add_test(tests,
		       a_step_that_has_ended_leaves_its_domain_to_the_next);
	tcase_add_test(tests,
		       a_step_without_a_record_joins_no_group_that_can_end);
	tcase_add_test(
		tests,
		a_cache_ceiling_is_dropped_only_while_nobody_else_can_fill_the_cache);
	add_table_test(tests, a_rate_is_divided_among_throttled_cores, rated);
	tcase_add_test(tests,
		       a_rate_is_for_each_job_unless_the_class_is_pooled);
	tcase_add_test(tests, strict_refuses_and_holds_nothing);
	tcase_add_test(tests, fair_below_one_way_stays_shared);
	tcase_add_test(tests, fifteen_ids_carry_192_reservations);
	tcase_add_test(tests, unconfined_jobs_are_not_packed);
	tcase_add_loop_test(tests, one_job_cannot_take_every_id, 0, 2);
	tcase_add_test(tests, limits_that_come_to_the_same_share_a_group);
	add_table_test(tests, a_ceiling_that_cannot_limit_takes_no_group,
		       unlimited);
	tcase_add_test(tests, users_leave_ids_for_the_private_cache_of_classes);
	tcase_add_loop_test(
		tests, equal_limits_share_a_throttle_but_not_a_budget, 0, 2);
	tcase_add_test(tests, a_step_takes_missing_words_from_its_job);
	tcase_add_test(tests, a_chosen_class_replaces_the_rules_for_ssh_too);
	tcase_add_test(tests, an_exclusive_job_has_no_ceilings);
	tcase_add_test(tests, a_condition_follows_the_other_class);
	tcase_add_test(tests, observing_records_but_writes_nothing);
	tcase_add_test(tests, a_lowered_root_binds_users_too);
	tcase_add_test(tests, others_hold_every_id);
	tcase_add_test(tests, spare_ids_bring_monitors_on_arm);
	tcase_add_test(tests, measuring_leaves_rmids_for_limiting);
}
