/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where reservations lie, and how they move. */

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/plan/layout.h"
#include "testsuite/unit/world_assert.h"

#define CONFIG "max_private_cache: 100%\n"

static step_t *_reserve(uint32_t job, int ways)
{
	char *option = sres_format("private_cache=%dways,strict", ways);
	step_t *step = START(job, .cpus = "0", .option = option);

	free(option);
	return step;
}

static size_t _moves_of(const step_t *step)
{
	sres_moves_t moves = { 0 };
	size_t count;

	sres_step_read_moves(&step->real, &moves);
	count = moves.count;
	sres_vec_free(&moves);
	return count;
}

START_TEST(a_gap_is_closed_by_the_fewest_moves)
{
	step_t *first, *second, *third, *last;

	begin_world(ICE_LAKE, CONFIG);
	first = _reserve(1, 2);
	second = _reserve(2, 3);
	third = _reserve(3, 1);
	last = _reserve(4, 2);
	assert_group("", "L3:0=f00;");
	world_end(&world, first);
	ck_assert_uint_eq(ways_of(last), 0x3);
	ck_assert_uint_eq(_moves_of(last), 1);
	ck_assert_uint_eq(_moves_of(second) + _moves_of(third), 0);
	assert_group("", "L3:0=fc0;");
	ck_assert_uint_eq(ways_of(_reserve(5, 4)), 0x3c0);
	world_finish(&world);
}
END_TEST

START_TEST(nothing_moves_where_masks_may_have_gaps)
{
	step_t *first, *second;

	begin_world(SMALL_GENOA, CONFIG);
	first = _reserve(1, 4);
	second = _reserve(2, 4);
	world_end(&world, first);
	ck_assert_uint_eq(_moves_of(second), 0);
	assert_group("", "L3:0=f0ff;");
	world_finish(&world);
}
END_TEST

START_TEST(a_move_takes_every_group_of_the_job_along)
{
	static const char job[] = "private_cache=4ways";
	step_t *first, *batch, *step;

	begin_world(ICE_LAKE, CONFIG);
	first = _reserve(1, 1);
	batch = START(2, "batch", "1-2", .job_option = job);
	step = START(2, .cpus = "1-2", .job_option = job,
		     .option = "max_cache=2ways");
	world_end(&world, first);
	ck_assert_uint_eq(ways_of(batch), 0xf);
	ck_assert_uint_eq(ways_of(step), 0x3);
	ck_assert_uint_eq(_moves_of(step), 1);
	world_finish(&world);
}
END_TEST

START_TEST(a_refused_write_leaves_the_move_to_recovery)
{
	step_t *first, *second;

	begin_world(ICE_LAKE, CONFIG);
	first = _reserve(1, 2);
	second = _reserve(2, 3);
	world.refuses_writes = true;
	world_end(&world, first);
	ck_assert_uint_eq(ways_of(second), 0x1c);
	world.refuses_writes = false;
	world_recover(&world);
	ck_assert_uint_eq(ways_of(second), 0x7);
	assert_group("", "L3:0=ff8;");
	world_finish(&world);
}
END_TEST

/* The longest reservation that 12 ways allow, with 2 kept shared. */
static const struct {
	const char *io_ways;
	const char *foreign;
	uint64_t reserved;
} runs[] = {
	{ "c00", NULL, 0x3ff },	      { "003", NULL, 0xffc },
	{ "018", NULL, 0xfe0 },	      { "180", NULL, 0x07f },
	{ "801", NULL, 0x3fe },	      { "c00", "L3:0=003", 0x3fc },
	{ "c00", "L3:0=038", 0x3c0 }, { "000", "L3:0=f00", 0x0ff },
};

START_TEST(the_best_run_is_reservable)
{
	machine_write_variant(ICE_LAKE,
			      (variant_t) { .io_ways = runs[_i].io_ways });
	world = (world_t) { 0 };
	world_add_group("", "");
	if (runs[_i].foreign)
		world_add_group("theirs", runs[_i].foreign);
	world_begin(&world);
	world_configure(&world, CONFIG);
	ck_assert_uint_eq(
		ways_of(START(1, .cpus = "0", .option = "private_cache=100%")),
		runs[_i].reserved);
	world_finish(&world);
}
END_TEST

/* The sizes of reservations from the low end; negative ones are gaps. */
static const struct {
	int sizes[8];
	int moves;
} packings[] = {
	{ { 2, 3, -4 }, 0 },	    { { -1, 1, 1, 1, 1 }, 1 },
	{ { -1, 2, 2, 2 }, 3 },	    { { -3, 4, 1, 2 }, 2 },
	{ { -2, 3, -1, 1, 2 }, 2 }, { { -1, 3, 1, 3 }, 2 },
};

START_TEST(packing_takes_the_fewest_moves)
{
	const sres_reservable_t reservable = { 0xfff, true, 0 };
	uint64_t masks[8], all = 0;
	sres_packing_move_t move;
	int low = 0, moves = 0;
	size_t count = 0;

	for (const int *size = packings[_i].sizes; *size; low += abs(*size++))
		if (*size > 0)
			masks[count++] = sres_ways_lowest(0xfff, *size) << low;
	while ((move = sres_packing_next(&reservable, masks, count)).from) {
		for (size_t i = 0; i < count; i++)
			if (masks[i] == move.from)
				masks[i] = move.to;
			else
				ck_assert(!(masks[i] & move.to));
		ck_assert_int_le(++moves, packings[_i].moves);
	}
	for (size_t i = 0; i < count; i++)
		all |= masks[i];
	ck_assert(!(all & (all + 1)));
	ck_assert_int_eq(moves, packings[_i].moves);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_gap_is_closed_by_the_fewest_moves);
	tcase_add_test(tests, nothing_moves_where_masks_may_have_gaps);
	tcase_add_test(tests, a_move_takes_every_group_of_the_job_along);
	tcase_add_test(tests, a_refused_write_leaves_the_move_to_recovery);
	add_table_test(tests, the_best_run_is_reservable, runs);
	add_table_test(tests, packing_takes_the_fewest_moves, packings);
}
