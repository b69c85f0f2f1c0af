/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small charts in text, with block characters or in ASCII. */

#include "src/resctrl/base/chart.h"

#include "src/resctrl/base/text.h"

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
