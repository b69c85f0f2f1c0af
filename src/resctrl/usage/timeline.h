/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's bandwidth and cache over time, in a bounded number of points. */

#ifndef SRES_USAGE_TIMELINE_H
#define SRES_USAGE_TIMELINE_H

#include "src/resctrl/usage/figure.h"

#define SRES_TIMELINE_POINTS 60

typedef struct {
	uint64_t span; /* nanoseconds */
	uint64_t bytes; /* may be SRES_UNKNOWN, like the next */
	uint64_t cache_bytes; /* the most at any of its readings */
} sres_point_t;

/* All zeros is empty. When it is full, every two points become one. */
typedef struct {
	sres_point_t points[SRES_TIMELINE_POINTS];
	size_t count;
	uint64_t added;
	int halvings;
} sres_timeline_t;

extern void sres_timeline_add(sres_timeline_t *timeline, sres_point_t point);

/* Adds "timeline" to a record. */
extern void sres_timeline_put(const sres_timeline_t *timeline,
			      json_object *record);

#endif
