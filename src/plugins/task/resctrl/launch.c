/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The step's tasks: putting them in their groups, and seeing them end. */

#include "src/plugins/task/resctrl/stepd.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* Putting tasks in their groups, and failing those that cannot be put there. */

/* Written after the fork, so it is in memory that the tasks share. */
typedef struct {
	char failure[512]; /* why the first task that failed is not attached */
	bool attached[];
} page_t;

static struct {
	bool may_start;
	bool limited; /* a task must be attached to run */
	char *lines; /* for the first task to print */
	page_t *page;
	uint32_t tasks;
	char *epilog_tasks; /* later children write themselves to it */
} launch;

static size_t _page_size(void)
{
	return sizeof(page_t) + (launch.tasks * sizeof(bool));
}

extern void sres_launch_prepare(const sres_context_t *context)
{
	const char *control = context->step.grant.control;
	void *page;

	launch.may_start = sres_context_may_start(context);
	launch.limited = control && *control;
	launch.lines =
		sres_user_lines(&context->notices, context->request.strict);
	launch.tasks = context->slurm->node_tasks;
	sres_vec_for_each (notice, &context->notices)
		debug(SRES_LOG_PREFIX "%s", notice->text);
	if (!launch.may_start || !launch.limited)
		return;

	page = mmap(NULL, _page_size(), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (page != MAP_FAILED) {
		launch.page = page;
		return;
	}
	launch.may_start = false;
	sres_append(
		&launch.lines,
		"resctrl: %s: error: cannot share memory with the tasks: %m\n",
		conf->node_name);
}

static void _enter_class_group_after_fork(void)
{
	int fd;

	if (!launch.epilog_tasks ||
	    ((fd = open(launch.epilog_tasks, O_WRONLY | O_CLOEXEC)) < 0))
		return;
	sres_write_all(fd, "0", 1);
	close(fd);
}

/*
 * --task-epilog is the user's code too, but Slurm forks it without a hook. So
 * all that slurmstepd forks after the tasks enters their class's group. Their
 * own would not do: on the job's other CPUs it may hold other jobs' private
 * ways.
 */
static void _limit_epilog(const sres_context_t *context)
{
	const char *group = context->step.grant.standing;

	if (!launch.limited || !group || !context->slurm->task_epilog ||
	    launch.epilog_tasks)
		return;
	launch.epilog_tasks = sres_group_path(group, NULL);
	sres_append(&launch.epilog_tasks, "/tasks");
	pthread_atfork(NULL, NULL, _enter_class_group_after_fork);
}

/* Slurm would run a refused task's --task-epilog, without any limits. */
static void _drop_epilog(const sres_context_t *context)
{
	xfree(context->slurm->task_epilog);
}

static void _note_failure(const sres_context_t *context,
			  const sres_error_t *err)
{
	bool requeued = sres_fault_handle_unattached(context, err->code);

	snprintf(
		launch.page->failure, sizeof(launch.page->failure),
		"resctrl: %.64s: error: the task cannot be held to its limits: %.320s%s\n",
		conf->node_name, err->text,
		requeued ? "; " SRES_REQUEUED_TEXT : "");
}

extern void sres_launch_attach(const sres_context_t *context, uint32_t task)
{
	sres_error_t err;
	int rc;

	if (!launch.may_start || (task >= launch.tasks)) {
		_drop_epilog(context);
		return;
	}
	_limit_epilog(context);
	rc = sres_step_attach(&context->step, context->slurm->task[task]->pid,
			      false, &err);
	if (rc)
		sres_warning("%s", err.text);
	else
		debug(SRES_LOG_PREFIX "task %u is in its group", task);
	sres_log_write();
	if (!launch.page)
		return;
	launch.page->attached[task] = !rc;
	if (rc)
		_drop_epilog(context);
	if (rc && !*launch.page->failure)
		_note_failure(context, &err);
}

/* The process had threads when it forked, so this only reads and writes. */
static void _say(const char *text)
{
	if (text)
		sres_write_all(STDERR_FILENO, text, strlen(text));
}

extern int sres_launch_check(const stepd_step_rec_t *slurm)
{
	uint32_t task = slurm->envtp->localid;

	if (!task)
		_say(launch.lines);
	/* A TaskProlog can make Slurm call this again. */
	launch.lines = NULL;
	if (!launch.may_start)
		return -1;
	if (!launch.limited ||
	    ((task < launch.tasks) && launch.page->attached[task]))
		return 0;
	_say(launch.page->failure);
	return -1;
}

extern int sres_launch_adopt(const sres_context_t *context, pid_t pid)
{
	sres_error_t err;
	int rc = sres_step_attach(&context->step, pid, true, &err);

	if (rc && (err.code == ESRCH))
		rc = 0;
	if (rc)
		sres_error("cannot adopt process %d: %s", (int) pid, err.text);
	else
		debug(SRES_LOG_PREFIX "adopted process %d", (int) pid);
	sres_log_write();
	return rc;
}

extern void sres_launch_free(void)
{
	char *epilog_tasks = launch.epilog_tasks;

	if (launch.page)
		munmap(launch.page, _page_size());
	free(launch.lines);
	memset(&launch, 0, sizeof(launch));
	/* Freed last, since a concurrent fork reads the pointer. */
	free(epilog_tasks);
}

/* Letting the sruns of a cancelled batch script print their steps' reports. */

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
