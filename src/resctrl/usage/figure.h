/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures that may be unknown, in JSON and in words. */

#ifndef SRES_USAGE_FIGURE_H
#define SRES_USAGE_FIGURE_H

#include "src/resctrl/base/json.h"
#include "src/resctrl/base/units.h"
#include "src/resctrl/node/counters.h"

/* SRES_UNKNOWN is written as null. Anything but a count is read as unknown. */
extern void sres_figure_put(json_object *parent, const char *key,
			    uint64_t figure);
extern uint64_t sres_figure_get(json_object *parent, const char *key);

/* The sum of a member over an array of objects. */
extern uint64_t sres_figure_sum(json_object *array, const char *key);

/* Bytes per second. */
extern uint64_t sres_figure_rate(uint64_t bytes, uint64_t nanoseconds);

/* As sres_bytes_word() and sres_rate_word(), or "unknown". */
extern sres_word_t sres_figure_bytes_word(uint64_t bytes);
extern sres_word_t sres_figure_rate_word(uint64_t bytes_per_second);

#endif
