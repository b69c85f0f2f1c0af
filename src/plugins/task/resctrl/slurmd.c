/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmd: its start, and the thread that runs recovery. */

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
#include "src/resctrl/base/file.h"
#include "src/resctrl/base/thread.h"
#include "src/resctrl/frequency/frequency.h"
#include "src/resctrl/frequency/policies.h"
#include "src/resctrl/ledger/old_code.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/runtime/recovery.h"

#define TICK_MS 2000

/* For what no cheap check finds, such as a mask that somebody has rewritten. */
#define TICKS_PER_AUDIT 15

static struct {
	sres_published_t node;
	sres_rules_t rules;
	bool unpublished; /* the steps have not got these two yet */
	int record_fd; /* locks the published record */
	bool new_settings; /* the planner has not got them yet */

	char *file; /* the stamp of the file that was last read */
	char *file_before; /* and of the file a tick ago */

	bool recovery_failed;
	char *seen; /* for sres_recovery_is_due() */
	int ticks; /* since the last recovery */
	sres_notices_t recovery_log; /* what the last one logged */
	sres_notices_t tick_log;

	pthread_t thread;
	bool running;
	int stop; /* an eventfd */
	pid_t first_session; /* not 0 until slurmd is in the background */
} slurmd = { .record_fd = -1 };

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

/* Logs what was not in the log before, so a lasting fault is logged once. */
static void _log_new(sres_notices_t *log, sres_notices_t *before)
{
	sres_notices_t new = { 0 };

	sres_vec_for_each (notice, log) {
		bool old = false;

		sres_vec_for_each (logged, before)
			old |= sres_equal(logged->text, notice->text);
		if (!old)
			sres_notice(&new, notice->level, "%s", notice->text);
	}
	sres_log_notices(&new);
	sres_notices_free(before);
	*before = *log;
}

/* This takes no lock. Steps that find no record read the copy of the file. */
static void _publish(const sres_live_steps_t *steps, sres_notices_t *log)
{
	bool old_code = sres_old_code_runs("", steps);
	const char *name = conf->node_name;
	sres_error_t err;

	slurmd.unpublished |=
		sres_hardware_refresh("", &slurmd.node.hardware, NULL) ||
		(old_code != slurmd.node.old_code_runs) ||
		!sres_ledger_is_locked("", &sres_published_records, name) ||
		!sres_ledger_has("", &sres_rules_records, name);
	slurmd.node.old_code_runs = old_code;
	if (!slurmd.unpublished)
		return;

	if (!old_code)
		sres_old_code_remove_digests("");
	sres_cpufreq_publish("");
	slurmd.unpublished =
		sres_ledger_write("", &sres_rules_records, name, &slurmd.rules,
				  NULL, &err) ||
		sres_ledger_write("", &sres_published_records, name,
				  &slurmd.node, &slurmd.record_fd, &err);
	if (slurmd.unpublished) {
		sres_notice_error(log, &err);
		sres_ledger_remove("", &sres_published_records, name);
	} else {
		debug(SRES_LOG_PREFIX
		      "published the settings and the hardware");
	}
}

static void _recover(void)
{
	const sres_settings_t *settings = &slurmd.node.settings;
	sres_notices_t log = { 0 };

	slurmd.ticks = 0;
	slurmd.recovery_failed =
		sres_recover("", settings, slurmd.new_settings, &log);
	slurmd.new_settings &= !sres_recovery_has_settings("", settings);
	_log_new(&log, &slurmd.recovery_log);
}

static void _tick(void)
{
	sres_live_steps_t steps = { 0 };
	sres_notices_t log = { 0 };
	bool audit;

	/* After a reset, wait for a step or a change of the file. */
	if (!slurmd.new_settings && sres_recovery_host_is_unused(""))
		return;

	sres_live_steps_read("", &steps, NULL);
	_publish(&steps, &log);
	if ((audit = (++slurmd.ticks >= TICKS_PER_AUDIT)))
		sres_cpufreq_publish("");
	if (sres_recovery_is_due("", &steps, &slurmd.seen) || audit ||
	    slurmd.new_settings || slurmd.recovery_failed ||
	    !sres_recovery_has_settings("", &slurmd.node.settings))
		_recover();
	sres_frequency_sweep("", slurmd.node.old_code_runs, false, &log);
	_log_new(&log, &slurmd.tick_log);
	sres_live_steps_free(&steps);
}

/* Reads a changed file once it is closed, or else is unchanged for a tick. */
static void _follow_file(bool closed)
{
	char *stamp = _stamp();

	if (!sres_equal(stamp, slurmd.file) &&
	    (closed || sres_equal(stamp, slurmd.file_before))) {
		sres_replace(&slurmd.file, stamp);
		if (sres_config_file_apply(&slurmd.node.settings,
					   &slurmd.rules))
			error(SRES_LOG_PREFIX
			      "the last good configuration stays in force");
		else
			slurmd.unpublished = slurmd.new_settings = true;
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
		/* Events for other files must not move the next tick. */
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

/* The settings name the administrator's file, with the copy's hash. */
static int _fall_back(void)
{
	if (sres_config_file_fall_back(&slurmd.node.settings, &slurmd.rules))
		return -1;
	free(slurmd.node.settings.config_path);
	slurmd.node.settings.config_path = sres_config_file_path();
	return 0;
}

extern int sres_slurmd_start(void)
{
	slurmd.file = _stamp();
	if (sres_config_file_apply(&slurmd.node.settings, &slurmd.rules) &&
	    _fall_back()) {
		error(SRES_LOG_PREFIX
		      "there is no last good configuration to go on with");
		sres_slurmd_stop();
		return -1;
	}
	slurmd.node.config_copy = sres_config_file_copy_path();
	slurmd.unpublished = slurmd.new_settings = true;
	_tick();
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

		/* A reset leaves the copy for as long as slurmd needs it. */
		if (!slurmd.new_settings && sres_recovery_host_is_unused(""))
			unlink(slurmd.node.config_copy);
	}
	sres_close(&slurmd.record_fd);
	sres_fields_free(sres_published_records.fields, &slurmd.node);
	sres_fields_free(sres_rules_fields, &slurmd.rules);
	sres_replace(&slurmd.file, NULL);
	sres_replace(&slurmd.file_before, NULL);
	sres_replace(&slurmd.seen, NULL);
	sres_notices_free(&slurmd.recovery_log);
	sres_notices_free(&slurmd.tick_log);
}
