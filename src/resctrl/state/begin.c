/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Beginning a step: it joins its job, or is admitted with a plan. */

#include <errno.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/state/step.h"
#include "src/resctrl/util/file.h"

/* Starting a step under its job's admission, without a lock or a plan. */

/*
 * With fewer left, count again after mkdir: others may be joining too. Always
 * do so with a pool of counters, beyond which the kernel refuses nothing.
 */
#define FEW_MONITORS 16

/* Whether the job's admission still applies to this step. */
static bool _admission_fits(const sres_step_t *step,
			    const sres_request_t *request)
{
	const sres_admission_t *admission = &step->admission;

	/* The class's ceiling may have become due, or resctrl be back. */
	if (step->node.hardware.unmounted && request->class)
		return false;
	return (step->admission_fd >= 0) &&
	       sres_equal(admission->config_hash,
			  request->settings->config_hash) &&
	       sres_equal(admission->hardware_stamp,
			  step->node.hardware.stamp) &&
	       sres_bitset_equal(&admission->cpus, &request->job_cpus) &&
	       sres_equal(admission->job_option, request->job_option) &&
	       (request->class_for_step ||
		((admission->class_chosen == request->class_chosen) &&
		 sres_equal(admission->grant.class,
			    request->class ? request->class->name : NULL)));
}

/* Such a job runs in the root group, and needs no claim to be admitted. */
static bool _job_has_no_limits(const sres_step_t *step,
			       const sres_request_t *request)
{
	return !request->class && !sres_limits_any(&request->job_limits) &&
	       !sres_ledger_has(&sres_job_records, step->job_name);
}

static bool _too_many_monitors(const sres_step_t *step)
{
	sres_groups_t groups = { 0 };
	int left;

	sres_fs_outline_groups(&groups);
	left = sres_groups_monitors_left(&step->node.hardware, &groups,
					 step->grant.control);
	sres_groups_free(&groups);
	return left < 0;
}

/* Returns false if the lock is needed: no control group, or ids in limbo. */
static bool _make_monitor_without_lock(sres_step_t *step,
				       const sres_request_t *request,
				       bool count_again)
{
	const sres_hardware_t *hardware = &step->node.hardware;
	const char *control = step->grant.control;
	sres_error_t err;

	if (!step->grant.monitored)
		return !*control ||
		       sres_file_exists(SRES_MOUNT_POINT "/%s", control);

	if (sres_step_make_monitor(step, false, &err)) {
		if ((err.code == ENOENT) ||
		    sres_ids_are_in_limbo(hardware, &err))
			return false;
		sres_warning("%s", err.text);
		sres_step_drop_monitor(step, request,
				       sres_step_why_no_monitor(step, &err));
	} else if (count_again && _too_many_monitors(step)) {
		sres_step_drop_monitor(step, request,
				       sres_cause_of_no_monitor(hardware));
	}
	return true;
}

/* Returns false if the step needs a plan, and true even if it is refused. */
static bool _enter(sres_step_t *step, const sres_request_t *request,
		   int admission_fd)
{
	const sres_hardware_t *hardware = &step->node.hardware;
	sres_groups_t groups = { 0 };
	int left = FEW_MONITORS;

	if ((hardware->slots.count || hardware->num_rmids) && !request->idle)
		sres_fs_outline_groups(&groups);
	if (hardware->num_rmids && !request->idle)
		left = sres_groups_monitors_left(hardware, &groups,
						 step->grant.control);
	sres_step_finish_grant(step, request, &groups,
			       sres_file_exists(SRES_DISABLED_FILE));
	sres_groups_free(&groups);
	if (!step->grant.may_start)
		return true;

	/* On MPAM, the planner can find a monitor in another control group. */
	if ((left <= 0) && (hardware->monitors_per_group > 0))
		return false;

	/* sres_host_sync_job() says why the record comes before the check. */
	if (!sres_step_write_record(step, request) &&
	    ((admission_fd < 0) || sres_ledger_unchanged(admission_fd)) &&
	    _make_monitor_without_lock(step, request,
				       (left < FEW_MONITORS) ||
					       hardware->counter_pool))
		return true;
	if (!step->resumed)
		sres_step_remove_record(step);
	return false;
}

/*
 * Returns false if the step needs a plan. With why_no_lock, a step that has
 * limits of its own joins too, and is told why it does not get them.
 */
