/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process that does a slurmstepd's part with our libraries, without Slurm. */

#ifndef SRES_TESTSUITE_SYSTEM_PROGRAMS_STAND_IN_H
#define SRES_TESTSUITE_SYSTEM_PROGRAMS_STAND_IN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	const char *node; /* whose slurmd has published its policy */
	uint32_t job_id;
	int step;
	int cpu;
	const char *class; /* or NULL */
	const char *option; /* as for --resctrl */
	const char *cpu_freq; /* or NULL */
	const char *promise; /* for referee */
	long life_ms;
	const char *log;
} role_t;

/*
 * Enters a cgroup like Slurm's, begins the step, runs "referee task" in it, and
 * ends it. Gives 0, or 1 if the step was refused. It exits on other failures.
 */
extern int stand_in(const role_t *role);

#endif
