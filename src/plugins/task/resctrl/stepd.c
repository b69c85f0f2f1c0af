/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Beginning and ending a step's resctrl groups in slurmstepd. */

#include "src/plugins/task/resctrl/stepd.h"

#include <inttypes.h>

#include "src/plugins/task/resctrl/allocation.h"
#include "src/plugins/task/resctrl/config_file.h"
#include "src/plugins/task/resctrl/facts.h"
#include "src/plugins/task/resctrl/fault.h"
#include "src/plugins/task/resctrl/messages.h"
#include "src/plugins/task/resctrl/options.h"

#define GROUP_ENV "SLURM_RESCTRL_GROUP"
#define CLASS_ENV "SLURM_RESCTRL_CLASS"

static char *_name_of_step(const slurm_step_id_t *id)
{
	if (id->step_id == SLURM_BATCH_SCRIPT)
		return sres_strdup("batch");
	if (id->step_id == SLURM_EXTERN_CONT)
		return sres_strdup(SRES_STEP_EXTERN);
	if (id->step_id == SLURM_INTERACTIVE_STEP)
		return sres_strdup("interactive");
	if (id->step_het_comp != NO_VAL)
		return sres_format("%" PRIu32 "+%" PRIu32, id->step_id,
				   id->step_het_comp);
	return sres_format("%" PRIu32, id->step_id);
}

static int _read_node(sres_context_t *context, sres_error_t *err)
{
	const slurm_step_id_t *id = &context->slurm->step_id;
	char *name = _name_of_step(id);

	sres_step_prepare(&context->step, "", conf->node_name, id->job_id,
			  name);
	free(name);
	if (context->step.published)
		return 0;
	return sres_config_file_read_copy(&context->step.node.settings,
					  &context->rules, err);
}

extern void sres_stepd_prepare(sres_context_t *context, stepd_step_rec_t *slurm)
{
	sres_error_t err;

	context->slurm = slurm;
	context->request.uid = slurm->uid;
	context->request.idle = sres_context_is_extern(context);
	if (_read_node(context, &err))
		sres_notice_error(&context->notices, &err);
	if (sres_facts_gather(context, &err))
		sres_notice_error(&context->notices, &err);
	context->node_at_fault = !sres_context_may_start(context);
	sres_allocation_read(context);
	if (sres_options_read(context, &err))
		sres_notice_error(&context->notices, &err);
}

static void _begin(sres_context_t *context)
{
	sres_step_t *step = &context->step;
	sres_notices_t log = { 0 };

	sres_step_begin(step, &context->request, &log);
	sres_log_notices(&log);
	sres_notices_copy(&context->notices, &step->grant.notices);

	/* A running job keeps the class that it began with. */
	context->request.class =
		sres_settings_class(&step->node.settings, step->grant.class);
}

/* A step started from within another would otherwise inherit that one's. */
static void _set_variable(stepd_step_rec_t *slurm, const char *name,
			  const char *value)
{
	if (value && *value)
		env_array_overwrite(&slurm->env, name, value);
	else if (slurm->env)
		unsetenvp(slurm->env, name);
}

extern void sres_stepd_begin(sres_context_t *context)
{
	stepd_step_rec_t *slurm = context->slurm;
	sres_notices_t log = { 0 };
	sres_error_t err;

	if (sres_context_may_start(context) &&
	    sres_facts_choose_class(context, &err))
		sres_notice_error(&context->notices, &err);
	if (sres_context_may_start(context))
		_begin(context);

	/* The job's other steps try again, and can tell the user. */
	if (context->request.idle) {
		sres_step_record_refused(&context->step, &context->request,
					 &log);
		sres_log_notices(&log);
		return;
	}
	sres_fault_handle(context);
	_set_variable(slurm, GROUP_ENV, context->step.monitor);
	_set_variable(slurm, CLASS_ENV, context->step.grant.class);
	_set_variable(slurm, SRES_JOB_OPTION_ENV, context->job_option);
	_set_variable(slurm, SRES_STEP_OPTION_ENV, NULL);
	_set_variable(slurm, SRES_ALLOCATES_ENV, NULL);
}

/* An ssh session gets what it can of the job's option, and is never strict. */
static int _choose_extern_class(sres_context_t *context, sres_error_t *err)
{
	context->request.strict = false;
	if (!sres_facts_choose_class(context, err))
		return 0;
	if (!context->request.class_chosen)
		return -1;
	context->request.class_chosen = false;
	sres_replace(&context->chosen_class, NULL);
	return sres_facts_choose_class(context, err);
}

extern int sres_stepd_begin_extern(sres_context_t *context)
{
	sres_error_t err;

	if (!context->request.idle)
		return 0;

	sres_notices_free(&context->notices);
	context->request.idle = false;
	if (_read_node(context, &err) || _choose_extern_class(context, &err))
		sres_notice_error(&context->notices, &err);
	else
		_begin(context);
	if (sres_context_may_start(context))
		return 0;

	sres_fault_handle(context);
	context->request.idle = true;
	sres_vec_for_each (notice, &context->notices)
		if (notice->level == SRES_NOTICE_ERROR)
			error(SRES_LOG_PREFIX "cannot adopt a process: %s",
			      notice->text);
	return -1;
}

extern void sres_stepd_end(sres_context_t *context)
{
	sres_notices_t log = { 0 };

	sres_step_end(&context->step, &log);
	sres_log_notices(&log);

	sres_allocation_free(context);
	sres_facts_free(context);
	sres_notices_free(&context->notices);
	sres_fields_free(sres_rules_fields, &context->rules);
	json_object_put(context->cpu_frequency);
	json_object_put(context->gpus);
	free(context->job_option);
	free(context->chosen_class);
	*context = (sres_context_t) { 0 };
}
