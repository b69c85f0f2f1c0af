/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small files and directories, named by printf formats. */

#include "src/resctrl/util/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"

#define SAME_OWNER ((uid_t) - 1)

/*
 * The kernel's files come in pieces of about a page. So a first read that does
 * not fill this has had the whole file.
 */
#define FIRST_READ 2048

static const char *prefix = "";

extern void sres_prefix_set(const char *directory)
{
	prefix = directory;
}

extern const char *sres_prefix(void)
{
	return prefix;
}

/* A path that is too long becomes "", since a cut one could name another. */
static void _format_path(char path[PATH_MAX], const char *fmt, va_list args)
{
	size_t used = strlen(prefix);

	if ((used >= PATH_MAX) ||
	    ((size_t) vsnprintf(mempcpy(path, prefix, used), PATH_MAX - used,
				fmt, args) >= PATH_MAX - used))
		path[0] = '\0';
}

/* Formats the caller's variable arguments into path, a char[PATH_MAX]. */
#define FORMAT_PATH(path, fmt) \
	do { \
		va_list args; \
		va_start(args, fmt); \
		_format_path(path, fmt, args); \
		va_end(args); \
	} while (0)

extern char *sres_path(const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return sres_strdup(path);
}

extern char *sres_read_all(int fd, bool regular)
{
	size_t used = 0, size = FIRST_READ;
	char *text = sres_resize(NULL, size, 1);
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(
			read(fd, text + used, size - used - 1))) > 0) {
		if ((used += got) > SRES_FILE_LIMIT) {
			errno = EFBIG;
			got = -1;
			break;
		}
		if (used == size - 1)
			text = sres_resize(text, size *= 4, 1);
		else if (regular && (size == FIRST_READ))
			break;
	}
	if (got < 0) {
		free(text);
		return NULL;
	}
	if (used && (text[used - 1] == '\n'))
		used--;
	text[used] = '\0';
	return text;
}

static char *_read_file(const char *path, sres_error_t *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text = (fd < 0) ? NULL : sres_read_all(fd, true);

	if (!text)
		sres_fail_errno(err, "cannot read %s", path);
	if (fd >= 0)
		close(fd);
	return text;
}

extern char *sres_file_read(sres_error_t *err, const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return _read_file(path, err);
}

extern int sres_file_read_u64(uint64_t *value, int base, sres_error_t *err,
			      const char *fmt, ...)
{
	char path[PATH_MAX], *text;
	int rc = 0;

	FORMAT_PATH(path, fmt);
	if (!(text = _read_file(path, err)))
		return -1;
	if (!sres_parse_u64(sres_trim(text), base, value)) {
		char *safe = sres_printable(text, 40);

		rc = sres_fail(err, EINVAL, "%s holds '%s', not a number", path,
			       safe);
		free(safe);
	}
	free(text);
	return rc;
}

extern int sres_file_read_bitset(sres_bitset_t *set, sres_error_t *err,
				 const char *fmt, ...)
{
	char path[PATH_MAX], *text;
	int rc;

	FORMAT_PATH(path, fmt);
	if (!(text = _read_file(path, err)))
		return -1;
	rc = sres_bitset_parse(set, text, err);
	free(text);
	return rc ? sres_fail_within(err, "%s", path) : 0;
}

extern int sres_file_write(const char *text, sres_error_t *err, const char *fmt,
			   ...)
{
	size_t size = strlen(text);
	char path[PATH_MAX];
	ssize_t written;
	int fd, code;

	FORMAT_PATH(path, fmt);
	if ((fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC)) < 0)
		return sres_fail_errno(err, "cannot write %s", path);
	written = TEMP_FAILURE_RETRY(write(fd, text, size));
	code = (written < 0) ? errno : EIO;
	close(fd);
	if (written == (ssize_t) size)
		return 0;
	errno = code;
	return sres_fail_errno(err, "cannot write %s", path);
}

extern int sres_write_all(int fd, const void *data, size_t size)
{
	const char *next = data;

	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (written < 0)
			return -1;
		next += written;
		size -= written;
	}
	return 0;
}

/*
 * Opens a pipe or terminal again, without blocking: another writer could fill
 * it between our poll() and write(). Returns -1 for other files.
 */
