/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl plan: what a job would get on this node if it were idle. */

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/config/rules.h"
#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/plan/grant.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/usage/record.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/node/node.h"

/* The job that the options of "sresctrl plan" describe. */

typedef struct {
	sres_facts_t facts;
	sres_option_t job_option;
	sres_option_t step_option;
	sres_bitset_t cpus;
} sres_plan_job_t;

static int _read_count(const sres_args_t *args, const char *flag,
		       unsigned int *count, sres_error_t *err)
{
	const char *text = sres_flag(args, flag);

	if (text && sres_value_count(text, count, err))
		return sres_fail_within(err, "--%s", flag);
	return 0;
}

static int _read_option(const sres_args_t *args, const char *flag,
			sres_option_t *option, sres_error_t *err)
{
	if (sres_option_parse(sres_flag(args, flag), option, err))
		return sres_fail_within(err, "--%s", flag);
	return 0;
}

static int _read_gpus(const sres_args_t *args, const sres_hardware_t *hardware,
		      sres_facts_t *facts, sres_error_t *err)
{
	unsigned int sockets = SRES_MAX(hardware->sockets.count, 1);

	if (_read_count(args, "gpus", &facts->gpus, err))
		return -1;
	facts->gpus_per_socket = (facts->gpus + sockets - 1) / sockets;
	if (_read_count(args, "gpus-per-socket", &facts->gpus_per_socket, err))
		return -1;
	if (!sres_flag(args, "gpus"))
		facts->gpus = facts->gpus_per_socket;
	if (facts->gpus_per_socket > facts->gpus)
		return sres_fail(err, EINVAL,
				 "--gpus-per-socket is more than --gpus");
	return 0;
}

/* Adds usable CPUs that are not taken yet, and counts *wanted down to 0. */
static void _take_cpus(sres_bitset_t *taken, const sres_bitset_t *from,
		       const sres_bitset_t *usable, unsigned int *wanted)
{
	sres_bitset_for_each (cpu, from) {
		if (!*wanted || sres_bitset_has(taken, cpu) ||
		    !sres_bitset_has(usable, cpu))
			continue;
		sres_bitset_add(taken, cpu);
		(*wanted)--;
	}
}

static int _fail_cpu_range(const char *flag, const sres_bitset_t *cpus,
			   sres_error_t *err)
{
	char *list = sres_bitset_format(cpus);

	sres_fail(err, EINVAL,
		  "--%s must be from one to all of this node's %d CPUs (%s)",
		  flag, sres_bitset_count(cpus), list);
	free(list);
	return -1;
}

static int _read_cpus(const sres_args_t *args, const sres_hardware_t *hardware,
		      const sres_bitset_t *usable, sres_plan_job_t *job,
		      sres_error_t *err)
{
	const char *list = sres_flag(args, "cpu-list");
	unsigned int wanted = sres_bitset_count(usable);

	if (list && sres_flag(args, "cpus"))
		return sres_fail(err, EINVAL,
				 "give --cpus or --cpu-list, not both");
	if (list) {
		if (sres_bitset_parse(&job->cpus, list, err))
			return sres_fail_within(err, "--cpu-list");
		if (sres_bitset_empty(&job->cpus) ||
		    !sres_bitset_within(&job->cpus, &hardware->cpus))
			return _fail_cpu_range("cpu-list", &hardware->cpus,
					       err);
		return 0;
	}
	if (!job->facts.exclusive)
		wanted = SRES_MIN(wanted, 1);
	if (_read_count(args, "cpus", &wanted, err))
		return -1;
	sres_vec_for_each (domain, sres_l3_domains(hardware))
		_take_cpus(&job->cpus, &domain->cpus, usable, &wanted);
	_take_cpus(&job->cpus, usable, usable, &wanted);
	if (wanted ||
	    (sres_flag(args, "cpus") && sres_bitset_empty(&job->cpus)))
		return _fail_cpu_range("cpus", usable, err);
	return 0;
}

