/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job's steps add up to on each of its nodes. */

#include "src/sresctrl/accounting/accounting.h"

#include <string.h>

#include "src/plugins/task/resctrl/hosts.h"

static bool _is_extern(const sres_acct_step_t *step)
{
	return sres_equal(strchr(step->run.id, '.'), ".extern");
}

/*
 * So the batch step, which spans the job and has all its CPUs on the node, is
 * first. The extern step is last: it is measured only from its first process.
 */
static int _by_start(const void *first, const void *second)
{
	const sres_acct_step_t *a = first, *b = second;

	if (_is_extern(a) != _is_extern(b))
		return _is_extern(a) ? 1 : -1;
	if (a->run.start != b->run.start)
		return (a->run.start < b->run.start) ? -1 : 1;
	if (a->run.seconds != b->run.seconds)
		return (a->run.seconds > b->run.seconds) ? -1 : 1;
	return strcmp(b->run.id, a->run.id);
}

static int _by_name(const void *first, const void *second)
{
	const sres_node_use_t *a = first, *b = second;

	return strcmp(a->name, b->name);
}

/* One figure of a step, as it is being dealt out to the step's nodes. */
typedef struct {
	const sres_spread_t *spread;
	uint64_t rest; /* for the nodes that accounting does not name */
	size_t others; /* how many of those have had nothing yet */
} deal_t;

static deal_t _start_deal(const sres_spread_t *spread, size_t nodes)
{
	deal_t deal = { spread, spread->total, nodes };

	if (spread->most_node) {
		deal.rest -= SRES_MIN(spread->most, deal.rest);
		deal.others--;
	}
	if (spread->least_node &&
	    !sres_equal(spread->least_node, spread->most_node)) {
		deal.rest -= SRES_MIN(spread->least, deal.rest);
		deal.others--;
	}
	return deal;
}

/* Accounting names two nodes of a step. The others share all of the rest. */
static uint64_t _deal_to(deal_t *deal, const char *node)
{
	uint64_t share = deal->rest / SRES_MAX(deal->others, 1);

	if (sres_equal(node, deal->spread->most_node))
		return deal->spread->most;
	if (sres_equal(node, deal->spread->least_node))
		return deal->spread->least;
	deal->rest -= share;
	deal->others--;
	return share;
}

/* Adds the part of a step's figure that no earlier step has covered. */
static void _add_once(sres_node_use_t *node, sres_acct_figure_t figure,
		      const sres_acct_run_t *run, uint64_t value)
{
	uint64_t end = run->start + run->seconds;
	uint64_t from = SRES_MAX(run->start, node->until[figure]);

	if (end <= node->until[figure])
		return;
	if (run->seconds)
		value = (uint64_t) ((double) value * (double) (end - from) /
				    (double) run->seconds);
	sres_figure_add(&node->figures[figure], value);
	node->seconds[figure] += end - from;
	node->until[figure] = end;
}

static void _add_cache(sres_node_use_t *node, const sres_acct_run_t *run,
		       uint64_t bytes)
{
	uint64_t together = bytes;

	for (size_t i = node->peaks.count; i--;) {
		if (node->peaks.at[i].end <= run->start)
			sres_vec_remove(&node->peaks, i);
		else
			together += node->peaks.at[i].bytes;
	}
	*sres_vec_push(&node->peaks) =
		(sres_cache_peak_t) { run->start + run->seconds, bytes };
	sres_figure_raise(&node->figures[SRES_ACCT_CACHE_BYTES], together);
}

static void _add_step(sres_node_use_t *node, const sres_acct_step_t *step,
		      deal_t *deals)
{
	for (sres_acct_figure_t i = 0; i < SRES_ACCT_FIGURES; i++) {
		uint64_t value;

		if (step->figures[i].total == SRES_UNKNOWN)
			continue;
		value = _deal_to(&deals[i], node->name);
		if (value == SRES_UNKNOWN)
			continue;
		if ((i == SRES_ACCT_BYTES) || (i == SRES_ACCT_REMOTE_BYTES))
			sres_figure_add(&node->figures[i], value);
		else if (i == SRES_ACCT_CACHE_BYTES)
			_add_cache(node, &step->run, value);
		else
			_add_once(node, i, &step->run, value);
	}
}

extern void sres_job_use_make(sres_job_use_t *use, sres_acct_job_t *job)
{
	sres_names_t names = { 0 };

	*use = (sres_job_use_t) { 0 };
	if (job->run.start && job->steps.count)
		sres_hosts_expand(job->run.node_list, &names);
	sres_vec_for_each (name, &names) {
		sres_node_use_t *node = sres_vec_push(use);

		node->name = sres_strdup(*name);
		for (int i = 0; i < SRES_ACCT_FIGURES; i++)
			node->figures[i] = SRES_UNKNOWN;
	}
	sres_names_free(&names);
	if (!use->count)
		return;
	qsort(use->at, use->count, sizeof(*use->at), _by_name);
	qsort(job->steps.at, job->steps.count, sizeof(*job->steps.at),
	      _by_start);
	sres_vec_for_each (step, &job->steps) {
		deal_t deals[SRES_ACCT_FIGURES];

		sres_hosts_expand(step->run.node_list, &names);
		for (int i = 0; i < SRES_ACCT_FIGURES; i++)
			deals[i] = _start_deal(&step->figures[i], names.count);
		sres_vec_for_each (name, &names) {
			sres_node_use_t key = { .name = *name };
			sres_node_use_t *node =
				bsearch(&key, use->at, use->count, sizeof(key),
					_by_name);

			if (node)
				_add_step(node, step, deals);
		}
		sres_names_free(&names);
	}
}

extern void sres_job_use_free(sres_job_use_t *use)
{
	sres_vec_for_each (node, use) {
		free(node->name);
		sres_vec_free(&node->peaks);
	}
	sres_vec_free(use);
}

extern double sres_neighbor_share(const sres_node_use_t *node)
{
	uint64_t theirs = node->figures[SRES_ACCT_NEIGHBOR_BYTES];
	uint64_t own = node->figures[SRES_ACCT_BYTES];

	if ((theirs == SRES_UNKNOWN) || (own == SRES_UNKNOWN))
		return -1;
	return theirs ? ((double) theirs / (double) (theirs + own)) : 0;
}

extern double sres_saturated_share(const sres_node_use_t *node)
{
	uint64_t saturated = node->figures[SRES_ACCT_SATURATED_MS];
	uint64_t whole =
		1000 * SRES_MAX(node->seconds[SRES_ACCT_SATURATED_MS], 1);

	if (saturated == SRES_UNKNOWN)
		return -1;
	return (double) SRES_MIN(saturated, whole) / (double) whole;
}

extern sres_verdict_t sres_node_verdict(const sres_node_use_t *node)
{
	double neighbors = 100 * sres_neighbor_share(node);
	double saturated = 100 * sres_saturated_share(node);

	if (neighbors < 0)
		return SRES_VERDICT_UNKNOWN;
	if (saturated >= SRES_SATURATED_TIME)
		return (neighbors >= SRES_CROWDING_SHARE) ?
			       SRES_VERDICT_CROWDED :
			       SRES_VERDICT_AT_LIMIT;
	if (neighbors < SRES_ALONE_SHARE)
		return SRES_VERDICT_ALONE;
	return (saturated < 0) ? SRES_VERDICT_UNDECIDED : SRES_VERDICT_NO_SIGN;
}
