/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The usage log: one record a line, from many writers. */

#include "src/resctrl/usage/log.h"

#include <errno.h>
#include <fcntl.h>
#include <json_visit.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

#define LOCK_TIMEOUT (2 * SRES_NS_PER_SECOND)

/*
 * O_APPEND alone keeps lines apart on a local disk. The lock does so on NFS,
 * and makes it safe to truncate a partly written line.
 */
static bool _lock(int fd)
{
	struct flock whole = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
	uint64_t deadline = sres_clock_ns() + LOCK_TIMEOUT;

	while (fcntl(fd, F_OFD_SETLK, &whole)) {
		if (((errno != EAGAIN) && (errno != EACCES)) ||
		    (sres_clock_ns() > deadline))
			return false;
		usleep(2000);
	}
	return true;
}

static int _check_file(int fd, const char *path, sres_error_t *err)
{
	struct stat status;

	if (fstat(fd, &status))
		return sres_fail_errno(err, "cannot write %s", path);
	if (!S_ISREG(status.st_mode) || (status.st_nlink > 1))
		return sres_fail(
			err, EINVAL,
			"cannot write %s: not a regular file with one name",
			path);
	if (status.st_uid != geteuid())
		return sres_fail(err, EPERM,
				 "cannot write %s: it belongs to user %u", path,
				 (unsigned) status.st_uid);
	if ((status.st_mode & S_IRWXO) && fchmod(fd, S_IRUSR | S_IWUSR))
		return sres_fail_errno(err, "cannot make %s private", path);
	return 0;
}

static int _append(int fd, const char *path, const char *text,
		   sres_error_t *err)
{
	bool locked = _lock(fd);
	off_t size = lseek(fd, 0, SEEK_END);
	char last = '\n', *line;
	int rc = 0;

	/* If a crash left a partial line, end it first. */
	if ((size > 0) && (pread(fd, &last, 1, size - 1) != 1))
		last = '\n';
	line = sres_format("%s%s\n", (last == '\n') ? "" : "\n", text);
	if (sres_write_all(fd, line, strlen(line))) {
		rc = sres_fail_errno(err, "cannot write %s", path);
		if (locked && (lseek(fd, 0, SEEK_END) > size) &&
		    ftruncate(fd, size))
			sres_fail_within(err, "left a torn line");
	}
	free(line);
	return rc;
}

/* Returns a descriptor, or -1. */
static int _open(const char *path, sres_error_t *err)
{
	int fd = open(path,
		      O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK |
			      O_NOCTTY | O_CLOEXEC,
		      S_IRUSR | S_IWUSR);

	if (fd < 0)
		return sres_fail_errno(err, "cannot write %s", path);
	if (_check_file(fd, path, err))
		sres_close(&fd);
	return fd;
}

typedef struct {
	char *path;
	char *text;
	char *waiting;
	sres_error_t err; /* its code is 0 after success */
} writer_t;

extern int sres_log_append_now(const char *path, const char *line,
			       const char *waiting, sres_error_t *err)
{
	int rc, fd = _open(path, err);

	if (fd < 0)
		return -1;
	rc = _append(fd, path, line, err);
	if (close(fd) && !rc)
		rc = sres_fail_errno(err, "cannot write %s", path);
	if (!rc && waiting)
		sres_ledger_remove(&sres_unlogged_records, waiting);
	return rc;
}

static void *_write(void *argument)
{
	writer_t *writer = argument;

	sres_log_append_now(writer->path, writer->text, writer->waiting,
			    &writer->err);
	return NULL;
}

extern int sres_log_append(const char *path, const char *line,
			   const char *waiting, sres_error_t *err)
{
	writer_t *writer = sres_alloc(1, sizeof(*writer));
	pthread_t thread;
	int rc = 0;

	writer->path = sres_strdup(path);
	writer->text = sres_strdup(line);
	writer->waiting = sres_strdup(waiting);
	if ((errno = sres_thread_start(&thread, _write, writer)))
		sres_fail_errno(&writer->err,
				"cannot start a thread to write %s", path);
	else if (!sres_thread_await(thread, SRES_LOG_TIMEOUT_SECONDS))
		return sres_fail(
			err, ETIMEDOUT,
			"cannot write %s: its filesystem has not answered for %d s",
			path, SRES_LOG_TIMEOUT_SECONDS);
	if (writer->err.code)
		rc = sres_fail(err, writer->err.code, "%s", writer->err.text);
	free(writer->path);
	free(writer->text);
	free(writer->waiting);
	free(writer);
	return rc;
}

static int _probe_filesystem(const char *path)
{
	char *copy = sres_strdup(path);
	struct statvfs status;
	int code = 0;

	if (statvfs(dirname(copy), &status))
		code = (errno == EACCES) ? 0 : errno;
	else if (status.f_flag & ST_RDONLY)
		code = EROFS;
	else if (status.f_blocks && !status.f_bfree)
		code = ENOSPC;
	free(copy);
	return code;
}

extern int sres_log_probe(const char *path, sres_error_t *err)
{
	int fd, rc = 0;

	if ((errno = _probe_filesystem(path)))
		return sres_fail_errno(err, "cannot write %s", path);
	if (geteuid())
		return 0;
	if ((fd = _open(path, err)) < 0)
		return -1;
	/* Even an empty write waits for a frozen filesystem. */
	if (write(fd, "", 0))
		rc = sres_fail_errno(err, "cannot write %s", path);
	close(fd);
	return rc;
}

/* json-c reads NaN and Infinity, and would print them, but they are no JSON. */
static int _stop_at_non_number(json_object *value, int flags,
			       json_object *parent, const char *key,
			       size_t *index, void *found)
{
	(void) flags;
	(void) parent;
	(void) key;
	(void) index;
	if (!json_object_is_type(value, json_type_double) ||
	    isfinite(json_object_get_double(value)))
		return JSON_C_VISIT_RETURN_CONTINUE;
	*(bool *) found = true;
	return JSON_C_VISIT_RETURN_STOP;
}

static int _decode(json_object *record, sres_usage_t *usage, sres_error_t *err)
{
	bool non_number = false;

	if (sres_fields_decode(sres_usage_fields, record, usage, err))
		return -1;
	json_c_visit(record, 0, _stop_at_non_number, &non_number);
	return non_number ? sres_fail(err, EINVAL, "a number is not finite") :
			    0;
}

extern int sres_log_scan(FILE *file, sres_log_visit_t visit, void *context,
			 sres_log_bad_lines_t *bad_lines, sres_error_t *err)
{
	sres_json_lines_t lines = { .file = file };

	*bad_lines = (sres_log_bad_lines_t) { 0 };
	while (sres_json_lines_next(&lines)) {
		sres_usage_t usage = { 0 };

		if (lines.object &&
		    !_decode(lines.object, &usage, &lines.damage)) {
			if (!lines.utf8 && !bad_lines->first_not_utf8)
				bad_lines->first_not_utf8 = lines.number;
			visit(context, &usage, lines.text);
		} else if (!bad_lines->count++) {
			bad_lines->first = lines.number;
			bad_lines->damage = lines.damage;
		}
		sres_fields_free(sres_usage_fields, &usage);
	}
	return sres_json_lines_end(&lines, err);
}
