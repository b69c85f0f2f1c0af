/* SPDX-License-Identifier: GPL-2.0-or-later */
/* replay SEEDS MOVES: the unit tests' random scenarios, on the real kernel. */

#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"
#include "testsuite/unit/world.h"

int main(int argc, char **argv)
{
	char root[] = "/tmp/replay.XXXXXX", *link;
	int started = 0, operations = 0;
	uint64_t seeds, moves;

	if ((argc != 3) || !sres_parse_u64(argv[1], 10, &seeds) ||
	    !sres_parse_u64(argv[2], 10, &moves))
		world_fail("usage: replay SEEDS MOVES");

	/* The real kernel, with a ledger that slurmd does not know. */
	sres_prefix_set(root);
	if (!mkdtemp(root) || symlink("/sys", link = sres_path("/sys")))
		world_fail("cannot make %s", root);
	free(link);

	for (uint64_t seed = 0; seed < seeds; seed++) {
		world_t world = {
			.real_kernel = true,
			.random = seed,
			.mishaps = (seed % 2) ? 8 : 0,
		};

		world_begin(&world);
		started += world_play(&world, (int) moves);
		world_finish(&world);
		operations += world.operations;
	}
	printf("%d steps, %d operations\n", started, operations);
	return 0;
}
