/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Searching the usage log: by job, by usage, and for a job's neighbors. */

#include "src/resctrl/usage/log.h"

#include <stdio.h>
#include <string.h>

/* A job or step, as people name it to Slurm's commands. */

#define DIGITS "0123456789"

/* Moves *text past the number. */
static bool _take_number(const char **text, uint64_t *number)
{
	size_t length = strspn(*text, DIGITS);
	char *digits = sres_strndup(*text, length);
	bool ok = sres_parse_u64(digits, 10, number) && (*number <= UINT32_MAX);

	free(digits);
	*text += length;
	return ok;
}

extern bool sres_job_id_parse(const char *text, sres_job_id_t *id)
{
	uint64_t number;

	*id = (sres_job_id_t) { .task = SRES_UNKNOWN,
				.component = SRES_UNKNOWN };
	if (!_take_number(&text, &number) || !number)
		return false;
	id->number = (uint32_t) number;
	if ((*text == '_') || (*text == '+')) {
		uint64_t *part = (*text++ == '_') ? &id->task : &id->component;

		if (!_take_number(&text, part))
			return false;
	}
	if (*text != '.')
		return !*text;
	text++;
	return *text &&
	       !text[strspn(text, DIGITS "+abcdefghijklmnopqrstuvwxyz")] &&
	       (snprintf(id->step, sizeof(id->step), "%s", text) <
		(int) sizeof(id->step));
}

extern bool sres_job_ids_parse(const char *text, sres_job_ids_t *ids)
{
	sres_names_t words = { 0 };
	bool ok = true;

	sres_names_split(&words, text, ",");
	sres_vec_for_each (word, &words)
		ok &= sres_job_id_parse(*word, sres_vec_push(ids));
	sres_names_free(&words);
	return ok && ids->count;
}

static bool _names_job(const sres_job_id_t *id, uint64_t job,
		       uint64_t array_job, uint64_t array_task)
{
	if (id->task != SRES_UNKNOWN)
		return (id->number == array_job) && (id->task == array_task);

	/* Slurm numbers the components of a job one after the other. */
	if (id->component != SRES_UNKNOWN)
		return id->number + id->component == job;
	return (id->number == job) || (id->number == array_job);
}

extern bool sres_job_ids_match(const sres_job_ids_t *ids, uint64_t job,
			       uint64_t array_job, uint64_t array_task,
			       const char *step)
{
	sres_vec_for_each (id, ids)
		if (_names_job(id, job, array_job, array_task) &&
		    (!*id->step || sres_equal(id->step, step)))
			return true;
	return false;
}

/* How much of another step's traffic fell into a job's domains and time. */

/* Times are whole seconds, so a step counts as running for at least one. */
static uint64_t _end(json_object *record)
{
	return SRES_MAX(sres_json_get_u64(record, "end", NULL),
			sres_json_get_u64(record, "start", NULL) + 1);
}

static void _add_domain(sres_bitset_t *domains, uint64_t id)
{
	if (id < SRES_BITSET_LIMIT)
		sres_bitset_add(domains, (int) id);
}

extern void sres_beside_add(sres_beside_t *beside, json_object *record)
{
	json_object *allocated = sres_json_array(
		sres_json_object(record, "neighbors"), "domains");
	sres_presence_t added = {
		.job = sres_figure_get(record, "job"),
		.node = sres_strdup(sres_json_get_string(record, "node", NULL)),
		.start = sres_json_get_u64(record, "start", NULL),
		.end = _end(record),
	};
	sres_presence_t *place;

	/* A step that is not confined is measured in every domain. */
	sres_json_for_each (id, allocated)
		_add_domain(&added.domains, json_object_get_int64(id));
	if (!sres_json_length(allocated))
		sres_json_for_each (domain, sres_json_array(record, "domains"))
			_add_domain(&added.domains,
				    sres_figure_get(domain, "id"));
	place = sres_vec_push(beside);
	for (; (place > beside->at) && (place[-1].start > added.start); place--)
		place[0] = place[-1];
	*place = added;
}

static uint64_t _shared_seconds(const sres_beside_t *beside,
				json_object *record, uint64_t domain)
{
	const char *node = sres_json_get_string(record, "node", NULL);
	uint64_t from = sres_json_get_u64(record, "start", NULL);
	uint64_t job = sres_figure_get(record, "job");
	uint64_t end = _end(record), seconds = 0;

	sres_vec_for_each (presence, beside) {
		uint64_t until = SRES_MIN(presence->end, end);

		if ((until <= SRES_MAX(from, presence->start)) ||
		    (presence->job == job) ||
		    !sres_equal(presence->node, node) ||
		    !sres_bitset_has(&presence->domains, (int) domain))
			continue;
		seconds += until - SRES_MAX(from, presence->start);
		from = until;
	}
	return seconds;
}

