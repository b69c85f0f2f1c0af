/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks the plugin's promises from the kernel's files, without its code. */

/*
 * A test says what a step is due in the variable PROMISED, such as
 * "ways=3,bandwidth=30" or "private=step" (or "=job"). Each broken promise is a
 * line on standard output that begins with BROKEN, and makes the status 1.
 *
 * referee once		checks every process in a step, and counts the promised
 * referee watch	does so over and over, until SIGTERM
 * referee task MS LOG	as a task: checks itself, adds a line to LOG, and lives
 *			on for so many milliseconds with a child
 *
 * A test that breaks the node on purpose makes a file that excuses what no
 * plugin could then prevent:
 *
 * /tmp/excuse.mount	a task that had its group before resctrl was unmounted
 * /tmp/excuse.lock	cleaning up late, while the ledger's lock is stuck
 * /tmp/excuse.ledger	a starting task that loses its monitoring group
 */

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "testsuite/system/programs/sight.h"

#define EXCUSED(what) (!access("/tmp/excuse." what, F_OK))

#define PAUSE_MS 500
#define MOST_LEFTOVERS 256
#define CLEANUP_SECONDS 10 /* promise 6 */

static groups_t groups, again;
static processes_t processes;
static int broken;
static volatile sig_atomic_t stopping;

static void _pause(long ms)
{
	struct timespec time = { ms / 1000, (ms % 1000) * 1000000 };

	nanosleep(&time, NULL);
}

/* The groups of a process that has ended meanwhile may be anybody's by now. */
static bool _still_so(const process_t *process)
{
	process_t now;

	return see_process(process->pid, &now) &&
	       (now.is_stepd == process->is_stepd) &&
	       (now.promised == process->promised);
}

static bool _lost_its_mount(void)
{
	return getenv("SLURM_RESCTRL_GROUP") && EXCUSED("mount");
}

static void _blame(const process_t *process, const char *what, int domain,
		   uint64_t value)
{
	if (!_still_so(process) || _lost_its_mount())
		return;
	broken++;
	printf("BROKEN: process %d of step %d.%s, in group '%s': %s (domain %d, 0x%jx)\n",
	       process->pid, process->job, process->step, process->control,
	       what, domain, (uintmax_t) value);
}

static bool _runs_in(const process_t *process, int domain)
{
	return process->domains & (1U << domain);
}

/* Whether the other process must stay out of the holder's ways in a domain. */
static bool _is_rival(const process_t *holder, const process_t *other,
		      int domain)
{
	if (!other->promised)
		return false;
	if (holder->privacy == PRIVATE_TO_JOB)
		return (other->job != holder->job) && _runs_in(other, domain);
	if ((other->job == holder->job) && !strcmp(other->step, holder->step))
		return false;
	/* One group can serve steps in different domains. */
	return _runs_in(other, domain) ||
	       (strcmp(other->control, holder->control) != 0);
}

static void _check_privacy(const process_t *holder, int domain, uint64_t ways)
{
	if (groups.at[0].ways[domain] & ways)
		_blame(holder, "the root has its private ways", domain, ways);
	for (size_t i = 0; i < processes.count; i++) {
		const process_t *other = &processes.at[i];
		const group_t *group = find_group(&groups, other->control);

		if (group && _is_rival(holder, other, domain) &&
		    (group->ways[domain] & ways) && _still_so(holder))
			_blame(other, "it has another's private ways", domain,
			       ways);
	}
}

static void _check(const process_t *process)
{
	const group_t *group = find_group(&groups, process->control);

	if (process->is_stepd && (*process->control || *process->monitor))
		_blame(process, "slurmstepd is in a group", 0, 0);
	if (!process->promised)
		return;
	if (!group) {
		_blame(process, "its group does not exist", 0, 0);
		return;
	}
	for (int d = 0; d < MOST_DOMAINS; d++) {
		if (!_runs_in(process, d))
			continue;
		if (process->max_ways &&
		    (__builtin_popcountll(group->ways[d]) > process->max_ways))
			_blame(process, "too many ways", d, group->ways[d]);
		if (process->most_bandwidth &&
		    (group->bandwidth[d] > (uint64_t) process->most_bandwidth))
			_blame(process, "too much bandwidth", d,
			       group->bandwidth[d]);
		if (process->privacy)
			_check_privacy(process, d, group->ways[d]);
	}
}

static void _see_self(processes_t *seen)
{
	seen->count = see_process(getpid(), seen->at);
}

static bool _is_due_nothing(void)
{
	const char *promise = getenv("PROMISED");

	return promise && !strcmp(promise, "nothing");
}

/* A sight counts if the groups were the same before and after it. */
static int _judge(void (*see)(processes_t *))
{
	const char *job = getenv("SLURM_JOB_ID");
	int promised = 0;
	bool whole;

	do {
		if (access(RESCTRL "/schemata", R_OK)) {
			if (_lost_its_mount() || _is_due_nothing())
				exit(0);
			printf("BROKEN: resctrl is not mounted%s%s\n",
			       job ? " for job " : "", job ? job : "");
			exit(1);
		}
		whole = see_groups(&groups);
		see(&processes);
	} while (!whole || !see_groups(&again) ||
		 (memcmp(&groups, &again, sizeof(groups)) != 0));

	for (size_t i = 0; i < processes.count; i++) {
		_check(&processes.at[i]);
		promised += processes.at[i].promised;
	}
	return promised;
}

