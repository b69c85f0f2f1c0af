/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's cpufreq policies: what they offer, and their settings. */

#ifndef SRES_CPUFREQ_SYSFS_H
#define SRES_CPUFREQ_SYSFS_H

#include "src/resctrl/config/clocks.h"
#include "src/resctrl/util/bitset.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/fields.h"

#define SRES_CPUFREQ_WORD_SIZE 32

/* The kernel's own value for a maximum that nobody has set. */
#define SRES_CPUFREQ_NO_MAX INT32_MAX

/* Frequencies are in kHz. */
typedef struct {
	char governor[SRES_CPUFREQ_WORD_SIZE];
	uint32_t min;
	uint32_t max;
	uint32_t speed; /* under the userspace governor; otherwise 0 */
	char preference[SRES_CPUFREQ_WORD_SIZE]; /* the EPP; may be empty */
} sres_cpufreq_settings_t;

typedef struct {
	int id; /* its lowest CPU */
	sres_bitset_t cpus;
	sres_bitset_t clock_cpus; /* its CPUs, and others on the same clock */
	char *driver;
	sres_names_t governors;
	sres_clocks_t table; /* available frequencies; may be empty */
	uint32_t hardware_min;
	uint32_t hardware_max;
} sres_cpufreq_policy_t;

typedef SRES_VEC(sres_cpufreq_policy_t) sres_cpufreq_policies_t;

extern const sres_field_t sres_cpufreq_settings_fields[];
extern const sres_field_t sres_cpufreq_policy_fields[];

/* Adds each policy that controls one of the CPUs. A CPU may have none. */
extern void sres_cpufreq_find(const sres_bitset_t *cpus,
			      sres_cpufreq_policies_t *policies);
extern void sres_cpufreq_policies_free(sres_cpufreq_policies_t *policies);

/* Returns text that changes with the driver, governors, turbo or CPUs. */
extern char *sres_cpufreq_stamp(void);

/* Adds the CPUs without a tick, at which the kernel would measure them. */
extern void sres_cpufreq_read_tickless(sres_bitset_t *cpus);

/* What the kernel has measured of a CPU with a tick just now, or 0. */
extern uint32_t sres_cpufreq_current(int cpu);

#define SRES_CPUFREQ_FILES 5

/*
 * The sysfs files with one policy's settings. Each is opened at its first use
 * and kept open, since a step visits every policy four times. The caller sets
 * root and id, and zeroes the rest.
 */
typedef struct {
	int id;
	bool tried[SRES_CPUFREQ_FILES];
	int fds[SRES_CPUFREQ_FILES];
} sres_cpufreq_files_t;

extern void sres_cpufreq_close(sres_cpufreq_files_t *files);

/* Reads the governor and the effective limits, which a cap may have lowered. */
extern int sres_cpufreq_get(sres_cpufreq_files_t *files,
			    sres_cpufreq_settings_t *settings,
			    sres_error_t *err);

/* The same, with the speed and the preference too. */
extern int sres_cpufreq_get_all(sres_cpufreq_files_t *files,
				sres_cpufreq_settings_t *settings,
				sres_error_t *err);

/*
 * Writes every setting, even after an error, and reports the first error. The
 * settings are in effect when it returns. An empty preference is not written.
 */
extern int sres_cpufreq_set(sres_cpufreq_files_t *files,
			    const sres_cpufreq_settings_t *settings,
			    sres_error_t *err);

/* Makes the kernel apply newly written limits now, not in the background. */
extern void sres_cpufreq_flush(sres_cpufreq_files_t *files);

/*
 * Turns the effective settings into those to restore later. A limit that comes
 * from outside, such as a thermal cap or tuned's floor, is replaced by the
 * hardware's, since restoring it would make it permanent. To detect one, this
 * widens the limits for a moment, so save the settings to the ledger first.
 */
extern void sres_cpufreq_remove_caps(sres_cpufreq_files_t *files,
				     const sres_cpufreq_policy_t *policy,
				     sres_cpufreq_settings_t *settings);

/* Whether governor and limits are the same. */
extern bool sres_cpufreq_alike(const sres_cpufreq_settings_t *a,
			       const sres_cpufreq_settings_t *b);

/* Returns "800000-2400000 kHz under powersave". The caller frees it. */
extern char *sres_cpufreq_describe(const sres_cpufreq_settings_t *settings);

#endif
