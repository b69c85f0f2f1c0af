/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads in resctrl groups: counting and moving them. */

#include <errno.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_fs.h"

/* Another pass is needed only if a thread cloned before it was moved. */
#define MAX_PASSES 1000

extern int sres_fs_list_threads(const char *group, sres_names_t *threads,
				sres_error_t *err)
{
	char *text = sres_file_read(err, "%s/tasks", group);

	if (!text)
		return -1;
	sres_names_split(threads, text, "\n");
	sres_names_sort(threads);
	free(text);
	return 0;
}

extern int sres_fs_count_threads(const char *group)
{
	sres_names_t threads = { 0 };
	int count;

	if (sres_fs_list_threads(group, &threads, NULL))
		return (errno == ENOENT) ? 0 : -1;
	count = (int) threads.count;
	sres_names_free(&threads);
	return count;
}

/*
 * Moves the threads of a process that are not in the group yet. Returns their
 * number, or -1. A thread that has just exited counts too, since it may have
 * started another thread outside the group.
 */
static int _move_remaining(const char *control, const char *monitor,
			   pid_t process, sres_error_t *err)
{
	sres_names_t threads = { 0 }, members = { 0 };
	int moved = -1;

	if (sres_dir_list(&threads, SRES_DIR_ALL, err, "/proc/%d/task",
			  (int) process) ||
	    sres_fs_list_threads(monitor ? monitor : control, &members, err))
		goto done;
	moved = 0;
	sres_vec_for_each (thread, &threads) {
		if (sres_names_search(&members, *thread))
			continue;
		moved++;
		if ((sres_fs_move_thread(control, *thread, err) ||
		     (monitor && sres_fs_move_thread(monitor, *thread, err))) &&
		    (err->code != ESRCH)) {
			moved = -1;
			break;
		}
	}
done:
	sres_names_free(&threads);
	sres_names_free(&members);
	return moved;
}

extern int sres_fs_move_process(const char *control, const char *monitor,
				pid_t process, sres_error_t *err)
{
	sres_error_t reason;

	/* New threads inherit their group, so stop once a pass moves none. */
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		int moved = _move_remaining(control, monitor, process, &reason);

		if (!moved)
			return 0;
		if (moved > 0)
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
