/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cleaning up after killed steps, and undoing changes from outside. */

#ifndef SRES_STATE_RECOVERY_H
#define SRES_STATE_RECOVERY_H

#include "src/resctrl/state/host.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/util/error.h"

/* Whether the host has none of our records and groups, as after a reset. */
extern bool sres_recovery_host_is_unused(void);

/*
 * Whether there may be work for sres_recover(). This takes no lock. *seen
 * starts as NULL, keeps what the last call saw, and is the caller's to free.
 */
extern bool sres_recovery_is_due(const sres_live_steps_t *steps, char **seen);

/* Whether the ledger has these settings. This takes no lock. */
extern bool sres_recovery_has_settings(const sres_settings_t *settings);

/*
 * Removes the dead steps of every node on this host, makes the kernel match the
 * ledger, and moves threads back into their groups. A step is dead when its
 * slurmstepd is gone and its last process too. Returns -1 on failure, and 1 if
 * a group still has threads; after either it should be tried again.
 *
 * The settings replace their node's in the ledger if they differ. On an unused
 * host that happens only if they are new, so that slurmd does not undo a reset.
 */
extern int sres_recover(const sres_settings_t *settings, bool are_new);

/*
 * Unless it is NULL, recovery calls this for a step whose slurmstepd was
 * killed, while the step still has its monitoring group.
 */
extern void (*sres_on_killed_step)(const sres_hardware_t *hardware,
				   const sres_live_step_t *step);

/*
 * Makes a step's name free if a killed step has it, as in a requeued job. It
 * fails if that step's slurmstepd is alive, or the host is not locked.
 */
extern int sres_recovery_free_name(sres_host_t *host, const char *name);

/* In interference.c */

/*
 * Makes the monitoring groups that the steps have lost, and moves back their
 * threads that are in the root group. A thread that somebody has put in another
 * control group stays there. A step whose CPUs are offline goes to a group that
 * limits it on the others. The kernel must match the host's state.
 */
extern void sres_move_back(sres_host_t *host, sres_live_steps_t *steps);

/*
 * Notes a disturbance for each of the node's steps that another program or job
 * interferes with. This takes no lock, and changes no group.
 */
extern void sres_find_interference(const sres_settings_t *settings,
				   const sres_hardware_t *hardware,
				   const sres_live_steps_t *steps);

#endif
