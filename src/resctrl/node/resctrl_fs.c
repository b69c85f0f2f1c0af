/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups in the resctrl filesystem: listing and changing them. */

#include "src/resctrl/node/resctrl_fs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/model/schemata.h"

/* The kernel takes a page at a time; this many values are well below one. */
#define SLOTS_PER_WRITE 64

#define LOCK_RETRY_US 2000

static int _read_group(const char *root, const sres_hardware_t *hardware,
		       const char *name, sres_groups_t *groups,
		       sres_error_t *err)
{
	char *path = sres_group_path(root, name, NULL), *text = NULL;
	char *monitors = sres_format("%s/mon_groups", path);
	sres_group_t *group;
	struct stat status;
	int rc = 0;

	if (hardware->slots &&
	    !(text = sres_file_read(err, "%s/schemata", path))) {
		/* Its owner may have removed it just now. */
		rc = (*name && (errno == ENOENT)) ? 0 : -1;
		goto done;
	}
	group = sres_vec_push(groups);
	group->name = sres_strdup(name);
	group->values = sres_schemata_new(hardware);
	if (text)
		sres_schemata_read(hardware, text, group->values);

	/* A directory has two links, and one for each directory in it. */
	if (!stat(monitors, &status) && (status.st_nlink > 2))
		group->monitors = (int) status.st_nlink - 2;
	if (*name && !sres_group_name_is_ours(name)) {
		char *mode = sres_file_read(NULL, "%s/mode", path);

		group->exclusive = sres_equal(mode, "exclusive") ||
				   sres_equal(mode, "pseudo-locked");
		free(mode);
	}
done:
	free(text);
	free(monitors);
	free(path);
	return rc;
}

extern int sres_fs_list_controls(const char *root, sres_names_t *names,
				 sres_error_t *err)
{
	sres_names_t all = { 0 };
	int rc = sres_dir_list(&all, SRES_DIR_SUBDIRS, err,
			       "%s" SRES_MOUNT_POINT, root);

	sres_vec_for_each (name, &all)
		if (!sres_equal(*name, "info") &&
		    !sres_equal(*name, "mon_groups") &&
		    !sres_equal(*name, "mon_data"))
			sres_names_add(names, *name);
	sres_names_free(&all);
	return rc;
}

extern int sres_fs_read_groups(const char *root,
			       const sres_hardware_t *hardware,
			       sres_groups_t *groups, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = _read_group(root, hardware, "", groups, err);

	if (!rc && hardware->slots)
		rc = sres_fs_list_controls(root, &names, err);
	sres_vec_for_each (name, &names)
		if (!rc)
			rc = _read_group(root, hardware, *name, groups, err);
	sres_names_free(&names);
	if (rc)
		sres_groups_free(groups);
	return rc;
}

extern int sres_fs_list_monitors(const char *root, const char *control,
				 sres_names_t *names, sres_error_t *err)
{
	char *path = sres_group_path(root, control, NULL);
	int rc = sres_dir_list(names, SRES_DIR_SUBDIRS, err, "%s/mon_groups",
			       path);

	if (rc && (errno == ENOENT))
		rc = 0;
	free(path);
	return rc;
}

/* Anybody's next command changes this text, so it is for people only. */
static int _add_kernel_words(sres_error_t *err)
{
	char *text;

	/* With these, the command never reached resctrl. */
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

extern int sres_fs_command(const char *control, const char *monitor,
			   const char *file, const char *text,
			   sres_error_t *err)
{
	char *path = sres_group_path("", control, monitor);
	int rc = sres_file_write(text, err, "%s/%s", path, file);

	free(path);
	return rc ? _add_kernel_words(err) : 0;
}

extern int sres_fs_create(const char *control, const char *monitor,
			  sres_error_t *err)
{
	char *path = sres_group_path("", control, monitor);
	int rc = sres_dir_make(0755, err, "%s", path);

	free(path);
	return rc ? _add_kernel_words(err) : 0;
}

extern int sres_fs_remove(const char *control, const char *monitor,
			  sres_error_t *err)
{
	char *path = sres_group_path("", control, monitor);
	int rc = 0;

	if (rmdir(path) && (errno != ENOENT))
		rc = sres_fail_errno(err, "cannot remove %s", path);
	free(path);
	return rc ? _add_kernel_words(err) : 0;
}

extern int sres_fs_write(const sres_hardware_t *hardware, const char *control,
			 const uint64_t *values, sres_error_t *err)
{
	size_t slot = 0;
	int rc = 0;

	while (!rc && (slot < hardware->slots)) {
		uint64_t *part = sres_schemata_new(hardware);
		char *text;

		for (int taken = 0;
		     (slot < hardware->slots) && (taken < SLOTS_PER_WRITE);
		     slot++) {
			part[slot] = values[slot];
			taken += (values[slot] != SRES_UNSET);
		}
		text = sres_schemata_format(hardware, part);
		if (*text)
			rc = sres_fs_command(control, NULL, "schemata", text,
					     err);
		free(text);
		free(part);
	}
	return rc;
}

extern int sres_fs_lock(uint64_t deadline)
{
	int fd = open(SRES_MOUNT_POINT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	while ((fd >= 0) && flock(fd, LOCK_EX | LOCK_NB)) {
		if ((errno != EWOULDBLOCK) || (sres_clock_ns() >= deadline)) {
			close(fd);
			return -1;
		}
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
