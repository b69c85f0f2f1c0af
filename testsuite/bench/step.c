/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a command as a step, through the same calls as slurmstepd. */

#include <err.h>

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/state/step.h"
#include "testsuite/bench/child.h"

/*
 *	step publish			does what slurmd does for the others
 *	step bare COMMAND...		without those calls
 *	step WAYS COMMAND...		in a job of its own, with max_cache=WAYS
 *					for the step, or with 0 unlimited
 *	step join COMMAND...		joins the job of the next form
 *	step jobs|steps COUNT COMMAND...
 *
 * The last form admits a job with a ceiling, and runs the command beside so
 * many live steps, each in a job of its own or all in that one. They have
 * ceilings of one to three ways, or none.
 */

#define NODE "bench"
#define ADMITTED_JOB 10000000 /* above any process id */
#define JOB_WAYS 5

static sres_step_t own;

static void _check(const sres_notices_t *notices)
{
	sres_vec_for_each (notice, notices)
		if (notice->level >= SRES_NOTICE_WARNING)
			errx(1, "%s", notice->text);
}

static int _publish(void)
{
	sres_published_t node = { .settings.node = NODE };
	sres_error_t error;

	if (sres_hardware_read(&node.hardware, &error) ||
	    sres_ledger_write(&sres_published_records, NODE, &node, NULL,
			      &error))
		errx(1, "%s", error.text);
	sres_hardware_free(&node.hardware);
	return sres_recover(&node.settings, true);
}

static void _begin(sres_step_t *step, uint32_t job_id, const char *name,
		   uint64_t ways)
{
	sres_request_t request = {
		.idle = sres_equal(name, SRES_STEP_EXTERN),
		.confined = true,
		.report = true,
	};

	sres_step_prepare(step, NODE, job_id, name);
	if (!step->published)
		errx(1, "run \"step publish\" first");
	sres_bitset_add(&request.job_cpus, (int) (job_id % 8));
	request.step_cpus = request.job_cpus;
	if (job_id == ADMITTED_JOB)
		request.job_limits.max_cache =
			(sres_amount_t) { SRES_UNIT_WAYS, JOB_WAYS };
	if (ways)
		request.step_limits.max_cache =
			(sres_amount_t) { SRES_UNIT_WAYS, ways };
	sres_step_begin(step, &request);
	_check(&step->grant.notices);
	sres_bitset_free(&request.job_cpus);
}

static void _attach(pid_t pid)
{
	sres_error_t error;

	if (sres_step_attach(&own, pid, false, &error))
		errx(1, "%s", error.text);
}

static int _run_in_crowd(bool one_job, uint64_t count, char **command)
{
	sres_step_t *steps = sres_alloc(count, sizeof(*steps));
	int status;

	_begin(&own, ADMITTED_JOB, SRES_STEP_EXTERN, 0);
	for (uint64_t i = 0; i < count; i++) {
		char *name = sres_format("%d", (int) i);

		_begin(&steps[i], ADMITTED_JOB + (one_job ? 0 : (1 + i)), name,
		       i % 4);
		free(name);
	}
	status = run_child(command, NULL);
	while (count--)
		sres_step_end(&steps[count]);
	sres_step_end(&own);
	free(steps);
	return status;
}

int main(int argc, char **argv)
{
	bool join = (argc > 2) && sres_equal(argv[1], "join");
	uint64_t number = 0;
	int status;

	if ((argc == 2) && sres_equal(argv[1], "publish")) {
		status = _publish();
	} else if ((argc > 2) && sres_equal(argv[1], "bare")) {
		status = run_child(argv + 2, NULL);
	} else if (join ||
		   ((argc > 2) && sres_parse_u64(argv[1], 10, &number))) {
		_begin(&own, join ? ADMITTED_JOB : getpid(), "timed", number);
		if (join && own.planned)
			errx(1, "the step has not joined its job");
		status = run_child(argv + 2, _attach);
		sres_step_end(&own);
	} else if ((argc > 3) &&
		   (sres_equal(argv[1], "jobs") ||
		    sres_equal(argv[1], "steps")) &&
		   sres_parse_u64(argv[2], 10, &number)) {
		status = _run_in_crowd(sres_equal(argv[1], "steps"), number,
				       argv + 3);
	} else {
		errx(2,
		     "usage: step publish | bare|WAYS|join|jobs COUNT|steps COUNT COMMAND...");
	}
	_check(sres_log());
	return status ? 1 : 0;
}
