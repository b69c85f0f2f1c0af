/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the records with the most usage, in a log of any length. */

#include "src/resctrl/usage/history.h"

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
		uint64_t bytes = sres_beside_bytes(&history->beside, record);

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
