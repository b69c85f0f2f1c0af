/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A group's memory traffic and cache occupancy over time. */

#include "src/resctrl/usage/traffic.h"

#include "src/resctrl/base/clock.h"

/* A rate over a shorter time than this is too inaccurate for a peak. */
#define SHORTEST_WINDOW (SRES_NS_PER_SECOND / 2)

static void _start_sum(sres_counter_sum_t *counter,
		       const sres_counters_t *counters, sres_event_t event,
		       uint64_t now)
{
	/* AMD starts to count, from 0, only when a new group first runs. */
	counter->last =
		counters->unavailable[event] ? 0 : counters->bytes[event];
	counter->last_time = now;
	counter->sum = SRES_UNKNOWN;
}

/* Returns the rise since the last known value. */
static uint64_t _add_reading(const sres_traffic_t *traffic,
			     sres_counter_sum_t *counter, uint64_t value,
			     uint64_t now)
{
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
	sres_vec_for_each (monitored, &hardware->monitored) {
		sres_traffic_domain_t *domain;
		sres_counters_t counters;

		if (!directory ||
		    !sres_domain_counts(hardware, monitored, cpus))
			continue;
		sres_counters_read(hardware, directory, monitored->id,
				   &counters);
		domain = sres_vec_push(&traffic->domains);
		domain->id = monitored->id;
		_start_sum(&domain->total, &counters, SRES_EVENT_TOTAL, now);
		_start_sum(&domain->local, &counters, SRES_EVENT_LOCAL, now);
		domain->remote_unknown = hardware->remote_unknown;

		/* The occupancy now is left from the RMID's previous group. */
		domain->occupancy = SRES_UNKNOWN;
		domain->peak_occupancy = SRES_UNKNOWN;
		domain->peak_rate = SRES_UNKNOWN;
	}
}

extern void sres_traffic_sample(sres_traffic_t *traffic, uint64_t now)
{
	sres_vec_for_each (domain, &traffic->domains) {
		/* A rise that spans a missed reading would be a false peak. */
		bool missed_reading =
			domain->total.last_time < traffic->window_start;
		sres_counters_t counters;
		uint64_t rise;

		sres_counters_read(traffic->hardware, traffic->directory,
				   domain->id, &counters);
		_add_reading(traffic, &domain->local,
			     counters.bytes[SRES_EVENT_LOCAL], now);
		rise = _add_reading(traffic, &domain->total,
				    counters.bytes[SRES_EVENT_TOTAL], now);
		if (missed_reading || (rise == SRES_UNKNOWN))
			domain->window_has_gap = true;
		else
			domain->window_bytes += rise;
		domain->occupancy = counters.bytes[SRES_EVENT_OCCUPANCY];
		sres_figure_raise(&domain->peak_occupancy, domain->occupancy);
	}
	traffic->latest = now;
	sres_figure_raise(&traffic->peak_occupancy,
			  sres_traffic_sums(traffic).occupancy);
}

extern void sres_traffic_close_window(sres_traffic_t *traffic)
{
	uint64_t span = traffic->latest - traffic->window_start;
	uint64_t bytes = SRES_UNKNOWN;

	if ((span < SHORTEST_WINDOW) || !traffic->domains.count)
		return;
	sres_vec_for_each (domain, &traffic->domains) {
		if (!domain->window_has_gap) {
			sres_figure_raise(
				&domain->peak_rate,
				sres_figure_rate(domain->window_bytes, span));
			sres_figure_add(&bytes, domain->window_bytes);
		}
		domain->window_bytes = 0;
		domain->window_has_gap = false;
	}
	sres_figure_raise(&traffic->peak_rate, sres_figure_rate(bytes, span));
	sres_timeline_add(
		&traffic->timeline,
		(sres_point_t) { span, bytes,
				 sres_traffic_sums(traffic).occupancy });
	traffic->window_start = traffic->latest;
}

static uint64_t _remote_bytes(const sres_traffic_domain_t *domain)
{
	/* With a gap, a sum is a lower bound, so the difference is unknown. */
	if (domain->remote_unknown || domain->total.gap || domain->local.gap ||
	    (domain->total.sum == SRES_UNKNOWN))
		return SRES_UNKNOWN;
	return domain->total.sum -
	       SRES_MIN(domain->local.sum, domain->total.sum);
}

extern sres_traffic_sums_t sres_traffic_sums(const sres_traffic_t *traffic)
{
	sres_traffic_sums_t sums = { SRES_UNKNOWN, SRES_UNKNOWN, SRES_UNKNOWN,
				     true };
	bool remote_known = true;

	sres_vec_for_each (domain, &traffic->domains) {
		sres_figure_add(&sums.bytes, domain->total.sum);
		sres_figure_add(&sums.remote_bytes, _remote_bytes(domain));
		sres_figure_add(&sums.occupancy, domain->occupancy);
		sums.complete &= !domain->total.gap;
		if (domain->total.sum != SRES_UNKNOWN)
			remote_known &= (_remote_bytes(domain) != SRES_UNKNOWN);
	}
	sums.complete &= (sums.bytes != SRES_UNKNOWN);
	if (!remote_known)
		sums.remote_bytes = SRES_UNKNOWN;
	return sums;
}

static void _put_figures(const sres_traffic_t *traffic, json_object *object,
			 const sres_traffic_sums_t *sums, uint64_t peak_rate)
{
	uint64_t mean =
		sres_figure_rate(sums->bytes, traffic->latest - traffic->start);

	/* A step may be shorter than a window, or end with a short burst. */
	sres_figure_raise(&peak_rate, mean);
	sres_figure_put(object, "memory_bytes", sums->bytes);
	sres_json_put_bool(object, "memory_complete", sums->complete);
	sres_figure_put(object, "memory_remote_bytes", sums->remote_bytes);
	sres_figure_put(object, "memory_mean_bytes_per_second", mean);
	sres_figure_put(object, "memory_peak_bytes_per_second", peak_rate);
	sres_figure_put(object, "cache_peak_bytes", sums->occupancy);
}

extern void sres_traffic_put(const sres_traffic_t *traffic, json_object *record)
{
	sres_traffic_sums_t sums = sres_traffic_sums(traffic);
	json_object *domains;

	sums.occupancy = traffic->peak_occupancy;
	_put_figures(traffic, record, &sums, traffic->peak_rate);
	domains = sres_json_put_array(record, "domains");
	sres_vec_for_each (domain, &traffic->domains) {
		json_object *object = sres_json_put_object(domains, NULL);

		sums = (sres_traffic_sums_t) { domain->total.sum,
					       _remote_bytes(domain),
					       domain->peak_occupancy,
					       !domain->total.gap };
		sres_json_put_u64(object, "id", domain->id);
		_put_figures(traffic, object, &sums, domain->peak_rate);
	}
	sres_timeline_put(&traffic->timeline, record);
}

extern void sres_traffic_free(sres_traffic_t *traffic)
{
	free(traffic->directory);
	traffic->directory = NULL;
	sres_vec_free(&traffic->domains);
}
