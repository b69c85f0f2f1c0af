/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs steps through the real runtime, and checks the promises at each move. */

#ifndef SRES_TESTSUITE_UNIT_WORLD_H
#define SRES_TESTSUITE_UNIT_WORLD_H

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/state/step.h"

/*
 * The ledger lies under the process's prefix. So does the kernel: a fixture
 * tree in the unit tests, and a link to the real one on the test bed. Programs
 * that use this are linked with WORLD_WRAPS, which sends changes of groups
 * through world_kernel.c.
 */

#define WORLD_NODE "n"

typedef struct {
	uint32_t job;
	const char *name; /* NULL for a number of its own */
	const char *cpus; /* the job's */
	const char *step_cpus; /* NULL for the job's */
	const char *class; /* by a rule */
	const char *job_option;
	const char *option;
	bool idle;
	bool unconfined;
	bool exclusive;
	bool oversubscribed;
} spec_t;

typedef struct {
	sres_step_t real;
	sres_bitset_t cpus;
	sres_bitset_t job_cpus;
	bool confined;
	bool exclusive;
	bool oversubscribed;
	bool running; /* it has tasks */
} step_t;

typedef struct {
	bool real_kernel;
	sres_hardware_t hardware;
	sres_bitset_t
		cpus; /* that Slurm can give; all, unless it is set first */
	sres_settings_t settings;
	sres_groups_t groups; /* the kernel's, after the last operation */
	sres_groups_t original; /* the root and others' groups, as they were */
	SRES_VEC(step_t *) steps;
	int next_step;
	uint32_t moving_job; /* whose step begins or ends; 0 in a recovery */
	sres_bitset_t moving_cpus; /* that job's, until the move is through */

	/* The kernel may lag behind the ledger, until a recovery succeeds. */
	bool unsettled;
	/* "group job" and "group class" of the claims since such a recovery. */
	sres_names_t served;

	uint64_t core_rate; /* as measured where cores are throttled, or 0 */

	uint64_t random;
	int mishaps; /* of 100 operations, how many are refused or killed */
	bool refuses_groups; /* the kernel makes no more control groups */
	bool refuses_writes; /* nor does it change their values */
	bool disk_full; /* no record can be written */
	int kill_after; /* so many more operations, if above 0 */
	int operations; /* on control groups */
} world_t;

/* The one that the kernel's functions act on. */
extern world_t *current_world;

extern void world_fail(const char *fmt, ...) SRES_PRINTF(1, 2)
	__attribute__((noreturn));
extern unsigned int world_random(world_t *world, unsigned int below);

/* Reads the hardware under the root, and starts with an empty configuration. */
extern void world_begin(world_t *world);

/* Ends all steps, and checks that the kernel and the ledger are as they were.
 */
extern void world_finish(world_t *world);

/* Both do what slurmd does. */
extern void world_configure(world_t *world, const char *yaml);
extern void world_recover(world_t *world);

/* The step stays in the world until it is ended, admitted or not. */
extern step_t *world_start(world_t *world, spec_t spec);
extern void world_end(world_t *world, step_t *step);

/* Begins an idle extern step a second time, as for an ssh session. */
extern void world_adopt(world_t *world, step_t *step, spec_t spec);

/* The step's slurmstepd dies, and its processes with it. */
extern void world_kill(world_t *world, step_t *step);

/* In world_promises.c */
extern bool step_runs_in(const step_t *step, const sres_domain_t *domain);
extern bool step_has_cache_to_itself(const world_t *world, const step_t *step,
				     const sres_domain_t *domain);
extern bool steps_meet_in(const step_t *a, const step_t *b,
			  const sres_domain_t *domain);
extern const sres_group_t *world_group_of(const world_t *world,
					  const step_t *step);
extern void world_check(const world_t *world);

/* In world_settled.c */

/* What must also hold between moves, unless the world is unsettled. */
extern void world_check_settled(world_t *world);

/* For a step that has just begun with private_cache=fair, and no message. */
extern void world_check_fair_is_private(const world_t *world,
					const step_t *step);

/* In world_kernel.c */
extern void world_read_groups(world_t *world);
extern void world_note_claims(world_t *world);

/* Makes a group in the fixture tree, or with "" sets the root's values. */
extern void world_add_group(const char *name, const char *schemata);

/* In world_scenario.c: random starts, ends and changes. Returns the starts. */
extern int world_play(world_t *world, int moves);

#endif
