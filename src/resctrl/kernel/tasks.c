/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads in resctrl groups and in a step's cgroup. */

#include "src/resctrl/kernel/groups.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/util/file.h"

/* The threads in resctrl groups: counting and moving them. */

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

/* The cgroup in which Slurm tracks a step's processes. */

#define MOUNT_POINT "/sys/fs/cgroup"

/* Slurm makes one level below a step's cgroup; a container may add more. */
#define MAX_DEPTH 16

/*
 * Returns the step's cgroup, or NULL, given a line of slurmstepd's
 * /proc/self/cgroup. For cgroup v2 and v1, the lines look like this:
 *
 *	0::/system.slice/slurmstepd.scope/job_7/step_0/slurm
 *	9:freezer:/slurm/uid_1000/job_7
 */
static char *_step_directory(char *line, const char *step)
{
	const char *controllers;
	char *last;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line || !(last = strrchr(line, '/')))
		return NULL;
	if (sres_equal(controllers, "freezer") &&
	    sres_starts_with(last, "/job_"))
		return sres_format(MOUNT_POINT "/freezer%s/step_%s", line,
				   step);
	if (*controllers || !sres_equal(last, "/slurm"))
		return NULL;
	*last = '\0';
	if (!(last = strrchr(line, '/')) || !sres_starts_with(last, "/step_"))
		return NULL;
	return sres_format(MOUNT_POINT "%s/user", line);
}

extern char *sres_cgroup_of_step(const char *step)
{
	char *text = sres_file_read(NULL, "/proc/self/cgroup");
	char *directory = NULL;

	for (char *rest = text; rest && !directory;) {
		directory = _step_directory(strsep(&rest, "\n"), step);
		if (directory && !sres_file_exists("%s", directory))
			sres_replace(&directory, NULL);
	}
	free(text);
	return directory;
}

static void _add_threads(const char *directory, int depth,
			 sres_names_t *threads)
{
	char *text = sres_file_read(NULL, "%s/cgroup.threads", directory);
	sres_names_t children = { 0 };

	if (!text)
		text = sres_file_read(NULL, "%s/tasks", directory);
	sres_names_split(threads, text, "\n");
	free(text);

	if (depth < MAX_DEPTH)
		sres_dir_list(&children, SRES_DIR_SUBDIRS, NULL, "%s",
			      directory);
	sres_vec_for_each (child, &children) {
		char *path = sres_format("%s/%s", directory, *child);

		_add_threads(path, depth + 1, threads);
		free(path);
	}
	sres_names_free(&children);
}

extern void sres_cgroup_threads(const char *directory, sres_names_t *threads)
{
	_add_threads(directory, 1, threads);
}

extern bool sres_cgroup_is_frozen(const char *directory)
{
	bool v1 = sres_starts_with(directory, MOUNT_POINT "/freezer/");
	char *state = sres_file_read(NULL, "%s/%s", directory,
				     v1 ? "freezer.state" : "cgroup.freeze");
	bool frozen = sres_equal(state, v1 ? "FROZEN" : "1");

	free(state);
	return frozen;
}
