/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the steps of one run add up to, and the verdict that this proves. */

#include "src/sresctrl/accounting/accounting.h"

#include <string.h>

#include "src/plugins/task/resctrl/hosts.h"

/*
 * Slurm's times are whole seconds, and include a step's launch and its cleanup,
 * in which no task runs and so nothing is judged.
 */
#define LAUNCH_MS 3000

/* By this much, rounding can make Slurm's time of a run too short. */
#define SPAN_ERROR_MS 2000

/* A run was measured whole if no node has more of its time unjudged. */
#define WHOLE_PERCENT 1

/* sacct prints large figures as doubles. */
#define ROUNDING 1e-12L

/* The part of a total that is on the nodes which accounting does not name. */
typedef struct {
	sres_sum_t nodes;
	sres_range_t each;
} unnamed_t;

static unnamed_t _unnamed(const sres_acct_step_t *step,
			  sres_acct_figure_t figure)
{
	const sres_spread_t *spread = &step->figures[figure];
	unnamed_t unnamed = { .nodes = step->run.nodes };
	sres_sum_t rest = spread->total, most = spread->total;

	if (spread->most_node && spread->least_node) {
		most = spread->most;
		rest -= most;
		unnamed.nodes--;
		if (!sres_equal(spread->least_node, spread->most_node)) {
			rest -= spread->least;
			unnamed.nodes--;
		}
	}
	unnamed.each.high = SRES_MAX(SRES_MIN(most, rest), 0);
	unnamed.each.low = SRES_MAX(rest - ((unnamed.nodes - 1) * most), 0);
	return unnamed;
}

/* Whether a total is too large for any of the step's nodes to be missing. */
static bool _has_every_node(const sres_acct_step_t *step,
			    sres_acct_figure_t figure)
{
	unnamed_t unnamed = _unnamed(step, figure);

	return step->figures[figure].known &&
	       ((step->run.nodes == 1) || (unnamed.nodes <= 0) ||
		(unnamed.each.low > 0));
}

static bool _lacks_a_node(const sres_acct_step_t *step,
			  sres_acct_figure_t figure)
{
	const sres_spread_t *spread = &step->figures[figure];
	sres_sum_t others = step->run.nodes - 1;

	return !spread->known || (spread->total * (1 + ROUNDING) <
				  spread->most + (others * spread->least));
}

static bool _every_node_reported(const sres_acct_step_t *step,
				 sres_acct_figure_t figure)
{
	return !_lacks_a_node(step, figure) &&
	       (_has_every_node(step, figure) ||
		_has_every_node(step, SRES_ACCT_JUDGED_MS));
}

/*
 * A step that has lost a slurmstepd can still end as COMPLETED. Its judged time
 * is about the same on each node, and so shows the loss where traffic may not.
 */
extern bool sres_step_figure_is_low(const sres_acct_step_t *step,
				    sres_acct_figure_t figure)
{
	if (_lacks_a_node(step, figure) ||
	    (step->figures[SRES_ACCT_JUDGED_MS].known &&
	     _lacks_a_node(step, SRES_ACCT_JUDGED_MS)))
		return true;
	return !step->run.running &&
	       !sres_equal(step->run.state, "COMPLETED") &&
	       !_every_node_reported(step, figure);
}

extern sres_range_t sres_step_figure_on(const sres_acct_step_t *step,
					sres_acct_figure_t figure,
					const char *node)
{
	const sres_spread_t *spread = &step->figures[figure];
	sres_range_t range = _unnamed(step, figure).each;

	if (step->run.nodes == 1)
		return (sres_range_t) { spread->total, spread->total };
	if (sres_equal(node, spread->most_node))
		return (sres_range_t) { spread->most, spread->least_node ?
							      spread->most :
							      spread->total };
	if (sres_equal(node, spread->least_node))
		return (sres_range_t) { spread->least, spread->least };
	if (_every_node_reported(step, figure))
		range.low = SRES_MAX(range.low, spread->least);
	return range;
}

