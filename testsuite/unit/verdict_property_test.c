/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Random lives of jobs, through the node's arithmetic, the text that sacct
 * would print of it, and the reader. VERDICT_SEED chooses other lives.
 *
 * A life is a row of intervals in which nothing changes. The nodes read their
 * counters at the end of each.
 */

#include <inttypes.h>
#include <stdio.h>

#include "src/resctrl/usage/judge.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/accounting/accounting.h"
#include "testsuite/unit/harness.h"

#define LIVES 10000
#define MAX_NODES 16
#define MAX_INTERVALS 32
#define MAX_STEPS 10
#define DOMAINS 2
#define CPUS 16 /* of a domain, of which the job has half */
#define CAPACITY 100000 /* bytes in a millisecond */
#define EPOCH_MS UINT64_C(1790000000000)
#define NEVER MAX_INTERVALS

enum {
	BYTES,
	CROWDED,
	SATURATED,
	TRES_COUNT
};
static const char *const tres_names[] = { "membw", "crowded", "saturated" };

/* One step on one node. */
typedef struct {
	int rate; /* in percent of the capacity */
	int domain;
	bool monitored;
	int killed; /* the first interval without its slurmstepd, or NEVER */
	uint64_t usage[2][TRES_COUNT]; /* in and out */
} part_t;

typedef struct {
	char name[12];
	int first_node, nodes;
	int from, until; /* intervals */
	part_t parts[MAX_NODES];
} step_t;

typedef struct {
	int hog_from, hog_until, hog_domain, hog_rate;
	int light_rate; /* of other jobs, in each domain */
	int system_rate;
	int lapse; /* an interval in which a counter gives nothing, or NEVER */
	bool lapse_is_own;
} node_t;

typedef struct {
	int intervals, nodes, steps;
	uint64_t ms[MAX_INTERVALS + 1]; /* at which each interval begins */
	int suspended; /* an interval, or NEVER */
	node_t node[MAX_NODES];
	step_t step[MAX_STEPS];
} life_t;

typedef struct {
	uint64_t ran_ms, saturated_ms, crowded_ms, own_bytes, other_bytes;
} node_truth_t;

typedef struct {
	node_truth_t nodes[MAX_NODES];
	uint64_t judged_ms; /* by all nodes, whether handed over or not */
	bool whole; /* nothing was killed, lapsed or unmonitored */
} truth_t;

static struct {
	unsigned short random[3];
	truth_t *truths;
	int read, whole_crowded, found, verdicts[SRES_VERDICT_CROWDED + 1];
} play;

static int _between(int least, int most)
{
	return least + (int) (nrand48(play.random) % (most - least + 1));
}

static bool _chance(int percent)
{
	return _between(0, 99) < percent;
}

static bool _is_extern(const step_t *step)
{
	return sres_equal(step->name, "extern");
}

static void _add_step(life_t *life, step_t shape, bool faults)
{
	step_t *step = &life->step[life->steps++];
	int rate = _chance(15) ? 0 : _between(1, _chance(20) ? 90 : 25);

	*step = shape;
	for (int n = 0; n < step->nodes; n++) {
		part_t *part = &step->parts[step->first_node + n];

		part->rate = rate ? (rate + _between(0, 5)) : 0;
		part->domain = _between(0, DOMAINS - 1);
		part->monitored = !faults || _chance(96);
		part->killed = (faults && _chance(4)) ?
				       _between(step->from, step->until - 1) :
				       NEVER;
	}
}

static void _make_steps(life_t *life, bool faults)
{
	int sruns = _between(1, MAX_STEPS - 2), end = life->intervals, next = 0;
	bool in_a_row = _chance(50);

	for (int i = 0; (i < sruns) && (next < end); i++) {
		step_t step = { .nodes = life->nodes };

		snprintf(step.name, sizeof(step.name), "%d", i);
		if (_chance(40))
			step.nodes = _between(1, life->nodes);
		step.first_node = _between(0, life->nodes - step.nodes);
		step.from = in_a_row ? next : _between(0, end - 1);
		step.until = step.from + _between(1, 2 * end / sruns + 1);
		step.until = SRES_MIN(step.until, end);
		next = in_a_row ? step.until : 0;
		_add_step(life, step, faults);
	}
	if (_chance(70))
		_add_step(life, (step_t) { "batch", .nodes = 1, .until = end },
			  faults);
	if (_chance(50))
		_add_step(life,
			  (step_t) { "extern", .nodes = life->nodes,
				     .until = end },
			  false);
}

