/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger: versioned JSON records that all of a host's daemons share. */

#include "src/resctrl/state/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"

/* Copies of the records that must outlast the removal of the ledger. */

/*
 * Only the ledger knows what the kernel's settings were before we changed them.
 * So such a record has a copy in an extended attribute of the kernel's own
 * directory, which no cleaner of /run reaches and no reboot keeps.
 *
 * These do nothing for other kinds, or where the attribute is refused.
 */

/* Only root can read or write attributes named "trusted". */
#define BACKUP_PREFIX "trusted.slurm."

typedef struct {
	char directory[PATH_MAX];
	char attribute[XATTR_NAME_MAX + 1];
} backup_t;

static bool _find_backup(const sres_record_kind_t *kind, const char *name,
			 backup_t *backup)
{
	if (!kind->backup_on)
		return false;
	snprintf(backup->directory, sizeof(backup->directory), "%s%s",
		 sres_prefix(), kind->backup_on);
	snprintf(backup->attribute, sizeof(backup->attribute),
		 BACKUP_PREFIX "%s", name);
	return true;
}

/* Returns NULL if there is none. The caller frees it. */
static char *_read_backup(const sres_record_kind_t *kind, const char *name)
{
	backup_t backup;
	ssize_t size;
	char *text;

	if (!_find_backup(kind, name, &backup))
		return NULL;
	text = sres_resize(NULL, XATTR_SIZE_MAX + 1, 1);
	size = getxattr(backup.directory, backup.attribute, text,
			XATTR_SIZE_MAX);
	if (size > 0)
		text[size] = '\0';
	else
		sres_replace(&text, NULL);
	return text;
}

/* Adds the names that the list lacks. */
static void _list_backups(const sres_record_kind_t *kind, sres_names_t *names)
{
	backup_t backup;
	ssize_t size;
	char *list;

	if (!_find_backup(kind, "", &backup))
		return;
	list = sres_resize(NULL, XATTR_LIST_MAX, 1);
	size = listxattr(backup.directory, list, XATTR_LIST_MAX);
	for (ssize_t at = 0; at < size; at += (ssize_t) strlen(list + at) + 1)
		if (sres_starts_with(list + at, BACKUP_PREFIX) &&
		    !sres_names_has(names, list + at + strlen(BACKUP_PREFIX)))
			sres_names_add(names,
				       list + at + strlen(BACKUP_PREFIX));
	free(list);
}

#define DIRECTORY SRES_LEDGER_DIR "/%s"
#define RECORD DIRECTORY "/%s"

extern int sres_ledger_list(const sres_record_kind_t *kind, sres_names_t *names,
			    sres_error_t *err)
{
	if (sres_dir_list(names, SRES_DIR_ALL, err, DIRECTORY,
			  kind->directory) &&
	    (errno != ENOENT))
		return -1;
	for (size_t i = names->count; i--;)
		if (*names->at[i] == '.')
			sres_names_remove(names, i);
	_list_backups(kind, names);
	return 0;
}

extern bool sres_ledger_has(const sres_record_kind_t *kind, const char *name)
{
	return sres_file_exists(RECORD, kind->directory, name);
}

static int _open(const sres_record_kind_t *kind, const char *name, int access)
{
	return sres_file_open(access | O_NOFOLLOW, RECORD, kind->directory,
			      name);
}

static int _version(const sres_record_kind_t *kind)
{
	return kind->lasting ? SRES_LASTING_VERSION : SRES_LEDGER_VERSION;
}

static int _decode(const sres_record_kind_t *kind, const char *text,
		   void *record, sres_error_t *err)
{
	json_object *object = sres_json_parse(text, err);
	uint64_t version = sres_json_get_u64(object, "version", NULL);
	int rc = 0;

	if (!object)
		return -1;
	if (version && (version != (uint64_t) _version(kind))) {
		rc = sres_fail(err, EPROTO,
			       "it has version %" PRIu64
			       ", and this release reads version %d",
			       version, _version(kind));
	} else if (!version ||
		   sres_fields_decode(kind->fields, object, record, NULL) ||
		   (kind->finish && !kind->finish(record))) {
		sres_fields_free(kind->fields, record);
		rc = sres_fail(err, EINVAL, "a member is missing or wrong");
	}
	json_object_put(object);
	return rc;
}

extern int sres_ledger_open(const sres_record_kind_t *kind, const char *name,
			    void *record, sres_error_t *err)
{
	int fd = _open(kind, name, O_RDONLY);
	char *text = (fd < 0) ? NULL : sres_read_all(fd, true);

	if (!text) {
		sres_fail_errno(err, "cannot read %s" RECORD, sres_prefix(),
				kind->directory, name);
		sres_close(&fd);
	} else if (_decode(kind, text, record, err)) {
		sres_fail_within(err, "cannot understand %s" RECORD,
				 sres_prefix(), kind->directory, name);
		sres_close(&fd);
	}
	free(text);
	return fd;
}

