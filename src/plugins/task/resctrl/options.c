/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The --resctrl of a job and of its step, as they reach slurmstepd. */

#include "src/plugins/task/resctrl/options.h"

#include <string.h>

/*
 * slurmctld sends the job's option to the extern step. A component of a
 * heterogeneous job gets "" for none, since the variables of its steps may hold
 * another component's.
 */
static char *_extern_option(const launch_tasks_request_msg_t *message)
{
	static const char prefix[] = SRES_SPANK_OPTION_ENV "=";

	for (uint32_t i = 0; i < message->spank_job_env_size; i++)
		if (sres_starts_with(message->spank_job_env[i], prefix))
			return sres_strdup(message->spank_job_env[i] +
					   strlen(prefix));
	return (message->het_job_id && (message->het_job_id != NO_VAL)) ?
		       sres_strdup("") :
		       NULL;
}

/* Sets the job's option, and returns the step's own, or NULL. */
static const char *_step_options(sres_context_t *context)
{
	const stepd_step_rec_t *slurm = context->slurm;
	const char *job = getenvp(slurm->env, SRES_JOB_OPTION_ENV);
	const char *step =
		slurm->batch ? NULL : getenvp(slurm->env, SRES_STEP_OPTION_ENV);

	/* An srun that allocates its job starts step 0, and is in no job. */
	bool may_allocate = step && !job && !slurm->step_id.step_id;
	bool allocates =
		may_allocate && getenvp(slurm->env, SRES_ALLOCATES_ENV);

	context->job_option =
		sres_step_job_option(&context->step, allocates ? step : job);
	context->request.allocates =
		allocates ||
		(may_allocate && sres_equal(step, context->job_option));
	return context->request.allocates ? NULL : step;
}

/* Only the scheduler reads it, and a step's option never gets there. */
static void _warn_of_unused_need(sres_context_t *context,
				 const sres_option_t *job,
				 const sres_option_t *step)
{
	bool first = context->slurm->batch || !context->slurm->step_id.step_id;

	if (step->need_bandwidth.value)
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"need_bandwidth has no effect on a step; give it to the job");
	else if (job->need_bandwidth.value && first &&
		 !context->step.node.settings.gres.membw)
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"need_bandwidth has no effect, since the scheduler counts no bandwidth on this node");
}

extern int sres_options_read(sres_context_t *context, sres_error_t *err)
{
	stepd_step_rec_t *slurm = context->slurm;
	bool is_extern = sres_context_is_extern(context);
	const char *step_text = NULL;
	sres_option_t job, step;

	if (is_extern)
		context->job_option = _extern_option(slurm->msg);
	else
		step_text = _step_options(context);
	context->request.job_option = context->job_option;
	if (sres_option_parse(context->job_option, &job, err) ||
	    sres_option_parse(step_text, &step, err))
		return sres_fail_within(err, "--resctrl");

	_warn_of_unused_need(context, &job, &step);
	context->chosen_class = sres_strdup(
		sres_option_to_request(&job, &step, &context->request));
	if (!is_extern)
		context->report = sres_option_report(&job, &step);
	context->request.report = context->report;
	return 0;
}
