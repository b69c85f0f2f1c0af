/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Admitting, joining and leaving, and the parts that they share. */

#ifndef SRES_RUNTIME_STEP_INTERNAL_H
#define SRES_RUNTIME_STEP_INTERNAL_H

#include "src/resctrl/model/group.h"
#include "src/resctrl/runtime/step.h"

/*
 * In join.c. Starts a step under its job's admission, without the host's lock
 * or a plan. Returns false if that is not possible. With a cause, a step that
 * has limits of its own joins too, and is told why it does not get them.
 */
extern bool sres_join(sres_step_t *step, const sres_request_t *request,
		      sres_cause_t cause, sres_notices_t *log);

/* In admit.c. Starts any step, under the host's lock and with a plan. */
extern void sres_admit(sres_step_t *step, const sres_request_t *request,
		       sres_notices_t *log);

/* In leave.c. What it cannot give back, recovery does later. */
extern void sres_leave(sres_step_t *step, sres_notices_t *log);

/* Sets the step's grant. groups are the kernel's, at least in outline. */
extern void sres_step_set_grant(sres_step_t *step,
				const sres_request_t *request,
				const sres_decision_t *decision,
				const sres_groups_t *groups, bool disabled);

/* Writes and locks the step's record. */
extern int sres_step_write_record(sres_step_t *step,
				  const sres_request_t *request,
				  sres_notices_t *log);
extern void sres_step_remove_record(sres_step_t *step);

/* Makes the monitoring group that the grant has. locked is for the host. */
extern int sres_step_make_monitor(sres_step_t *step, bool locked,
				  sres_notices_t *log, sres_error_t *err);
extern sres_cause_t sres_step_why_no_monitor(const sres_step_t *step,
					     const sres_error_t *err);

/* Removes it, if it was made, and tells the user why there is none. */
extern void sres_step_drop_monitor(sres_step_t *step,
				   const sres_request_t *request,
				   sres_cause_t cause, sres_notices_t *log);

/* Lets the job's later steps use this decision. */
extern void sres_step_write_admission(const sres_step_t *step,
				      const sres_request_t *request,
				      const sres_decision_t *decision,
				      sres_notices_t *log);

#endif
