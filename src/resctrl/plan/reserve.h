/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the private ways of a claim. */

#ifndef SRES_PLAN_RESERVE_H
#define SRES_PLAN_RESERVE_H

#include "src/resctrl/plan/layout.h"

/*
 * Reserves what it can of an amount in each L3 domain of the claim's CPUs,
 * and adds a reason for what fell short. The layout is stale afterwards.
 */
extern void sres_reserve(sres_layout_t *layout, const sres_job_t *job,
			 sres_claim_t *claim, sres_amount_t amount);

#endif
