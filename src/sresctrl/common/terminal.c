/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text for a person at a terminal. */

#include "src/sresctrl/common/terminal.h"

#include <langinfo.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/base/chart.h"

#define WIDTH 79

extern char *sres_terminal_bar(double share, int width)
{
	return sres_chart_bar(share, width,
			      sres_equal(nl_langinfo(CODESET), "UTF-8"));
}

extern void sres_print_paragraph(const char *fmt, ...)
{
	sres_names_t words = { 0 };
	size_t column = 0;
	va_list args;
	char *text, *safe;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	safe = sres_printable(text, SRES_WHOLE_TEXT);
	sres_names_split(&words, safe, " ");
	sres_vec_for_each (word, &words) {
		bool fits = (column + 1 + strlen(*word) <= WIDTH);

		if (column)
			putchar(fits ? ' ' : '\n');
		column = ((column && fits) ? column + 1 : 0) + strlen(*word);
		fputs(*word, stdout);
	}
	putchar('\n');
	sres_names_free(&words);
	free(safe);
	free(text);
}

extern void sres_progress(const char *fmt, ...)
{
	va_list args;
	char *text;

	if (!isatty(STDERR_FILENO))
		return;
	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	fprintf(stderr, "\r%-*.*s\r", WIDTH, WIDTH, text);
	free(text);
}

extern void sres_progress_end(void)
{
	sres_progress("%s", "");
}
