/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs and their steps, as Slurm's accounting has them. */

#include "src/sresctrl/accounting/accounting.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#include <slurm/slurm_errno.h>

#include "src/sresctrl/child.h"
#include "src/sresctrl/output.h"

#define USAGE_FIELDS(direction) \
	",TRESUsage" direction "Tot,TRESUsage" direction \
	"Min,TRESUsage" direction "MinNode" \
	",TRESUsage" direction "Max,TRESUsage" direction "MaxNode"
#define SACCT_FORMAT \
	"JobID,JobIDRaw,NodeList,NNodes,Start,End,ElapsedRaw,State,AllocCPUS," \
	"JobName,User,UID,Account,Partition" USAGE_FIELDS("In") \
		USAGE_FIELDS("Out")

/* Positions within USAGE_FIELDS, and then within SACCT_FORMAT. */
enum {
	TOTAL,
	LEAST,
	LEAST_NODE,
	MOST,
	MOST_NODE,
	USAGE_COUNT
};
enum {
	ID,
	RAW_ID,
	NODE_LIST,
	NODES,
	START,
	END,
	ELAPSED,
	STATE,
	CPUS,
	NAME,
	USER,
	UID,
	ACCOUNT,
	PARTITION,
	USAGE
};
#define FIELD_COUNT (USAGE + (2 * USAGE_COUNT))

static const struct {
	const char *tres;
	size_t out; /* 1 if it is in TRESUsageOut */
} sources[SRES_ACCT_FIGURES] = {
	[SRES_ACCT_BYTES] = { "ic/membw", 0 },
	[SRES_ACCT_REMOTE_BYTES] = { "ic/membw", 1 },
	[SRES_ACCT_CACHE_BYTES] = { "ic/llc", 0 },
	[SRES_ACCT_NEIGHBOR_BYTES] = { "ic/neighbors", 0 },
	[SRES_ACCT_SATURATED_MS] = { "ic/neighbors", 1 },
	[SRES_ACCT_RX_BYTES] = { "ic/ib", 0 },
	[SRES_ACCT_TX_BYTES] = { "ic/ib", 1 },
};

/* The output of a command, in which the delimiter ends every field. */
typedef struct {
	sres_child_t child;
	const char *delimiter;
	char *row;
	char *fields[FIELD_COUNT];
} reader_t;

static bool _split(reader_t *reader, size_t count)
{
	char *ends[FIELD_COUNT], *next = reader->row;

	for (size_t i = 0; i < count; i++) {
		reader->fields[i] = next;
		if (!(ends[i] = strstr(next, reader->delimiter)))
			return false;
		next = ends[i] + strlen(reader->delimiter);
	}
	for (size_t i = 0; i < count; i++)
		*ends[i] = '\0';
	return true;
}

/* A row has more than one line if a name has a newline in it. */
static bool _next_row(reader_t *reader, size_t count)
{
	bool whole = false;
	char *line = NULL;
	size_t size = 0;

	sres_replace(&reader->row, NULL);
	while (!whole && (getline(&line, &size, reader->child.output) > 0)) {
		sres_append(&reader->row, "%s", line);
		whole = _split(reader, count);
	}
	free(line);
	return whole;
}

/* Copies a value out of a list like "cpu=00:00:01,ic/membw=4096"; or NULL. */
static char *_tres_text(const char *list, const char *tres)
{
	size_t length = strlen(tres);

	for (const char *next = list; next; next = strchr(next, ',')) {
		next += (*next == ',');
		if (!strncasecmp(next, tres, length) && (next[length] == '=')) {
			next += length + 1;
			return sres_strndup(next, strcspn(next, ","));
		}
	}
	return NULL;
}

static uint64_t _number(const char *text, uint64_t otherwise)
{
	uint64_t number;

	return (text && sres_parse_u64(text, 10, &number)) ? number : otherwise;
}

static uint64_t _tres_number(const char *list, const char *tres)
{
	char *text = _tres_text(list, tres);
	uint64_t number = _number(text, SRES_UNKNOWN);

	free(text);
	return number;
}

static sres_acct_run_t _read_run(char *const *fields)
{
	uint64_t start = _number(fields[START], 0);

	return (sres_acct_run_t) {
		.id = sres_strdup(fields[ID]),
		.raw_id = sres_strdup(fields[RAW_ID]),
		.node_list = sres_strdup(fields[NODE_LIST]),
		.nodes = _number(fields[NODES], 0),
		.start = start,
		.seconds = _number(fields[ELAPSED], 0),
		.running = start && !_number(fields[END], 0),
	};
}

