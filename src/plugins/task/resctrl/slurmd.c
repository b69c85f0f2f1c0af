/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmd: its start, the node's health, and recovery's thread. */

#include "src/plugins/task/resctrl/slurmd.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hooks.h"
#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* Draining a node that is unfit when slurmd starts. */

#define DRAIN_RETRY_NS (10 * SRES_NS_PER_SECOND)

/* slurmctld may be slow or down, so the request has a thread of its own. */
static struct {
	bool settled; /* it is done, or there was no need */
	char *reason;
	uint64_t not_before;

	pthread_t thread;
	bool running; /* then the next three are the thread's */
	const char *node;
	char *sent_reason;
	bool failed;
} drain;

static void *_send_drain(void *unused)
{
	sres_error_t err;

	(void) unused;
	if ((drain.failed = sres_controller_drain(drain.node, drain.sent_reason,
						  false, &err)))
		error(SRES_LOG_PREFIX "%s", err.text);
	return NULL;
}

/*
 * Drains the node if it has been unable to hold its ceilings ever since slurmd
 * started. This does not wait for slurmctld, so call it again and again. A
 * fault that comes later is left to the first step that it stops.
 */
static void _drain_if_unfit(const char *node)
{
	if (drain.running) {
		if (pthread_tryjoin_np(drain.thread, NULL))
			return;
		drain.running = false;
		drain.settled |= !drain.failed;
		drain.not_before = sres_clock_ns() + DRAIN_RETRY_NS;
	}
	if (drain.settled || (sres_clock_ns() < drain.not_before))
		return;
	drain.node = node;
	sres_replace(&drain.sent_reason, drain.reason);
	drain.running = !sres_thread_start(&drain.thread, _send_drain, NULL);
}

/* Slurm's own timeouts end the request. */
static void _stop_draining(void)
{
	if (drain.running)
		pthread_join(drain.thread, NULL);
	free(drain.reason);
	free(drain.sent_reason);
	drain = (__typeof__(drain)) { 0 };
}

/* The plugin in slurmd: its start, and the thread that runs recovery. */

#define TICK_MS 2000

/* For what no cheap check finds, such as a mask that somebody has rewritten. */
#define TICKS_PER_AUDIT 15

/* For a file that the hardware could not hold. */
#define REREAD_MS 10000

/* So many failures of recovery in a row are no longer chance. */
#define LASTING_FAILURES 3

/* Longer than a tick can wait for locks. */
#define STOP_SECONDS 20

static struct {
	sres_config_file_t file;
	sres_config_watch_t watch;
	uint64_t file_read_at;
	bool new_settings; /* the planner has not got them yet */

	sres_hardware_t hardware;
	bool new_hardware; /* since the file was last read */
	char *published; /* the text of its record */

	int record_fd; /* locks that record */

	bool recover_again;
	char *seen; /* for sres_recovery_is_due() */
	int ticks; /* since the last recovery */
	int failures; /* of recovery, in a row */
	char *failure; /* the last one's text */

	/* What each logged the last time */
	sres_notices_t file_log;
	sres_notices_t publish_log;
	sres_notices_t recovery_log;
	sres_notices_t tick_log;

	pthread_t thread;
	bool running;
	int stop; /* an eventfd */
	pid_t first_session; /* not 0 until slurmd is in the background */
} slurmd = { .record_fd = -1 };

/*
 * Writes the lines that were not among those logged before, so that a lasting
 * fault is logged once. All the lines then replace those.
 */
static void _write_new_lines(sres_notices_t *before)
{
	sres_notices_t lines = *sres_log();

	*sres_log() = (sres_notices_t) { 0 };
	sres_vec_for_each (line, &lines)
		if (!sres_notices_have(before, line->text))
			sres_notice(sres_log(), line->level, "%s", line->text);
	sres_log_write();
	sres_notices_free(before);
	*before = lines;
}

/* Returns whether the hardware has changed. */
static bool _refresh_hardware(void)
{
	sres_error_t err;
	int refreshed = sres_hardware_refresh(&slurmd.hardware, &err);

	if (refreshed < 0)
		sres_log_error(&err);
	if (slurmd.hardware.unmounted &&
	    (slurmd.file.in_force.settings.mode != SRES_MODE_OFF))
		sres_error(
			"resctrl is not mounted, so no step is limited or measured");
	slurmd.new_hardware |= (refreshed > 0);
	return refreshed;
}

