/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting a step under its job's admission, without a lock or a plan. */

#include <errno.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/group_setup.h"
#include "src/resctrl/runtime/host.h"
#include "src/resctrl/runtime/step_internal.h"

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
		 sres_equal(admission->decision.class,
			    request->class ? request->class->name : NULL)));
}

/* Such a job runs in the root group, and needs no claim to be admitted. */
static bool _job_has_no_limits(const sres_step_t *step,
			       const sres_request_t *request)
{
	return !request->class && !sres_limits_any(&request->job_limits) &&
	       !sres_ledger_has(step->root, &sres_job_records, step->job_name);
}

static bool _too_many_monitors(const sres_step_t *step)
{
	sres_groups_t groups = { 0 };
	int left;

	sres_fs_outline_groups(step->root, &groups);
	left = sres_groups_monitors_left(&step->node.hardware, &groups,
					 step->grant.control);
	sres_groups_free(&groups);
	return left < 0;
}

/* Returns false if the lock is needed: no control group, or ids in limbo. */
static bool _make_monitor(sres_step_t *step, const sres_request_t *request,
			  bool count_again, sres_notices_t *log)
{
	const sres_hardware_t *hardware = &step->node.hardware;
	const char *control = step->grant.control;
	sres_error_t err;

	if (!step->grant.monitored)
		return !*control ||
		       sres_file_exists("%s" SRES_MOUNT_POINT "/%s", step->root,
					control);

	if (sres_step_make_monitor(step, false, log, &err)) {
		if ((err.code == ENOENT) ||
		    sres_ids_are_in_limbo(hardware, &err))
			return false;
		sres_notice(log, SRES_NOTICE_WARNING, "%s", err.text);
		sres_step_drop_monitor(step, request,
				       sres_step_why_no_monitor(step, &err),
				       log);
	} else if (count_again && _too_many_monitors(step)) {
		sres_step_drop_monitor(step, request,
				       sres_cause_of_no_monitor(hardware), log);
	}
	return true;
}

static bool _enter(sres_step_t *step, const sres_request_t *request,
		   const sres_decision_t *decision, int admission_fd,
		   sres_notices_t *log)
{
	const sres_hardware_t *hardware = &step->node.hardware;
	sres_groups_t groups = { 0 };
	int left = FEW_MONITORS;

	if ((hardware->slots || hardware->num_rmids) && !request->idle)
		sres_fs_outline_groups(step->root, &groups);
	if (hardware->num_rmids && !request->idle)
		left = sres_groups_monitors_left(hardware, &groups,
						 decision->control);
	sres_step_set_grant(
		step, request, decision, &groups,
		sres_file_exists("%s" SRES_DISABLED_FILE, step->root));
	sres_groups_free(&groups);
	if (!step->grant.may_start)
		return true;

	/* On MPAM, the planner can find a monitor in another control group. */
	if ((left <= 0) && (hardware->monitors_per_group > 0))
		return false;

	/* sres_host_sync_job() says why the record comes before the check. */
	if (!sres_step_write_record(step, request, log) &&
	    ((admission_fd < 0) || sres_ledger_unchanged(admission_fd)) &&
	    _make_monitor(step, request,
			  (left < FEW_MONITORS) || hardware->counter_pool, log))
		return true;
	if (!step->resumed)
		sres_step_remove_record(step);
	return false;
}

extern bool sres_join(sres_step_t *step, const sres_request_t *request,
		      sres_cause_t cause, sres_notices_t *log)
{
	sres_decision_t *decision = &step->admission.decision;
	const sres_decision_t in_root = { .control = "", .schemata = "" };

	if (!step->published ||
	    (sres_request_has_own_limits(request) != !!cause))
		return false;

	/* The record of a killed step of the same name needs recovery first. */
	if (!step->resumed &&
	    sres_ledger_has(step->root, &sres_step_records, step->name))
		return false;

	if (_admission_fits(step, request)) {
		sres_vec_for_each (reason, &decision->reasons)
			reason->repeated = true;
		if (cause)
			sres_reason_add(&decision->reasons,
					SRES_NOTICE_SHORTFALL,
					SRES_GOT_JOB_LIMITS, cause,
					&request->step_limits);
		return _enter(step, request, decision, step->admission_fd, log);
	}

	if (cause || !_job_has_no_limits(step, request) ||
	    !_enter(step, request, &in_root, -1, log))
		return false;
	if (step->grant.may_start)
		sres_step_write_admission(step, request, &in_root, log);
	return true;
}
