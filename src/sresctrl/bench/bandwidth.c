/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl bench bandwidth: measures this host's figures, and stores them. */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/bench/bench.h"

/* This leaves time to clean up, and to end within five seconds. */
#define DEADLINE_NS (4500 * SRES_NS_PER_MS)
#define SLICE_NS (200 * SRES_NS_PER_MS)

/*
 * slurmd's cgroup may have only the specialized cores, and little memory. If
 * this fails, a stream says which CPU it may not use.
 */
static void _leave_cgroup(void)
{
	static const char *const roots[] = { "", "/cpuset", "/memory" };

	for (size_t i = 0; i < SRES_COUNT(roots); i++)
		sres_file_write("0", NULL, "/sys/fs/cgroup%s/cgroup.procs",
				roots[i]);
	sres_file_write("1000", NULL, "/proc/self/oom_score_adj");
}

/*
 * A new group is free of limits that the root may have. Without a spare id the
 * root has to do, and the throttle stays unknown.
 */
static int _measure(const sres_hardware_t *hardware, uint64_t deadline,
		    sres_measured_t *measured, sres_error_t *err)
{
	char *group = sres_group_path(SRES_MEASURING_GROUP, NULL);
	sres_capacity_request_t request = {
		.l3 = sres_l3_domains(hardware)->at,
		.allowed = &hardware->cpus,
		.group = SRES_MOUNT_POINT,
		.slice_ns = SLICE_NS,
		.deadline = deadline,
	};
	int rc;

	sres_fs_remove(group, NULL);
	if (!sres_fs_create(group, NULL) &&
	    !sres_fs_move_process(group, NULL, getpid(), NULL)) {
		request.group = group;
		request.may_throttle = true;
	}
	rc = sres_capacity_measure(hardware, &request, measured, err);
	/* Meanwhile, the group tells slurmd to tidy up after a kill. */
	if (!rc)
		rc = sres_measured_write(measured, err);
	sres_fs_remove(group, NULL);
	free(group);
	return rc;
}

static void _print(const sres_measured_t *measured)
{
	printf("memory_bandwidth: %s\ndomain_bandwidth: %s\n",
	       sres_rate_word(measured->memory_bandwidth).text,
	       sres_rate_word(measured->domain_bandwidth).text);
	sres_vec_for_each (rate, &measured->throttle.rates)
		printf("# one core at %u%%: %s\n", rate->percent,
		       sres_rate_word(rate->bytes_per_second).text);
}

static int _measure_if_idle(sres_hardware_t *hardware,
			    sres_measured_t *measured, sres_error_t *err)
{
	uint64_t deadline = sres_clock_ns() + DEADLINE_NS;

	if (sres_bench_hardware(hardware, err))
		return -1;
	if (!sres_l3_domains(hardware)->count)
		return sres_fail(
			err, ENODEV,
			"resctrl shows no cache domain here; \"sresctrl info\" says why");
	/* In this order, a step is either found here or finds the lock. */
	if (sres_measuring_begin(err) || sres_bench_check_idle(NULL, err))
		return -1;
	_leave_cgroup();
	return _measure(hardware, deadline, measured, err);
}

static int _run(const sres_args_t *args)
{
	sres_hardware_t hardware = { 0 };
	sres_measured_t measured = { 0 };
	int status = SRES_EXIT_OK;
	sres_error_t err;

	(void) args;
	sres_workers_block_signals();
	/* It must not outlive the slurmd that has started it. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (_measure_if_idle(&hardware, &measured, &err))
		status = sres_print_error("%s", err.text);
	else
		_print(&measured);
	sres_measured_free(&measured);
	sres_hardware_free(&hardware);
	return status;
}

const sres_command_t sres_bench_bandwidth_command = {
	.name = "bench bandwidth",
	.summary = "measure and store what this node's memory can move (root)",
	.run = _run,
};
