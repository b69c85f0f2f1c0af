/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's hold on cpufreq policies, and their return to what they were. */

#include "src/resctrl/frequency/frequency.h"

#include <errno.h>
#include <stdio.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/base/units.h"
#include "src/resctrl/ledger/ledger.h"

static sres_word_t _name(int id)
{
	sres_word_t name;

	snprintf(name.text, sizeof(name.text), "%d", id);
	return name;
}

/* It fails with ENOENT if nobody holds the policy. */
static int _load(int id, sres_frequency_record_t *record, sres_error_t *err)
{
	json_object *object =
		sres_ledger_read(SRES_RECORD_CPUFREQ, _name(id).text, err);
	bool ok;

	*record = (sres_frequency_record_t) { 0 };
	if (!object)
		return -1;
	ok = sres_frequency_record_from_json(object, record);
	json_object_put(object);
	if (ok)
		return 0;
	sres_frequency_record_free(record);
	return sres_fail(err, EINVAL, "the record %s/%s/%d is damaged",
			 SRES_LEDGER_DIR, SRES_RECORD_CPUFREQ, id);
}

/* It takes the object. */
static int _write(const char *kind, const char *name, json_object *object,
		  sres_error_t *err)
{
	int rc = sres_ledger_write(kind, name, object, 0600, err);

	json_object_put(object);
	return rc;
}

static int _save(int id, const sres_frequency_record_t *record,
		 sres_error_t *err)
{
	return _write(SRES_RECORD_CPUFREQ, _name(id).text,
		      sres_frequency_record_to_json(record), err);
}

static bool _gone(const char *step)
{
	return !sres_file_exists("%s/%s/%s", SRES_LEDGER_DIR, SRES_RECORD_STEP,
				 step) &&
	       (errno == ENOENT);
}

/* Whether there were any. */
static bool _drop_the_gone(sres_frequency_record_t *record)
{
	size_t before = record->holders.count;

	for (size_t i = before; i-- > 0;)
		if (_gone(record->holders.at[i].step))
			sres_frequency_record_leave(record,
						    record->holders.at[i].step);
	return record->holders.count != before;
}

static int _begin_record(const sres_cpufreq_policy_t *policy,
			 sres_frequency_record_t *record, sres_error_t *err)
{
	sres_cpufreq_settings_t *original = &record->original;

	sres_cpufreq_flush("", policy->id);
	if (sres_cpufreq_get("", policy->id, original, err))
		return -1;
	record->lowest = SRES_MIN(original->min, original->max);
	record->highest = original->max;
	if (_save(policy->id, record, err))
		return -1;
	sres_cpufreq_see_through_caps("", policy, original);
	return 0;
}

static int _hold(const sres_frequency_t *frequency,
		 const sres_cpufreq_policy_t *policy,
		 sres_frequency_outcome_t *outcome, sres_error_t *err)
{
	sres_frequency_holder_t holder = { .step = frequency->step,
					   .job_id = frequency->job_id };
	const sres_frequency_holder_t *owner;
	sres_frequency_record_t record;
	int rc;

	if (_load(policy->id, &record, err) &&
	    ((err->code != ENOENT) || _begin_record(policy, &record, err)))
		return -1;
	_drop_the_gone(&record);
	holder.wanted = sres_frequency_resolve(
		&record, policy, &frequency->spec, &outcome->gaps);
	outcome->wanted = holder.wanted;
	owner = sres_frequency_record_owner(&record);
	if (owner && (owner->job_id != holder.job_id) &&
	    sres_bitset_overlap(&owner->cpus, &frequency->cpus) &&
	    !sres_cpufreq_alike(&owner->wanted, &holder.wanted))
		outcome->displaced_job = owner->job_id;

	sres_bitset_or(&holder.cpus, &frequency->cpus);
	sres_bitset_and(&holder.cpus, &policy->cpus);
	sres_frequency_record_join(&record, &holder);
	record.stuck = false;
	rc = _save(policy->id, &record, err);
	sres_bitset_free(&holder.cpus);
	sres_frequency_record_free(&record);
	return rc;
}

static void _settle(const sres_frequency_t *frequency, int id,
		    sres_frequency_outcome_t *outcome)
{
	const sres_cpufreq_settings_t *due = &outcome->wanted;
	const sres_frequency_holder_t *owner = NULL;
	sres_frequency_record_t record;
	sres_error_t err;

	if (!_load(id, &record, &err))
		owner = sres_frequency_record_owner(&record);
	if (owner) {
		due = &owner->wanted;
		if (owner->job_id != frequency->job_id)
			outcome->other_job = owner->job_id;
	}

	/* Only a write shows whether the kernel refuses, and flushes limits. */
	if (sres_cpufreq_set("", id, due, &err))
		sres_replace(&outcome->refusal, err.text);
	if (sres_cpufreq_get("", id, &outcome->given, &err)) {
		outcome->given.governor[0] = '\0';
		sres_replace(&outcome->refusal, err.text);
	}
	sres_frequency_record_free(&record);
}

