/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The median and the range of repeated measurements. */

#ifndef SRES_SRESCTRL_COMMON_SAMPLES_H
#define SRES_SRESCTRL_COMMON_SAMPLES_H

#include <stddef.h>

typedef struct {
	double least;
	double median;
	double most;
} sres_sample_summary_t;

/* Negative samples are unknown, and left out. Without others, all are -1. */
extern sres_sample_summary_t sres_summarize(const double *samples,
					    size_t count);

/* The least sample that so many percent of them do not exceed. It sorts them.
 */
extern double sres_percentile(double *samples, size_t count, size_t percent);

#endif
