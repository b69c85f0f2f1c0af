/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of a host's steps, from their records and monitoring groups. */

#ifndef SRES_LEDGER_LIVE_STEPS_H
#define SRES_LEDGER_LIVE_STEPS_H

#include "src/resctrl/ledger/records.h"

typedef struct {
	char *name; /* <node>.<job>.<step> */
	/* Without a readable record, just its id and control group are set. */
	sres_step_record_t record;
	bool recorded; /* it has a record, readable or not */
	bool readable;
	bool stepd_alive; /* its record is locked */
	char *monitor; /* the directory of its monitoring group, or NULL */
} sres_live_step_t;

typedef SRES_VEC(sres_live_step_t) sres_live_steps_t;

/*
 * Fills an empty table, sorted by job, step and node. This takes no lock, so
 * steps may join and leave meanwhile. log, which may be NULL, gets the records
 * that cannot be read.
 */
extern void sres_live_steps_read(const char *root, sres_live_steps_t *steps,
				 sres_notices_t *log);
extern void sres_live_steps_free(sres_live_steps_t *steps);

extern bool sres_live_steps_have_job(const sres_live_steps_t *steps,
				     const char *job_name);

/* Adds the L3 ids where other jobs have private ways near these CPUs. */
extern void sres_live_steps_reserved_by_others(const sres_live_steps_t *steps,
					       const sres_hardware_t *hardware,
					       uint32_t job,
					       const sres_bitset_t *cpus,
					       sres_bitset_t *domains);

/* Adds the threads in a step's cgroup, if it has one. */
extern void sres_live_step_threads(const sres_live_step_t *step,
				   sres_names_t *threads);

extern bool sres_live_step_has_processes(const char *root,
					 const sres_live_step_t *step);

/* The threads of a control group that are in none of its monitoring groups. */
extern int sres_unmonitored_threads(const char *root, const char *control);

/*
 * Adds the <step> part for each of a job's steps, apart from one, which may be
 * NULL. records are the names of all step records, or NULL to list them now.
 */
extern void sres_job_steps(const char *root, const sres_names_t *records,
			   const char *job_name, const char *except,
			   sres_names_t *steps);

#endif
