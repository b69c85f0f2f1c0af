/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The administrator's switch for all limits, and removing all that we made. */

#ifndef SRES_RUNTIME_EMERGENCY_H
#define SRES_RUNTIME_EMERGENCY_H

#include "src/resctrl/model/notice.h"

/*
 * Lifts every limit on this host, or brings them back. It outlasts a reboot.
 * Limits are lifted even if another process keeps the host's lock.
 */
extern int sres_emergency_switch(const char *root, bool disabled,
				 sres_notices_t *log);

/*
 * Removes our groups, the ledger and the switch, and puts back the root group
 * and CPU frequencies. Running steps lose their limits, and the log says so.
 */
extern int sres_emergency_reset(const char *root, sres_notices_t *log);

#endif
