/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Quantities: their units, their medians, and how they are shown. */

#include "src/resctrl/util/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "src/resctrl/util/error.h"
#include "src/resctrl/util/text.h"

/* Quantities with their units, and how they are written. */

static sres_word_t SRES_PRINTF(1, 2) _format(const char *fmt, ...)
{
	sres_word_t word;
	va_list args;

	va_start(args, fmt);
	vsnprintf(word.text, sizeof(word.text), fmt, args);
	va_end(args);
	return word;
}

/* Avoids %f, which prints a decimal comma in some of the users' locales. */
static sres_word_t _format_hundredths(uint64_t value, const char *unit)
{
	uint64_t whole = value / 100;
	int rest = (int) (value % 100);

	if (!rest)
		return _format("%" PRIu64 "%s", whole, unit);
	if (!(rest % 10))
		return _format("%" PRIu64 ".%d%s", whole, rest / 10, unit);
	return _format("%" PRIu64 ".%02d%s", whole, rest, unit);
}

/* A value in hundredths of the largest unit that it fills. */
typedef struct {
	uint64_t hundredths;
	uint64_t scale;
	const char *unit;
} rounded_t;

static rounded_t _round(uint64_t value, uint64_t step, const char *const *units)
{
	uint64_t scale = 1, rest;

	while (units[1] && (value / scale >= step)) {
		scale *= step;
		units++;
	}
	rest = (((value % scale) * 100) + (scale / 2)) / scale;
	return (rounded_t) { ((value / scale) * 100) + rest, scale, *units };
}

static rounded_t _round_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B",   "KiB", "MiB", "GiB",
					     "TiB", "PiB", NULL };

	return _round(bytes, 1024, units);
}

extern uint64_t sres_bytes_as_shown(uint64_t bytes)
{
	rounded_t shown = _round_bytes(bytes);

	return ((shown.hundredths / 100) * shown.scale) +
	       ((shown.hundredths % 100) * shown.scale / 100);
}

extern sres_word_t sres_size_word(uint64_t bytes)
{
	const uint64_t mib = 1 << 20;

	if (sres_bytes_as_shown(bytes) == bytes)
		return sres_bytes_word(bytes);
	if (!(bytes % (mib / 8)))
		return _format("%" PRIu64 ".%03" PRIu64 "MiB", bytes / mib,
			       bytes % mib * 1000 / mib);
	if (!(bytes % 1024))
		return _format("%" PRIu64 "KiB", bytes / 1024);
	return _format("%" PRIu64 "B", bytes);
}

extern bool sres_amount_equal(sres_amount_t a, sres_amount_t b)
{
	return (a.unit == b.unit) && (a.value == b.value);
}

extern sres_word_t sres_amount_word(sres_amount_t amount)
{
	switch (amount.unit) {
	case SRES_UNIT_FAIR:
		return _format("fair");
	case SRES_UNIT_PERCENT:
		return _format_hundredths(amount.value, "%");
	case SRES_UNIT_BYTES:
		return sres_size_word(amount.value);
	case SRES_UNIT_WAYS:
		return _format("%" PRIu64 "way%s", amount.value,
			       (amount.value == 1) ? "" : "s");
	case SRES_UNIT_BYTES_PER_SECOND:
		return sres_rate_word(amount.value);
	default:
		return _format("none");
	}
}

extern sres_word_t sres_bytes_word(uint64_t bytes)
{
	rounded_t shown = _round_bytes(bytes);

	return _format_hundredths(shown.hundredths, shown.unit);
}

extern sres_word_t sres_rate_word(uint64_t bytes_per_second)
{
	static const char *const units[] = { "B/s",  "kB/s", "MB/s",
					     "GB/s", "TB/s", NULL };
	rounded_t shown = _round(bytes_per_second, 1000, units);

	return _format_hundredths(shown.hundredths, shown.unit);
}

extern sres_word_t sres_joules_word(uint64_t joules)
{
	static const char *const units[] = { "J", "kJ", "MJ", "GJ", NULL };
	rounded_t shown = _round(joules, 1000, units);

	return _format_hundredths(shown.hundredths, shown.unit);
}

extern sres_word_t sres_ways_word(int ways)
{
	return _format("%d way%s", ways, (ways == 1) ? "" : "s");
}

/* The median and the range of repeated measurements. */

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

/* Small charts in text, with block characters or in ASCII. */

#define LEVELS 8

extern char *sres_chart_line(const uint64_t *values, size_t count, bool utf8)
{
	static const char *const levels[2][LEVELS] = {
		{ "_", ".", ":", "-", "=", "+", "*", "#" },
		{ "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586",
		  "\u2587", "\u2588" },
	};
	char *text = sres_strdup("");
	uint64_t largest = 1;

	for (size_t i = 0; i < count; i++)
		if (values[i] != UINT64_MAX)
			largest = SRES_MAX(largest, values[i]);
	for (size_t i = 0; i < count; i++) {
		double level = (double) values[i] / (double) largest * LEVELS;

		sres_append(&text, "%s",
			    (values[i] == UINT64_MAX) ?
				    " " :
				    levels[utf8]
					  [SRES_MIN((int) level, LEVELS - 1)]);
	}
	return text;
}

extern char *sres_chart_bar(double share, int width, bool utf8)
{
	static const char *const parts[2][2] = { { ".", "#" },
						 { "\u2591", "\u2588" } };
	char *text = sres_strdup("");

	for (int i = 0; i < width; i++)
		sres_append(&text, "%s", parts[utf8][i + 0.5 <= share * width]);
	return text;
}
