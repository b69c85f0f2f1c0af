/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner keeps its promises through random starts, ends and refusals. */

#include <inttypes.h>
#include <stdio.h>

#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"
#include "testsuite/unit/world.h"

#define DEFAULT_SEEDS 6
#define MOVES 300

/* One or two runs of a few ways, anywhere in the mask. The caller frees it. */
static char *_random_ways(world_t *world, int runs)
{
	uint64_t mask = 0;

	/* Each machine has at least twelve. */
	while (runs--) {
		unsigned int first = world_random(world, 10);

		mask |= ((UINT64_C(2) << world_random(world, 3)) - 1) << first;
	}
	return sres_format("%" PRIx64, mask);
}

/* Slurm leaves out a specialized core, or every second thread, or nothing. */
static void _choose_cpus(world_t *world, variant_t variant)
{
	bool specialized = world_random(world, 2);
	bool hidden = variant.smt && world_random(world, 2);
	sres_hardware_t hardware;
	int cpus, cores;

	machine_read(&hardware);
	cpus = sres_bitset_count(&hardware.cpus) + !!variant.offline_cpu;
	cores = variant.smt ? (cpus / 2) : cpus;
	for (int cpu = 0; cpu < (hidden ? cores : cpus); cpu++)
		if (!specialized || (cpu % cores != cores - 1))
			sres_bitset_add(&world->cpus, cpu);
	sres_hardware_free(&hardware);
}

static void _vary_machine(world_t *world, machine_t machine)
{
	char *io_ways = _random_ways(world, 1 + (int) world_random(world, 2));
	variant_t variant = { .io_ways = io_ways };

	variant.smt = world_random(world, 2);
	variant.offline_cpu = (int) world_random(world, 2);
	machine_write_variant(machine, variant);
	_choose_cpus(world, variant);
	free(io_ways);
}

static void _add_foreign_group(world_t *world)
{
	char *ways = _random_ways(world, 1);
	char *schemata = sres_format("L3:1=%s\nL3CODE:1=%s\nL3DATA:1=%s", ways,
				     ways, ways);

	world_add_group("COS1", schemata);
	free(schemata);
	free(ways);
}

/* PLAN_SEEDS in the environment makes it a long run. */
START_TEST(promises_hold_after_every_operation)
{
	const char *wanted = getenv("PLAN_SEEDS");
	uint64_t seeds = DEFAULT_SEEDS;

	ck_assert(!wanted || sres_parse_u64(wanted, 10, &seeds));
	for (uint64_t seed = 0; seed < seeds; seed++) {
		world_t world = {
			.random = (seed * MACHINE_COUNT) + _i,
			.mishaps = (seed % 3) ? 8 : 0,
			.core_rate = (seed % 5) ? UINT64_C(15000000000) : 0,
		};

		fprintf(stderr, "machine %d, seed %d\n", _i, (int) seed);
		if (seed < 2)
			machine_write(_i);
		else
			_vary_machine(&world, _i);
		/* An administrator may have narrowed the root. */
		world_add_group("", (seed % 4 == 1) ? "L3:1=7fc\nMB:1=80" : "");
		if (seed % 2)
			_add_foreign_group(&world);
		world_begin(&world);
		ck_assert_int_gt(world_play(&world, MOVES), MOVES / 10);
		world_finish(&world);
		ck_assert_int_gt(world.operations, 0);
		tree_remove();
	}
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, promises_hold_after_every_operation, 0,
			    MACHINE_COUNT);
}
