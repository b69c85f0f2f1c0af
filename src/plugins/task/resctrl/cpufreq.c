/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's --cpu-freq: Slurm's helpers set it; we record, check and repair. */

#include "src/plugins/task/resctrl/hooks.h"

#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/usage/record.h"

typedef enum {
	FROM_USER,
	FROM_CLASS,
	FROM_SLURM_CONF,
} source_t;

/* A user hears more about their own request than about a default. */
static const struct {
	const char *name; /* in the record */
	const char *prefix; /* in notices */
	sres_notice_level_t level;
} sources[] = {
	[FROM_USER] = { "user", "--cpu-freq=", SRES_NOTICE_SHORTFALL },
	[FROM_CLASS] = { "class", "the class's cpu_freq ",
			 SRES_NOTICE_WARNING },
	[FROM_SLURM_CONF] = { "slurm.conf", "CpuFreqDef=", SRES_NOTICE_INFO },
};

static const uint32_t level_codes[] = {
	[SRES_FREQ_NONE] = NO_VAL,
	[SRES_FREQ_LOW] = CPU_FREQ_LOW,
	[SRES_FREQ_MEDIUM] = CPU_FREQ_MEDIUM,
	[SRES_FREQ_HIGHM1] = CPU_FREQ_HIGHM1,
	[SRES_FREQ_HIGH] = CPU_FREQ_HIGH,
};

static const struct {
	uint32_t code;
	const char *name;
} governors[] = {
	{ CPU_FREQ_CONSERVATIVE, "conservative" },
	{ CPU_FREQ_ONDEMAND, "ondemand" },
	{ CPU_FREQ_PERFORMANCE, "performance" },
	{ CPU_FREQ_POWERSAVE, "powersave" },
	{ CPU_FREQ_SCHEDUTIL, "schedutil" },
	{ CPU_FREQ_USERSPACE, SRES_GOVERNOR_USERSPACE },
};

static sres_frequency_t frequency;
static sres_frequency_use_t use;
static bool recorded, confirmed;

/* Codes come from the client unchecked; one that means nothing is none. */
static sres_freq_t _decode_freq(uint32_t code)
{
	if (code && !(code & CPU_FREQ_RANGE_FLAG))
		return (sres_freq_t) { SRES_FREQ_NUMBER, code };
	for (size_t i = 0; i < SRES_COUNT(level_codes); i++)
		if (level_codes[i] == code)
			return (sres_freq_t) { i, 0 };
	return (sres_freq_t) { SRES_FREQ_NONE, 0 };
}

static const char *_decode_governor(uint32_t code)
{
	for (size_t i = 0; i < SRES_COUNT(governors); i++)
		if (governors[i].code == code)
			return governors[i].name;
	return NULL;
}

static sres_cpu_freq_t _decode(uint32_t min, uint32_t max, uint32_t governor)
{
	sres_cpu_freq_t spec = { _decode_freq(min), _decode_freq(max),
				 _decode_governor(governor) };
	bool one = !spec.min.level;

	/* Slurm ignores half a range, and one frequency for other governors. */
	if (!spec.max.level ||
	    (one && spec.governor && (governor != CPU_FREQ_USERSPACE)))
		return (sres_cpu_freq_t) { .governor = spec.governor };
	return spec;
}

static uint32_t _encode_freq(sres_freq_t freq)
{
	return (freq.level == SRES_FREQ_NUMBER) ? freq.number :
						  level_codes[freq.level];
}

/* Makes it the request that Slurm's helpers see; all zeros clears that. */
static void _encode(const sres_cpu_freq_t *spec, stepd_step_rec_t *slurm)
{
	slurm->cpu_freq_min = _encode_freq(spec->min);
	slurm->cpu_freq_max = _encode_freq(spec->max);
	slurm->cpu_freq_gov = NO_VAL;
	for (size_t i = 0; i < SRES_COUNT(governors); i++)
		if (sres_equal(governors[i].name, spec->governor))
			slurm->cpu_freq_gov = governors[i].code;
	if (SRES_CPU_FREQ_NEEDS_GOVERNOR && spec->max.level && !spec->min.level)
		slurm->cpu_freq_gov = CPU_FREQ_USERSPACE;
}

/* From the message, since a plugin before us adds CpuFreqDef to the step. */
static sres_cpu_freq_t _users_request(const stepd_step_rec_t *slurm)
{
	const launch_tasks_request_msg_t *message = slurm->msg;
	sres_cpu_freq_t spec = { 0 };
	const char *text;

	if (message)
		return _decode(message->cpu_freq_min, message->cpu_freq_max,
			       message->cpu_freq_gov);
	if (SRES_BATCH_HAS_CPU_FREQ)
		return _decode(slurm->cpu_freq_min, slurm->cpu_freq_max,
			       slurm->cpu_freq_gov);
	if ((text = getenvp(slurm->env, "SLURM_CPU_FREQ_REQ")))
		sres_cpu_freq_parse(text, &spec, NULL);
	return spec;
}

