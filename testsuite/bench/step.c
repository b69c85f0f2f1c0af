/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a command as a step, through the same calls as slurmstepd. */

/*
 *	step bare COMMAND...		without those calls
 *	step WAYS COMMAND...		with max_cache=WAYS, or with 0 unlimited
 *	step join COMMAND...		with 4 ways, in the job of "steps"
 *	step jobs|steps COUNT COMMAND...
 *
 * The last form runs the command beside so many live steps, each in a job of
 * its own or all in one. They have ceilings of one to three ways, or none.
 */

#include <string.h>

#include "src/resctrl/runtime/step.h"
#include "testsuite/bench/child.h"

#define CROWD_JOB 10000000 /* above any process id */

static sres_notices_t problems;
static sres_step_t own;

static void _check(const sres_notices_t *notices)
{
	sres_vec_for_each (notice, notices)
		if (notice->level >= SRES_NOTICE_WARNING)
			errx(1, "%s", notice->text);
}

static void _begin(sres_step_t *step, uint32_t job_id, const char *name,
		   uint64_t ways)
{
	static const sres_policy_t policy = { .node = "bench" };
	sres_request_t request = {
		.policy = &policy,
		.job_id = job_id,
		.step = name,
		.confined = true,
		.report = true,
	};

	sres_bitset_add(&request.job_cpus, (int) (job_id % 8));
	request.step_cpus = request.job_cpus;
	if (ways)
		request.step_limits.max_cache =
			(sres_amount_t) { SRES_UNIT_WAYS, ways };
	sres_step_begin(step, &request, 0, &problems);
	_check(&step->grant.notices);
	sres_bitset_free(&request.job_cpus);
}

static void _attach(pid_t pid)
{
	sres_error_t error;

	if (sres_step_attach(&own, pid, false, &problems, &error))
		errx(1, "%s", error.text);
}

static int _run_in_crowd(bool one_job, uint64_t count, char **command)
{
	sres_step_t *steps = sres_alloc(count, sizeof(*steps));
	int status;

	for (uint64_t i = 0; i < count; i++) {
		char *name = sres_format("%d", (int) i);

		_begin(&steps[i], CROWD_JOB + (one_job ? 0 : i), name, i % 4);
		free(name);
	}
	status = run_child(command, NULL);
	while (count--)
		sres_step_end(&steps[count], &problems);
	free(steps);
	return status;
}

int main(int argc, char **argv)
{
	bool join = (argc > 2) && !strcmp(argv[1], "join");
	uint64_t number = 4;
	int status;

	if ((argc > 2) && !strcmp(argv[1], "bare")) {
		status = run_child(argv + 2, NULL);
	} else if (join ||
		   ((argc > 2) && sres_parse_u64(argv[1], 10, &number))) {
		_begin(&own, join ? CROWD_JOB : getpid(), "timed", number);
		status = run_child(argv + 2, _attach);
		sres_step_end(&own, &problems);
	} else if ((argc > 3) &&
		   (sres_equal(argv[1], "jobs") ||
		    sres_equal(argv[1], "steps")) &&
		   sres_parse_u64(argv[2], 10, &number)) {
		status = _run_in_crowd(!strcmp(argv[1], "steps"), number,
				       argv + 3);
	} else {
		errx(2,
		     "usage: step bare|WAYS|join|jobs COUNT|steps COUNT COMMAND...");
	}
	_check(&problems);
	return status ? 1 : 0;
}
