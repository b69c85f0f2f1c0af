/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's hold on cpufreq policies, and their return to what they were. */

#ifndef SRES_FREQUENCY_FREQUENCY_H
#define SRES_FREQUENCY_FREQUENCY_H

#include "src/resctrl/frequency/record.h"
#include "src/resctrl/model/notice.h"

/* One record for each policy that is held, named by its lowest CPU. */
#define SRES_RECORD_CPUFREQ "cpufreq"

/* One for each step that holds any, so that a sweep need not read those. */
#define SRES_RECORD_CPUFREQ_STEP "cpufreq-steps"

/* What became of a request on one policy. */
typedef struct {
	sres_cpufreq_settings_t wanted;
	sres_frequency_gaps_t gaps;
	sres_cpufreq_settings_t given; /* as read back; no governor if unread */
	uint32_t other_job; /* that decides instead, or 0 */
	uint32_t displaced_job; /* whose settings these replace, or 0 */
	char *refusal; /* by the kernel, or NULL */
} sres_frequency_outcome_t;

/* The caller sets the first four members, and zeroes the rest. */
typedef struct {
	char *step; /* the name of its record, which must be in the ledger */
	uint32_t job_id;
	sres_bitset_t cpus;
	sres_cpu_freq_t spec;

	sres_cpufreq_policies_t policies;
	sres_frequency_outcome_t *outcomes; /* one for each policy */
	bool undo_pending; /* of a killed step that had the same name */
} sres_frequency_t;

/*
 * The next three need the ledger's lock. Slurm sets the frequency between the
 * first two, and resets it before the third.
 */

/* Records the policies of the CPUs, which may have none, with this holder. */
extern int sres_frequency_hold(sres_frequency_t *frequency, sres_error_t *err);

/* Mends what is not as it should be, and reads back what is in force. */
extern void sres_frequency_settle(sres_frequency_t *frequency);

/* Hands each policy to its next holder, or puts its original settings back. */
extern void sres_frequency_release(sres_frequency_t *frequency,
				   sres_notices_t *log);

/*
 * Does the same for holders whose steps have left the ledger. It takes the
 * lock, and touches cpufreq, only if there are some.
 */
extern void sres_frequency_sweep(sres_notices_t *log);

/* For a caller that has the lock. It looks at every policy's record. */
extern void sres_frequency_sweep_locked(sres_notices_t *log);

extern void sres_frequency_free(sres_frequency_t *frequency);

#endif
