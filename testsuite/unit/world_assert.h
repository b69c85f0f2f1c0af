/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tests that run single cases in a world have in common. */

#ifndef SRES_TESTSUITE_UNIT_WORLD_ASSERT_H
#define SRES_TESTSUITE_UNIT_WORLD_ASSERT_H

#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"
#include "testsuite/unit/world.h"

#define START(...) world_start(&world, (spec_t) { .job = __VA_ARGS__ })

extern world_t world;

/* Writes the machine's files; root is a schemata for its root group. */
extern void prepare_world(machine_t machine, const char *root);

/* The same with the usual root, and begins the world with that file. */
extern void begin_world(machine_t machine, const char *yaml);

extern void assert_group(const char *name, const char *part);

/* The ways that a step's group has now, in the first L3 domain. */
extern uint64_t ways_of(const step_t *step);

/* With a NULL part, the user is told nothing. */
extern void assert_told(const step_t *step, const char *part);

/* How many claims the job's record has; 0 without a record. */
extern size_t claims_of(uint32_t job_id);

#endif
