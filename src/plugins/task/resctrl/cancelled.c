/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Letting the sruns of a cancelled batch script print their steps' reports. */

#include "src/plugins/task/resctrl/cancelled.h"

#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"

#define WAIT_NS (3 * SRES_NS_PER_SECOND)
#define POLL_MICROSECONDS 50000

static bool _has_srun(const stepd_step_rec_t *slurm)
{
	pid_t *pids = NULL;
	bool found = false;
	int count = 0;

	if (proctrack_g_get_pids(slurm->cont_id, &pids, &count))
		return false;
	for (int i = 0; !found && (i < count); i++) {
		/* Unlike cmdline, a user cannot make this file block. */
		char *name = sres_file_read(NULL, "/proc/%d/comm", pids[i]);

		found = sres_equal(name, "srun");
		free(name);
	}
	xfree(pids);
	return found;
}

extern void sres_cancelled_await_sruns(const stepd_step_rec_t *slurm,
				       const stepd_step_task_info_t *task)
{
	uint64_t deadline = sres_clock_ns() + WAIT_NS;

	if (!slurm->batch || !WIFSIGNALED(task->estatus))
		return;
	while (_has_srun(slurm) && (sres_clock_ns() < deadline))
		usleep(POLL_MICROSECONDS);
}
