/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting things right after steps that died, and after changes from outside.
 */

#include "src/resctrl/runtime/recovery.h"

#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/ledger.h"
#include "src/resctrl/runtime/records.h"

/* A step that a job's record, its own, or a monitoring group tells of. */
typedef struct {
	char *name; /* of its record */
	char *node;
	uint32_t job_id;
	char *step;
	char *control; /* where it runs, or NULL if that is not known */
	bool monitored; /* it has a monitoring group there */
	bool dead;
} trace_t;

typedef struct {
	const sres_policy_t *policy;
	const char *superseded; /* a step that is dead whatever it has left */
	bool published;
	SRES_VEC(trace_t) traces;
} sweep_t;

static void _forget_traces(sweep_t *sweep)
{
	sres_vec_for_each (trace, &sweep->traces) {
		free(trace->name);
		free(trace->node);
		free(trace->step);
		free(trace->control);
	}
	sres_vec_free(&sweep->traces);
}

/* By the name of its record; NULL if that is no step's. */
static trace_t *_trace(sweep_t *sweep, const char *name)
{
	trace_t trace = { 0 }, *added = NULL;
	char *monitor;

	sres_vec_for_each (known, &sweep->traces)
		if (sres_equal(known->name, name))
			return known;
	monitor = sres_format(SRES_MONITOR_PREFIX "%s", name);
	if (sres_monitor_name_parse(monitor, &trace.node, &trace.job_id,
				    &trace.step)) {
		trace.name = sres_strdup(name);
		added = sres_vec_push(&sweep->traces);
		*added = trace;
	}
	free(monitor);
	return added;
}

static void _trace_job(sweep_t *sweep, const sres_job_t *job)
{
	sres_names_t steps = { 0 };

	sres_job_steps(job, &steps);
	sres_vec_for_each (step, &steps) {
		char *name = sres_step_record_name(job->node, job->id, *step);
		trace_t *trace = _trace(sweep, name);

		sres_vec_for_each (claim, &job->claims)
			if (trace && sres_claim_has_step(claim, *step))
				sres_replace(&trace->control, claim->control);
		free(name);
	}
	sres_names_free(&steps);
}

static void _trace_monitors(sweep_t *sweep, const char *control)
{
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors("", control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors) {
		trace_t *trace = NULL;

		if (sres_starts_with(*monitor, SRES_MONITOR_PREFIX))
			trace = _trace(sweep,
				       *monitor + strlen(SRES_MONITOR_PREFIX));
		if (trace) {
			sres_replace(&trace->control, control);
			trace->monitored = true;
		}
	}
	sres_names_free(&monitors);
}

static void _find_traces(const sres_host_t *host, sweep_t *sweep)
{
	sres_names_t records = { 0 };

	_forget_traces(sweep);
	sres_ledger_list(SRES_RECORD_STEP, &records, NULL);
	sres_vec_for_each (name, &records)
		_trace(sweep, *name);
	sres_names_free(&records);
	sres_vec_for_each (job, &host->state.jobs)
		_trace_job(sweep, job);
	sres_vec_for_each (group, &host->state.groups)
		_trace_monitors(sweep, group->name);
}

/* The threads of a control group that are in none of its monitoring groups. */
static int _unmonitored_threads(const char *control)
{
	int threads = sres_fs_count_threads(control, NULL);
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors("", control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors)
		threads -= sres_fs_count_threads(control, *monitor);
	sres_names_free(&monitors);
	return threads;
}

static bool _has_orphans(const trace_t *trace)
{
	char *monitor;
	bool found;

	if (!trace->monitored)
		return trace->control && *trace->control &&
		       _unmonitored_threads(trace->control);
	monitor = sres_monitor_name(trace->node, trace->job_id, trace->step);
	found = sres_fs_count_threads(trace->control, monitor);
	free(monitor);
	return found;
}

static void _bury(sres_host_t *host, trace_t *trace)
{
	char *monitor =
		sres_monitor_name(trace->node, trace->job_id, trace->step);
	sres_error_t err;

	trace->dead = true;
	if (trace->monitored && sres_fs_remove(trace->control, monitor, &err))
		sres_host_complain(host, &err);
	sres_plan_release(&host->state, trace->node, trace->job_id,
			  trace->step);
	sres_notice(host->log, SRES_NOTICE_INFO,
		    "cleaned up after step %s, whose slurmstepd is gone",
		    trace->name);
	free(monitor);
}

