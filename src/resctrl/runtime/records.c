/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON of the ledger's records for nodes, jobs and steps. */

#include "src/resctrl/runtime/records.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include "src/resctrl/ledger/ledger.h"

/*
 * A member that is empty, zero or false is left out. The words in these tables
 * are part of the format; the order of the enumerations is not.
 */
static const char *const units[] = {
	[SRES_UNIT_NONE] = "none",
	[SRES_UNIT_FAIR] = "fair",
	[SRES_UNIT_PERCENT] = "basis_points",
	[SRES_UNIT_BYTES] = "bytes",
	[SRES_UNIT_WAYS] = "ways",
	[SRES_UNIT_BYTES_PER_SECOND] = "bytes_per_second",
};

static const char *const scopes[] = {
	[SRES_SCOPE_CLASS] = "class",
	[SRES_SCOPE_JOB] = "job",
	[SRES_SCOPE_STEP] = "step",
};

static const char *const levels[] = {
	[SRES_NOTICE_INFO] = "info",
	[SRES_NOTICE_WARNING] = "warning",
	[SRES_NOTICE_SHORTFALL] = "shortfall",
	[SRES_NOTICE_ERROR] = "error",
};

#define GET_WORD(object, key, words, ok) \
	_get_word(object, key, words, SRES_COUNT(words), ok)

#define AMOUNT_LIMIT (UINT64_C(1) << 50)

extern char *sres_job_record_name(const char *node, uint32_t job_id)
{
	return sres_format("%s.%" PRIu32, node, job_id);
}

extern char *sres_step_record_name(const char *node, uint32_t job_id,
				   const char *step)
{
	return sres_format("%s.%" PRIu32 ".%s", node, job_id, step);
}

static void _put_text(json_object *object, const char *key, const char *text)
{
	if (text)
		sres_json_put_string(object, key, text);
}

static void _put_flag(json_object *object, const char *key, bool flag)
{
	if (flag)
		sres_json_put_bool(object, key, true);
}

static char *_get_text(json_object *object, const char *key, bool *ok)
{
	return sres_strdup(sres_json_get_string(object, key, ok));
}

/* Text that becomes part of a path. */
static char *_get_name(json_object *object, const char *key, bool *ok)
{
	char *name = _get_text(object, key, NULL);

	if (name && (strchr(name, '/') || (*name == '.')))
		*ok = false;
	return name;
}

static int _get_word(json_object *object, const char *key,
		     const char *const *words, size_t count, bool *ok)
{
	const char *word = sres_json_get_string(object, key, ok);

	for (size_t i = 0; i < count; i++)
		if (sres_equal(word, words[i]))
			return (int) i;
	*ok = false;
	return 0;
}

static uint64_t _get_below(json_object *object, const char *key, uint64_t limit,
			   bool *ok)
{
	uint64_t value = sres_json_get_u64(object, key, ok);

	if (value < limit)
		return value;
	*ok = false;
	return 0;
}

static void _put_amount(json_object *object, const char *key,
			sres_amount_t amount)
{
	if (!amount.unit)
		return;
	object = sres_json_put_object(object, key);
	sres_json_put_string(object, "unit", units[amount.unit]);
	sres_json_put_u64(object, "value", amount.value);
}

static sres_amount_t _get_amount(json_object *object, const char *key, bool *ok)
{
	sres_amount_t amount = { 0 };

	if ((object = sres_json_get(object, key, json_type_object, NULL))) {
		amount.unit = GET_WORD(object, "unit", units, ok);
		amount.value = _get_below(object, "value", AMOUNT_LIMIT, ok);
	}
	return amount;
}

static void _put_limits(json_object *object, const sres_limits_t *limits)
{
	_put_amount(object, "private_cache", limits->private_cache);
	_put_amount(object, "max_cache", limits->max_cache);
	_put_amount(object, "max_bandwidth", limits->max_bandwidth);
}

static void _get_limits(json_object *object, sres_limits_t *limits, bool *ok)
{
	limits->private_cache = _get_amount(object, "private_cache", ok);
	limits->max_cache = _get_amount(object, "max_cache", ok);
	limits->max_bandwidth = _get_amount(object, "max_bandwidth", ok);
}

static void _put_class(json_object *object, const sres_class_t *class)
{
	sres_json_put_string(object, "name", class->name);
	_put_limits(object, &class->limits);
	_put_text(object, "schemata", class->schemata);
	if (class->only_on_sockets_with.count)
		sres_json_put_names(object, "only_on_sockets_with",
				    &class->only_on_sockets_with);
	_put_flag(object, "pooled", class->pooled);
	_put_text(object, "directory", class->directory);
}

