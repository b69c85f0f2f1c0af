/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cgroup in which Slurm tracks a step's processes. */

#include "src/resctrl/node/cgroup.h"

#include <string.h>

#include "src/resctrl/base/file.h"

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
static char *_step_directory(const char *root, char *line, const char *step)
{
	const char *controllers;
	char *last;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line || !(last = strrchr(line, '/')))
		return NULL;
	if (sres_equal(controllers, "freezer") &&
	    sres_starts_with(last, "/job_"))
		return sres_format("%s" MOUNT_POINT "/freezer%s/step_%s", root,
				   line, step);
	if (*controllers || !sres_equal(last, "/slurm"))
		return NULL;
	*last = '\0';
	if (!(last = strrchr(line, '/')) || !sres_starts_with(last, "/step_"))
		return NULL;
	return sres_format("%s" MOUNT_POINT "%s/user", root, line);
}

extern char *sres_cgroup_of_step(const char *root, const char *step)
{
	char *text = sres_file_read(NULL, "%s/proc/self/cgroup", root);
	char *directory = NULL;

	for (char *rest = text; rest && !directory;) {
		directory = _step_directory(root, strsep(&rest, "\n"), step);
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
