/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding and making the resctrl mount. */

#include "src/resctrl/kernel/mount.h"

#include <dlfcn.h>
#include <errno.h>
#include <libmount.h>
#include <pthread.h>
#include <string.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/util/file.h"

/*
 * libmount depends on three more libraries, and a step rarely needs it. So it
 * is loaded at its first use, and not by every slurmstepd.
 */
#define LIBMOUNT "libmount.so.1"
#define MNT(function) ((__typeof__(&(function))) dlsym(libmount, #function))

static void *libmount;

static void _open_libmount(void)
{
	libmount = dlopen(LIBMOUNT, RTLD_LAZY);
}

static int _load_libmount(sres_error_t *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, _open_libmount);
	return libmount ? 0 : sres_fail(err, ELIBACC, "cannot load " LIBMOUNT);
}

/* /proc/filesystems has a line "nodev\tresctrl". */
static bool _kernel_has_resctrl(void)
{
	char *text = sres_file_read(NULL, "/proc/filesystems");
	char *rest = text;
	bool found = false;

	while (rest && !found)
		found = sres_equal(strsep(&rest, "\t\n"), "resctrl");
	free(text);
	return found;
}

extern bool sres_mount_is_missing(void)
{
	return !sres_file_exists(SRES_MOUNT_POINT "/info") &&
	       _kernel_has_resctrl();
}

static char *_resctrl_options(struct libmnt_fs *fs)
{
	char *options = sres_strdup(MNT(mnt_fs_get_fs_options)(fs));

	if (options) {
		MNT(mnt_optstr_remove_option)(&options, "rw");
		MNT(mnt_optstr_remove_option)(&options, "ro");
	}
	if (options && !*options)
		sres_replace(&options, NULL);
	return options;
}

static int _find_mount(struct libmnt_table *table, sres_mount_t *mount,
		       sres_error_t *err)
{
	struct libmnt_iter *iter = MNT(mnt_new_iter)(MNT_ITER_BACKWARD);
	const char *elsewhere = NULL;
	struct libmnt_fs *fs;

	/* With bind mounts, resctrl can be at several mount points. */
	while (!mount->mounted && !MNT(mnt_table_next_fs)(table, iter, &fs)) {
		if (!sres_equal(MNT(mnt_fs_get_fstype)(fs), "resctrl"))
			continue;
		mount->supported = true;
		mount->mounted = MNT(mnt_fs_streq_target)(fs, SRES_MOUNT_POINT);
		if (mount->mounted)
			mount->options = _resctrl_options(fs);
		else
			elsewhere = MNT(mnt_fs_get_target)(fs);
	}
	MNT(mnt_free_iter)(iter);
	if (mount->mounted || !elsewhere)
		return 0;
	return sres_fail(
		err, EBUSY,
		"resctrl is mounted at %s, and can be mounted only once: unmount it, or bind it to " SRES_MOUNT_POINT,
		elsewhere);
}

extern int sres_mount_probe(sres_mount_t *mount, sres_error_t *err)
{
	struct libmnt_table *table;
	char *path;
	int rc = 0;

	*mount = (sres_mount_t) { .supported = _kernel_has_resctrl() };
	if (_load_libmount(err))
		return -1;
	path = sres_path("/proc/self/mountinfo");
	if (!(table = MNT(mnt_new_table_from_file)(path))) {
		free(path);
		path = sres_path("/proc/mounts");
		table = MNT(mnt_new_table_from_file)(path);
	}
	if (table) {
		rc = _find_mount(table, mount, err);
		MNT(mnt_unref_table)(table);
	} else if (sres_file_exists(SRES_MOUNT_POINT "/info")) {
		mount->supported = mount->mounted = true;
	}
	free(path);
	return rc;
}

extern void sres_mount_free(sres_mount_t *mount)
{
	free(mount->options);
	*mount = (sres_mount_t) { 0 };
}

extern bool sres_mount_has_option(const char *options, const char *option)
{
	return options && !_load_libmount(NULL) &&
	       !MNT(mnt_optstr_get_option)(options, option, NULL, NULL);
}

extern int sres_mount_make(const char *options, sres_error_t *err)
{
	bool with_options = options && *options;
	struct libmnt_context *context;
	char reason[256] = "";
	int rc, code;

	if (_load_libmount(err))
		return -1;
	if (!(context = MNT(mnt_new_context)()))
		return sres_fail(err, ENOMEM,
				 "cannot mount resctrl: no memory");
	MNT(mnt_context_set_source)(context, "resctrl");
	MNT(mnt_context_set_fstype)(context, "resctrl");
	MNT(mnt_context_set_target)(context, SRES_MOUNT_POINT);
	MNT(mnt_context_set_optsmode)(context, MNT_OMODE_NOTAB);
	MNT(mnt_context_disable_helpers)(context, 1);
	MNT(mnt_context_disable_mtab)(context, 1);
	if (with_options)
		MNT(mnt_context_set_options)(context, options);

	rc = MNT(mnt_context_mount)(context);
	code = MNT(mnt_context_get_syscall_errno)(context);
	if (rc)
		MNT(mnt_context_get_excode)(context, rc, reason,
					    sizeof(reason));
	MNT(mnt_free_context)(context);
	if (!rc)
		return 0;
	if (with_options && (code == EINVAL))
		return sres_fail(
			err, code,
			"cannot mount resctrl with the options '%s': this kernel or hardware does not offer them; change mount_options",
			options);
	if (code == EBUSY)
		return sres_fail(
			err, code,
			"resctrl is mounted where this process cannot see it, and can be mounted only once: give the container the host's " SRES_MOUNT_POINT);
	return sres_fail(err, code ? code : EINVAL,
			 "cannot mount resctrl at " SRES_MOUNT_POINT ": %s",
			 reason);
}

extern void sres_mount_compare(const sres_mount_t *mount, const char *wanted)
{
	sres_names_t options = { 0 };

	sres_names_split(&options, wanted, ",");
	sres_vec_for_each (option, &options)
		if (!sres_mount_has_option(mount->options, *option))
			sres_warning(
				"resctrl is already mounted without %s; mount_options applies only when slurmd mounts it",
				*option);
	sres_names_free(&options);
}
