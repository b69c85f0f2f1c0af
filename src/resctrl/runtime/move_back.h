/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moving steps' threads back into groups that were removed under them. */

#ifndef SRES_RUNTIME_MOVE_BACK_H
#define SRES_RUNTIME_MOVE_BACK_H

#include "src/resctrl/ledger/live_steps.h"
#include "src/resctrl/runtime/host.h"

/*
 * Makes the monitoring groups that the steps have lost, and moves back their
 * threads that are in the root group. A thread that somebody has put in another
 * control group stays there. The kernel must match the host's state.
 */
extern void sres_move_back(sres_host_t *host, sres_live_steps_t *steps);

#endif
