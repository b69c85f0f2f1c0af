/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of a host, as the ledger and the kernel tell of them. */

#include "src/resctrl/runtime/trace.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/cgroup.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/records.h"

extern void sres_traces_free(sres_traces_t *traces)
{
	sres_vec_for_each (trace, traces) {
		free(trace->name);
		free(trace->node);
		free(trace->step);
		free(trace->control);
		free(trace->cgroup);
	}
	sres_vec_free(traces);
}

static void _read_record(sres_trace_t *trace, sres_notices_t *log)
{
	sres_error_t err;
	json_object *record =
		sres_ledger_read(SRES_RECORD_STEP, trace->name, &err);

	if (!record && (err.code != ENOENT))
		sres_notice(log, SRES_NOTICE_ERROR,
			    "%s; the step keeps its limits", err.text);
	sres_replace(&trace->control,
		     sres_json_get_string(record, "control", NULL));
	sres_replace(&trace->cgroup,
		     sres_json_get_string(record, "cgroup", NULL));
	trace->idle = sres_json_get_bool(record, "idle", NULL);
	trace->superseded = sres_json_get_bool(record, "superseded", NULL);
	trace->granted_monitor = sres_json_get_bool(record, "monitored", NULL);
	trace->held = sres_ledger_held(SRES_RECORD_STEP, trace->name);
	json_object_put(record);
}

extern sres_trace_t *sres_traces_add(sres_traces_t *traces, const char *name,
				     sres_notices_t *log)
{
	sres_trace_t trace = { 0 }, *added = NULL;
	char *monitor;

	sres_vec_for_each (known, traces)
		if (sres_equal(known->name, name))
			return known;
	monitor = sres_format(SRES_MONITOR_PREFIX "%s", name);
	if (sres_monitor_name_parse(monitor, &trace.node, &trace.job_id,
				    &trace.step)) {
		trace.name = sres_strdup(name);
		_read_record(&trace, log);
		added = sres_vec_push(traces);
		*added = trace;
	}
	free(monitor);
	return added;
}

static void _trace_job(sres_traces_t *traces, const sres_job_t *job)
{
	sres_names_t steps = { 0 };

	sres_job_steps(job, &steps);
	sres_vec_for_each (step, &steps) {
		char *name = sres_step_record_name(job->node, job->id, *step);
		sres_trace_t *trace = sres_traces_add(traces, name, NULL);

		sres_vec_for_each (claim, &job->claims)
			if (trace && sres_claim_has_step(claim, *step))
				sres_replace(&trace->control, claim->control);
		free(name);
	}
	sres_names_free(&steps);
}

static void _trace_monitors(sres_traces_t *traces, const char *control)
{
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors("", control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors) {
		sres_trace_t *trace = NULL;

		if (sres_starts_with(*monitor, SRES_MONITOR_PREFIX))
			trace = sres_traces_add(
				traces, *monitor + strlen(SRES_MONITOR_PREFIX),
				NULL);
		if (trace) {
			sres_replace(&trace->control, control);
			trace->monitored = true;
		}
	}
	sres_names_free(&monitors);
}

extern void sres_traces_find(const sres_host_t *host, sres_traces_t *traces)
{
	sres_names_t records = { 0 };

	sres_traces_free(traces);
	sres_ledger_list(SRES_RECORD_STEP, &records, NULL);
	sres_vec_for_each (name, &records)
		sres_traces_add(traces, *name, host->log);
	sres_names_free(&records);
	sres_vec_for_each (job, &host->state.jobs)
		_trace_job(traces, job);
	sres_vec_for_each (group, &host->state.groups)
		_trace_monitors(traces, group->name);
}

/* Root's sleep, which Slurm keeps in the extern step and may leave for ever. */
static bool _is_placeholder(const char *thread)
{
	char *status = sres_file_read(NULL, "/proc/%s/status", thread);
	bool found = status && sres_starts_with(status, "Name:\tsleep\n") &&
		     strstr(status, "\nUid:\t0\t");

	free(status);
	return found;
}

extern void sres_trace_threads(const sres_trace_t *trace, sres_names_t *threads)
{
	bool is_extern = sres_starts_with(trace->step, SRES_STEP_EXTERN);
	sres_names_t all = { 0 };

	if (trace->cgroup && !trace->idle)
		sres_cgroup_threads(trace->cgroup, &all);
	sres_vec_for_each (thread, &all)
		if (!is_extern || !_is_placeholder(*thread))
			sres_names_add(threads, *thread);
	sres_names_free(&all);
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

extern bool sres_trace_populated(const sres_trace_t *trace)
{
	sres_names_t threads = { 0 };
	char *monitor;
	bool found;

	sres_trace_threads(trace, &threads);
	found = threads.count;
	sres_names_free(&threads);
	if (found || trace->idle)
		return found;
	/* With neither, any such thread may be its own. */
	if (!trace->monitored)
		return !trace->cgroup && trace->control && *trace->control &&
		       (_unmonitored_threads(trace->control) > 0);
	monitor = sres_monitor_name(trace->node, trace->job_id, trace->step);
	found = sres_fs_count_threads(trace->control, monitor);
	free(monitor);
	return found;
}
