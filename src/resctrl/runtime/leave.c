/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Taking a step out of its job, and ending the job after its last step. */

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/domain_totals.h"
#include "src/resctrl/ledger/live_steps.h"
#include "src/resctrl/runtime/host.h"
#include "src/resctrl/runtime/step_internal.h"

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
static int _release_claims(sres_step_t *step, sres_notices_t *log)
{
	sres_host_t host;
	int rc = -1;

	sres_host_open(&host, step->root, &step->node.hardware, log);
	if ((host.lock >= 0) &&
	    !sres_host_update(&host, _sync_without_step, step)) {
		rc = !sres_state_job(&host.state, step->id.node, step->id.job);
		sres_host_slide(&host);
	} else {
		sres_notice(
			log, SRES_NOTICE_WARNING,
			"leaving the claims of step %s to slurmd's recovery",
			step->name);
	}
	sres_host_close(&host);
	return rc;
}

static bool _job_has_steps(const sres_step_t *step)
{
	char *name = sres_format("%s." SRES_STEP_EXTERN, step->job_name);
	bool found = sres_ledger_has(step->root, &sres_step_records, name);
	sres_names_t others = { 0 };

	/* Where there is an extern step, nothing needs to be listed. */
	if (!found)
		sres_job_steps(step->root, NULL, step->job_name, NULL, &others);
	found |= (others.count > 0);
	sres_names_free(&others);
	free(name);
	return found;
}

extern void sres_leave(sres_step_t *step, sres_notices_t *log)
{
	sres_error_t err;
	int rc = 0;

	if (sres_domain_totals_leave(step->root, &step->node.hardware,
				     step->name, step->monitor, &err))
		sres_notice_error(log, &err);

	/* An unlocked record tells recovery that there is work. */
	if (step->planned && ((rc = _release_claims(step, log)) < 0)) {
		sres_close(&step->record_fd);
		return;
	}
	sres_step_remove_record(step);
	sres_debug(log, "step %s has left its job", step->name);

	/* If two last steps leave at once, at least one finds no other. */
	if (rc || _job_has_steps(step))
		return;
	if (sres_ledger_has(step->root, &sres_job_records, step->job_name))
		_release_claims(step, log);
	else
		sres_ledger_remove(step->root, &sres_admission_records,
				   step->job_name);
}
