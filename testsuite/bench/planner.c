/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times the planner on a large node, at several numbers of claims. */

/*
 *	planner CLAIMS...
 *
 * The node has 24 L3 domains of 16 CPUs, as a two-socket EPYC does. Its jobs
 * have one CPU each, and by turns a class with conditional ceilings, a ceiling
 * of their own, a private way, or the class that the condition is about. One
 * plan admits one more job and works out the operations. Each line of output is
 * a number of claims, and the microseconds of CPU time that a plan took.
 */

#include <err.h>
#include <stdio.h>
#include <time.h>

#include "testsuite/bench/node.h"

#define DOMAINS 24
#define DOMAIN_CPUS 16
#define CPUS (DOMAINS * DOMAIN_CPUS)
#define ROUNDS 200

enum {
	BACKGROUND,
	GPU,
	CEILING,
	PRIVATE,
	KINDS
};

static sres_hardware_t hardware;
static sres_settings_t settings = {
	.node = "node",
	.max_private_cache = { SRES_UNIT_WAYS, 2 },
	.min_shared_cache = { SRES_UNIT_WAYS, 4 },
};

static void _describe_node(void)
{
	sres_class_t *class = sres_vec_push(&settings.classes);

	class->name = "background";
	class->limits.max_cache = (sres_amount_t) { SRES_UNIT_PERCENT, 2500 };
	sres_names_add(&class->only_on_sockets_with, "gpu");
	sres_vec_push(&settings.classes)->name = "gpu";

	node_add_resource(&hardware,
			  (sres_resource_t) { .name = "L3",
					      .level = 3,
					      .full_mask = 0xffff,
					      .sparse = true },
			  DOMAINS, DOMAIN_CPUS);
	node_add_resource(
		&hardware,
		(sres_resource_t) { .name = "MB",
				    .kind = SRES_RESOURCE_BANDWIDTH,
				    .unit = SRES_BANDWIDTH_EIGHTH_GBPS,
				    .max_value = 2048,
				    .granularity = 1 },
		DOMAINS, DOMAIN_CPUS);
	hardware.group_is_budget = true;
	node_finish(&hardware);
}

static void _plan(sres_state_t *state, uint32_t job_id, int kind,
		  sres_ops_t *ops)
{
	sres_request_t request = {
		.settings = &settings,
		.job_id = job_id,
		.step = "0",
		.confined = true,
		.class = (kind <= GPU) ? &settings.classes.at[kind] : NULL,
	};
	sres_grant_t grant = { 0 };

	sres_bitset_add(&request.job_cpus, (int) (job_id * 5 % CPUS));
	request.step_cpus = request.job_cpus;
	if (kind == CEILING)
		request.step_limits.max_cache =
			(sres_amount_t) { SRES_UNIT_WAYS, 2 };
	if (kind == PRIVATE)
		request.step_limits.private_cache =
			(sres_amount_t) { SRES_UNIT_WAYS, 1 };
	sres_plan_add_step(state, &request, &grant);
	sres_vec_for_each (reason, &grant.messages)
		if (reason->level == SRES_NOTICE_ERROR)
			errx(1, "job %u is not admitted", job_id);
	sres_plan_operations(state, ops);
	sres_grant_free(&grant);
	sres_bitset_free(&request.job_cpus);
}

/* A job counts as one claim, though one that asks for limits has two. */
static void _fill(sres_state_t *state, uint32_t claims)
{
	node_begin(state, &hardware);
	for (uint32_t job_id = 0; job_id < claims; job_id++) {
		sres_ops_t ops = { 0 };

		_plan(state, job_id, (int) (job_id % KINDS), &ops);
		node_apply(state, &ops);
		sres_ops_free(&ops);
	}
}

static double _cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return ((double) now.tv_sec * 1e6) + ((double) now.tv_nsec / 1e3);
}

static void _time_plan(sres_state_t *state)
{
	uint32_t claims = state->jobs.count;
	double start = _cpu_microseconds();
	sres_ops_t ops = { 0 };

	_plan(state, claims, PRIVATE, &ops);
	printf("%u %.0f\n", claims, _cpu_microseconds() - start);
	sres_ops_free(&ops);
	sres_plan_sync_job(state, &state->jobs.at[claims],
			   &(sres_names_t) { 0 }, false);
	sres_names_free(&state->former_groups);
}

int main(int argc, char **argv)
{
	SRES_VEC(sres_state_t) states = { 0 };

	_describe_node();
	for (int i = 1; i < argc; i++) {
		uint64_t claims;

		if (!sres_parse_u64(argv[i], 10, &claims) || (claims > 100000))
			errx(2, "usage: planner CLAIMS...");
		_fill(sres_vec_push(&states), claims);
	}
	for (int round = 0; round < ROUNDS; round++)
		sres_vec_for_each (state, &states)
			_time_plan(state);
	sres_vec_for_each (state, &states)
		sres_state_free(state);
	sres_vec_free(&states);
	return 0;
}
