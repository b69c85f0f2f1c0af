/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger's locks. Waiters get them in order, and never wait for ever. */

#include "src/resctrl/state/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/state/records.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/*
 * A lock is an empty file, and all its state is in OFD locks on ranges of it.
 * Those work between threads, and end when their process dies.
 *
 * The holder's range begins at byte 0. Its length is the monotonic time at
 * which the holder took it, so one request shows whether the holder has changed
 * and how long it has had the lock.
 *
 * Each waiter locks one byte from QUEUE on, behind those of the other waiters.
 * The kernel cannot wait for a lock with a deadline, so the waiters poll.
 */

#define LOCK_FILE SRES_LEDGER_DIR "/%s"
#define HOLDER_TIMEOUT_NS (SRES_LOCK_TIMEOUT_SECONDS * SRES_NS_PER_SECOND)
#define QUEUE_TIMEOUT_NS (SRES_LOCK_QUEUE_SECONDS * SRES_NS_PER_SECOND)
#define SHORTEST_PAUSE_NS (1 * SRES_NS_PER_MS)
#define LONGEST_PAUSE_NS (100 * SRES_NS_PER_MS)

/* A waiter that leaves the lock free for so long is passed over. */
#define TURN_NS SRES_NS_PER_SECOND

#define QUEUE ((off_t) 1 << 62)
#define TO_THE_END 0 /* as a length */

/* Results of _holder() that are no time. */
#define NO_HOLDER (-1)
#define WHOLE_FILE 0 /* another program's lock, whose age is unknown */

static int _set_range(int fd, short type, off_t start, off_t length)
{
	struct flock range = { .l_type = type,
			       .l_whence = SEEK_SET,
			       .l_start = start,
			       .l_len = length };

	return fcntl(fd, F_OFD_SETLK, &range);
}

/* Whether somebody else has locked any of these bytes. Sets *found if so. */
static bool _find_range(int fd, off_t start, off_t length, struct flock *found)
{
	*found = (struct flock) { .l_type = F_WRLCK,
				  .l_whence = SEEK_SET,
				  .l_start = start,
				  .l_len = length };
	return !fcntl(fd, F_OFD_GETLK, found) && (found->l_type != F_UNLCK);
}

/* Returns the time at which the holder took the lock. */
static off_t _holder(int fd)
{
	struct flock range;

	return _find_range(fd, 0, 1, &range) ? range.l_len : NO_HOLDER;
}

static int _become_holder(int fd)
{
	return _set_range(fd, F_WRLCK, 0, (off_t) sres_clock_ns());
}

/* Closing is not enough if another thread has forked meanwhile. */
static void _unlock_and_close(int *fd)
{
	_set_range(*fd, F_UNLCK, 0, TO_THE_END);
	sres_close(fd);
}

/* Returns the byte that this waiter has locked, or 0 if it must try again. */
static off_t _join_queue(int fd)
{
	off_t place = QUEUE;
	struct flock waiter;

	while (_find_range(fd, place, TO_THE_END, &waiter)) {
		if (waiter.l_len == TO_THE_END)
			return 0;
		place = waiter.l_start + waiter.l_len;
	}
	return _set_range(fd, F_WRLCK, place, 1) ? 0 : place;
}

/* Exact only as to 0, since the kernel may show any of the waiters ahead. */
static uint64_t _waiters_ahead(int fd, off_t place)
{
	struct flock waiter;

	if ((place <= QUEUE) || !_find_range(fd, QUEUE, place - QUEUE, &waiter))
		return 0;
	return place - waiter.l_start;
}

/* The next waiter polls most often, and all do less while one holder stays. */
static void _pause(uint64_t ahead, uint64_t same_holder_ns)
{
	uint64_t turn = SRES_MAX(same_holder_ns / 8, SHORTEST_PAUSE_NS);

	usleep(SRES_MIN((ahead + 1) * turn, LONGEST_PAUSE_NS) / 1000);
}

