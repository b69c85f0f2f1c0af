/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has an idle node measure its bandwidth, and gives slurmd the figures. */

#include "src/plugins/task/resctrl/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/bandwidth/measured.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* The loads run in a program of their own: slurmd has threads, and locks. */
#define PROGRAM SRES_BINDIR "/sresctrl"

/* The pause after a failure doubles from the first to the longest. */
#define FIRST_PAUSE_NS (5 * SRES_NS_PER_SECOND)
#define LONGEST_PAUSE_NS (640 * SRES_NS_PER_SECOND)

/* How often an idle node that has figures looks whether they still apply. */
#define RECHECK_NS (60 * SRES_NS_PER_SECOND)

static struct {
	pid_t child; /* or 0 */
	int child_stderr;
	uint64_t not_before;
	uint64_t pause;
	char *stamp; /* of the file with the figures, when it was last seen */
} measuring = { .child_stderr = -1 };

/* Returns 0 or an errno. */
static int _spawn(int stderr_fd)
{
	char *argv[] = { "sresctrl", "bench", "bandwidth", NULL };
	char *no_variables[] = { NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none;
	int code;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, stderr_fd, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null",
					 O_WRONLY, 0);
	code = posix_spawn(&measuring.child, PROGRAM, &files, &attributes, argv,
			   no_variables);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return code;
}

static void _pause(void)
{
	measuring.pause =
		SRES_MIN(SRES_MAX(2 * measuring.pause, FIRST_PAUSE_NS),
			 LONGEST_PAUSE_NS);
	measuring.not_before = sres_clock_ns() + measuring.pause;
}

static void _start_child(void)
{
	int ends[2] = { -1, -1 };
	int code =
		pipe2(ends, O_CLOEXEC | O_NONBLOCK) ? errno : _spawn(ends[1]);

	sres_close(&ends[1]);
	measuring.child_stderr = ends[0];
	if (!code) {
		sres_info("measuring the bandwidth of this node");
		return;
	}
	measuring.child = 0;
	sres_close(&measuring.child_stderr);
	errno = code;
	sres_error("cannot run " PROGRAM " to measure the bandwidth: %m");
	_pause();
}

/* One that a step has killed says nothing, and is started again when idle. */
static void _reap_child(void)
{
	char said[512] = "";
	int status = 0;

	if (!waitpid(measuring.child, &status, WNOHANG))
		return;
	measuring.child = 0;
	if (read(measuring.child_stderr, said, sizeof(said) - 1) > 0)
		sres_warning("the bandwidth is not measured yet: %s",
			     sres_trim(said));
	sres_close(&measuring.child_stderr);
	sres_measuring_tidy();
	if (!WIFSIGNALED(status) || (WTERMSIG(status) != SIGKILL))
		_pause();
}

static void _start_if_due(const sres_config_file_t *file,
			  const sres_hardware_t *hardware)
{
	const sres_settings_t *settings = &file->in_force.settings;
	bool wanted = file->waiting || (settings->measure_bandwidth &&
					(settings->mode != SRES_MODE_OFF));

	if (!wanted || hardware->unmounted ||
	    (sres_clock_ns() < measuring.not_before) ||
	    sres_measuring_is_running() || sres_measuring_meets_steps() ||
	    sres_recovery_host_is_unused())
		return;
	if (sres_measured_is_lacking(hardware))
		_start_child();
	else
		measuring.not_before = sres_clock_ns() + RECHECK_NS;
}

/* Another slurmd of the host, or an administrator, may have written them. */
static bool _figures_are_new(void)
{
	char *stamp = sres_file_stamp(SRES_MEASURED_FILE);
	bool changed = !sres_equal(stamp, measuring.stamp), valid;
	sres_measured_t measured = { 0 };

	free(measuring.stamp);
	measuring.stamp = stamp;
	if (!changed)
		return false;
	if ((valid = sres_measured_read(&measured)))
		sres_info("measured: a memory domain moves %s, and an L3 %s",
			  sres_rate_word(measured.memory_bandwidth).text,
			  sres_rate_word(measured.domain_bandwidth).text);
	else
		measuring.not_before = measuring.pause = 0;
	sres_measured_free(&measured);
	return valid;
}

static void _watch(const sres_config_file_t *file,
		   const sres_hardware_t *hardware, bool *reread)
{
	if (measuring.child)
		_reap_child();
	else if (sres_file_exists(SRES_MOUNT_POINT "/" SRES_MEASURING_GROUP))
		sres_measuring_tidy();
	if (_figures_are_new())
		*reread = true;
	else if (!measuring.child)
		_start_if_due(file, hardware);
}

/* A group that a killed process has left must not make the node look unfit. */
static void _add_bandwidth(sres_settings_t *settings,
			   const sres_hardware_t *hardware)
{
	sres_measuring_tidy();
	sres_measured_apply(settings, hardware);
}

const sres_feature_t sres_bandwidth_feature = {
	.add_bandwidth = _add_bandwidth,
	.watch = _watch,
	.step_arrives = sres_measuring_stop,
};
