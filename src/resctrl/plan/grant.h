/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saying what a step has been given, and where that is less than it asked. */

#ifndef SRES_PLAN_GRANT_H
#define SRES_PLAN_GRANT_H

#include "src/resctrl/model/request.h"
#include "src/resctrl/plan/layout.h"

/* Takes out of the limits what this node cannot do at all, and says so. */
extern void sres_grant_screen(const sres_hardware_t *hardware,
			      const sres_policy_t *policy,
			      sres_limits_t *limits, sres_notices_t *notices);

/* Notes in a claim where its ceilings are lower than it asked for. */
extern void sres_grant_compare(sres_layout_t *layout, const sres_job_t *job,
			       sres_claim_t *claim);

/* Fills in the grant of a step that is to run under this claim. */
extern void sres_grant_fill(sres_layout_t *layout, const sres_job_t *job,
			    const sres_claim_t *claim,
			    const sres_request_t *request, sres_grant_t *grant);

#endif
