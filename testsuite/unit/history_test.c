/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the usage log, and of searching it. */

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/usage/history.h"
#include "src/resctrl/usage/log.h"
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
	json_object *record = json_object_new_object();
	int rc;

	sres_json_put_u64(record, "job", job);
	if (job >= 5) {
		sres_json_put_u64(record, "array_job", 5);
		sres_json_put_u64(record, "array_task", job - 5);
	}
	sres_json_put_string(record, "step", "0");
	sres_json_put_string(record, "node", "n1");
	sres_json_put_string(record, "user", (job % 2) ? "alice" : "bob");
	sres_json_put_u64(record, "uid", 1000 + (job % 2));
	sres_json_put_u64(record, "start", job * 100);
	sres_json_put_u64(record, "end", (job * 100) + 50);
	sres_figure_put(record, "memory_bytes", bytes);
	rc = sres_log_append(_path(), record, err);
	json_object_put(record);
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
	sres_vec_for_each (entry, &history->kept)
		sres_append(&jobs, "%s%d", *jobs ? " " : "",
			    (int) sres_figure_get(entry->record, "job"));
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
	assert_takes(sres_file_read(NULL, "%s", _path()), "precious");
	ck_assert(!unlink(_path()) && !mkfifo(_path(), 0600));
	ck_assert(_append(1, 1, &err));
	assert_contains(err.text, "not a regular file");
}
END_TEST

static const struct {
	const char *text;
	time_t when; /* 0 if it is refused */
} times[] = {
	{ "now", 1000000 },
	{ "90m", 994600 },
	{ "7d", 395200 },
	{ "@12345", 12345 },
	{ "1970-01-02", 86400 },
	{ "1970-01-02T01:00", 90000 },
	{ "1970-01-02 01:00:05", 90005 },
	{ "2026-02-30", 0 },
	{ "12", 0 },
	{ "12hours", 0 },
	{ "", 0 },
};

START_TEST(times_in_words)
{
	time_t when = 0;
	sres_error_t err;

	setenv("TZ", "UTC", 1);
	if (sres_history_parse_time(times[_i].text, 1000000, &when, &err)) {
		ck_assert_int_eq(times[_i].when, 0);
		assert_contains(err.text, "is not a time");
	} else {
		ck_assert_int_eq(when, times[_i].when);
	}
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, largest_first, searches);
	tcase_add_test(tests, a_partial_line_does_not_spoil_the_next);
	tcase_add_test(tests, writers_do_not_mix);
	tcase_add_test(tests, a_failed_write_leaves_no_part);
	tcase_add_test(tests, only_a_plain_file_is_written);
	add_table_test(tests, times_in_words, times);
}
