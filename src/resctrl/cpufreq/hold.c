/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's hold on cpufreq policies, and their return to what they were. */

#include "src/resctrl/cpufreq/cpufreq.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/state/records.h"
#include "src/resctrl/util/file.h"

/* The host's cpufreq policies, as slurmd publishes them for its steps. */

#define PUBLISHED_POLICIES "cpufreq"

typedef struct {
	char *stamp;
	sres_cpufreq_policies_t policies;
} published_t;

static const sres_field_t published_fields[] = {
	SRES_FIELD(published_t, stamp, TEXT),
	SRES_VEC_FIELD(published_t, policies, STRUCT,
		       .fields = sres_cpufreq_policy_fields),
	{ 0 },
};

static const sres_record_kind_t published_records = {
	.directory = "host",
	.mode = 0600,
	.fields = published_fields,
};

/* If the record is missing or out of date, this leaves just the new stamp. */
static bool _read_current(published_t *record)
{
	char *stamp = sres_cpufreq_stamp();
	bool current = !sres_ledger_read(&published_records, PUBLISHED_POLICIES,
					 record, NULL) &&
		       sres_equal(record->stamp, stamp);

	if (!current)
		sres_cpufreq_policies_free(&record->policies);
	free(record->stamp);
	record->stamp = stamp;
	return current;
}

extern void sres_cpufreq_publish(void)
{
	sres_bitset_t cpus = { 0 };
	published_t record = { 0 };

	if (!_read_current(&record)) {
		sres_file_read_bitset(&cpus, NULL,
				      "/sys/devices/system/cpu/online");
		sres_cpufreq_find(&cpus, &record.policies);
		sres_ledger_write(&published_records, PUBLISHED_POLICIES,
				  &record, NULL, NULL);
	}
	sres_fields_free(published_fields, &record);
	sres_bitset_free(&cpus);
}

/* As sres_cpufreq_find(), but from the record if that is current. */
static void _cpufreq_find_published(const sres_bitset_t *cpus,
				    sres_cpufreq_policies_t *policies)
{
	published_t record = { 0 };

	if (!_read_current(&record))
		sres_cpufreq_find(cpus, policies);
	sres_vec_for_each (policy, &record.policies) {
		if (!sres_bitset_overlap(&policy->cpus, cpus))
			continue;
		*sres_vec_push(policies) = *policy;
		*policy = (sres_cpufreq_policy_t) { 0 };
	}
	sres_fields_free(published_fields, &record);
}

/* A cpufreq policy in the ledger: its original settings and its holders. */

/* Slurm spreads this many frequencies over a driver that has no table. */
#define EVEN_STEPS 64

#define REQUIRED_SETTINGS(type, member) \
	SRES_FIELD(type, member, STRUCT, \
		   .fields = sres_cpufreq_settings_fields, .required = true)

static const sres_field_t holder_fields[] = {
	SRES_FIELD(sres_frequency_holder_t, step, NAME, .required = true),
	SRES_FIELD_AS("job", sres_frequency_holder_t, job_id, UNSIGNED,
		      .required = true),
	SRES_FIELD(sres_frequency_holder_t, cpus, BITSET, .required = true),
	REQUIRED_SETTINGS(sres_frequency_holder_t, wanted),
	{ 0 },
};

static const sres_field_t record_fields[] = {
	REQUIRED_SETTINGS(sres_frequency_record_t, original),
	SRES_FIELD(sres_frequency_record_t, lowest, UNSIGNED, .required = true),
	SRES_FIELD(sres_frequency_record_t, highest, UNSIGNED,
		   .required = true),
	SRES_FIELD(sres_frequency_record_t, restore_failed, BOOL),
	SRES_VEC_FIELD(sres_frequency_record_t, holders, STRUCT,
		       .fields = holder_fields, .required = true),
	{ 0 },
};

static void _make_table(const sres_frequency_record_t *record,
			const sres_cpufreq_policy_t *policy,
			sres_clocks_t *table)
{
	uint32_t span = record->highest - record->lowest;

	sres_vec_for_each (khz, &policy->table)
		sres_clocks_add(table, *khz);
	if (table->count)
		return;
	for (uint32_t i = 0; i < (EVEN_STEPS - 1); i++)
		sres_clocks_add(table, record->lowest +
					       (i * (span / (EVEN_STEPS - 1))));
	sres_clocks_add(table, record->highest);
}

