/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The answer of sresctrl job as one screen. */

#ifndef SRES_SRESCTRL_JOB_TEXT_H
#define SRES_SRESCTRL_JOB_TEXT_H

#include "src/sresctrl/accounting/job_use.h"

extern void sres_job_print(json_object *answer, sres_verdict_t verdict);

#endif
