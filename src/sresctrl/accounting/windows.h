/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a long period of accounting, one short window at a time. */

#ifndef SRES_SRESCTRL_ACCOUNTING_WINDOWS_H
#define SRES_SRESCTRL_ACCOUNTING_WINDOWS_H

#include <time.h>

#include "src/sresctrl/accounting/sacct.h"

/*
 * Visits once each run of a job that ended in a period, with all its steps,
 * whenever those ended. It shows progress.
 */
extern int sres_sacct_ended(time_t since, time_t until, sres_acct_visit_t visit,
			    void *context, sres_error_t *err);

#endif
