/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that one slurmstepd knows of its step. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONTEXT_H
#define SRES_PLUGINS_TASK_RESCTRL_CONTEXT_H

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/policy/option.h"
#include "src/resctrl/policy/rules.h"
#include "src/resctrl/runtime/step.h"

/* What Slurm, and not the user, says of the job. A name it lacks is NULL. */
typedef struct {
	char *partition;
	char *account;
	char *qos;
	bool oversubscribed; /* others may get its CPUs; true if unknown */
	bool core_spec; /* it has the node, less cores that it chose to leave */
} sres_trusted_t;

typedef struct {
	stepd_step_rec_t *slurm; /* NULL until the step is prepared */
	sres_step_t step;

	char *job_option; /* the text of the job's --resctrl, or NULL */
	char *chosen_class; /* with class=; "" or NULL for none */
	sres_report_t report;

	sres_trusted_t trusted;
	sres_facts_t facts;
	sres_rules_t rules; /* empty until they are needed */
	/* Its sets belong to the context. Its class is the one in force. */
	sres_request_t request;

	/* For the user and the record, those of the grant included. */
	sres_notices_t notices;
	bool node_at_fault; /* for an error among them; see also the grant */

	/* Members of the usage record, or NULL. */
	json_object *cpu_frequency;
	json_object *gpus;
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

#endif
