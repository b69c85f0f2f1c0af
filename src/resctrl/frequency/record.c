/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cpufreq policy in the ledger: its original settings and its holders. */

#include "src/resctrl/frequency/record.h"

#include <stdio.h>
#include <string.h>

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
