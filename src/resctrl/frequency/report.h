/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a step is told of its CPU frequency, and what its record says. */

#ifndef SRES_FREQUENCY_REPORT_H
#define SRES_FREQUENCY_REPORT_H

#include "src/resctrl/frequency/frequency.h"

/*
 * Adds a notice for each way in which an applied request was not met, with the
 * CPUs that it concerns. None has a higher level than that. The subject is like
 * "--cpu-freq=low".
 */
extern void sres_frequency_explain(const sres_frequency_t *frequency,
				   const sres_bitset_t *job_cpus,
				   const char *subject,
				   sres_notice_level_t level,
				   sres_notices_t *notices);

/* Adds a notice, for the record, for what is no longer as it was given. */
extern void sres_frequency_recheck(const sres_frequency_t *frequency,
				   sres_notices_t *notices);

/* An array of what was given, with one entry for all CPUs that are alike. */
extern json_object *sres_frequency_given(const sres_frequency_t *frequency);

#endif