static void _add_step(sres_acct_job_t *job, char *const *fields)
{
	sres_acct_step_t *step = sres_vec_push(&job->steps);

	step->run = _read_run(fields);
	for (int i = 0; i < SRES_ACCT_FIGURES; i++) {
		char *const *usage =
			fields + USAGE + (sources[i].out * USAGE_COUNT);
		const char *tres = sources[i].tres;

		step->figures[i] = (sres_spread_t) {
			.total = _tres_number(usage[TOTAL], tres),
			.least = _tres_number(usage[LEAST], tres),
			.most = _tres_number(usage[MOST], tres),
			.least_node = _tres_text(usage[LEAST_NODE], tres),
			.most_node = _tres_text(usage[MOST_NODE], tres),
		};
	}
}

static sres_acct_job_t _read_job(char *const *fields)
{
	return (sres_acct_job_t) {
		.run = _read_run(fields),
		.name = sres_strdup(fields[NAME]),
		.user = sres_strdup(fields[USER]),
		.uid = _number(fields[UID], UINT32_MAX),
		.account = sres_strdup(fields[ACCOUNT]),
		.partition = sres_strdup(fields[PARTITION]),
		/* "CANCELLED by 1000" */
		.state = sres_strndup(fields[STATE],
				      strcspn(fields[STATE], " ")),
		.end = _number(fields[END], 0),
		.cpus = _number(fields[CPUS], 0),
	};
}

static void _free_run(sres_acct_run_t *run)
{
	free(run->id);
	free(run->raw_id);
	free(run->node_list);
}

static void _finish_job(sres_acct_job_t *job, sres_acct_visit_t visit,
			void *context)
{
	if (job->run.id || job->steps.count)
		visit(context, job);
	sres_vec_for_each (step, &job->steps) {
		_free_run(&step->run);
		for (int i = 0; i < SRES_ACCT_FIGURES; i++) {
			free(step->figures[i].least_node);
			free(step->figures[i].most_node);
		}
	}
	sres_vec_free(&job->steps);
	_free_run(&job->run);
	free(job->name);
	free(job->user);
	free(job->account);
	free(job->partition);
	free(job->state);
	*job = (sres_acct_job_t) { 0 };
}

/* Passes on what sacct has said, unless the caller can ask for less instead. */
static int _wait_for_sacct(sres_child_t *sacct, sres_error_t *err)
{
	int status = sres_child_wait(sacct), rc = 0;
	char *messages = sacct->messages;

	if (status && messages &&
	    strstr(messages, slurm_strerror(ESLURM_DB_QUERY_TOO_WIDE))) {
		rc = sres_fail(err, ERANGE,
			       "slurmdbd's MaxQueryTimeRange is too short");
	} else {
		if (messages && *messages)
			fprintf(stderr, "%s\n", messages);
		if (status)
			rc = sres_fail(
				err, EIO,
				"sacct failed; this needs Slurm's accounting database");
	}
	free(messages);
	return rc;
}

extern int sres_sacct(const char *options, sres_acct_visit_t visit,
		      void *context, sres_error_t *err)
{
	char delimiter[20];
	reader_t reader = { .delimiter = delimiter };
	sres_acct_job_t job = { 0 };
	uint64_t random;

	/* sacct does not quote, so the delimiter must be in nobody's name. */
	if (getrandom(&random, sizeof(random), 0) < 0)
		return sres_fail_errno(err, "cannot get a random number");
	snprintf(delimiter, sizeof(delimiter), "<%" PRIx64 ">", random);
	setenv("SLURM_TIME_FORMAT", "%s", 1);
	if (sres_child_start_line(
		    &reader.child,
		    sres_format(
			    "sacct --noheader --parsable --noconvert --delimiter=%s --format=" SACCT_FORMAT
			    " %s",
			    delimiter, options),
		    SRES_CHILD_KEEP_STDERR, err))
		return -1;
	while (_next_row(&reader, FIELD_COUNT)) {
		if (strchr(reader.fields[RAW_ID], '.')) {
			_add_step(&job, reader.fields);
			continue;
		}
		_finish_job(&job, visit, context);
		job = _read_job(reader.fields);
	}
	_finish_job(&job, visit, context);
	free(reader.row);
	return _wait_for_sacct(&reader.child, err);
}

