/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's cpufreq policies: what they offer, and their settings. */

#ifndef SRES_NODE_CPU_FREQUENCY_H
#define SRES_NODE_CPU_FREQUENCY_H

#include "src/resctrl/base/bitset.h"
#include "src/resctrl/base/fields.h"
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

extern const sres_field_t sres_cpufreq_settings_fields[];
extern const sres_field_t sres_cpufreq_policy_fields[];

/* Adds each policy that serves one of the CPUs. A CPU may have none. */
extern void sres_cpufreq_find(const char *root, const sres_bitset_t *cpus,
			      sres_cpufreq_policies_t *policies);
extern void sres_cpufreq_policies_free(sres_cpufreq_policies_t *policies);

/* Text that changes with the driver, its governors, or the online CPUs. */
extern char *sres_cpufreq_stamp(const char *root);

#define SRES_CPUFREQ_FILES 5

/*
 * The files with one policy's settings. Each is opened at its first use and
 * then kept open, since a step goes over every policy four times. Set the first
 * two members, and zero the rest.
 */
typedef struct {
	const char *root;
	int id;
	bool tried[SRES_CPUFREQ_FILES];
	int fds[SRES_CPUFREQ_FILES];
} sres_cpufreq_files_t;

extern void sres_cpufreq_close(sres_cpufreq_files_t *files);

/* Reads the governor, and the limits in effect within any cap. */
extern int sres_cpufreq_get(sres_cpufreq_files_t *files,
			    sres_cpufreq_settings_t *settings,
			    sres_error_t *err);

/* The same, with the speed and the preference too. */
extern int sres_cpufreq_get_all(sres_cpufreq_files_t *files,
				sres_cpufreq_settings_t *settings,
				sres_error_t *err);

/*
 * Writes all that it can, and reports the first refusal. The settings are in
 * effect when it returns. An empty preference is left as it is.
 */
extern int sres_cpufreq_set(sres_cpufreq_files_t *files,
			    const sres_cpufreq_settings_t *settings,
			    sres_error_t *err);

/* Makes limits that somebody has just written take effect now. */
extern void sres_cpufreq_flush(sres_cpufreq_files_t *files);

/*
 * Turns the settings in effect into those to write back later. A limit that
 * comes from a thermal or firmware cap is replaced by the hardware's, since
 * writing it back would make the cap permanent. To find out, this lifts narrow
 * limits for a moment, so record the settings first.
 */
extern void sres_cpufreq_remove_caps(sres_cpufreq_files_t *files,
				     const sres_cpufreq_policy_t *policy,
				     sres_cpufreq_settings_t *settings);

/* Whether governor and limits are the same. */
extern bool sres_cpufreq_alike(const sres_cpufreq_settings_t *a,
			       const sres_cpufreq_settings_t *b);

/* "800000-2400000 kHz under powersave". The caller frees it. */
extern char *sres_cpufreq_describe(const sres_cpufreq_settings_t *settings);

#endif
