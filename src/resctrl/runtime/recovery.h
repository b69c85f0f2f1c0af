/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting things right after steps that died, and after changes from outside.
 */

#ifndef SRES_RUNTIME_RECOVERY_H
#define SRES_RUNTIME_RECOVERY_H

#include "src/resctrl/runtime/host.h"

/*
 * Ends the dead steps of every node on this host, and brings the kernel in line
 * with the ledger. A step is dead when its slurmstepd is gone and its last
 * process too. With a policy, that replaces its node's former one.
 */
extern int sres_recover(const sres_policy_t *policy, sres_notices_t *log);

/*
 * Whether there may be work for sres_recover(). It is cheap and takes no lock.
 * *seen starts as NULL, keeps what it has seen, and is the caller's to free.
 */
extern bool sres_recovery_due(char **seen);

/*
 * Ends what is left of an earlier step of this name, as of a requeued job. It
 * fails if that step's slurmstepd is alive.
 */
extern int sres_recovery_supersede(sres_host_t *host, const char *node,
				   uint32_t job_id, const char *step);

#endif
