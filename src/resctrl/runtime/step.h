/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a step on a node: begin, attach its tasks, end. */

#ifndef SRES_RUNTIME_STEP_H
#define SRES_RUNTIME_STEP_H

#include <sys/types.h>

#include "src/resctrl/model/request.h"

/*
 * All zeros is a step that has not begun. Its record in the ledger is named
 * <node>.<job>.<step>, and is held while its slurmstepd lives.
 */
typedef struct {
	char *node;
	uint32_t job_id;
	char *name; /* as in the request */
	sres_hardware_t hardware; /* without resources if resctrl is absent */
	sres_grant_t grant; /* its notices are for the user */
	char *monitor; /* its monitoring group, or NULL */
	char *directory; /* that holds its mon_data, or NULL */
	bool recorded; /* it is in the ledger */
	int hold;
} sres_step_t;

/*
 * Claims what the request asks for, and makes the groups. It cannot fail as
 * such: step->grant says whether the step may start, and what to tell the
 * user. The log gets what only an administrator can mend.
 *
 * An idle extern step begins a second time, to get its group.
 */
extern void sres_step_begin(sres_step_t *step, const sres_request_t *request,
			    uid_t uid, sres_notices_t *log);

/*
 * Moves a task that has one thread, or with all_threads any process. It fails
 * only if the task would run outside its control group.
 */
extern int sres_step_attach(const sres_step_t *step, pid_t pid,
			    bool all_threads, sres_notices_t *log,
			    sres_error_t *err);

/* Gives back all that the step holds, and zeroes it. Read counters before. */
extern void sres_step_end(sres_step_t *step, sres_notices_t *log);

#endif
