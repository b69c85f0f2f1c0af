/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that one slurmstepd knows of its step. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONTEXT_H
#define SRES_PLUGINS_TASK_RESCTRL_CONTEXT_H

#include "src/plugins/task/resctrl/compat.h"

#include "src/resctrl/base/json.h"
#include "src/resctrl/policy/option.h"
#include "src/resctrl/policy/rules.h"
#include "src/resctrl/runtime/step.h"

/* What Slurm vouches for. A name that it does not give is NULL. */
typedef struct {
	char *partition;
	char *account;
	char *qos;
	bool exclusive;
} sres_vouched_t;

typedef struct {
	stepd_step_rec_t *slurm; /* NULL until the step is prepared */
	char *name; /* of the step: "0", "0+1", "batch", ... */

	sres_config_t *config; /* NULL if it could not be read */
	sres_settings_t settings;

	/* The limits are the step's; the rest may come from the job. */
	sres_option_t option;

	sres_vouched_t vouched;
	sres_facts_t facts;
	sres_choice_t choice; /* the class in force, with its defaults */
	sres_request_t request; /* its sets belong to the context */
	sres_step_t step;

	/* For the user and the record, those of the grant included. */
	sres_notices_t notices;

	/* Members of the usage record, or NULL. */
	json_object *cpu_frequency;
	json_object *gpus;
} sres_context_t;

/* Whether nothing so far keeps the step from starting. */
static inline bool sres_context_admitted(const sres_context_t *context)
{
	return !sres_notices_fatal(&context->notices, context->option.strict);
}

static inline bool sres_context_is_extern(const sres_context_t *context)
{
	return context->slurm->step_id.step_id == SLURM_EXTERN_CONT;
}

#endif
