/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's cpufreq policies, as slurmd publishes them for its steps. */

#ifndef SRES_FREQUENCY_POLICIES_H
#define SRES_FREQUENCY_POLICIES_H

#include "src/resctrl/node/cpu_frequency.h"

/* Writes the record, unless it is current. */
extern void sres_cpufreq_publish(const char *root);

/* As sres_cpufreq_find(), but from the record if that is current. */
extern void sres_cpufreq_find_published(const char *root,
					const sres_bitset_t *cpus,
					sres_cpufreq_policies_t *policies);

#endif