/* Any failure is a usage error. The caller frees job->cpus either way. */
static int _plan_job_read(const sres_args_t *args,
			  const sres_hardware_t *hardware,
			  const sres_bitset_t *slurms_cpus,
			  sres_plan_job_t *job, sres_error_t *err)
{
	const struct passwd *caller;
	sres_bitset_t usable = { 0 };
	int rc;

	*job = (sres_plan_job_t) {
		.facts.partition = sres_flag(args, "partition"),
		.facts.account = sres_flag(args, "account"),
		.facts.qos = sres_flag(args, "qos"),
		.facts.user = sres_flag(args, "user"),
		.facts.exclusive = sres_flag(args, "exclusive"),
	};
	if (!job->facts.user && (caller = getpwuid(getuid())))
		job->facts.user = caller->pw_name;
	if (_read_gpus(args, hardware, &job->facts, err) ||
	    _read_option(args, "resctrl", &job->job_option, err) ||
	    _read_option(args, "step-resctrl", &job->step_option, err))
		return -1;

	sres_bitset_or(&usable, &hardware->cpus);
	if (!sres_bitset_empty(slurms_cpus))
		sres_bitset_and(&usable, slurms_cpus);
	rc = _read_cpus(args, hardware, &usable, job, err);
	job->facts.exclusive |= !sres_bitset_empty(&usable) &&
				sres_bitset_within(&usable, &job->cpus);
	sres_bitset_free(&usable);
	return rc;
}

enum {
	NEIGHBOR_JOB = 1,
	PLANNED_JOB,
};

static const sres_field_t plan_columns[] = {
	SRES_COLUMN("node", "Node", SRES_CELL_TEXT, "its name in Slurm"),
	SRES_COLUMN("mode", "Mode", SRES_CELL_TEXT,
		    "limits hold only under enforce"),
	SRES_COLUMN("cpus", "CPUs", SRES_CELL_TEXT,
		    "of the job and of its step"),
	SRES_COLUMN("class", "Class", SRES_CELL_TEXT, "null if it gets none"),
	SRES_COLUMN("reason", "Reason", SRES_CELL_TEXT,
		    "why that class, or none"),
	SRES_JSON_ONLY("rule"),
	SRES_JSON_ONLY("line"),
	SRES_COLUMN("cpu_freq", "Default --cpu-freq", SRES_CELL_TEXT,
		    "from the class"),
	SRES_COLUMN("cpu_freq_given", "  here", SRES_CELL_TEXT,
		    "what that comes to on its CPUs"),
	SRES_COLUMN("gpu_freq", "Default --gpu-freq", SRES_CELL_TEXT,
		    "from the class"),
	SRES_COLUMN("gpu_freq_given", "  here", SRES_CELL_TEXT,
		    "the nearest clocks that the GPUs support; needs NVML"),
	SRES_COLUMN("admitted", "Step starts", SRES_CELL_TEXT,
		    "if not, the status is 1"),
	SRES_COLUMN("group", "Control group", SRES_CELL_TEXT, "/ is the root"),
	SRES_COLUMN("measured", "Measured", SRES_CELL_TEXT,
		    "it gets a monitoring group, with counters"),
	SRES_COLUMN("limits", "Limits", SRES_CELL_TEXT,
		    "what it is given, in words"),
	SRES_JSON_ONLY("given"),
	SRES_JSON_ONLY("notices"),
	{ 0 },
};

static const sres_table_t plan_table = { "The plan", plan_columns };

typedef struct {
	sres_node_config_t config;
	sres_hardware_t hardware;
	sres_state_t state;
	sres_plan_job_t job;
	sres_choice_t choice;
	bool class_refused; /* it may not use the class that it chose */
	sres_grant_t grant;
} dry_run_t;

/* Only slurmd knows which CPUs Slurm can give. */
static void _read_slurms_cpus(sres_settings_t *settings)
{
	sres_settings_t in_force = { 0 };

	sres_ledger_read(&sres_node_records, settings->node, &in_force, NULL);
	sres_bitset_or(&settings->cpus, &in_force.cpus);
	sres_settings_free(&in_force);
}

