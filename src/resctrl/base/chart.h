/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small charts in text, with block characters or in ASCII. */

#ifndef SRES_BASE_CHART_H
#define SRES_BASE_CHART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * One character for each value, from 0 to the largest. UINT64_MAX is a space.
 * The caller frees the results.
 */
extern char *sres_chart_line(const uint64_t *values, size_t count, bool utf8);

/* A bar of so many characters, filled to a share between 0 and 1. */
extern char *sres_chart_bar(double share, int width, bool utf8);

#endif