static void _get_class(json_object *object, sres_class_t *class, bool *ok)
{
	if (!(class->name = _get_name(object, "name", ok)))
		*ok = false;
	_get_limits(object, &class->limits, ok);
	class->schemata = _get_text(object, "schemata", NULL);
	sres_json_get_names(object, "only_on_sockets_with",
			    &class->only_on_sockets_with, NULL);
	class->pooled = sres_json_get_bool(object, "pooled", NULL);
	class->directory = _get_name(object, "directory", ok);
	if (class->directory && !*class->directory)
		*ok = false;
}

static void _put_notices(json_object *object, const sres_notices_t *notices)
{
	json_object *array;

	if (!notices->count)
		return;
	array = sres_json_put_array(object, "notices");
	sres_vec_for_each (notice, notices) {
		json_object *item = sres_json_put_object(array, NULL);

		sres_json_put_string(item, "level", levels[notice->level]);
		sres_json_put_string(item, "text", notice->text);
	}
}

static void _get_notices(json_object *object, sres_notices_t *notices, bool *ok)
{
	json_object *array =
		sres_json_get(object, "notices", json_type_array, NULL);

	for (size_t i = 0; i < sres_json_length(array); i++) {
		json_object *item = json_object_array_get_idx(array, i);
		const char *text = sres_json_get_string(item, "text", ok);

		if (text)
			sres_notice(notices,
				    GET_WORD(item, "level", levels, ok), "%s",
				    text);
	}
}

extern json_object *sres_policy_encode(const sres_policy_t *policy)
{
	json_object *record = json_object_new_object(), *classes;

	sres_json_put_string(record, "node", policy->node);
	sres_json_put_string(record, "mode", sres_mode_name(policy->mode));
	_put_amount(record, "max_private_cache", policy->max_private_cache);
	_put_amount(record, "min_shared_cache", policy->min_shared_cache);
	sres_json_put_u64(record, "domain_bandwidth", policy->domain_bandwidth);
	_put_text(record, "config_path", policy->config_path);
	_put_text(record, "config_hash", policy->config_hash);
	classes = sres_json_put_array(record, "classes");
	sres_vec_for_each (class, &policy->classes)
		_put_class(sres_json_put_object(classes, NULL), class);
	return record;
}

extern bool sres_policy_decode(json_object *record, sres_policy_t *policy)
{
	const char *const modes[] = {
		[SRES_MODE_ENFORCE] = sres_mode_name(SRES_MODE_ENFORCE),
		[SRES_MODE_OBSERVE] = sres_mode_name(SRES_MODE_OBSERVE),
		[SRES_MODE_OFF] = sres_mode_name(SRES_MODE_OFF),
	};
	bool ok = true;
	json_object *classes =
		sres_json_get(record, "classes", json_type_array, &ok);

	*policy = (sres_policy_t) { 0 };
	policy->node = _get_name(record, "node", &ok);
	policy->mode = GET_WORD(record, "mode", modes, &ok);
	policy->max_private_cache =
		_get_amount(record, "max_private_cache", &ok);
	policy->min_shared_cache = _get_amount(record, "min_shared_cache", &ok);
	policy->domain_bandwidth =
		_get_below(record, "domain_bandwidth", AMOUNT_LIMIT, &ok);
	policy->config_path = _get_text(record, "config_path", NULL);
	policy->config_hash = _get_text(record, "config_hash", NULL);
	for (size_t i = 0; i < sres_json_length(classes); i++)
		_get_class(json_object_array_get_idx(classes, i),
			   sres_vec_push(&policy->classes), &ok);
	if (ok && policy->node)
		return true;
	sres_policy_free(policy);
	return false;
}

static void _put_reservations(json_object *object, const sres_claim_t *claim)
{
	json_object *array;

	if (!claim->reserved.count)
		return;
	array = sres_json_put_array(object, "reserved");
	sres_vec_for_each (reservation, &claim->reserved) {
		json_object *item = sres_json_put_object(array, NULL);

		sres_json_put_u64(item, "domain", reservation->domain);
		sres_json_put_mask(item, "mask", reservation->mask);
	}
}

static void _get_reservations(json_object *object, sres_claim_t *claim,
			      bool *ok)
{
	json_object *array =
		sres_json_get(object, "reserved", json_type_array, NULL);

	for (size_t i = 0; i < sres_json_length(array); i++) {
		json_object *item = json_object_array_get_idx(array, i);
		const char *mask = sres_json_get_string(item, "mask", ok);
		sres_reservation_t *reservation =
			sres_vec_push(&claim->reserved);

		reservation->domain =
			(int) _get_below(item, "domain", INT_MAX, ok);
		if (!mask || !sres_parse_u64(mask, 16, &reservation->mask))
			*ok = false;
	}
}

