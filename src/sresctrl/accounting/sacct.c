/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs and their steps, as Slurm's accounting has them. */

#include "src/sresctrl/accounting/accounting.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include <slurm/slurm_errno.h>

#include "src/sresctrl/child.h"

#define USAGE_FIELDS(direction) \
	",TRESUsage" direction "Tot,TRESUsage" direction \
	"Min,TRESUsage" direction "MinNode" \
	",TRESUsage" direction "Max,TRESUsage" direction "MaxNode"
#define SACCT_FORMAT \
	"JobID,JobIDRaw,NodeList,NNodes,Submit,Start,End,ElapsedRaw,State," \
	"AllocCPUS,AllocTRES,JobName,User,UID,Account,Partition,QOS" USAGE_FIELDS( \
		"In") USAGE_FIELDS("Out")

/* How many jobs one sstat is asked for, since an argument holds 128 KiB. */
#define SSTAT_JOBS 10000

/*
 * A job's next run is submitted within so many seconds of its last one's end:
 * Slurm's default MinJobAge, or for a requeued job, the time to clean up.
 */
#define SAME_JOB_GAP 300
#define REQUEUE_GAP 86400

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
	SUBMIT,
	START,
	END,
	ELAPSED,
	STATE,
	CPUS,
	ALLOCATED,
	NAME,
	USER,
	UID,
	ACCOUNT,
	PARTITION,
	QOS,
	USAGE
};
#define FIELD_COUNT (USAGE + (2 * USAGE_COUNT))

static const struct {
	const char *tres;
	size_t out; /* 1 if it is in TRESUsageOut */
} sources[SRES_ACCT_FIGURES] = {
	[SRES_ACCT_BYTES] = { "ic/membw", 0 },
	[SRES_ACCT_REMOTE_BYTES] = { "ic/membw", 1 },
	[SRES_ACCT_BESIDE_BYTES] = { "ic/neighbors", 0 },
	[SRES_ACCT_CACHE_BYTES] = { "ic/llc", 0 },
	[SRES_ACCT_THROTTLED_MS] = { "ic/llc", 1 },
	[SRES_ACCT_JUDGED_MS] = { "ic/crowded", 1 },
	[SRES_ACCT_SATURATED_MS] = { "ic/saturated", 0 },
	[SRES_ACCT_CROWDED_MS] = { "ic/crowded", 0 },
	[SRES_ACCT_NEIGHBOR_BYTES] = { "ic/saturated", 1 },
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

static uint64_t _tres_number(const char *list, const char *tres,
			     uint64_t otherwise)
{
	char *text = _tres_text(list, tres);
	uint64_t number = _number(text, otherwise);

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
		/* "CANCELLED by 1000" */
		.state = sres_strndup(fields[STATE],
				      strcspn(fields[STATE], " ")),
		.nodes = _number(fields[NODES], 0),
		.start = start,
		.seconds = _number(fields[ELAPSED], 0),
		.running = start && !_number(fields[END], 0),
	};
}

/* Slurm's sum wraps at 2^64. The least and the most tell by how much. */
static void _unwrap(sres_spread_t *spread, sres_sum_t nodes)
{
	const sres_sum_t wrap = 0x1p64L;

	while ((spread->total < spread->most + ((nodes - 1) * spread->least)) &&
	       (spread->total + wrap <= nodes * spread->most))
		spread->total += wrap;
}

/* usage has the USAGE_FIELDS of both directions. */
static void _read_figures(sres_acct_step_t *step, char *const *usage)
{
	for (int i = 0; i < SRES_ACCT_FIGURES; i++) {
		char *const *lists = usage + (sources[i].out * USAGE_COUNT);
		sres_spread_t *spread = &step->figures[i];
		const char *tres = sources[i].tres;
		uint64_t total = _tres_number(lists[TOTAL], tres, SRES_UNKNOWN);

		if (spread->known || (total == SRES_UNKNOWN))
			continue;
		spread->known = true;
		spread->total = total;
		spread->most = _tres_number(lists[MOST], tres, 0);
		spread->most_node = _tres_text(lists[MOST_NODE], tres);

		/* The least of sstat is a task's, which bounds no node. */
		if (step->run.running)
			continue;
		spread->least = _tres_number(lists[LEAST], tres, 0);
		spread->least_node = _tres_text(lists[LEAST_NODE], tres);
		_unwrap(spread, step->run.nodes);
	}
}

static void _add_step(sres_acct_job_t *job, char *const *fields)
{
	sres_acct_step_t *step = sres_vec_push(&job->steps);

	step->run = _read_run(fields);
	step->joules = _tres_number(fields[USAGE + TOTAL], "energy", 0);
	_read_figures(step, fields + USAGE);
}

