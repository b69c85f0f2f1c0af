/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm says of a job, and the class that follows from it. */

#include "src/plugins/task/resctrl/stepd.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/plugins/task/resctrl/slurmd.h"

/* slurmd replaces whatever a user has put there, and slurmstepd removes it. */
#define FACTS_ENV "SLURM_RESCTRL_FACTS"

/* The nodes of a step ask slurmctld in turn, 500 of them a second. */
#define PAUSE_PER_NODE_US 2000

static const sres_field_t credential_fields[] = {
	SRES_FIELD(sres_credential_t, partition, TEXT),
	SRES_FIELD(sres_credential_t, account, TEXT),
	SRES_FIELD(sres_credential_t, qos, TEXT),
	SRES_FIELD(sres_credential_t, oversubscribed, BOOL, .required = true),
	SRES_FIELD(sres_credential_t, core_spec, BOOL),
	{ 0 },
};

static void _read_credential(slurm_cred_t *from, sres_credential_t *credential)
{
	const slurm_cred_arg_t *args = slurm_cred_get_args(from);

	if (args) {
		credential->partition = sres_strdup(args->job_partition);
		credential->account = sres_strdup(args->job_account);
		credential->qos = sres_strdup(sres_cred_qos(args));
		credential->oversubscribed = sres_cred_oversubscribed(args);
		credential->core_spec = args->job_core_spec &&
					(args->job_core_spec != NO_VAL16);
	}
	slurm_cred_unlock_args(from);
}

extern void sres_facts_send(batch_job_launch_msg_t *request)
{
	sres_credential_t credential = { 0 };
	uint32_t kept = 0;
	char *facts;

	_read_credential(request->cred, &credential);
	sres_replace(&credential.qos, sres_batch_qos(request));
	facts = sres_fields_format(credential_fields, &credential);

	for (uint32_t i = 0; i < request->envc; i++) {
		char *entry = request->environment[i];

		if (!entry || sres_starts_with(entry, FACTS_ENV))
			xfree(entry);
		else
			request->environment[kept++] = entry;
	}
	xrecalloc(request->environment, kept + 2, sizeof(char *));
	request->environment[kept++] = xstrdup_printf(FACTS_ENV "=%s", facts);
	request->environment[kept] = NULL;
	request->envc = kept;

	free(facts);
	sres_fields_free(credential_fields, &credential);
}

static int _receive(sres_context_t *context, sres_error_t *err)
{
	const char *text = getenvp(context->slurm->env, FACTS_ENV);
	bool received = text && !sres_fields_parse(credential_fields, text,
						   &context->credential, NULL);

	unsetenvp(context->slurm->env, FACTS_ENV);
	if (received || !context->step.node.settings.classes.count)
		return 0;
	return sres_fail(
		err, EINVAL,
		"slurmd has not loaded task/resctrl, so the job's class is unknown; restart slurmd");
}

static void _read_cpus(sres_context_t *context)
{
	sres_request_t *request = &context->request;
	bool known = sres_read_cores(context->slurm->job_alloc_cores,
				     &request->job_cpus);

	/* As with srun --no-allocate. */
	for (int cpu = 0; !known && (cpu < conf->block_map_size); cpu++)
		sres_bitset_add(&request->job_cpus, cpu);
	if (!sres_read_cores(context->slurm->step_alloc_cores,
			     &request->step_cpus))
		sres_bitset_or(&request->step_cpus, &request->job_cpus);
	request->confined = known && slurm_cgroup_conf.constrain_cores &&
			    xstrstr(slurm_conf.task_plugin, "cgroup");
}

extern int sres_facts_gather(sres_context_t *context, sres_error_t *err)
{
	const stepd_step_rec_t *slurm = context->slurm;

	_read_cpus(context);
	if (slurm->array_task_id != NO_VAL) {
		context->request.array_job = slurm->array_job_id;
		context->request.array_task = slurm->array_task_id;
	}
	context->credential.oversubscribed = true;
	if (slurm->batch && _receive(context, err))
		return -1;
	if (!slurm->batch && slurm->msg && slurm->msg->cred)
		_read_credential(slurm->msg->cred, &context->credential);

	context->facts.partition = context->credential.partition;
	context->facts.account = context->credential.account;
	context->facts.user = slurm->user_name;
	return 0;
}

static void _take_facts(sres_context_t *context, const char *qos,
			bool oversubscribed)
{
	if (!context->credential.qos)
		context->credential.qos = sres_strdup(qos);
	if (!SRES_CRED_HAS_OVERSUBSCRIBE)
		context->credential.oversubscribed = oversubscribed;
}

/*
 * Whether the idle extern step can leave the job's admission to its first real
 * step, which may not need to ask. Ceilings matter only once there is a
 * process.
 */
static bool _admission_can_wait(const sres_context_t *context)
{
	if (!context->request.idle ||
	    sres_limits_any(&context->request.job_limits))
		return false;
	sres_vec_for_each (class, &context->step.node.settings.classes)
		if (class->limits.private_cache.unit ||
		    class->only_on_sockets_with.count)
			return false;
	return true;
}

