/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a step on a node: prepare, begin, attach its tasks, end. */

#ifndef SRES_STATE_STEP_H
#define SRES_STATE_STEP_H

#include <sys/types.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/plan/grant.h"
#include "src/resctrl/state/records.h"

/* All zeros is a step that has not been prepared. */
typedef struct {
	sres_step_id_t id;
	char *name; /* of its record */
	char *job_name;

	sres_published_t node;
	bool published; /* otherwise the caller has filled in node.settings */
	sres_admission_t admission; /* its job's; all zeros if it has none */
	int admission_fd; /* or -1 */

	sres_grant_t grant; /* its notices are for the user */
	char *monitor; /* the directory with its mon_data, or NULL */
	int record_fd; /* locks its record; -1 if it is not in the ledger */
	bool resumed; /* the idle extern step, begun for the second time */
	bool planned; /* it began with a plan, so it must end with one */
} sres_step_t;

/*
 * Reads what slurmd has published, and the job's admission. An idle extern step
 * is prepared and begun a second time, to get its group.
 */
extern void sres_step_prepare(sres_step_t *step, const char *node,
			      uint32_t job_id, const char *name);

/*
 * The job's --resctrl, or NULL; the caller frees it. The extern step's, which
 * comes from slurmctld, takes precedence over the one in this step's
 * environment.
 */
extern char *sres_step_job_option(const sres_step_t *step,
				  const char *from_env);

/*
 * Joins the job, or else admits it, and makes the step's groups. It cannot fail
 * as such: step->grant says whether the step may start, and what to tell the
 * user. The log gets what only an administrator needs.
 *
 * It sets the request's settings, job_id and step itself.
 */
extern void sres_step_begin(sres_step_t *step, sres_request_t *request);

/* For an extern step that was refused: records it, with the job's option. */
extern void sres_step_record_refused(sres_step_t *step,
				     const sres_request_t *request);

/* Reads the grant's values from the kernel; a step that joined has old ones. */
extern void sres_step_read_limits(sres_step_t *step, const sres_bitset_t *cpus);

/* Adds each move of the reservations that the step runs in. */
extern void sres_step_read_moves(const sres_step_t *step, sres_moves_t *moves);

/*
 * Moves a task that has one thread, or with all_threads any process. It fails
 * only if the task would run outside its control group.
 */
extern int sres_step_attach(const sres_step_t *step, pid_t pid,
			    bool all_threads, sres_error_t *err);

/* Releases all that the step holds, and zeroes it. Read counters first. */
extern void sres_step_end(sres_step_t *step);

/* The rest is only for step.c and begin.c. */

/* Sets the step's grant. groups are the kernel's, at least in outline. */
extern void sres_step_finish_grant(sres_step_t *step,
				   const sres_request_t *request,
				   const sres_groups_t *groups, bool disabled);

/* Writes and locks the step's record. */
extern int sres_step_write_record(sres_step_t *step,
				  const sres_request_t *request);
extern void sres_step_remove_record(sres_step_t *step);

/* Makes the monitoring group that the grant has. locked is for the host. */
extern int sres_step_make_monitor(sres_step_t *step, bool locked,
				  sres_error_t *err);
extern sres_cause_t sres_step_why_no_monitor(const sres_step_t *step,
					     const sres_error_t *err);

/* Removes it, if it was made, and tells the user why there is none. */
extern void sres_step_drop_monitor(sres_step_t *step,
				   const sres_request_t *request,
				   sres_cause_t cause);

/* Lets the job's later steps use this grant. */
extern void sres_step_write_admission(const sres_step_t *step,
				      const sres_request_t *request);

#endif
