/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One group's memory traffic and cache occupancy over time. */

#include "src/resctrl/usage/meter.h"

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/clock.h"

/* A step's bandwidth and cache over time, in a bounded number of points. */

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

/* A group's memory traffic and cache occupancy over time. */

/* A rate over a shorter time than this is too inaccurate for a peak. */
#define SHORTEST_WINDOW (SRES_NS_PER_SECOND / 2)

/* AMD starts to count, from 0, only when a group first runs in the cell. */
static uint64_t _read(const sres_traffic_t *traffic, const sres_cell_t *cell,
		      sres_event_t event, sres_counter_sum_t *counter)
{
	bool unavailable;
	uint64_t value =
		sres_counter_read_file(traffic->hardware, traffic->directory,
				       cell->directory, event, &unavailable);

	counter->not_started = unavailable && !counter->last;
	return counter->not_started ? 0 : value;
}

/* A step runs somewhere. If no cell shows that, it has lost its counter. */
static bool _has_lost_all_counts(const sres_traffic_t *traffic)
{
	bool not_started = false;

	sres_vec_for_each (counted, &traffic->cells) {
		if (counted->total.last)
			return false;
		not_started |= counted->total.not_started;
	}
	return not_started;
}

static void _start_sum(const sres_traffic_t *traffic, const sres_cell_t *cell,
		       sres_event_t event, sres_counter_sum_t *counter)
{
	counter->last = _read(traffic, cell, event, counter);
	counter->last_time = traffic->start;
	counter->sum = SRES_UNKNOWN;
}

/* Returns the rise since the last known value. */
static uint64_t _add_reading(const sres_traffic_t *traffic,
			     const sres_cell_t *cell, sres_event_t event,
			     sres_counter_sum_t *counter, uint64_t now)
{
	uint64_t value = _read(traffic, cell, event, counter);
	uint64_t rise = sres_counter_rise(traffic->hardware, counter->last,
					  value, now - counter->last_time);

	if (value != SRES_UNKNOWN) {
		counter->last = value;
		counter->last_time = now;
	}
	sres_figure_add(&counter->sum, rise);
	counter->gap |= (rise == SRES_UNKNOWN);
	return rise;
}

/* With a NULL domain, every cell is in it. */
static bool _is_in(const sres_cell_t *cell, const sres_traffic_domain_t *domain)
{
	return !domain ||
	       (domain->id == (domain->is_l3 ? cell->l3 : cell->memory));
}

static void _add_domains(sres_traffic_t *traffic, const sres_domains_t *all,
			 bool is_l3, const sres_bitset_t *cpus)
{
	sres_vec_for_each (domain, all)
		if (sres_domain_counts(traffic->hardware, domain, cpus))
			*sres_vec_push(
				&traffic->domains) = (sres_traffic_domain_t) {
				.is_l3 = is_l3,
				.id = domain->id,
				.peak_rate = SRES_UNKNOWN,
				/* What is there now is an earlier group's. */
				.occupancy = SRES_UNKNOWN,
				.peak_occupancy = SRES_UNKNOWN,
			};
}

extern void sres_traffic_start(sres_traffic_t *traffic,
			       const sres_hardware_t *hardware,
			       const char *directory, const sres_bitset_t *cpus,
			       uint64_t now)
{
	*traffic = (sres_traffic_t) {
		.hardware = hardware,
		.directory = sres_strdup(directory),
		.start = now,
		.latest = now,
		.window_start = now,
		.peak_rate = SRES_UNKNOWN,
		.peak_occupancy = SRES_UNKNOWN,
	};
	if (!directory)
		return;
	_add_domains(traffic, &hardware->monitored, true, cpus);
	_add_domains(traffic, &hardware->memory_domains, false, cpus);
	sres_vec_for_each (cell, &hardware->cells) {
		sres_traffic_cell_t *counted;

		if (cpus && !sres_bitset_overlap(cpus, &cell->cpus))
			continue;
		counted = sres_vec_push(&traffic->cells);
		counted->cell = cell;
		_start_sum(traffic, cell, SRES_EVENT_LOCAL, &counted->local);
		_start_sum(traffic, cell, SRES_EVENT_TOTAL, &counted->total);
	}
}

extern void sres_traffic_since_mkdir(sres_traffic_t *traffic)
{
	sres_vec_for_each (cell, &traffic->cells) {
		cell->total.sum = cell->total.last;
		cell->local.sum = cell->local.last;
	}
}

static void _sample_cell(sres_traffic_t *traffic, sres_traffic_cell_t *counted,
			 uint64_t now)
{
	/* A rise that spans a missed reading would be a false peak. */
	bool missed_reading = counted->total.last_time < traffic->window_start;
	const sres_cell_t *cell = counted->cell;
	uint64_t rise;

	_add_reading(traffic, cell, SRES_EVENT_LOCAL, &counted->local, now);
	rise = _add_reading(traffic, cell, SRES_EVENT_TOTAL, &counted->total,
			    now);
	sres_vec_for_each (domain, &traffic->domains) {
		if (!_is_in(cell, domain))
			continue;
		if (missed_reading || (rise == SRES_UNKNOWN))
			domain->window_has_gap = true;
		else
			domain->window_bytes += rise;
	}
}

