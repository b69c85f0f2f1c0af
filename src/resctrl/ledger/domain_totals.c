/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all the groups in an L3 domain have moved and held. */

#include "src/resctrl/ledger/domain_totals.h"

#include <errno.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/ledger/domain_count.h"
#include "src/resctrl/ledger/lock.h"
#include "src/resctrl/node/counters.h"
#include "src/resctrl/node/resctrl_fs.h"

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
static int _lock(const char *root, sres_error_t *err)
{
	if (sres_lock_seems_stuck(root, SRES_DOMAINS_LOCK))
		return sres_fail(err, EBUSY,
				 "the lock %s is not being released",
				 SRES_DOMAINS_LOCK);
	return sres_lock_take(root, SRES_DOMAINS_LOCK, err);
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

static void _end_abandoned_watches(const char *root,
				   sres_domain_record_t *record)
{
	for (size_t i = record->watches.count; i--;) {
		sres_domain_watch_t *watch = &record->watches.at[i];

		if (watch->job ? !sres_ledger_has(root, &sres_step_records,
						  watch->name) :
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
		_end_abandoned_watches(watcher->root, record);
		sres_domain_count(record, watcher);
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
static int _open(const char *root, const char *name,
		 sres_domain_record_t *record, sres_error_t *err)
{
	sres_error_t cause;

	if (!sres_ledger_read(root, &records, name, record, &cause) ||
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
	int lock = _lock(watcher->root, err), rc;
	char *name;

	if (lock < 0)
		return -1;
	name = sres_format("%d", domain);
	if (!(rc = _open(watcher->root, name, &record, err))) {
		record.id = domain;
		if (_update(&record, watcher, max_age))
			rc = sres_ledger_write(watcher->root, &records, name,
					       &record, NULL, err);
		*totals = _find_watch(&record, watcher->name)->totals;
	}
	sres_lock_release(watcher->root, SRES_DOMAINS_LOCK, lock);
	sres_fields_free(record_fields, &record);
	free(name);
	return rc;
}

/* If this fails, the next reading misses the group, and marks the totals. */
static void _leave_domain(const char *root, const sres_hardware_t *hardware,
			  const char *name, const char *step,
			  const char *monitor)
{
	sres_domain_record_t record = { 0 };
	sres_step_record_t facts = { 0 };
	sres_domain_watch_t *watch;

	if (_open(root, name, &record, NULL))
		return;
	if ((watch = _find_watch(&record, step)))
		_end_watch(&record, watch);
	_end_abandoned_watches(root, &record);
	if (!record.watches.count) {
		sres_ledger_remove(root, &records, name);
	} else {
		sres_ledger_read(root, &sres_step_records, step, &facts, NULL);
		sres_domain_count_last(&record, hardware, &facts, monitor);
		sres_ledger_write(root, &records, name, &record, NULL, NULL);
	}
	sres_fields_free(sres_step_records.fields, &facts);
	sres_fields_free(record_fields, &record);
}

extern int sres_domain_totals_leave(const char *root,
				    const sres_hardware_t *hardware,
				    const char *step, const char *monitor,
				    sres_error_t *err)
{
	sres_names_t names = { 0 };
	int lock = -1, rc = 0;

	sres_ledger_list(root, &records, &names, NULL);
	if (names.count && ((lock = _lock(root, NULL)) >= 0))
		sres_vec_for_each (name, &names)
			_leave_domain(root, hardware, *name, step, monitor);

	/* Under the lock, or a reading could count the group again from 0. */
	if (monitor)
		rc = sres_fs_remove(monitor, err);
	sres_lock_release(root, SRES_DOMAINS_LOCK, lock);
	sres_names_free(&names);
	return rc;
}
