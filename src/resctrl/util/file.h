/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small files and directories, named by printf formats. */

#ifndef SRES_UTIL_FILE_H
#define SRES_UTIL_FILE_H

#include <sys/stat.h>

#include "src/resctrl/util/bitset.h"
#include "src/resctrl/util/error.h"

/*
 * A path that is given as a format is one of the node's, and the process has
 * one prefix for those: "" for this machine, or a directory with a copy of
 * another node's files. The caller keeps the text. Set it before any thread.
 */
extern void sres_prefix_set(const char *directory);
extern const char *sres_prefix(void);

/* A path of the node with the prefix, for a system call. Free it. */
extern char *sres_path(const char *fmt, ...) SRES_PRINTF(1, 2);

/* Longer files are refused with EFBIG. */
#define SRES_FILE_LIMIT ((size_t) 16 * 1024 * 1024)

/* Returns the text without its final newline, or NULL. The caller frees it. */
extern char *sres_file_read(sres_error_t *err, const char *fmt, ...)
	SRES_PRINTF(2, 3);

/* Reads one number in base 10 or 16. On failure *value is unchanged. */
extern int sres_file_read_u64(uint64_t *value, int base, sres_error_t *err,
			      const char *fmt, ...) SRES_PRINTF(4, 5);

/* Adds the members of a list like 0-3,8 to a set. */
extern int sres_file_read_bitset(sres_bitset_t *set, sres_error_t *err,
				 const char *fmt, ...) SRES_PRINTF(3, 4);

/* Writes to an existing file with one write(2), as sysfs and resctrl need. */
extern int sres_file_write(const char *text, sres_error_t *err, const char *fmt,
			   ...) SRES_PRINTF(3, 4);

/*
 * Replaces a file atomically, so that a reader sees the old or the new one. The
 * temporary file is in the same directory, and its name begins with a dot.
 */
extern int sres_file_replace(const void *data, size_t size, mode_t mode,
			     sres_error_t *err, const char *fmt, ...)
	SRES_PRINTF(5, 6);

/*
 * The same, but unless lock is NULL the new file has an OFD lock from the
 * moment it appears. Its descriptor replaces *lock, which may be -1.
 */
extern int sres_file_replace_locked(const char *path, const void *data,
				    size_t size, mode_t mode, int *lock,
				    sres_error_t *err);

/* The same without a lock, for a file that only its owner may ever read. */
extern int sres_file_replace_private(const char *path, const void *data,
				     size_t size, uid_t owner,
				     sres_error_t *err);

/*
 * Like sres_file_read(), but reads an open file, and sets errno. If regular is
 * set, a short first read counts as the end, which saves a system call.
 */
extern char *sres_read_all(int fd, bool regular);

/* Closes a descriptor unless it is -1, and sets it to -1. */
extern void sres_close(int *fd);

/* Writes all of data, even after short writes and signals. Sets errno. */
extern int sres_write_all(int fd, const void *data, size_t size);

/*
 * The same, for a user's descriptor that nobody may be reading. Fails with
 * ETIMEDOUT when sres_clock_ns() reaches the deadline.
 */
extern int sres_write_until(int fd, const char *text, uint64_t deadline);

/* As open(2), stat(2), unlink(2) and rmdir(2). A new file has the mode 0600. */
extern int sres_file_open(int flags, const char *fmt, ...) SRES_PRINTF(2, 3);
extern int sres_file_stat(struct stat *status, const char *fmt, ...)
	SRES_PRINTF(2, 3);
extern int sres_file_remove(const char *fmt, ...) SRES_PRINTF(1, 2);
extern int sres_dir_remove(const char *fmt, ...) SRES_PRINTF(1, 2);

extern bool sres_file_exists(const char *fmt, ...) SRES_PRINTF(1, 2);

/* Text that changes when the file does, or goes. The caller frees it. */
extern char *sres_file_stamp(const char *path);

/* Makes a directory of exactly that mode, unless it exists. */
extern int sres_dir_make(mode_t mode, sres_error_t *err, const char *fmt, ...)
	SRES_PRINTF(3, 4);

typedef enum {
	SRES_DIR_ALL,
	SRES_DIR_SUBDIRS, /* directories, and links to them */
} sres_dir_filter_t;

/* Adds the entries apart from . and .., in natural order: cpu2, cpu10. */
extern int sres_dir_list(sres_names_t *names, sres_dir_filter_t filter,
			 sres_error_t *err, const char *fmt, ...)
	SRES_PRINTF(4, 5);

#endif
