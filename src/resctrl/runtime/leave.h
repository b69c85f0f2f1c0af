/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Taking a step out of its job, and ending the job after its last step. */

#ifndef SRES_RUNTIME_LEAVE_H
#define SRES_RUNTIME_LEAVE_H

#include "src/resctrl/runtime/step.h"

/* What it cannot do, recovery does later. */
extern void sres_leave(sres_step_t *step, sres_notices_t *log);

#endif