static void _make_life(life_t *life)
{
	int hogs = _chance(35) ? 0 : _between(5, 60);
	int longest = _chance(30) ? 20000 : 600000;
	bool faults = _chance(40), company = _chance(50);

	*life = (life_t) { .intervals = _between(2, MAX_INTERVALS - 1),
			   .nodes = _between(1, MAX_NODES) };
	life->ms[0] = EPOCH_MS + _between(0, 999);
	for (int i = 0; i < life->intervals; i++)
		life->ms[i + 1] = life->ms[i] + _between(2000, longest);
	life->suspended =
		_chance(20) ? _between(0, life->intervals - 1) : NEVER;
	for (node_t *node = life->node; node < life->node + life->nodes;
	     node++) {
		node->hog_from = _between(0, life->intervals - 1);
		node->hog_until = _between(node->hog_from + 1, life->intervals);
		node->hog_domain = _between(0, DOMAINS - 1);
		node->hog_rate = _chance(hogs) ? _between(40, 95) : 0;
		node->light_rate = company ? _between(0, 12) : 0;
		node->system_rate = _chance(5) ? _between(1, 80) : 0;
		node->lapse = (faults && _chance(15)) ?
				      _between(0, life->intervals - 1) :
				      NEVER;
		node->lapse_is_own = _chance(50);
	}
	_make_steps(life, faults);
}

static bool _is_on(const step_t *step, int n)
{
	return (n >= step->first_node) && (n < step->first_node + step->nodes);
}

/* What one node goes through in one interval. Rates are in percent. */
typedef struct {
	bool ran, counted, present[DOMAINS];
	int own[DOMAINS], own_seen[DOMAINS], others[DOMAINS];
} interval_t;

static interval_t _run_steps(life_t *life, int n, int i)
{
	const node_t *node = &life->node[n];
	bool lapsed = (i == node->lapse) && node->lapse_is_own;
	interval_t now = { .counted = !lapsed };

	for (step_t *step = life->step; step < life->step + life->steps;
	     step++) {
		part_t *part = &step->parts[n];

		if (!_is_on(step, n) || _is_extern(step) || (i < step->from) ||
		    (i >= SRES_MIN(step->until, part->killed)) ||
		    (i == life->suspended))
			continue;
		now.ran = now.present[part->domain] = true;
		now.own[part->domain] += part->rate;
		now.counted &= part->monitored;
		if (!part->monitored || lapsed)
			continue;
		now.own_seen[part->domain] += part->rate;
		part->usage[0][BYTES] += (life->ms[i + 1] - life->ms[i]) *
					 part->rate * (CAPACITY / 100);
	}
	for (int d = 0; d < DOMAINS; d++)
		now.others[d] = node->light_rate;
	if ((i >= node->hog_from) && (i < node->hog_until))
		now.others[node->hog_domain] += node->hog_rate;
	return now;
}

/* By the manual's definitions, and with all that the counters miss. */
static void _note_truth(const interval_t *now, int system, uint64_t ms,
			node_truth_t *truth)
{
	bool saturated = false, crowded = false;

	for (int d = 0; d < DOMAINS; d++) {
		int all = now->own[d] + now->others[d] + system;

		if (!now->present[d])
			continue;
		truth->own_bytes += ms * now->own[d] * (CAPACITY / 100);
		truth->other_bytes += ms * now->others[d] * (CAPACITY / 100);
		saturated |= (all >= 80) && now->own[d];
		crowded |= (all >= 80) && now->own[d] &&
			   (5 * now->others[d] >= all);
	}
	truth->ran_ms += now->ran ? ms : 0;
	truth->saturated_ms += saturated ? ms : 0;
	truth->crowded_ms += crowded ? ms : 0;
}

/* An unmonitored step's traffic is in the root group, with the system's. */
static void _judge(const interval_t *now, const node_t *node, int i,
		   uint64_t ms, sres_judged_t *totals)
{
	bool gap = (i == node->lapse) && !node->lapse_is_own;
	sres_place_seen_t places[DOMAINS];
	uint64_t unit = ms * (CAPACITY / 100);
	size_t count = 0;

	for (int d = 0; d < DOMAINS; d++) {
		int others = gap ? node->light_rate : now->others[d];

		if (now->present[d])
			places[count++] = (sres_place_seen_t) {
				.capacity = UINT64_C(1000) * CAPACITY,
				.gap = gap,
				.bytes = unit * (now->own[d] + others +
						 node->system_rate),
				.job_bytes = unit * (now->own_seen[d] + others),
				.own_bytes = unit * now->own_seen[d],
				.own_cpus = CPUS / 2,
				.cpus = CPUS,
			};
	}
	sres_judge(places, count, ms, (now->ran && now->counted) ? ms : 0,
		   totals);
}

