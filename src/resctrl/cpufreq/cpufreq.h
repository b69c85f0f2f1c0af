/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's CPU frequency: holding it, putting it back, and reporting it. */

#ifndef SRES_CPUFREQ_CPUFREQ_H
#define SRES_CPUFREQ_CPUFREQ_H

#include "src/resctrl/config/clocks.h"
#include "src/resctrl/cpufreq/sysfs.h"
#include "src/resctrl/plan/claim.h"
#include "src/resctrl/state/ledger.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/json.h"

/* The host's cpufreq policies, as slurmd publishes them for its steps. */

/* Writes the record, unless it is current. */
extern void sres_cpufreq_publish(void);

/* A cpufreq policy in the ledger: its original settings and its holders. */

typedef struct {
	char *step; /* the name of its record: <node>.<job>.<step> */
	uint32_t job_id;
	sres_bitset_t cpus; /* the step's, within the policy */
	sres_cpufreq_settings_t wanted;
} sres_frequency_holder_t;

typedef struct {
	sres_cpufreq_settings_t original; /* to write back */
	uint32_t lowest; /* its limits, without any from outside sysfs */
	uint32_t highest;
	SRES_VEC(sres_frequency_holder_t) holders; /* the last one decides */
	bool restore_failed; /* and that has been logged */
} sres_frequency_record_t;

/* Why the settings that a request leads to are not what it says. */
typedef struct {
	bool no_governor;
	bool out_of_range;
	uint32_t lowest; /* the range */
	uint32_t highest;
} sres_frequency_mismatch_t;

/*
 * The settings that a request means for a policy. They are Slurm's choice where
 * Slurm succeeds, and what the request leaves out is as it originally was.
 */
extern sres_cpufreq_settings_t
sres_frequency_resolve(const sres_frequency_record_t *record,
		       const sres_cpufreq_policy_t *policy,
		       const sres_cpu_freq_t *spec,
		       sres_frequency_mismatch_t *mismatch);

/*
 * Adds a copy of a holder. The newest holder decides, so that a step's request
 * outranks its batch script's and that of a suspended job. But a job does not
 * take a policy from one that runs on other CPUs of it.
 */
extern void sres_frequency_add_holder(sres_frequency_record_t *record,
				      const sres_frequency_holder_t *holder);

/* Whether the step was a holder. */
extern bool sres_frequency_remove_holder(sres_frequency_record_t *record,
					 const char *step);

/* The holder that decides, or NULL. */
extern const sres_frequency_holder_t *
sres_frequency_deciding_holder(const sres_frequency_record_t *record);

/* Named by the lowest CPU of the policy. */
extern const sres_record_kind_t sres_frequency_records;

extern void sres_frequency_record_free(sres_frequency_record_t *record);

/* A step's hold on cpufreq policies, and their return to what they were. */

/* What became of a request on one policy. */
typedef struct {
	sres_cpufreq_files_t files;
	sres_frequency_record_t unheld; /* its record, without the holders */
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
extern void sres_frequency_held_by_others(const sres_step_id_t *own,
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
extern void sres_frequency_release(sres_frequency_t *frequency);

/*
 * Does the same for holders whose steps have left the ledger. Unless
 * every_record is set, it takes the lock only if there are some.
 */
extern void sres_frequency_sweep(bool every_record);

extern void sres_frequency_free(sres_frequency_t *frequency);

/* Messages about the CPU frequency that a step got, and its usage record. */

/*
 * Adds a notice for each way in which an applied request was not met, with the
 * CPUs that it concerns. No notice is more severe than level. The subject is
 * like "--cpu-freq=low".
 */
extern void sres_frequency_explain(const sres_frequency_t *frequency,
				   const sres_bitset_t *job_cpus,
				   const char *subject,
				   sres_notice_level_t level,
				   sres_notices_t *notices);

/* Adds an informational notice for settings that changed during the step. */
extern void sres_frequency_recheck(const sres_frequency_t *frequency,
				   sres_notices_t *notices);

/* The CPU frequency of a step, as its usage record has it. */

/* The settings that some of its CPUs were given. */
typedef struct {
	sres_bitset_t cpus;
	char *driver;
	char *governor;
	uint32_t min_khz;
	uint32_t max_khz;
} sres_frequency_given_t;

/* The frequencies at which its CPUs were seen to run. */
typedef struct {
	uint32_t min_khz;
	uint32_t mean_khz;
	uint32_t max_khz;
	uint64_t samples; /* one for each CPU and moment */
	uint64_t sum_khz; /* not in the record */
} sres_frequency_seen_t;

typedef struct {
	char *asked;
	char *asked_by;
	SRES_VEC(sres_frequency_given_t) given;
	sres_frequency_seen_t *seen; /* NULL without a sample */
} sres_frequency_use_t;

extern const sres_field_t sres_frequency_use_fields[];

/* Adds the settings that were given; CPUs with equal ones share an entry. */
extern void sres_frequency_list_given(const sres_frequency_t *frequency,
				      sres_frequency_use_t *use);

/* Reads each CPU's frequency once more. seen starts as all zeros. */
extern void sres_frequency_sample(const sres_bitset_t *cpus,
				  sres_frequency_seen_t *seen);

#endif
