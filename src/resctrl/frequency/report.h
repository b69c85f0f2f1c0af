/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages about the CPU frequency that a step got, and its usage record. */

#ifndef SRES_FREQUENCY_REPORT_H
#define SRES_FREQUENCY_REPORT_H

#include "src/resctrl/frequency/frequency.h"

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

/* Returns a JSON array of the settings given; equal ones share an entry. */
extern json_object *sres_frequency_given(const sres_frequency_t *frequency);

#endif
