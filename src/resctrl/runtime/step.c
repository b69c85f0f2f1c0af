/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a step on a node: prepare, begin, attach its tasks, end. */

#include "src/resctrl/runtime/step.h"

#include <errno.h>
#include <stdio.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/group_setup.h"
#include "src/resctrl/runtime/step_internal.h"

static void _forget_what_was_read(sres_step_t *step)
{
	sres_fields_free(sres_published_records.fields, &step->node);
	sres_fields_free(sres_admission_records.fields, &step->admission);
	sres_close(&step->admission_fd);
}

extern void sres_step_prepare(sres_step_t *step, const char *root,
			      const char *node, uint32_t job_id,
			      const char *name)
{
	if (step->root) {
		_forget_what_was_read(step);
		step->resumed = (step->record_fd >= 0);
	} else {
		step->root = root;
		step->id = (sres_step_id_t) { sres_strdup(node), job_id,
					      sres_strdup(name) };
		step->name = sres_step_name(&step->id);
		step->job_name = sres_job_name(node, job_id);
		step->record_fd = -1;
	}
	sres_ledger_read(root, &sres_published_records, node, &step->node,
			 NULL);
	step->published = step->node.settings.node;
	step->admission_fd =
		sres_ledger_open(root, &sres_admission_records, step->job_name,
				 &step->admission, NULL);
}

extern char *sres_step_job_option(const sres_step_t *step, const char *from_env)
{
	const char *admitted = step->admission.job_option;
	sres_step_record_t record = { 0 };
	char *name, *option;

	if ((step->admission_fd >= 0) &&
	    (!from_env || sres_equal(from_env, admitted)))
		return sres_strdup(admitted);

	name = sres_format("%s." SRES_STEP_EXTERN, step->job_name);
	sres_ledger_read(step->root, &sres_step_records, name, &record, NULL);
	option = sres_strdup(record.job_option ? record.job_option : from_env);
	sres_fields_free(sres_step_records.fields, &record);
	free(name);
	return option;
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

extern void sres_step_begin(sres_step_t *step, sres_request_t *request,
			    sres_notices_t *log)
{
	const sres_grant_t *grant = &step->grant;
	bool joined;

	request->settings = &step->node.settings;
	request->job_id = step->id.job;
	request->step = step->id.step;
	if (!(joined = sres_join(step, request, SRES_CAUSE_NONE, log)))
		sres_admit(step, request, log);
	sres_close(&step->admission_fd);
	if (step->monitor)
		_take_counters(step, request);

	if (grant->may_start)
		sres_debug(log, "step %s %s: class %s, group %s, %s",
			   step->name,
			   joined ? "joins its job" : "has been planned",
			   grant->class ? grant->class : "none",
			   sres_group_label(grant->control),
			   grant->monitored ? "measured" : "not measured");
	else
		sres_debug(log, "step %s is refused", step->name);
}

extern void sres_step_record_refused(sres_step_t *step,
				     const sres_request_t *request,
				     sres_notices_t *log)
{
	if ((step->record_fd < 0) &&
	    !sres_ledger_has(step->root, &sres_step_records, step->name))
		sres_step_write_record(step, request, log);
}

extern void sres_step_read_limits(sres_step_t *step, const sres_bitset_t *cpus)
{
	sres_grant_t *grant = &step->grant;
	char *text;

	if (!grant->values)
		return;

	/* Limits that are not enforced are not in the kernel. */
	for (size_t slot = 0; slot < step->node.hardware.slots; slot++)
		if (!grant->enforced && (grant->values[slot] != SRES_UNSET))
			return;

	text = sres_file_read(NULL, "%s" SRES_MOUNT_POINT "/%s/schemata",
			      step->root, grant->control);
	if (text)
		sres_grant_set_values(grant, &step->node.hardware, text, cpus);
	free(text);
}

extern void sres_step_read_moves(const sres_step_t *step, sres_moves_t *moves)
{
	const sres_claim_t *claim;
	sres_bitset_t below = { 0 }; /* domains where a lower claim has ways */
	sres_job_t job = { 0 };

	if (!step->grant.control || !*step->grant.control)
		return;
	sres_ledger_read(step->root, &sres_job_records, step->job_name, &job,
			 NULL);
	for (claim = sres_job_claim_of_step(&job, step->id.step); claim;
	     claim = (claim->parent < 0) ? NULL :
					   &job.claims.at[claim->parent]) {
		sres_vec_for_each (move, &claim->moves)
			if (!sres_bitset_has(&below, move->to.domain))
				*sres_vec_push(moves) = *move;
		sres_vec_for_each (reservation, &claim->reserved)
			sres_bitset_add(&below, reservation->domain);
	}
	sres_bitset_free(&below);
	sres_fields_free(sres_job_fields, &job);
}

static int _move(const char *control, const char *monitor, pid_t pid,
		 bool all_threads, sres_error_t *err)
{
	char thread[16];

	if (all_threads)
		return sres_fs_move_process(control, monitor, pid, err);
	snprintf(thread, sizeof(thread), "%d", (int) pid);
	return sres_fs_move_thread(monitor ? monitor : control, thread, err);
}

extern int sres_step_attach(const sres_step_t *step, pid_t pid,
			    bool all_threads, sres_notices_t *log,
			    sres_error_t *err)
{
	const char *name = step->grant.control;
	char *control = sres_group_path(step->root, name ? name : "", NULL);
	sres_error_t reason;
	int rc = 0;

	/* Also to the root: slurmd, or sshd, may be in somebody's group. */
	if (name && step->node.hardware.slots &&
	    _move(control, NULL, pid, all_threads, &reason)) {
		if (*name)
			rc = sres_fail(err, reason.code, "%s", reason.text);
		else
			sres_notice(log, SRES_NOTICE_WARNING, "%s",
				    reason.text);
	} else if (step->monitor &&
		   _move(control, step->monitor, pid, all_threads, &reason)) {
		sres_notice(log, SRES_NOTICE_WARNING, "%s", reason.text);
	}

	/* Without a claim or a thread, its group may now be another job's. */
	if (!rc && !all_threads && name &&
	    sres_starts_with(name, SRES_TEMPORARY_PREFIX) &&
	    !sres_ledger_unchanged(step->record_fd))
		rc = sres_fail(err, ENOENT,
			       "%s" SRES_LEDGER_DIR " has been removed",
			       step->root);
	free(control);
	return rc;
}

extern void sres_step_end(sres_step_t *step, sres_notices_t *log)
{
	if (!step->root)
		return;
	if (step->record_fd >= 0)
		sres_leave(step, log);
	_forget_what_was_read(step);
	sres_fields_free(sres_step_id_fields, &step->id);
	free(step->name);
	free(step->job_name);
	sres_grant_free(&step->grant);
	free(step->monitor);
	*step = (sres_step_t) { 0 };
}
