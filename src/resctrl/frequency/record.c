/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cpufreq policy in the ledger: its original settings and its holders. */

#include "src/resctrl/frequency/record.h"

#include <stdio.h>
#include <string.h>

/* Slurm spreads this many frequencies over a driver that has no table. */
#define EVEN_STEPS 64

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
		      sres_frequency_gaps_t *gaps)
{
	gaps->lowest = table->at[0];
	gaps->highest = table->at[table->count - 1];
	if ((freq.level == SRES_FREQ_NUMBER) &&
	    ((freq.number < gaps->lowest) || (freq.number > gaps->highest)))
		gaps->out_of_range = true;
	return sres_cpu_freq_pick(freq, table->at, table->count);
}

extern sres_cpufreq_settings_t
sres_frequency_resolve(const sres_frequency_record_t *record,
		       const sres_cpufreq_policy_t *policy,
		       const sres_cpu_freq_t *spec, sres_frequency_gaps_t *gaps)
{
	sres_cpufreq_settings_t wanted = record->original;
	bool fixed = spec->max.level && !spec->min.level;
	const char *governor = fixed ? SRES_GOVERNOR_USERSPACE : spec->governor;
	sres_clocks_t table = { 0 };

	*gaps = (sres_frequency_gaps_t) { 0 };
	if (governor && sres_names_has(&policy->governors, governor))
		snprintf(wanted.governor, sizeof(wanted.governor), "%s",
			 governor);
	else if (governor && !fixed) /* equal limits fix it under any */
		gaps->no_governor = true;

	if (!sres_equal(wanted.governor, record->original.governor)) {
		wanted.preference[0] = '\0';
		wanted.speed = 0;
	}
	if (!spec->max.level)
		return wanted;

	_make_table(record, policy, &table);
	wanted.max = _pick(spec->max, &table, gaps);
	wanted.min = fixed ? wanted.max : _pick(spec->min, &table, gaps);
	wanted.min = SRES_MIN(wanted.min, wanted.max);
	if (sres_equal(wanted.governor, SRES_GOVERNOR_USERSPACE))
		wanted.speed = wanted.max;
	sres_vec_free(&table);
	return wanted;
}

extern const sres_frequency_holder_t *
sres_frequency_record_owner(const sres_frequency_record_t *record)
{
	if (!record->holders.count)
		return NULL;
	return &record->holders.at[record->holders.count - 1];
}

extern void sres_frequency_record_join(sres_frequency_record_t *record,
				       const sres_frequency_holder_t *holder)
{
	sres_frequency_holder_t copy = { .step = sres_strdup(holder->step),
					 .job_id = holder->job_id,
					 .wanted = holder->wanted };
	const sres_frequency_holder_t *owner;
	size_t place;

	sres_bitset_or(&copy.cpus, &holder->cpus);
	sres_frequency_record_leave(record, holder->step);
	owner = sres_frequency_record_owner(record);
	place = record->holders.count;
	if (owner && (owner->job_id != holder->job_id) &&
	    !sres_bitset_overlap(&owner->cpus, &holder->cpus))
		place = 0;

	*sres_vec_push(&record->holders) = copy;
	memmove(&record->holders.at[place + 1], &record->holders.at[place],
		(record->holders.count - place - 1) * sizeof(copy));
	record->holders.at[place] = copy;
}

static void _free_holder(sres_frequency_holder_t *holder)
{
	free(holder->step);
	sres_bitset_free(&holder->cpus);
}

extern bool sres_frequency_record_leave(sres_frequency_record_t *record,
					const char *step)
{
	for (size_t i = 0; i < record->holders.count; i++) {
		if (sres_equal(record->holders.at[i].step, step)) {
			_free_holder(&record->holders.at[i]);
			sres_vec_remove(&record->holders, i);
			return true;
		}
	}
	return false;
}

static void _put_settings(json_object *parent, const char *key,
			  const sres_cpufreq_settings_t *settings)
{
	json_object *object = sres_json_put_object(parent, key);

	sres_json_put_string(object, "governor", settings->governor);
	sres_json_put_u64(object, "min", settings->min);
	sres_json_put_u64(object, "max", settings->max);
	sres_json_put_u64(object, "speed", settings->speed);
	sres_json_put_string(object, "preference", settings->preference);
}

static void _get_word(json_object *object, const char *key, char *word,
		      bool *ok)
{
	const char *text = sres_json_get_string(object, key, ok);

	snprintf(word, SRES_CPUFREQ_WORD_SIZE, "%s", text ? text : "");
}

static void _get_settings(json_object *parent, const char *key,
			  sres_cpufreq_settings_t *settings, bool *ok)
{
	json_object *object = sres_json_get(parent, key, json_type_object, ok);

	_get_word(object, "governor", settings->governor, ok);
	settings->min = sres_json_get_u64(object, "min", ok);
	settings->max = sres_json_get_u64(object, "max", ok);
	settings->speed = sres_json_get_u64(object, "speed", ok);
	_get_word(object, "preference", settings->preference, ok);
}

extern json_object *
sres_frequency_record_to_json(const sres_frequency_record_t *record)
{
	json_object *object = json_object_new_object(), *holders;

	_put_settings(object, "original", &record->original);
	sres_json_put_u64(object, "lowest", record->lowest);
	sres_json_put_u64(object, "highest", record->highest);
	sres_json_put_bool(object, "stuck", record->stuck);
	holders = sres_json_put_array(object, "holders");
	sres_vec_for_each (holder, &record->holders) {
		json_object *entry = sres_json_put_object(holders, NULL);

		sres_json_put_string(entry, "step", holder->step);
		sres_json_put_u64(entry, "job", holder->job_id);
		sres_json_put_bitset(entry, "cpus", &holder->cpus);
		_put_settings(entry, "wanted", &holder->wanted);
	}
	return object;
}

extern bool sres_frequency_record_from_json(json_object *object,
					    sres_frequency_record_t *record)
{
	bool ok = true;
	json_object *holders =
		sres_json_get(object, "holders", json_type_array, &ok);

	*record = (sres_frequency_record_t) { 0 };
	_get_settings(object, "original", &record->original, &ok);
	record->lowest = sres_json_get_u64(object, "lowest", &ok);
	record->highest = sres_json_get_u64(object, "highest", &ok);
	record->stuck = sres_json_get_bool(object, "stuck", NULL);
	for (size_t i = 0; i < sres_json_length(holders); i++) {
		json_object *entry = json_object_array_get_idx(holders, i);
		sres_frequency_holder_t *holder =
			sres_vec_push(&record->holders);

		holder->step =
			sres_strdup(sres_json_get_string(entry, "step", &ok));
		holder->job_id = sres_json_get_u64(entry, "job", &ok);
		sres_json_get_bitset(entry, "cpus", &holder->cpus, &ok);
		_get_settings(entry, "wanted", &holder->wanted, &ok);
	}
	return ok && (record->lowest <= record->highest);
}

extern void sres_frequency_record_free(sres_frequency_record_t *record)
{
	sres_vec_for_each (holder, &record->holders)
		_free_holder(holder);
	sres_vec_free(&record->holders);
}
