/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a step on a node: prepare, begin, attach its tasks, end. */

#include "src/resctrl/state/step.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/util/file.h"

/* The parts that admitting, joining and leaving share. */

/* The extern step has no way to tell the user anything. */
static bool _job_was_told(const sres_step_t *step)
{
	sres_names_t others = { 0 };
	bool told = false;

	sres_job_steps(NULL, step->job_name, step->id.step, &others);
	sres_vec_for_each (other, &others)
		told |= !sres_equal(*other, SRES_STEP_EXTERN);
	sres_names_free(&others);
	return told;
}

/* While a job with a whole cache is suspended, others can reserve there. */
static void _find_reserved_by_others(const sres_step_t *step,
				     const sres_request_t *request,
				     sres_domain_ids_t *domains)
{
	sres_live_steps_t steps = { 0 };
	sres_domain_ids_t whole = { 0 };

	if (sres_request_asks_fair_private(request))
		sres_request_whole_domains(request, &step->node.hardware,
					   &whole);
	if (whole.count &&
	    sres_ledger_has(&sres_saved_root_records, SRES_SAVED_ROOT))
		sres_live_steps_read(&steps);
	sres_live_steps_reserved_by_others(&steps, &step->node.hardware,
					   step->id.job, &request->step_cpus,
					   domains);
	sres_live_steps_free(&steps);
	sres_vec_free(&whole);
}

extern void sres_step_finish_grant(sres_step_t *step,
				   const sres_request_t *request,
				   const sres_groups_t *groups, bool disabled)
{
	sres_node_status_t now = {
		.hardware = &step->node.hardware,
		.disabled = disabled,
		.groups = groups,
		.job_was_told =
			step->grant.messages.count && _job_was_told(step),
	};

	_find_reserved_by_others(step, request, &now.reserved_by_others);
	sres_grant_finish(&step->grant, request, &now);
	sres_vec_free(&now.reserved_by_others);
}

extern int sres_step_write_record(sres_step_t *step,
				  const sres_request_t *request)
{
	sres_step_record_t record = {
		.id = step->id,
		.uid = request->uid,
		.user = (char *) request->user,
		.logged = step->node.settings.usage_log &&
			  (step->node.settings.mode != SRES_MODE_OFF),
		.start = time(NULL),
		.cpus = request->step_cpus,
		.confined = request->confined,
		.reserved_domains = step->grant.reserved_domains,
		.whole_domains = step->grant.whole_domains,
		.fair_private = sres_request_asks_fair_private(request),
		.cgroup = sres_cgroup_of_step(step->id.step),
		.class = step->grant.class,
		.control = step->grant.may_start ? step->grant.control : NULL,
		.monitored = step->grant.monitored,
		.idle = request->idle,
		.job_option = (char *) request->job_option,
		.job_asked =
			sres_limits_format(sres_request_shown_for_job(request)),
		.step_asked = sres_limits_format(
			sres_request_shown_for_step(request)),
		.array_job = request->array_job,
		.array_task = request->array_task,
	};
	sres_error_t err;
	int rc;

	if ((step->node.settings.mode == SRES_MODE_OBSERVE) &&
	    step->grant.values) {
		record.would_get = sres_schemata_format(&step->node.hardware,
							step->grant.values);
		record.would_be_private = step->grant.private_slots;
	}
	rc = sres_ledger_write(&sres_step_records, step->name, &record,
			       &step->record_fd, &err);
	free(record.cgroup);
	free(record.job_asked);
	free(record.step_asked);
	free(record.would_get);
	return rc ? sres_log_error(&err) : 0;
}

extern void sres_step_remove_record(sres_step_t *step)
{
	if (step->record_fd >= 0)
		sres_ledger_remove(&sres_step_records, step->name);
	sres_close(&step->record_fd);
}

extern int sres_step_make_monitor(sres_step_t *step, bool locked,
				  sres_error_t *err)
{
	const sres_hardware_t *hardware = &step->node.hardware;
	char *path = sres_monitor_path(step->grant.control, step->name);

	if (locked ? sres_group_create(hardware, path, err) :
		     sres_fs_create(path, err)) {
		free(path);
		return -1;
	}
	step->monitor = path;
	return 0;
}

