/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling one step while it runs. */

#include "src/resctrl/usage/meter.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/base/thread.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/usage/given.h"

/* How long a reading is reused: Slurm asks for each task, and at each exit. */
#define READING_LIFETIME (SRES_NS_PER_SECOND / 2)

/* Bounds the record of a long step whose limits change often. */
#define MAX_CHANGES 32

struct sres_meter {
	const sres_hardware_t *hardware;
	const sres_grant_t *grant;
	uint64_t interval;
	time_t start;
	time_t end;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t wake;
	pthread_t thread;
	bool has_thread;
	bool stopped;

	sres_traffic_t traffic;
	sres_fabric_t fabric;
	uint64_t totals_time; /* when the totals were last read for a caller */

	char *group; /* the directory of the control group, if it is watched */
	char *root_group;
	uint64_t *values; /* as last seen there */
	json_object *changes;
	uint64_t change_count;
};

/* Reads a group's schemata, in the slots that the step uses; or NULL. */
static uint64_t *_read_limits(const sres_meter_t *meter, const char *group)
{
	char *text = sres_file_read(NULL, "%s/schemata", group);
	uint64_t *values;

	if (!text)
		return NULL;
	values = sres_schemata_new(meter->hardware);
	sres_schemata_read(meter->hardware, text, values);
	for (size_t slot = 0; slot < meter->hardware->slots; slot++)
		if (meter->grant->values[slot] == SRES_UNSET)
			values[slot] = SRES_UNSET;
	free(text);
	return values;
}

static bool _same(const sres_meter_t *meter, const uint64_t *a,
		  const uint64_t *b)
{
	return !memcmp(a, b, meter->hardware->slots * sizeof(*a));
}

static void _record_change(sres_meter_t *meter, const uint64_t *values,
			   const sres_bitset_t *private_slots)
{
	json_object *change = json_object_new_object();

	sres_json_put_u64(change, "time", time(NULL));
	sres_json_put(change, "given",
		      sres_given_json(meter->hardware, values, private_slots,
				      &meter->grant->whole_domains));

	/* When the array is full, the newest change replaces its last one. */
	json_object_array_put_idx(
		meter->changes, SRES_MIN(meter->change_count, MAX_CHANGES - 1),
		change);
	meter->change_count++;
}

/* Records new values, unless private ways have only moved. */
static void _compare(sres_meter_t *meter, uint64_t *values,
		     const uint64_t *in_root)
{
	sres_bitset_t private_slots = { 0 };

	sres_bitset_for_each (slot, &meter->grant->private_slots) {
		if (!sres_ways_look_private(values[slot], in_root[slot]))
			continue;
		sres_bitset_add(&private_slots, slot);
		if (sres_ways_count(values[slot]) ==
		    sres_ways_count(meter->values[slot]))
			meter->values[slot] = values[slot];
	}
	if (!_same(meter, values, meter->values))
		_record_change(meter, values, &private_slots);
	memcpy(meter->values, values, meter->hardware->slots * sizeof(*values));
	sres_bitset_free(&private_slots);
}

static void _watch_limits(sres_meter_t *meter)
{
	uint64_t *values =
		meter->group ? _read_limits(meter, meter->group) : NULL;
	uint64_t *in_root = NULL, *again = NULL;

	if (!meter->values) {
		meter->values = values;
		return;
	}

	/* The root's masks must be of the same moment as the group's. */
	if (values && !_same(meter, values, meter->values) &&
	    (in_root = _read_limits(meter, meter->root_group)) &&
	    (again = _read_limits(meter, meter->group)) &&
	    _same(meter, values, again))
		_compare(meter, values, in_root);
	free(values);
	free(in_root);
	free(again);
}

static void _sample(sres_meter_t *meter)
{
	sres_traffic_sample(&meter->traffic, sres_clock_ns());
	sres_traffic_close_window(&meter->traffic);
	_watch_limits(meter);
}

/*
 * slurmstepd changes its effective user now and then, so this reads only files
 * that every user can read.
 */
static void *_sampling_thread(void *argument)
{
	sres_meter_t *meter = argument;

	pthread_mutex_lock(&meter->lock);
	while (!meter->stopped) {
		uint64_t due = sres_clock_ns() + meter->interval;
		struct timespec until = { (time_t) (due / SRES_NS_PER_SECOND),
					  (long) (due % SRES_NS_PER_SECOND) };

		while (!meter->stopped &&
		       !pthread_cond_timedwait(&meter->wake, &meter->lock,
					       &until))
			continue;
		if (!meter->stopped)
			_sample(meter);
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

extern sres_meter_t *sres_meter_start(sres_meter_setup_t *setup,
				      sres_notices_t *log)
{
	sres_meter_t *meter = sres_alloc(1, sizeof(*meter));
	pthread_condattr_t monotonic;

	meter->hardware = setup->hardware;
	meter->grant = setup->grant;
	meter->interval = setup->interval;
	meter->start = time(NULL);
	meter->changes = json_object_new_array();
	pthread_mutex_init(&meter->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&meter->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);

	if (setup->watch_limits && setup->grant->values &&
	    setup->grant->control)
		meter->group = sres_group_path(setup->root,
					       setup->grant->control, NULL);
	meter->root_group = sres_group_path(setup->root, "", NULL);
	_watch_limits(meter);
	sres_fabric_start(&meter->fabric, &setup->ports, setup->port_parts);
	sres_traffic_start(&meter->traffic, setup->hardware, setup->directory,
			   setup->cpus, sres_clock_ns());
	if (meter->interval && (meter->traffic.domains.count || meter->group))
		_start_thread(meter, log);
	return meter;
}

extern sres_totals_t sres_meter_totals(sres_meter_t *meter)
{
	sres_traffic_sums_t sums;
	sres_totals_t totals;

	pthread_mutex_lock(&meter->lock);
	if (!meter->stopped &&
	    (sres_clock_ns() - meter->totals_time > READING_LIFETIME)) {
		sres_traffic_sample(&meter->traffic, sres_clock_ns());
		sres_fabric_sample(&meter->fabric,
				   SRES_IB_BYTES | SRES_IB_PACKETS);
		meter->totals_time = sres_clock_ns();
	}
	sums = sres_traffic_sums(&meter->traffic);
	totals = (sres_totals_t) {
		.memory_bytes = sums.bytes,
		.memory_remote_bytes = sums.remote_bytes,
		.cache_bytes = sums.occupancy,
		.cache_peak_bytes = meter->traffic.peak_occupancy,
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
		_sample(meter);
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

	sres_json_put(limits, "changes", json_object_get(meter->changes));
	sres_json_put_u64(limits, "change_count", meter->change_count);
	sres_json_put_u64(record, "start", meter->start);
	sres_json_put_u64(record, "end", meter->end);
	sres_json_put_u64(record, "elapsed_milliseconds",
			  (traffic->latest - traffic->start) / SRES_NS_PER_MS);
	sres_traffic_put(traffic, record);
	sres_fabric_put(&meter->fabric, shared, record);
}

extern void sres_meter_free(sres_meter_t *meter)
{
	if (!meter)
		return;
	sres_meter_stop(meter);
	sres_traffic_free(&meter->traffic);
	sres_fabric_free(&meter->fabric);
	json_object_put(meter->changes);
	pthread_cond_destroy(&meter->wake);
	pthread_mutex_destroy(&meter->lock);
	free(meter->values);
	free(meter->group);
	free(meter->root_group);
	free(meter);
}
