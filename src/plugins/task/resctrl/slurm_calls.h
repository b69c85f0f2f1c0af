/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What both daemons need of Slurm: its log, its cores, and requests. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_SLURM_CALLS_H
#define SRES_PLUGINS_TASK_RESCTRL_SLURM_CALLS_H

#include <stdbool.h>
#include <stdint.h>

#include "src/resctrl/util/bitset.h"
#include "src/resctrl/util/error.h"

/* Lines for slurmd's log, and for the user's stderr. */

#define SRES_LOG_PREFIX "task/resctrl: "

/*
 * Moves the lines of sres_log() to Slurm's log. While a step runs, Slurm shows
 * its user the errors too.
 */
extern void sres_log_write(void);

/*
 * The lines that a user is to read, or NULL if there are none. The caller frees
 * them.
 */
extern char *sres_user_lines(const sres_notices_t *notices, bool strict);

/* Slurm's cores, as the kernel numbers their CPUs. */

/* Adds the CPUs of the cores in a list. Returns whether there are any. */
extern bool sres_read_cores(char *cores, sres_bitset_t *cpus);

/* Adds the CPUs that Slurm can give to jobs on this node. */
extern void sres_schedulable_cpus(sres_bitset_t *cpus);

/* Requests from slurmd. */

/*
 * Waits, for MessageTimeout at most, until this slurmstepd has answered those
 * that its other threads are serving now.
 */
extern void sres_await_slurmds_requests(void);

/* Requests to slurmctld. */

/*
 * With retry, a request that gets no answer is repeated for five minutes, which
 * outlasts a restart of slurmctld or its backup's takeover.
 */

typedef struct {
	char *qos; /* "" if it has none; the caller frees it */
	bool oversubscribed;
} sres_job_facts_t;

extern int sres_controller_describe_job(uint32_t job_id, bool retry,
					sres_job_facts_t *facts,
					sres_error_t *err);

/* Always with retry. The code is EPERM if the job cannot be requeued. */
extern int sres_controller_requeue(uint32_t job_id, sres_error_t *err);

/*
 * The reason gets the prefix "resctrl: ". A node that is drained already keeps
 * the reason that it has.
 */
extern int sres_controller_drain(const char *node, const char *reason,
				 bool retry, sres_error_t *err);

#endif