extern void sres_traffic_sample(sres_traffic_t *traffic, uint64_t now)
{
	sres_vec_for_each (counted, &traffic->cells)
		_sample_cell(traffic, counted, now);
	sres_vec_for_each (domain, &traffic->domains) {
		sres_counters_t counters;

		if (!domain->is_l3)
			continue;
		sres_counter_read(traffic->hardware, traffic->directory,
				  domain->id, SRES_EVENT_OCCUPANCY, &counters);
		domain->occupancy = counters.bytes[SRES_EVENT_OCCUPANCY];
		sres_figure_raise(&domain->peak_occupancy, domain->occupancy);
	}
	traffic->latest = now;
	sres_figure_raise(&traffic->peak_occupancy,
			  sres_traffic_sums(traffic, NULL).occupancy);
}

extern void sres_traffic_close_window(sres_traffic_t *traffic)
{
	uint64_t span = traffic->latest - traffic->window_start;
	uint64_t bytes = SRES_UNKNOWN;

	if ((span < SHORTEST_WINDOW) || !traffic->domains.count ||
	    _has_lost_all_counts(traffic))
		return;
	sres_vec_for_each (domain, &traffic->domains) {
		if (!domain->window_has_gap) {
			sres_figure_raise(
				&domain->peak_rate,
				sres_figure_rate(domain->window_bytes, span));
			if (domain->is_l3)
				sres_figure_add(&bytes, domain->window_bytes);
		}
		domain->window_bytes = 0;
		domain->window_has_gap = false;
	}
	sres_figure_raise(&traffic->peak_rate, sres_figure_rate(bytes, span));
	sres_timeline_add(
		&traffic->timeline,
		(sres_point_t) { span, bytes,
				 sres_traffic_sums(traffic, NULL).occupancy });
	traffic->window_start = traffic->latest;
}

static uint64_t _remote_bytes(const sres_traffic_t *traffic,
			      const sres_traffic_cell_t *cell)
{
	/* With a gap, a sum is a lower bound, so the difference is unknown. */
	if (traffic->hardware->remote_unknown || cell->total.gap ||
	    cell->local.gap || (cell->total.sum == SRES_UNKNOWN) ||
	    (cell->local.sum == SRES_UNKNOWN))
		return SRES_UNKNOWN;
	return cell->total.sum - SRES_MIN(cell->local.sum, cell->total.sum);
}

extern sres_traffic_sums_t
sres_traffic_sums(const sres_traffic_t *traffic,
		  const sres_traffic_domain_t *domain)
{
	sres_traffic_sums_t sums = { SRES_UNKNOWN, SRES_UNKNOWN, SRES_UNKNOWN,
				     true };
	bool remote_known = true;

	sres_vec_for_each (counted, &traffic->cells) {
		uint64_t remote = _remote_bytes(traffic, counted);

		if (!_is_in(counted->cell, domain))
			continue;
		sres_figure_add(&sums.bytes, counted->total.sum);
		sres_figure_add(&sums.remote_bytes, remote);
		sums.complete &= !counted->total.gap;
		if (counted->total.sum != SRES_UNKNOWN)
			remote_known &= (remote != SRES_UNKNOWN);
	}
	sres_vec_for_each (each, &traffic->domains)
		if (!domain || (each == domain))
			sres_figure_add(&sums.occupancy, each->occupancy);
	if (_has_lost_all_counts(traffic))
		sums.bytes = sums.remote_bytes = SRES_UNKNOWN;
	sums.complete &= (sums.bytes != SRES_UNKNOWN);
	if (!remote_known)
		sums.remote_bytes = SRES_UNKNOWN;
	return sums;
}

static void _describe_timeline(const sres_timeline_t *timeline,
			       sres_usage_t *usage)
{
	uint64_t end = 0;

	for (size_t i = 0; i < timeline->count; i++) {
		const sres_point_t *point = &timeline->points[i];

		end += point->span;
		*sres_vec_push(&usage->timeline) =
			(sres_timeline_point_t) { end / SRES_NS_PER_MS,
						  sres_figure_rate(point->bytes,
								   point->span),
						  point->cache_bytes };
	}
}

/* In one domain, or with NULL in all. */
static sres_counted_t _counted(const sres_traffic_t *traffic,
			       const sres_traffic_domain_t *domain)
{
	sres_traffic_sums_t sums = sres_traffic_sums(traffic, domain);
	uint64_t mean =
		sres_figure_rate(sums.bytes, traffic->latest - traffic->start);
	uint64_t peak = domain ? domain->peak_rate : traffic->peak_rate;

	/* A step may be shorter than a window, or end with a short burst. */
	sres_figure_raise(&peak, mean);
	return (sres_counted_t) {
		.id = domain ? domain->id : 0,
		.memory_bytes = sums.bytes,
		.memory_complete = sums.complete,
		.memory_remote_bytes = sums.remote_bytes,
		.memory_mean_bytes_per_second = mean,
		.memory_peak_bytes_per_second = peak,
		.cache_peak_bytes = domain ? domain->peak_occupancy :
					     traffic->peak_occupancy,
	};
}

extern void sres_traffic_describe(const sres_traffic_t *traffic,
				  sres_usage_t *usage)
{
	usage->total = _counted(traffic, NULL);
	sres_vec_for_each (domain, &traffic->domains) {
		sres_counted_domains_t *list = domain->is_l3 ?
						       &usage->domains :
						       &usage->memory_domains;

		*sres_vec_push(list) = _counted(traffic, domain);
	}
	_describe_timeline(&traffic->timeline, usage);
}

extern void sres_traffic_free(sres_traffic_t *traffic)
{
	free(traffic->directory);
	traffic->directory = NULL;
	sres_vec_free(&traffic->cells);
	sres_vec_free(&traffic->domains);
}
