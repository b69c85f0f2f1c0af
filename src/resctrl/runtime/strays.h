/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moving steps back into groups that were removed under them. */

#ifndef SRES_RUNTIME_STRAYS_H
#define SRES_RUNTIME_STRAYS_H

#include "src/resctrl/runtime/trace.h"

/*
 * Makes the monitoring groups that the steps have lost, and moves back their
 * threads that have fallen to the root group. A thread that somebody has put in
 * another control group stays there. The host must be settled.
 */
extern void sres_strays_gather(sres_host_t *host, const sres_traces_t *traces);

#endif
