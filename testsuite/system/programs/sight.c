/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel shows of resctrl and of Slurm's processes, at one time. */

#include "testsuite/system/programs/sight.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOBS "/sys/fs/cgroup/system.slice/*slurmstepd.scope/job_*"

static char text[65536];

/* Into text; gives the length, or -1. */
static ssize_t _slurp(const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t length = 0, got = -1;

	while ((fd >= 0) &&
	       ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0))
		length += got;
	text[length] = '\0';
	if (fd >= 0)
		close(fd);
	return got ? -1 : length;
}

static ssize_t _slurp_of(int pid, const char *file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return _slurp(path);
}

/* Copies what follows the key in text, up to one of the stops. */
static bool _word_after(const char *key, const char *stops, char *word)
{
	const char *at = strstr(text, key);

	if (!at)
		return false;
	at += strlen(key);
	snprintf(word, NAME_SIZE, "%.*s", (int) strcspn(at, stops), at);
	return true;
}

/* "L3:0=fff;1=007" */
static void _read_line(const char *key, int base, uint64_t *values)
{
	char *at = strstr(text, key);

	if (at)
		at += strlen(key) - 1;
	while (at && *at && (*at != '\n')) {
		unsigned long id = strtoul(at + 1, &at, 10);

		values[id % MOST_DOMAINS] = strtoull(at + 1, &at, base);
	}
}

extern bool see_groups(groups_t *groups)
{
	bool whole = true;
	glob_t found;

	memset(groups, 0, sizeof(*groups));
	if (glob(RESCTRL "/{,*/}schemata", GLOB_BRACE, NULL, &found))
		return false;
	for (size_t i = 0; (i < found.gl_pathc) && (i < MOST_GROUPS); i++) {
		const char *name = found.gl_pathv[i] + sizeof(RESCTRL);
		group_t *group = &groups->at[groups->count++];

		snprintf(group->name, NAME_SIZE, "%.*s",
			 i ? (int) strcspn(name, "/") : 0, name);
		whole &= (_slurp(found.gl_pathv[i]) > 0);
		_read_line("L3:", 16, group->ways);
		_read_line("MB:", 10, group->bandwidth);
	}
	globfree(&found);
	return whole;
}

extern const group_t *find_group(const groups_t *groups, const char *name)
{
	for (size_t i = 0; i < groups->count; i++)
		if (!strcmp(groups->at[i].name, name))
			return &groups->at[i];
	return NULL;
}

static uint32_t _domains(const cpu_set_t *cpus)
{
	static uint32_t of_cpu[CPU_SETSIZE];
	uint32_t domains = 0;
	char path[64];

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		snprintf(path, sizeof(path),
			 "/sys/devices/system/cpu/cpu%d/cache/index3/id", cpu);
		if (!of_cpu[cpu] && (_slurp(path) > 0))
			of_cpu[cpu] =
				1U << (strtoul(text, NULL, 10) % MOST_DOMAINS);
		domains |= of_cpu[cpu];
	}
	return domains;
}

static int _number_after(const char *promise, const char *key)
{
	const char *at = strstr(promise, key);

	return at ? (int) strtol(at + strlen(key), NULL, 10) : 0;
}

/* PROMISED=ways=3,bandwidth=30,private=step */
static void _read_promise(process_t *process)
{
	ssize_t length = _slurp_of(process->pid, "environ");

	for (const char *at = text; at < text + length; at += strlen(at) + 1) {
		if (strncmp(at, "PROMISED=", strlen("PROMISED=")) != 0)
			continue;
		process->promised = true;
		process->max_ways = _number_after(at, "ways=");
		process->most_bandwidth = _number_after(at, "bandwidth=");
		if (strstr(at, "private=job"))
			process->privacy = PRIVATE_TO_JOB;
		if (strstr(at, "private=step"))
			process->privacy = PRIVATE_TO_STEP;
	}
}

/* The promise is read before the groups, which are set before the exec. */
extern bool see_process(int pid, process_t *process)
{
	cpu_set_t cpus;

	memset(process, 0, sizeof(*process));
	process->pid = pid;
	if ((_slurp_of(pid, "cgroup") <= 0) ||
	    !_word_after("/step_", "/\n", process->step))
		return false;
	process->job = _number_after(text, "/job_");
	process->is_stepd = strstr(text, "/slurm\n");
	if (!process->is_stepd)
		_read_promise(process);
	if (sched_getaffinity(pid, sizeof(cpus), &cpus) ||
	    (_slurp_of(pid, "cpu_resctrl_groups") <= 0) ||
	    !_word_after("res:", "/\n", process->control) ||
	    !_word_after("mon:", "\n", process->monitor))
		return false;
	process->domains = _domains(&cpus);
	return true;
}

static void _see_job(const char *cgroup, processes_t *processes)
{
	char path[PATH_MAX];
	glob_t found;

	/* Each killed slurmstepd leaves empty cgroups, which add up. */
	snprintf(path, sizeof(path), "%s/cgroup.events", cgroup);
	if ((_slurp(path) <= 0) || strstr(text, "populated 0"))
		return;
	snprintf(path, sizeof(path),
		 "%s/step_*/{slurm,user/task_*}/cgroup.procs", cgroup);
	if (glob(path, GLOB_BRACE, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *pids =
			(_slurp(found.gl_pathv[i]) > 0) ? strdup(text) : NULL;
		char *at = pids;
		int pid;

		while (at && (processes->count < MOST_PROCESSES) &&
		       (pid = (int) strtol(at, &at, 10)))
			processes->count += see_process(
				pid, &processes->at[processes->count]);
		free(pids);
	}
	globfree(&found);
}

extern void see_processes(processes_t *processes)
{
	glob_t found;

	processes->count = 0;
	if (glob(JOBS, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		_see_job(found.gl_pathv[i], processes);
	globfree(&found);
}
