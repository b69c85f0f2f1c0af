/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The disturbances that slurmd has found, kept until their steps end. */

#ifndef SRES_LEDGER_DISTURBANCES_H
#define SRES_LEDGER_DISTURBANCES_H

#include "src/resctrl/ledger/records.h"
#include "src/resctrl/model/disturbance.h"

/*
 * Notes and logs a disturbance, unless the step has one of that kind already.
 * moved_to is its group, and may be NULL.
 */
extern void sres_disturbance_note(const char *root, const char *step,
				  sres_result_t result,
				  const sres_names_t *groups,
				  const char *moved_to, sres_notices_t *log);

/* Adds those of a step. */
extern void sres_disturbances_read(const char *root, const char *step,
				   sres_disturbances_t *disturbances);

extern void sres_disturbances_remove_ended(const char *root);

#endif