static void _play_node(life_t *life, int n, truth_t *truth)
{
	const node_t *node = &life->node[n];
	sres_judged_t totals = { 0 }, handed = { 0 };

	truth->whole &= (node->lapse == NEVER);
	for (int i = 0; i < life->intervals; i++) {
		uint64_t ms = life->ms[i + 1] - life->ms[i];
		interval_t now = _run_steps(life, n, i);

		_note_truth(&now, node->system_rate, ms, &truth->nodes[n]);
		_judge(&now, node, i, ms, &totals);
		for (step_t *step = life->step; step < life->step + life->steps;
		     step++) {
			part_t *part = &step->parts[n];
			sres_judged_t gained;

			if (!_is_on(step, n) || (step->until != i + 1))
				continue;
			truth->whole &=
				part->monitored && (part->killed == NEVER);
			if (part->killed != NEVER) {
				memset(part->usage, 0xff, sizeof(part->usage));
				continue;
			}
			gained = sres_hand_over(&totals, &handed);
			part->usage[0][CROWDED] = gained.crowded_ms;
			part->usage[1][CROWDED] = gained.judged_ms;
			part->usage[0][SATURATED] = gained.saturated_ms;
			part->usage[1][SATURATED] = gained.other_job_bytes;
			part->usage[1][BYTES] = SRES_UNKNOWN;
			if (!part->monitored || _is_extern(step))
				part->usage[0][BYTES] = SRES_UNKNOWN;
		}
	}
	truth->judged_ms += totals.judged_ms;
}

/* As Slurm adds up a step's nodes. Of equal nodes, it names the first. */
static void _print_usage(FILE *out, const step_t *step, int direction)
{
	char *lists[5] = { 0 };

	for (int t = 0; t < TRES_COUNT; t++) {
		uint64_t total = 0, least = SRES_UNKNOWN, most = 0;
		int least_node = -1, most_node = -1;

		for (int n = step->first_node; _is_on(step, n); n++) {
			uint64_t value = step->parts[n].usage[direction][t];

			if (value == SRES_UNKNOWN)
				continue;
			total += value;
			if (value < least) {
				least = value;
				least_node = n;
			}
			if ((most_node < 0) || (value > most)) {
				most = value;
				most_node = n;
			}
		}
		if (most_node < 0)
			continue;
		sres_append(&lists[0], ",ic/%s=%" PRIu64, tres_names[t], total);
		sres_append(&lists[1], ",ic/%s=%" PRIu64, tres_names[t], least);
		sres_append(&lists[2], ",ic/%s=n%02d", tres_names[t],
			    least_node);
		sres_append(&lists[3], ",ic/%s=%" PRIu64, tres_names[t], most);
		sres_append(&lists[4], ",ic/%s=n%02d", tres_names[t],
			    most_node);
	}
	for (size_t i = 0; i < SRES_COUNT(lists); i++) {
		fprintf(out, "%s|", lists[i] ? (lists[i] + 1) : "");
		free(lists[i]);
	}
}

/* Slurm's times are whole seconds, from before the launch to after the end. */
static void _print_row(FILE *out, int job, const life_t *life,
		       const step_t *step)
{
	int margin = *step->name ? _between(50, 500) : 500,
	    pause = life->suspended;
	uint64_t start = (life->ms[step->from] - margin) / 1000;
	uint64_t end = (life->ms[step->until] + margin) / 1000,
		 seconds = end - start;
	bool killed = false;

	if ((pause >= step->from) && (pause < step->until))
		seconds -=
			(life->ms[pause + 1] / 1000) - (life->ms[pause] / 1000);
	for (int n = step->first_node; *step->name && _is_on(step, n); n++)
		killed |= (step->parts[n].killed != NEVER);
	for (int twice = 0; twice < 2; twice++)
		fprintf(out, "%d%s%s|", job, *step->name ? "." : "",
			step->name);
	fprintf(out,
		"n[%02d-%02d]|%d|%" PRIu64 "|%" PRIu64 "|%" PRIu64 "|%" PRIu64
		"|%s|%d||||||||",
		step->first_node, step->first_node + step->nodes - 1,
		step->nodes, start, start, end, seconds,
		(killed && (job % 2)) ? "CANCELLED" : "COMPLETED", step->nodes);
	for (int direction = 0; direction < 2; direction++)
		if (*step->name)
			_print_usage(out, step, direction);
		else
			fputs("|||||", out);
	fputc('\n', out);
}

static void _write_lives(const char *path)
{
	FILE *out = fopen(path, "we");

	ck_assert_ptr_nonnull(out);
	for (int job = 0; job < LIVES; job++) {
		life_t life;

		_make_life(&life);
		play.truths[job].whole = true;
		for (int n = 0; n < life.nodes; n++)
			_play_node(&life, n, &play.truths[job]);
		_print_row(out, job, &life,
			   &(step_t) { .nodes = life.nodes,
				       .until = life.intervals });
		for (int i = 0; i < life.steps; i++)
			_print_row(out, job, &life, &life.step[i]);
	}
	ck_assert(!fclose(out));
}

