/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say where the two sides of bench pipe run. */

#include <errno.h>
#include <libmount.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/policy/values.h"
#include "src/sresctrl/bench/ping_pong.h"

#define CGROUP_DIR "/sys/fs/cgroup/"
#define MON_GROUPS "/mon_groups/"

/* Reads one side's value. EINVAL is a usage error; other codes are failures. */
typedef int (*reader_t)(const char *text, sres_ping_pong_t *ping_pong, int side,
			sres_error_t *err);

static int _read_cpu(const char *text, sres_ping_pong_t *ping_pong, int side,
		     sres_error_t *err)
{
	uint64_t cpu;

	if (!sres_parse_u64(text, 10, &cpu) || (cpu >= SRES_BITSET_LIMIT))
		return sres_value_refuse(err, text,
					 "is not the number of a CPU");
	ping_pong->places[side].cpu = (int) cpu;
	return 0;
}

/* Finds the mount that perf uses: cgroup v1's perf_event, or else v2. */
static char *_find_cgroup_mount(void)
{
	struct libmnt_table *table =
		mnt_new_table_from_file("/proc/self/mountinfo");
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *fs;
	char *found = NULL;

	while (table && !mnt_table_next_fs(table, iter, &fs)) {
		const char *type = mnt_fs_get_fstype(fs);

		if ((sres_equal(type, "cgroup2") && !found) ||
		    (sres_equal(type, "cgroup") &&
		     !mnt_fs_get_option(fs, "perf_event", NULL, NULL)))
			sres_replace(&found, mnt_fs_get_target(fs));
	}
	mnt_free_iter(iter);
	mnt_unref_table(table);
	return found;
}

static int _fail_missing(const char *what, const char *path, sres_error_t *err)
{
	char *safe = sres_printable(path, 200);

	sres_fail(err, ENOENT, "there is no %s %s", what, safe);
	free(safe);
	return -1;
}

static int _read_cgroup(const char *text, sres_ping_pong_t *ping_pong, int side,
			sres_error_t *err)
{
	const char *file = "cgroup.procs";
	char *path = NULL;
	int rc = 0;

	if (sres_starts_with(text, CGROUP_DIR))
		path = sres_strdup(text);
	else if ((path = _find_cgroup_mount()))
		sres_append(&path, "/%s", text);
	else
		return sres_fail(err, ENODEV, "no cgroup hierarchy is mounted");

	if (ping_pong->threaded)
		file = sres_file_exists("%s/cgroup.threads", path) ?
			       "cgroup.threads" :
			       "tasks";
	if (sres_file_exists("%s/cgroup.procs", path))
		ping_pong->places[side].cgroup =
			sres_format("%s/%s", path, file);
	else
		rc = _fail_missing("cgroup", path, err);
	free(path);
	return rc;
}

static bool _is_single_name(const char *name)
{
	return !name || (!strchr(name, '/') && !sres_equal(name, ".") &&
			 !sres_equal(name, ".."));
}

/* "/", "NAME", "mon_groups/NAME" or "NAME/mon_groups/NAME"; or its path. */
static int _read_group(const char *text, sres_ping_pong_t *ping_pong, int side,
		       sres_error_t *err)
{
	const char *name = text, *control, *monitor = NULL, *group;
	sres_placement_t *place = &ping_pong->places[side];
	char *path, *split;
	int rc = 0;

	if (sres_starts_with(name, SRES_MOUNT_POINT))
		name += strlen(SRES_MOUNT_POINT);
	path = sres_format("/%s", name + strspn(name, "/"));
	if (path[1] && (path[strlen(path) - 1] == '/'))
		path[strlen(path) - 1] = '\0';
	if ((split = strstr(path, MON_GROUPS))) {
		monitor = split + strlen(MON_GROUPS);
		*split = '\0';
	}
	control = *path ? (path + 1) : "";
	place->control = sres_group_path("", control, NULL);
	if (monitor)
		place->monitor = sres_group_path("", control, monitor);
	group = monitor ? place->monitor : place->control;

	if (!_is_single_name(control) || !_is_single_name(monitor))
		rc = sres_value_refuse(err, text,
				       "is not the name of a resctrl group");
	else if (!sres_file_exists("%s/tasks", group))
		rc = _fail_missing("resctrl group", group, err);
	free(path);
	return rc;
}

/* Reads SEND,RECV. With one_is_enough, a single value is for both sides. */
static int _read_pair(const sres_args_t *args, const char *name,
		      bool one_is_enough, reader_t reader,
		      sres_ping_pong_t *ping_pong)
{
	const char *text = sres_flag(args, name), *comma, *second;
	sres_error_t err;
	char *first;
	int rc;

	if (!text)
		return SRES_EXIT_OK;
	comma = strchr(text, ',');
	second = comma ? (comma + 1) : text;
	first = sres_strndup(text, strcspn(text, ","));
	if (!*first || !*second || strchr(second, ',') ||
	    (!comma && !one_is_enough))
		rc = sres_value_refuse(&err, text,
				       "is not of the form SEND,RECV");
	else
		rc = reader(first, ping_pong, SRES_SENDER, &err) ||
		     reader(second, ping_pong, SRES_RECEIVER, &err);
	free(first);
	if (!rc)
		return SRES_EXIT_OK;
	if (err.code == EINVAL)
		return sres_usage_error(args, "--%s: %s", name, err.text);
	return sres_print_error("--%s: %s", name, err.text);
}

extern int sres_placement_read(const sres_args_t *args,
			       sres_ping_pong_t *ping_pong)
{
	int status;

	for (int i = 0; i < SRES_SIDES; i++)
		ping_pong->places[i] = (sres_placement_t) { .cpu = -1 };
	if ((status = _read_pair(args, "cpus", true, _read_cpu, ping_pong)) ||
	    (status = _read_pair(args, "cgroups", false, _read_cgroup,
				 ping_pong)))
		return status;
	return _read_pair(args, "groups", false, _read_group, ping_pong);
}

extern void sres_placement_free(sres_ping_pong_t *ping_pong)
{
	for (int i = 0; i < SRES_SIDES; i++) {
		free(ping_pong->places[i].cgroup);
		free(ping_pong->places[i].control);
		free(ping_pong->places[i].monitor);
	}
}
