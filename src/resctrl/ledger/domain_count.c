/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bringing a domain's record up to date from the kernel's counters. */

#include "src/resctrl/ledger/domain_count.h"

#include "src/resctrl/base/clock.h"
#include "src/resctrl/ledger/live_steps.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/node/counters.h"
#include "src/resctrl/node/resctrl_fs.h"

/* A step's tasks move less than this before they are in its own group. */
#define NEGLIGIBLE_BYTES (UINT64_C(64) << 20)

/* The most that the groups can move while they are being read: 1 TB/s. */
#define MOST_BYTES_PER_NS 1000

/* One reading of a domain. */
typedef struct {
	sres_domain_record_t *record;
	const sres_hardware_t *hardware;
	uint64_t span; /* since the one before */
	sres_live_steps_t steps;
	sres_names_t seen; /* directories */
	uint64_t cache_bytes;
} reading_t;

static void _mark_incomplete(sres_domain_record_t *record)
{
	sres_vec_for_each (watch, &record->watches)
		watch->totals.gaps++;
}

static bool _runs_elsewhere(const reading_t *reading,
			    const sres_step_record_t *step)
{
	sres_vec_for_each (domain, &reading->hardware->monitored)
		if (domain->id == reading->record->id)
			return step->confined &&
			       !sres_domain_counts(reading->hardware, domain,
						   &step->cpus);
	return false;
}

/* Its traffic is in its control group's count, which can go at any time. */
static bool _runs_uncounted(const reading_t *reading,
			    const sres_step_record_t *step)
{
	return step->control && !step->monitored && !step->idle &&
	       !_runs_elsewhere(reading, step);
}

/* A group that was made after the first reading has counted from 0. */
static sres_counted_group_t *_group(sres_domain_record_t *record,
				    const char *directory)
{
	sres_counted_group_t *added;

	sres_vec_for_each (group, &record->groups)
		if (sres_equal(group->directory, directory))
			return group;
	added = sres_vec_push(&record->groups);
	added->directory = sres_strdup(directory);
	added->bytes = record->time ? 0 : SRES_UNKNOWN;
	return added;
}

static void _forget(sres_domain_record_t *record, sres_counted_group_t *group)
{
	free(group->directory);
	sres_vec_remove(&record->groups, group - record->groups.at);
}

static uint64_t _read(const reading_t *reading, const char *directory,
		      sres_event_t event)
{
	sres_counters_t counters;

	sres_counter_read(reading->hardware, directory, reading->record->id,
			  event, &counters);

	/* AMD starts to count only when a group first runs in the domain. */
	if (counters.unavailable[event] && (event == SRES_EVENT_TOTAL)) {
		uint64_t last = _group(reading->record, directory)->bytes;

		if (!last || (last == SRES_UNKNOWN))
			return 0;
	}
	return counters.bytes[event];
}

/* Gives the rise of a group's count to the watches of all other jobs. */
static void _add_count(reading_t *reading, const char *directory, uint32_t job,
		       uint64_t bytes, uint64_t error)
{
	sres_domain_record_t *record = reading->record;
	sres_counted_group_t *group = _group(record, directory);
	uint64_t rise = sres_counter_rise(reading->hardware, group->bytes,
					  bytes, reading->span);

	sres_names_add(&reading->seen, directory);
	if ((bytes < group->bytes) && (group->bytes - bytes <= group->error))
		return;
	if (rise == SRES_UNKNOWN) {
		_mark_incomplete(record);
	} else {
		record->bytes_since += rise;
		sres_vec_for_each (watch, &record->watches)
			if (!job || (watch->job != job))
				watch->totals.bytes += rise;
	}

	/* After a jump, the new count is as doubtful as the old one. */
	if (bytes != SRES_UNKNOWN) {
		bool jumped = (rise == SRES_UNKNOWN) &&
			      (group->bytes != SRES_UNKNOWN);

		group->bytes = jumped ? SRES_UNKNOWN : bytes;
		group->error = jumped ? 0 : error;
	}
}

/* Until the reading ends, a watch's cache_bytes are those of its own job. */
static void _add_own_cache(reading_t *reading, const char *directory,
			   uint32_t job)
{
	uint64_t bytes = job ? _read(reading, directory, SRES_EVENT_OCCUPANCY) :
			       SRES_UNKNOWN;

	sres_vec_for_each (watch, &reading->record->watches)
		if (watch->job == job)
			sres_figure_add(&watch->totals.cache_bytes, bytes);
}

/* Returns the group's count, which is part of that of its control group. */
static uint64_t _count_monitor(reading_t *reading, const char *directory)
{
	uint32_t job = 0;
	uint64_t bytes;

	sres_vec_for_each (step, &reading->steps) {
		if (!sres_equal(step->monitor, directory))
			continue;
		if (_runs_elsewhere(reading, &step->record))
			return 0;
		job = step->record.id.job;
	}
	bytes = _read(reading, directory, SRES_EVENT_TOTAL);
	_add_count(reading, directory, job, bytes, 0);
	_add_own_cache(reading, directory, job);
	return bytes;
}