extern int sres_ledger_read(const sres_record_kind_t *kind, const char *name,
			    void *record, sres_error_t *err)
{
	sres_error_t problem;
	int rc = 0, fd = sres_ledger_open(kind, name, record, &problem);
	char *backup = NULL;

	if ((fd < 0) && (problem.code == ENOENT))
		backup = _read_backup(kind, name);
	if ((fd < 0) && (!backup || _decode(kind, backup, record, NULL)))
		rc = sres_fail(err, problem.code, "%s", problem.text);
	sres_close(&fd);
	free(backup);
	return rc;
}

extern bool sres_ledger_unchanged(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_nlink;
}

/* One write into the blocks that the record has, padded with spaces. */
static bool _overwrite(const sres_record_kind_t *kind, const char *name,
		       const char *text)
{
	int fd = _open(kind, name, O_WRONLY);
	char *padded = NULL;
	struct stat status;
	bool done = false;

	if ((fd >= 0) && !fstat(fd, &status) &&
	    ((size_t) status.st_size >= strlen(text)) &&
	    ((size_t) status.st_size <= SRES_FILE_LIMIT)) {
		padded = sres_format("%-*s", (int) status.st_size, text);
		done = !sres_write_all(fd, padded, status.st_size);
	}
	free(padded);
	sres_close(&fd);
	return done;
}

extern int sres_ledger_write(const sres_record_kind_t *kind, const char *name,
			     const void *record, int *lock, sres_error_t *err)
{
	json_object *object = record ?
				      sres_fields_encode(kind->fields, record) :
				      json_object_new_object();
	char *path = sres_path(RECORD, kind->directory, name), *text;
	backup_t backup;
	int rc;

	sres_json_put_u64(object, "version", _version(kind));
	text = sres_format("%s\n", sres_json_bytes(object));
	rc = sres_file_replace_locked(path, text, strlen(text), kind->mode,
				      lock, err);

	/* The directory is missing, or sres_ledger_tidy() ran meanwhile. */
	if (rc && (errno == ENOENT))
		rc = sres_dir_make(0755, err, SRES_LEDGER_DIR) ||
		     sres_dir_make(0755, err, DIRECTORY, kind->directory) ||
		     sres_file_replace_locked(path, text, strlen(text),
					      kind->mode, lock, err);
	if (rc && (errno == ENOSPC) && (!lock || (*lock >= 0)))
		rc = !_overwrite(kind, name, text);
	if (!rc && _find_backup(kind, name, &backup))
		setxattr(backup.directory, backup.attribute, text, strlen(text),
			 0);

	json_object_put(object);
	free(text);
	free(path);
	return rc ? -1 : 0;
}

extern bool sres_ledger_is_locked(const sres_record_kind_t *kind,
				  const char *name)
{
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
	int fd = _open(kind, name, O_RDONLY);
	bool locked;

	/*
	 * In doubt, say locked: then nothing of its owner's is cleaned up. A
	 * lock for reading does not count, since any reader can take one.
	 */
	if (fd < 0)
		return errno != ENOENT;
	locked = fcntl(fd, F_OFD_GETLK, &lock) || (lock.l_type == F_WRLCK) ||
		 !sres_ledger_unchanged(fd);
	close(fd);
	return locked;
}

extern int64_t sres_ledger_age(const sres_record_kind_t *kind, const char *name)
{
	struct stat status;

	if (sres_file_stat(&status, RECORD, kind->directory, name))
		return 0;
	return time(NULL) - status.st_mtime;
}

extern bool sres_ledger_remove(const sres_record_kind_t *kind, const char *name)
{
	backup_t backup;

	if (_find_backup(kind, name, &backup))
		removexattr(backup.directory, backup.attribute);
	return !sres_file_remove(RECORD, kind->directory, name);
}

static void _remove_files(const char *directory, const char *prefix)
{
	sres_names_t names = { 0 };

	sres_dir_list(&names, SRES_DIR_ALL, NULL, DIRECTORY, directory);
	sres_vec_for_each (name, &names)
		if (sres_starts_with(*name, prefix))
			sres_file_remove(RECORD, directory, *name);
	sres_names_free(&names);
}

extern void sres_ledger_remove_all(const char *directory)
{
	_remove_files(directory, "");
	sres_dir_remove(DIRECTORY, directory);
}

extern void sres_ledger_tidy(void)
{
	sres_names_t directories = { 0 };

	sres_dir_list(&directories, SRES_DIR_SUBDIRS, NULL, SRES_LEDGER_DIR);
	sres_vec_for_each (directory, &directories)
		_remove_files(*directory, ".");
	sres_names_free(&directories);
}