static bool _join(sres_step_t *step, const sres_request_t *request,
		  sres_cause_t why_no_lock)
{
	sres_grant_t *grant = &step->grant;

	if (!step->published)
		return false;
	/* Its own limits need a plan. Without any, it has tried this before. */
	if (why_no_lock ? !sres_request_has_own_limits(request) :
			  sres_request_has_own_limits(request))
		return false;

	/* The record of a killed step of the same name needs recovery first. */
	if (!step->resumed && sres_ledger_has(&sres_step_records, step->name))
		return false;

	sres_grant_free(grant);
	if (_admission_fits(step, request)) {
		*grant = step->admission.grant;
		sres_fields_duplicate(sres_grant_fields, grant);
		sres_vec_for_each (message, &grant->messages)
			message->repeated = true;
		if (why_no_lock)
			sres_message_add(&grant->messages,
					 SRES_NOTICE_SHORTFALL,
					 SRES_GOT_JOB_LIMITS, why_no_lock,
					 &request->step_limits);
		return _enter(step, request, step->admission_fd);
	}

	if (why_no_lock || !_job_has_no_limits(step, request))
		return false;
	grant->control = sres_strdup("");
	grant->schemata = sres_strdup("");
	if (!_enter(step, request, -1))
		return false;
	if (grant->may_start)
		sres_step_write_admission(step, request);
	return true;
}

/* Starting a step with a plan: a job's first, or one with limits of its own. */

/* Returns whether the job's other steps may have the same grant. */
static bool _plan(sres_host_t *host, sres_step_t *step, sres_request_t *request)
{
	sres_job_t *job =
		sres_state_job(&host->state, step->id.node, step->id.job);
	bool shareable;

	if (job)
		sres_host_sync_job(host, job, NULL,
				   step->resumed ? NULL : step->id.step);
	sres_grant_free(&step->grant);
	shareable = sres_plan_add_step(&host->state, request, &step->grant);
	request->settings = sres_state_settings(&host->state, step->id.node);

	sres_step_finish_grant(step, request, &host->state.groups,
			       host->state.disabled);

	/* While limits are lifted, a step starts even after an error. */
	sres_vec_for_each (message, &step->grant.messages)
		shareable &= (message->level != SRES_NOTICE_ERROR);
	return shareable && step->published;
}

/* The step runs in a group that exists without it: the root, or its class's. */
static int _start_without_claim(sres_host_t *host, sres_step_t *step,
				const sres_request_t *request)
{
	sres_step_write_record(step, request);
	sres_names_free(&host->created);
	if (sres_host_update(host, NULL, NULL) ||
	    sres_names_has(&host->created, step->grant.control))
		return -1;
	if (host->hardware->unmounted ||
	    sres_groups_find(&host->state.groups, step->grant.control))
		return 0;
	return -1;
}

/* Writes the ledger first, so that recovery can clean up after a kill. */
static int _start_with_claim(sres_host_t *host, sres_step_t *step,
			     const sres_request_t *request,
			     const sres_job_t *former)
{
	if (sres_step_write_record(step, request) ||
	    sres_host_save_job(host, step->job_name)) {
		host->ledger_error = SRES_CAUSE_LEDGER_UNWRITABLE;
		return -1;
	}
	if (!sres_host_apply(host)) {
		step->planned = true;
		return 0;
	}

	if (former->node)
		sres_ledger_write(&sres_job_records, step->job_name, former,
				  NULL, NULL);
	else
		sres_ledger_remove(&sres_job_records, step->job_name);
	return -1;
}

/* Returns -1 if something was refused, and another plan may succeed. */
static int _attempt(sres_host_t *host, sres_step_t *step,
		    sres_request_t request)
{
	const sres_job_t *job =
		sres_state_job(&host->state, step->id.node, step->id.job);
	sres_job_t former = job ? *job : (sres_job_t) { 0 };
	bool shareable;
	int rc = 0;

	sres_fields_duplicate(sres_job_fields, &former);
	if (sres_names_has(&host->unreadable_jobs, step->job_name))
		host->state.ledger_error = SRES_CAUSE_JOB_UNREADABLE;
	if (!sres_state_settings(&host->state, step->id.node) &&
	    !sres_names_has(&host->unreadable_nodes, step->id.node))
		sres_host_set_settings(host, request.settings);

	shareable = _plan(host, step, &request);
	if (step->grant.may_start && host->state.ledger_error)
		rc = _start_without_claim(host, step, &request);
	else if (step->grant.may_start &&
		 !(rc = _start_with_claim(host, step, &request, &former)) &&
		 shareable)
		sres_step_write_admission(step, &request);

	/* Or the next attempt would take it for a step that has joined. */
	if (rc && step->resumed) {
		request.idle = true;
		sres_step_write_record(step, &request);
	}
	sres_fields_free(sres_job_fields, &former);
	return rc;
}