extern void sres_frequency_settle(sres_frequency_t *frequency)
{
	for (size_t i = 0; i < frequency->policies.count; i++)
		_settle(frequency, frequency->policies.at[i].id,
			&frequency->outcomes[i]);
}

/*
 * Takes a step, which may be NULL, and those that are gone out of a record, and
 * has the kernel follow. It fails if that is worth another try, as when the
 * policy's CPUs are offline.
 */
static int _vacate(int id, const char *step, sres_notices_t *log)
{
	const sres_frequency_holder_t *owner;
	sres_frequency_record_t record;
	sres_error_t err;
	bool left;
	int rc = 0;

	if (_load(id, &record, &err)) {
		if (err.code != ENOENT)
			sres_notice(log, SRES_NOTICE_WARNING,
				    "leaving the frequency of CPU %d alone: %s",
				    id, err.text);
		return 0;
	}
	left = sres_frequency_record_leave(&record, step);
	left |= _drop_the_gone(&record);
	owner = sres_frequency_record_owner(&record);
	if (owner && !left && !record.stuck)
		goto done;

	/* The kernel goes first: until the record follows, it can be redone. */
	rc = sres_cpufreq_set("", id, owner ? &owner->wanted : &record.original,
			      &err);
	if (rc && !record.stuck)
		sres_notice(log, SRES_NOTICE_WARNING,
			    "cannot put back the frequency of CPU %d yet: %s",
			    id, err.text);
	if (!rc && !owner) {
		sres_ledger_remove(SRES_RECORD_CPUFREQ, _name(id).text);
	} else if (left || (record.stuck != !!rc)) {
		record.stuck = rc;
		rc |= _save(id, &record, NULL);
	}
done:
	sres_frequency_record_free(&record);
	return rc;
}

static int _vacate_all(const char *step, sres_notices_t *log)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(SRES_RECORD_CPUFREQ, &names, NULL);
	uint64_t id;

	sres_vec_for_each (name, &names)
		if (sres_parse_u64(*name, 10, &id) && (id < SRES_BITSET_LIMIT))
			rc |= _vacate((int) id, step, log);
	sres_names_free(&names);
	return rc;
}

extern int sres_frequency_hold(sres_frequency_t *frequency, sres_error_t *err)
{
	sres_cpufreq_policies_t *policies = &frequency->policies;

	sres_cpufreq_find("", &frequency->cpus, policies);
	if (!policies->count)
		return 0;
	/* A requeued job's step has the name of a killed one, on other CPUs. */
	if (sres_ledger_has(SRES_RECORD_CPUFREQ_STEP, frequency->step))
		frequency->undo_pending = _vacate_all(frequency->step, NULL);
	frequency->outcomes =
		sres_alloc(policies->count, sizeof(*frequency->outcomes));
	if (_write(SRES_RECORD_CPUFREQ_STEP, frequency->step,
		   json_object_new_object(), err))
		return -1;
	for (size_t i = 0; i < policies->count; i++)
		if (_hold(frequency, &policies->at[i], &frequency->outcomes[i],
			  err))
			return -1;
	return 0;
}

extern void sres_frequency_release(sres_frequency_t *frequency,
				   sres_notices_t *log)
{
	int rc = 0;

	sres_vec_for_each (policy, &frequency->policies)
		rc |= _vacate(policy->id, frequency->step, log);
	if (!rc && !frequency->undo_pending)
		sres_ledger_remove(SRES_RECORD_CPUFREQ_STEP, frequency->step);
}

static void _list_the_gone(sres_names_t *gone)
{
	sres_names_t steps = { 0 };

	sres_ledger_list(SRES_RECORD_CPUFREQ_STEP, &steps, NULL);
	sres_vec_for_each (step, &steps)
		if (_gone(*step))
			sres_names_add(gone, *step);
	sres_names_free(&steps);
}

extern void sres_frequency_sweep_locked(sres_notices_t *log)
{
	sres_names_t gone = { 0 };
	int rc;

	_list_the_gone(&gone);
	rc = _vacate_all(NULL, log);
	for (size_t i = 0; !rc && (i < gone.count); i++) {
		sres_ledger_remove(SRES_RECORD_CPUFREQ_STEP, gone.at[i]);
		sres_notice(log, SRES_NOTICE_INFO,
			    "undid the CPU frequency of step %s", gone.at[i]);
	}
	sres_names_free(&gone);
}

extern void sres_frequency_sweep(sres_notices_t *log)
{
	sres_names_t gone = { 0 };
	int lock;

	_list_the_gone(&gone);
	if (gone.count && ((lock = sres_ledger_lock(NULL)) >= 0)) {
		sres_frequency_sweep_locked(log);
		sres_ledger_unlock(lock);
	}
	sres_names_free(&gone);
}

extern void sres_frequency_free(sres_frequency_t *frequency)
{
	for (size_t i = 0; i < frequency->policies.count; i++)
		free(frequency->outcomes[i].refusal);
	free(frequency->outcomes);
	sres_cpufreq_policies_free(&frequency->policies);
	sres_bitset_free(&frequency->cpus);
	free(frequency->step);
	*frequency = (sres_frequency_t) { 0 };
}
