/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drives the planner against a kernel, checking the promises at every move. */

#include "testsuite/unit/world.h"

#include <stdio.h>

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/policy/option.h"
#include "src/resctrl/runtime/records.h"

#define NODE "n"

typedef enum {
	APPLIED,
	REFUSED,
	KILLED,
} outcome_t;

extern void world_fail(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

extern unsigned int world_random(world_t *world, unsigned int below)
{
	world->random = (world->random * UINT64_C(6364136223846793005)) + 1;
	return (unsigned int) (world->random >> 33) % below;
}

static void _forget_refusals(world_t *world)
{
	world->state.no_control_groups = false;
	sres_vec_for_each (group, &world->state.groups)
		group->refused = false;
}

static void _perform(world_t *world, const sres_op_t *op)
{
	sres_state_t *state = &world->state;

	if ((op->kind == SRES_OP_SAVE_ROOT) ||
	    (op->kind == SRES_OP_FORGET_ROOT)) {
		free(state->saved_root);
		state->saved_root = op->values ?
					    sres_schemata_copy(world->hardware,
							       op->values) :
					    NULL;
		return;
	}
	world->kernel->perform(world, op);
	world->kernel->read(world);
	world->operations++;
}

static outcome_t _mishap(world_t *world, const sres_op_t *op)
{
	sres_group_t *group = sres_groups_find(&world->state.groups, op->group);

	if ((int) world_random(world, 100) >= world->mishaps)
		return APPLIED;
	if (!world_random(world, 3))
		return KILLED;
	if (op->kind == SRES_OP_CREATE)
		world->state.no_control_groups = true;
	else if ((op->kind == SRES_OP_WRITE) || (op->kind == SRES_OP_REMOVE))
		group->refused = true;
	else
		return APPLIED;
	return REFUSED;
}

static void _note_served(world_t *world)
{
	sres_vec_for_each (job, &world->state.jobs) {
		sres_vec_for_each (claim, &job->claims) {
			const char *class =
				sres_job_class_claim(job, claim)->class.name;

			if (!claim->control || !*claim->control)
				continue;
			*sres_vec_push(&world->served) =
				sres_format("%s %u", claim->control, job->id);
			if (class)
				*sres_vec_push(&world->served) = sres_format(
					"%s %s", claim->control, class);
		}
	}
}

static outcome_t _apply(world_t *world)
{
	outcome_t outcome = APPLIED;
	sres_ops_t ops = { 0 };

	_note_served(world);
	sres_plan_operations(&world->state, &ops);
	sres_vec_for_each (op, &ops) {
		if ((outcome = _mishap(world, op)))
			break;
		_perform(world, op);
		world_check(world);
	}
	sres_ops_free(&ops);
	if (outcome)
		return outcome;

	sres_plan_operations(&world->state, &ops);
	if (ops.count)
		world_fail("a second plan has more to do for '%s'",
			   ops.at->group);
	sres_ops_free(&ops);
	return APPLIED;
}

/* Once a plan has gone through whole, every ceiling is as it should be. */
static void _conclude(world_t *world, outcome_t outcome)
{
	bool whole = (outcome == APPLIED);

	sres_vec_for_each (group, &world->state.groups)
		whole &= !group->refused;
	world->unsettled = !whole;
	if (whole) {
		sres_names_free(&world->served);
		_note_served(world);
	}
	_forget_refusals(world);
	sres_names_free(&world->state.released);
	world_check(world);
}

/* Plans and applies, as slurmd's thread does. */
static void _settle(world_t *world)
{
	outcome_t outcome;

	do
		outcome = _apply(world);
	while (outcome == REFUSED);
	_conclude(world, outcome);
}

extern void world_begin(world_t *world)
{
	world->state.hardware = world->hardware;
	world->kernel->read(world);
	sres_vec_for_each (group, &world->state.groups) {
		sres_group_t *copy = sres_vec_push(&world->original);

		copy->name = sres_strdup(group->name);
		copy->values =
			sres_schemata_copy(world->hardware, group->values);
	}
	world_configure(world, "");
}

extern void world_configure(world_t *world, const char *yaml)
{
	sres_error_t err;
	sres_config_t *config =
		sres_config_parse(yaml, strlen(yaml), "test.yaml", NULL, &err);
	sres_policy_t decoded;
	json_object *record;

	if (!config)
		world_fail("%s", err.text);
	sres_settings_free(&world->settings);
	sres_config_resolve(config, NODE, sres_equal, &world->settings);
	sres_config_free(config);

	record = sres_policy_encode(&world->settings.policy);
	if (!sres_policy_decode(record, &decoded))
		world_fail("cannot decode %s", sres_json_text(record, false));
	json_object_put(record);
	sres_state_set_policy(&world->state, &decoded);
	sres_policy_free(&decoded);
	world->unsettled = true;
	_settle(world);
}

/* Puts a job in the state as its record has it; without one, takes it out. */
static void _load_job(world_t *world, uint32_t id, json_object *record)
{
	sres_state_t *state = &world->state;
	sres_job_t *job = sres_state_job(state, NODE, id);

	if (job) {
		sres_job_free(job);
		sres_vec_remove(&state->jobs, job - state->jobs.at);
	}
	if (!record)
		return;
	job = sres_vec_push(&state->jobs);
	if (!sres_job_decode(record, job))
		world_fail("cannot decode %s", sres_json_text(record, false));
	json_object_put(record);
}

static json_object *_save_job(const world_t *world, uint32_t id)
{
	const sres_job_t *job = sres_state_job(&world->state, NODE, id);

	return job ? sres_job_encode(job) : NULL;
}

static outcome_t _admit(world_t *world, const sres_request_t *request,
			sres_grant_t *grant)
{
	outcome_t outcome;

	do {
		json_object *former = _save_job(world, request->job_id);

		sres_grant_free(grant);
		sres_plan_admit(&world->state, request, grant);
		if (!grant->admitted) {
			_load_job(world, request->job_id, former);
			return REFUSED;
		}
		_load_job(world, request->job_id,
			  _save_job(world, request->job_id));
		if ((outcome = _apply(world)) == REFUSED)
			_load_job(world, request->job_id, former);
		else
			json_object_put(former);
	} while (outcome == REFUSED);
	return outcome;
}

static sres_option_t _option(const char *text)
{
	sres_option_t option;
	sres_error_t err;

	if (sres_option_parse(text, &option, &err))
		world_fail("%s", err.text);
	return option;
}

static void _monitor(world_t *world, step_t *step, bool make)
{
	char *name = sres_monitor_name(NODE, step->job, step->name);

	world->kernel->monitor(world, step->grant.control, name, make);
	world->kernel->read(world);
	step->monitored = make;
	free(name);
}

extern step_t *world_start(world_t *world, spec_t spec)
{
	sres_option_t job = _option(spec.job_option),
		      own = _option(spec.option);
	const char *chosen = *own.class ? own.class : job.class;
	step_t *step = sres_alloc(1, sizeof(*step));
	sres_request_t request = {
		.policy = &world->settings.policy,
		.job_id = spec.job,
		.idle = spec.idle,
		.confined = !spec.unconfined,
		.exclusive = spec.exclusive,
		.class = sres_policy_class(&world->settings.policy,
					   *chosen ? chosen : spec.class),
		.class_for_job = *job.class && sres_equal(chosen, job.class),
		.job_limits = job.limits,
		.step_limits = own.limits,
		.strict = own.strict || job.strict,
		.report = own.report,
	};
	outcome_t outcome;

	request.class_chosen = *chosen && request.class;
	step->job = spec.job;
	step->name = spec.name ? sres_strdup(spec.name) :
				 sres_format("%d", world->next_step++);
	step->confined = request.confined;
	step->exclusive = request.exclusive;
	sres_bitset_parse(&step->cpus,
			  spec.step_cpus ? spec.step_cpus : spec.cpus, NULL);
	sres_bitset_parse(&step->job_cpus, spec.cpus, NULL);
	request.step = step->name;
	request.job_cpus = step->job_cpus;
	request.step_cpus = step->cpus;

	outcome = _admit(world, &request, &step->grant);
	step->running = (outcome == APPLIED) && !spec.idle;
	if (step->running && step->grant.monitored)
		_monitor(world, step, true);
	*sres_vec_push(&world->steps) = step;
	_conclude(world, outcome);
	return step;
}

extern void world_end(world_t *world, step_t *step)
{
	for (size_t i = 0; i < world->steps.count; i++)
		if (world->steps.at[i] == step)
			sres_vec_remove(&world->steps, i);
	if (step->monitored)
		_monitor(world, step, false);
	if (step->grant.admitted)
		sres_plan_release(&world->state, NODE, step->job, step->name);
	_settle(world);
	free(step->name);
	sres_bitset_free(&step->cpus);
	sres_bitset_free(&step->job_cpus);
	sres_grant_free(&step->grant);
	free(step);
}

extern void world_finish(world_t *world)
{
	const sres_groups_t *groups = &world->state.groups;

	world->mishaps = 0;
	while (world->steps.count)
		world_end(world, world->steps.at[0]);
	world_configure(world, "");
	if (world->state.jobs.count || world->state.saved_root ||
	    (groups->count != world->original.count))
		world_fail("%zu jobs and %zu groups are left",
			   world->state.jobs.count, groups->count);
	if (memcmp(groups->at->values, world->original.at->values,
		   world->hardware->slots * sizeof(uint64_t)) != 0)
		world_fail("the root is not as it was");
	free((void *) world->steps.at);
	sres_groups_free(&world->original);
	sres_settings_free(&world->settings);
	sres_state_free(&world->state);
}
