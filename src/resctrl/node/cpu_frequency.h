/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's cpufreq policies: what they offer, and their settings. */

#ifndef SRES_NODE_CPU_FREQUENCY_H
#define SRES_NODE_CPU_FREQUENCY_H

#include "src/resctrl/base/bitset.h"
#include "src/resctrl/base/text.h"
#include "src/resctrl/model/clocks.h"

#define SRES_CPUFREQ_WORD_SIZE 32

/* Frequencies are in kHz. */
typedef struct {
	char governor[SRES_CPUFREQ_WORD_SIZE];
	uint32_t min;
	uint32_t max;
	uint32_t speed; /* under the userspace governor; otherwise 0 */
	char preference[SRES_CPUFREQ_WORD_SIZE]; /* for energy; may be empty */
} sres_cpufreq_settings_t;

typedef struct {
	int id; /* its lowest CPU */
	sres_bitset_t cpus;
	sres_bitset_t clock_cpus; /* those that share its clock, its own too */
	char *driver;
	sres_names_t governors;
	sres_clocks_t table; /* empty if the driver has none */
	uint32_t hardware_min;
	uint32_t hardware_max;
} sres_cpufreq_policy_t;

typedef SRES_VEC(sres_cpufreq_policy_t) sres_cpufreq_policies_t;

/* Adds each policy that serves one of the CPUs. A CPU may have none. */
extern void sres_cpufreq_find(const char *root, const sres_bitset_t *cpus,
			      sres_cpufreq_policies_t *policies);
extern void sres_cpufreq_policies_free(sres_cpufreq_policies_t *policies);

/* The limits are those in effect, within any thermal or firmware cap. */
extern int sres_cpufreq_get(const char *root, int id,
			    sres_cpufreq_settings_t *settings,
			    sres_error_t *err);

/*
 * Writes all that it can, and reports the first refusal. The settings are in
 * effect when it returns. An empty preference is left as it is.
 */
extern int sres_cpufreq_set(const char *root, int id,
			    const sres_cpufreq_settings_t *settings,
			    sres_error_t *err);

/* Makes limits that somebody has just written take effect now. */
extern void sres_cpufreq_flush(const char *root, int id);

/*
 * Turns the settings in effect into those to write back later. A limit that
 * comes from a cap, and not from sysfs, is replaced by the hardware's, since
 * writing it back would make the cap permanent. This lifts the limits for a
 * moment, so record the settings first.
 */
extern void sres_cpufreq_see_through_caps(const char *root,
					  const sres_cpufreq_policy_t *policy,
					  sres_cpufreq_settings_t *settings);

/* Whether governor and limits are the same. */
extern bool sres_cpufreq_alike(const sres_cpufreq_settings_t *a,
			       const sres_cpufreq_settings_t *b);

/* "800000-2400000 kHz under powersave". The caller frees it. */
extern char *sres_cpufreq_describe(const sres_cpufreq_settings_t *settings);

#endif
