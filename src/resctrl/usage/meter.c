/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs. */

#include "src/resctrl/usage/meter.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/thread.h"
#include "src/resctrl/usage/frequency_seen.h"
#include "src/resctrl/usage/limit_watch.h"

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
	if (meter->frequency.cpus && (meter->interval > SRES_NS_PER_SECOND) &&
	    _wait(meter, SRES_NS_PER_SECOND))
		sres_frequency_seen_sample(&meter->frequency);
	while (_wait(meter, meter->tick)) {
		if (++ticks % (meter->interval / meter->tick)) {
			sres_limit_watch_sample(&meter->limits);
			continue;
		}
		_sample(meter, _neighbors_max_age(meter));
		sres_frequency_seen_sample(&meter->frequency);
	}
	pthread_mutex_unlock(&meter->lock);
	return NULL;
}

static void _start_thread(sres_meter_t *meter, sres_notices_t *log)
{
	int code = sres_thread_start(&meter->thread, _sampling_thread, meter);

	meter->has_thread = !code;
	if (code)
		sres_notice(
			log, SRES_NOTICE_WARNING,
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

extern sres_meter_t *sres_meter_start(sres_meter_setup_t *setup,
				      sres_notices_t *log)
{
	sres_meter_t *meter = sres_alloc(1, sizeof(*meter));
	pthread_condattr_t monotonic;

	meter->interval = meter->tick = _interval(setup);
	if (setup->watch_limits && setup->ceilings_vary)
		meter->tick = SRES_MIN(meter->interval, SRES_NS_PER_SECOND);
	meter->frequency.root = setup->root;
	meter->frequency.cpus = setup->frequency_cpus;
	meter->start = time(NULL);
	pthread_mutex_init(&meter->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&meter->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);

	if (setup->neighbors.name)
		sres_neighbor_use_start(&meter->neighbors, &setup->neighbors,
					setup->allocated_cpus);
	sres_limit_watch_start(&meter->limits,
			       setup->watch_limits ? setup->root : NULL,
			       setup->hardware, setup->grant);
	sres_fabric_start(&meter->fabric, &setup->ports, setup->port_parts);
	sres_traffic_start(&meter->traffic, setup->hardware, setup->directory,
			   setup->cpus, sres_clock_ns());
	if (meter->interval && (meter->traffic.domains.count ||
				meter->limits.group || meter->frequency.cpus))
		_start_thread(meter, log);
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

extern void sres_meter_put(const sres_meter_t *meter, int shared,
			   json_object *record, json_object *limits)
{
	const sres_traffic_t *traffic = &meter->traffic;

	sres_limit_watch_put(&meter->limits, limits);
	sres_frequency_seen_put(&meter->frequency,
				sres_json_object(record, "cpu_frequency"));
	sres_json_put_u64(record, "start", meter->start);
	sres_json_put_u64(record, "end", meter->end);
	sres_json_put_u64(record, "elapsed_milliseconds",
			  (traffic->latest - traffic->start) / SRES_NS_PER_MS);
	sres_traffic_put(traffic, record);
	sres_neighbor_use_put(&meter->neighbors, record);
	sres_fabric_put(&meter->fabric, shared, record);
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
