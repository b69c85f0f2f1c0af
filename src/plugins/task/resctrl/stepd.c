/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Beginning and ending a step's resctrl groups in slurmstepd. */

#include "src/plugins/task/resctrl/stepd.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/plugins/task/resctrl/slurmd.h"
#include "src/resctrl/schedule/gres.h"

/* The --resctrl of a job and of its step, as they reach slurmstepd. */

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

	/* An srun that makes its job starts step 0, and is in no job. */
	bool is_first = step && !job && !slurm->step_id.step_id;
	bool says_so = is_first && getenvp(slurm->env, SRES_ALLOCATES_ENV);

	context->job_option =
		sres_step_job_option(&context->step, says_so ? step : job);

	/* Without the variable, the extern step's equal option shows it. */
	context->request.srun_made_job =
		says_so || (is_first && sres_equal(step, context->job_option));
	return context->request.srun_made_job ? NULL : step;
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
		 !sres_gres_types_have(slurm_conf.gres_plugins, SRES_GRES))
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"need_bandwidth has no effect, since the scheduler of this cluster counts no bandwidth");
}

/* Parses the job's and the step's --resctrl into the request. */
static int _options_read(sres_context_t *context, sres_error_t *err)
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

/* In slurmstepd: what follows when the node keeps a step from starting. */

static bool _drain(const sres_context_t *context, sres_cause_t cause)
{
	char *reason = sres_format("%s; %s", sres_cause_text(cause),
				   sres_cause_remedy(cause));
	sres_error_t err;
	int rc = sres_controller_drain(conf->node_name, reason,
				       context->slurm->batch, &err);

	if (rc)
		error(SRES_LOG_PREFIX "%s", err.text);
	free(reason);
	return !rc;
}

static bool _requeue(const sres_context_t *context)
{
	const stepd_step_rec_t *slurm = context->slurm;
	bool is_component = slurm->het_job_id && (slurm->het_job_id != NO_VAL);
	uint32_t job_id =
		is_component ? slurm->het_job_id : slurm->step_id.job_id;
	sres_error_t err;

	if (!sres_controller_requeue(job_id, &err)) {
		info(SRES_LOG_PREFIX "requeued job %u for a fault of this node",
		     job_id);
		return true;
	}
	if (err.code != EPERM)
		error(SRES_LOG_PREFIX "%s", err.text);
	return false;
}

/*
 * On its other nodes, a batch job begins with its first srun. After that it has
 * work to lose, so only the step fails.
 */
static bool _starts_job_here(const sres_context_t *context)
{
	const sres_step_t *step = &context->step;
	char *batch = sres_format("%s.batch", step->job_name);
	bool starts =
		context->slurm->batch ||
		(!context->slurm->step_id.step_id && step->grant.drain_for &&
		 !context->request.class_for_step &&
		 !sres_ledger_has(&sres_step_records, batch));

	free(batch);
	return starts;
}

/*
 * Drains the node if the fault needs an administrator, requeues a batch job
 * that is only starting here, and adds both to the user's notices. It does
 * nothing for a step that may start, or whose own request is to blame.
 */
static void _fault_handle(sres_context_t *context)
{
	sres_cause_t drain_for = context->step.grant.drain_for;

	if (context->request.idle ||
	    (!context->node_at_fault && !context->step.grant.node_at_fault))
		return;

	/* The drain comes first, so that the job does not return here. */
	if (drain_for && _drain(context, drain_for))
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"this node is drained until an administrator has mended it");
	if (_starts_job_here(context) && _requeue(context))
		sres_notice(&context->notices, SRES_NOTICE_WARNING,
			    SRES_REQUEUED_TEXT);
}

extern bool sres_fault_handle_unattached(const sres_context_t *context,
					 int code)
{
	const sres_class_t *class = context->request.class;

	/* The task has been killed. */
	if (code == ESRCH)
		return false;

	/* If its group has just gone instead, the next step finds out why. */
	if (((code == EROFS) || (code == EACCES)) && class &&
	    sres_class_has_ceiling(class) && context->step.grant.enforced &&
	    sres_settings_need_ceilings(context->request.settings))
		_drain(context, SRES_CAUSE_READ_ONLY);
	return context->slurm->batch && _requeue(context);
}

/* Beginning and ending a step. */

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

	sres_step_prepare(&context->step, conf->node_name, id->job_id, name);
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
	context->request.user = slurm->user_name;
	context->request.idle = sres_context_is_extern(context);
	if (_read_node(context, &err))
		sres_notice_error(&context->notices, &err);
	if (sres_facts_gather(context, &err))
		sres_notice_error(&context->notices, &err);
	context->node_at_fault = !sres_context_may_start(context);
	if (_options_read(context, &err))
		sres_notice_error(&context->notices, &err);
}

static void _begin(sres_context_t *context)
{
	sres_step_t *step = &context->step;

	sres_step_begin(step, &context->request);
	sres_log_write();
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

/* With this, an srun inside the step need not ask slurmctld for the job. */
static void _tell_of_gres(stepd_step_rec_t *slurm)
{
	bool is_component = slurm->het_job_id && (slurm->het_job_id != NO_VAL);
	bool only = !is_component &&
		    sres_gres_find(slurm->job_gres_list, SRES_GRES) &&
		    (list_count(slurm->job_gres_list) == 1);

	if (sres_gres_types_have(slurm_conf.gres_plugins, SRES_GRES))
		env_array_overwrite_fmt(&slurm->env, SRES_ONLY_GRES_ENV,
					"%u:%d", slurm->step_id.job_id, only);
}

extern void sres_stepd_begin(sres_context_t *context)
{
	stepd_step_rec_t *slurm = context->slurm;
	sres_error_t err;

	if (sres_context_may_start(context) &&
	    sres_facts_choose_class(context, &err))
		sres_notice_error(&context->notices, &err);
	if (sres_context_may_start(context))
		_begin(context);

	/* The job's other steps try again, and can tell the user. */
	if (context->request.idle) {
		sres_step_record_refused(&context->step, &context->request);
		sres_log_write();
		return;
	}
	_fault_handle(context);
	_set_variable(slurm, GROUP_ENV, context->step.monitor);
	_set_variable(slurm, CLASS_ENV, context->step.grant.class);
	_set_variable(slurm, SRES_JOB_OPTION_ENV, context->job_option);
	_set_variable(slurm, SRES_STEP_OPTION_ENV, NULL);
	_set_variable(slurm, SRES_ALLOCATES_ENV, NULL);
	_tell_of_gres(slurm);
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

	_fault_handle(context);
	context->request.idle = true;
	sres_vec_for_each (notice, &context->notices)
		if (notice->level == SRES_NOTICE_ERROR)
			error(SRES_LOG_PREFIX "cannot adopt a process: %s",
			      notice->text);
	return -1;
}

extern void sres_stepd_end(sres_context_t *context)
{
	sres_step_end(&context->step);
	sres_log_write();

	sres_facts_free(context);
	sres_notices_free(&context->notices);
	sres_fields_free(sres_rules_fields, &context->rules);

	free(context->job_option);
	free(context->chosen_class);
	*context = (sres_context_t) { 0 };
}