static int _read_node(const sres_args_t *args, dry_run_t *p, sres_error_t *err)
{
	sres_notices_t warnings = { 0 };
	int rc = sres_node_config_load(args, sres_flag(args, "config"),
				       &p->config, &warnings, err) ||
		 sres_node_hardware_read(&p->config, &p->hardware, err) ||
		 sres_settings_check(p->config.file, &p->config.settings,
				     &p->hardware, &warnings, err);

	sres_print_notices(&warnings);
	if (rc)
		return -1;
	if ((p->config.settings.mode == SRES_MODE_ENFORCE) &&
	    sres_settings_check_figures(p->config.file, &p->config.settings,
					&p->hardware, NULL))
		return sres_fail(
			err, ENODATA,
			"this file cannot be in force yet, so steps run under the last good one, or else the defaults");
	_read_slurms_cpus(&p->config.settings);
	return sres_idle_state_read(&p->hardware, &p->config.settings,
				    &p->state, err);
}

static void _add_step(dry_run_t *p, const sres_request_t *request)
{
	sres_node_status_t now = { .hardware = &p->hardware,
				   .groups = &p->state.groups };

	sres_plan_add_step(&p->state, request, &p->grant);
	sres_grant_finish(&p->grant, request, &now);
}

/* For --beside: a job without CPUs, whose GPUs are on the same sockets. */
static int _add_neighbor(dry_run_t *p, const char *class, sres_error_t *err)
{
	sres_request_t request = {
		.settings = &p->config.settings,
		.job_id = NEIGHBOR_JOB,
		.step = "0",
		.gpu_cpus = p->job.cpus,
		.confined = true,
		.class = sres_settings_class(&p->config.settings, class),
	};

	if (!request.class) {
		sres_value_refuse(
			err, class,
			"is no class that a job on this node can get");
		return sres_fail_within(err, "--beside");
	}
	_add_step(p, &request);
	sres_grant_free(&p->grant);
	return 0;
}

/* A real step learns this only when it asks for the counters. */
static void _check_counters(dry_run_t *p, const sres_request_t *request)
{
	bool missing = false;

	sres_vec_for_each (domain, &p->hardware.monitored)
		missing |= p->grant.monitored &&
			   sres_bitset_overlap(&domain->cpus, &p->job.cpus) &&
			   !sres_counters_available(&p->hardware, domain->id);
	if (!missing)
		return;
	sres_grant_uncounted(&p->grant, request, SRES_CAUSE_NO_FREE_COUNTER);
	p->grant.monitored = false;
}

static void _add_job(dry_run_t *p)
{
	sres_request_t request = {
		.settings = &p->config.settings,
		.job_id = PLANNED_JOB,
		.step = "0",
		.job_cpus = p->job.cpus,
		.step_cpus = p->job.cpus,
		.confined = true,
		.exclusive = p->job.facts.exclusive,
	};
	const char *chosen = sres_option_to_request(
		&p->job.job_option, &p->job.step_option, &request);
	sres_error_t err;

	p->class_refused =
		sres_rules_choose(&p->config.rules, &p->config.settings,
				  &p->job.facts, chosen, &p->choice, &err);
	request.class = p->choice.class;
	if (p->class_refused)
		sres_notice_error(&p->grant.notices, &err);
	else
		_add_step(p, &request);
	_check_counters(p, &request);
}

static char *_class_reason(const dry_run_t *p)
{
	const char *path = p->config.file->path;

	if (p->choice.rule)
		return sres_format("rule %d, at %s:%d", p->choice.rule, path,
				   p->choice.line);
	if (p->choice.class)
		return sres_strdup("chosen with class=");
	if (p->class_refused)
		return sres_strdup("the chosen class is refused");
	return sres_strdup(path ? "no rule matches, so no class" :
				  "no " SRES_CONFIG_NAME ", so no class");
}

static void _put_grant(json_object *answer, const dry_run_t *p)
{
	const sres_grant_t *grant = &p->grant;
	sres_given_t *given =
		sres_given_make(&p->hardware, grant->values, &grant->cpus,
				&grant->private_slots, &grant->whole_domains);

	if (p->hardware.slots.count)
		sres_json_put_string(answer, "group",
				     sres_group_label(grant->control));
	sres_json_put_bool(answer, "measured", grant->monitored);
	sres_row_put_given(answer, given);
	sres_given_free(given);
}