extern sres_cause_t sres_step_why_no_monitor(const sres_step_t *step,
					     const sres_error_t *err)
{
	if (sres_ids_are_in_limbo(&step->node.hardware, err))
		return SRES_CAUSE_IDS_IN_LIMBO;
	return (err->code == ENOSPC) ? SRES_CAUSE_NO_MONITOR :
				       SRES_CAUSE_SETUP_FAILED;
}

extern void sres_step_drop_monitor(sres_step_t *step,
				   const sres_request_t *request,
				   sres_cause_t cause)
{
	if (step->monitor)
		sres_fs_remove(step->monitor, NULL);
	sres_replace(&step->monitor, NULL);
	sres_grant_unmeasured(&step->grant, request, cause);
	if (step->record_fd >= 0)
		sres_step_write_record(step, request);
}

extern void sres_step_write_admission(const sres_step_t *step,
				      const sres_request_t *request)
{
	sres_admission_t admission = {
		.grant = step->grant,
		.config_hash = request->settings->config_hash,
		.hardware_stamp = step->node.hardware.stamp,
		.cpus = request->job_cpus,
		.job_option = (char *) request->job_option,
		.class_chosen = request->class_chosen,
		.qos = (char *) request->qos,
		.oversubscribed = request->oversubscribed,
	};
	sres_error_t err;

	if (sres_ledger_write(&sres_admission_records, step->job_name,
			      &admission, NULL, &err))
		sres_warning("%s", err.text);
	else
		sres_debug("job %s is admitted, and its steps can join it",
			   step->job_name);
}

/* Taking a step out of its job, and ending the job after its last step. */

static void _sync_without_step(sres_host_t *host, void *context)
{
	const sres_step_t *step = context;
	sres_job_t *job =
		sres_state_job(&host->state, step->id.node, step->id.job);

	if (job)
		sres_host_sync_job(host, job, NULL, step->id.step);
}

/*
 * Releases the claims that only this step kept. Returns 1 if the job has none
 * left, 0 if it has, and -1 on failure.
 */
static int _release_claims(sres_step_t *step)
{
	sres_host_t host;
	int rc = -1;

	sres_host_open(&host, &step->node.hardware);
	if ((host.lock >= 0) &&
	    !sres_host_update(&host, _sync_without_step, step)) {
		rc = !sres_state_job(&host.state, step->id.node, step->id.job);
		sres_host_slide(&host);
	} else {
		sres_warning(
			"leaving the claims of step %s to slurmd's recovery",
			step->name);
	}
	sres_host_close(&host);
	return rc;
}

static bool _job_has_steps(const sres_step_t *step)
{
	char *name = sres_format("%s." SRES_STEP_EXTERN, step->job_name);
	bool found = sres_ledger_has(&sres_step_records, name);
	sres_names_t others = { 0 };

	/* Where there is an extern step, nothing needs to be listed. */
	if (!found)
		sres_job_steps(NULL, step->job_name, NULL, &others);
	found |= (others.count > 0);
	sres_names_free(&others);
	free(name);
	return found;
}

/* Recovery must not take the step for one that was killed. */
static void _note_ended(sres_step_t *step)
{
	sres_step_record_t record = { 0 };

	if (sres_ledger_read(&sres_step_records, step->name, &record, NULL))
		return;
	record.ended = true;
	sres_ledger_write(&sres_step_records, step->name, &record,
			  &step->record_fd, NULL);
	sres_fields_free(sres_step_records.fields, &record);
}

/* What it cannot give back, recovery does later. */
static void _leave(sres_step_t *step)
{
	sres_error_t err;
	int rc = 0;

	if (step->monitor && sres_fs_remove(step->monitor, &err))
		sres_log_error(&err);

	/* An unlocked record tells recovery that there is work. */
	if (step->planned && ((rc = _release_claims(step)) < 0)) {
		_note_ended(step);
		sres_close(&step->record_fd);
		return;
	}
	sres_step_remove_record(step);
	sres_debug("step %s has left its job", step->name);

	/* If two last steps leave at once, at least one finds no other. */
	if (rc || _job_has_steps(step))
		return;
	if (sres_ledger_has(&sres_job_records, step->job_name))
		_release_claims(step);
	else
		sres_ledger_remove(&sres_admission_records, step->job_name);
}

