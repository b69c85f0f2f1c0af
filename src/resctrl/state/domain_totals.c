/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all the groups in an L3 domain have moved and held. */

#include "src/resctrl/state/domain_totals.h"

#include <errno.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/state/ledger.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/util/clock.h"

/* Bringing a domain's record up to date from the kernel's counters. */

/* A monitoring group, or the part of a control group that is in none. */
typedef struct {
	char *directory;
	uint64_t bytes; /* the count so far, or SRES_UNKNOWN */
	uint64_t error; /* by how much that may be too high */
} sres_counted_group_t;

typedef struct {
	char *name;
	uint32_t job;
	uint64_t expires; /* if job is 0 */
	sres_domain_totals_t totals;
} sres_domain_watch_t;

typedef struct {
	int id;
	uint64_t time; /* of the latest reading; 0 before the first */
	uint64_t bytes_since; /* of the steps that have ended since then */
	SRES_VEC(sres_counted_group_t) groups;
	SRES_VEC(sres_domain_watch_t) watches;
} sres_domain_record_t;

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
static void _count_control(reading_t *reading, const char *control)
{
	char *directory = sres_group_path(control, NULL);
	uint64_t start = sres_clock_ns(), parts = 0, whole;
	sres_names_t monitors = { 0 };
	bool known = !sres_fs_list_monitors(control, &monitors, NULL);

	sres_vec_for_each (name, &monitors) {
		char *monitor = sres_group_path(control, *name);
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

/* Reads every group that can use the domain, and adds to every watch. */
static void _domain_count(sres_domain_record_t *record,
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
	sres_live_steps_read(&reading.steps);
	sres_vec_for_each (step, &reading.steps)
		if (step->readable && _runs_uncounted(&reading, &step->record))
			_mark_incomplete(record);
	sres_names_add(&controls, "");
	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls)
		_count_control(&reading, *control);
	_forget_removed(&reading);
	_add_span(&reading, reader->bandwidth);
	record->time = now;
	record->bytes_since = 0;
	sres_names_free(&controls);
	sres_names_free(&reading.seen);
	sres_live_steps_free(&reading.steps);
}

/* Reads the group of a step that ends, and forgets it. monitor may be NULL. */
static void _domain_count_last(sres_domain_record_t *record,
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

#define WATCH_LIFETIME (600 * SRES_NS_PER_SECOND)

/*
 * Every reading is used for this long for each group in it. So however many
 * steps start and end, only about 50 groups of a domain are read in a second.
 */
#define SHORTEST_USE_PER_GROUP (20 * SRES_NS_PER_MS)

/* Times and counts need all 64 bits, which only a mask has in a record. */
static const sres_field_t group_fields[] = {
	SRES_FIELD(sres_counted_group_t, directory, TEXT),
	SRES_FIELD(sres_counted_group_t, bytes, MASK),
	SRES_FIELD(sres_counted_group_t, error, MASK),
	{ 0 },
};

static const sres_field_t totals_fields[] = {
	SRES_FIELD(sres_domain_totals_t, since, MASK),
	SRES_FIELD(sres_domain_totals_t, until, MASK),
	SRES_FIELD(sres_domain_totals_t, bytes, MASK),
	SRES_FIELD(sres_domain_totals_t, cache_bytes, MASK),
	SRES_FIELD(sres_domain_totals_t, held, MASK),
	SRES_FIELD(sres_domain_totals_t, saturated_ns, MASK),
	SRES_FIELD(sres_domain_totals_t, gaps, UNSIGNED),
	{ 0 },
};

static const sres_field_t watch_fields[] = {
	SRES_FIELD(sres_domain_watch_t, name, TEXT),
	SRES_FIELD(sres_domain_watch_t, job, UNSIGNED),
	SRES_FIELD(sres_domain_watch_t, expires, MASK),
	SRES_FIELD(sres_domain_watch_t, totals, STRUCT,
		   .fields = totals_fields),
	{ 0 },
};

static const sres_field_t record_fields[] = {
	SRES_FIELD(sres_domain_record_t, id, INT),
	SRES_FIELD(sres_domain_record_t, time, MASK),
	SRES_FIELD(sres_domain_record_t, bytes_since, MASK),
	SRES_VEC_FIELD(sres_domain_record_t, groups, STRUCT,
		       .fields = group_fields),
	SRES_VEC_FIELD(sres_domain_record_t, watches, STRUCT,
		       .fields = watch_fields),
	{ 0 },
};

/* Named by the domain's id. They tell who used how much, so are for root. */
static const sres_record_kind_t records = {
	.directory = "domains",
	.mode = 0600,
	.fields = record_fields,
};

/* No step waits for a holder that is stuck: only figures are at stake. */
static int _lock(sres_error_t *err)
{
	if (sres_lock_seems_stuck(SRES_DOMAINS_LOCK))
		return sres_fail(err, EBUSY,
				 "the lock %s is not being released",
				 SRES_DOMAINS_LOCK);
	return sres_lock_take(SRES_DOMAINS_LOCK, err);
}

static sres_domain_watch_t *_find_watch(const sres_domain_record_t *record,
					const char *name)
{
	sres_vec_for_each (watch, &record->watches)
		if (sres_equal(watch->name, name))
			return watch;
	return NULL;
}

static void _end_watch(sres_domain_record_t *record, sres_domain_watch_t *watch)
{
	sres_fields_free(watch_fields, watch);
	sres_vec_remove(&record->watches, watch - record->watches.at);
}

static void _end_abandoned_watches(sres_domain_record_t *record)
{
	for (size_t i = record->watches.count; i--;) {
		sres_domain_watch_t *watch = &record->watches.at[i];

		if (watch->job ?
			    !sres_ledger_has(&sres_step_records, watch->name) :
			    (watch->expires < sres_clock_ns()))
			_end_watch(record, watch);
	}
}

/* Returns whether the record has changed. */
static bool _update(sres_domain_record_t *record,
		    const sres_domain_watcher_t *watcher, uint64_t max_age)
{
	uint64_t shortest = record->groups.count * SHORTEST_USE_PER_GROUP;
	bool old =
		(sres_clock_ns() - record->time > SRES_MAX(max_age, shortest));
	sres_domain_watch_t *watch;

	if (old) {
		_end_abandoned_watches(record);
		_domain_count(record, watcher);
	}
	if ((watch = _find_watch(record, watcher->name)) && watch->job)
		return old;
	if (!watch) {
		watch = sres_vec_push(&record->watches);
		watch->name = sres_strdup(watcher->name);
		watch->job = watcher->job;
		watch->totals.since = watch->totals.until = record->time;
		watch->totals.cache_bytes = SRES_UNKNOWN;
	}
	watch->expires = sres_clock_ns() + WATCH_LIFETIME;
	return true;
}

/* A record that is missing or damaged starts again. */
static int _open(const char *name, sres_domain_record_t *record,
		 sres_error_t *err)
{
	sres_error_t cause;

	if (!sres_ledger_read(&records, name, record, &cause) ||
	    (cause.code == ENOENT) || (cause.code == EINVAL))
		return 0;
	return sres_fail(err, cause.code, "%s", cause.text);
}

extern int sres_domain_totals_read(const sres_domain_watcher_t *watcher,
				   int domain, uint64_t max_age,
				   sres_domain_totals_t *totals,
				   sres_error_t *err)
{
	sres_domain_record_t record = { 0 };
	int lock = _lock(err), rc;
	char *name;

	if (lock < 0)
		return -1;
	name = sres_format("%d", domain);
	if (!(rc = _open(name, &record, err))) {
		record.id = domain;
		if (_update(&record, watcher, max_age))
			rc = sres_ledger_write(&records, name, &record, NULL,
					       err);
		*totals = _find_watch(&record, watcher->name)->totals;
	}
	sres_lock_release(SRES_DOMAINS_LOCK, lock);
	sres_fields_free(record_fields, &record);
	free(name);
	return rc;
}

/* If this fails, the next reading misses the group, and marks the totals. */
static void _leave_domain(const sres_hardware_t *hardware, const char *name,
			  const char *step, const char *monitor)
{
	sres_domain_record_t record = { 0 };
	sres_step_record_t facts = { 0 };
	sres_domain_watch_t *watch;

	if (_open(name, &record, NULL))
		return;
	if ((watch = _find_watch(&record, step)))
		_end_watch(&record, watch);
	_end_abandoned_watches(&record);
	if (!record.watches.count) {
		sres_ledger_remove(&records, name);
	} else {
		sres_ledger_read(&sres_step_records, step, &facts, NULL);
		_domain_count_last(&record, hardware, &facts, monitor);
		sres_ledger_write(&records, name, &record, NULL, NULL);
	}
	sres_fields_free(sres_step_records.fields, &facts);
	sres_fields_free(record_fields, &record);
}

extern int sres_domain_totals_leave(const sres_hardware_t *hardware,
				    const char *step, const char *monitor,
				    sres_error_t *err)
{
	sres_names_t names = { 0 };
	int lock = -1, rc = 0;

	sres_ledger_list(&records, &names, NULL);
	if (names.count && ((lock = _lock(NULL)) >= 0))
		sres_vec_for_each (name, &names)
			_leave_domain(hardware, *name, step, monitor);

	/* Under the lock, or a reading could count the group again from 0. */
	if (monitor)
		rc = sres_fs_remove(monitor, err);
	sres_lock_release(SRES_DOMAINS_LOCK, lock);
	sres_names_free(&names);
	return rc;
}