static json_object *_make_answer(const sres_args_t *args, const dry_run_t *p)
{
	const sres_class_t *class = p->choice.class;
	const sres_settings_t *settings = &p->config.settings;
	json_object *answer = sres_row_new(&plan_table);

	sres_json_put_string(answer, "node", settings->node);
	sres_json_put_string(answer, "mode", sres_mode_names[settings->mode]);
	sres_json_put_bitset(answer, "cpus", &p->job.cpus);
	if (class) {
		sres_json_put_string(answer, "class", class->name);
		sres_json_put_string(answer, "cpu_freq", class->cpu_freq);
		sres_json_put_string(answer, "gpu_freq", class->gpu_freq);
		sres_devices_plan(args, &p->hardware, class, &p->job.cpus,
				  answer);
	}
	sres_row_put_and_free(answer, "reason", _class_reason(p));
	if (p->choice.rule) {
		sres_json_put_u64(answer, "rule", p->choice.rule);
		sres_json_put_u64(answer, "line", p->choice.line);
	}
	sres_json_put_bool(answer, "admitted", p->grant.may_start);
	if (p->grant.may_start)
		_put_grant(answer, p);
	sres_put_notices(answer, "notices", &p->grant.notices);
	return answer;
}

static void _print_text(dry_run_t *p, json_object *answer)
{
	const sres_class_t *class = p->choice.class;

	sres_row_print(&plan_table, answer);
	if (p->grant.may_start && p->grant.values) {
		char *lines =
			sres_schemata_format(&p->hardware, p->grant.values);

		printf("\nSchemata, in the domains of its CPUs:\n%s", lines);
		free(lines);
	}
	if (class && class->only_on_sockets_with.count &&
	    !sres_state_job(&p->state, p->config.settings.node, NEIGHBOR_JOB)) {
		putchar('\n');
		sres_print_paragraph(
			"The ceilings of %s hold only beside other jobs; try --beside=%s.",
			class->name, class->only_on_sockets_with.at[0]);
	}
	sres_print_notices(&p->grant.notices);
}

static int _plan(const sres_args_t *args, dry_run_t *p)
{
	const char *beside = sres_flag(args, "beside");
	json_object *answer;
	sres_error_t err;

	if (_read_node(args, p, &err))
		return sres_print_error("%s", err.text);
	if (_plan_job_read(args, &p->hardware, &p->config.settings.cpus,
			   &p->job, &err) ||
	    (beside && _add_neighbor(p, beside, &err)))
		return sres_usage_error(args, "%s", err.text);
	if (p->job.job_option.help || p->job.step_option.help) {
		fputs(sres_option_help(), stdout);
		return SRES_EXIT_OK;
	}
	_add_job(p);
	answer = _make_answer(args, p);
	if (args->json)
		sres_print_json(answer);
	else
		_print_text(p, answer);
	json_object_put(answer);
	return p->grant.may_start ? SRES_EXIT_OK : SRES_EXIT_FAILURE;
}

static int _run(const sres_args_t *args)
{
	dry_run_t p = { 0 };
	int status = _plan(args, &p);

	sres_grant_free(&p.grant);
	sres_bitset_free(&p.job.cpus);
	sres_state_free(&p.state);
	sres_hardware_free(&p.hardware);
	sres_node_config_free(&p.config);
	return status;
}

const sres_command_t sres_plan_command = {
	.name = "plan",
	.summary =
		"show what a job would get on this node if it were idle, and why",
	.example = "--partition=shared --cpus=8 --resctrl=private_cache=fair",
	.flags = {
		{ "partition", "NAME", "the job's partition" },
		{ "account", "NAME", "its account" },
		{ "qos", "NAME", "its QOS" },
		{ "user", "NAME", "its user (default: you)" },
		{ "cpus", "COUNT",
		  "so many CPUs, filling domain after domain (default: 1)" },
		{ "cpu-list", "LIST", "or exactly these CPUs, such as 0-3,8" },
		{ "exclusive", NULL, "it has the node to itself" },
		{ "gpus", "COUNT", "its GPUs on this node" },
		{ "gpus-per-socket", "COUNT",
		  "the most of them on one socket (default: spread evenly)" },
		{ "resctrl", "WORDS", "what sbatch or salloc was given" },
		{ "step-resctrl", "WORDS", "what srun was given" },
		{ "beside", "CLASS", "a job of that class is on its sockets" },
		SRES_FLAG_CONFIG,
		SRES_FLAG_NODE,
		SRES_FLAG_ROOT,
		SRES_FLAG_JSON,
	},
	.tables = { &plan_table },
	.run = _run,
};