static void _forget_what_was_read(sres_step_t *step)
{
	sres_fields_free(sres_published_records.fields, &step->node);
	sres_fields_free(sres_admission_records.fields, &step->admission);
	sres_close(&step->admission_fd);
}

extern void sres_step_prepare(sres_step_t *step, const char *node,
			      uint32_t job_id, const char *name)
{
	if (step->name) {
		_forget_what_was_read(step);
		step->resumed = (step->record_fd >= 0);
	} else {
		step->id = (sres_step_id_t) { sres_strdup(node), job_id,
					      sres_strdup(name) };
		step->name = sres_step_name(&step->id);
		step->job_name = sres_job_name(node, job_id);
		step->record_fd = -1;
	}
	sres_ledger_read(&sres_published_records, node, &step->node, NULL);
	step->published = step->node.settings.node;
	step->admission_fd =
		sres_ledger_open(&sres_admission_records, step->job_name,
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
	sres_ledger_read(&sres_step_records, name, &record, NULL);
	option = sres_strdup(record.job_option ? record.job_option : from_env);
	sres_fields_free(sres_step_records.fields, &record);
	free(name);
	return option;
}

extern void sres_step_record_refused(sres_step_t *step,
				     const sres_request_t *request)
{
	if ((step->record_fd < 0) &&
	    !sres_ledger_has(&sres_step_records, step->name))
		sres_step_write_record(step, request);
}

extern void sres_step_read_limits(sres_step_t *step, const sres_bitset_t *cpus)
{
	sres_grant_t *grant = &step->grant;
	char *text;

	if (!grant->values)
		return;

	/* Limits that are not enforced are not in the kernel. */
	for (size_t slot = 0; slot < step->node.hardware.slots.count; slot++)
		if (!grant->enforced && (grant->values[slot] != SRES_UNSET))
			return;

	text = sres_file_read(NULL, SRES_MOUNT_POINT "/%s/schemata",
			      grant->control);
	if (text)
		sres_grant_set_values(grant, &step->node.hardware, text, cpus);
	free(text);
}

extern void sres_step_read_moves(const sres_step_t *step, sres_moves_t *moves)
{
	const sres_claim_t *claim;
	/* The domains where a lower claim has ways */
	sres_domain_ids_t below = { 0 };
	sres_job_t job = { 0 };

	if (!step->grant.control || !*step->grant.control)
		return;
	sres_ledger_read(&sres_job_records, step->job_name, &job, NULL);
	for (claim = sres_job_claim_of_step(&job, step->id.step); claim;
	     claim = sres_job_parent_claim(&job, claim)) {
		sres_vec_for_each (move, &claim->moves)
			if (!sres_domain_ids_have(&below, move->to.domain))
				*sres_vec_push(moves) = *move;
		sres_vec_for_each (reservation, &claim->reserved)
			sres_domain_ids_add(&below, reservation->domain);
	}
	sres_vec_free(&below);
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
			    bool all_threads, sres_error_t *err)
{
	const char *name = step->grant.control;
	char *control = sres_group_path(name ? name : "", NULL);
	sres_error_t reason;
	int rc = 0;

	/* Also to the root: slurmd, or sshd, may be in somebody's group. */
	if (name && step->node.hardware.slots.count &&
	    _move(control, NULL, pid, all_threads, &reason)) {
		if (*name)
			rc = sres_fail(err, reason.code, "%s", reason.text);
		else
			sres_warning("%s", reason.text);
	} else if (step->monitor &&
		   _move(control, step->monitor, pid, all_threads, &reason)) {
		sres_warning("%s", reason.text);
	}

	/* Without a claim or a thread, its group may now be another job's. */
	if (!rc && !all_threads && name &&
	    sres_starts_with(name, SRES_TEMPORARY_PREFIX) &&
	    !sres_ledger_unchanged(step->record_fd))
		rc = sres_fail(err, ENOENT,
			       SRES_LEDGER_DIR " has been removed");
	free(control);
	return rc;
}

extern void sres_step_end(sres_step_t *step)
{
	if (!step->name)
		return;
	if (step->record_fd >= 0)
		_leave(step);
	_forget_what_was_read(step);
	sres_fields_free(sres_step_id_fields, &step->id);
	free(step->name);
	free(step->job_name);
	sres_grant_free(&step->grant);
	free(step->monitor);
	*step = (sres_step_t) { 0 };
}
