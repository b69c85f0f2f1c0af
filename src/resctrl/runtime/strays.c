/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moving steps back into groups that were removed under them. */

#include "src/resctrl/runtime/strays.h"

#include <errno.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_fs.h"

/* A later pass finds only what a stray has started since the one before. */
#define MOST_PASSES 20

/* A step whose threads belong in a group other than the root. */
typedef struct {
	const sres_trace_t *trace;
	char *monitor; /* or NULL */
	bool remade; /* the monitoring group is new, and so has nobody */
	bool strayed; /* a thread had left the group */
} flock_t;

static bool _remake_monitor(sres_host_t *host, const flock_t *flock)
{
	sres_error_t err;

	if (!sres_fs_create(flock->trace->control, flock->monitor, &err))
		return true;
	sres_notice(host->log, SRES_NOTICE_WARNING,
		    "step %s is no longer measured: %s", flock->trace->name,
		    err.text);
	return false;
}

/* Gives false if there is nothing to do for the step. */
static bool _prepare(sres_host_t *host, const sres_trace_t *trace,
		     flock_t *flock)
{
	bool lost = trace->held && trace->granted_monitor && !trace->monitored;
	const sres_group_t *group;

	if (trace->dead || trace->idle || trace->superseded ||
	    !(group = sres_groups_find(&host->state.groups, trace->control)))
		return false;
	/* A new group that could not be written may have others' ways. */
	if (group->refused && *group->name)
		return false;
	if (!trace->cgroup) {
		if (lost)
			sres_notice(
				host->log, SRES_NOTICE_ERROR,
				"step %s has lost its group, and without proctrack/cgroup its processes cannot be found",
				trace->name);
		return false;
	}
	*flock = (flock_t) { .trace = trace };
	if (trace->monitored || lost)
		flock->monitor = sres_monitor_name(trace->node, trace->job_id,
						   trace->step);
	if (lost && !(flock->remade = _remake_monitor(host, flock)))
		sres_replace(&flock->monitor, NULL);
	if (flock->remade || *trace->control)
		return true;
	free(flock->monitor);
	return false;
}

/* Such a task was about to be attached anyway, so to move it is no news. */
static bool _is_launching(const char *thread)
{
	char *name = sres_file_read(NULL, "/proc/%s/comm", thread);
	bool launching = sres_equal(name, "slurmstepd");

	free(name);
	return launching;
}

static bool _move(sres_host_t *host, flock_t *flock, const char *thread)
{
	const char *control = flock->trace->control;
	sres_error_t err;

	flock->strayed = flock->strayed || !_is_launching(thread);
	if (!sres_fs_command(control, NULL, "tasks", thread, &err) &&
	    (!flock->monitor ||
	     !sres_fs_command(control, flock->monitor, "tasks", thread, &err)))
		return true;
	if (err.code == ESRCH)
		return true; /* It may have left a child behind. */
	sres_host_complain(host, &err);
	return false;
}

/* One pass, which gives the number of threads that it moved. */
static int _gather(sres_host_t *host, flock_t *flock, const sres_names_t *root)
{
	sres_names_t threads = { 0 }, parent = { 0 }, measured = { 0 };
	const char *control = flock->trace->control;
	int moved = 0;

	sres_trace_threads(flock->trace, &threads);
	if (flock->remade) {
		sres_fs_list_threads(control, NULL, &parent, NULL);
		sres_fs_list_threads(control, flock->monitor, &measured, NULL);
	}
	sres_vec_for_each (thread, &threads)
		if (!sres_fs_has_thread(&measured, *thread) &&
		    (sres_fs_has_thread(root, *thread) ||
		     sres_fs_has_thread(&parent, *thread)))
			moved += _move(host, flock, *thread);
	sres_names_free(&threads);
	sres_names_free(&parent);
	sres_names_free(&measured);
	return moved;
}

extern void sres_strays_gather(sres_host_t *host, const sres_traces_t *traces)
{
	SRES_VEC(flock_t) flocks = { 0 };
	int moved = 1;
	flock_t found;

	if (!host->hardware.slots && !host->hardware.num_rmids)
		return;
	sres_vec_for_each (trace, traces)
		if (_prepare(host, trace, &found))
			*sres_vec_push(&flocks) = found;

	for (int pass = 0; flocks.count && moved && (pass < MOST_PASSES);
	     pass++) {
		sres_names_t root = { 0 };

		moved = 0;
		sres_fs_list_threads("", NULL, &root, NULL);
		sres_vec_for_each (flock, &flocks)
			moved += _gather(host, flock, &root);
		sres_names_free(&root);
	}

	sres_vec_for_each (flock, &flocks) {
		if (flock->remade || flock->strayed)
			sres_notice(host->log, SRES_NOTICE_WARNING,
				    "moved step %s back into its group%s",
				    flock->trace->name,
				    flock->remade ? ", which had been removed" :
						    "");
		free(flock->monitor);
	}
	sres_vec_free(&flocks);
}
