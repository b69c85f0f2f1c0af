/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups in the resctrl filesystem: their names, listing and changing them. */

#include "src/resctrl/kernel/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* Control groups as the kernel shows them, and the names of ours. */

extern void sres_group_free(sres_group_t *group)
{
	free(group->name);
	free(group->values);
	sres_bitset_free(&group->cpus);
}

extern void sres_groups_free(sres_groups_t *groups)
{
	sres_vec_for_each (group, groups)
		sres_group_free(group);
	sres_vec_free(groups);
}

extern sres_group_t *sres_groups_find(const sres_groups_t *groups,
				      const char *name)
{
	sres_vec_for_each (group, groups)
		if (sres_equal(group->name, name))
			return group;
	return NULL;
}

extern int sres_groups_monitors_left(const sres_hardware_t *hardware,
				     const sres_groups_t *groups,
				     const char *control)
{
	const sres_group_t *own = sres_groups_find(groups, control);
	int monitors = 0;

	if (hardware->monitors_per_group >= 0)
		return hardware->monitors_per_group - (own ? own->monitors : 0);

	/* The root takes an RMID, and one is kept for every control group. */
	sres_vec_for_each (group, groups)
		monitors += group->monitors;
	return sres_hardware_monitoring_ids(hardware) - 1 -
	       hardware->control_groups - monitors;
}

extern bool sres_group_name_is_ours(const char *name)
{
	return sres_starts_with(name, SRES_STANDING_PREFIX) ||
	       sres_starts_with(name, SRES_TEMPORARY_PREFIX);
}

extern bool sres_group_is_unused(const sres_hardware_t *hardware,
				 const sres_group_t *group)
{
	sres_vec_for_each (slot, &hardware->l3_halves)
		if (group->values[slot->number] != slot->resource->full_mask)
			return false;
	return !group->has_tasks && sres_bitset_empty(&group->cpus);
}

extern char *sres_group_list(const sres_names_t *names)
{
	char *text = NULL;

	sres_vec_for_each (name, names) {
		char *safe = sres_printable(*name, 64);

		sres_append(&text, "%s%s", text ? ", " : "", safe);
		free(safe);
	}
	return text;
}

extern void sres_groups_owning(const sres_groups_t *groups,
			       const sres_bitset_t *cpus, sres_names_t *names)
{
	sres_vec_for_each (group, groups)
		if (sres_bitset_overlap(&group->cpus,
					cpus ? cpus : &group->cpus))
			sres_names_add(names, group->name);
}

extern char *sres_group_path(const char *control, const char *monitor)
{
	return sres_format(SRES_MOUNT_POINT "%s%s%s%s", *control ? "/" : "",
			   control, monitor ? "/mon_groups/" : "",
			   monitor ? monitor : "");
}

extern char *sres_monitor_path(const char *control, const char *step)
{
	char *path = sres_group_path(control, SRES_MONITOR_PREFIX);

	sres_append(&path, "%s", step);
	return path;
}

/* Groups in the resctrl filesystem: listing and changing them. */

/* A write to schemata must fit in a page; this many values always do. */
#define SLOTS_PER_WRITE 64

#define LOCK_RETRY_US 2000

static sres_group_t *_add_group(const char *name, sres_groups_t *groups)
{
	sres_group_t *group = sres_vec_push(groups);
	char *monitors = sres_group_path(name, "");
	struct stat status;

	group->name = sres_strdup(name);
	/* A directory has two links, and one for each directory in it. */
	if (!sres_file_stat(&status, "%s", monitors) && (status.st_nlink > 2))
		group->monitors = (int) status.st_nlink - 2;
	free(monitors);
	if (*name && !sres_group_name_is_ours(name)) {
		char *cpus = sres_file_read(
			NULL, SRES_MOUNT_POINT "/%s/cpus_list", name);

		if (cpus)
			sres_bitset_parse(&group->cpus, cpus, NULL);
		free(cpus);
	}
	return group;
}

static int _read_group(const sres_hardware_t *hardware, const char *name,
		       sres_groups_t *groups, sres_error_t *err)
{
	char *path = sres_group_path(name, NULL), *text = NULL;
	sres_group_t *group;
	int rc = 0;

	if (hardware->slots.count &&
	    !(text = sres_file_read(err, "%s/schemata", path))) {
		/* Another program may have removed its group just now. */
		rc = (*name && (errno == ENOENT)) ? 0 : -1;
		goto done;
	}
	group = _add_group(name, groups);
	group->values = sres_schemata_new(hardware);
	if (text)
		sres_schemata_read(hardware, text, group->values);
	if (*name && !sres_group_name_is_ours(name)) {
		char *mode = sres_file_read(NULL, "%s/mode", path);

		group->exclusive = sres_equal(mode, "exclusive") ||
				   sres_equal(mode, "pseudo-locked");
		group->has_tasks = (sres_fs_count_threads(path) > 0);
		free(mode);
	}
done:
	free(text);
	free(path);
	return rc;
}

