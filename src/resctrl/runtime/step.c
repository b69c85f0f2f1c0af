/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a step on a node: begin, attach its tasks, end. */

#include "src/resctrl/runtime/step.h"

#include <errno.h>
#include <unistd.h>

#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/cgroup.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/node/resctrl_mount.h"
#include "src/resctrl/runtime/host.h"
#include "src/resctrl/runtime/records.h"
#include "src/resctrl/runtime/recovery.h"

typedef struct {
	sres_step_t *step;
	const sres_request_t *request;
	uid_t uid;
	sres_host_t host;
	char *record; /* the name of the step's */
	char *job_record;
	char *cgroup; /* or NULL */
	bool resumed; /* it was in the ledger before: the idle extern step */
} launch_t;

static void _deny(sres_step_t *step, const char *reason)
{
	sres_grant_free(&step->grant);
	sres_notice(&step->grant.notices, SRES_NOTICE_ERROR, "%s", reason);
}

static void _let_go(sres_step_t *step)
{
	if (step->recorded)
		close(step->hold);
	step->recorded = false;
}

/* A node whose resctrl is merely unmounted still has the controls. */
static bool _controls_are_away(const launch_t *launch)
{
	const sres_request_t *request = launch->request;
	const sres_class_t *class = request->class;
	sres_mount_t mount;
	bool away;

	if (launch->host.hardware.slots || launch->host.state.disabled ||
	    request->idle || request->exclusive || !class ||
	    (request->policy->mode != SRES_MODE_ENFORCE) ||
	    !(class->limits.max_cache.unit ||
	      class->limits.max_bandwidth.unit || class->schemata))
		return false;
	sres_mount_probe("", &mount, NULL);
	away = mount.supported && !mount.mounted;
	sres_mount_free(&mount);
	return away;
}

static int _write_records(launch_t *launch)
{
	sres_step_t *step = launch->step;
	json_object *record =
		sres_step_encode(launch->request, &step->grant, launch->uid);
	sres_error_t err;
	int hold = -1;

	if (launch->cgroup)
		sres_json_put_string(record, "cgroup", launch->cgroup);
	if (!sres_ledger_write(SRES_RECORD_STEP, launch->record, record, 0600,
			       &err))
		hold = sres_ledger_hold(SRES_RECORD_STEP, launch->record, &err);
	json_object_put(record);
	if (hold < 0)
		return sres_host_complain(&launch->host, &err);
	_let_go(step);
	step->hold = hold;
	step->recorded = true;
	return sres_host_save_job(&launch->host, step->node, step->job_id);
}

static int _make_monitor(launch_t *launch)
{
	sres_step_t *step = launch->step;
	char *name = sres_monitor_name(step->node, step->job_id, step->name);
	sres_error_t err;

	if (sres_fs_create(step->grant.control, name, &err)) {
		sres_notice(launch->host.log, SRES_NOTICE_WARNING, "%s",
			    err.text);
		launch->host.no_monitors = true;
		free(name);
		return -1;
	}
	step->monitor = name;
	step->directory = sres_group_path("", step->grant.control, name);
	return 0;
}

/* Puts the ledger back as it was before an attempt. */
static void _take_back(launch_t *launch, json_object *former_job)
{
	if (former_job)
		sres_ledger_write(SRES_RECORD_JOB, launch->job_record,
				  former_job, 0600, NULL);
	else
		sres_ledger_remove(SRES_RECORD_JOB, launch->job_record);
	if (!launch->resumed) {
		sres_ledger_remove(SRES_RECORD_STEP, launch->record);
		_let_go(launch->step);
	}
}

/* Gives -1 if something was refused, and another plan may do. */
static int _attempt(launch_t *launch)
{
	sres_host_t *host = &launch->host;
	sres_step_t *step = launch->step;
	const sres_job_t *job;
	json_object *former_job;
	int rc = 0;

	if (sres_names_has(&host->opaque_jobs, launch->job_record))
		host->state.no_records = true;
	if (!sres_state_policy(&host->state, step->node) &&
	    !sres_names_has(&host->opaque_nodes, step->node))
		sres_host_set_policy(host, launch->request->policy);
	job = sres_state_job(&host->state, step->node, step->job_id);
	former_job = job ? sres_job_encode(job) : NULL;

	sres_grant_free(&step->grant);
	sres_plan_admit(&host->state, launch->request, &step->grant);
	if (!step->grant.admitted)
		goto done;
	if (host->state.no_records) {
		/* It runs in a group that is there without it. */
		rc = sres_host_settle(host, NULL, NULL);
		if (!sres_groups_find(&host->state.groups,
				      step->grant.control) ||
		    sres_names_has(&host->created, step->grant.control))
			rc = -1;
		sres_names_free(&host->created);
		goto done;
	}

	if ((rc = _write_records(launch)))
		host->no_records = true;
	if (!rc)
		rc = sres_host_apply(host);
	if (!rc && step->grant.monitored)
		rc = _make_monitor(launch);
	if (rc)
		_take_back(launch, former_job);
done:
	json_object_put(former_job);
	return rc;
}

