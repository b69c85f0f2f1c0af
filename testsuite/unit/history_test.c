/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the usage log, and of searching it. */

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/usage/log.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/harness.h"

static const char *_path(void)
{
	static char path[4096];

	snprintf(path, sizeof(path), "%s/log", tree_root());
	return path;
}

/* Job N runs from N * 100 for 50 seconds, as alice if N is odd. 5 begins an
 * array. */
static int _append(uint64_t job, uint64_t bytes, sres_error_t *err)
{
	sres_usage_t usage = {
		.job = job,
		.array_job = (job >= 5) ? 5 : SRES_UNKNOWN,
		.array_task = (job >= 5) ? (job - 5) : SRES_UNKNOWN,
		.step = "0",
		.node = "n1",
		.user = (job % 2) ? "alice" : "bob",
		.uid = 1000 + (job % 2),
		.start = job * 100,
		.end = (job * 100) + 50,
		.total.memory_bytes = bytes,
	};
	char *line = sres_usage_format(&usage);
	int rc = sres_log_append(_path(), line, NULL, err);

	free(line);
	return rc;
}

/* The jobs that a search finds, in its order. */
static char *_search(sres_history_t *history, sres_log_bad_lines_t *bad_lines)
{
	FILE *file = fopen(_path(), "re");
	char *jobs = sres_strdup("");

	ck_assert_ptr_nonnull(file);
	ck_assert(!sres_log_scan(file, sres_history_add, history, bad_lines,
				 NULL));
	fclose(file);
	ck_assert_uint_le(history->kept.count, 2 * history->limit);
	sres_history_finish(history);
	sres_vec_for_each (entry, &history->kept) {
		json_object *record = sres_json_parse(entry->line, NULL);

		sres_append(&jobs, "%s%d", *jobs ? " " : "",
			    (int) sres_figure_get(record, "job"));
		json_object_put(record);
	}
	sres_history_free(history);
	return jobs;
}

static const struct {
	sres_history_t query;
	const char *found;
	const char *jobs;
	const char *users;
	const char *node;
} searches[] = {
	{ { .limit = 9 }, .found = "6 2 5 4 7 3 1" },
	{ { .limit = 2 }, .found = "6 2" },
	{ { .limit = 1 }, .found = "6" },
	{ { .limit = 9 }, "6 2 4", .users = "bob" },
	{ { .limit = 9 }, "6 2 4", .users = "carol,1000" },
	{ { .limit = 9 }, "3", .jobs = "3" },
	{ { .limit = 9 }, "2 3", .jobs = "3.0, 2" },
	{ { .limit = 9 }, "", .jobs = "3.batch" },
	{ { .limit = 9 }, "6 5 7", .jobs = "5" },
	{ { .limit = 9 }, "6", .jobs = "5_1" },
	{ { .limit = 9 }, "3", .jobs = "2+1" },
	{ { .limit = 9 }, "", .node = "n2" },
	{ { .limit = 2 }, "6 2", .node = "n1" },
	{ { .limit = 9, .since = 240, .until = 410 }, .found = "2 4 3" },
};

START_TEST(largest_first)
{
	static const uint64_t bytes[] = { SRES_UNKNOWN, 50, 0, 20, 50, 90, 10 };
	sres_history_t history = searches[_i].query;
	sres_log_bad_lines_t bad_lines;

	for (size_t i = 0; i < SRES_COUNT(bytes); i++)
		ck_assert(!_append(i + 1, bytes[i], NULL));
	if (searches[_i].jobs)
		ck_assert(sres_job_ids_parse(searches[_i].jobs, &history.jobs));
	if (searches[_i].users)
		sres_names_split(&history.users, searches[_i].users, ",");
	if (searches[_i].node)
		sres_names_add(&history.nodes, searches[_i].node);
	assert_takes(_search(&history, &bad_lines), searches[_i].found);
	sres_vec_free(&history.jobs);
	sres_names_free(&history.users);
	sres_names_free(&history.nodes);
	ck_assert_uint_eq(bad_lines.count, 0);
}
END_TEST

