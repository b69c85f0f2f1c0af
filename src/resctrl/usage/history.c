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
static uint64_t _end(const sres_usage_t *usage)
{
	return SRES_MAX(usage->end, usage->start + 1);
}

/* A step that is not confined is measured in every domain, but is in few. */
static void _add_presences(sres_presences_t *presences,
			   const sres_usage_t *usage,
			   const sres_counted_domains_t *measured,
			   const sres_domain_ids_t *own)
{
	size_t count = own->count ? own->count : measured->count;

	for (size_t i = 0; i < count; i++)
		*sres_vec_push(presences) = (sres_presence_t) {
			.node = sres_strdup(usage->node),
			.domain = own->count ? own->at[i] : measured->at[i].id,
			.job = usage->job,
			.start = usage->start,
			.end = _end(usage),
		};
}

extern void sres_beside_add(sres_beside_t *beside, const sres_usage_t *usage)
{
	beside->steps++;
	beside->only_l3 |= usage->domains.count && !usage->memory_domains.count;
	_add_presences(&beside->in_memory, usage, &usage->memory_domains,
		       &usage->neighbors.memory_domains);
	_add_presences(&beside->in_l3, usage, &usage->domains,
		       &usage->neighbors.domains);
}

static int _by_place(const sres_presence_t *a, const sres_presence_t *b)
{
	if (a->domain != b->domain)
		return (a->domain < b->domain) ? -1 : 1;
	return strcmp(a->node, b->node);
}

static int _by_place_and_start(const void *first, const void *second)
{
	const sres_presence_t *a = first, *b = second;
	int order = _by_place(a, b);

	return order ? order : ((a->start > b->start) - (a->start < b->start));
}

static int _by_job_first(const void *first, const void *second)
{
	const sres_presence_t *a = first, *b = second;

	if (a->job != b->job)
		return (a->job < b->job) ? -1 : 1;
	return _by_place_and_start(a, b);
}

/* Joins the overlapping times of a job's steps, and sorts them all. */
static void _finish_presences(sres_presences_t *presences)
{
	sres_presence_t *at = presences->at, *last = at;

	if (!presences->count)
		return;
	qsort(at, presences->count, sizeof(*at), _by_job_first);
	for (size_t i = 1; i < presences->count; i++) {
		if ((at[i].job == last->job) && !_by_place(&at[i], last) &&
		    (at[i].start <= last->end)) {
			last->end = SRES_MAX(last->end, at[i].end);
			free(at[i].node);
		} else {
			*++last = at[i];
		}
	}
	presences->count = last - at + 1;
	qsort(at, presences->count, sizeof(*at), _by_place_and_start);
	for (size_t i = 0; i < presences->count; i++) {
		at[i].reach = at[i].end;
		if (i && !_by_place(&at[i], &at[i - 1]))
			at[i].reach = SRES_MAX(at[i].end, at[i - 1].reach);
	}
}

extern void sres_beside_finish(sres_beside_t *beside)
{
	_finish_presences(&beside->in_memory);
	_finish_presences(&beside->in_l3);
}