static int _ask_controller(sres_context_t *context, sres_error_t *err)
{
	const stepd_step_rec_t *slurm = context->slurm;
	sres_job_facts_t facts;

	if (_admission_can_wait(context))
		return sres_fail(err, EAGAIN,
				 "the job's first step will choose its class");

	/* If the extern step gets no answer, the next step asks again. */
	usleep(slurm->nodeid * PAUSE_PER_NODE_US);
	if (sres_controller_describe_job(slurm->step_id.job_id,
					 !sres_context_is_extern(context),
					 &facts, err)) {
		context->node_at_fault = true;
		return sres_fail_within(err, "cannot tell the job's class");
	}
	_take_facts(context, facts.qos, facts.oversubscribed);
	free(facts.qos);
	return 0;
}

/* Returns whether an earlier step of the job has asked slurmctld already. */
static bool _take_recorded_facts(sres_context_t *context)
{
	const sres_step_t *step = &context->step;
	sres_job_t job = { 0 };
	bool found = step->admission.qos;

	if (found)
		_take_facts(context, step->admission.qos,
			    step->admission.oversubscribed);
	else if (!sres_ledger_read(&sres_job_records, step->job_name, &job,
				   NULL) &&
		 (found = job.qos))
		_take_facts(context, job.qos, job.claims.at->oversubscribed);
	sres_fields_free(sres_job_fields, &job);
	return found;
}

static int _fetch_facts(sres_context_t *context, sres_error_t *err)
{
	return _take_recorded_facts(context) ? 0 :
					       _ask_controller(context, err);
}

static bool _holds_node(const sres_context_t *context)
{
	const sres_bitset_t *all = &context->step.node.settings.cpus;

	return context->credential.core_spec ||
	       (!sres_bitset_empty(all) &&
		sres_bitset_within(all, &context->request.job_cpus));
}

static bool _is_alone(const sres_context_t *context)
{
	return _holds_node(context) && !context->credential.oversubscribed;
}

static bool _holds_domain(const sres_context_t *context)
{
	const sres_published_t *node = &context->step.node;
	const sres_resource_t *l3 = sres_hardware_l3(&node->hardware);

	for (size_t d = 0; l3 && (d < l3->domains.count); d++)
		if (sres_settings_fills_domain(&node->settings,
					       &l3->domains.at[d],
					       &context->request.job_cpus))
			return true;
	return false;
}

/* An answer from slurmctld always has a QOS. */
static bool _lacks_oversubscription(const sres_context_t *context)
{
	return !SRES_CRED_HAS_OVERSUBSCRIBE && !context->credential.qos &&
	       (_holds_node(context) || _holds_domain(context));
}

static bool _lacks_facts(const sres_context_t *context)
{
	return _lacks_oversubscription(context) ||
	       (!context->credential.qos &&
		sres_rules_need(&context->rules, &context->facts,
				context->chosen_class, SRES_FACT_QOS));
}

/* If slurmd is replacing its records right now, this reads its copy instead. */
static int _read_rules(sres_context_t *context, sres_error_t *err)
{
	sres_step_t *step = &context->step;

	if (!step->published)
		return 0;
	sres_fields_free(sres_rules_fields, &context->rules);
	if (!sres_ledger_read(&sres_rules_records, step->id.node,
			      &context->rules, NULL) &&
	    sres_equal(context->rules.config_hash,
		       step->node.settings.config_hash))
		return 0;
	step->published = false;
	return sres_config_file_read_copy(&step->node.settings, &context->rules,
					  err);
}

static int _apply_rules(sres_context_t *context, sres_error_t *err)
{
	sres_choice_t choice;

	context->facts.qos = context->credential.qos;
	context->facts.exclusive = _is_alone(context);
	if (_read_rules(context, err) ||
	    (_lacks_facts(context) && _fetch_facts(context, err)))
		return -1;

	context->facts.qos = context->credential.qos;
	context->facts.exclusive = _is_alone(context);
	if (sres_rules_choose(&context->rules, &context->step.node.settings,
			      &context->facts, context->chosen_class, &choice,
			      err))
		return -1;
	context->request.class = choice.class;
	if (choice.rule)
		debug(SRES_LOG_PREFIX "rule %d gives the class %s", choice.rule,
		      choice.class->name);
	return 0;
}

/* Returns whether the job's admission has settled the step's class. */
static bool _take_admitted_class(sres_context_t *context)
{
	const sres_admission_t *admission = &context->step.admission;
	const char *name = admission->grant.class;
	sres_request_t *request = &context->request;

	if (!sres_bitset_equal(&admission->cpus, &request->job_cpus) ||
	    (admission->class_chosen != request->class_chosen) ||
	    (request->class_chosen && !sres_equal(name, context->chosen_class)))
		return false;
	_take_facts(context, admission->qos, admission->oversubscribed);
	request->class =
		sres_settings_class(&context->step.node.settings, name);
	return request->class || !name;
}

extern int sres_facts_choose_class(sres_context_t *context, sres_error_t *err)
{
	sres_request_t *request = &context->request;

	request->class = NULL;
	if (!_take_admitted_class(context) &&
	    (request->class_chosen ||
	     context->step.node.settings.classes.count) &&
	    _apply_rules(context, err))
		return -1;
	if (sres_request_asks_fair_private(request) &&
	    _lacks_oversubscription(context) && _fetch_facts(context, err))
		return -1;
	request->qos = context->credential.qos;
	request->oversubscribed = context->credential.oversubscribed;
	request->exclusive = _is_alone(context);
	return 0;
}

extern void sres_facts_free(sres_context_t *context)
{
	sres_fields_free(credential_fields, &context->credential);
	sres_bitset_free(&context->request.job_cpus);
	sres_bitset_free(&context->request.step_cpus);
	sres_bitset_free(&context->request.gpu_cpus);
}