static uint32_t _pick(sres_freq_t freq, const sres_clocks_t *table,
		      sres_frequency_mismatch_t *mismatch)
{
	mismatch->lowest = table->at[0];
	mismatch->highest = table->at[table->count - 1];
	if ((freq.level == SRES_FREQ_NUMBER) &&
	    ((freq.number < mismatch->lowest) ||
	     (freq.number > mismatch->highest)))
		mismatch->out_of_range = true;
	return sres_cpu_freq_pick(freq, table->at, table->count);
}

extern sres_cpufreq_settings_t
sres_frequency_resolve(const sres_frequency_record_t *record,
		       const sres_cpufreq_policy_t *policy,
		       const sres_cpu_freq_t *spec,
		       sres_frequency_mismatch_t *mismatch)
{
	sres_cpufreq_settings_t wanted = record->original;
	bool fixed = spec->max.level && !spec->min.level;
	const char *governor = fixed ? SRES_GOVERNOR_USERSPACE : spec->governor;
	sres_clocks_t table = { 0 };

	*mismatch = (sres_frequency_mismatch_t) { 0 };
	if (governor && sres_names_has(&policy->governors, governor))
		snprintf(wanted.governor, sizeof(wanted.governor), "%s",
			 governor);
	else if (governor && !fixed) /* equal limits work with any governor */
		mismatch->no_governor = true;

	if (!sres_equal(wanted.governor, record->original.governor)) {
		wanted.preference[0] = '\0';
		wanted.speed = 0;
	}
	if (!spec->max.level)
		return wanted;

	_make_table(record, policy, &table);
	wanted.max = _pick(spec->max, &table, mismatch);
	wanted.min = fixed ? wanted.max : _pick(spec->min, &table, mismatch);
	wanted.min = SRES_MIN(wanted.min, wanted.max);
	if (sres_equal(wanted.governor, SRES_GOVERNOR_USERSPACE))
		wanted.speed = wanted.max;
	sres_vec_free(&table);
	return wanted;
}

extern const sres_frequency_holder_t *
sres_frequency_deciding_holder(const sres_frequency_record_t *record)
{
	if (!record->holders.count)
		return NULL;
	return &record->holders.at[record->holders.count - 1];
}

extern void sres_frequency_add_holder(sres_frequency_record_t *record,
				      const sres_frequency_holder_t *holder)
{
	sres_frequency_holder_t copy = { .step = sres_strdup(holder->step),
					 .job_id = holder->job_id,
					 .wanted = holder->wanted };
	const sres_frequency_holder_t *deciding;
	size_t place;

	sres_bitset_or(&copy.cpus, &holder->cpus);
	sres_frequency_remove_holder(record, holder->step);
	deciding = sres_frequency_deciding_holder(record);
	place = record->holders.count;
	if (deciding && (deciding->job_id != holder->job_id) &&
	    !sres_bitset_overlap(&deciding->cpus, &holder->cpus))
		place = 0;

	*sres_vec_push(&record->holders) = copy;
	memmove(&record->holders.at[place + 1], &record->holders.at[place],
		(record->holders.count - place - 1) * sizeof(copy));
	record->holders.at[place] = copy;
}

extern bool sres_frequency_remove_holder(sres_frequency_record_t *record,
					 const char *step)
{
	for (size_t i = 0; i < record->holders.count; i++) {
		if (sres_equal(record->holders.at[i].step, step)) {
			sres_fields_free(holder_fields, &record->holders.at[i]);
			sres_vec_remove(&record->holders, i);
			return true;
		}
	}
	return false;
}

static bool _range_is_valid(void *read)
{
	const sres_frequency_record_t *record = read;

	return record->lowest <= record->highest;
}

const sres_record_kind_t sres_frequency_records = {
	.directory = "cpufreq",
	.mode = 0600,
	.fields = record_fields,
	.finish = _range_is_valid,
	.backup_on = "/sys/devices/system/cpu/cpufreq",
	.lasting = true,
};

extern void sres_frequency_record_free(sres_frequency_record_t *record)
{
	sres_fields_free(record_fields, record);
}

static const sres_field_t no_fields[] = { { 0 } };
const sres_record_kind_t sres_frequency_holder_records = {
	.directory = "cpufreq-steps",
	.mode = 0600,
	.fields = no_fields,
};

extern int sres_frequency_lock(sres_frequency_t *frequency, sres_error_t *err)
{
	frequency->lock = sres_lock_take(SRES_FREQUENCY_LOCK, err);
	return (frequency->lock < 0) ? -1 : 0;
}

