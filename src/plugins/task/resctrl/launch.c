/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting tasks in their groups, and keeping back those that are not. */

#include "src/plugins/task/resctrl/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/model/group.h"

/* Written after the fork, so it is in memory that the tasks share. */
typedef struct {
	char failure[512]; /* why the first task that failed is not attached */
	bool attached[];
} page_t;

static struct {
	bool admitted;
	bool limited; /* a task must be attached to run */
	char *lines; /* for the first task to print */
	page_t *page;
	uint32_t tasks;
	char *epilog_tasks; /* later children write themselves to it */
} verdict;

static size_t _page_size(void)
{
	return sizeof(page_t) + (verdict.tasks * sizeof(bool));
}

extern void sres_launch_seal(const sres_context_t *context)
{
	const char *control = context->step.grant.control;
	void *page;

	verdict.admitted = sres_context_admitted(context);
	verdict.limited = control && *control;
	verdict.lines =
		sres_user_lines(&context->notices, context->option.strict);
	verdict.tasks = context->slurm->node_tasks;
	sres_vec_for_each (notice, &context->notices)
		debug(SRES_LOG_PREFIX "%s", notice->text);
	if (!verdict.admitted || !verdict.limited)
		return;

	page = mmap(NULL, _page_size(), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (page != MAP_FAILED) {
		verdict.page = page;
		return;
	}
	verdict.admitted = false;
	sres_append(
		&verdict.lines,
		"resctrl: %s: error: cannot share memory with the tasks: %m\n",
		conf->node_name);
}

static void _join_after_fork(void)
{
	int fd;

	if (!verdict.epilog_tasks ||
	    ((fd = open(verdict.epilog_tasks, O_WRONLY | O_CLOEXEC)) < 0))
		return;
	sres_write_all(fd, "0", 1);
	close(fd);
}

/*
 * --task-epilog is the user's code too, but Slurm forks it without a hook. So
 * all that slurmstepd forks after the tasks joins their class's group. Their
 * own would not do: on the job's other CPUs it may hold other jobs' private
 * ways.
 */
static void _cover_epilog(const sres_context_t *context)
{
	const char *group = context->step.grant.standing;

	if (!verdict.limited || !group || !context->slurm->task_epilog ||
	    verdict.epilog_tasks)
		return;
	verdict.epilog_tasks = sres_group_path("", group, NULL);
	sres_append(&verdict.epilog_tasks, "/tasks");
	pthread_atfork(NULL, NULL, _join_after_fork);
}

extern void sres_launch_attach(const sres_context_t *context, uint32_t task)
{
	sres_notices_t log = { 0 };
	sres_error_t err;
	int rc;

	if (!verdict.admitted || (task >= verdict.tasks))
		return;
	_cover_epilog(context);
	rc = sres_step_attach(&context->step, context->slurm->task[task]->pid,
			      false, &log, &err);
	if (rc)
		sres_notice(&log, SRES_NOTICE_WARNING, "%s", err.text);
	sres_log_notices(&log);
	if (!verdict.page)
		return;
	verdict.page->attached[task] = !rc;
	if (rc && !*verdict.page->failure)
		snprintf(
			verdict.page->failure, sizeof(verdict.page->failure),
			"resctrl: %.64s: error: the task cannot be held to its limits: %.380s\n",
			conf->node_name, err.text);
}

/* The process had threads when it forked, so this only reads and writes. */
static void _say(const char *text)
{
	if (text)
		sres_write_all(STDERR_FILENO, text, strlen(text));
}

extern int sres_launch_verdict(const stepd_step_rec_t *slurm)
{
	uint32_t task = slurm->envtp->localid;

	if (!task)
		_say(verdict.lines);
	/* A TaskProlog can make Slurm call this again. */
	verdict.lines = NULL;
	if (!verdict.admitted)
		return -1;
	if (!verdict.limited ||
	    ((task < verdict.tasks) && verdict.page->attached[task]))
		return 0;
	_say(verdict.page->failure);
	return -1;
}

extern int sres_launch_adopt(const sres_context_t *context, pid_t pid)
{
	sres_notices_t log = { 0 };
	sres_error_t err;
	int rc = sres_step_attach(&context->step, pid, true, &log, &err);

	if (rc && (err.code == ESRCH))
		rc = 0;
	if (rc)
		sres_notice(&log, SRES_NOTICE_ERROR,
			    "cannot adopt process %d: %s", (int) pid, err.text);
	sres_log_notices(&log);
	return rc;
}

extern void sres_launch_free(void)
{
	char *epilog_tasks = verdict.epilog_tasks;

	if (verdict.page)
		munmap(verdict.page, _page_size());
	free(verdict.lines);
	memset(&verdict, 0, sizeof(verdict));
	/* Only now, for another thread may fork. */
	free(epilog_tasks);
}
