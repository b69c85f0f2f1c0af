/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger's locks. A wait fails after 5 s with the same holder. */

#include "src/resctrl/ledger/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/records.h"

#define LOCK_FILE "%s" SRES_LEDGER_DIR "/%s"
#define TIMEOUT_NS (SRES_LOCK_TIMEOUT_SECONDS * SRES_NS_PER_SECOND)

/* The kernel cannot wait for a lock with a deadline, so waiters poll. */
#define SHORTEST_PAUSE_NS (1 * SRES_NS_PER_MS)
#define LONGEST_PAUSE_NS (100 * SRES_NS_PER_MS)

/* OFD locks belong to the open file, so they work between threads too. */
static int _fcntl(int fd, int command, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET };

	return fcntl(fd, command, &lock) ? -1 : lock.l_type;
}

static bool _same_time(struct timespec a, struct timespec b)
{
	return (a.tv_sec == b.tv_sec) && (a.tv_nsec == b.tv_nsec);
}

/* Each holder sets the file's time, so a new time means a new holder. */
static int _wait(int fd)
{
	uint64_t began = sres_clock_ns(), changed = began;
	struct timespec last = { 0 };

	while (_fcntl(fd, F_OFD_SETLK, F_WRLCK) < 0) {
		uint64_t now, pause;
		struct stat status;

		if (((errno != EAGAIN) && (errno != EACCES)) ||
		    fstat(fd, &status))
			return -1;
		now = sres_clock_ns();
		if (!_same_time(status.st_mtim, last))
			changed = now;
		last = status.st_mtim;
		if (now - changed >= TIMEOUT_NS) {
			errno = ETIMEDOUT;
			return -1;
		}
		pause = SRES_MAX((now - began) / 8, SHORTEST_PAUSE_NS);
		usleep(SRES_MIN(pause, LONGEST_PAUSE_NS) / 1000);
	}
	futimens(fd, NULL);
	return 0;
}

extern int sres_lock_take(const char *root, const char *name, sres_error_t *err)
{
	const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
	char *path = sres_format(LOCK_FILE, root, name);
	int fd = -1;

	/* If the holder before us has removed the file, start again. */
	do {
		sres_close(&fd);
		if (((fd = open(path, flags, 0600)) < 0) && (errno == ENOENT) &&
		    !sres_dir_make(0755, NULL, "%s" SRES_LEDGER_DIR, root))
			fd = open(path, flags, 0600);
		if ((fd >= 0) && _wait(fd))
			sres_close(&fd);
	} while ((fd >= 0) && !sres_ledger_unchanged(fd));

	if ((fd < 0) && (errno == ETIMEDOUT))
		sres_fail(err, ETIMEDOUT,
			  "another process has held %s for %d s", path,
			  SRES_LOCK_TIMEOUT_SECONDS);
	else if (fd < 0)
		sres_fail_errno(err, "cannot lock %s", path);
	free(path);
	return fd;
}

extern void sres_lock_release(const char *root, const char *name, int lock)
{
	if (lock < 0)
		return;
	if (!sres_ledger_has(root, &sres_node_records, "")) {
		char *path = sres_format(LOCK_FILE, root, name);

		unlink(path);
		rmdir(dirname(path));
		free(path);
	}
	/* Closing is not enough if another thread has forked meanwhile. */
	_fcntl(lock, F_OFD_SETLK, F_UNLCK);
	close(lock);
}

extern bool sres_lock_seems_stuck(const char *root, const char *name)
{
	char *path = sres_format(LOCK_FILE, root, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	bool stuck = (fd >= 0) &&
		     (_fcntl(fd, F_OFD_GETLK, F_WRLCK) != F_UNLCK) &&
		     !fstat(fd, &status) && (time(NULL) - status.st_mtime > 1);

	sres_close(&fd);
	free(path);
	return stuck;
}

/* A new holder may not have set the time yet, so this looks at least twice. */
static bool _stays_held(int fd)
{
	uint64_t began = sres_clock_ns();
	struct stat first, now;

	if (fstat(fd, &first))
		return false;
	while ((_fcntl(fd, F_OFD_GETLK, F_WRLCK) != F_UNLCK) &&
	       !fstat(fd, &now) && _same_time(now.st_mtim, first.st_mtim)) {
		uint64_t watched = sres_clock_ns() - began;

		if ((watched >= TIMEOUT_NS) ||
		    ((watched >= 5 * LONGEST_PAUSE_NS) &&
		     (time(NULL) - now.st_mtime > SRES_LOCK_TIMEOUT_SECONDS)))
			return true;
		usleep(LONGEST_PAUSE_NS / 1000);
	}
	return false;
}

extern int sres_lock_is_stuck(const char *root, const char *name)
{
	char *path = sres_format(LOCK_FILE, root, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int stuck = (fd >= 0) ? _stays_held(fd) : -(errno != ENOENT);

	sres_close(&fd);
	free(path);
	return stuck;
}

/* Whether /proc/PID/fd/N is that file, and has a lock on it. */
static bool _has_lock(const char *link, const char *path)
{
	char target[PATH_MAX] = "", *info;
	const char *number = strrchr(link, '/');
	bool locked;

	if ((readlink(link, target, sizeof(target) - 1) < 0) ||
	    !sres_equal(target, path))
		return false;
	info = sres_file_read(NULL, "%.*sinfo%s", (int) (number - link), link,
			      number);
	locked = info && strstr(info, "\nlock:");
	free(info);
	return locked;
}

/* An OFD lock has no pid, so look for the process that has its file. */
extern void sres_lock_report_holder(const char *root, const char *name,
				    sres_notices_t *log)
{
	char *path = sres_format(LOCK_FILE, root, name);
	glob_t links = { 0 };

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		long pid =
			strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		char *title, *safe;

		if (!_has_lock(links.gl_pathv[i], path))
			continue;
		title = sres_file_read(NULL, "/proc/%ld/cmdline", pid);
		safe = sres_printable(title ? title : "", 100);
		sres_notice(
			log, SRES_NOTICE_ERROR,
			"%s is held by process %ld (%s); if that is stuck, kill it",
			path, pid, safe);
		free(safe);
		free(title);
	}
	globfree(&links);
	free(path);
}