extern void sres_frequency_unlock(sres_frequency_t *frequency)
{
	sres_lock_release(SRES_FREQUENCY_LOCK, frequency->lock);
}

static sres_word_t _name(int policy)
{
	sres_word_t name;

	snprintf(name.text, sizeof(name.text), "%d", policy);
	return name;
}

/* It fails with ENOENT if nobody holds the policy. */
static int _load(const sres_cpufreq_files_t *files,
		 sres_frequency_record_t *record, sres_error_t *err)
{
	*record = (sres_frequency_record_t) { 0 };
	return sres_ledger_read(&sres_frequency_records, _name(files->id).text,
				record, err);
}

static int _save(const sres_cpufreq_files_t *files,
		 const sres_frequency_record_t *record, sres_error_t *err)
{
	return sres_ledger_write(&sres_frequency_records, _name(files->id).text,
				 record, NULL, err);
}

static bool _has_ended(const char *step)
{
	return !sres_ledger_has(&sres_step_records, step) && (errno == ENOENT);
}

/* Returns whether there were any. */
static bool _drop_ended_holders(sres_frequency_record_t *record)
{
	size_t before = record->holders.count;

	for (size_t i = before; i-- > 0;)
		if (_has_ended(record->holders.at[i].step))
			sres_frequency_remove_holder(
				record, record->holders.at[i].step);
	return record->holders.count != before;
}

static void _take_range(sres_frequency_record_t *record)
{
	record->lowest = SRES_MIN(record->original.min, record->original.max);
	record->highest = record->original.max;
}

static int _read_original(sres_cpufreq_files_t *files,
			  const sres_cpufreq_policy_t *policy,
			  sres_frequency_record_t *record, sres_error_t *err)
{
	sres_cpufreq_settings_t *original = &record->original;

	if (sres_cpufreq_get_all(files, original, err))
		return -1;
	_take_range(record);
	if (policy->hardware_max && ((original->min > policy->hardware_min) ||
				     (original->max < policy->hardware_max))) {
		if (_save(files, record, err))
			return -1;
		sres_cpufreq_remove_caps(files, policy, original);
		_take_range(record);
	}

	/* The hardware's maximum itself rises when turbo is switched on. */
	if (policy->hardware_max && (original->max >= policy->hardware_max))
		original->max = SRES_CPUFREQ_NO_MAX;
	return 0;
}

static void _find_target(const sres_frequency_t *frequency,
			 const sres_frequency_record_t *record,
			 sres_frequency_outcome_t *outcome)
{
	const sres_frequency_holder_t *deciding =
		sres_frequency_deciding_holder(record);

	outcome->target =
		deciding ? deciding->wanted : outcome->unheld.original;
	if (deciding && (deciding->job_id != frequency->job_id))
		outcome->other_job = deciding->job_id;
}

static int _hold(const sres_frequency_t *frequency,
		 const sres_cpufreq_policy_t *policy,
		 sres_frequency_outcome_t *outcome, sres_error_t *err)
{
	sres_frequency_holder_t holder = { .step = frequency->step,
					   .job_id = frequency->job_id };
	const sres_frequency_holder_t *deciding;
	sres_frequency_record_t record;
	int rc;

	if (frequency->flush_first)
		sres_cpufreq_flush(&outcome->files);
	if (_load(&outcome->files, &record, err) &&
	    ((err->code != ENOENT) ||
	     _read_original(&outcome->files, policy, &record, err)))
		return -1;
	_drop_ended_holders(&record);
	outcome->unheld = (sres_frequency_record_t) {
		.original = record.original,
		.lowest = record.lowest,
		.highest = record.highest,
	};

	holder.wanted = sres_frequency_resolve(
		&record, policy, &frequency->spec, &outcome->mismatch);
	outcome->wanted = holder.wanted;
	if (holder.wanted.max == SRES_CPUFREQ_NO_MAX)
		outcome->wanted.max = record.highest;
	deciding = sres_frequency_deciding_holder(&record);
	if (deciding && (deciding->job_id != holder.job_id) &&
	    sres_bitset_overlap(&deciding->cpus, &frequency->cpus) &&
	    !sres_cpufreq_alike(&deciding->wanted, &holder.wanted))
		outcome->displaced_job = deciding->job_id;

	sres_bitset_or(&holder.cpus, &frequency->cpus);
	sres_bitset_and(&holder.cpus, &policy->cpus);
	sres_frequency_add_holder(&record, &holder);
	_find_target(frequency, &record, outcome);
	record.restore_failed = false;
	rc = _save(&outcome->files, &record, err);
	sres_bitset_free(&holder.cpus);
	sres_frequency_record_free(&record);
	return rc;
}

