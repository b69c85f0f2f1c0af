/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of another step's traffic fell into a job's domains and time. */

#include "src/resctrl/usage/beside.h"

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

extern uint64_t sres_beside_bytes(const sres_beside_t *beside,
				  json_object *record)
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