/*
 * A record's traffic in those domains, times the part of its time that it
 * shared with them. SRES_UNKNOWN if it is of the same job, or shared nothing.
 */
static uint64_t _beside_bytes(const sres_beside_t *beside, json_object *record)
{
	uint64_t seconds =
		_end(record) - sres_json_get_u64(record, "start", NULL);
	uint64_t sum = SRES_UNKNOWN;

	sres_json_for_each (domain, sres_json_array(record, "domains")) {
		uint64_t bytes =
			sres_json_get_u64(domain, "memory_bytes", NULL);
		uint64_t shared = _shared_seconds(
			beside, record, sres_figure_get(domain, "id"));

		if (shared && bytes)
			sres_figure_add(&sum, (uint64_t) ((double) bytes *
							  (double) shared /
							  (double) seconds));
	}
	return sum;
}

extern void sres_beside_free(sres_beside_t *beside)
{
	sres_vec_for_each (presence, beside) {
		free(presence->node);
		sres_bitset_free(&presence->domains);
	}
	sres_vec_free(beside);
}

/* Finding the records with the most usage, in a log of any length. */

extern bool sres_record_is_of(json_object *record, const sres_job_ids_t *jobs)
{
	return sres_job_ids_match(jobs, sres_figure_get(record, "job"),
				  sres_figure_get(record, "array_job"),
				  sres_figure_get(record, "array_task"),
				  sres_json_get_string(record, "step", NULL));
}

static bool _is_users(json_object *record, const sres_names_t *users)
{
	const char *name = sres_json_get_string(record, "user", NULL);
	uint64_t uid;

	sres_vec_for_each (user, users)
		if (sres_equal(*user, name) ||
		    (sres_parse_u64(*user, 10, &uid) &&
		     (uid == sres_figure_get(record, "uid"))))
			return true;
	return false;
}

static bool _matches(const sres_history_t *history, json_object *record)
{
	const char *node = sres_json_get_string(record, "node", NULL);

	return (sres_figure_get(record, "end") >= (uint64_t) history->since) &&
	       (!history->until || (sres_figure_get(record, "start") <=
				    (uint64_t) history->until)) &&
	       (!history->jobs.count ||
		sres_record_is_of(record, &history->jobs)) &&
	       (!history->nodes.count ||
		(node && sres_names_search(&history->nodes, node))) &&
	       (!history->users.count || _is_users(record, &history->users));
}

extern uint64_t sres_history_fabric_bytes(json_object *record)
{
	json_object *ports = sres_json_array(record, "infiniband");
	uint64_t bytes = sres_figure_sum(ports, "rx_bytes");

	sres_figure_add(&bytes, sres_figure_sum(ports, "tx_bytes"));
	return bytes;
}

static uint64_t _sort_figure(sres_sort_key_t sort_by, json_object *record)
{
	switch (sort_by) {
	case SRES_SORT_BANDWIDTH:
		return sres_figure_get(record, "memory_peak_bytes_per_second");
	case SRES_SORT_CACHE:
		return sres_figure_get(record, "cache_peak_bytes");
	case SRES_SORT_FABRIC:
		return sres_history_fabric_bytes(record);
	case SRES_SORT_BESIDE:
		return sres_figure_get(record, "beside_bytes");
	default:
		return sres_figure_get(record, "memory_bytes");
	}
}

static int _largest_first(const void *first, const void *second)
{
	const sres_history_entry_t *a = first, *b = second;

	if (a->sort_value != b->sort_value)
		return (a->sort_value > b->sort_value) ? -1 : 1;
	return (a->order < b->order) ? -1 : 1;
}

extern void sres_history_finish(sres_history_t *history)
{
	if (!history->kept.count)
		return;
	qsort(history->kept.at, history->kept.count, sizeof(*history->kept.at),
	      _largest_first);
	while (history->kept.count > history->limit)
		json_object_put(history->kept.at[--history->kept.count].record);
}

extern void sres_history_add(void *context, json_object *record)
{
	sres_history_t *history = context;
	uint64_t sort_value;

	if (!_matches(history, record))
		return;
	if (history->beside.count) {
		uint64_t bytes = _beside_bytes(&history->beside, record);

		if (bytes == SRES_UNKNOWN)
			return;
		sres_figure_put(record, "beside_bytes", bytes);
	}
	history->matched++;
	sort_value = _sort_figure(history->sort_by, record);
	sort_value = (sort_value == SRES_UNKNOWN) ? 0 : (sort_value + 1);
	*sres_vec_push(&history->kept) =
		(sres_history_entry_t) { sort_value, history->matched,
					 json_object_get(record) };
	if (history->kept.count >= 2 * history->limit)
		sres_history_finish(history);
}

extern void sres_history_free(sres_history_t *history)
{
	sres_vec_for_each (entry, &history->kept)
		json_object_put(entry->record);
	sres_vec_free(&history->kept);
}
