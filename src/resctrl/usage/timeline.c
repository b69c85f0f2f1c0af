/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's bandwidth and cache over time, in a bounded number of points. */

#include "src/resctrl/usage/timeline.h"

#include "src/resctrl/base/clock.h"

static sres_point_t _join(sres_point_t first, sres_point_t second)
{
	first.span += second.span;
	if ((first.bytes == SRES_UNKNOWN) || (second.bytes == SRES_UNKNOWN))
		first.bytes = SRES_UNKNOWN;
	else
		first.bytes += second.bytes;
	sres_figure_raise(&first.cache_bytes, second.cache_bytes);
	return first;
}

extern void sres_timeline_add(sres_timeline_t *timeline, sres_point_t point)
{
	sres_point_t *points = timeline->points;

	if (timeline->added++ % (UINT64_C(1) << timeline->halvings)) {
		points[timeline->count - 1] =
			_join(points[timeline->count - 1], point);
		return;
	}
	if (timeline->count == SRES_TIMELINE_POINTS) {
		timeline->count /= 2;
		timeline->halvings++;
		for (size_t i = 0; i < timeline->count; i++)
			points[i] = _join(points[2 * i], points[(2 * i) + 1]);
	}
	points[timeline->count++] = point;
}

extern void sres_timeline_put(const sres_timeline_t *timeline,
			      json_object *record)
{
	json_object *points = sres_json_put_array(record, "timeline");
	uint64_t end = 0;

	for (size_t i = 0; i < timeline->count; i++) {
		const sres_point_t *point = &timeline->points[i];
		json_object *object = sres_json_put_object(points, NULL);

		end += point->span;
		sres_json_put_u64(object, "milliseconds", end / SRES_NS_PER_MS);
		sres_figure_put(object, "bytes_per_second",
				sres_figure_rate(point->bytes, point->span));
		sres_figure_put(object, "cache_bytes", point->cache_bytes);
	}
}
