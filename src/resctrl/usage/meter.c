/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs: its counters, neighbors and limits. */

#include "src/resctrl/usage/meter.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/clock.h"

/* How long a reading is reused: Slurm asks for each task, and at each exit. */
#define READING_LIFETIME (SRES_NS_PER_SECOND / 2)

/* What everything but the step's own job has used in the step's domains. */
typedef struct {
	sres_watcher_t watcher;
	sres_domain_ids_t l3_domains;
	sres_domain_ids_t memory_domains;
	sres_host_counters_t latest; /* all zeros before the first reading */
	bool missed_latest;
	bool missed_some; /* time that no later reading makes up for */

	/* From the first reading to the latest */
	uint64_t span_ms;
	uint64_t bytes;
	uint64_t job_bytes;
	uint64_t held; /* KiB of cache times milliseconds; or SRES_UNKNOWN */
	uint64_t saturated_ms; /* in any of the domains; or SRES_UNKNOWN */
	sres_judged_t judged; /* its job's time */
	bool maybe_taken; /* another program may have had some of its tasks */
} neighbors_t;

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
	neighbors_t neighbors;
	sres_limit_watch_t limits;
	const sres_bitset_t *frequency_cpus; /* NULL reads no frequency */
	sres_frequency_seen_t frequency;
	uint64_t totals_time; /* when the totals were last read for a caller */
};

/* Returns for how long the place was saturated, if that can slow the step. */
static uint64_t _add_place(neighbors_t *neighbors,
			   const sres_host_counters_t *now, size_t index)
{
	const sres_host_counters_t *before = &neighbors->latest;
	const sres_place_t *place = &now->places.at[index],
			   *old = &before->places.at[index];
	const char *step = neighbors->watcher.step;
	sres_job_part_t own =
		sres_job_part(sres_host_counters_job(now, step), index);
	sres_job_part_t old_own =
		sres_job_part(sres_host_counters_job(before, step), index);
	uint64_t held = place->held - old->held;

	if (!sres_domain_ids_have(place->is_l3 ? &neighbors->l3_domains :
						 &neighbors->memory_domains,
				  place->id))
		return SRES_UNKNOWN;
	if (!place->is_l3) {
		neighbors->bytes +=
			place->bytes - old->bytes - (own.bytes - old_own.bytes);
		neighbors->job_bytes += place->job_bytes - old->job_bytes -
					(own.bytes - old_own.bytes);
		neighbors->missed_some |= (place->gaps != old->gaps);
	} else if (place->cache_bytes != SRES_UNKNOWN) {
		sres_figure_add(&neighbors->held,
				held - SRES_MIN(own.held - old_own.held, held));
	}
	neighbors->maybe_taken |=
		place->is_l3 && (place->takings != old->takings);
	if (!place->capacity ||
	    (place->is_l3 && !neighbors->watcher.hardware->links_saturate))
		return SRES_UNKNOWN;
	return place->saturated_ms - old->saturated_ms;
}

static void _add_rise(neighbors_t *neighbors, const sres_host_counters_t *now)
{
	const sres_host_counters_t *before = &neighbors->latest;
	const char *step = neighbors->watcher.step;
	const sres_job_counters_t *job = sres_host_counters_job(now, step);
	const sres_job_counters_t *old_job =
		sres_host_counters_job(before, step);
	uint64_t longest = SRES_UNKNOWN;
	sres_judged_t gained;

	if (!job || !old_job || (now->since != before->since) ||
	    (now->places.count != before->places.count)) {
		neighbors->missed_some = true;
		return;
	}
	for (size_t i = 0; i < now->places.count; i++)
		sres_figure_raise(&longest, _add_place(neighbors, now, i));
	sres_figure_add(&neighbors->saturated_ms, longest);
	neighbors->span_ms += now->time - before->time;
	gained = sres_judged_since(&job->totals, &old_job->totals);
	neighbors->judged.judged_ms += gained.judged_ms;
	neighbors->judged.saturated_ms += gained.saturated_ms;
	neighbors->judged.crowded_ms += gained.crowded_ms;
}

static void _sample_neighbors(neighbors_t *neighbors, uint64_t max_age_ms)
{
	sres_host_counters_t now = { 0 };

	if (!neighbors->watcher.step)
		return;
	neighbors->missed_latest = sres_host_counters_read(
		&neighbors->watcher, max_age_ms, &now, NULL);
	if (neighbors->missed_latest) {
		sres_host_counters_free(&now);
		return;
	}
	if (neighbors->latest.time)
		_add_rise(neighbors, &now);
	sres_host_counters_free(&neighbors->latest);
	neighbors->latest = now;
}

static void _start_neighbors(neighbors_t *neighbors,
			     const sres_meter_setup_t *setup)
{
	neighbors->watcher = setup->watcher;
	neighbors->held = neighbors->saturated_ms = SRES_UNKNOWN;
	if (!setup->watcher.step)
		return;
	sres_vec_for_each (domain, &setup->hardware->monitored)
		if (sres_bitset_overlap(setup->allocated_cpus, &domain->cpus))
			sres_domain_ids_add(&neighbors->l3_domains, domain->id);
	sres_vec_for_each (domain, &setup->hardware->memory_domains)
		if (sres_bitset_overlap(setup->allocated_cpus, &domain->cpus))
			sres_domain_ids_add(&neighbors->memory_domains,
					    domain->id);
	_sample_neighbors(neighbors, 0);
	neighbors->missed_some = neighbors->missed_latest;
}

