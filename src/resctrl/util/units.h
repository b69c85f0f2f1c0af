/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Quantities: their units, their medians, and how they are shown. */

#ifndef SRES_UTIL_UNITS_H
#define SRES_UTIL_UNITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Quantities with their units, and how they are written. */

/* 100%, in the hundredths that SRES_UNIT_PERCENT counts. */
#define SRES_PERCENT_WHOLE 10000

typedef enum {
	SRES_UNIT_NONE, /* not given */
	SRES_UNIT_FAIR,
	SRES_UNIT_PERCENT,
	SRES_UNIT_BYTES,
	SRES_UNIT_WAYS,
	SRES_UNIT_BYTES_PER_SECOND,
} sres_unit_t;

typedef struct {
	sres_unit_t unit;
	uint64_t value; /* below 2^50, so that products do not overflow */
} sres_amount_t;

/* A short text that is returned by value, so that nobody has to free it. */
typedef struct {
	char text[40];
} sres_word_t;

extern bool sres_amount_equal(sres_amount_t a, sres_amount_t b);

/* As resctrl.yaml spells it: fair, 12.5%, 12MiB, 4ways, 8GB/s, none. */
extern sres_word_t sres_amount_word(sres_amount_t amount);

/* Rounded, for people: 7.5MiB. */
extern sres_word_t sres_bytes_word(uint64_t bytes);

/* What sres_bytes_word() of them is read back as. */
extern uint64_t sres_bytes_as_shown(uint64_t bytes);

/* Exact, for a size that may be asked for: 5.625MiB. */
extern sres_word_t sres_size_word(uint64_t bytes);

/* Rounded, for people, in powers of ten: 12.5GB/s. */
extern sres_word_t sres_rate_word(uint64_t bytes_per_second);
extern sres_word_t sres_joules_word(uint64_t joules);

/* "1 way", "3 ways". */
extern sres_word_t sres_ways_word(int ways);

/* The value of any figure that could not be read. */
#define SRES_UNKNOWN UINT64_MAX

/* Adds a figure to a sum. The sum is unknown until a known figure is added. */
static inline void sres_figure_add(uint64_t *sum, uint64_t figure)
{
	if (figure != SRES_UNKNOWN)
		*sum = figure + ((*sum == SRES_UNKNOWN) ? 0 : *sum);
}

/* Raises a peak to the figure, if that is known and higher. */
static inline void sres_figure_raise(uint64_t *peak, uint64_t figure)
{
	if ((figure != SRES_UNKNOWN) &&
	    ((*peak == SRES_UNKNOWN) || (figure > *peak)))
		*peak = figure;
}

/* The median and the range of repeated measurements. */

typedef struct {
	double least;
	double median;
	double most;
} sres_sample_summary_t;

/* Negative samples are unknown, and left out. Without others, all are -1. */
extern sres_sample_summary_t sres_summarize(const double *samples,
					    size_t count);

/* Sorts the samples, and returns the one at that percentile. */
extern double sres_percentile(double *samples, size_t count, size_t percent);

/* Small charts in text, with block characters or in ASCII. */

/*
 * One character for each value, from 0 to the largest. UINT64_MAX is a space.
 * The caller frees the results.
 */
extern char *sres_chart_line(const uint64_t *values, size_t count, bool utf8);

/* A bar of so many characters, filled to a share between 0 and 1. */
extern char *sres_chart_bar(double share, int width, bool utf8);

#endif
