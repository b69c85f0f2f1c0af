/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmstepd: what follows when the node keeps a step from starting. */

#include "src/plugins/task/resctrl/fault.h"

#include <errno.h>

#include "src/plugins/task/resctrl/controller.h"
#include "src/plugins/task/resctrl/messages.h"

static bool _drain(const sres_context_t *context, sres_cause_t cause)
{
	char *reason = sres_format("%s; %s", sres_cause_text(cause),
				   sres_cause_remedy(cause));
	sres_error_t err;
	int rc = sres_controller_drain(conf->node_name, reason,
				       context->slurm->batch, &err);

	if (rc)
		error(SRES_LOG_PREFIX "%s", err.text);
	free(reason);
	return !rc;
}

static bool _requeue(const sres_context_t *context)
{
	const stepd_step_rec_t *slurm = context->slurm;
	bool is_component = slurm->het_job_id && (slurm->het_job_id != NO_VAL);
	uint32_t job_id =
		is_component ? slurm->het_job_id : slurm->step_id.job_id;
	sres_error_t err;

	if (!sres_controller_requeue(job_id, &err)) {
		info(SRES_LOG_PREFIX "requeued job %u for a fault of this node",
		     job_id);
		return true;
	}
	if (err.code != EPERM)
		error(SRES_LOG_PREFIX "%s", err.text);
	return false;
}

/*
 * On its other nodes, a batch job begins with its first srun. After that it has
 * work to lose, so only the step fails.
 */
static bool _starts_job_here(const sres_context_t *context)
{
	const sres_step_t *step = &context->step;
	char *batch = sres_format("%s.batch", step->job_name);
	bool starts =
		context->slurm->batch ||
		(!context->slurm->step_id.step_id && step->grant.drain_for &&
		 !context->request.class_for_step &&
		 !sres_ledger_has("", &sres_step_records, batch));

	free(batch);
	return starts;
}

extern void sres_fault_handle(sres_context_t *context)
{
	sres_cause_t drain_for = context->step.grant.drain_for;

	if (context->request.idle ||
	    (!context->node_at_fault && !context->step.grant.node_at_fault))
		return;

	/* The drain comes first, so that the job does not return here. */
	if (drain_for && _drain(context, drain_for))
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"this node is drained until an administrator has mended it");
	if (_starts_job_here(context) && _requeue(context))
		sres_notice(&context->notices, SRES_NOTICE_WARNING,
			    SRES_REQUEUED_TEXT);
}

extern bool sres_fault_handle_unattached(const sres_context_t *context,
					 int code)
{
	const sres_class_t *class = context->request.class;

	/* The task has been killed. */
	if (code == ESRCH)
		return false;

	/* Otherwise its group has just gone, and the next step finds out why.
	 */
	if (((code == EROFS) || (code == EACCES)) && class &&
	    sres_class_has_ceiling(class) && context->step.grant.enforced &&
	    sres_settings_need_ceilings(context->request.settings))
		_drain(context, SRES_CAUSE_READ_ONLY);
	return context->slurm->batch && _requeue(context);
}
