/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts that admitting, joining and leaving share. */

#include "src/resctrl/runtime/step_internal.h"

#include <errno.h>
#include <time.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/live_steps.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/node/cgroup.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/group_setup.h"

/* The extern step has no way to tell the user anything. */
static bool _job_was_told(const sres_step_t *step)
{
	sres_names_t others = { 0 };
	bool told = false;

	sres_job_steps(step->root, NULL, step->job_name, step->id.step,
		       &others);
	sres_vec_for_each (other, &others)
		told |= !sres_equal(*other, SRES_STEP_EXTERN);
	sres_names_free(&others);
	return told;
}

/* While a job with a whole cache is suspended, others can reserve there. */
static void _find_reserved_by_others(const sres_step_t *step,
				     const sres_request_t *request,
				     sres_bitset_t *domains)
{
	sres_live_steps_t steps = { 0 };
	sres_bitset_t whole = { 0 };

	if (sres_request_asks_fair_private(request))
		sres_request_whole_domains(request, &step->node.hardware,
					   &whole);
	if (!sres_bitset_empty(&whole) &&
	    sres_ledger_has(step->root, &sres_saved_root_records,
			    SRES_SAVED_ROOT))
		sres_live_steps_read(step->root, &steps, NULL);
	sres_live_steps_reserved_by_others(&steps, &step->node.hardware,
					   step->id.job, &request->step_cpus,
					   domains);
	sres_live_steps_free(&steps);
	sres_bitset_free(&whole);
}

extern void sres_step_set_grant(sres_step_t *step,
				const sres_request_t *request,
				const sres_decision_t *decision,
				const sres_groups_t *groups, bool disabled)
{
	sres_node_status_t now = {
		.hardware = &step->node.hardware,
		.disabled = disabled,
		.groups = groups,
		.job_was_told = decision->reasons.count && _job_was_told(step),
	};

	_find_reserved_by_others(step, request, &now.reserved_by_others);
	sres_grant_make(&step->grant, decision, request, &now);
	sres_bitset_free(&now.reserved_by_others);
}

extern int sres_step_write_record(sres_step_t *step,
				  const sres_request_t *request,
				  sres_notices_t *log)
{
	sres_step_record_t record = {
		.id = step->id,
		.uid = request->uid,
		.start = time(NULL),
		.cpus = request->step_cpus,
		.confined = request->confined,
		.reserved_domains = step->grant.reserved_domains,
		.whole_domains = step->grant.whole_domains,
		.fair_private = sres_request_asks_fair_private(request),
		.cgroup = sres_cgroup_of_step(step->root, step->id.step),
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
	rc = sres_ledger_write(step->root, &sres_step_records, step->name,
			       &record, &step->record_fd, &err);
	free(record.cgroup);
	free(record.job_asked);
	free(record.step_asked);
	free(record.would_get);
	return rc ? sres_notice_error(log, &err) : 0;
}

extern void sres_step_remove_record(sres_step_t *step)
{
	if (step->record_fd >= 0)
		sres_ledger_remove(step->root, &sres_step_records, step->name);
	sres_close(&step->record_fd);
}

extern int sres_step_make_monitor(sres_step_t *step, bool locked,
				  sres_notices_t *log, sres_error_t *err)
{
	const sres_hardware_t *hardware = &step->node.hardware;
	char *path =
		sres_monitor_path(step->root, step->grant.control, step->name);

	if (locked ? sres_group_create(step->root, hardware, path, log, err) :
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
				   sres_cause_t cause, sres_notices_t *log)
{
	if (step->monitor)
		sres_fs_remove(step->monitor, NULL);
	sres_replace(&step->monitor, NULL);
	sres_grant_unmeasured(&step->grant, request, cause);
	if (step->record_fd >= 0)
		sres_step_write_record(step, request, log);
}

extern void sres_step_write_admission(const sres_step_t *step,
				      const sres_request_t *request,
				      const sres_decision_t *decision,
				      sres_notices_t *log)
{
	sres_admission_t admission = {
		.decision = *decision,
		.config_hash = request->settings->config_hash,
		.hardware_stamp = step->node.hardware.stamp,
		.cpus = request->job_cpus,
		.job_option = (char *) request->job_option,
		.class_chosen = request->class_chosen,
		.qos = (char *) request->qos,
		.oversubscribed = request->oversubscribed,
	};
	sres_error_t err;

	if (sres_ledger_write(step->root, &sres_admission_records,
			      step->job_name, &admission, NULL, &err))
		sres_notice(log, SRES_NOTICE_WARNING, "%s", err.text);
	else
		sres_debug(log, "job %s is admitted, and its steps can join it",
			   step->job_name);
}
