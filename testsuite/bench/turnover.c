/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plans jobs that come and go on a full node, and counts refusals and moves. */

/*
 *	turnover JOBS PERCENT
 *
 * Each of two sockets has 32 cores and 12 ways, two of them for I/O. Jobs have
 * 4, 8 or 16 cores, and so many percent ask for private_cache=fair,strict. Each
 * takes the lowest free cores, after jobs chosen at random have made room. Each
 * line of output is a name and a count.
 */

#include <err.h>
#include <stdio.h>

#include "testsuite/bench/node.h"

#define SOCKET_CORES 32
#define CORES (2 * SOCKET_CORES)

static sres_hardware_t hardware;
static sres_state_t state;
static const sres_settings_t settings = {
	.node = "node",
	.max_private_cache = { SRES_UNIT_FAIR, 0 },
	.min_shared_cache = { SRES_UNIT_WAYS, 2 },
};

static uint32_t owners[CORES]; /* the job on each core, or 0 */
static SRES_VEC(uint32_t) running;

static struct {
	int asked;
	int lacked_ways;
	int lacked_other;
	int ended; /* jobs that had reserved; the rest is about these */
	int moved;
	int moves;
	int most_moves;
} counts;

static unsigned int _random(unsigned int below)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return (unsigned int) nrand48(seed) % below;
}

static void _apply(void)
{
	sres_ops_t ops = { 0 };

	sres_plan_operations(&state, &ops);
	node_apply(&state, &ops);
	sres_ops_free(&ops);
}

static void _count_moves(const sres_job_t *job)
{
	int moves = 0;

	sres_vec_for_each (claim, &job->claims)
		moves += (int) claim->moves.count;
	counts.ended++;
	counts.moved += (moves > 0);
	counts.moves += moves;
	counts.most_moves = SRES_MAX(counts.most_moves, moves);
}

/* Returns how many cores the job had. */
static int _end(uint32_t job_id)
{
	sres_job_t *job = sres_state_job(&state, settings.node, job_id);
	sres_names_t changed = { 0 };
	int cores = 0;

	for (int core = 0; core < CORES; core++) {
		if (owners[core] == job_id) {
			owners[core] = 0;
			cores++;
		}
	}
	if (!job)
		return cores;
	sres_state_remove_job(&state, job);
	for (_apply(); sres_plan_must_slide(&state); _apply())
		sres_plan_slide(&state, 0, &changed);
	sres_names_free(&changed);
	return cores;
}

/* Returns whether it got all that it asked for. */
static bool _reserve(uint32_t job_id)
{
	sres_request_t request = {
		.settings = &settings,
		.job_id = job_id,
		.step = "0",
		.confined = true,
		.job_limits.private_cache = { SRES_UNIT_FAIR, 0 },
	};
	sres_grant_t grant = { 0 };
	bool met, for_ways = false;

	for (int core = 0; core < CORES; core++)
		if (owners[core] == job_id)
			sres_bitset_add(&request.job_cpus, core);
	request.step_cpus = request.job_cpus;
	sres_plan_add_step(&state, &request, &grant);
	sres_vec_for_each (reason, &grant.messages)
		for_ways |= (reason->cause != SRES_CAUSE_NO_CONTROL_GROUP);
	if ((met = !grant.messages.count))
		_apply();
	counts.asked++;
	counts.lacked_ways += for_ways;
	counts.lacked_other += !met && !for_ways;
	sres_grant_free(&grant);
	sres_bitset_free(&request.job_cpus);
	return met;
}

static void _start(uint32_t job_id, bool reserves)
{
	static int free_cores = CORES;
	int cores = 4 << _random(3);

	while (free_cores < cores) {
		size_t index = _random(running.count);
		const sres_job_t *job = sres_state_job(&state, settings.node,
						       running.at[index]);

		if (job)
			_count_moves(job);
		free_cores += _end(running.at[index]);
		sres_vec_remove(&running, index);
	}
	for (int core = 0, left = cores; left; core++) {
		if (!owners[core]) {
			owners[core] = job_id;
			left--;
		}
	}
	if (reserves && !_reserve(job_id)) {
		_end(job_id);
		return;
	}
	free_cores -= cores;
	*sres_vec_push(&running) = job_id;
}

int main(int argc, char **argv)
{
	uint64_t jobs, percent;

	if ((argc != 3) || !sres_parse_u64(argv[1], 10, &jobs) ||
	    (jobs > INT32_MAX) || !sres_parse_u64(argv[2], 10, &percent))
		errx(2, "usage: turnover JOBS PERCENT");
	node_add_resource(&hardware,
			  (sres_resource_t) { .name = "L3",
					      .level = 3,
					      .full_mask = 0xfff,
					      .io_mask = 0xc00,
					      .min_ways = 1 },
			  2, SOCKET_CORES);
	node_finish(&hardware);
	node_begin(&state, &hardware);
	for (uint32_t job_id = 1; job_id <= jobs; job_id++)
		_start(job_id, _random(100) < percent);

	printf("asked %d\nlacked_ways %d\nlacked_other %d\n", counts.asked,
	       counts.lacked_ways, counts.lacked_other);
	printf("ended %d\nmoved %d\nmoves %d\nmost_moves %d\n", counts.ended,
	       counts.moved, counts.moves, counts.most_moves);
	sres_state_free(&state);
	return 0;
}
