/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmd: its start, and the thread that keeps things right. */

#include "src/plugins/task/resctrl/slurmd.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/compat.h"
#include "src/plugins/task/resctrl/config_file.h"
#include "src/plugins/task/resctrl/gres_table.h"
#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/runtime/frequency.h"
#include "src/resctrl/runtime/recovery.h"

#define TICK_MS 2000

static struct {
	sres_settings_t settings;
	bool unpublished; /* the ledger may lack its policy */
	bool unsettled; /* the last recovery failed */
	char *file; /* the stamp of the file that was last read */
	char *file_before; /* and of the file a tick ago */
	char *kernel; /* for sres_recovery_due() */
	sres_notices_t logged; /* by the last recovery */

	pthread_t thread;
	bool running;
	int stop; /* an eventfd */
	pid_t first_session; /* not 0 until slurmd is in the background */
} slurmd;

/* Text that changes when the file does. */
static char *_stamp(void)
{
	char *path = sres_config_file_path();
	struct stat status;

	if (!stat(path, &status))
		sres_append(&path, " %ju %jd %jd.%ld",
			    (uintmax_t) status.st_ino,
			    (intmax_t) status.st_size,
			    (intmax_t) status.st_ctim.tv_sec,
			    status.st_ctim.tv_nsec);
	return path;
}

/* A trouble that lasts is logged once. */
static void _log_news(sres_notices_t *log)
{
	sres_notices_t news = { 0 };

	sres_vec_for_each (notice, log) {
		bool old = false;

		sres_vec_for_each (logged, &slurmd.logged)
			old |= sres_equal(logged->text, notice->text);
		if (!old)
			sres_notice(&news, notice->level, "%s", notice->text);
	}
	sres_log_notices(&news);
	sres_notices_free(&slurmd.logged);
	slurmd.logged = *log;
}

static void _sweep_frequencies(void)
{
	sres_notices_t log = { 0 };

	sres_frequency_sweep(&log);
	sres_log_notices(&log);
}

static void _recover(void)
{
	sres_notices_t log = { 0 };

	slurmd.unsettled = sres_recover(
		slurmd.unpublished ? &slurmd.settings.policy : NULL, &log);
	slurmd.unpublished &= slurmd.unsettled;
	_log_news(&log);
}

/* Reads a changed file once it is closed, or else has been still for a tick. */
static void _follow_file(bool closed)
{
	char *stamp = _stamp();

	if (!sres_equal(stamp, slurmd.file) &&
	    (closed || sres_equal(stamp, slurmd.file_before))) {
		sres_replace(&slurmd.file, stamp);
		if (sres_config_file_adopt(&slurmd.settings))
			error(SRES_LOG_PREFIX
			      "the last good configuration stays in force");
		else
			slurmd.unpublished = true;
	}
	free(slurmd.file_before);
	slurmd.file_before = stamp;
}

/* Without inotify, as on NFS, the ticks find the change. */
static int _watch_file(void)
{
	int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	char *path = sres_config_file_path();

	if (fd >= 0)
		inotify_add_watch(fd, dirname(path),
				  IN_CLOSE_WRITE | IN_MOVED_TO);
	free(path);
	return fd;
}

static bool _file_was_closed(int fd)
{
	union {
		struct inotify_event align;
		char bytes[4096];
	} buffer;
	bool found = false;
	ssize_t size;

	while ((size = read(fd, buffer.bytes, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct inotify_event *event =
				(const void *) (buffer.bytes + at);

			found |= event->len &&
				 sres_equal(event->name, SRES_CONFIG_NAME);
			at += (ssize_t) (sizeof(*event) + event->len);
		}
	}
	return found;
}

static void *_watch(void *unused)
{
	struct pollfd waits[] = {
		{ .fd = slurmd.stop, .events = POLLIN },
		{ .fd = _watch_file(), .events = POLLIN },
	};

	(void) unused;
	while (!waits[0].revents) {
		int ready = poll(waits, SRES_COUNT(waits), TICK_MS);

		/* An event for another file says nothing about ours. */
		if (ready && !_file_was_closed(waits[1].fd))
			continue;
		_follow_file(ready);
		if (sres_recovery_due(&slurmd.kernel) || slurmd.unpublished ||
		    slurmd.unsettled)
			_recover();
		_sweep_frequencies();
	}
	if (waits[1].fd >= 0)
		close(waits[1].fd);
	return NULL;
}

static void _start_thread(void)
{
	sigset_t all, former;

	/* Signals are for slurmd's own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	if ((slurmd.stop = eventfd(0, EFD_CLOEXEC)) >= 0) {
		errno = pthread_create(&slurmd.thread, NULL, _watch, NULL);
		slurmd.running = !errno;
	}
	if (!slurmd.running)
		error(SRES_LOG_PREFIX
		      "cannot start a thread, so killed steps are cleaned up only at the next start: %m");
	pthread_sigmask(SIG_SETMASK, &former, NULL);
}

/* slurmd forks, makes a session, and forks again; no thread survives that. */
static void _after_fork(void)
{
	if (!slurmd.first_session || (getsid(0) == slurmd.first_session))
		return;
	slurmd.first_session = 0;
	_start_thread();
}

extern int sres_slurmd_start(void)
{
	slurmd.file = _stamp();
	if (sres_config_file_adopt(&slurmd.settings) &&
	    sres_config_file_fall_back(&slurmd.settings)) {
		error(SRES_LOG_PREFIX
		      "there is no last good configuration to go on with");
		sres_slurmd_stop();
		return -1;
	}
	slurmd.unpublished = true;
	_recover();
	_sweep_frequencies();
	sres_gres_table_publish();

	if (sres_slurmd_will_fork()) {
		slurmd.first_session = getsid(0);
		pthread_atfork(NULL, NULL, _after_fork);
	} else {
		_start_thread();
	}
	return 0;
}

extern void sres_slurmd_stop(void)
{
	if (slurmd.running) {
		eventfd_write(slurmd.stop, 1);
		pthread_join(slurmd.thread, NULL);
		close(slurmd.stop);
		slurmd.running = false;
	}
	sres_settings_free(&slurmd.settings);
	sres_replace(&slurmd.file, NULL);
	sres_replace(&slurmd.file_before, NULL);
	sres_replace(&slurmd.kernel, NULL);
	sres_notices_free(&slurmd.logged);
}