extern int sres_fs_list_controls(sres_names_t *names, sres_error_t *err)
{
	sres_names_t all = { 0 };
	int rc = sres_dir_list(&all, SRES_DIR_SUBDIRS, err, SRES_MOUNT_POINT);

	sres_vec_for_each (name, &all)
		if (!sres_equal(*name, "info") &&
		    !sres_equal(*name, "mon_groups") &&
		    !sres_equal(*name, "mon_data"))
			sres_names_add(names, *name);
	sres_names_free(&all);
	return rc;
}

extern int sres_fs_read_groups(const sres_hardware_t *hardware,
			       sres_groups_t *groups, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = _read_group(hardware, "", groups, err);

	if (!rc && hardware->slots.count)
		rc = sres_fs_list_controls(&names, err);
	sres_vec_for_each (name, &names)
		if (!rc)
			rc = _read_group(hardware, *name, groups, err);
	sres_names_free(&names);
	if (rc)
		sres_groups_free(groups);
	return rc;
}

extern void sres_fs_outline_groups(sres_groups_t *groups)
{
	sres_names_t names = { 0 };

	sres_names_add(&names, "");
	sres_fs_list_controls(&names, NULL);
	sres_vec_for_each (name, &names)
		_add_group(*name, groups);
	sres_names_free(&names);
}

extern int sres_fs_list_monitors(const char *control, sres_names_t *names,
				 sres_error_t *err)
{
	char *path = sres_group_path(control, NULL);
	int rc = sres_dir_list(names, SRES_DIR_SUBDIRS, err, "%s/mon_groups",
			       path);

	if (rc && (errno == ENOENT))
		rc = 0;
	free(path);
	return rc;
}

/*
 * Appends last_cmd_status to the error, and returns -1. Any process can
 * overwrite that text, so it is only shown, never parsed.
 */
static int _add_kernel_status(sres_error_t *err)
{
	char *text;

	/* With these errors, the command never reached resctrl. */
	if (!err || (err->code == ENOENT) || (err->code == EEXIST))
		return -1;
	text = sres_file_read(NULL, SRES_MOUNT_POINT "/info/last_cmd_status");
	if (text && !sres_equal(text, "ok")) {
		char *safe = sres_printable(text, 200);

		sres_fail(err, err->code, "%s (the kernel says: %s)", err->text,
			  safe);
		free(safe);
	}
	free(text);
	errno = err->code;
	return -1;
}

extern int sres_fs_create(const char *group, sres_error_t *err)
{
	return sres_dir_make(0755, err, "%s", group) ? _add_kernel_status(err) :
						       0;
}

extern int sres_fs_remove(const char *group, sres_error_t *err)
{
	if (!sres_dir_remove("%s", group) || (errno == ENOENT))
		return 0;
	sres_fail_errno(err, "cannot remove %s", group);
	return _add_kernel_status(err);
}

extern int sres_fs_move_thread(const char *group, const char *thread,
			       sres_error_t *err)
{
	if (!sres_file_write(thread, err, "%s/tasks", group))
		return 0;
	_add_kernel_status(err);
	return sres_fail_within(err, "cannot move thread %s", thread);
}

extern int sres_fs_write(const sres_hardware_t *hardware, const char *group,
			 const uint64_t *values, sres_error_t *err)
{
	size_t slot = 0;
	int rc = 0;

	while (!rc && (slot < hardware->slots.count)) {
		uint64_t *part = sres_schemata_new(hardware);
		char *text;

		for (int set_slots = 0; (slot < hardware->slots.count) &&
					(set_slots < SLOTS_PER_WRITE);
		     slot++) {
			part[slot] = values[slot];
			set_slots += (values[slot] != SRES_UNSET);
		}
		text = sres_schemata_format(hardware, part);
		if (*text && sres_file_write(text, err, "%s/schemata", group))
			rc = _add_kernel_status(err);
		free(text);
		free(part);
	}
	return rc;
}

extern int sres_fs_lock(uint64_t deadline)
{
	int fd = sres_file_open(O_RDONLY | O_DIRECTORY, SRES_MOUNT_POINT);

	while ((fd >= 0) && flock(fd, LOCK_EX | LOCK_NB)) {
		if ((errno != EWOULDBLOCK) || (sres_clock_ns() >= deadline))
			sres_close(&fd);
		else
			usleep(LOCK_RETRY_US);
	}
	return fd;
}

extern void sres_fs_unlock(int lock)
{
	if (lock < 0)
		return;
	/* Closing is not enough if another thread has forked meanwhile. */
	flock(lock, LOCK_UN);
	close(lock);
}
