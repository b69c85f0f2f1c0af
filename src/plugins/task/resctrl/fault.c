/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmstepd: what follows when the node keeps a step from starting. */

#include "src/plugins/task/resctrl/fault.h"

#include <errno.h>

#include "src/plugins/task/resctrl/controller.h"
#include "src/plugins/task/resctrl/messages.h"

static void _drain(sres_context_t *context, bool retry)
{
	const sres_grant_t *grant = &context->step.grant;
	char *reason = sres_format("%s; %s", sres_cause_text(grant->drain_for),
				   sres_cause_remedy(grant->drain_for));
	sres_error_t err;

	if (sres_controller_drain(conf->node_name, reason, retry, &err))
		error(SRES_LOG_PREFIX "%s", err.text);
	else
		sres_notice(
			&context->notices, SRES_NOTICE_WARNING,
			"this node is drained until an administrator has mended it");
	free(reason);
}

extern bool sres_fault_requeue(const sres_context_t *context)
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
 * On its other nodes, a batch job begins with an srun. One that has run here
 * already keeps its work, and only loses this step.
 */
static bool _starts_job_here(const sres_context_t *context)
{
	const sres_step_t *step = &context->step;

	if (context->slurm->batch)
		return true;
	return step->grant.drain_for && !sres_context_is_extern(context) &&
	       !context->request.class_for_step &&
	       !sres_ledger_has("", &sres_job_records, step->job_name);
}

extern void sres_fault_handle(sres_context_t *context)
{
	bool requeue;

	if (context->request.idle ||
	    (!context->node_at_fault && !context->step.grant.node_at_fault))
		return;

	/* The drain comes first, so that the job does not return here. */
	requeue = _starts_job_here(context);
	if (context->step.grant.drain_for)
		_drain(context, context->slurm->batch);
	if (requeue && sres_fault_requeue(context))
		sres_notice(&context->notices, SRES_NOTICE_WARNING,
			    SRES_REQUEUED_TEXT);
}
