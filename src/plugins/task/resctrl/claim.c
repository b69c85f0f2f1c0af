/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's claim: from its options and facts to its groups, and back. */

#include "src/plugins/task/resctrl/claim.h"

#include <inttypes.h>
#include <string.h>

#include "src/plugins/task/resctrl/config_file.h"
#include "src/plugins/task/resctrl/facts.h"
#include "src/plugins/task/resctrl/hosts.h"
#include "src/plugins/task/resctrl/messages.h"

#define GROUP_ENV "SLURM_RESCTRL_GROUP"
#define CLASS_ENV "SLURM_RESCTRL_CLASS"

static char *_step_name(const slurm_step_id_t *id)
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

static void _refuse(sres_context_t *context, const sres_error_t *err)
{
	sres_notice(&context->notices, SRES_NOTICE_ERROR, "%s", err->text);
}

static int _read_options(sres_context_t *context, sres_error_t *err)
{
	sres_option_t job, *step = &context->option;
	char **env = context->slurm->env;

	if (!env || sres_context_is_extern(context))
		return 0;
	if (sres_option_parse(getenvp(env, SRES_JOB_OPTION_ENV), &job, err) ||
	    (!context->slurm->batch &&
	     sres_option_parse(getenvp(env, SRES_STEP_OPTION_ENV), step, err)))
		return sres_fail_within(err, "--resctrl");
	unsetenvp(env, SRES_STEP_OPTION_ENV);

	if (!*step->class)
		memcpy(step->class, job.class, sizeof(step->class));
	if (!step->report)
		step->report = job.report;
	step->strict |= job.strict;

	context->request.class_chosen = *step->class;
	context->request.class_for_job =
		*job.class && sres_equal(job.class, step->class);
	context->request.job_limits = job.limits;
	context->request.step_limits = step->limits;
	context->request.strict = step->strict;
	context->request.report = step->report;
	return 0;
}

extern void sres_claim_prepare(sres_context_t *context, stepd_step_rec_t *slurm)
{
	sres_error_t err;

	context->slurm = slurm;
	context->name = _step_name(&slurm->step_id);
	if (!(context->config = sres_config_file_copy(&err))) {
		error(SRES_LOG_PREFIX "%s", err.text);
		_refuse(context, &err);
		return;
	}
	sres_config_resolve(context->config, conf->node_name, sres_in_hosts,
			    &context->settings);
	if (sres_facts_gather(context, &err) || _read_options(context, &err))
		_refuse(context, &err);
}

/* A running job keeps the class that it began with, whatever the rules say. */
static void _follow_grant(sres_context_t *context)
{
	const char *granted = context->step.grant.class;
	const sres_class_t *chosen = context->choice.class;
	const sres_config_class_t *class;

	if (sres_equal(granted, chosen ? chosen->name : NULL))
		return;
	class = granted ? sres_config_class(context->config, granted) : NULL;
	context->choice = (sres_choice_t) { 0 };
	if (class) {
		context->choice.class = &class->class;
		context->choice.cpu_freq = class->cpu_freq;
		context->choice.gpu_freq = class->gpu_freq;
	}
}

static void _begin(sres_context_t *context)
{
	sres_notices_t log = { 0 };

	sres_step_begin(&context->step, &context->request, context->slurm->uid,
			&log);
	sres_log_notices(&log);
	sres_notices_copy(&context->notices, &context->step.grant.notices);
	_follow_grant(context);
}

/* A step started from within another would otherwise inherit that one's. */
static void _set_variable(stepd_step_rec_t *slurm, const char *name,
			  const char *value)
{
	if (value)
		env_array_overwrite(&slurm->env, name, value);
	else if (slurm->env)
		unsetenvp(slurm->env, name);
}

extern void sres_claim_begin(sres_context_t *context)
{
	sres_request_t *request = &context->request;
	sres_error_t err;

	request->idle = sres_context_is_extern(context);
	if (!sres_context_admitted(context))
		return;
	if (sres_facts_choose(context, &err)) {
		_refuse(context, &err);
		return;
	}
	request->policy = &context->settings.policy;
	request->job_id = context->slurm->step_id.job_id;
	request->step = context->name;
	request->qos = context->vouched.qos;
	request->exclusive = context->vouched.exclusive;
	request->class = context->choice.class;
	_begin(context);
	if (request->idle)
		return;
	_set_variable(context->slurm, GROUP_ENV, context->step.directory);
	_set_variable(context->slurm, CLASS_ENV, context->step.grant.class);
}

extern int sres_claim_wake_extern(sres_context_t *context)
{
	if (!context->request.idle)
		return 0;
	/* Without a request, not even the job's class is known. */
	if (context->request.policy) {
		sres_notices_free(&context->notices);
		context->request.idle = false;
		_begin(context);
	}
	if (sres_context_admitted(context))
		return 0;
	context->request.idle = true;
	sres_vec_for_each (notice, &context->notices)
		if (notice->level == SRES_NOTICE_ERROR)
			error(SRES_LOG_PREFIX "cannot adopt a process: %s",
			      notice->text);
	return -1;
}

extern void sres_claim_end(sres_context_t *context)
{
	sres_notices_t log = { 0 };

	sres_step_end(&context->step, &log);
	sres_log_notices(&log);
	sres_facts_free(context);
	sres_notices_free(&context->notices);
	sres_settings_free(&context->settings);
	sres_config_free(context->config);
	json_object_put(context->cpu_frequency);
	json_object_put(context->gpus);
	free(context->name);
	*context = (sres_context_t) { 0 };
}