static source_t _choose(sres_context_t *context, sres_cpu_freq_t *spec)
{
	const char *by_default = _decode_governor(slurm_conf.cpu_freq_def);
	const sres_class_t *class = context->request.class;
	const char *of_class = class ? class->cpu_freq : NULL;

	*spec = _users_request(context->slurm);
	if (sres_cpu_freq_given(spec))
		return FROM_USER;

	if (of_class && !context->step.grant.enforced) {
		sres_notice(&context->notices, SRES_NOTICE_INFO,
			    "%s%s is not set, since classes are not enforced",
			    sources[FROM_CLASS].prefix, of_class);
	} else if (of_class && !sres_cpu_freq_parse(of_class, spec, NULL)) {
		if (SRES_CPU_FREQ_NEEDS_GOVERNOR && spec->min.level &&
		    !spec->governor)
			spec->governor = by_default;
		return FROM_CLASS;
	}
	spec->governor = by_default;
	return FROM_SLURM_CONF;
}

/* Why Slurm sets no frequency for this kind of step, or NULL if it does. */
static const char *_why_skipped(const stepd_step_rec_t *slurm)
{
	const char *parameters = slurm_conf.launch_params;

	if (slurm->batch && !xstrcasestr(parameters, "batch_step_set_cpu_freq"))
		return "holds for srun steps, but not for the batch script itself, because LaunchParameters lacks batch_step_set_cpu_freq";
	if ((slurm->step_id.step_id == SLURM_INTERACTIVE_STEP) &&
	    !(SRES_INTERACTIVE_HAS_CPU_FREQ &&
	      xstrcasestr(parameters, "interactive_step_set_cpu_freq")))
		return "holds for srun steps, but not for the interactive shell itself";
	return NULL;
}

static void _reset_slurms_request(stepd_step_rec_t *slurm)
{
	/* This does nothing unless one of Slurm's helpers has set something. */
	cpu_freq_reset(slurm);
	_encode(&(sres_cpu_freq_t) { 0 }, slurm);
}

static int _set(sres_context_t *context, sres_error_t *err)
{
	char *cpus;
	int rc;

	if (context->step.record_fd < 0)
		return sres_fail(err, EIO, "the step is not in the ledger");
	if (sres_frequency_lock(&frequency, err))
		return -1;

	/* In 22.05 another plugin may have run already, hiding the original. */
	_reset_slurms_request(context->slurm);

	if ((rc = sres_frequency_hold(&frequency, err))) {
		sres_frequency_release(&frequency);
	} else if (frequency.policies.count) {
		recorded = true;
		cpus = sres_bitset_format(&frequency.cpus);
		_encode(&frequency.spec, context->slurm);
		if (sres_cpu_freq_given(&frequency.spec))
			cpu_freq_cgroup_validate(context->slurm, cpus);
		sres_frequency_apply(&frequency);
		debug(SRES_LOG_PREFIX "set the frequency of CPUs %s", cpus);
		free(cpus);
	}
	sres_frequency_unlock(&frequency);
	sres_log_write();
	return rc;
}

static void _describe_step(const sres_step_t *step)
{
	frequency.flush_first = !SRES_TASK_PLUGINS_SORTED;
	frequency.step = sres_strdup(step->name);
	frequency.job_id = step->id.job;
}

/*
 * For a step that sets nothing. Where it runs in the place of a suspended job,
 * it holds the original settings until it ends.
 */
static void _override_other_jobs(sres_context_t *context)
{
	sres_error_t err;
	char *cpus;

	sres_frequency_held_by_others(&context->step.id,
				      &context->request.step_cpus,
				      &frequency.cpus);
	if (sres_bitset_empty(&frequency.cpus))
		return;
	frequency.spec = (sres_cpu_freq_t) { 0 };
	_describe_step(&context->step);
	cpus = sres_bitset_format(&frequency.cpus);
	if (_set(context, &err))
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"CPUs %s keep the frequency that another job has set: %s",
			cpus, err.text);
	else
		sres_notice(
			&context->notices, SRES_NOTICE_INFO,
			"CPUs %s have the node's frequency, not the one that another job has set",
			cpus);
	free(cpus);
}