START_TEST(a_partial_line_does_not_spoil_the_next)
{
	sres_history_t history = { .limit = 9 };
	sres_log_bad_lines_t bad_lines;

	tree_put("\n{}\n[1]\n{\"job\":5,\"step\":\"0", "/log");
	ck_assert(!_append(1, 1, NULL));
	assert_takes(_search(&history, &bad_lines), "1");
	ck_assert_uint_eq(bad_lines.count, 3);
	ck_assert_uint_eq(bad_lines.first, 2);
}
END_TEST

START_TEST(writers_do_not_mix)
{
	sres_history_t history = { .limit = 1 };
	sres_log_bad_lines_t bad_lines;
	struct stat file;
	int status;

	tree_put("", "/log");
	for (int writer = 0; writer < 4; writer++) {
		if (fork())
			continue;
		for (int i = 1; i <= 50; i++)
			if (_append(i, i, NULL))
				_exit(1);
		_exit(0);
	}
	while (wait(&status) > 0)
		ck_assert_int_eq(status, 0);
	assert_takes(_search(&history, &bad_lines), "50");
	ck_assert_uint_eq(history.matched, 200);
	ck_assert_uint_eq(bad_lines.count, 0);
	ck_assert(!stat(_path(), &file));
	ck_assert_uint_eq(file.st_mode & 0777, 0600);
}
END_TEST

START_TEST(a_failed_write_leaves_no_part)
{
	struct rlimit usual, small;
	struct stat before, after;
	sres_error_t err;
	int rc;

	ck_assert(!_append(1, 1, NULL));
	ck_assert(!stat(_path(), &before));
	ck_assert(!getrlimit(RLIMIT_FSIZE, &usual));
	small = (struct rlimit) { before.st_size + 10, usual.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &small);
	rc = _append(2, 2, &err);
	setrlimit(RLIMIT_FSIZE, &usual);
	ck_assert_int_eq(rc, -1);
	ck_assert_int_eq(err.code, EFBIG);
	ck_assert(!stat(_path(), &after));
	ck_assert_int_eq(after.st_size, before.st_size);
}
END_TEST

START_TEST(only_a_plain_file_is_written)
{
	sres_error_t err;

	tree_put("precious", "/other");
	tree_link("other", "/log");
	ck_assert(_append(1, 1, &err));
	assert_takes(sres_file_read(NULL, "/log"), "precious");
	ck_assert(!unlink(_path()) && !mkfifo(_path(), 0600));
	ck_assert(_append(1, 1, &err));
	assert_contains(err.text, "not a regular file");
}
END_TEST

#define RECORD(more) \
	"{\"job\":1,\"step\":\"0\",\"node\":\"n\",\"start\":1,\"end\":2" more \
	"}"
#define GIVEN(limits) \
	RECORD(",\"limits\":{\"enforced\":false,\"given\":{" limits "}}")
#define SOUND RECORD(",\"user\":\"ren\xc3\xa9\"")

static const struct {
	const char *line;
	const char *cause;
} damaged[] = {
	{ GIVEN("\"cache\":[{\"ways\":1}]"), "\"domain\" is missing" },
	{ GIVEN("\"bandwidth\":[{\"percent\":10}]"), "\"domain\" is missing" },
	{ GIVEN("\"other\":[{\"resource\":\"L2\",\"domain\":2147483648}]"),
	  "\"domain\"" },
	{ GIVEN("\"cache\":[null]"), "\"cache\"" },
	{ GIVEN("\"cache\":7"), "\"cache\"" },
	{ RECORD(",\"memory_bytes\":-5"), "\"memory_bytes\"" },
	{ RECORD(",\"memory_bytes\":99999999999999999999"),
	  "\"memory_bytes\"" },
	{ RECORD(",\"memory_bytes\":\"5\""), "\"memory_bytes\"" },
	{ RECORD(",\"domains\":[3]"), "\"domains\"" },
	{ RECORD(",\"version\":2"), "\"version\"" },
	{ RECORD(",\"new\":[NaN]"), "not finite" },
	{ RECORD("") RECORD(""), "more follows it" },
};