/* Check's own assertions are too slow for so many calls. */
#define HOLDS(condition) \
	do { \
		if (!(condition)) \
			ck_abort_msg("job %s: not " #condition, job->run.id); \
	} while (0)

static void _check_sums(const sres_acct_job_t *job, const sres_job_use_t *use,
			const truth_t *truth)
{
	const sres_sum_t *sums = use->sums.figures;
	node_truth_t all = { 0 };

	for (size_t n = 0; n < use->nodes.count; n++) {
		const sres_range_t *figures = use->nodes.at[n].figures;
		const node_truth_t *node = &truth->nodes[n];

		HOLDS(figures[SRES_ACCT_JUDGED_MS].low <= node->ran_ms);
		HOLDS(figures[SRES_ACCT_CROWDED_MS].low <= node->crowded_ms);
		HOLDS(!truth->whole ||
		      (figures[SRES_ACCT_CROWDED_MS].high >= node->crowded_ms));
		HOLDS(use->nodes.at[n].used || !node->ran_ms);
		all.ran_ms += node->ran_ms;
		all.crowded_ms += node->crowded_ms;
		all.own_bytes += node->own_bytes;
	}
	HOLDS(sums[SRES_ACCT_JUDGED_MS] <= truth->judged_ms);
	HOLDS(truth->judged_ms <= all.ran_ms);
	HOLDS(sums[SRES_ACCT_BYTES] <= all.own_bytes);
	if (!truth->whole)
		return;
	HOLDS(sums[SRES_ACCT_JUDGED_MS] == all.ran_ms);
	HOLDS(sums[SRES_ACCT_CROWDED_MS] == all.crowded_ms);
	HOLDS(sums[SRES_ACCT_BYTES] == all.own_bytes);
}

static void _check_job(void *context, sres_acct_job_t *job)
{
	const truth_t *truth = &play.truths[job->number];
	uint64_t span = 0, crowded_ms = 0, saturated_ms = 0;
	bool crowded, alone = true;
	sres_job_use_t use;

	(void) context;
	for (const node_truth_t *node = truth->nodes;
	     node < truth->nodes + MAX_NODES; node++) {
		span = SRES_MAX(span, node->ran_ms);
		crowded_ms = SRES_MAX(crowded_ms, node->crowded_ms);
		saturated_ms = SRES_MAX(saturated_ms, node->saturated_ms);
		alone &= (9 * node->other_bytes <= node->own_bytes);
	}
	crowded = crowded_ms && (10 * crowded_ms >= span);
	sres_job_use_make(&use, job);
	_check_sums(job, &use, truth);
	HOLDS((use.verdict != SRES_VERDICT_CROWDED) || crowded);
	HOLDS((use.verdict != SRES_VERDICT_ALONE) || alone);
	HOLDS((use.verdict != SRES_VERDICT_AT_LIMIT) ||
	      (10 * saturated_ms >= span));
	HOLDS((use.verdict >= SRES_VERDICT_UNKNOWN) || !crowded);
	play.read++;
	play.verdicts[use.verdict]++;
	play.whole_crowded += truth->whole && crowded;
	play.found += truth->whole && (use.verdict == SRES_VERDICT_CROWDED);
	sres_job_use_free(&use);
}

START_TEST(verdicts_agree_with_the_truth)
{
	const char *seed = getenv("VERDICT_SEED");
	char *bin = sres_path("/bin:%s", getenv("PATH"));
	char *rows = sres_path("/bin/sacct.rows");
	sres_names_t filters = { 0 };

	play.random[1] = seed ? strtoul(seed, NULL, 10) : 1;
	play.truths = sres_alloc(LIVES, sizeof(truth_t));
	tree_put(
		"#!/bin/sh\n"
		"for word; do case $word in --delimiter=*) d=${word#*=};; esac; done\n"
		"LC_ALL=C exec sed \"s/|/$d/g\" \"$0.rows\"\n",
		"/bin/sacct");
	free(tree_run(0, "chmod +x bin/sacct"));
	ck_assert(!setenv("PATH", bin, 1));
	_write_lives(rows);
	ck_assert(!sres_sacct(&filters, "", _check_job, NULL, NULL));

	fprintf(stderr,
		"%d of %d crowded jobs that were measured whole are called so; %d of all are unknown\n",
		play.found, play.whole_crowded,
		play.verdicts[SRES_VERDICT_UNKNOWN]);
	ck_assert_int_eq(play.read, LIVES);
	for (size_t i = 0; i < SRES_COUNT(play.verdicts); i++)
		ck_assert_int_ge(play.verdicts[i], LIVES / 50);
	ck_assert_int_ge(100 * play.found, 99 * play.whole_crowded);
	free(play.truths);
	free(rows);
	free(bin);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, verdicts_agree_with_the_truth);
}
