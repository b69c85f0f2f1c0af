/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing down what a step has been given, and where that is less. */

#ifndef SRES_PLAN_DECISION_H
#define SRES_PLAN_DECISION_H

#include "src/resctrl/model/request.h"
#include "src/resctrl/plan/layout.h"

/* Takes out of a claim's limits what this node cannot do at all. */
extern void sres_drop_unsupported(const sres_hardware_t *hardware,
				  const sres_settings_t *settings,
				  sres_claim_t *claim);

/* Adds a reason to a claim for each ceiling that is lower than it asked. */
extern void sres_check_ceilings(sres_layout_t *layout, const sres_job_t *job,
				sres_claim_t *claim);

/* Fills in the decision for a step that is to run under this claim. */
extern void sres_decision_fill(sres_layout_t *layout, const sres_job_t *job,
			       const sres_claim_t *claim,
			       sres_decision_t *decision);

#endif
