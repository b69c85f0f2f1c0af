/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changing claims and control groups: lock, read, plan, apply. */

#ifndef SRES_STATE_HOST_H
#define SRES_STATE_HOST_H

#include "src/resctrl/config/settings.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/plan/claim.h"
#include "src/resctrl/util/error.h"

/* While this file exists, every limit is lifted. It outlasts a reboot. */
#define SRES_STATE_DIR "/var/lib/slurm-resctrl"
#define SRES_DISABLED_FILE SRES_STATE_DIR "/disabled"

typedef struct {
	sres_hardware_t *hardware; /* the caller's; read again if out of date */
	int lock; /* if it is -1, nothing is changed unless forced is set */
	int kernel_lock;
	/* For disable: write to existing groups even without the lock. */
	bool forced;

	/* As last loaded */
	sres_state_t state;
	sres_names_t unreadable_jobs; /* the names of their records */
	sres_names_t unreadable_nodes;
	sres_names_t changed_jobs; /* by sres_host_sync_job() */

	/* Since the host was opened */
	sres_names_t refused; /* groups that the kernel would not change */
	sres_names_t created;
	bool mkdir_failed;
	bool ids_in_limbo;
	sres_cause_t ledger_error;
} sres_host_t;

/* Changes host->state, which has just been loaded. */
typedef void (*sres_change_t)(sres_host_t *host, void *context);

/* Takes the locks. What happens from here on is added to the log. */
extern void sres_host_open(sres_host_t *host, sres_hardware_t *hardware);
extern void sres_host_close(sres_host_t *host);

/*
 * Plans for the state and applies that. It stops at the first refusal and
 * remembers it, so that to load and plan again gives another plan.
 */
extern int sres_host_apply(sres_host_t *host);

/*
 * Loads, changes and applies until nothing is refused, and then saves the jobs
 * that were synced. change may be NULL.
 */
extern int sres_host_update(sres_host_t *host, sres_change_t change,
			    void *context);

/*
 * Moves reservations until there is no gap between them. The state must have
 * the ledger's claims, and is loaded again if anything moves.
 */
extern int sres_host_slide(sres_host_t *host);

/* The most plans that one change can need. */
extern int sres_host_attempts(const sres_host_t *host);

/*
 * Makes a job's claims follow its steps' records, as if one of them, which may
 * be NULL, had left. This may remove the job from the state. records is as for
 * sres_job_steps().
 */
extern void sres_host_sync_job(sres_host_t *host, sres_job_t *job,
			       const sres_names_t *records, const char *except);

/* Writes a job's record as the state has it, or removes it if that lacks it. */
extern int sres_host_save_job(sres_host_t *host, const char *name);

/* Replaces a node's settings, in the state and in the ledger. */
extern int sres_host_set_settings(sres_host_t *host,
				  const sres_settings_t *settings);

/* Reads the groups and the ledger into the state. */
extern int sres_host_load(sres_host_t *host);
extern void sres_host_unload(sres_host_t *host);

/* What some kernels need when we make a group, beyond mkdir. */

/*
 * The kernel keeps the monitoring id of a removed group "in limbo" until its
 * lines have left the cache, which on a quiet node may be never. Every new
 * group needs such an id.
 */
extern bool sres_ids_are_in_limbo(const sres_hardware_t *hardware,
				  const sres_error_t *mkdir_error);

/*
 * Makes a group. If ids are in limbo, it has the kernel free them all, which
 * takes about a second. That needs the host's lock.
 */
extern int sres_group_create(const sres_hardware_t *hardware, const char *path,
			     sres_error_t *err);

/* Puts back the kernel's threshold, if a kill has left it raised. */
extern void sres_limbo_restore(void);

/* Sets what a control group of ours counts. It can be repeated. */
extern void sres_control_set_up(const sres_hardware_t *hardware,
				const char *name, const char *path);

/* Gets a monitoring group its counters, as sres_counter_assign() does. */
extern int sres_monitor_set_up(const sres_hardware_t *hardware,
			       const char *path, const sres_bitset_t *cpus,
			       sres_error_t *err);

/*
 * Under mba_MBps the kernel opens a throttle by a tenth each second, and only
 * while its group exists. The next group with that id would inherit the rest.
 * So a group that has had a budget stays for that long, without one.
 */

/* Nine steps, and a margin for the two clocks involved. */
#define SRES_THROTTLE_OPENS_SECONDS 12

/* Before a write to the group. */
extern void sres_throttle_note_change(const sres_hardware_t *hardware,
				      const sres_groups_t *groups,
				      const char *name);

/* Sets may_be_throttled in each group. */
extern void sres_throttle_mark_groups(const sres_hardware_t *hardware,
				      sres_groups_t *groups);

/* Whether a mounted resctrl leaves room for a node's standing groups. */

/*
 * Fails, naming the remedy, if resctrl cannot be written, or other programs
 * leave too few ids. What jobs hold does not count, since they end. This is
 * cheap, and takes no lock.
 */
extern int sres_fitness_check(const sres_settings_t *settings,
			      const sres_hardware_t *hardware,
			      sres_error_t *err);

#endif
