/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmd: its start, and the thread that keeps things right. */

#include "src/plugins/task/resctrl/slurmd.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/compat.h"
#include "src/plugins/task/resctrl/config_file.h"
#include "src/plugins/task/resctrl/gres_table.h"
#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/thread.h"
#include "src/resctrl/frequency/frequency.h"
#include "src/resctrl/runtime/emergency.h"
#include "src/resctrl/runtime/recovery.h"
#include "src/resctrl/runtime/symptoms.h"

#define TICK_MS 2000

/* For what has no cheap symptom, such as a mask that somebody has rewritten. */
#define TICKS_PER_AUDIT 15

static struct {
	sres_settings_t settings;
	bool unpublished; /* the ledger may lack its policy */
	bool unsettled; /* the last recovery failed */
	char *file; /* the stamp of the file that was last read */
	char *file_before; /* and of the file a tick ago */
	char *seen; /* for sres_symptoms_changed() */
	int ticks; /* since the last recovery */
	int presence; /* for sres_emergency_enlist() */
	sres_notices_t logged; /* by the last recovery */

	pthread_t thread;
	bool running;
	int stop; /* an eventfd */
	pid_t first_session; /* not 0 until slurmd is in the background */
} slurmd = { .presence = -1 };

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

static void _recover(void)
{
	sres_notices_t log = { 0 };

	slurmd.ticks = 0;
	slurmd.unsettled =
		sres_recover(&slurmd.settings.policy, slurmd.unpublished, &log);
	slurmd.unpublished &= !sres_recovery_published(&slurmd.settings.policy);
	_log_news(&log);
}

/* Each of these takes a look, and the lock only if there is work. */
static void _do_chores(void)
{
	char *copy = sres_config_file_copy_path();
	sres_notices_t log = { 0 };

	sres_frequency_sweep(&log);
	sres_log_notices(&log);
	sres_emergency_enlist(conf->node_name, copy, &slurmd.presence);
	free(copy);
}

static void _tick(void)
{
	/* After a reset, all stays away until a step or a file comes. */
	if (!slurmd.unpublished && sres_symptoms_bare())
		return;
	if (sres_symptoms_changed(&slurmd.seen) || slurmd.unpublished ||
	    slurmd.unsettled || (++slurmd.ticks >= TICKS_PER_AUDIT) ||
	    !sres_recovery_published(&slurmd.settings.policy))
		_recover();
	_do_chores();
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
	uint64_t last = sres_clock_ns();

	(void) unused;
	while (!waits[0].revents) {
		uint64_t gone = (sres_clock_ns() - last) / SRES_NS_PER_MS;
		bool due = (gone >= TICK_MS), closed;

		poll(waits, SRES_COUNT(waits),
		     due ? 0 : (TICK_MS - (int) gone));
		/* Events for other files neither bring nor put off a tick. */
		closed = waits[1].revents && _file_was_closed(waits[1].fd);
		if (!closed && !due)
			continue;
		_follow_file(closed);
		_tick();
		last = sres_clock_ns();
	}
	if (waits[1].fd >= 0)
		close(waits[1].fd);
	return NULL;
}

static void _start_thread(void)
{
	if ((slurmd.stop = eventfd(0, EFD_CLOEXEC)) >= 0) {
		errno = sres_thread_start(&slurmd.thread, _watch, NULL);
		slurmd.running = !errno;
	}
	if (!slurmd.running)
		error(SRES_LOG_PREFIX
		      "cannot start a thread, so killed steps are cleaned up only at the next start: %m");
}

/* slurmd forks, makes a session, and forks again; no thread survives that. */
static void _after_fork(void)
{
	if (!slurmd.first_session || (getsid(0) == slurmd.first_session))
		return;
	slurmd.first_session = 0;
	_start_thread();
}

/* The policy goes on naming the administrator's file, with the copy's hash. */
static int _fall_back(void)
{
	if (sres_config_file_fall_back(&slurmd.settings))
		return -1;
	free(slurmd.settings.policy.config_path);
	slurmd.settings.policy.config_path = sres_config_file_path();
	return 0;
}

/* A reset leaves the copy to a slurmd that still needs it. */
static void _finish_reset(void)
{
	char *copy = sres_config_file_copy_path();

	if (!slurmd.unpublished && sres_symptoms_bare())
		unlink(copy);
	free(copy);
}

extern int sres_slurmd_start(void)
{
	slurmd.file = _stamp();
	if (sres_config_file_adopt(&slurmd.settings) && _fall_back()) {
		error(SRES_LOG_PREFIX
		      "there is no last good configuration to go on with");
		sres_slurmd_stop();
		return -1;
	}
	slurmd.unpublished = true;
	_recover();
	sres_gres_table_publish();
	_do_chores();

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
		_finish_reset();
	}
	if (slurmd.presence >= 0)
		close(slurmd.presence);
	slurmd.presence = -1;
	sres_settings_free(&slurmd.settings);
	sres_replace(&slurmd.file, NULL);
	sres_replace(&slurmd.file_before, NULL);
	sres_replace(&slurmd.seen, NULL);
	sres_notices_free(&slurmd.logged);
}
