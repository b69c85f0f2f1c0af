/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The usage log: one record a line, from many writers. */

#include "src/resctrl/usage/log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/base/thread.h"

#define LOCK_TIMEOUT (2 * SRES_NS_PER_SECOND)

/* Far longer than any record. It bounds memory for a file without newlines. */
#define LINE_LIMIT ((size_t) 4 * 1024 * 1024)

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
	sres_error_t err; /* its code is 0 after success */
} writer_t;

static void *_write(void *argument)
{
	writer_t *writer = argument;
	int rc, fd = _open(writer->path, &writer->err);

	if (fd < 0)
		return NULL;
	rc = _append(fd, writer->path, writer->text, &writer->err);
	if (close(fd) && !rc)
		sres_fail_errno(&writer->err, "cannot write %s", writer->path);
	return NULL;
}

extern int sres_log_append(const char *path, json_object *record,
			   sres_error_t *err)
{
	writer_t *writer = sres_alloc(1, sizeof(*writer));
	pthread_t thread;
	int rc = 0;

	writer->path = sres_strdup(path);
	writer->text = sres_strdup(sres_json_text(record, false));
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

/* Returns false at EOF. A line that has a NUL or is too long is not usable. */
static bool _read_line(FILE *file, char *line, bool *usable)
{
	size_t used = 0;
	int next;

	*usable = true;
	while (((next = getc_unlocked(file)) != EOF) && (next != '\n')) {
		if (!next || (used == LINE_LIMIT - 1))
			*usable = false;
		else
			line[used++] = (char) next;
	}
	line[used] = '\0';
	return used || !*usable || (next != EOF);
}

static bool _is_record(json_object *record)
{
	bool ok = true;

	sres_json_get_u64(record, "job", &ok);
	sres_json_get_u64(record, "start", &ok);
	sres_json_get_u64(record, "end", &ok);
	sres_json_get_string(record, "step", &ok);
	sres_json_get_string(record, "node", &ok);
	return ok;
}

extern int sres_log_scan(FILE *file,
			 void (*visit)(void *context, json_object *record),
			 void *context, sres_log_bad_lines_t *bad_lines,
			 sres_error_t *err)
{
	char *line = sres_resize(NULL, LINE_LIMIT, 1);
	bool usable;

	*bad_lines = (sres_log_bad_lines_t) { 0 };
	for (uint64_t number = 1; _read_line(file, line, &usable); number++) {
		json_object *record;

		if (usable && !*line)
			continue;
		record = usable ? sres_json_parse(line, NULL) : NULL;
		if (_is_record(record))
			visit(context, record);
		else if (!bad_lines->count++)
			bad_lines->first = number;
		json_object_put(record);
	}
	free(line);
	return ferror(file) ? sres_fail_errno(err, "cannot read") : 0;
}
