/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner keeps its promises through random starts, ends and refusals. */

#include <stdio.h>

#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"
#include "testsuite/unit/world.h"

#define DEFAULT_SEEDS 4
#define MOVES 300

/* PLAN_SEEDS in the environment makes it a long run. */
START_TEST(promises_hold_after_every_operation)
{
	const char *wanted = getenv("PLAN_SEEDS");
	uint64_t seeds = DEFAULT_SEEDS;

	ck_assert(!wanted || sres_parse_u64(wanted, 10, &seeds));
	for (uint64_t seed = 0; seed < seeds; seed++) {
		world_t world = {
			.root = tree_root(),
			.random = (seed * MACHINE_COUNT) + _i,
			.mishaps = (seed % 3) ? 8 : 0,
		};

		fprintf(stderr, "machine %d, seed %d\n", _i, (int) seed);
		machine_write(_i);
		/* An administrator may have narrowed the root. */
		world_add_group(world.root, "",
				(seed % 4 == 1) ? "L3:1=7fc\nMB:1=80" : "");
		if (seed % 2)
			world_add_group(world.root, "COS1", "L3:1=f0");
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