START_TEST(a_damaged_record_is_skipped_and_counted)
{
	char *log = sres_format("%s\n" SOUND "\n", damaged[_i].line), *output;

	tree_put(log, "/log");
	output = tree_run(0, "$SRESCTRL history log 2>&1");
	assert_contains(output, "ren\xc3\xa9");
	assert_contains(output,
			"skipped 1 damaged line, the first at line 1: ");
	assert_contains(output, damaged[_i].cause);
	free(output);
	free(log);
}
END_TEST

static const struct {
	const char *part;
	int count;
	const char *expected;
} large[] = {
	{ "{},", 1300000, "line 1: more than 131072 values" },
	{ "      ", 700000, "line 1: longer than 4 MiB" },
	{ "\"{[,\\\",,,\",", 100000, "\"matched\": 2" },
};

START_TEST(a_line_past_the_limits_is_not_parsed)
{
	FILE *file = fopen(_path(), "we");
	char *output;

	ck_assert_ptr_nonnull(file);
	fputs("{\"new\":[", file);
	for (int i = 0; i < large[_i].count; i++)
		fputs(large[_i].part, file);
	fprintf(file, "0],%s\n%s\n", &SOUND[1], SOUND);
	ck_assert(!fclose(file));
	output = tree_run(0, "$SRESCTRL history --json log 2>&1");
	assert_contains(output, large[_i].expected);
	free(output);
}
END_TEST

static const char *const saved[] = {
	"\xef\xbb\xbf" SOUND "\n" SOUND "\n",
	SOUND "\r\n" SOUND "\r\n\r\n",
	SOUND "\r" SOUND "\r",
	"\n \t\n  " SOUND " \n\n" SOUND,
	SOUND "\n\xef\xbb\xbf" SOUND "\n",
};

START_TEST(a_log_reads_the_same_however_it_was_saved)
{
	char *expected;

	tree_put(SOUND "\n" SOUND "\n", "/log");
	expected = tree_run(0, "$SRESCTRL history --json log 2>&1");
	assert_contains(expected, "\"matched\": 2");
	tree_put(saved[_i], "/log");
	assert_takes(tree_run(0, "$SRESCTRL history --json log 2>&1"),
		     expected);
	free(expected);
}
END_TEST

START_TEST(another_encoding_is_named)
{
	char *output;

	tree_put(SOUND "\n", "/log");
	output = tree_run(
		1, "iconv -f utf8 -t utf16 log | $SRESCTRL history - 2>&1");
	assert_contains(output, "it is in UTF-16");
	free(output);
	output = tree_run(1, "gzip <log | $SRESCTRL history - 2>&1");
	assert_contains(output, "it is compressed");
	free(output);
	output = tree_run(
		0, "iconv -f utf8 -t latin1 log | $SRESCTRL history - 2>&1");
	assert_contains(output, "ren\\xe9");
	assert_contains(output, "line 1 is not UTF-8");
	free(output);
}
END_TEST

#define STEP(job, start, end, more) \
	"{\"job\":" #job ",\"step\":\"0\",\"node\":\"n\",\"start\":" #start \
	",\"end\":" #end more "}\n"
#define IN(kind, id) ",\"" kind "\":[{\"id\":" #id ",\"memory_bytes\":1000}]"
#define L3(id) IN("domains", id)
#define RATES(first, then) \
	",\"timeline\":[{\"milliseconds\":10000,\"bytes_per_second\":" #first \
	"},{\"milliseconds\":20000,\"bytes_per_second\":" #then "}]"