static sres_acct_job_t _read_job(char *const *fields)
{
	return (sres_acct_job_t) {
		.run = _read_run(fields),
		.number = strtoull(fields[RAW_ID], NULL, 10),
		.name = sres_strdup(fields[NAME]),
		.user = sres_strdup(fields[USER]),
		.uid = _number(fields[UID], UINT32_MAX),
		.account = sres_strdup(fields[ACCOUNT]),
		.partition = sres_strdup(fields[PARTITION]),
		.qos = sres_strdup(fields[QOS]),
		.submit = _number(fields[SUBMIT], 0),
		.end = _number(fields[END], 0),
		.cpus = _number(fields[CPUS], 0),

		.mem_bw = _tres_number(fields[ALLOCATED], "gres/mem_bw", 0),

	};
}

static void _free_run(sres_acct_run_t *run)
{
	free(run->id);
	free(run->raw_id);
	free(run->node_list);
	free(run->state);
}

static void _free_job(sres_acct_job_t *job)
{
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
	free(job->qos);
	*job = (sres_acct_job_t) { 0 };
}

extern void sres_acct_keep(void *context, sres_acct_job_t *job)
{
	*sres_vec_push((sres_acct_jobs_t *) context) = *job;
	*job = (sres_acct_job_t) { 0 };
}

extern void sres_acct_jobs_free(sres_acct_jobs_t *jobs)
{
	sres_vec_for_each (job, jobs)
		_free_job(job);
	sres_vec_free(jobs);
}

/* shrunk has the numbers and times of the earlier runs that a resize ended. */
static void _note_resize(sres_acct_job_t *job, sres_acct_jobs_t *shrunk)
{
	sres_vec_for_each (earlier, shrunk) {
		if ((earlier->number != job->number) ||
		    ((earlier->end != job->run.start) &&
		     (earlier->end != job->submit)))
			continue;

		/* Slurm 22.05 gives each size the start of the first. */
		if (job->run.start && (job->run.start < earlier->end)) {
			job->run.seconds -=
				SRES_MIN(job->run.seconds,
					 earlier->end - job->run.start);
			job->run.start = earlier->end;
		}
		job->resized = true;
		job->earlier_seconds = earlier->earlier_seconds;
	}
	if (!sres_equal(job->run.state, "RESIZING"))
		return;
	job->resized = true;
	*sres_vec_push(shrunk) = (sres_acct_job_t) {
		.number = job->number,
		.end = job->end,
		.earlier_seconds = job->earlier_seconds + job->run.seconds,
	};
}