static void _apply(sres_context_t *context, const char *subject,
		   sres_notice_level_t level, bool by_user)
{
	const char *skipped = _why_skipped(context->slurm);
	sres_error_t err;

	/* Not a shortfall, or strict would fail a job whose steps get it. */
	if (skipped) {
		sres_notice(&context->notices,
			    by_user ? SRES_NOTICE_WARNING : SRES_NOTICE_INFO,
			    "%s %s", subject, skipped);
		_override_other_jobs(context);
		return;
	}
	_describe_step(&context->step);
	sres_bitset_or(&frequency.cpus, &context->request.step_cpus);
	if (_set(context, &err)) {
		_reset_slurms_request(context->slurm);
		sres_notice(&context->notices, level,
			    "%s is not set, because it could not be undone: %s",
			    subject, err.text);
		return;
	}

	/* One file serves a whole cluster, nodes without cpufreq included. */
	sres_frequency_explain(&frequency, &context->request.job_cpus, subject,
			       (recorded || by_user) ? level : SRES_NOTICE_INFO,
			       &context->notices);
}

static void _begin(sres_context_t *context)
{
	char *asked, *subject;
	source_t source;

	if (sres_context_is_extern(context))
		return;
	if (!sres_context_may_start(context)) {
		_reset_slurms_request(context->slurm);
		return;
	}
	source = _choose(context, &frequency.spec);
	if (!sres_cpu_freq_given(&frequency.spec)) {
		_override_other_jobs(context);
		return;
	}

	asked = sres_cpu_freq_format(&frequency.spec);
	subject = sres_format("%s%s", sources[source].prefix, asked);
	_apply(context, subject, sources[source].level, source == FROM_USER);

	context->asks_frequency = true;
	use.asked = asked;
	use.asked_by = sres_strdup(sources[source].name);
	if (recorded)
		sres_frequency_list_given(&frequency, &use);
	free(subject);
}

static void _describe(sres_usage_t *usage)
{
	if (!use.asked)
		return;
	usage->cpu_frequency = sres_duplicate(&use, 1, sizeof(use));
	sres_fields_duplicate(sres_frequency_use_fields, usage->cpu_frequency);
}

/* Other task plugins may have set the frequency again. */
static void _confirm(sres_context_t *context)
{
	sres_error_t err;

	(void) context;
	if (!recorded || confirmed)
		return;
	confirmed = true;
	if (sres_frequency_lock(&frequency, &err)) {
		info(SRES_LOG_PREFIX "not checking the CPU frequency: %s",
		     err.text);
		return;
	}
	sres_frequency_repair(&frequency);
	sres_frequency_unlock(&frequency);
}

/* After the last task, notes what has changed meanwhile. */
static void _task_ended(sres_context_t *context)
{
	/* Only the usage record would show it. */
	if (!recorded ||
	    !(context->report || context->step.node.settings.usage_log))
		return;
	for (uint32_t i = 0; i < context->slurm->node_tasks; i++)
		if (!context->slurm->task[i]->exited)
			return;
	sres_frequency_recheck(&frequency, &context->notices);
}

/*
 * Slurm resumes a step in another thread, which wakes the tasks and only then
 * sets the frequency again. It may still be writing when they have ended.
 */
static void _outlast_resume(stepd_step_rec_t *slurm)
{
	_encode(&(sres_cpu_freq_t) { 0 }, slurm);
	sres_await_slurmds_requests();
}

static void _undo(sres_context_t *context)
{
	sres_error_t err;
	bool locked;

	if (recorded && context->slurm)
		_outlast_resume(context->slurm);
	locked = recorded && !sres_frequency_lock(&frequency, &err);

	/* Slurm would reset after us, to whatever this step found. */
	if (context->slurm)
		_reset_slurms_request(context->slurm);
	if (locked) {
		sres_frequency_release(&frequency);
		sres_frequency_unlock(&frequency);
		sres_debug("undid the step's CPU frequency");
	} else if (recorded) {
		sres_warning(
			"leaving the step's CPU frequency to slurmd's recovery: %s",
			err.text);
	}
	sres_log_write();
	sres_frequency_free(&frequency);
	sres_fields_free(sres_frequency_use_fields, &use);
	recorded = false;
}

/* If the ledger was removed, only backups say which frequencies to undo. */
static void _undo_ended_steps(const sres_settings_t *settings,
			      bool ledger_is_new)
{
	(void) settings;
	sres_frequency_sweep(ledger_is_new);
}

const sres_feature_t sres_cpufreq_feature = {
	.publish = sres_cpufreq_publish,
	.recover = _undo_ended_steps,
	.begin = _begin,
	.before_task = _confirm,
	.task_ended = _task_ended,
	.describe = _describe,
	.undo = _undo,
};