/* Returns a figure of the neighbors' traffic, if that is known. */
static uint64_t _if_counted(const neighbors_t *neighbors, uint64_t figure)
{
	if (!neighbors->span_ms ||
	    !sres_counts(neighbors->watcher.hardware, SRES_EVENT_TOTAL))
		return SRES_UNKNOWN;
	return figure;
}

static void _describe_neighbors(const neighbors_t *neighbors,
				sres_usage_t *usage)
{
	sres_neighbors_use_t *use = &usage->neighbors;
	/* The host's readings span a little more than the step's own. */
	uint64_t judged = SRES_MIN(neighbors->judged.judged_ms,
				   usage->elapsed_milliseconds);

	use->memory_bytes = _if_counted(neighbors, neighbors->bytes);
	use->job_bytes = _if_counted(neighbors, neighbors->job_bytes);
	use->cache_mean_bytes = SRES_UNKNOWN;
	if (neighbors->span_ms && (neighbors->held != SRES_UNKNOWN))
		use->cache_mean_bytes = (neighbors->held / neighbors->span_ms)
					<< 10;
	use->complete = neighbors->span_ms && !neighbors->missed_latest &&
			!neighbors->missed_some;
	sres_vec_for_each (id, &neighbors->l3_domains)
		sres_domain_ids_add(&use->domains, *id);
	sres_vec_for_each (id, &neighbors->memory_domains)
		sres_domain_ids_add(&use->memory_domains, *id);

	usage->saturated_milliseconds =
		_if_counted(neighbors, neighbors->saturated_ms);
	usage->judged_milliseconds = judged;
	usage->at_limit_milliseconds =
		judged ? SRES_MIN(neighbors->judged.saturated_ms, judged) :
			 SRES_UNKNOWN;
	usage->crowded_milliseconds =
		judged ? SRES_MIN(neighbors->judged.crowded_ms, judged) :
			 SRES_UNKNOWN;
	if (neighbors->maybe_taken)
		sres_usage_mark_incomplete(usage);
}

/* Steps share the host's readings, which add up to two in an interval. */
static uint64_t _neighbors_max_age(const sres_meter_t *meter)
{
	uint64_t age = (sres_clock_ns() - meter->traffic.start) / 4;

	if (meter->interval)
		age = SRES_MIN(age, meter->interval / 2);
	return age / SRES_NS_PER_MS;
}

static void _sample(sres_meter_t *meter, uint64_t neighbors_max_age)
{
	sres_traffic_sample(&meter->traffic, sres_clock_ns());
	sres_traffic_close_window(&meter->traffic);
	sres_limit_watch_sample(&meter->limits);
	_sample_neighbors(&meter->neighbors, neighbors_max_age);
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

	_start_neighbors(&meter->neighbors, setup);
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
	const neighbors_t *neighbors = &meter->neighbors;
	sres_traffic_sums_t sums;
	sres_totals_t totals;

	pthread_mutex_lock(&meter->lock);
	if (!meter->stopped &&
	    (sres_clock_ns() - meter->totals_time > READING_LIFETIME)) {
		sres_traffic_sample(&meter->traffic, sres_clock_ns());
		sres_fabric_sample(&meter->fabric,
				   SRES_IB_BYTES | SRES_IB_PACKETS);
		_sample_neighbors(&meter->neighbors, _neighbors_max_age(meter));
		meter->totals_time = sres_clock_ns();
	}

	sums = sres_traffic_sums(&meter->traffic, NULL);
	totals = (sres_totals_t) {
		.memory_bytes = sums.bytes,
		.memory_remote_bytes = sums.remote_bytes,
		.cache_bytes = sums.occupancy,
		.cache_peak_bytes = meter->traffic.peak_occupancy,
		.throttled_milliseconds = meter->limits.throttled_ms,
		.neighbor_bytes = _if_counted(neighbors, neighbors->bytes),
		.saturated_milliseconds =
			_if_counted(neighbors, neighbors->saturated_ms),
		.judged = sres_host_counters_pending(&neighbors->latest,
						     neighbors->watcher.step),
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
	_describe_neighbors(&meter->neighbors, usage);
	sres_fabric_describe(&meter->fabric, shared, &usage->infiniband);
}

extern void sres_meter_free(sres_meter_t *meter)
{
	if (!meter)
		return;
	sres_meter_stop(meter);
	sres_traffic_free(&meter->traffic);
	sres_fabric_free(&meter->fabric);
	sres_vec_free(&meter->neighbors.l3_domains);
	sres_vec_free(&meter->neighbors.memory_domains);
	sres_host_counters_free(&meter->neighbors.latest);
	sres_limit_watch_free(&meter->limits);
	pthread_cond_destroy(&meter->wake);
	pthread_mutex_destroy(&meter->lock);
	free(meter);
}