static int _wait_in_queue(int fd, const char *path, uint64_t deadline,
			  sres_error_t *err)
{
	off_t place = 0, last_holder = NO_HOLDER;
	uint64_t changed = sres_clock_ns();

	for (;;) {
		uint64_t now = sres_clock_ns(), ahead;
		off_t holder = _holder(fd);

		if (holder != last_holder)
			changed = now;
		last_holder = holder;
		if (!place)
			place = _join_queue(fd);
		ahead = _waiters_ahead(fd, place);

		if ((holder == NO_HOLDER) &&
		    (!ahead || (now - changed >= TURN_NS))) {
			if (!_become_holder(fd))
				return _set_range(fd, F_UNLCK, QUEUE,
						  TO_THE_END);
			if ((errno != EAGAIN) && (errno != EACCES))
				return sres_fail_errno(err, "cannot lock %s",
						       path);
		}
		if ((holder != NO_HOLDER) &&
		    (now - changed >= HOLDER_TIMEOUT_NS))
			return sres_fail(err, ETIMEDOUT,
					 "another process has held %s for %d s",
					 path, SRES_LOCK_TIMEOUT_SECONDS);
		if (now >= deadline)
			return sres_fail(
				err, ETIMEDOUT,
				"other processes have held %s for %d s in all",
				path, SRES_LOCK_QUEUE_SECONDS);
		_pause(ahead, now - changed);
	}
}

/* Returns the open file, whose lock the caller now holds, or -1. */
static int _open_and_lock(const char *path, uint64_t deadline,
			  sres_error_t *err)
{
	const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
	int fd = open(path, flags, 0600);
	struct flock anybody;

	if ((fd < 0) && (errno == ENOENT) &&
	    !sres_dir_make(0755, NULL, SRES_LEDGER_DIR))
		fd = open(path, flags, 0600);
	if (fd < 0)
		return sres_fail_errno(err, "cannot lock %s", path);

	if (!_find_range(fd, 0, TO_THE_END, &anybody) && !_become_holder(fd))
		return fd;
	if (_wait_in_queue(fd, path, deadline, err))
		_unlock_and_close(&fd);
	return fd;
}

extern int sres_lock_take(const char *name, sres_error_t *err)
{
	uint64_t deadline = sres_clock_ns() + QUEUE_TIMEOUT_NS;
	char *path = sres_path(LOCK_FILE, name);
	int fd = _open_and_lock(path, deadline, err);

	/* If the holder before us has removed the file, start again. */
	while ((fd >= 0) && !sres_ledger_unchanged(fd)) {
		_unlock_and_close(&fd);
		fd = _open_and_lock(path, deadline, err);
	}
	free(path);
	return fd;
}

extern void sres_lock_release(const char *name, int lock)
{
	if (lock < 0)
		return;
	if (!sres_ledger_has(&sres_node_records, "")) {
		sres_file_remove(LOCK_FILE, name);
		sres_dir_remove(SRES_LEDGER_DIR);
	}
	_unlock_and_close(&lock);
}

extern bool sres_lock_seems_stuck(const char *name)
{
	int fd = sres_file_open(O_RDONLY, LOCK_FILE, name);
	off_t holder = (fd >= 0) ? _holder(fd) : NO_HOLDER;

	sres_close(&fd);
	return (holder != NO_HOLDER) && ((off_t) sres_clock_ns() - holder >
					 2 * (off_t) SRES_NS_PER_SECOND);
}

static bool _stays_held(int fd)
{
	off_t holder = _holder(fd);
	uint64_t since =
		(holder == WHOLE_FILE) ? sres_clock_ns() : (uint64_t) holder;

	while ((holder != NO_HOLDER) && (_holder(fd) == holder)) {
		if (sres_clock_ns() - since >= HOLDER_TIMEOUT_NS)
			return true;
		usleep(LONGEST_PAUSE_NS / 1000);
	}
	return false;
}

extern int sres_lock_is_stuck(const char *name)
{
	int fd = sres_file_open(O_RDONLY, LOCK_FILE, name);
	int stuck = (fd >= 0) ? _stays_held(fd) : -(errno != ENOENT);

	sres_close(&fd);
	return stuck;
}

/* Whether /proc/PID/fd/N is that file, with a range from its first byte. */
static bool _has_lock(const char *link, const char *path)
{
	char target[PATH_MAX] = "", *info;
	const char *number = strrchr(link, '/'), *range;
	bool locked;

	if ((readlink(link, target, sizeof(target) - 1) < 0) ||
	    !sres_equal(target, path))
		return false;
	info = sres_file_read(NULL, "%.*sinfo%s", (int) (number - link), link,
			      number);
	range = info ? strstr(info, "\nlock:") : NULL;
	locked = range && strstr(range, " 0 ");
	free(info);
	return locked;
}

/* An OFD lock has no pid, so look for the process that has its file. */
extern void sres_lock_report_holder(const char *name)
{
	char *path = sres_path(LOCK_FILE, name);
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
		sres_error(
			"%s is held by process %ld (%s); if that is stuck, kill it",
			path, pid, safe);
		free(safe);
		free(title);
	}
	globfree(&links);
	free(path);
}