/* The first presence in the key's place that can outlast its start. */
static size_t _first_reaching(const sres_presences_t *presences,
			      const sres_presence_t *key)
{
	size_t low = 0, high = presences->count;

	while (low < high) {
		size_t middle = low + ((high - low) / 2);
		const sres_presence_t *presence = &presences->at[middle];
		int order = _by_place(presence, key);

		if ((order < 0) || (!order && (presence->reach <= key->start)))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The part of a step's traffic between two times, by its timeline or evenly. */
static double _part_between(const sres_usage_t *usage, uint64_t from,
			    uint64_t until)
{
	double first = 1000.0 * (double) (from - usage->start);
	double last = 1000.0 * (double) (until - usage->start);
	double all = 0, between = 0, begin = 0;

	sres_vec_for_each (point, &usage->timeline) {
		double end = (double) point->milliseconds,
		       rate = (double) point->bytes_per_second;
		double overlap =
			((until < _end(usage)) ? SRES_MIN(end, last) : end) -
			SRES_MAX(begin, first);

		if ((point->bytes_per_second != SRES_UNKNOWN) &&
		    (point->milliseconds != SRES_UNKNOWN) && (end > begin)) {
			all += rate * (end - begin);
			between += rate * SRES_MAX(overlap, 0);
		}
		begin = end;
	}
	return (all > 0) ? (between / all) :
			   ((double) (until - from) /
			    (double) (_end(usage) - usage->start));
}

/* The part of its traffic while others were in the domain; -1 if none ever was.
 */
static double _shared_part(const sres_presences_t *presences,
			   const sres_usage_t *usage, int domain)
{
	sres_presence_t key = { .node = usage->node,
				.domain = domain,
				.start = usage->start };
	uint64_t from = usage->start, end = _end(usage);
	double part = -1;

	for (size_t i = _first_reaching(presences, &key); i < presences->count;
	     i++) {
		const sres_presence_t *presence = &presences->at[i];
		uint64_t until = SRES_MIN(presence->end, end);

		if (_by_place(presence, &key) || (presence->start >= end) ||
		    (from >= end))
			break;
		if ((presence->job == usage->job) || (until <= from))
			continue;
		part = SRES_MAX(part, 0);
		part += _part_between(usage, SRES_MAX(from, presence->start),
				      until);
		from = until;
	}
	return part;
}

/*
 * A record's traffic in those domains while it shared them.
 * SRES_UNKNOWN if it is of the same job, or shared nothing.
 */
static uint64_t _beside_bytes(const sres_beside_t *beside,
			      const sres_usage_t *usage)
{
	bool by_l3 = beside->only_l3 || !usage->memory_domains.count;
	const sres_presences_t *presences =
		by_l3 ? &beside->in_l3 : &beside->in_memory;
	const sres_counted_domains_t *domains =
		by_l3 ? &usage->domains : &usage->memory_domains;

	uint64_t sum = SRES_UNKNOWN;

	sres_vec_for_each (domain, domains) {
		uint64_t bytes = domain->memory_bytes;
		double part = _shared_part(presences, usage, domain->id);

		if ((part >= 0) && bytes && (bytes != SRES_UNKNOWN))
			sres_figure_add(
				&sum,
				(uint64_t) (((double) bytes * part) + 0.5));
	}
	return sum;
}

static void _free_presences(sres_presences_t *presences)
{
	sres_vec_for_each (presence, presences)
		free(presence->node);
	sres_vec_free(presences);
}

extern void sres_beside_free(sres_beside_t *beside)
{
	_free_presences(&beside->in_memory);
	_free_presences(&beside->in_l3);
}

/* Finding the records with the most usage, in a log of any length. */

extern bool sres_usage_is_of(const sres_usage_t *usage,
			     const sres_job_ids_t *jobs)
{
	return sres_job_ids_match(jobs, usage->job, usage->array_job,
				  usage->array_task, usage->step);
}

static bool _is_users(const sres_usage_t *usage, const sres_names_t *users)
{
	const char *name = usage->user;
	uint64_t uid;

	sres_vec_for_each (user, users)
		if (sres_equal(*user, name) ||
		    (sres_parse_u64(*user, 10, &uid) && (uid == usage->uid)))
			return true;
	return false;
}

static bool _matches(const sres_history_t *history, const sres_usage_t *usage)
{
	return (usage->end >= (uint64_t) history->since) &&
	       (!history->until ||
		(usage->start <= (uint64_t) history->until)) &&
	       (!history->jobs.count ||
		sres_usage_is_of(usage, &history->jobs)) &&
	       (!history->nodes.count ||
		sres_names_search(&history->nodes, usage->node)) &&
	       (!history->users.count || _is_users(usage, &history->users));
}

static uint64_t _sort_figure(sres_sort_key_t sort_by, const sres_usage_t *usage)
{
	switch (sort_by) {
	case SRES_SORT_BANDWIDTH:
		return usage->total.memory_peak_bytes_per_second;
	case SRES_SORT_CACHE:
		return usage->total.cache_peak_bytes;
	case SRES_SORT_FABRIC:
		return sres_usage_fabric_bytes(usage);

	default:
		return usage->total.memory_bytes;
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
		free(history->kept.at[--history->kept.count].line);
}

extern void sres_history_add(void *context, const sres_usage_t *usage,
			     const char *line)
{
	sres_history_t *history = context;
	uint64_t figure, beside = SRES_UNKNOWN;

	if (!_matches(history, usage))
		return;
	if (history->beside.steps &&
	    ((beside = _beside_bytes(&history->beside, usage)) == SRES_UNKNOWN))
		return;
	figure = (history->sort_by == SRES_SORT_BESIDE) ?
			 beside :
			 _sort_figure(history->sort_by, usage);
	*sres_vec_push(&history->kept) = (sres_history_entry_t) {
		.sort_value = (figure == SRES_UNKNOWN) ? 0 : (figure + 1),
		.order = ++history->matched,
		.beside_bytes = beside,
		.line = sres_strdup(line),
	};
	if (history->kept.count >= 2 * history->limit)
		sres_history_finish(history);
}

extern void sres_history_free(sres_history_t *history)
{
	sres_vec_for_each (entry, &history->kept)
		free(entry->line);
	sres_vec_free(&history->kept);
}
