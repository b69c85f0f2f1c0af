/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The median and the range of repeated measurements. */

#include "src/sresctrl/common/samples.h"

#include "src/resctrl/base/memory.h"

static int _ascending(const void *a, const void *b)
{
	double x = *(const double *) a, y = *(const double *) b;

	return (x > y) - (x < y);
}

extern sres_sample_summary_t sres_summarize(const double *samples, size_t count)
{
	double *known = sres_alloc(count, sizeof(*known));
	sres_sample_summary_t summary = { -1, -1, -1 };
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (samples[i] >= 0)
			known[kept++] = samples[i];
	if (kept) {
		qsort(known, kept, sizeof(*known), _ascending);
		summary.least = known[0];
		summary.median = (known[(kept - 1) / 2] + known[kept / 2]) / 2;
		summary.most = known[kept - 1];
	}
	free(known);
	return summary;
}

extern double sres_percentile(double *samples, size_t count, size_t percent)
{
	qsort(samples, count, sizeof(*samples), _ascending);
	return samples[((count * percent) - 1) / 100];
}