static void _check_others(const groups_t *first)
{
	for (size_t i = 1; i < first->count; i++) {
		const group_t *then = &first->at[i];
		const group_t *now = find_group(&groups, then->name);

		if (!strncmp(then->name, "slurm", strlen("slurm")) ||
		    (now && !memcmp(now, then, sizeof(*now))))
			continue;
		printf("BROKEN: group '%s' has been changed\n", then->name);
		broken++;
	}
}

static bool _has_process(const char *monitor)
{
	char ending[2 * NAME_SIZE];

	for (size_t i = 0; i < processes.count; i++) {
		size_t length =
			snprintf(ending, sizeof(ending), ".%d.%s",
				 processes.at[i].job, processes.at[i].step);

		if ((strlen(monitor) > length) &&
		    !strcmp(monitor + strlen(monitor) - length, ending))
			return true;
	}
	return false;
}

/* The longest that any monitoring group now there has outlived its step. */
static double _oldest_leftover(void)
{
	static struct {
		char path[2 * NAME_SIZE];
		double since;
	} known[MOST_LEFTOVERS], left[MOST_LEFTOVERS];
	static size_t known_count;
	struct timespec clock;
	double now, oldest = 0;
	size_t count = 0;
	glob_t found;

	if (EXCUSED("lock"))
		known_count = 0;
	clock_gettime(CLOCK_MONOTONIC, &clock);
	now = (double) clock.tv_sec + ((double) clock.tv_nsec / 1e9);
	if (glob(RESCTRL "/{,*/}mon_groups/slurm.*", GLOB_BRACE, NULL, &found))
		found.gl_pathc = 0;
	for (size_t i = 0; (i < found.gl_pathc) && (count < MOST_LEFTOVERS);
	     i++) {
		if (_has_process(found.gl_pathv[i]))
			continue;
		snprintf(left[count].path, sizeof(left->path), "%s",
			 found.gl_pathv[i]);
		left[count].since = now;
		for (size_t k = 0; k < known_count; k++)
			if (!strcmp(known[k].path, left[count].path))
				left[count].since = known[k].since;
		if (now - left[count].since > CLEANUP_SECONDS) {
			printf("BROKEN: %s has outlived its step by %d s\n",
			       left[count].path, CLEANUP_SECONDS);
			broken++;
		}
		if (now - left[count].since > oldest)
			oldest = now - left[count].since;
		count++;
	}
	if (found.gl_pathc)
		globfree(&found);
	memcpy(known, left, count * sizeof(*left));
	known_count = count;
	return oldest;
}

static void _stop(int signal)
{
	stopping = signal;
}

static void _watch(void)
{
	static groups_t first;
	long sights = 0, checks = 0;
	double longest = 0;

	signal(SIGTERM, _stop);
	_judge(see_processes);
	first = groups;
	for (; !stopping; sights++) {
		double oldest;

		checks += _judge(see_processes);
		_check_others(&first);
		if ((oldest = _oldest_leftover()) > longest)
			longest = oldest;
		_pause(PAUSE_MS);
	}
	printf("sights=%ld checks=%ld broken=%d slowest_cleanup=%.1fs\n",
	       sights, checks, broken, longest);
}

/* It must be where the plugin says that it is. */
static void _check_variable(const process_t *self)
{
	const char *told = getenv("SLURM_RESCTRL_GROUP");
	char path[3 * NAME_SIZE];

	snprintf(path, sizeof(path), RESCTRL "%s%s/mon_groups/%s",
		 *self->control ? "/" : "", self->control, self->monitor);
	if (told ? (strcmp(told, path) != 0) : *self->monitor)
		_blame(self, "SLURM_RESCTRL_GROUP names another group", 0, 0);
}

static int _be_task(long ms, const char *log)
{
	const process_t *self = processes.at;

	if (!freopen(log, "a", stdout)) {
		perror(log);
		return 2;
	}
	if (_judge(_see_self) != 1) {
		puts("BROKEN: a task is in no step, or has no promise");
		return 1;
	}
	if (!EXCUSED("ledger"))
		_check_variable(self);
	printf("ran %d.%s res:%s mon:%s\n", self->job, self->step,
	       self->control, self->monitor);
	fflush(stdout);
	if (ms && !fork()) {
		_pause(ms);
		_exit(0);
	}
	wait(NULL);
	return !!broken;
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if ((argc == 4) && !strcmp(argv[1], "task"))
		return _be_task(strtol(argv[2], NULL, 10), argv[3]);
	if ((argc == 2) && !strcmp(argv[1], "watch")) {
		_watch();
	} else if ((argc == 2) && !strcmp(argv[1], "once")) {
		printf("%d\n", _judge(see_processes));
	} else {
		fputs("usage: referee once | watch | task MS LOG\n", stderr);
		return 2;
	}
	return !!broken;
}