/* sstat gives the least and the most of tasks, which say nothing of nodes. */
static void _set_live(sres_acct_job_t *job, char *const *fields)
{
	const char *name = strchr(fields[0], '.');

	sres_vec_for_each (step, &job->steps) {
		if (!step->run.running ||
		    !sres_equal(strchr(step->run.raw_id, '.'), name))
			continue;
		for (int i = 0; i < SRES_ACCT_FIGURES; i++)
			step->figures[i].total = _tres_number(
				fields[1 + sources[i].out], sources[i].tres);
	}
}

extern void sres_sstat(sres_acct_job_t *job)
{
	reader_t reader = { .delimiter = "|" };

	if (sres_child_start_line(
		    &reader.child,
		    sres_format(
			    "sstat --noheader --parsable --noconvert --allsteps --format=JobID,TRESUsageInTot,TRESUsageOutTot --jobs=%s",
			    job->run.raw_id),
		    SRES_CHILD_KEEP_STDERR, NULL))
		return;
	while (_next_row(&reader, 3))
		_set_live(job, reader.fields);
	free(reader.row);
	sres_child_wait(&reader.child);
	free(reader.child.messages);
}

/* Reading a long period of accounting, one short window at a time. */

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
	sres_acct_visit_t visit;
	void *context;
	uint64_t steps; /* that were visited */

	uint64_t first; /* second of the window */
	uint64_t last;
	SRES_VEC(listed_t) jobs; /* that ended in it */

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

static uint64_t _job_number(const sres_acct_job_t *job)
{
	return job->run.raw_id ? strtoull(job->run.raw_id, NULL, 10) : 0;
}

static bool _ended_in_window(const search_t *search, const sres_acct_job_t *job)
{
	return job->run.start && (job->end >= search->first) &&
	       (job->end <= search->last);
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
	if (!_ended_in_window(search, job))
		return;

	/* One task has the number of its array, which would select them all. */
	has_arrays_number =
		strchr(job->run.id, '_') &&
		(strtoull(job->run.id, NULL, 10) == _job_number(job));
	*sres_vec_push(&search->jobs) = (listed_t) {
		.number = _job_number(job),
		.start = job->run.start,
		.selector = sres_strdup(has_arrays_number ? job->run.id :
							    job->run.raw_id),
	};
}

static int _list_window(search_t *search, sres_error_t *err)
{
	char *options = sres_format(
		"--allusers --duplicates --allocations --state=" ENDED
		" --starttime=uts%" PRIu64 " --endtime=uts%" PRIu64,
		search->first, search->last + 1);
	int rc;

	search->rows = 0;
	rc = sres_sacct(options, _list_job, search, err);
	free(options);
	if (search->jobs.count)
		qsort(search->jobs.at, search->jobs.count, sizeof(listed_t),
		      _by_number);
	return rc;
}

/* An id also selects the job's other runs, and its other components. */
static void _visit_if_listed(void *context, sres_acct_job_t *job)
{
	listed_t key = { .number = _job_number(job) };
	search_t *search = context;

	search->rows += 1 + job->steps.count;
	if (!_ended_in_window(search, job) ||
	    !bsearch(&key, search->batch, search->batch_count, sizeof(key),
		     _by_number))
		return;
	search->steps += job->steps.count;
	search->visit(search->context, job);
}

/* The times leave out most other runs of a job that scrontab repeats. */
static int _fetch_batch(search_t *search, sres_error_t *err)
{
	uint64_t start = search->first;
	char *options = NULL;
	int rc;

	for (size_t i = 0; i < search->batch_count; i++) {
		start = SRES_MIN(start, search->batch[i].start);
		sres_append(&options, "%s%s",
			    i ? "," : "--jobs=", search->batch[i].selector);
	}
	sres_append(&options,
		    " --allusers --duplicates --starttime=uts%" PRIu64
		    " --endtime=uts%" PRIu64,
		    SRES_MAX(start, EARLIEST + MARGIN) - MARGIN,
		    search->last + MARGIN);
	search->rows = 0;
	rc = sres_sacct(options, _visit_if_listed, search, err);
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

extern int sres_sacct_ended(time_t since, time_t until, sres_acct_visit_t visit,
			    void *context, sres_error_t *err)
{
	search_t search = { visit, context, .first = SRES_MAX(since, EARLIEST),
			    .batch_limit = FIRST_BATCH };
	uint64_t length = FIRST_WINDOW, longest = LONGEST_WINDOW;
	uint64_t begin = search.first, end = SRES_MIN(until, time(NULL));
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
