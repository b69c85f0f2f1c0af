/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting a step with a plan: a job's first, or one with limits of its own. */

#include "src/resctrl/plan/plan.h"
#include "src/resctrl/runtime/host.h"
#include "src/resctrl/runtime/recovery.h"
#include "src/resctrl/runtime/step_internal.h"

/* Returns whether the job's other steps may use the decision too. */
static bool _plan(sres_host_t *host, sres_step_t *step, sres_request_t *request,
		  sres_decision_t *decision)
{
	sres_job_t *job =
		sres_state_job(&host->state, step->id.node, step->id.job);
	bool shareable;

	if (job)
		sres_host_sync_job(host, job, NULL,
				   step->resumed ? NULL : step->id.step);
	shareable = sres_plan_add_step(&host->state, request, decision);
	request->settings = sres_state_settings(&host->state, step->id.node);

	sres_step_set_grant(step, request, decision, &host->state.groups,
			    host->state.disabled);

	/* While limits are lifted, a step starts even after an error. */
	sres_vec_for_each (reason, &decision->reasons)
		shareable &= (reason->level != SRES_NOTICE_ERROR);
	return shareable && step->published;
}

/* The step runs in a group that exists without it: the root, or its class's. */
static int _start_without_claim(sres_host_t *host, sres_step_t *step,
				const sres_request_t *request)
{
	sres_step_write_record(step, request, host->log);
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
	if (sres_step_write_record(step, request, host->log) ||
	    sres_host_save_job(host, step->job_name)) {
		host->why_no_claims = SRES_CAUSE_LEDGER_UNWRITABLE;
		return -1;
	}
	if (!sres_host_apply(host)) {
		step->planned = true;
		return 0;
	}

	if (former->node)
		sres_ledger_write(step->root, &sres_job_records, step->job_name,
				  former, NULL, NULL);
	else
		sres_ledger_remove(step->root, &sres_job_records,
				   step->job_name);
	return -1;
}

/* Returns -1 if something was refused, and another plan may succeed. */
static int _attempt(sres_host_t *host, sres_step_t *step,
		    sres_request_t request)
{
	const sres_job_t *job =
		sres_state_job(&host->state, step->id.node, step->id.job);
	sres_job_t former = job ? *job : (sres_job_t) { 0 };
	sres_decision_t decision = { 0 };
	bool shareable;
	int rc = 0;

	sres_fields_duplicate(sres_job_fields, &former);
	if (sres_names_has(&host->unreadable_jobs, step->job_name))
		host->state.why_no_claims = SRES_CAUSE_JOB_UNREADABLE;
	if (!sres_state_settings(&host->state, step->id.node) &&
	    !sres_names_has(&host->unreadable_nodes, step->id.node))
		sres_host_set_settings(host, request.settings);

	shareable = _plan(host, step, &request, &decision);
	if (step->grant.may_start && host->state.why_no_claims)
		rc = _start_without_claim(host, step, &request);
	else if (step->grant.may_start &&
		 !(rc = _start_with_claim(host, step, &request, &former)) &&
		 shareable)
		sres_step_write_admission(step, &request, &decision, host->log);

	sres_fields_free(sres_decision_fields, &decision);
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
			    host->log, &err))
			return;
		sres_notice(host->log, SRES_NOTICE_WARNING, "%s", err.text);
		cause = sres_step_why_no_monitor(step, &err);
	}
	sres_step_drop_monitor(step, request, cause, host->log);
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
		sres_ledger_remove(step->root, &sres_admission_records,
				   step->job_name);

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

extern void sres_admit(sres_step_t *step, const sres_request_t *request,
		       sres_notices_t *log)
{
	sres_host_t host;

	sres_host_open(&host, step->root, &step->node.hardware, log);
	if ((host.lock >= 0) ||
	    !sres_join(step, request, host.why_no_claims, log))
		_admit(&host, step, request);

	/* The plan may also have ended claims of the job's earlier steps. */
	if (step->planned)
		sres_host_slide(&host);
	sres_host_close(&host);
}
