/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes the ledger's records: what is understood must be understood when
 * rewritten. */

#include "src/resctrl/frequency/record.h"
#include "src/resctrl/runtime/records.h"
#include "testsuite/fuzz/fuzz.h"

/* Each decodes a record and encodes it again, or gives NULL. */
typedef json_object *(*rewrite_t)(json_object *record);

static json_object *_policy(json_object *record)
{
	sres_policy_t policy;

	if (!sres_policy_decode(record, &policy))
		return NULL;
	record = sres_policy_encode(&policy);
	sres_policy_free(&policy);
	return record;
}

static json_object *_job(json_object *record)
{
	sres_job_t job;

	if (!sres_job_decode(record, &job))
		return NULL;
	sres_vec_for_each (claim, &job.claims) {
		require(sres_job_class_claim(&job, claim)->scope ==
			SRES_SCOPE_CLASS);
		require(!claim->control || !strchr(claim->control, '/'));
	}
	record = sres_job_encode(&job);
	sres_job_free(&job);
	return record;
}

static json_object *_frequency(json_object *record)
{
	sres_frequency_record_t frequency = { 0 };
	bool understood = sres_frequency_record_from_json(record, &frequency);

	record = understood ? sres_frequency_record_to_json(&frequency) : NULL;
	sres_frequency_record_free(&frequency);
	return record;
}

extern void fuzz_text(const char *text, size_t size)
{
	static const rewrite_t kinds[] = { _policy, _job, _frequency };
	json_object *record = sres_json_parse(text, NULL);

	(void) size;
	for (size_t i = 0; record && (i < SRES_COUNT(kinds)); i++) {
		json_object *once = kinds[i](record);
		json_object *twice = once ? kinds[i](once) : NULL;

		require(!once == !twice);
		json_object_put(once);
		json_object_put(twice);
	}
	json_object_put(record);
}
