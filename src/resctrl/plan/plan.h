/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner: from what is and what is claimed to what must be done. */

#ifndef SRES_PLAN_PLAN_H
#define SRES_PLAN_PLAN_H

/*
 * Nothing here does I/O, and the same state always gives the same result. A
 * change is made in two moves: admit or release a step, which changes only the
 * jobs in the state; then ask for the operations that bring the kernel there.
 */

#include "src/resctrl/model/request.h"
#include "src/resctrl/plan/state.h"

typedef enum {
	SRES_OP_SAVE_ROOT, /* keep values in the ledger */
	SRES_OP_REMOVE,
	SRES_OP_CREATE,
	SRES_OP_WRITE, /* the slots of values that are set */
	SRES_OP_FORGET_ROOT,
} sres_op_kind_t;

typedef struct {
	sres_op_kind_t kind;
	char *group; /* "" is the root */
	uint64_t *values; /* a schemata, or NULL */
} sres_op_t;

typedef SRES_VEC(sres_op_t) sres_ops_t;

/*
 * Gives a step its place among the jobs of the state. If it is not admitted,
 * the jobs may have changed all the same: throw the state away.
 */
extern void sres_plan_admit(sres_state_t *state, const sres_request_t *request,
			    sres_grant_t *grant);

/* Takes a step out, with the claims that only it kept, and then its job. */
extern void sres_plan_release(sres_state_t *state, const char *node,
			      uint32_t job_id, const char *step);

/* Drops the claims of a job that nothing keeps, and their groups. */
extern void sres_plan_prune(sres_job_t *job);

/*
 * The operations in their order. To stop after any of them leaves the running
 * steps under their ceilings, and their private ways private.
 */
extern void sres_plan_operations(const sres_state_t *state, sres_ops_t *ops);
extern void sres_ops_free(sres_ops_t *ops);

#endif
