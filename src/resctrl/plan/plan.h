/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner: from the claims and the kernel's groups to operations. */

#ifndef SRES_PLAN_PLAN_H
#define SRES_PLAN_PLAN_H

#include "src/resctrl/plan/claim.h"
#include "src/resctrl/plan/grant.h"

/*
 * Nothing here does I/O, and the same state always gives the same result. A
 * change has two parts. First add a step or sync a job, which changes the state
 * in memory. Then ask for the operations that make the kernel match.
 */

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
 * Puts a step under a claim, making claims as needed, and fills in the
 * planner's part of a zeroed grant. Returns whether that is the job's default
 * claim, so that other steps can have the same grant. If the step is then
 * refused, throw the state away.
 */
extern bool sres_plan_add_step(sres_state_t *state,
			       const sres_request_t *request,
			       sres_grant_t *grant);

/*
 * Makes a job's claims list just these steps, and drops the claims that are no
 * longer needed; with no steps, the job goes too. A step that no claim lists
 * has joined the job's default claim. Returns whether anything changed.
 */
extern bool sres_plan_sync_job(sres_state_t *state, sres_job_t *job,
			       const sres_names_t *steps, bool extern_is_idle);

/* Drops the claims of a job that nothing keeps. */
extern void sres_plan_prune(sres_job_t *job);

/* Whether there is a gap between reservations that moving them would close. */
extern bool sres_plan_must_slide(const sres_state_t *state);

/*
 * Takes one reservation in each domain a stage further, and adds the names of
 * the jobs that have changed. The state must have the kernel's present values.
 * Save these jobs first, and then apply the operations.
 */
extern void sres_plan_slide(sres_state_t *state, uint64_t time,
			    sres_names_t *changed_jobs);

/*
 * The kernel moves a step to other domains when all its CPUs go offline. If its
 * group has other limits there, this returns the name of the group that it must
 * go to, for the caller to free. Otherwise it returns NULL.
 */
extern char *sres_plan_group_without_cpus(const sres_state_t *state,
					  const sres_step_id_t *step);

/*
 * The operations in their order. To stop after any of them leaves the running
 * steps under their ceilings, and their private ways private.
 */
extern void sres_plan_operations(const sres_state_t *state, sres_ops_t *ops);
extern void sres_ops_free(sres_ops_t *ops);

#endif
