/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a long period of accounting, one short window at a time. */

#include "src/sresctrl/accounting/windows.h"

#include <inttypes.h>

#include "src/sresctrl/common/terminal.h"

/* slurmdbd and sacct hold a whole answer in memory, so each is kept small. */
#define STEPS_PER_WINDOW 10000
#define FIRST_WINDOW 600
#define LONGEST_WINDOW (6 * 3600)

/* With these, sacct selects by the time at which a job ended. */
#define ENDED "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO"

typedef struct {
	sres_acct_visit_t visit;
	void *context;
	uint64_t first; /* second of the window */
	uint64_t last;
	uint64_t steps;
} window_t;

static void _visit_if_inside(void *context, sres_acct_job_t *job)
{
	window_t *window = context;

	if ((job->end < window->first) || (job->end > window->last))
		return;
	window->steps += job->steps.count;
	window->visit(window->context, job);
}

extern int sres_sacct_ended(time_t since, time_t until, sres_acct_visit_t visit,
			    void *context, sres_error_t *err)
{
	window_t window = { visit, context, .first = since };
	uint64_t end = SRES_MIN(until, time(NULL));
	uint64_t length = FIRST_WINDOW, steps = 0;
	int rc = 0;

	for (; !rc && (window.first <= end); window.first = window.last + 1) {
		char *options;

		sres_progress("Reading accounting: %" PRIu64 "%%, %" PRIu64
			      " steps",
			      100 * (window.first - since) / (end - since + 1),
			      steps);
		window.last = SRES_MIN(window.first + length - 1, end);
		window.steps = 0;
		options = sres_format("--allusers --duplicates --state=" ENDED
				      " --starttime=uts%" PRIu64
				      " --endtime=uts%" PRIu64,
				      window.first, window.last + 1);
		rc = sres_sacct(options, _visit_if_inside, &window, err);
		free(options);
		steps += window.steps;
		length = length * STEPS_PER_WINDOW /
			 SRES_MAX(window.steps, STEPS_PER_WINDOW / 2);
		length = SRES_MIN(SRES_MAX(length, 1), LONGEST_WINDOW);
	}
	sres_progress_end();
	return rc;
}
