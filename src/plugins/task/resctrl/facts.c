/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm vouches for about a job, and the class that follows from it. */

#include "src/plugins/task/resctrl/facts.h"

#include <errno.h>
#include <string.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/runtime/records.h"

/* slurmd replaces whatever a user has put there, and slurmstepd removes it. */
#define FACTS_ENV "SLURM_RESCTRL_FACTS"

static void _read_credential(slurm_cred_t *credential, sres_vouched_t *vouched)
{
	const slurm_cred_arg_t *args = slurm_cred_get_args(credential);

	if (args) {
		vouched->partition = sres_strdup(args->job_partition);
		vouched->account = sres_strdup(args->job_account);
		vouched->qos = sres_strdup(sres_cred_qos(args));
		vouched->exclusive = sres_cred_exclusive(args);
	}
	slurm_cred_unlock_args(credential);
}

static void _free_vouched(sres_vouched_t *vouched)
{
	free(vouched->partition);
	free(vouched->account);
	free(vouched->qos);
	*vouched = (sres_vouched_t) { 0 };
}

extern void sres_facts_hand_over(batch_job_launch_msg_t *request)
{
	json_object *facts = json_object_new_object();
	sres_vouched_t vouched = { 0 };
	uint32_t kept = 0;

	_read_credential(request->cred, &vouched);
	sres_json_put_string(facts, "partition", vouched.partition);
	sres_json_put_string(facts, "account", vouched.account);
	sres_json_put_string(facts, "qos", vouched.qos);
	sres_json_put_bool(facts, "exclusive", vouched.exclusive);

	for (uint32_t i = 0; i < request->envc; i++) {
		char *entry = request->environment[i];

		if (!entry || sres_starts_with(entry, FACTS_ENV))
			xfree(entry);
		else
			request->environment[kept++] = entry;
	}
	xrecalloc(request->environment, kept + 2, sizeof(char *));
	request->environment[kept++] =
		xstrdup_printf(FACTS_ENV "=%s", sres_json_text(facts, false));
	request->environment[kept] = NULL;
	request->envc = kept;

	json_object_put(facts);
	_free_vouched(&vouched);
}

static int _take_over(sres_context_t *context, sres_error_t *err)
{
	const char *text = getenvp(context->slurm->env, FACTS_ENV);
	json_object *facts = text ? sres_json_parse(text, NULL) : NULL;
	sres_vouched_t *vouched = &context->vouched;

	unsetenvp(context->slurm->env, FACTS_ENV);
	if (!facts && !context->config->classes.count)
		return 0;
	if (!facts)
		return sres_fail(
			err, EINVAL,
			"slurmd has not loaded task/resctrl, so the job's class is unknown; restart slurmd");
	vouched->partition =
		sres_strdup(sres_json_get_string(facts, "partition", NULL));
	vouched->account =
		sres_strdup(sres_json_get_string(facts, "account", NULL));
	vouched->qos = sres_strdup(sres_json_get_string(facts, "qos", NULL));
	vouched->exclusive = sres_json_get_bool(facts, "exclusive", NULL);
	json_object_put(facts);
	return 0;
}

extern bool sres_read_cores(char *cores, sres_bitset_t *cpus)
{
	char *list = NULL;
	bool ok = cores && *cores && !xcpuinfo_abs_to_mac(cores, &list) &&
		  list && !sres_bitset_parse(cpus, list, NULL) &&
		  !sres_bitset_empty(cpus);

	xfree(list);
	return ok;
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
	if (slurm->batch && _take_over(context, err))
		return -1;
	if (!slurm->batch && slurm->msg && slurm->msg->cred)
		_read_credential(slurm->msg->cred, &context->vouched);

	context->facts.partition = context->vouched.partition;
	context->facts.account = context->vouched.account;
	context->facts.qos = context->vouched.qos;
	context->facts.exclusive = context->vouched.exclusive;
	context->facts.user = slurm->user_name;
	context->facts.node = conf->node_name;
	return 0;
}

static int _ask_controller(sres_context_t *context, sres_error_t *err)
{
	uint32_t job_id = context->slurm->step_id.job_id;
	const slurm_job_info_t *job = NULL;
	job_info_msg_t *answer = NULL;
	int code = ESLURM_INVALID_JOB_ID;

	if (sres_load_job(&answer, job_id))
		code = errno;
	for (uint32_t i = 0; answer && (i < answer->record_count); i++)
		if (sres_job_info_id(&answer->job_array[i]) == job_id)
			job = &answer->job_array[i];
	if (job) {
		/* "" is a job without a QOS, so that nobody asks again. */
		sres_replace(&context->vouched.qos, job->qos ? job->qos : "");
		if (!SRES_CRED_HAS_EXCLUSIVE)
			context->vouched.exclusive =
				sres_job_info_exclusive(job);
	}
	slurm_free_job_info_msg(answer);
	if (job)
		return 0;
	return sres_fail(
		err, EIO,
		"cannot tell the job's class, since slurmctld does not describe the job: %s",
		slurm_strerror(code));
}

/* The job's earlier steps on this node have left what they learnt. */
static bool _recall(sres_context_t *context)
{
	sres_job_t job;
	bool found;

	if (!sres_job_peek(conf->node_name, context->slurm->step_id.job_id,
			   &job))
		return false;
	if ((found = job.qos)) {
		sres_replace(&context->vouched.qos, job.qos);
		if (!SRES_CRED_HAS_EXCLUSIVE)
			context->vouched.exclusive = job.claims.at->exclusive;
	}
	sres_job_free(&job);
	return found;
}

static bool _lacks_facts(const sres_context_t *context, const char *chosen)
{
	/* An exclusive job has all of the node, less any specialized cores. */
	if (!SRES_CRED_HAS_EXCLUSIVE && context->config->classes.count &&
	    (2 * sres_bitset_count(&context->request.job_cpus) >= conf->cpus))
		return true;
	return !SRES_CRED_HAS_QOS &&
	       sres_config_needs(context->config, &context->facts, chosen,
				 SRES_FACT_QOS, sres_in_hosts);
}

extern int sres_facts_choose(sres_context_t *context, sres_error_t *err)
{
	const char *chosen =
		*context->option.class ? context->option.class : NULL;

	if (_lacks_facts(context, chosen) && !_recall(context) &&
	    _ask_controller(context, err))
		return -1;
	context->facts.qos = context->vouched.qos;
	context->facts.exclusive = context->vouched.exclusive;
	return sres_config_choose(context->config, &context->facts, chosen,
				  sres_in_hosts, &context->choice, err);
}

extern void sres_facts_free(sres_context_t *context)
{
	_free_vouched(&context->vouched);
	sres_bitset_free(&context->request.job_cpus);
	sres_bitset_free(&context->request.step_cpus);
	sres_bitset_free(&context->request.gpu_cpus);
}
