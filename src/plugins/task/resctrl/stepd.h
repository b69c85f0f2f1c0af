/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmstepd. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_STEPD_H
#define SRES_PLUGINS_TASK_RESCTRL_STEPD_H

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/config/rules.h"
#include "src/resctrl/state/step.h"

/* All that one slurmstepd knows of its step. */

/* What Slurm, and not the user, says of the job. A name it lacks is NULL. */
typedef struct {
	char *partition;
	char *account;
	char *qos;
	bool oversubscribed; /* others may get its CPUs; true if unknown */
	bool core_spec; /* it has the node, less cores that it chose to leave */
} sres_credential_t;

typedef struct {
	stepd_step_rec_t *slurm; /* NULL until the step is prepared */
	sres_step_t step;

	char *job_option; /* the text of the job's --resctrl, or NULL */
	char *chosen_class; /* with class=; "" or NULL for none */
	sres_report_t report;

	sres_credential_t credential;
	sres_facts_t facts;
	sres_rules_t rules; /* empty until they are needed */
	/* Its sets belong to the context. Its class is the one in force. */
	sres_request_t request;

	/* For the user and the record, those of the grant included. */
	sres_notices_t notices;
	bool node_at_fault; /* for an error among them; see also the grant */

	bool asks_frequency; /* so its record has the frequency seen */
} sres_context_t;

/* Whether nothing so far keeps the step from starting. */
static inline bool sres_context_may_start(const sres_context_t *context)
{
	return !sres_notices_fatal(&context->notices, context->request.strict);
}

static inline bool sres_context_is_extern(const sres_context_t *context)
{
	return context->slurm->step_id.step_id == SLURM_EXTERN_CONT;
}

/* In slurmstepd: what follows when the node keeps a step from starting. */

/*
 * The same for a task that could not be put in its group, with that errno.
 * Returns whether the job was requeued.
 */
extern bool sres_fault_handle_unattached(const sres_context_t *context,
					 int code);

#define SRES_REQUEUED_TEXT "the job is requeued, since this node is at fault"

/* Beginning and ending a step's resctrl groups in slurmstepd. */

/*
 * Reads the node's settings, the options and the facts. Like the next one, it
 * notes any failure in the context, whose step then does not start.
 */
extern void sres_stepd_prepare(sres_context_t *context,
			       stepd_step_rec_t *slurm);

/* Chooses the class, makes the groups, and sets the tasks' variables. */
extern void sres_stepd_begin(sres_context_t *context);

/* Gives the extern step its groups, if it has none yet. */
extern int sres_stepd_begin_extern(sres_context_t *context);

/* Gives back the groups, and zeroes the context. */
extern void sres_stepd_end(sres_context_t *context);

/* What Slurm says of a job, and the class that follows from it. */

/*
 * In slurmd. The slurmstepd of a batch step never sees the credential, so this
 * puts its facts into the request.
 */
extern void sres_facts_send(batch_job_launch_msg_t *request);

/* Sets the CPUs and the facts, apart from those about GPUs. */
extern int sres_facts_gather(sres_context_t *context, sres_error_t *err);

/*
 * Sets the request's class, and whether the job is alone. It asks slurmctld for
 * a fact that it lacks.
 */
extern int sres_facts_choose_class(sres_context_t *context, sres_error_t *err);

extern void sres_facts_free(sres_context_t *context);

/* Putting tasks in their groups, and failing those that cannot be put there. */

/*
 * A hook that fails as root drains the node, whoever is to blame. So those
 * hooks only record the outcome, and each task acts on it itself, as the user.
 */

/* Before the fork, and after the last notice that the user is to see. */
extern void sres_launch_prepare(const sres_context_t *context);

/* In slurmstepd, while the task waits. */
extern void sres_launch_attach(const sres_context_t *context, uint32_t task);

/* In the task. It prints what there is to say, and fails if it must not run. */
extern int sres_launch_check(const stepd_step_rec_t *slurm);

/* In the extern step: takes in a process that is running already. */
extern int sres_launch_adopt(const sres_context_t *context, pid_t pid);

extern void sres_launch_free(void);

/* Letting the sruns of a cancelled batch script print their steps' reports. */

/*
 * A step's report is written when its tasks have ended, and reaches the user
 * through srun. Slurm kills that srun as soon as a signal has ended the batch
 * script. So this waits, for a few seconds at most, until no srun is left.
 */
extern void sres_cancelled_await_sruns(const stepd_step_rec_t *slurm,
				       const stepd_step_task_info_t *task);

#endif