#define MEMORY(id) IN("memory_domains", id)

/* Job 7 is asked about. Each other job's id is followed by its bytes beside it.
 */
static const struct {
	const char *log;
	const char *found;
} besides[] = {
	{ STEP(7, 10, 20, L3(0)) STEP(1, 15, 25, L3(0)) STEP(2, 10, 20, L3(1))
		  STEP(3, 20, 30, L3(0)),
	  "1 500B" },
	/* Its steps' time counts once, and that between them never. */
	{ STEP(7, 50, 60, L3(0)) STEP(7, 10, 30, L3(0)) STEP(7, 12, 14, L3(0))
		  STEP(1, 10, 110, L3(0)) STEP(2, 20, 30, L3(0))
			  STEP(3, 30, 50, L3(0)),
	  "2 1000B 1 300B" },
	/* Memory is what is shared. An older record knows only its L3. */
	{ STEP(7, 10, 20, L3(0) MEMORY(0)) STEP(1, 10, 20, L3(1) MEMORY(0))
		  STEP(2, 10, 20, L3(0) MEMORY(1)) STEP(3, 15, 25, L3(0)),
	  "1 1000B 3 500B" },
	{ STEP(7, 10, 20, L3(0)) STEP(1, 10, 20, L3(1) MEMORY(0))
		  STEP(2, 10, 20, L3(0) MEMORY(1)),
	  "2 1000B" },
	/* One was idle by then, and the other busy only then. */
	{ STEP(7, 20, 30, L3(0)) STEP(1, 10, 30, L3(0) RATES(100, 0))
		  STEP(2, 10, 30, L3(0) RATES(0, 100)),
	  "2 1000B 1 0B" },
	/* The tasks of an array are each other's neighbors. */
	{ STEP(7, 10, 90, L3(0)) STEP(8, 10, 30, L3(0) ",\"array_job\":7")
		  STEP(1, 80, 100, L3(0)),
	  "8 1000B 1 500B 7 250B" },
	{ STEP(7, 10, 20, L3(0))
		  STEP(1, 10, 20, L3(0) ",\"memory_complete\":false"),
	  "1 >=1000B" },
	{ STEP(7, 10, 20, L3(0))
		  STEP(1, 10, 20,
		       L3(0) ",\"memory_complete\":true,\"recovered\":true"),
	  "1 >=1000B" },
};

START_TEST(beside_has_the_traffic_in_the_same_place_and_time)
{
	tree_put(besides[_i].log, "/log");
	assert_takes(
		tree_run(
			0,
			"echo $($SRESCTRL history --beside=7 log | awk 'NR > 1 { print $1, $8 }')"),
		besides[_i].found);
}
END_TEST

/* The time limit of a test is what fails here, if the search is quadratic. */
START_TEST(beside_a_job_of_many_steps)
{
	sres_counted_t domain = { .memory_bytes = 10 };
	sres_usage_t usage = { .job = 7,
			       .node = "n",
			       .domains = { &domain, 1 } };
	sres_history_t history = { .limit = 1 };
	const uint64_t steps = 200000;

	for (uint64_t i = steps; i--;) {
		usage.end = (usage.start = 4 * i) + 2;
		sres_beside_add(&history.beside, &usage);
	}
	sres_beside_finish(&history.beside);
	usage.job = 8;
	for (uint64_t i = 0; i < 2 * steps; i++) {
		usage.end = (usage.start = 2 * i) + 2;
		sres_history_add(&history, &usage, "");
	}
	ck_assert_uint_eq(history.matched, steps);
	sres_beside_free(&history.beside);
	sres_history_free(&history);
}
END_TEST

/* Central Europe's, which needs no file. The clocks go back on October 25. */
#define ZONE "TZ=CET-1CEST,M3.5.0,M10.5.0/3"

