/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger: versioned JSON records that all of a host's daemons share. */

#include "src/resctrl/ledger/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/runtime/digest.h"

#define LOCK_FILE SRES_LEDGER_DIR "/lock"
#define RECORD SRES_LEDGER_DIR "/%s/%s"

/* These locks belong to the open file, so they work between threads too. */
static int _lock(int fd, int command, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET };

	if (TEMP_FAILURE_RETRY(fcntl(fd, command, &lock)))
		return -1;
	return lock.l_type;
}

static int _open_lock_file(void)
{
	return open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* The holder before us may remove the ledger; then we start again. */
extern int sres_ledger_lock(sres_error_t *err)
{
	struct stat status;

	for (;;) {
		int fd = _open_lock_file();

		if ((fd < 0) && (errno == ENOENT)) {
			if (sres_dir_make(0755, err, SRES_LEDGER_DIR))
				return -1;
			fd = _open_lock_file();
		}
		if ((fd < 0) || (_lock(fd, F_OFD_SETLKW, F_WRLCK) < 0) ||
		    fstat(fd, &status)) {
			sres_fail_errno(err, "cannot lock " LOCK_FILE);
			if (fd >= 0)
				close(fd);
			return -1;
		}
		if (status.st_nlink)
			return fd;
		close(fd);
	}
}

/* So that whoever comes by after a reset leaves nothing behind. */
static void _remove_if_empty(void)
{
	sres_names_t entries = { 0 };

	if (sres_file_exists(SRES_LEDGER_DIR "/" SRES_RECORD_NODE))
		return;
	sres_dir_list(&entries, SRES_DIR_ALL, NULL, SRES_LEDGER_DIR);
	if ((entries.count == 1) && !unlink(LOCK_FILE))
		rmdir(SRES_LEDGER_DIR);
	sres_names_free(&entries);
}

extern void sres_ledger_unlock(int lock)
{
	if (lock < 0)
		return;
	_remove_if_empty();
	/* Closing is not enough if another thread has forked meanwhile. */
	_lock(lock, F_OFD_SETLK, F_UNLCK);
	close(lock);
}

static int _list(const char *kind, bool temporary, sres_names_t *names,
		 sres_error_t *err)
{
	sres_names_t all = { 0 };
	int rc = sres_dir_list(&all, SRES_DIR_ALL, err, SRES_LEDGER_DIR "/%s",
			       kind);

	if (rc && (errno == ENOENT))
		rc = 0;
	sres_vec_for_each (name, &all)
		if ((**name == '.') == temporary)
			sres_names_add(names, *name);
	sres_names_free(&all);
	return rc;
}

extern int sres_ledger_list(const char *kind, sres_names_t *names,
			    sres_error_t *err)
{
	return _list(kind, false, names, err);
}

extern json_object *sres_ledger_read(const char *kind, const char *name,
				     sres_error_t *err)
{
	char *text = sres_file_read(err, RECORD, kind, name);
	json_object *record;
	uint64_t version;

	if (!text)
		return NULL;
	record = sres_json_parse(text, err);
	free(text);
	version = sres_json_get_u64(record, "version", NULL);
	if (version && (version <= SRES_LEDGER_VERSION))
		return record;
	if (version)
		sres_fail(err, EPROTO,
			  "it has version %" PRIu64
			  ", and this release reads up to %d",
			  version, SRES_LEDGER_VERSION);
	else if (record)
		sres_fail(err, EINVAL, "it has no version");
	json_object_put(record);
	errno = EINVAL;
	sres_fail_within(err, "cannot understand " RECORD, kind, name);
	return NULL;
}

extern bool sres_ledger_has(const char *kind, const char *name)
{
	return sres_file_exists(RECORD, kind, name);
}

static int _open_record(const char *kind, const char *name)
{
	char *path = sres_format(RECORD, kind, name);
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);

	free(path);
	return fd;
}

/* One write into the blocks that the record has, padded with spaces. */
static bool _overwrite(const char *kind, const char *name, const char *text)
{
	int fd = _open_record(kind, name);
	char *padded = NULL;
	struct stat status;
	bool done = false;

	/* The digest knows a changed record only by its new inode. */
	sres_ledger_remove(SRES_RECORD_DIGEST, SRES_DIGEST_JOBS);
	if ((fd >= 0) && !fstat(fd, &status) &&
	    ((size_t) status.st_size >= strlen(text)) &&
	    ((size_t) status.st_size <= SRES_FILE_LIMIT)) {
		padded = sres_format("%-*s", (int) status.st_size, text);
		done = !sres_write_all(fd, padded, status.st_size);
	}
	free(padded);
	if (fd >= 0)
		close(fd);
	errno = ENOSPC;
	return done;
}

extern int sres_ledger_write(const char *kind, const char *name,
			     json_object *record, mode_t mode,
			     sres_error_t *err)
{
	char *text;
	int rc;

	sres_json_put_u64(record, "version", SRES_LEDGER_VERSION);
	text = sres_format("%s\n", sres_json_text(record, false));
	rc = sres_file_replace(text, strlen(text), mode, err, RECORD, kind,
			       name);
	if (rc && (errno == ENOENT) &&
	    !sres_dir_make(0755, err, SRES_LEDGER_DIR "/%s", kind))
		rc = sres_file_replace(text, strlen(text), mode, err, RECORD,
				       kind, name);
	if (rc && (errno == ENOSPC) && _overwrite(kind, name, text))
		rc = 0;
	free(text);
	return rc;
}

extern void sres_ledger_remove(const char *kind, const char *name)
{
	char *path = sres_format(RECORD, kind, name);

	unlink(path);
	free(path);
}

extern void sres_ledger_remove_all(const char *kind)
{
	char *path = sres_format(SRES_LEDGER_DIR "/%s", kind);
	sres_names_t names = { 0 };

	sres_dir_list(&names, SRES_DIR_ALL, NULL, "%s", path);
	sres_vec_for_each (name, &names)
		sres_ledger_remove(kind, *name);
	rmdir(path);
	sres_names_free(&names);
	free(path);
}

extern int sres_ledger_hold(const char *kind, const char *name,
			    sres_error_t *err)
{
	int fd = _open_record(kind, name);

	if ((fd >= 0) && (_lock(fd, F_OFD_SETLK, F_WRLCK) >= 0))
		return fd;
	sres_fail_errno(err, "cannot lock " RECORD, kind, name);
	if (fd >= 0)
		close(fd);
	return -1;
}

extern bool sres_ledger_held(const char *kind, const char *name)
{
	int fd = _open_record(kind, name);
	bool held;

	/* When in doubt it is held, since that takes nothing from anybody. */
	if (fd < 0)
		return errno != ENOENT;
	held = (_lock(fd, F_OFD_GETLK, F_WRLCK) != F_UNLCK);
	close(fd);
	return held;
}

extern void sres_ledger_tidy(void)
{
	sres_names_t kinds = { 0 };

	sres_dir_list(&kinds, SRES_DIR_SUBDIRS, NULL, SRES_LEDGER_DIR);
	sres_vec_for_each (kind, &kinds) {
		sres_names_t names = { 0 };

		_list(*kind, true, &names, NULL);
		sres_vec_for_each (name, &names)
			sres_ledger_remove(*kind, *name);
		sres_names_free(&names);
	}
	sres_names_free(&kinds);
}
