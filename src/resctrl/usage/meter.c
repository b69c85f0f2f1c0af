/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs: its traffic and its cache over time. */

#include "src/resctrl/usage/meter.h"

#include <errno.h>
#include <string.h>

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

static void _set_rates(const sres_traffic_t *traffic, sres_counted_t *counted,
		       uint64_t peak_rate)
{
	uint64_t mean = sres_figure_rate(counted->memory_bytes,
					 traffic->latest - traffic->start);

	/* A step may be shorter than a window, or end with a short burst. */
	sres_figure_raise(&peak_rate, mean);
	counted->memory_mean_bytes_per_second = mean;
	counted->memory_peak_bytes_per_second = peak_rate;
}

extern void sres_traffic_describe(const sres_traffic_t *traffic,
				  sres_usage_t *usage)
{
	sres_traffic_sums_t sums = sres_traffic_sums(traffic);

	usage->total = (sres_counted_t) {
		.memory_bytes = sums.bytes,
		.memory_complete = sums.complete,
		.memory_remote_bytes = sums.remote_bytes,
		.cache_peak_bytes = traffic->peak_occupancy,
	};
	_set_rates(traffic, &usage->total, traffic->peak_rate);
	sres_vec_for_each (domain, &traffic->domains) {
		sres_counted_t *counted = sres_vec_push(&usage->domains);

		*counted = (sres_counted_t) {
			.id = domain->id,
			.memory_bytes = domain->total.sum,
			.memory_complete = !domain->total.gap,
			.memory_remote_bytes = _remote_bytes(domain),
			.cache_peak_bytes = domain->peak_occupancy,
		};
		_set_rates(traffic, counted, domain->peak_rate);
	}
	_describe_timeline(&traffic->timeline, usage);
}

extern void sres_traffic_free(sres_traffic_t *traffic)
{
	free(traffic->directory);
	traffic->directory = NULL;
	sres_vec_free(&traffic->domains);
}

/* Sampling one step while it runs. */

/* How long a reading is reused: Slurm asks for each task, and at each exit. */
#define READING_LIFETIME (SRES_NS_PER_SECOND / 2)

struct sres_meter {
	uint64_t interval;
	uint64_t tick; /* at most the interval: how often limits are read */
	time_t start;
	time_t end;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t wake;
	pthread_t thread;
	bool has_thread;
	bool stopped;

	sres_traffic_t traffic;
	sres_fabric_t fabric;
	sres_neighbor_use_t neighbors;
	sres_limit_watch_t limits;
	const sres_bitset_t *frequency_cpus; /* NULL reads no frequency */
	sres_frequency_seen_t frequency;
	uint64_t totals_time; /* when the totals were last read for a caller */
};

/* Steps share a domain's readings, so they add up to two in an interval. */
static uint64_t _neighbors_max_age(const sres_meter_t *meter)
{
	uint64_t elapsed = sres_clock_ns() - meter->traffic.start;

	return meter->interval ? SRES_MIN(meter->interval / 2, elapsed / 4) :
				 (elapsed / 4);
}

static void _sample(sres_meter_t *meter, uint64_t neighbors_max_age)
{
	sres_traffic_sample(&meter->traffic, sres_clock_ns());
	sres_traffic_close_window(&meter->traffic);
	sres_limit_watch_sample(&meter->limits);
	sres_neighbor_use_sample(&meter->neighbors, neighbors_max_age);
}

/* Under the lock. Returns false if the meter has been stopped. */
static bool _wait(sres_meter_t *meter, uint64_t nanoseconds)
{
	uint64_t due = sres_clock_ns() + nanoseconds;
	struct timespec until = { (time_t) (due / SRES_NS_PER_SECOND),
				  (long) (due % SRES_NS_PER_SECOND) };

	while (!meter->stopped &&
	       !pthread_cond_timedwait(&meter->wake, &meter->lock, &until))
		continue;
	return !meter->stopped;
}

/*
 * slurmstepd changes its effective user now and then. Every user can read the
 * step's own counters, and the next sample makes up for one of the neighbors.
 */
static void *_sampling_thread(void *argument)
{
	sres_meter_t *meter = argument;
	uint64_t ticks = 0;

	pthread_mutex_lock(&meter->lock);
	/* No frequency can be read afterwards, so take one sample early. */
	if (meter->frequency_cpus && (meter->interval > SRES_NS_PER_SECOND) &&
	    _wait(meter, SRES_NS_PER_SECOND))
		sres_frequency_sample(meter->frequency_cpus, &meter->frequency);
	while (_wait(meter, meter->tick)) {
		if (++ticks % (meter->interval / meter->tick)) {
			sres_limit_watch_sample(&meter->limits);
			continue;
		}
		_sample(meter, _neighbors_max_age(meter));
		if (meter->frequency_cpus)
			sres_frequency_sample(meter->frequency_cpus,
					      &meter->frequency);
	}
	pthread_mutex_unlock(&meter->lock);
	return NULL;
}

static void _start_thread(sres_meter_t *meter)
{
	int code = sres_thread_start(&meter->thread, _sampling_thread, meter);

	meter->has_thread = !code;
	if (code)
		sres_warning(
			"cannot start the sampling thread, so peaks will be missed: %s",
			strerror(code));
	else
		pthread_setname_np(meter->thread, "resctrl_usage");
}