/* When each of the jobs 1 to 7 ran, for one second. */
static const time_t moments[] = {
	1792879199, /* 2026-10-24T23:59:59 */
	1792879200, /* 2026-10-25T00:00:00 */
	1792888200, /* 2026-10-25T02:30:00, in summer time */
	1792891800, /* 2026-10-25T02:30:00 again */
	1792969199, /* 2026-10-25T23:59:59 */
	1792969200, /* 2026-10-26T00:00:00 */
	0, /* two hours ago */
};

static const struct {
	const char *options;
	const char *jobs; /* NULL if the time is refused */
	const char *cause;
} periods[] = {
	{ "--since 2026-10-25 --until 2026-10-25", .jobs = "2 3 4 5" },
	{ "--since 10/25/26 --until 10/25/26", .jobs = "2 3 4 5" },
	{ "--since 2026-10-24 --until 2026-10-25T00:00", .jobs = "1 2" },
	{ "--since '2026-10-25 23:59:59' --until @1792969200", .jobs = "5 6" },
	{ "--since 2026-10-25T02:30+01:00 --until 2026-10-25T01:30Z",
	  .jobs = "4" },
	{ "--since 3h --until 90m", .jobs = "7" },
	{ "--since now-3hours --until now", .jobs = "7" },
	{ "--since 3h --until today", .jobs = "7" },
	{ "--since 2026-10-25T02:30", .cause = "comes twice" },
	{ "--until 10/25/26-02:30", .cause = "comes twice" },
	{ "--since 26-12-30", .cause = "more than one date" },
	{ "--since 01/02", .cause = "more than one date" },
	{ "--since 01.02.26", .cause = "more than one date" },
	{ "--since 2026-02-30", .cause = "is not a time" },
	{ "--since 02/30/26", .cause = "is not a time" },
	{ "--since 2026-10-25T", .cause = "is not a time" },
	{ "--since 1.5h", .cause = "is not a time" },
	{ "--since 12", .cause = "is not a time" },
	{ "--since 12hours", .cause = "is not a time" },
	{ "--since ''", .cause = "is not a time" },
};

START_TEST(a_time_has_one_meaning_or_is_refused)
{
	char *log = NULL, *output;

	for (size_t i = 0; i < SRES_COUNT(moments); i++) {
		intmax_t when = moments[i] ? moments[i] : (time(NULL) - 7200);

		sres_append(
			&log,
			"{\"job\":%zu,\"step\":\"0\",\"node\":\"n\",\"start\":%jd,\"end\":%jd}\n",
			i + 1, when, when);
	}
	tree_put(log, "/log");
	output = tree_run(periods[_i].jobs ? 0 : 2,
			  ZONE " $SRESCTRL history log %s >found 2>&1",
			  periods[_i].options);
	free(output);
	if (periods[_i].jobs) {
		assert_takes(
			tree_run(0, "echo $(awk 'NR > 1 { print $1 }' found)"),
			periods[_i].jobs);
	} else {
		output = tree_run(0, "cat found");
		assert_contains(output, periods[_i].cause);
		free(output);
	}
	free(log);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, largest_first, searches);
	tcase_add_test(tests, a_partial_line_does_not_spoil_the_next);
	tcase_add_test(tests, writers_do_not_mix);
	tcase_add_test(tests, a_failed_write_leaves_no_part);
	tcase_add_test(tests, only_a_plain_file_is_written);
	add_table_test(tests, a_damaged_record_is_skipped_and_counted, damaged);
	add_table_test(tests, a_line_past_the_limits_is_not_parsed, large);
	add_table_test(tests, a_log_reads_the_same_however_it_was_saved, saved);
	tcase_add_test(tests, another_encoding_is_named);
	add_table_test(tests, beside_has_the_traffic_in_the_same_place_and_time,
		       besides);
	tcase_add_test(tests, beside_a_job_of_many_steps);
	add_table_test(tests, a_time_has_one_meaning_or_is_refused, periods);
}
