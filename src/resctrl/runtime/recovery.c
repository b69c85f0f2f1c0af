/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting things right after steps that died, and changes from outside. */

#include "src/resctrl/runtime/recovery.h"

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/records.h"
#include "src/resctrl/runtime/strays.h"
#include "src/resctrl/runtime/symptoms.h"

typedef struct {
	const sres_policy_t *policy; /* to publish, or NULL */
	bool published;
	const char *superseded; /* a step that is dead whatever it has left */
	sres_traces_t traces;
} sweep_t;

static void _bury(sres_host_t *host, sres_trace_t *trace)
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
	sres_traces_find(host, &sweep->traces);
	sres_vec_for_each (trace, &sweep->traces) {
		if (trace->held)
			continue;
		if (sres_equal(trace->name, sweep->superseded) ||
		    !sres_trace_populated(trace))
			_bury(host, trace);
		else
			sres_notice(
				host->log, SRES_NOTICE_INFO,
				"step %s has lost its slurmstepd; its processes keep their limits until they are gone",
				trace->name);
	}
}

/* The step's record goes last: while it is there, recovery is due. */
static int _forget_the_dead(sres_host_t *host, const sweep_t *sweep)
{
	int rc = 0;

	sres_vec_for_each (trace, &sweep->traces) {
		char *job = sres_job_record_name(trace->node, trace->job_id);

		if (trace->dead && !sres_names_has(&host->opaque_jobs, job) &&
		    sres_host_save_job(host, trace->node, trace->job_id))
			rc = -1;
		else if (trace->dead)
			sres_ledger_remove(SRES_RECORD_STEP, trace->name);
		free(job);
	}
	return rc;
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
	sres_ledger_tidy();
	if (sres_host_settle(host, _sweep, sweep))
		return -1;
	rc = _forget_the_dead(host, sweep);
	if (_drop_opaque_jobs(host, sweep) &&
	    sres_host_settle(host, NULL, NULL))
		rc = -1;
	return rc;
}

/* Nothing but another look tells when such a group has emptied. */
static bool _waits_for_strangers(const sres_host_t *host)
{
	sres_vec_for_each (group, &host->state.groups)
		if (group->pinned)
			return !host->opaque_jobs.count &&
			       !host->opaque_nodes.count;
	return false;
}

extern bool sres_recovery_published(const sres_policy_t *policy)
{
	json_object *record =
		sres_ledger_read(SRES_RECORD_NODE, policy->node, NULL);
	sres_policy_t found;
	bool same = sres_policy_decode(record, &found) &&
		    sres_equal(found.config_path, policy->config_path) &&
		    sres_equal(found.config_hash, policy->config_hash);

	sres_policy_free(&found);
	json_object_put(record);
	return same;
}

static bool _is_to_publish(const sres_policy_t *policy, sres_notices_t *log)
{
	if (sres_recovery_published(policy) || sres_symptoms_bare())
		return false;
	sres_notice(log, SRES_NOTICE_WARNING,
		    "writing " SRES_LEDGER_DIR "/" SRES_RECORD_NODE
		    "/%s anew: it was missing, damaged or out of date",
		    policy->node);
	return true;
}

extern int sres_recover(const sres_policy_t *policy, bool insist,
			sres_notices_t *log)
{
	sweep_t sweep = { 0 };
	sres_host_t host;
	int rc;

	sres_host_open(&host, log);
	if (policy && (insist || _is_to_publish(policy, log)))
		sweep.policy = policy;
	rc = _recover(&host, &sweep);
	/* The groups that have just been made are not in the state yet. */
	if (!rc && host.created.count)
		rc = sres_host_load(&host);
	if (!rc)
		sres_strays_gather(&host, &sweep.traces);
	if (host.refused.count || host.no_control_groups ||
	    _waits_for_strangers(&host) || (sweep.policy && !sweep.published))
		rc = -1;
	sres_traces_free(&sweep.traces);
	sres_host_close(&host);
	return rc;
}

/*
 * Orphans keep their claim under another name, such as batch~1. Slurm puts the
 * new step in their cgroup, so they last no longer than it does.
 */
static void _rename_orphans(sres_host_t *host, const sres_trace_t *trace)
{
	sres_job_t *job =
		sres_state_job(&host->state, trace->node, trace->job_id);
	json_object *record =
		sres_ledger_read(SRES_RECORD_STEP, trace->name, NULL);
	char *step = NULL, *name = NULL;
	sres_error_t err;
	int number = 0;

	if (!job || !record)
		goto done;
	do {
		free(step);
		free(name);
		step = sres_format("%s~%d", trace->step, ++number);
		name = sres_step_record_name(trace->node, trace->job_id, step);
	} while (sres_ledger_has(SRES_RECORD_STEP, name));

	sres_json_put_string(record, "step", step);
	sres_json_put_bool(record, "superseded", true);
	sres_json_put_bool(record, "monitored", false);
	if (sres_ledger_write(SRES_RECORD_STEP, name, record, 0600, &err)) {
		sres_host_complain(host, &err);
		goto done;
	}
	sres_vec_for_each (claim, &job->claims)
		if (sres_claim_has_step(claim, trace->step))
			sres_claim_add_step(claim, step);
	sres_host_save_job(host, trace->node, trace->job_id);
done:
	json_object_put(record);
	free(step);
	free(name);
}

static void _supersede(sres_host_t *host, const char *name)
{
	sweep_t sweep = { .superseded = name };
	const sres_trace_t *trace;

	if ((host->lock < 0) || sres_host_load(host))
		return;
	sres_traces_find(host, &sweep.traces);
	trace = sres_traces_add(&sweep.traces, name, NULL);
	if (trace && sres_trace_populated(trace))
		_rename_orphans(host, trace);
	_recover(host, &sweep);
	sres_traces_free(&sweep.traces);
}

extern int sres_recovery_supersede(sres_host_t *host, const char *node,
				   uint32_t job_id, const char *step)
{
	char *name = sres_step_record_name(node, job_id, step);
	int rc = 0;

	if (sres_ledger_has(SRES_RECORD_STEP, name)) {
		if (sres_ledger_held(SRES_RECORD_STEP, name))
			rc = -1;
		else
			_supersede(host, name);
	}
	free(name);
	return rc;
}
