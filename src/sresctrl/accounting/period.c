/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a long period of accounting, one short window at a time. */

#include "src/sresctrl/accounting/accounting.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/*
 * slurmdbd applies a query's period to steps too. So the jobs that ended in a
 * window are first listed without steps, and then fetched by their ids.
 */

/* slurmdbd and sacct hold a whole answer in memory, so each is kept small. */
#define ROWS_PER_ANSWER 10000
#define FIRST_WINDOW 600
#define LONGEST_WINDOW (6 * 3600)
#define FIRST_BATCH 8
#define LARGEST_BATCH 1000

/* How far a step's times may lie outside its job's, in seconds. */
#define MARGIN 3600

/* sacct takes no earlier time. */
#define EARLIEST 1000000

/* With these, sacct selects by the time at which a job ended. */
#define ENDED "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO"

typedef struct {
	uint64_t number;
	uint64_t start;
	char *selector; /* for --jobs */
} listed_t;

typedef struct {
	const sres_acct_period_t *period;
	sres_acct_visit_t visit;
	void *context;
	uint64_t steps; /* that were visited */

	uint64_t first; /* second of the window */
	uint64_t last;
	SRES_VEC(listed_t) jobs; /* that belong to it */

	const listed_t *batch; /* those of them that are being fetched */
	size_t batch_count;
	size_t batch_limit;

	uint64_t rows; /* of the last answer */
} search_t;

static int _by_number(const void *first, const void *second)
{
	const listed_t *a = first, *b = second;

	return (a->number > b->number) - (a->number < b->number);
}

/* A run belongs to one window: that of its end, or else the first it is in. */
static bool _in_window(const search_t *search, const sres_acct_job_t *job)
{
	uint64_t since = search->period->since, when = job->end;

	if (search->period->any_time && (!job->end || (job->end >= since)))
		when = SRES_MAX(job->run.start, since);
	return job->run.start && (when >= search->first) &&
	       (when <= search->last);
}

/* The size that would have filled the last answer, but at most twice this. */
static uint64_t _next_size(uint64_t size, uint64_t rows, uint64_t largest)
{
	size = size * ROWS_PER_ANSWER / SRES_MAX(rows, ROWS_PER_ANSWER / 2);
	return SRES_MIN(SRES_MAX(size, 1), largest);
}

static void _list_job(void *context, sres_acct_job_t *job)
{
	search_t *search = context;
	bool has_arrays_number;

	search->rows++;
	if (!_in_window(search, job))
		return;

	/* One task has the number of its array, which would select them all. */
	has_arrays_number = strchr(job->run.id, '_') &&
			    (strtoull(job->run.id, NULL, 10) == job->number);
	*sres_vec_push(&search->jobs) = (listed_t) {
		.number = job->number,
		.start = job->run.start,
		.selector = sres_strdup(has_arrays_number ? job->run.id :
							    job->run.raw_id),
	};
}

static int _list_window(search_t *search, sres_error_t *err)
{
	char *options =
		sres_format("--allocations --starttime=uts%" PRIu64
			    " --endtime=uts%" PRIu64 "%s",
			    search->first, search->last + 1,
			    search->period->any_time ? "" : " --state=" ENDED);
	int rc;

	search->rows = 0;
	rc = sres_sacct(search->period->filters, options, _list_job, search,
			err);
	free(options);
	if (search->jobs.count)
		qsort(search->jobs.at, search->jobs.count, sizeof(listed_t),
		      _by_number);
	return rc;
}

/* An id also selects the job's other runs, and its other components. */
static void _visit_if_listed(void *context, sres_acct_job_t *job)
{
	listed_t key = { .number = job->number };
	search_t *search = context;

	search->rows += 1 + job->steps.count;
	if (!_in_window(search, job) ||
	    !bsearch(&key, search->batch, search->batch_count, sizeof(key),
		     _by_number))
		return;
	search->steps += job->steps.count;
	search->visit(search->context, job);
}

/* The times leave out most other runs of a job that scrontab repeats. */
static int _fetch_batch(search_t *search, sres_error_t *err)
{
	uint64_t start = search->first, last = search->last;
	char *options = NULL;
	int rc;

	if (search->period->any_time)
		last = search->period->until;
	for (size_t i = 0; i < search->batch_count; i++) {
		start = SRES_MIN(start, search->batch[i].start);
		sres_append(&options, "%s%s",
			    i ? "," : "--jobs=", search->batch[i].selector);
	}
	sres_append(&options,
		    " --starttime=uts%" PRIu64 " --endtime=uts%" PRIu64,
		    SRES_MAX(start, EARLIEST + MARGIN) - MARGIN, last + MARGIN);
	search->rows = 0;
	rc = sres_sacct(search->period->filters, options, _visit_if_listed,
			search, err);
	free(options);
	return rc;
}

static int _fetch_listed(search_t *search, sres_error_t *err)
{
	for (size_t done = 0; done < search->jobs.count;) {
		const listed_t *batch = search->jobs.at + done;
		size_t left = search->jobs.count - done;
		size_t count = SRES_MIN(search->batch_limit, left);

		/* All runs of a job are fetched together, and so only once. */
		while ((count < left) &&
		       (batch[count].number == batch[count - 1].number))
			count++;
		search->batch = batch;
		search->batch_count = count;
		if (_fetch_batch(search, err))
			return -1;
		if ((count >= search->batch_limit) ||
		    (search->rows > ROWS_PER_ANSWER))
			search->batch_limit =
				_next_size(count, search->rows, LARGEST_BATCH);
		done += count;
	}
	return 0;
}

static void _forget_listed(search_t *search)
{
	sres_vec_for_each (job, &search->jobs)
		free(job->selector);
	sres_vec_free(&search->jobs);
}

extern int sres_sacct_period(const sres_acct_period_t *period,
			     sres_acct_visit_t visit, void *context,
			     sres_error_t *err)
{
	search_t search = { period, visit, context,
			    .first = SRES_MAX(period->since, EARLIEST),
			    .batch_limit = FIRST_BATCH };
	uint64_t length = FIRST_WINDOW, longest = LONGEST_WINDOW;
	uint64_t begin = search.first,
		 end = SRES_MIN(period->until, time(NULL));
	int rc = 0;

	while (!rc && (search.first <= end)) {
		sres_progress("Reading accounting: %" PRIu64 "%%, %" PRIu64
			      " steps",
			      100 * (search.first - begin) / (end - begin + 1),
			      search.steps);
		search.last = SRES_MIN(search.first + length - 1, end);
		if (!(rc = _list_window(&search, err))) {
			length = _next_size(length, search.rows, longest);
			rc = _fetch_listed(&search, err);
			search.first = search.last + 1;
		} else if ((err->code == ERANGE) && (length > 1)) {
			longest = length /= 2;
			rc = 0;
		}
		_forget_listed(&search);
	}
	sres_progress_end();
	return rc;
}
