/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's cpufreq policies, as slurmd publishes them for its steps. */

#include "src/resctrl/frequency/policies.h"

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"

#define NAME "cpufreq"

typedef struct {
	char *stamp;
	sres_cpufreq_policies_t policies;
} record_t;

static const sres_field_t fields[] = {
	SRES_FIELD(record_t, stamp, TEXT),
	SRES_VEC_FIELD(record_t, policies, STRUCT,
		       .fields = sres_cpufreq_policy_fields),
	{ 0 },
};

static const sres_record_kind_t kind = {
	.directory = "host",
	.mode = 0600,
	.fields = fields,
};

/* If the record is missing or out of date, this leaves just the new stamp. */
static bool _read_current(const char *root, record_t *record)
{
	char *stamp = sres_cpufreq_stamp(root);
	bool current = !sres_ledger_read(root, &kind, NAME, record, NULL) &&
		       sres_equal(record->stamp, stamp);

	if (!current)
		sres_cpufreq_policies_free(&record->policies);
	free(record->stamp);
	record->stamp = stamp;
	return current;
}

extern void sres_cpufreq_publish(const char *root)
{
	sres_bitset_t cpus = { 0 };
	record_t record = { 0 };

	if (!_read_current(root, &record)) {
		sres_file_read_bitset(&cpus, NULL,
				      "%s/sys/devices/system/cpu/online", root);
		sres_cpufreq_find(root, &cpus, &record.policies);
		sres_ledger_write(root, &kind, NAME, &record, NULL, NULL);
	}
	sres_fields_free(fields, &record);
	sres_bitset_free(&cpus);
}

extern void sres_cpufreq_find_published(const char *root,
					const sres_bitset_t *cpus,
					sres_cpufreq_policies_t *policies)
{
	record_t record = { 0 };

	if (!_read_current(root, &record))
		sres_cpufreq_find(root, cpus, policies);
	sres_vec_for_each (policy, &record.policies) {
		if (!sres_bitset_overlap(&policy->cpus, cpus))
			continue;
		*sres_vec_push(policies) = *policy;
		*policy = (sres_cpufreq_policy_t) { 0 };
	}
	sres_fields_free(fields, &record);
}