extern int sres_acct_read_filters(const sres_args_t *args,
				  sres_names_t *filters)
{
	static const char *const names[] = { "clusters", "user", "accounts",
					     "partition", "qos" };
	const char *cluster = sres_flag(args, "clusters");

	if (cluster && (strchr(cluster, ',') || !strcasecmp(cluster, "all") ||
			sres_equal(cluster, "-1")))
		return sres_usage_error(args, "--clusters takes one cluster");
	for (size_t i = 0; i < SRES_COUNT(names); i++) {
		const char *value = sres_flag(args, names[i]);

		if (value && !*value)
			return sres_usage_error(args, "--%s needs a value",
						names[i]);
		if (value)
			*sres_vec_push(filters) =
				sres_format("--%s=%s", names[i], value);
	}
	if (!sres_flag(args, "user"))
		sres_names_add(filters, "--allusers");
	return SRES_EXIT_OK;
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

static int _start_sacct(reader_t *reader, const sres_names_t *filters,
			const char *options, sres_error_t *err)
{
	char *line = sres_format(
		"sacct --noheader --parsable --noconvert --local --duplicates --delimiter=%s --format=" SACCT_FORMAT
		" %s",
		reader->delimiter, options);
	sres_names_t words = { 0 };
	int rc;

	sres_names_split(&words, line, " ");
	sres_vec_for_each (filter, filters)
		sres_names_add(&words, *filter);
	setenv("SLURM_TIME_FORMAT", "%s", 1);
	rc = sres_child_start(&reader->child, &words, SRES_CHILD_KEEP_STDERR,
			      err);
	sres_names_free(&words);
	free(line);
	return rc;
}

extern int sres_sacct(const sres_names_t *filters, const char *options,
		      sres_acct_visit_t visit, void *context, sres_error_t *err)
{
	char delimiter[20];
	reader_t reader = { .delimiter = delimiter };
	sres_acct_jobs_t shrunk = { 0 };
	uint64_t random;
	bool more;

	/* sacct does not quote, so the delimiter must be in nobody's name. */
	if (getrandom(&random, sizeof(random), 0) < 0)
		return sres_fail_errno(err, "cannot get a random number");
	snprintf(delimiter, sizeof(delimiter), "<%" PRIx64 ">", random);
	if (_start_sacct(&reader, filters, options, err))
		return -1;
	for (more = _next_row(&reader, FIELD_COUNT); more;) {
		sres_acct_job_t job = _read_job(reader.fields);

		while ((more = _next_row(&reader, FIELD_COUNT)) &&
		       strchr(reader.fields[RAW_ID], '.'))
			_add_step(&job, reader.fields);
		_note_resize(&job, &shrunk);
		visit(context, &job);
		_free_job(&job);
	}
	sres_vec_free(&shrunk);
	free(reader.row);
	return _wait_for_sacct(&reader.child, err);
}

static int _by_number(const void *first, const void *second)
{
	const sres_acct_job_t *a = first, *b = second;

	return (a->number > b->number) - (a->number < b->number);
}

/* The run that has not ended is the last of its job. */
static int _by_number_and_end(const void *first, const void *second)
{
	const sres_acct_job_t *a = first, *b = second;
	uint64_t a_end = a->end ? a->end : UINT64_MAX;
	uint64_t b_end = b->end ? b->end : UINT64_MAX;

	if (a->number != b->number)
		return _by_number(a, b);
	return (a_end > b_end) - (a_end < b_end);
}

static void _sort(sres_acct_jobs_t *jobs)
{
	if (jobs->count)
		qsort(jobs->at, jobs->count, sizeof(*jobs->at),
		      _by_number_and_end);
}

typedef struct {
	sres_acct_jobs_t *jobs;
	/* A run that was submitted later than this is another job's. */
	uint64_t held_until;
} holder_t;

/* sacct lists runs as they were submitted, whichever job had the number. */
static void _keep_latest_holder(void *context, sres_acct_job_t *job)
{
	holder_t *holder = context;
	bool requeued = strstr("REQUEUED PREEMPTED NODE_FAIL", job->run.state);
	uint64_t until = SRES_MAX(job->end, job->submit) +
			 (requeued ? REQUEUE_GAP : SAME_JOB_GAP);

	if (holder->jobs->count && ((job->submit > holder->held_until) ||
				    (job->uid != holder->jobs->at->uid)))
		sres_acct_jobs_free(holder->jobs);
	holder->held_until = SRES_MAX(holder->held_until, until);
	sres_acct_keep(holder->jobs, job);
}

extern int sres_sacct_job(const sres_names_t *filters, const char *id,
			  sres_acct_jobs_t *jobs, sres_error_t *err)
{
	char *options = sres_format("--jobs=%s", id);
	holder_t holder = { .jobs = jobs };
	int rc =
		sres_sacct(filters, options, _keep_latest_holder, &holder, err);

	free(options);
	_sort(jobs);
	if (!rc && !jobs->count)
		return sres_fail(err, ENOENT,
				 "accounting knows no job %s that you may see",
				 id);
	return rc;
}

/* A row of sstat has the step's id, and then the USAGE_FIELDS. */
static void _set_live(sres_acct_jobs_t *jobs, char *const *fields)
{
	sres_acct_job_t key = { .number = strtoull(fields[0], NULL, 10) };
	sres_acct_job_t *job =
		bsearch(&key, jobs->at, jobs->count, sizeof(key), _by_number);

	if (!job)
		return;
	while (!sres_acct_is_last_run(jobs, job))
		job++;
	sres_vec_for_each (step, &job->steps)
		if (step->run.running &&
		    sres_equal(step->run.raw_id, fields[0]))
			_read_figures(step, fields + 1);
}

static void _run_sstat(sres_acct_jobs_t *jobs, sres_names_t *numbers)
{
	char *list = sres_names_join(numbers, ",");
	reader_t reader = { .delimiter = "|" };

	if (!sres_child_start_line(
		    &reader.child,
		    sres_format(
			    "sstat --noheader --parsable --noconvert --allsteps --jobs=%s --format=JobID" USAGE_FIELDS(
				    "In") USAGE_FIELDS("Out"),
			    list),
		    SRES_CHILD_KEEP_STDERR, NULL)) {
		while (_next_row(&reader, 1 + (2 * USAGE_COUNT)))
			_set_live(jobs, reader.fields);
		sres_child_wait(&reader.child);
	}
	free(reader.row);
	free(reader.child.messages);
	free(list);
	sres_names_free(numbers);
}

extern void sres_sstat(sres_acct_jobs_t *jobs)
{
	sres_names_t numbers = { 0 };

	_sort(jobs);
	sres_vec_for_each (job, jobs) {
		/* For anybody else, slurmd would refuse and log an error. */
		if (job->run.running && (!geteuid() || (geteuid() == job->uid)))
			sres_names_add(&numbers, job->run.raw_id);
		if (numbers.count == SSTAT_JOBS)
			_run_sstat(jobs, &numbers);
	}
	if (numbers.count)
		_run_sstat(jobs, &numbers);
}