static uint64_t _interval(const sres_meter_setup_t *setup)
{
	const uint64_t longest = SRES_POOL_READ_SECONDS * SRES_NS_PER_SECOND;

	if (setup->directory && setup->hardware->counter_pool &&
	    (!setup->interval || (setup->interval > longest)))
		return longest;
	return setup->interval;
}

extern sres_meter_t *sres_meter_start(sres_meter_setup_t *setup)
{
	sres_meter_t *meter = sres_alloc(1, sizeof(*meter));
	pthread_condattr_t monotonic;

	meter->interval = meter->tick = _interval(setup);
	if (setup->watch_limits && setup->ceilings_vary)
		meter->tick = SRES_MIN(meter->interval, SRES_NS_PER_SECOND);

	meter->frequency_cpus = setup->frequency_cpus;
	meter->start = time(NULL);
	pthread_mutex_init(&meter->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&meter->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);

	if (setup->neighbors.name)
		sres_neighbor_use_start(&meter->neighbors, &setup->neighbors,
					setup->allocated_cpus);
	sres_limit_watch_start(&meter->limits, setup->watch_limits,
			       setup->hardware, setup->grant);
	sres_fabric_start(&meter->fabric, &setup->ports, setup->port_parts);
	sres_traffic_start(&meter->traffic, setup->hardware, setup->directory,
			   setup->cpus, sres_clock_ns());
	if (meter->interval && (meter->traffic.domains.count ||
				meter->limits.group || meter->frequency_cpus))
		_start_thread(meter);
	return meter;
}

extern sres_totals_t sres_meter_totals(sres_meter_t *meter)
{
	sres_neighbor_sums_t neighbors;
	sres_traffic_sums_t sums;
	sres_totals_t totals;

	pthread_mutex_lock(&meter->lock);
	if (!meter->stopped &&
	    (sres_clock_ns() - meter->totals_time > READING_LIFETIME)) {
		sres_traffic_sample(&meter->traffic, sres_clock_ns());
		sres_fabric_sample(&meter->fabric,
				   SRES_IB_BYTES | SRES_IB_PACKETS);
		sres_neighbor_use_sample(&meter->neighbors,
					 _neighbors_max_age(meter));
		meter->totals_time = sres_clock_ns();
	}
	neighbors = sres_neighbor_use_sums(&meter->neighbors);
	sums = sres_traffic_sums(&meter->traffic);
	totals = (sres_totals_t) {
		.memory_bytes = sums.bytes,
		.memory_remote_bytes = sums.remote_bytes,
		.cache_bytes = sums.occupancy,
		.cache_peak_bytes = meter->traffic.peak_occupancy,
		.neighbor_bytes = neighbors.bytes,
		.saturated_milliseconds = neighbors.saturated_milliseconds,
		.rx_bytes = sres_fabric_sum(&meter->fabric, SRES_IB_RX_BYTES),
		.tx_bytes = sres_fabric_sum(&meter->fabric, SRES_IB_TX_BYTES),
		.rx_packets =
			sres_fabric_sum(&meter->fabric, SRES_IB_RX_PACKETS),
		.tx_packets =
			sres_fabric_sum(&meter->fabric, SRES_IB_TX_PACKETS),
	};
	pthread_mutex_unlock(&meter->lock);
	return totals;
}

extern void sres_meter_stop(sres_meter_t *meter)
{
	bool join;

	pthread_mutex_lock(&meter->lock);
	if (!meter->stopped) {
		_sample(meter, 0);
		sres_fabric_sample(&meter->fabric, SRES_IB_ALL);
		meter->end = time(NULL);
		meter->stopped = true;
	}
	join = meter->has_thread;
	meter->has_thread = false;
	pthread_cond_signal(&meter->wake);
	pthread_mutex_unlock(&meter->lock);
	if (join)
		pthread_join(meter->thread, NULL);
}

extern void sres_meter_describe(const sres_meter_t *meter, int shared,
				sres_usage_t *usage)
{
	const sres_traffic_t *traffic = &meter->traffic;

	usage->start = meter->start;
	usage->end = meter->end;
	usage->elapsed_milliseconds =
		(traffic->latest - traffic->start) / SRES_NS_PER_MS;
	if (usage->cpu_frequency && meter->frequency.samples)
		usage->cpu_frequency->seen = sres_duplicate(
			&meter->frequency, 1, sizeof(meter->frequency));
	sres_limit_watch_describe(&meter->limits, &usage->limits);
	sres_traffic_describe(traffic, usage);
	sres_neighbor_use_describe(&meter->neighbors, usage);
	sres_fabric_describe(&meter->fabric, shared, &usage->infiniband);
}

extern void sres_meter_free(sres_meter_t *meter)
{
	if (!meter)
		return;
	sres_meter_stop(meter);
	sres_traffic_free(&meter->traffic);
	sres_fabric_free(&meter->fabric);
	sres_neighbor_use_free(&meter->neighbors);
	sres_limit_watch_free(&meter->limits);
	pthread_cond_destroy(&meter->wake);
	pthread_mutex_destroy(&meter->lock);
	free(meter);
}
