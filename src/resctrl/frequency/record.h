/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cpufreq policy in the ledger: its original settings and its holders. */

#ifndef SRES_FREQUENCY_RECORD_H
#define SRES_FREQUENCY_RECORD_H

#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/cpu_frequency.h"
#include "src/resctrl/policy/frequency_spec.h"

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

#endif