/* Only a write shows whether the kernel refuses, so this always writes. */
static void _apply(sres_frequency_outcome_t *outcome)
{
	sres_error_t err;

	if (sres_cpufreq_set(&outcome->files, &outcome->target, &err))
		sres_replace(&outcome->refusal, err.text);
	if (sres_cpufreq_get(&outcome->files, &outcome->given, &err)) {
		outcome->given.governor[0] = '\0';
		sres_replace(&outcome->refusal, err.text);
	}
}

extern void sres_frequency_apply(sres_frequency_t *frequency)
{
	for (size_t i = 0; i < frequency->policies.count; i++)
		_apply(&frequency->outcomes[i]);
}

extern void sres_frequency_repair(sres_frequency_t *frequency)
{
	for (size_t i = 0; i < frequency->policies.count; i++) {
		sres_frequency_outcome_t *outcome = &frequency->outcomes[i];
		sres_frequency_record_t record;
		sres_cpufreq_settings_t now;

		sres_cpufreq_flush(&outcome->files);
		if (!sres_cpufreq_get(&outcome->files, &now, NULL) &&
		    sres_cpufreq_alike(&now, &outcome->given) &&
		    !outcome->target.speed)
			continue;

		/* Another step may have become the deciding holder. */
		_load(&outcome->files, &record, NULL);
		_find_target(frequency, &record, outcome);
		_apply(outcome);
		sres_frequency_record_free(&record);
	}
}

/*
 * Takes a step, which may be NULL, and those that have ended out of a policy's
 * record, and writes the settings that remain. It fails if that is worth
 * another try, as when the policy's CPUs are offline.
 *
 * The step itself gives unheld. Slurm has just written back what the step
 * found, so this writes even if the hold was lost with the ledger.
 */
static int _release(sres_cpufreq_files_t *files, const char *step,
		    const sres_frequency_record_t *unheld)
{
	const sres_frequency_holder_t *deciding;
	sres_frequency_record_t record;
	sres_error_t err;
	bool left;
	int rc = 0;

	if (_load(files, &record, &err)) {
		if (err.code != ENOENT)
			sres_warning(
				"leaving the frequency of CPU %d alone: %s",
				files->id, err.text);
		if ((err.code != ENOENT) || !unheld)
			return 0;
		record = *unheld;
	}
	left = sres_frequency_remove_holder(&record, step) || unheld;
	left |= _drop_ended_holders(&record);
	deciding = sres_frequency_deciding_holder(&record);
	if (deciding && !left && !record.restore_failed)
		goto done;

	/* The kernel first: until the record is changed, this can be redone. */
	rc = sres_cpufreq_set(
		files, deciding ? &deciding->wanted : &record.original, &err);
	if (rc && !record.restore_failed)
		sres_warning("cannot put back the frequency of CPU %d yet: %s",
			     files->id, err.text);
	if (!rc && !deciding) {
		sres_ledger_remove(&sres_frequency_records,
				   _name(files->id).text);
	} else if (left || (record.restore_failed != !!rc)) {
		record.restore_failed = rc;
		rc |= _save(files, &record, NULL);
	}
done:
	sres_frequency_record_free(&record);
	return rc;
}

static int _release_everywhere(const char *step)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(&sres_frequency_records, &names, NULL);

	sres_vec_for_each (name, &names) {
		sres_cpufreq_files_t files = { 0 };
		uint64_t id;

		if (!sres_parse_u64(*name, 10, &id) ||
		    (id >= SRES_BITSET_LIMIT))
			continue;
		files.id = (int) id;
		rc |= _release(&files, step, NULL);
		sres_cpufreq_close(&files);
	}
	sres_names_free(&names);
	return rc;
}

static bool _is_other_job(const sres_step_id_t *own, const char *step)
{
	sres_step_id_t id = { 0 };
	bool other = sres_step_name_parse(step, &id) &&
		     sres_equal(id.node, own->node) && (id.job != own->job);

	sres_fields_free(sres_step_id_fields, &id);
	return other;
}

