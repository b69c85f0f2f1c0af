/* SPDX-License-Identifier: GPL-2.0-or-later */
/* replay SEEDS MOVES: the planner's random scenarios, on the real kernel. */

#include <stdio.h>

#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/node/resctrl_info.h"
#include "testsuite/unit/world.h"

static void _read(world_t *world)
{
	sres_groups_t groups = { 0 };
	sres_error_t err;

	if (sres_fs_read_groups("", world->hardware, &groups, &err))
		world_fail("%s", err.text);
	/* Refusals that the scenario has made up last until it forgets them. */
	sres_vec_for_each (group, &groups) {
		const sres_group_t *former =
			sres_groups_find(&world->state.groups, group->name);

		group->refused = former && former->refused;
	}
	sres_groups_free(&world->state.groups);
	world->state.groups = groups;
}

static void _perform(world_t *world, const sres_op_t *op)
{
	sres_error_t err;
	int rc;

	if (op->kind == SRES_OP_CREATE)
		rc = sres_fs_create(op->group, NULL, &err);
	else if (op->kind == SRES_OP_REMOVE)
		rc = sres_fs_remove(op->group, NULL, &err);
	else
		rc = sres_fs_write(world->hardware, op->group, op->values,
				   &err);
	if (rc)
		world_fail("%s", err.text);
}

/* A freed RMID stays in limbo for a while, which a scenario would outrun. */
static void _monitor(world_t *world, const char *control, const char *name,
		     bool make)
{
	(void) name;
	if (make && !sres_groups_find(&world->state.groups, control))
		world_fail("there is no group '%s'", control);
}

int main(int argc, char **argv)
{
	static const kernel_t kernel = { _read, _perform, _monitor };
	sres_hardware_t hardware;
	int started = 0, operations = 0;
	uint64_t seeds, moves;
	sres_error_t err;

	if ((argc != 3) || !sres_parse_u64(argv[1], 10, &seeds) ||
	    !sres_parse_u64(argv[2], 10, &moves))
		world_fail("usage: replay SEEDS MOVES");
	if (sres_hardware_read("", &hardware, &err))
		world_fail("%s", err.text);
	for (uint64_t seed = 0; seed < seeds; seed++) {
		world_t world = {
			.kernel = &kernel,
			.hardware = &hardware,
			.random = seed,
			.mishaps = (seed % 2) ? 8 : 0,
		};

		world_begin(&world);
		started += world_play(&world, (int) moves);
		world_finish(&world);
		operations += world.operations;
	}
	sres_hardware_free(&hardware);
	printf("%d steps, %d operations\n", started, operations);
	return 0;
}
