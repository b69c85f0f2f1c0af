/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's hold on cpufreq policies, and their return to what they were. */

#ifndef SRES_FREQUENCY_FREQUENCY_H
#define SRES_FREQUENCY_FREQUENCY_H

#include "src/resctrl/frequency/record.h"
#include "src/resctrl/model/notice.h"
#include "src/resctrl/model/step_id.h"

/* What became of a request on one policy. */
typedef struct {
	sres_cpufreq_files_t files;
	sres_cpufreq_settings_t wanted;
	sres_frequency_mismatch_t mismatch;
	sres_cpufreq_settings_t target; /* what the deciding holder wants */
	sres_cpufreq_settings_t given; /* as read back; no governor if unread */
	uint32_t other_job; /* that decides instead, or 0 */
	uint32_t displaced_job; /* whose settings these replace, or 0 */
	char *refusal; /* by the kernel, or NULL */
} sres_frequency_outcome_t;

/* The caller sets the members in the first part, and zeroes the rest. */
typedef struct {
	const char *root;
	bool flush_first; /* the settings may have been written just now */
	char *step; /* the name of its record, which must be in the ledger */
	uint32_t job_id;
	sres_bitset_t cpus;
	sres_cpu_freq_t spec;

	sres_cpufreq_policies_t policies;
	sres_frequency_outcome_t *outcomes; /* one for each policy */
	bool undo_pending; /* of a killed step that had the same name */
	int lock;
} sres_frequency_t;

/* An empty record for each step that holds a policy, for the sweep to list. */
extern const sres_record_kind_t sres_frequency_holder_records;

/* Finds those of the CPUs that another job of the step's node has set. */
extern void sres_frequency_held_by_others(const char *root,
					  const sres_step_id_t *own,
					  const sres_bitset_t *cpus,
					  sres_bitset_t *held);

extern int sres_frequency_lock(sres_frequency_t *frequency, sres_error_t *err);
extern void sres_frequency_unlock(sres_frequency_t *frequency);

/*
 * The next four need the lock. Slurm sets the frequency before _apply() and
 * again before _repair(), and resets it before _release().
 */

/* Records the policies of the CPUs, which may have none, with this holder. */
extern int sres_frequency_hold(sres_frequency_t *frequency, sres_error_t *err);

/* Under the same lock: writes the targets, and reads back what is in force. */
extern void sres_frequency_apply(sres_frequency_t *frequency);

/* Later: does that again for the policies that have changed since. */
extern void sres_frequency_repair(sres_frequency_t *frequency);

/* Hands each policy to its next holder, or puts its original settings back. */
extern void sres_frequency_release(sres_frequency_t *frequency,
				   sres_notices_t *log);

/*
 * Does the same for holders whose steps have left the ledger. Unless
 * every_record is set, it takes the lock only if there are some.
 */
extern void sres_frequency_sweep(const char *root, bool every_record,
				 sres_notices_t *log);

extern void sres_frequency_free(sres_frequency_t *frequency);

#endif
