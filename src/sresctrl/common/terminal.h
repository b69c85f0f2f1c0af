/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text for a person at a terminal. */

#ifndef SRES_SRESCTRL_COMMON_TERMINAL_H
#define SRES_SRESCTRL_COMMON_TERMINAL_H

#include "src/resctrl/base/text.h"

/* A bar for a share between 0 and 1, in the locale's characters. Free it. */
extern char *sres_terminal_bar(double share, int width);

/* Prints ASCII text in lines that fit 80 columns. */
extern void sres_print_paragraph(const char *fmt, ...) SRES_PRINTF(1, 2);

/* Replaces the line of progress on stderr, if that is a terminal. */
extern void sres_progress(const char *fmt, ...) SRES_PRINTF(1, 2);
extern void sres_progress_end(void);

#endif