static void _add_held_cpus(const char *policy, const sres_step_id_t *own,
			   sres_bitset_t *cpus)
{
	sres_frequency_record_t record = { 0 };

	sres_ledger_read(&sres_frequency_records, policy, &record, NULL);
	sres_vec_for_each (holder, &record.holders)
		if (_is_other_job(own, holder->step))
			sres_bitset_or(cpus, &holder->cpus);
	sres_frequency_record_free(&record);
}

extern void sres_frequency_held_by_others(const sres_step_id_t *own,
					  const sres_bitset_t *cpus,
					  sres_bitset_t *held)
{
	sres_cpufreq_policies_t policies = { 0 };
	sres_names_t steps = { 0 };
	bool any = false;

	sres_ledger_list(&sres_frequency_holder_records, &steps, NULL);
	sres_vec_for_each (step, &steps)
		any |= _is_other_job(own, *step);
	if (any)
		_cpufreq_find_published(cpus, &policies);
	sres_vec_for_each (policy, &policies)
		_add_held_cpus(_name(policy->id).text, own, held);
	sres_bitset_and(held, cpus);
	sres_cpufreq_policies_free(&policies);
	sres_names_free(&steps);
}

extern int sres_frequency_hold(sres_frequency_t *frequency, sres_error_t *err)
{
	sres_cpufreq_policies_t *policies = &frequency->policies;

	_cpufreq_find_published(&frequency->cpus, policies);
	if (!policies->count)
		return 0;
	frequency->outcomes =
		sres_alloc(policies->count, sizeof(*frequency->outcomes));
	for (size_t i = 0; i < policies->count; i++)
		frequency->outcomes[i].files =
			(sres_cpufreq_files_t) { .id = policies->at[i].id };

	/* A requeued job's step has the name of a killed one, on other CPUs. */
	if (sres_ledger_has(&sres_frequency_holder_records, frequency->step))
		frequency->undo_pending = _release_everywhere(frequency->step);
	if (sres_ledger_write(&sres_frequency_holder_records, frequency->step,
			      NULL, NULL, err))
		return -1;

	for (size_t i = 0; i < policies->count; i++)
		if (_hold(frequency, &policies->at[i], &frequency->outcomes[i],
			  err))
			return -1;
	return 0;
}

extern void sres_frequency_release(sres_frequency_t *frequency)
{
	int rc = 0;

	for (size_t i = 0; i < frequency->policies.count; i++) {
		sres_frequency_outcome_t *outcome = &frequency->outcomes[i];
		bool held = *outcome->unheld.original.governor;

		rc |= _release(&outcome->files, frequency->step,
			       held ? &outcome->unheld : NULL);
	}
	if (!rc && !frequency->undo_pending)
		sres_ledger_remove(&sres_frequency_holder_records,
				   frequency->step);
}

static bool _list_ended_holders(sres_names_t *ended)
{
	sres_names_free(ended);
	sres_ledger_list(&sres_frequency_holder_records, ended, NULL);
	for (size_t i = ended->count; i--;)
		if (!_has_ended(ended->at[i]))
			sres_names_remove(ended, i);
	return ended->count;
}

extern void sres_frequency_sweep(bool every_record)
{
	sres_frequency_t locks = { 0 };
	sres_names_t ended = { 0 };
	sres_error_t err;

	if (!_list_ended_holders(&ended) && !every_record &&
	    !sres_lock_seems_stuck(SRES_FREQUENCY_LOCK))
		goto done;
	if (sres_frequency_lock(&locks, &err)) {
		sres_log_error(&err);
		sres_lock_report_holder(SRES_FREQUENCY_LOCK);
		goto done;
	}

	_list_ended_holders(&ended);
	if (!_release_everywhere(NULL)) {
		sres_vec_for_each (step, &ended) {
			sres_ledger_remove(&sres_frequency_holder_records,
					   *step);
			sres_info("undid the CPU frequency of step %s", *step);
		}
	}
	sres_frequency_unlock(&locks);
done:
	sres_names_free(&ended);
}

extern void sres_frequency_free(sres_frequency_t *frequency)
{
	for (size_t i = 0; i < frequency->policies.count; i++) {
		sres_cpufreq_close(&frequency->outcomes[i].files);
		free(frequency->outcomes[i].refusal);
	}
	free(frequency->outcomes);
	sres_cpufreq_policies_free(&frequency->policies);
	sres_bitset_free(&frequency->cpus);
	free(frequency->step);
	*frequency = (sres_frequency_t) { 0 };
}
