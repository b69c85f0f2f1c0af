/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one path of every change: lock, read ledger and kernel, plan, apply. */

#ifndef SRES_RUNTIME_HOST_H
#define SRES_RUNTIME_HOST_H

#include "src/resctrl/base/json.h"
#include "src/resctrl/plan/plan.h"

/* While this file exists, every limit is lifted. It outlasts a reboot. */
#define SRES_STATE_DIR "/var/lib/slurm-resctrl"
#define SRES_DISABLED_FILE SRES_STATE_DIR "/disabled"

typedef struct {
	sres_hardware_t hardware;
	sres_state_t state;
	sres_notices_t *log;

	/* Job and node records that cannot be understood, by name. */
	sres_names_t opaque_jobs;
	sres_names_t opaque_nodes;

	/* What has been refused since the host was opened. */
	sres_names_t refused;
	sres_names_t created;
	bool no_control_groups;
	bool no_monitors;
	bool no_records;

	/*
	 * The record of the only job that will change. With it the next load
	 * goes by the digests; those after a refusal do not.
	 */
	const char *hurried_job;
	char *borrowed; /* by the jobs that came from the digest */

	int lock; /* -1 if it could not be had: then nothing is changed */
	int kernel_lock;
} sres_host_t;

/* Changes host->state, which has just been read. */
typedef void (*sres_change_t)(sres_host_t *host, void *context);

/* Takes the locks. What goes wrong from here on is added to the log. */
extern void sres_host_open(sres_host_t *host, sres_notices_t *log);
extern void sres_host_close(sres_host_t *host);

/* Reads the hardware, the groups and the ledger anew. */
extern int sres_host_load(sres_host_t *host);

/*
 * Plans for the state and applies that. It stops at the first refusal and
 * remembers it, so that to load and plan again gives another plan.
 */
extern int sres_host_apply(sres_host_t *host);

/* Loads, changes and applies until nothing is refused. change may be NULL. */
extern int sres_host_settle(sres_host_t *host, sres_change_t change,
			    void *context);

/* How often it can be worth planning again. */
extern int sres_host_attempts(const sres_host_t *host);

/* Writes a job's record as the state has it, or removes it if it has none. */
extern int sres_host_save_job(sres_host_t *host, const char *node,
			      uint32_t job_id);

/* Puts a node's policy in the place of its former one, in state and ledger. */
extern int sres_host_set_policy(sres_host_t *host, const sres_policy_t *policy);

/* Adds an error to the log, and gives -1. */
extern int sres_host_complain(sres_host_t *host, const sres_error_t *err);

#endif
