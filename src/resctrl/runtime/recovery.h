/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting things right after steps that died, and changes from outside. */

#ifndef SRES_RUNTIME_RECOVERY_H
#define SRES_RUNTIME_RECOVERY_H

#include "src/resctrl/runtime/host.h"

/*
 * Ends the dead steps of every node on this host, brings the kernel in line
 * with the ledger, and moves strays back. A step is dead when its slurmstepd is
 * gone and its last process too. It fails if another try is called for.
 *
 * A policy, which may be NULL, takes the place of its node's in the ledger. On
 * a bare host that needs insist, so that slurmd does not undo a reset.
 */
extern int sres_recover(const sres_policy_t *policy, bool insist,
			sres_notices_t *log);

/* Whether the ledger has this very policy. It takes no lock. */
extern bool sres_recovery_published(const sres_policy_t *policy);

/*
 * Makes way for a step whose name an earlier one had, as in a requeued job. It
 * fails if that one's slurmstepd is alive.
 */
extern int sres_recovery_supersede(sres_host_t *host, const char *node,
				   uint32_t job_id, const char *step);

#endif
