/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads in resctrl groups: counting and moving them. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_fs.h"

/* A pass finds strays only if one that was not yet moved has just made them. */
#define MOST_PASSES 1000

static int _compare(const void *a, const void *b)
{
	return strcmp(*(char *const *) a, *(char *const *) b);
}

extern int sres_fs_list_threads(const char *control, const char *monitor,
				sres_names_t *threads, sres_error_t *err)
{
	char *path = sres_group_path("", control, monitor);
	char *text = sres_file_read(err, "%s/tasks", path);
	int rc = text ? 0 : -1;

	for (char *rest = text; rest && *rest;)
		sres_names_add(threads, strsep(&rest, "\n"));
	if (threads->count)
		qsort((void *) threads->at, threads->count, sizeof(char *),
		      _compare);
	free(text);
	free(path);
	return rc;
}

extern bool sres_fs_has_thread(const sres_names_t *threads, const char *thread)
{
	return threads->count &&
	       bsearch((void *) &thread, (void *) threads->at, threads->count,
		       sizeof(char *), _compare);
}

extern int sres_fs_count_threads(const char *control, const char *monitor)
{
	sres_names_t threads = { 0 };
	sres_error_t err;
	int count;

	if (sres_fs_list_threads(control, monitor, &threads, &err))
		return (err.code == ENOENT) ? 0 : -1;
	count = (int) threads.count;
	sres_names_free(&threads);
	return count;
}

static int _move(const char *control, const char *monitor, const char *thread,
		 sres_error_t *err)
{
	if (sres_fs_command(control, monitor, "tasks", thread, err))
		return sres_fail_within(err, "cannot move thread %s", thread);
	return 0;
}

extern int sres_fs_move_thread(const char *control, const char *monitor,
			       pid_t thread, sres_error_t *err)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", (int) thread);
	return _move(control, monitor, text, err);
}

/*
 * Moves the threads of a process that are not in the group, and counts them.
 * One that has exited meanwhile counts too: it may have left a child outside.
 */
static int _move_strays(const char *control, const char *monitor, pid_t process,
			sres_error_t *err)
{
	sres_names_t threads = { 0 }, members = { 0 };
	int strays = -1;

	if (sres_dir_list(&threads, SRES_DIR_ALL, err, "/proc/%d/task",
			  (int) process) ||
	    sres_fs_list_threads(control, monitor, &members, err))
		goto done;
	strays = 0;
	sres_vec_for_each (thread, &threads) {
		if (sres_fs_has_thread(&members, *thread))
			continue;
		strays++;
		if ((_move(control, NULL, *thread, err) ||
		     (monitor && _move(control, monitor, *thread, err))) &&
		    (err->code != ESRCH)) {
			strays = -1;
			break;
		}
	}
done:
	sres_names_free(&threads);
	sres_names_free(&members);
	return strays;
}

extern int sres_fs_move_process(const char *control, const char *monitor,
				pid_t process, sres_error_t *err)
{
	sres_error_t reason;

	/* A new thread is in its maker's group, so a clean pass is final. */
	for (int pass = 0; pass < MOST_PASSES; pass++) {
		int strays = _move_strays(control, monitor, process, &reason);

		if (!strays)
			return 0;
		if (strays > 0)
			continue;
		if (!sres_file_exists("/proc/%d/task", (int) process))
			return sres_fail(err, ESRCH, "process %d has exited",
					 (int) process);
		return sres_fail(err, reason.code, "%s", reason.text);
	}
	return sres_fail(
		err, EAGAIN,
		"process %d makes threads faster than they can be moved",
		(int) process);
}
