/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes the ledger's records: what is read must be readable when rewritten. */

#include <string.h>

#include "src/resctrl/config/rules.h"
#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/state/records.h"
#include "testsuite/fuzz/fuzz.h"

typedef union {
	sres_published_t published;
	sres_rules_t rules;
	sres_settings_t settings;
	sres_job_t job;
	sres_admission_t admission;
	sres_step_record_t step;
	sres_frequency_record_t frequency;
} record_t;

static void _check_job(const sres_job_t *job)
{
	sres_vec_for_each (claim, &job->claims) {
		require(sres_job_class_claim(job, claim)->scope ==
			SRES_SCOPE_CLASS);
		require(!claim->control || !strchr(claim->control, '/'));
	}
}

/* Decodes a record and encodes a copy of it, or returns NULL. */
static json_object *_rewrite(const sres_record_kind_t *kind,
			     json_object *object)
{
	json_object *again = NULL;
	record_t record, copy;

	memset(&record, 0, sizeof(record));
	if (!sres_fields_decode(kind->fields, object, &record, NULL) &&
	    (!kind->finish || kind->finish(&record))) {
		if (kind == &sres_job_records)
			_check_job(&record.job);
		copy = record;
		sres_fields_duplicate(kind->fields, &copy);
		again = sres_fields_encode(kind->fields, &copy);
		sres_fields_free(kind->fields, &copy);
	}
	sres_fields_free(kind->fields, &record);
	return again;
}

extern void fuzz_text(const char *text, size_t size)
{
	static const sres_record_kind_t *const kinds[] = {
		&sres_published_records, &sres_rules_records,
		&sres_node_records,	 &sres_job_records,
		&sres_admission_records, &sres_step_records,
		&sres_frequency_records,
	};
	json_object *record = sres_json_parse(text, NULL);

	(void) size;
	for (size_t i = 0; record && (i < SRES_COUNT(kinds)); i++) {
		json_object *once = _rewrite(kinds[i], record);
		json_object *twice = once ? _rewrite(kinds[i], once) : NULL;

		require(!once == !twice);
		json_object_put(once);
		json_object_put(twice);
	}
	json_object_put(record);
}