static void _refuse(sres_step_t *step, const char *text)
{
	sres_grant_free(&step->grant);
	sres_notice(&step->grant.notices, SRES_NOTICE_ERROR, "%s", text);
	step->grant.node_at_fault = true;
}

/* A kill may have left a gap between the reservations. */
static int _load_without_gaps(sres_host_t *host)
{
	if (sres_host_load(host))
		return -1;
	if (!sres_plan_must_slide(&host->state))
		return 0;
	sres_host_slide(host);
	return sres_host_load(host);
}

static void _make_monitor(sres_host_t *host, sres_step_t *step,
			  const sres_request_t *request)
{
	sres_cause_t cause = SRES_CAUSE_LEDGER_UNWRITABLE;
	sres_error_t err;

	if (step->record_fd >= 0) {
		if (!sres_step_make_monitor(
			    step, (host->lock >= 0) && !host->ids_in_limbo,
			    &err))
			return;
		sres_warning("%s", err.text);
		cause = sres_step_why_no_monitor(step, &err);
	}
	sres_step_drop_monitor(step, request, cause);
}

static void _admit(sres_host_t *host, sres_step_t *step,
		   const sres_request_t *request)
{
	int attempts = 0, rc = -1;

	if (!step->resumed && sres_recovery_free_name(host, step->name)) {
		_refuse(step, "a step of the same name is still on this node");
		return;
	}

	/*
	 * This plan may change the group that the job's other steps must use,
	 * so none may join meanwhile. A step with limits of its own can do that
	 * only where the job's steps share a bandwidth budget.
	 */
	if ((host->lock >= 0) && (step->node.hardware.group_is_budget ||
				  !sres_request_has_own_limits(request)))
		sres_ledger_remove(&sres_admission_records, step->job_name);

	while (rc && (attempts++ < sres_host_attempts(host)))
		rc = _load_without_gaps(host) || _attempt(host, step, *request);
	if (rc) {
		_refuse(step,
			"cannot set up the step's resctrl group; slurmd's log says why");
		if (request->class && sres_class_has_ceiling(request->class) &&
		    sres_settings_need_ceilings(request->settings))
			step->grant.drain_for = SRES_CAUSE_SETUP_FAILED;
	}

	if (!step->grant.may_start) {
		if (!step->resumed)
			sres_step_remove_record(step);
		/* Undo what earlier attempts did to the groups. */
		if (attempts > 1)
			sres_host_update(host, NULL, NULL);
	} else if (step->grant.monitored) {
		_make_monitor(host, step, request);
	}
}

/* Without the lock, the step joins its job, or gets a group that exists. */
static void _admit_or_fall_back(sres_step_t *step,
				const sres_request_t *request)
{
	sres_host_t host;

	sres_host_open(&host, &step->node.hardware);
	if ((host.lock >= 0) || !_join(step, request, host.ledger_error))
		_admit(&host, step, request);

	/* The plan may also have ended claims of the job's earlier steps. */
	if (step->planned)
		sres_host_slide(&host);
	sres_host_close(&host);
}

/* This waits if none is free, so it is done without the host's lock. */
static void _take_counters(sres_step_t *step, const sres_request_t *request)
{
	sres_error_t err;

	if (sres_monitor_set_up(&step->node.hardware, step->monitor,
				request->confined ? &request->step_cpus : NULL,
				&err))
		sres_grant_uncounted(&step->grant, request,
				     (err.code == ENOSPC) ?
					     SRES_CAUSE_NO_FREE_COUNTER :
					     SRES_CAUSE_SETUP_FAILED);
}

extern void sres_step_begin(sres_step_t *step, sres_request_t *request)
{
	const sres_grant_t *grant = &step->grant;
	bool joined;

	request->settings = &step->node.settings;
	request->job_id = step->id.job;
	request->step = step->id.step;
	if (!(joined = _join(step, request, SRES_CAUSE_NONE)))
		_admit_or_fall_back(step, request);
	sres_close(&step->admission_fd);
	if (step->monitor)
		_take_counters(step, request);

	if (grant->may_start)
		sres_debug("step %s %s: class %s, group %s, %s", step->name,
			   joined ? "joins its job" : "has been planned",
			   grant->class ? grant->class : "none",
			   sres_group_label(grant->control),
			   grant->monitored ? "measured" : "not measured");
	else
		sres_debug("step %s is refused", step->name);
}