/*
 * The kernel adds the monitoring groups into their control group's count, and
 * takes them out when they are removed. So it is the difference that rises. It
 * is too high by what they moved between their reads and that of the whole.
 */
static void _count_control(reading_t *reading, const char *root,
			   const char *control)
{
	char *directory = sres_group_path(root, control, NULL);
	uint64_t start = sres_clock_ns(), parts = 0, whole;
	sres_names_t monitors = { 0 };
	bool known = !sres_fs_list_monitors(root, control, &monitors, NULL);

	sres_vec_for_each (name, &monitors) {
		char *monitor = sres_group_path(root, control, *name);
		uint64_t bytes = _count_monitor(reading, monitor);

		known &= (bytes != SRES_UNKNOWN);
		parts += bytes;
		free(monitor);
	}
	if (!sres_counter_is_missing(reading->hardware, directory,
				     reading->record->id))
		whole = _read(reading, directory, SRES_EVENT_TOTAL);
	else /* Ours need none: their tasks are in monitoring groups. */
		whole = sres_group_name_is_ours(control) ? parts : SRES_UNKNOWN;
	known &= (whole != SRES_UNKNOWN);
	_add_count(reading, directory, 0,
		   known ? whole - SRES_MIN(parts, whole) : SRES_UNKNOWN,
		   NEGLIGIBLE_BYTES +
			   ((sres_clock_ns() - start) * MOST_BYTES_PER_NS));
	sres_figure_add(&reading->cache_bytes,
			_read(reading, directory, SRES_EVENT_OCCUPANCY));
	sres_names_free(&monitors);
	free(directory);
}

/* What a group moved last is lost, unless its tasks were in other groups. */
static void _forget_removed(reading_t *reading)
{
	sres_domain_record_t *record = reading->record;

	for (size_t i = record->groups.count; i--;) {
		sres_counted_group_t *group = &record->groups.at[i];

		if (sres_names_has(&reading->seen, group->directory))
			continue;
		if (group->bytes >= group->error)
			_mark_incomplete(record);
		_forget(record, group);
	}
}

static void _add_span(const reading_t *reading, uint64_t bandwidth)
{
	const sres_domain_record_t *record = reading->record;
	double most = (double) bandwidth * (double) reading->span /
		      SRES_NS_PER_SECOND;
	bool saturated = bandwidth && ((double) record->bytes_since * 100 >=
				       most * SRES_SATURATED_PERCENT);

	sres_vec_for_each (watch, &record->watches) {
		sres_domain_totals_t *totals = &watch->totals;
		uint64_t all = reading->cache_bytes;

		totals->until += reading->span;
		totals->saturated_ns += saturated ? reading->span : 0;
		if (all == SRES_UNKNOWN) {
			totals->cache_bytes = SRES_UNKNOWN;
			continue;
		}
		totals->cache_bytes = all - SRES_MIN(totals->cache_bytes, all);
		totals->held += (totals->cache_bytes >> 10) *
				(reading->span / SRES_NS_PER_MS);
	}
}

extern void sres_domain_count(sres_domain_record_t *record,
			      const sres_domain_watcher_t *reader)
{
	uint64_t now = sres_clock_ns();
	reading_t reading = {
		.record = record,
		.hardware = reader->hardware,
		.span = now - record->time,
		.cache_bytes = SRES_UNKNOWN,
	};
	sres_names_t controls = { 0 };

	sres_vec_for_each (watch, &record->watches)
		watch->totals.cache_bytes = 0;
	sres_live_steps_read(reader->root, &reading.steps, NULL);
	sres_vec_for_each (step, &reading.steps)
		if (step->readable && _runs_uncounted(&reading, &step->record))
			_mark_incomplete(record);
	sres_names_add(&controls, "");
	sres_fs_list_controls(reader->root, &controls, NULL);
	sres_vec_for_each (control, &controls)
		_count_control(&reading, reader->root, *control);
	_forget_removed(&reading);
	_add_span(&reading, reader->bandwidth);
	record->time = now;
	record->bytes_since = 0;
	sres_names_free(&controls);
	sres_names_free(&reading.seen);
	sres_live_steps_free(&reading.steps);
}

extern void sres_domain_count_last(sres_domain_record_t *record,
				   const sres_hardware_t *hardware,
				   const sres_step_record_t *step,
				   const char *monitor)
{
	reading_t reading = {
		.record = record,
		.hardware = hardware,
		.span = sres_clock_ns() - record->time,
	};

	if (_runs_uncounted(&reading, step))
		_mark_incomplete(record);
	if (!monitor || _runs_elsewhere(&reading, step))
		return;
	_add_count(&reading, monitor, step->id.job,
		   _read(&reading, monitor, SRES_EVENT_TOTAL), 0);
	_forget(record, _group(record, monitor));
	sres_names_free(&reading.seen);
}