static int _open_nonblocking(int fd)
{
	struct stat status;
	char path[32];

	if (fstat(fd, &status) || !(S_ISFIFO(status.st_mode) || isatty(fd)))
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

extern int sres_write_until(int fd, const char *text, uint64_t deadline)
{
	int own_fd = _open_nonblocking(fd), code = 0;
	struct pollfd out = { .fd = (own_fd < 0) ? fd : own_fd,
			      .events = POLLOUT };

	for (size_t left = strlen(text); left && !code;) {
		uint64_t now = sres_clock_ns();
		ssize_t written;

		if (now >= deadline) {
			code = ETIMEDOUT;
		} else if (poll(&out, 1,
				(int) ((deadline - now) / SRES_NS_PER_MS) +
					1) <= 0) {
			continue;
		} else if ((written = write(out.fd, text,
					    SRES_MIN(left, PIPE_BUF))) >= 0) {
			text += written;
			left -= written;
		} else if ((errno != EAGAIN) && (errno != EINTR)) {
			code = errno;
		}
	}
	if (own_fd >= 0)
		close(own_fd);
	errno = code;
	return code ? -1 : 0;
}

static int _replace(const char *path, const void *data, size_t size,
		    mode_t mode, uid_t owner, int *lock, sres_error_t *err)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? (slash + 1) : path;
	char *temporary =
		sres_format("%.*s.%s.XXXXXX", (int) (name - path), path, name);
	struct flock whole_file = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
	int fd = mkostemp(temporary, O_CLOEXEC), rc = 0;

	/* The lock comes first, while no user can open the file to take one. */
	if ((fd < 0) || (lock && fcntl(fd, F_OFD_SETLK, &whole_file)) ||
	    ((mode != 0600) && fchmod(fd, mode)) ||
	    ((owner != SAME_OWNER) && fchown(fd, owner, (gid_t) -1)) ||
	    sres_write_all(fd, data, size))
		rc = sres_fail_errno(err, "cannot write %s", path);
	if ((fd >= 0) && !lock && close(fd) && !rc)
		rc = sres_fail_errno(err, "cannot write %s", path);
	if (!rc && rename(temporary, path))
		rc = sres_fail_errno(err, "cannot replace %s", path);
	if (rc && (fd >= 0)) {
		int code = errno;

		unlink(temporary);
		if (lock)
			close(fd);
		errno = code;
	} else if (!rc && lock) {
		sres_close(lock);
		*lock = fd;
	}
	free(temporary);
	return rc;
}

extern int sres_file_replace_locked(const char *path, const void *data,
				    size_t size, mode_t mode, int *lock,
				    sres_error_t *err)
{
	return _replace(path, data, size, mode, SAME_OWNER, lock, err);
}

extern int sres_file_replace_private(const char *path, const void *data,
				     size_t size, uid_t owner,
				     sres_error_t *err)
{
	return _replace(path, data, size, 0600, owner, NULL, err);
}

extern int sres_file_replace(const void *data, size_t size, mode_t mode,
			     sres_error_t *err, const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return sres_file_replace_locked(path, data, size, mode, NULL, err);
}

extern void sres_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

extern int sres_file_open(int flags, const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return open(path, flags | O_CLOEXEC, 0600);
}

extern int sres_file_stat(struct stat *status, const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return stat(path, status);
}

extern int sres_file_remove(const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return unlink(path);
}

extern int sres_dir_remove(const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return rmdir(path);
}

extern bool sres_file_exists(const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	return !access(path, F_OK);
}

/*
 * Sets the mode, since slurmstepd may have the user's umask. In resctrl stat()
 * is much cheaper than chmod(), so check first.
 */
static int _undo_umask(const char *path, mode_t mode)
{
	struct stat status;

	if (!stat(path, &status) && ((status.st_mode & ALLPERMS) == mode))
		return 0;
	return chmod(path, mode);
}

extern char *sres_file_stamp(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return sres_strdup(path);
	return sres_format("%s %ju %jd %jd.%ld", path,
			   (uintmax_t) status.st_ino, (intmax_t) status.st_size,
			   (intmax_t) status.st_ctim.tv_sec,
			   status.st_ctim.tv_nsec);
}

extern int sres_dir_make(mode_t mode, sres_error_t *err, const char *fmt, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, fmt);
	if (mkdir(path, mode) ? (errno != EEXIST) : _undo_umask(path, mode))
		return sres_fail_errno(err, "cannot create %s", path);
	return 0;
}

static bool _is_directory(DIR *dir, const struct dirent *entry)
{
	int fd = dirfd(dir);
	struct stat status;

	if ((entry->d_type != DT_UNKNOWN) && (entry->d_type != DT_LNK))
		return entry->d_type == DT_DIR;
	return (fd >= 0) && !fstatat(fd, entry->d_name, &status, 0) &&
	       S_ISDIR(status.st_mode);
}

static int _natural_order(const void *a, const void *b)
{
	return strverscmp(*(char *const *) a, *(char *const *) b);
}

extern int sres_dir_list(sres_names_t *names, sres_dir_filter_t filter,
			 sres_error_t *err, const char *fmt, ...)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *dir;
	int rc = 0;

	FORMAT_PATH(path, fmt);
	if (!(dir = opendir(path)))
		return sres_fail_errno(err, "cannot list %s", path);
	for (errno = 0; (entry = readdir(dir)); errno = 0) {
		if (sres_equal(entry->d_name, ".") ||
		    sres_equal(entry->d_name, ".."))
			continue;
		if ((filter == SRES_DIR_ALL) || _is_directory(dir, entry))
			sres_names_add(names, entry->d_name);
	}
	if (errno)
		rc = sres_fail_errno(err, "cannot list %s", path);
	closedir(dir);
	if (names->count)
		qsort((void *) names->at, names->count, sizeof(*names->at),
		      _natural_order);
	return rc;
}