/* Without both records, steps read the copy of the file. */
static void _write_records(const sres_published_t *record)
{
	const sres_config_file_t *file = &slurmd.file;
	sres_error_t err;

	if (sres_ledger_write(&sres_rules_records, file->node,
			      &file->in_force.rules, NULL, &err) ||
	    sres_ledger_write(&sres_published_records, file->node, record,
			      &slurmd.record_fd, &err)) {
		sres_log_error(&err);
		sres_ledger_remove(&sres_published_records, file->node);
	} else {
		debug(SRES_LOG_PREFIX
		      "published the settings and the hardware");
	}
}

/* Release 0.1.0 scheduled by the GRES llc and membw. */
static bool _has_only_old_gres(void)
{
	const char *types = slurm_conf.gres_plugins;

	return (sres_gres_types_have(types, "llc") ||
		sres_gres_types_have(types, "membw")) &&
	       !sres_gres_types_have(types, SRES_GRES);
}

/* Writes slurmd's record if it has changed, or else sets its time. No lock. */
static void _publish(void)
{
	const sres_config_file_t *file = &slurmd.file;
	sres_published_t record = {
		.settings = file->in_force.settings,
		.hardware = slurmd.hardware,
		.config_copy = file->copy_path,
		.jobs_are_public =
			!(slurm_conf.private_data & PRIVATE_DATA_JOBS),
		.configless = conf->conf_cache,
		.old_gres = _has_only_old_gres(),
		.file_rejected = file->rejected,
		.file_waiting = file->waiting,
		.hardware_unfit = file->in_force.unfit,
		.recovery_failing = (slurmd.failures >= LASTING_FAILURES) ?
					    slurmd.failure :
					    NULL,
	};
	sres_error_t err;
	char *text;

	if (!record.hardware_unfit &&
	    sres_fitness_check(&record.settings, &record.hardware, &err)) {
		sres_log_error(&err);
		record.hardware_unfit = err.text;
	}
	text = sres_fields_format(sres_published_records.fields, &record);
	if (sres_equal(text, slurmd.published) &&
	    sres_ledger_unchanged(slurmd.record_fd) &&
	    sres_ledger_has(&sres_rules_records, file->node))
		futimens(slurmd.record_fd, NULL);
	else
		_write_records(&record);
	free(slurmd.published);
	slurmd.published = text;

	drain.settled |= !record.hardware_unfit ||
			 !sres_settings_need_ceilings(&record.settings) ||
			 sres_file_exists(SRES_DISABLED_FILE);
	sres_replace(&drain.reason, record.hardware_unfit);
}

static void _recover(void)
{
	const sres_settings_t *settings = &slurmd.file.in_force.settings;
	int rc = sres_recover(settings, slurmd.new_settings);

	slurmd.ticks = 0;
	slurmd.recover_again = rc;
	slurmd.new_settings &= !sres_recovery_has_settings(settings);
	slurmd.failures = (rc < 0) ? (slurmd.failures + 1) : 0;
	sres_replace(&slurmd.failure, "see slurmd's log");
	sres_vec_for_each (line, sres_log())
		if (line->level == SRES_NOTICE_ERROR)
			sres_replace(&slurmd.failure, line->text);
	_write_new_lines(&slurmd.recovery_log);
}

static void _tick(void)
{
	sres_live_steps_t steps = { 0 };
	bool audit, ledger_is_new;

	/* After a reset, wait for a step or a change of the file. */
	if (!slurmd.new_settings && sres_recovery_host_is_unused())
		return;

	ledger_is_new = !sres_ledger_unchanged(slurmd.record_fd);
	sres_config_file_keep_copy(&slurmd.file);
	sres_live_steps_read(&steps);
	audit = (++slurmd.ticks >= TICKS_PER_AUDIT);
	if (_refresh_hardware() || ledger_is_new || audit)
		SRES_CALL_FEATURES(publish);
	_publish();
	_write_new_lines(&slurmd.publish_log);
	if (sres_recovery_is_due(&steps, &slurmd.seen) || audit ||
	    slurmd.new_settings || slurmd.recover_again ||
	    !sres_recovery_has_settings(&slurmd.file.in_force.settings))
		_recover();
	sres_find_interference(&slurmd.file.in_force.settings, &slurmd.hardware,
			       &steps);
	SRES_CALL_FEATURES(recover, &slurmd.file.in_force.settings,
			   ledger_is_new);

	_write_new_lines(&slurmd.tick_log);
	sres_live_steps_free(&steps);
}

