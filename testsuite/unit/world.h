/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drives the planner against a kernel, checking the promises at every move. */

#ifndef SRES_TESTSUITE_UNIT_WORLD_H
#define SRES_TESTSUITE_UNIT_WORLD_H

/* The kernel is a model in the unit tests, and the real one on the test bed. */

#include <string.h>

#include "src/resctrl/plan/plan.h"
#include "src/resctrl/policy/config.h"

typedef struct world world_t;

typedef struct {
	/* Brings world->state.groups up to date. */
	void (*read)(world_t *world);

	/* A refusal of either is a failure of the test. */
	void (*perform)(world_t *world, const sres_op_t *op);
	void (*monitor)(world_t *world, const char *control, const char *name,
			bool make);
} kernel_t;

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
} spec_t;

typedef struct {
	uint32_t job;
	char *name;
	sres_bitset_t cpus;
	sres_bitset_t job_cpus;
	bool confined;
	bool exclusive;
	bool running; /* it has tasks */
	bool monitored;
	sres_grant_t grant;
} step_t;

struct world {
	const kernel_t *kernel;
	const sres_hardware_t *hardware;
	sres_state_t state;
	sres_settings_t settings;
	sres_groups_t original; /* the root and others' groups, as they were */
	SRES_VEC(step_t *) steps;
	int next_step;

	/* A change to running steps' ceilings is not yet through. */
	bool unsettled;

	/* "group job" and "group class" of claims since a whole plan. */
	sres_names_t served;

	uint64_t random;
	int mishaps; /* of 100 operations, how many are refused or killed */
	int operations;
};

extern void world_fail(const char *fmt, ...) SRES_PRINTF(1, 2)
	__attribute__((noreturn));
extern unsigned int world_random(world_t *world, unsigned int below);

/* world->state.groups must be there, if the kernel is the model. */
extern void world_begin(world_t *world);

/* Ends all steps, and checks that the kernel is as it was. */
extern void world_finish(world_t *world);

extern void world_configure(world_t *world, const char *yaml);

/* The step stays in the world until it is ended, admitted or not. */
extern step_t *world_start(world_t *world, spec_t spec);
extern void world_end(world_t *world, step_t *step);

/* In world_promises.c */
extern void world_check(const world_t *world);

/* In world_model.c: a kernel that is only world->state.groups. */
extern const kernel_t model_kernel;
extern void model_add_group(world_t *world, const char *name,
			    const char *schemata);

/* In world_scenario.c: random starts, ends and changes. Gives the starts. */
extern int world_play(world_t *world, int moves);

#endif