static void _put_claim(json_object *object, const sres_claim_t *claim)
{
	sres_json_put_string(object, "scope", scopes[claim->scope]);
	if (claim->parent >= 0)
		sres_json_put_u64(object, "parent", claim->parent);
	sres_json_put_bitset(object, "cpus", &claim->cpus);
	_put_text(object, "steps", claim->steps);
	_put_text(object, "control", claim->control);
	_put_reservations(object, claim);
	_put_notices(object, &claim->notices);
	_put_limits(object, &claim->limits);
	if (claim->class.name)
		_put_class(sres_json_put_object(object, "class"),
			   &claim->class);
	if (!sres_bitset_empty(&claim->gpu_cpus))
		sres_json_put_bitset(object, "gpu_cpus", &claim->gpu_cpus);
	_put_flag(object, "chosen", claim->chosen);
	_put_flag(object, "exclusive", claim->exclusive);
	_put_flag(object, "confined", claim->confined);
	_put_flag(object, "observed", claim->observed);
	_put_flag(object, "awaits_extern", claim->awaits_extern);
}

static void _get_claim(json_object *object, size_t index, sres_claim_t *claim,
		       bool *ok)
{
	json_object *class =
		sres_json_get(object, "class", json_type_object, NULL);

	claim->scope = GET_WORD(object, "scope", scopes, ok);
	claim->parent = (claim->scope == SRES_SCOPE_CLASS) ?
				-1 :
				(int) _get_below(object, "parent", index, ok);
	sres_json_get_bitset(object, "cpus", &claim->cpus, ok);
	claim->steps = _get_name(object, "steps", ok);
	claim->control = _get_name(object, "control", ok);
	_get_reservations(object, claim, ok);
	_get_notices(object, &claim->notices, ok);
	_get_limits(object, &claim->limits, ok);
	if (class)
		_get_class(class, &claim->class, ok);
	sres_json_get_bitset(object, "gpu_cpus", &claim->gpu_cpus, NULL);
	claim->chosen = sres_json_get_bool(object, "chosen", NULL);
	claim->exclusive = sres_json_get_bool(object, "exclusive", NULL);
	claim->confined = sres_json_get_bool(object, "confined", NULL);
	claim->observed = sres_json_get_bool(object, "observed", NULL);
	claim->awaits_extern =
		sres_json_get_bool(object, "awaits_extern", NULL);
}

extern json_object *sres_job_encode(const sres_job_t *job)
{
	json_object *record = json_object_new_object(), *claims;

	sres_json_put_string(record, "node", job->node);
	sres_json_put_u64(record, "job", job->id);
	_put_text(record, "qos", job->qos);
	claims = sres_json_put_array(record, "claims");
	sres_vec_for_each (claim, &job->claims)
		_put_claim(sres_json_put_object(claims, NULL), claim);
	return record;
}

extern bool sres_job_decode(json_object *record, sres_job_t *job)
{
	bool ok = true;
	json_object *claims =
		sres_json_get(record, "claims", json_type_array, &ok);

	*job = (sres_job_t) { 0 };
	job->node = _get_name(record, "node", &ok);
	job->id = _get_below(record, "job", UINT64_C(1) << 32, &ok);
	job->qos = _get_text(record, "qos", NULL);
	for (size_t i = 0; i < sres_json_length(claims); i++)
		_get_claim(json_object_array_get_idx(claims, i), i,
			   sres_vec_push(&job->claims), &ok);
	if (ok && job->node && job->claims.count)
		return true;
	sres_job_free(job);
	return false;
}

extern bool sres_job_peek(const char *node, uint32_t job_id, sres_job_t *job)
{
	char *name = sres_job_record_name(node, job_id);
	json_object *record = sres_ledger_read(SRES_RECORD_JOB, name, NULL);
	bool found = sres_job_decode(record, job);

	json_object_put(record);
	free(name);
	return found;
}

static void _put_asked(json_object *object, const char *key,
		       const sres_limits_t *limits)
{
	char *text = sres_limits_format(limits);

	_put_text(object, key, *text ? text : NULL);
	free(text);
}

extern json_object *sres_step_encode(const sres_request_t *request,
				     const sres_grant_t *grant, uint32_t uid)
{
	json_object *record = json_object_new_object();

	sres_json_put_string(record, "node", request->policy->node);
	sres_json_put_u64(record, "job", request->job_id);
	sres_json_put_string(record, "step", request->step);
	sres_json_put_u64(record, "uid", uid);
	sres_json_put_u64(record, "start", time(NULL));
	sres_json_put_bitset(record, "cpus", &request->step_cpus);
	_put_flag(record, "idle", request->idle);
	_put_text(record, "class", grant->class);
	sres_json_put_string(record, "control", grant->control);
	_put_flag(record, "monitored", grant->monitored);
	_put_asked(record, "job_asked", &request->job_limits);
	_put_asked(record, "step_asked", &request->step_limits);
	_put_notices(record, &grant->notices);
	return record;
}