static bool _is_extern(const sres_acct_step_t *step)
{
	return sres_equal(strchr(step->run.id, '.'), ".extern");
}

/*
 * The extern step waits on every node for the whole job. It has traffic, and so
 * counts as running, only where it has adopted a process.
 */
static bool _ran_on(const sres_acct_step_t *step, const char *node)
{
	const sres_spread_t *traffic = &step->figures[SRES_ACCT_BYTES];

	return !_is_extern(step) || sres_equal(node, traffic->most_node) ||
	       sres_equal(node, traffic->least_node);
}

/* So the batch step, which spans the job on its node, is first. */
static int _longest_first_by_start(const void *first, const void *second)
{
	const sres_acct_step_t *a = first, *b = second;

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

/* The peaks of steps add up only while they run together. */
static sres_sum_t _cache_with(sres_node_use_t *node, const sres_acct_run_t *run,
			      sres_sum_t bytes)
{
	sres_sum_t together = bytes;

	for (size_t i = node->peaks.count; i--;) {
		if (node->peaks.at[i].end <= run->start)
			sres_vec_remove(&node->peaks, i);
		else
			together += node->peaks.at[i].bytes;
	}
	*sres_vec_push(&node->peaks) =
		(sres_cache_peak_t) { run->start + run->seconds, bytes };
	return together;
}

/* repeated gets the fabric's bytes that an earlier step may have counted. */
static void _add_step_to_node(sres_use_sums_t *sums, sres_node_use_t *node,
			      const sres_acct_step_t *step,
			      sres_sum_t *repeated)
{
	uint64_t end = step->run.start + step->run.seconds;
	sres_sum_t *cache = &sums->figures[SRES_ACCT_CACHE_BYTES];
	/* The extern step has counted only since it adopted a process. */
	bool overlaps =
		_is_extern(step) || (step->run.start < node->fabric_until);

	for (sres_acct_figure_t i = 0; i < SRES_ACCT_FIGURES; i++) {
		sres_range_t range;

		if (!step->figures[i].known)
			continue;
		range = sres_step_figure_on(step, i, node->name);
		node->figures[i].low += range.low;
		node->figures[i].high += range.high;
		if (i == SRES_ACCT_CACHE_BYTES) {
			range.low = _cache_with(node, &step->run, range.low);
			*cache = SRES_MAX(*cache, range.low);
		} else if ((i >= SRES_ACCT_RX_BYTES) && overlaps) {
			repeated[i] += range.high;
			sums->fabric_is_low |= (end > node->fabric_until + 1) ||
					       (range.low < range.high);
		}
	}
	if (step->figures[SRES_ACCT_RX_BYTES].known && !_is_extern(step))
		node->fabric_until = SRES_MAX(node->fabric_until, end);
	if (!_ran_on(step, node->name))
		return;
	node->used = true;
	if (end > node->until) {
		node->seconds += end - SRES_MAX(step->run.start, node->until);
		node->launches++;
		node->until = end;
	}
}

static void _add_step(sres_job_use_t *use, const sres_acct_step_t *step)
{
	sres_sum_t repeated[SRES_ACCT_FIGURES] = { 0 };
	sres_use_sums_t *sums = &use->sums;
	sres_names_t names = { 0 };

	sres_hosts_expand(step->run.node_list, &names);
	sres_vec_for_each (name, &names) {
		sres_node_use_t key = { .name = *name };
		sres_node_use_t *node =
			bsearch(&key, use->nodes.at, use->nodes.count,
				sizeof(key), _by_name);

		if (node)
			_add_step_to_node(sums, node, step, repeated);
	}
	sres_names_free(&names);
	for (int i = 0; i < SRES_ACCT_FIGURES; i++) {
		sums->known[i] |= step->figures[i].known;
		if (i != SRES_ACCT_CACHE_BYTES)
			sums->figures[i] += SRES_MAX(
				step->figures[i].total - repeated[i], 0);
	}
	if (_is_extern(step) || !sres_step_figure_is_low(step, SRES_ACCT_BYTES))
		return;
	if (step->run.running)
		sums->unmeasured_running++;
	else
		sums->unmeasured_ended++;
}

static void _add_up_time(sres_job_use_t *use, const sres_acct_job_t *job)
{
	sres_use_sums_t *sums = &use->sums;

	sres_vec_for_each (node, &use->nodes) {
		/* Accounting lacks some steps, so the node may have had any. */
		if (job->resized || !job->steps.count) {
			node->used = true;
			node->seconds = job->run.seconds;
		}
		node->seconds = SRES_MIN(node->seconds, job->run.seconds);
		sums->unused_nodes += !node->used;
		sums->node_ms += 1000.0L * node->seconds;
		use->span_ms = SRES_MAX(use->span_ms, 1000.0L * node->seconds);
		use->span_ms = SRES_MAX(use->span_ms,
					node->figures[SRES_ACCT_JUDGED_MS].low);
	}

	/* The first step after a resize hands over the earlier time too. */
	use->span_ms += 1000.0L * job->earlier_seconds;
	sums->node_ms =
		SRES_MAX(sums->node_ms, sums->figures[SRES_ACCT_JUDGED_MS]);
}

/* The part of a node's time in which its steps may not have run a task. */
static sres_sum_t _launching_ms(const sres_node_use_t *node)
{
	return SRES_MIN(LAUNCH_MS * node->launches, 500 * node->seconds);
}

/* The longest that steps can have been on a node without being judged. */
static sres_sum_t _unjudged_ms(const sres_job_use_t *use,
			       const sres_node_use_t *node)
{
	sres_sum_t here = (1000.0L * node->seconds) -
			  node->figures[SRES_ACCT_JUDGED_MS].low;
	sres_sum_t anywhere =
		use->sums.node_ms - use->sums.figures[SRES_ACCT_JUDGED_MS];

	/* Rounding on the other nodes can hide a second of each launch. */
	if (use->nodes.count > 1)
		anywhere += 1000.0L * node->launches;
	return SRES_MAX(SRES_MIN(here, anywhere), 0);
}

static bool _is_worse(const sres_node_use_t *node, const sres_node_use_t *than,
		      sres_acct_figure_t figure)
{

	if (node->figures[figure].low == than->figures[figure].low)
		figure = SRES_ACCT_NEIGHBOR_BYTES;
	return node->figures[figure].low > than->figures[figure].low;
}

/* Sets the worst node by a time, and tells if any node had it long enough. */
static bool _lasted(sres_job_use_t *use, sres_acct_figure_t figure)
{
	sres_sum_t used = use->nodes.count - use->sums.unused_nodes;
	sres_sum_t longest = use->sums.figures[figure] / SRES_MAX(used, 1);

	use->worst = use->nodes.at;
	sres_vec_for_each (node, &use->nodes)
		if (_is_worse(node, use->worst, figure))
			use->worst = node;
	longest = SRES_MAX(longest, use->worst->figures[figure].low);
	return (longest > 0) &&
	       (100 * longest >=
		SRES_VERDICT_PERCENT * (use->span_ms + SPAN_ERROR_MS));
}

/* Unjudged time is put down to launches only where nothing else is amiss. */
static bool _is_uncrowded(const sres_job_use_t *use,
			  const sres_node_use_t *node)
{
	sres_sum_t crowded = node->figures[SRES_ACCT_CROWDED_MS].high;
	sres_sum_t unjudged = _unjudged_ms(use, node);
	sres_sum_t enough = use->span_ms * SRES_VERDICT_PERCENT / 100;

	if (!use->sums.traffic_is_low && (2 * crowded < enough))
		unjudged = SRES_MAX(unjudged - _launching_ms(node), 0);
	else
		enough -= SPAN_ERROR_MS * SRES_VERDICT_PERCENT / 100.0L;
	return !node->used || (crowded + unjudged < enough);
}

static bool _is_alone(const sres_node_use_t *node)
{
	sres_sum_t theirs = node->figures[SRES_ACCT_NEIGHBOR_BYTES].high;

	return 100 * theirs <=
	       SRES_ALONE_PERCENT *
		       (theirs + node->figures[SRES_ACCT_BYTES].low);
}

static sres_verdict_t _judge(sres_job_use_t *use, const sres_acct_job_t *job)
{
	bool uncrowded = !job->resized, alone = true;

	sres_vec_for_each (node, &use->nodes)
		if (100 * (_unjudged_ms(use, node) - _launching_ms(node)) >
		    WHOLE_PERCENT * use->span_ms)
			use->sums.traffic_is_low = true;
	sres_vec_for_each (node, &use->nodes) {
		uncrowded &= _is_uncrowded(use, node);
		alone &= _is_alone(node) && !use->sums.traffic_is_low;
	}
	if (!use->sums.figures[SRES_ACCT_JUDGED_MS] || !use->span_ms)
		return SRES_VERDICT_UNKNOWN;
	if (_lasted(use, SRES_ACCT_CROWDED_MS))
		return SRES_VERDICT_CROWDED;
	if (!uncrowded || !use->sums.known[SRES_ACCT_SATURATED_MS])
		return SRES_VERDICT_UNKNOWN;
	if (_lasted(use, SRES_ACCT_SATURATED_MS))
		return SRES_VERDICT_AT_LIMIT;
	_lasted(use, SRES_ACCT_CROWDED_MS);
	return alone ? SRES_VERDICT_ALONE : SRES_VERDICT_NO_SIGN;
}

extern void sres_job_use_make(sres_job_use_t *use, sres_acct_job_t *job)
{
	sres_use_sums_t *sums = &use->sums;
	sres_names_t names = { 0 };

	*use = (sres_job_use_t) { .verdict = SRES_VERDICT_UNKNOWN };
	if (job->run.start)
		sres_hosts_expand(job->run.node_list, &names);
	sres_names_sort(&names);
	sres_vec_for_each (name, &names)
		sres_vec_push(&use->nodes)->name = sres_strdup(*name);
	sres_names_free(&names);
	if (!use->nodes.count)
		return;
	if (job->steps.count)
		qsort(job->steps.at, job->steps.count, sizeof(*job->steps.at),
		      _longest_first_by_start);
	sres_vec_for_each (step, &job->steps)
		_add_step(use, step);
	_add_up_time(use, job);
	sums->traffic_is_low = sums->unmeasured_running ||
			       sums->unmeasured_ended || job->resized ||
			       !job->steps.count;
	if (sums->known[SRES_ACCT_JUDGED_MS])
		use->verdict = _judge(use, job);
}

extern void sres_job_use_free(sres_job_use_t *use)
{
	sres_vec_for_each (node, &use->nodes) {
		free(node->name);
		sres_vec_free(&node->peaks);
	}
	sres_vec_free(&use->nodes);
}

extern void sres_use_sums_add(sres_use_sums_t *to, const sres_use_sums_t *sums)
{
	for (int i = 0; i < SRES_ACCT_FIGURES; i++) {
		to->known[i] |= sums->known[i];
		if (i == SRES_ACCT_CACHE_BYTES)
			to->figures[i] =
				SRES_MAX(to->figures[i], sums->figures[i]);
		else
			to->figures[i] += sums->figures[i];
	}
	to->node_ms += sums->node_ms;
	to->unused_nodes += sums->unused_nodes;
	to->unmeasured_running += sums->unmeasured_running;
	to->unmeasured_ended += sums->unmeasured_ended;
	to->traffic_is_low |= sums->traffic_is_low;
	to->fabric_is_low |= sums->fabric_is_low;
}