/* Whether a file that is unchanged may fare better now than it did. */
static bool _should_reread(void)
{
	uint64_t gone =
		(sres_clock_ns() - slurmd.file_read_at) / SRES_NS_PER_MS;

	if (slurmd.file.reread != SRES_REREAD_LATER)
		return slurmd.file.reread == SRES_REREAD_SOON;
	return (slurmd.new_hardware && !slurmd.hardware.unmounted) ||
	       (gone >= REREAD_MS);
}

/* With reread, even a file that has not changed is resolved anew. */
static void _follow_file(bool closed, bool reread)
{
	bool edited = sres_config_watch_is_new(&slurmd.watch, closed);
	bool was_not_in_force = slurmd.file.rejected || slurmd.file.waiting;

	/* A file that is being written is read when it is complete. */
	if (!edited && (!sres_equal(slurmd.watch.seen, slurmd.watch.read) ||
			(!reread && !_should_reread())))
		return;
	if (edited)
		sres_notices_free(&slurmd.file_log);
	if (sres_config_file_read(&slurmd.file) &&
	    (edited || reread || was_not_in_force))
		slurmd.new_settings = true;
	slurmd.file_read_at = sres_clock_ns();
	slurmd.new_hardware = false;
	_write_new_lines(&slurmd.file_log);
}

static void *_watch(void *unused)
{
	struct pollfd waits[] = {
		{ .fd = slurmd.stop, .events = POLLIN },
		{ .fd = sres_config_watch_open(), .events = POLLIN },
	};
	uint64_t last = sres_clock_ns();

	(void) unused;
	while (!waits[0].revents) {
		uint64_t gone = (sres_clock_ns() - last) / SRES_NS_PER_MS;
		bool due = (gone >= TICK_MS), closed, reread = false;

		poll(waits, SRES_COUNT(waits),
		     due ? 0 : (TICK_MS - (int) gone));
		/* Events for other files must not move the next tick. */
		closed = waits[1].revents &&
			 sres_config_watch_was_closed(waits[1].fd);
		if (!closed && !due)
			continue;
		SRES_CALL_FEATURES(watch, &slurmd.file, &slurmd.hardware,
				   &reread);
		sres_log_write();
		_follow_file(closed, reread);
		_tick();
		_drain_if_unfit(slurmd.file.node);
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

extern int sres_slurmd_start(void)
{
	sres_config_file_init(&slurmd.file);
	_follow_file(true, false);
	if (!slurmd.file.in_force.config) {
		sres_slurmd_stop();
		return -1;
	}
	_tick();
	SRES_CALL_FEATURES(slurmd_started);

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
		if (!sres_thread_await(slurmd.thread, STOP_SECONDS)) {
			error(SRES_LOG_PREFIX
			      "stopping without the recovery thread, which hangs");
			return;
		}
		close(slurmd.stop);
		slurmd.running = false;

		/* A reset leaves the copy for as long as slurmd needs it. */
		if (!slurmd.new_settings && sres_recovery_host_is_unused())
			unlink(slurmd.file.copy_path);
	}
	_stop_draining();
	sres_close(&slurmd.record_fd);
	sres_config_file_free(&slurmd.file);
	sres_config_watch_free(&slurmd.watch);
	sres_hardware_free(&slurmd.hardware);
	sres_replace(&slurmd.seen, NULL);
	sres_replace(&slurmd.published, NULL);
	sres_replace(&slurmd.failure, NULL);
	slurmd.failures = 0;
	sres_notices_free(&slurmd.file_log);
	sres_notices_free(&slurmd.publish_log);
	sres_notices_free(&slurmd.recovery_log);
	sres_notices_free(&slurmd.tick_log);
}