static void _sweep(sres_host_t *host, void *context)
{
	sweep_t *sweep = context;

	if (sweep->policy)
		sweep->published = !sres_host_set_policy(host, sweep->policy);
	_find_traces(host, sweep);
	sres_vec_for_each (trace, &sweep->traces)
		if (sres_equal(trace->name, sweep->superseded) ||
		    (!sres_ledger_held(SRES_RECORD_STEP, trace->name) &&
		     !_has_orphans(trace)))
			_bury(host, trace);
}

/* A job's record that cannot be understood goes when its last step has. */
static bool _drop_opaque_jobs(const sres_host_t *host, const sweep_t *sweep)
{
	bool dropped = false;

	sres_vec_for_each (name, &host->opaque_jobs) {
		char *prefix = sres_format("%s.", *name);
		bool alive = false;

		sres_vec_for_each (trace, &sweep->traces)
			alive |= !trace->dead &&
				 sres_starts_with(trace->name, prefix);
		if (!alive)
			sres_ledger_remove(SRES_RECORD_JOB, *name);
		dropped |= !alive;
		free(prefix);
	}
	return dropped;
}

static int _recover(sres_host_t *host, sweep_t *sweep)
{
	int rc;

	if (host->lock < 0)
		return -1;
	sres_ledger_tidy(SRES_RECORD_HOST);
	sres_ledger_tidy(SRES_RECORD_NODE);
	sres_ledger_tidy(SRES_RECORD_JOB);
	sres_ledger_tidy(SRES_RECORD_STEP);
	rc = sres_host_settle(host, _sweep, sweep);
	sres_vec_for_each (trace, &sweep->traces) {
		if (rc || !trace->dead)
			continue;
		sres_host_save_job(host, trace->node, trace->job_id);
		sres_ledger_remove(SRES_RECORD_STEP, trace->name);
	}
	if (!rc && _drop_opaque_jobs(host, sweep))
		rc = sres_host_settle(host, NULL, NULL);
	_forget_traces(sweep);
	return rc;
}

extern int sres_recover(const sres_policy_t *policy, sres_notices_t *log)
{
	sweep_t sweep = { .policy = policy };
	sres_host_t host;
	int rc;

	sres_host_open(&host, log);
	rc = _recover(&host, &sweep);
	if (host.refused.count || host.no_control_groups ||
	    (policy && !sweep.published))
		rc = -1;
	sres_host_close(&host);
	return rc;
}

extern int sres_recovery_supersede(sres_host_t *host, const char *node,
				   uint32_t job_id, const char *step)
{
	char *name = sres_step_record_name(node, job_id, step);
	sweep_t sweep = { .superseded = name };
	int rc = 0;

	if (sres_file_exists(SRES_LEDGER_DIR "/" SRES_RECORD_STEP "/%s",
			     name)) {
		if (sres_ledger_held(SRES_RECORD_STEP, name))
			rc = -1;
		else
			_recover(host, &sweep);
	}
	free(name);
	return rc;
}

/* The online CPUs and the names of all groups. */
static char *_look_at_kernel(void)
{
	char *seen = sres_file_read(NULL, "/sys/devices/system/cpu/online");
	sres_names_t controls = { 0 };

	sres_names_add(&controls, "");
	sres_dir_list(&controls, SRES_DIR_SUBDIRS, NULL, SRES_MOUNT_POINT);
	sres_vec_for_each (control, &controls) {
		sres_names_t monitors = { 0 };

		sres_append(&seen, "\n%s", *control);
		sres_fs_list_monitors("", *control, &monitors, NULL);
		sres_vec_for_each (monitor, &monitors)
			sres_append(&seen, "/%s", *monitor);
		sres_names_free(&monitors);
	}
	sres_names_free(&controls);
	return seen;
}

extern bool sres_recovery_due(char **seen)
{
	char *now = _look_at_kernel();
	bool due = !sres_equal(now, *seen);
	sres_names_t steps = { 0 };

	free(*seen);
	*seen = now;
	sres_ledger_list(SRES_RECORD_STEP, &steps, NULL);
	sres_vec_for_each (name, &steps)
		due = due || !sres_ledger_held(SRES_RECORD_STEP, *name);
	sres_names_free(&steps);
	return due;
}
