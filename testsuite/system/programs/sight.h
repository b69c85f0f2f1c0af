/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel shows of resctrl and of Slurm's processes, at one time. */

#ifndef SRES_TESTSUITE_SYSTEM_PROGRAMS_SIGHT_H
#define SRES_TESTSUITE_SYSTEM_PROGRAMS_SIGHT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RESCTRL "/sys/fs/resctrl"

#define MOST_DOMAINS 32
#define MOST_GROUPS 32
#define MOST_PROCESSES 2048
#define NAME_SIZE 96

typedef struct {
	char name[NAME_SIZE]; /* "" is the root */
	uint64_t ways[MOST_DOMAINS]; /* by the id of the domain */
	uint64_t bandwidth[MOST_DOMAINS];
} group_t;

typedef struct {
	size_t count;
	group_t at[MOST_GROUPS]; /* the root first */
} groups_t;

typedef enum {
	SHARED,
	PRIVATE_TO_JOB,
	PRIVATE_TO_STEP,
} privacy_t;

typedef struct {
	int pid;
	int job;
	char step[NAME_SIZE];
	bool is_stepd;
	char control[NAME_SIZE];
	char monitor[NAME_SIZE];
	uint32_t domains; /* that it may run in, a bit for each id */

	/* From PROMISED in its environment; 0 is no ceiling. */
	bool promised;
	int max_ways;
	int most_bandwidth;
	privacy_t privacy;
} process_t;

typedef struct {
	size_t count;
	process_t at[MOST_PROCESSES];
} processes_t;

/* Gives false if a group went while it was read. */
extern bool see_groups(groups_t *groups);
extern const group_t *find_group(const groups_t *groups, const char *name);

/* Gives false if it has exited, or is in no step's cgroup. */
extern bool see_process(int pid, process_t *process);

/* Those in the cgroups of all steps. */
extern void see_processes(processes_t *processes);

#endif