static void _begin(launch_t *launch)
{
	sres_host_t *host = &launch->host;
	sres_step_t *step = launch->step;
	int attempt = 0, rc = -1;

	if (!launch->resumed &&
	    sres_recovery_supersede(host, step->node, step->job_id,
				    step->name)) {
		_deny(step, "a step of the same name runs on this node");
		return;
	}
	host->hurried_job = launch->job_record;
	while (rc && (attempt < sres_host_attempts(host)) &&
	       !sres_host_load(host)) {
		if (_controls_are_away(launch)) {
			_deny(step,
			      "cannot hold the step to the limits of its class: resctrl is not mounted");
			return;
		}
		rc = _attempt(launch);
		attempt++;
	}
	if (rc)
		_deny(step,
		      "cannot set up the step's resctrl group; slurmd's log says why");

	step->hardware = host->hardware;
	host->hardware = (sres_hardware_t) { 0 };
	/* An earlier attempt may have left a group, or narrowed the root. */
	if (!step->grant.admitted && (attempt > 1))
		sres_host_settle(host, NULL, NULL);
}

extern void sres_step_begin(sres_step_t *step, const sres_request_t *request,
			    uid_t uid, sres_notices_t *log)
{
	launch_t launch = {
		.step = step,
		.request = request,
		.uid = uid,
		.resumed = step->recorded,
	};

	sres_replace(&step->node, request->policy->node);
	sres_replace(&step->name, request->step);
	step->job_id = request->job_id;
	sres_hardware_free(&step->hardware);
	launch.record =
		sres_step_record_name(step->node, step->job_id, step->name);
	launch.job_record = sres_job_record_name(step->node, step->job_id);
	launch.cgroup = sres_cgroup_of_step("", step->name);

	sres_host_open(&launch.host, log);
	_begin(&launch);
	sres_host_close(&launch.host);
	free(launch.record);
	free(launch.job_record);
	free(launch.cgroup);
}

extern int sres_step_attach(const sres_step_t *step, pid_t pid,
			    bool all_threads, sres_notices_t *log,
			    sres_error_t *err)
{
	int (*move)(const char *, const char *, pid_t, sres_error_t *) =
		all_threads ? sres_fs_move_process : sres_fs_move_thread;
	const char *control = step->grant.control;
	bool limited = control && *control;
	sres_error_t reason;

	/* Also to the root: slurmd, or sshd, may be in somebody's group. */
	if (control && step->hardware.slots &&
	    move(control, NULL, pid, &reason)) {
		if (limited)
			return sres_fail(err, reason.code, "%s", reason.text);
		sres_notice(log, SRES_NOTICE_WARNING, "%s", reason.text);
	} else if (step->monitor &&
		   move(control, step->monitor, pid, &reason)) {
		sres_notice(log, SRES_NOTICE_WARNING, "%s", reason.text);
	}
	return 0;
}

static void _release(sres_host_t *host, void *context)
{
	const sres_step_t *step = context;

	sres_plan_release(&host->state, step->node, step->job_id, step->name);
}

/* The kernel first: a record that outlasts its groups does no harm. */
static void _end(sres_step_t *step, sres_notices_t *log)
{
	char *record =
		sres_step_record_name(step->node, step->job_id, step->name);
	char *job_record = sres_job_record_name(step->node, step->job_id);
	sres_error_t err;
	sres_host_t host;

	sres_host_open(&host, log);
	host.hurried_job = job_record;
	if (step->monitor &&
	    sres_fs_remove(step->grant.control, step->monitor, &err))
		sres_host_complain(&host, &err);
	if (!sres_host_settle(&host, _release, step) &&
	    !sres_host_save_job(&host, step->node, step->job_id))
		sres_ledger_remove(SRES_RECORD_STEP, record);
	_let_go(step);
	sres_host_close(&host);
	free(job_record);
	free(record);
}

extern void sres_step_end(sres_step_t *step, sres_notices_t *log)
{
	if (step->recorded)
		_end(step, log);
	free(step->node);
	free(step->name);
	sres_hardware_free(&step->hardware);
	sres_grant_free(&step->grant);
	free(step->monitor);
	free(step->directory);
	*step = (sres_step_t) { 0 };
}
