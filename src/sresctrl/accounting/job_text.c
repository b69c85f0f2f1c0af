/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The answer of sresctrl job as one screen. */

#include "src/sresctrl/accounting/job.h"

#include <inttypes.h>
#include <stdio.h>

#define HEADING_WIDTH 17
#define BAR_WIDTH 20
#define PLURAL(count) (((count) == 1) ? "" : "s")

static void SRES_PRINTF(2, 3) _line(const char *heading, const char *fmt, ...)
{
	va_list args;
	char *text, *safe;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	safe = sres_printable(text, SRES_WHOLE_TEXT);
	free(text);
	text = sres_format("%-*s", HEADING_WIDTH, heading);
	sres_append_wrapped(&text, HEADING_WIDTH, safe);
	puts(text);
	free(safe);
	free(text);
}

static void _print_state(const sres_job_answer_t *answer)
{
	char *text = sres_names_join(&answer->states, ", ");
	bool array = sres_equal(answer->kind, "array") && (answer->jobs > 1);
	uint64_t seconds = answer->seconds;

	if (!answer->jobs) {
		_line("State:", "%s, no step has run", text);
		free(text);
		return;
	}
	sres_append(&text, ", %" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
		    seconds / 3600, seconds / 60 % 60, seconds % 60);
	if (array)
		sres_append(&text, " in %" PRIu64 " tasks", answer->jobs);
	sres_append(&text, " on %" PRIu64 " core%s", answer->cores,
		    PLURAL(answer->cores));
	if (array)
		sres_append(&text, " in all");
	else
		sres_append(&text, " of %" PRIu64 " node%s", answer->nodes,
			    PLURAL(answer->nodes));
	_line("State:", "%s", text);
	if (answer->runs > answer->jobs)
		_line("Runs:", "%" PRIu64 ", since it was %s", answer->runs,
		      answer->resized ? "resized" : "requeued");
	if (answer->sums.unused_nodes)
		_line("Unused:", "%" PRIu64 " node%s, where no step ran",
		      answer->sums.unused_nodes,
		      PLURAL(answer->sums.unused_nodes));
	free(text);
}

static void _print_traffic(const sres_job_answer_t *answer)
{
	const sres_use_sums_t *sums = &answer->sums;
	sres_sum_t bytes = sums->figures[SRES_ACCT_BYTES];
	const char *mark = sums->traffic_is_low ? SRES_AT_LEAST : "";
	char *remote = sres_strdup("");

	if (bytes && sums->known[SRES_ACCT_REMOTE_BYTES])
		sres_append(&remote, ", %.0Lf%% remote",
			    100 * sums->figures[SRES_ACCT_REMOTE_BYTES] /
				    bytes);
	_line("Memory traffic:", "%s, %s for each core%s",
	      sres_sum_word(bytes, *mark).text,
	      sres_sum_word(bytes / SRES_MAX(answer->cores, 1), *mark).text,
	      remote);
	if (answer->core_seconds)
		_line("Bandwidth:", "%s%s%s, %s%s for each core", mark,
		      sres_rate_word((uint64_t) (bytes / answer->seconds)).text,
		      sres_equal(answer->kind, "array") ? " for each task" : "",
		      mark,
		      sres_rate_word((uint64_t) (bytes / answer->core_seconds))
			      .text);
	free(remote);
}

static void _print_node(const char *heading, const sres_imbalance_t *imbalance,
			sres_sum_t bytes, const char *mark, const char *node)
{
	char *bar = sres_terminal_bar((double) (bytes / imbalance->most.low),
				      BAR_WIDTH);

	_line(heading, "%s  %s%.2Lf of the mean traffic, %s", bar, mark,
	      bytes / imbalance->mean, node);
	free(bar);
}

/* A range that the two decimals would not show is not marked. */
static void _print_imbalance(const sres_imbalance_t *imbalance)
{
	const sres_range_t *most = &imbalance->most, *least = &imbalance->least;
	sres_sum_t shown = imbalance->mean / 100;

	_print_node("Busiest node:", imbalance, most->low,
		    (most->high - most->low > shown) ? SRES_AT_LEAST : "",
		    imbalance->most_node);
	_print_node("Lightest node:", imbalance, least->high,
		    (least->high - least->low > shown) ? "<=" : "",
		    imbalance->least_node);
}

static void _print_share(const char *heading, sres_sum_t part, sres_sum_t whole,
			 const char *of)
{
	double share = (whole > 0) ? (double) (part / whole) : 0;
	char *bar = sres_terminal_bar(share, BAR_WIDTH);

	_line(heading, "%s  %d%% of %s", bar, (int) (100 * share), of);
	free(bar);
}

static void _print_judgment(const sres_use_sums_t *sums)
{
	sres_sum_t judged = sums->figures[SRES_ACCT_JUDGED_MS];
	sres_sum_t theirs = sums->figures[SRES_ACCT_NEIGHBOR_BYTES];
	const char *of = sums->traffic_is_low ? "its steps' time, or more" :
						"its steps' time";

	/* Against too little traffic of its own, their share would be high. */
	if (judged && sums->known[SRES_ACCT_NEIGHBOR_BYTES] &&
	    sums->known[SRES_ACCT_BYTES] && !sums->traffic_is_low)
		_print_share("Neighbors:", theirs,
			     theirs + sums->figures[SRES_ACCT_BYTES],
			     "the traffic where it ran");
	_print_share("Judged:", judged, sums->node_ms,
		     "its steps' time on its nodes");
	if (judged && sums->known[SRES_ACCT_SATURATED_MS])
		_print_share(
			"Saturated:", sums->figures[SRES_ACCT_SATURATED_MS],
			sums->node_ms, of);
	if (judged)
		_print_share("Crowded:", sums->figures[SRES_ACCT_CROWDED_MS],
			     sums->node_ms, of);
}

static void _print_figures(const sres_job_answer_t *answer)
{
	const sres_use_sums_t *sums = &answer->sums;

	if (sums->known[SRES_ACCT_BYTES])
		_print_traffic(answer);
	if (answer->mem_bw)
		_line("Allocated:",
		      "%" PRIu64 " MB/s on each node (gres/mem_bw)",
		      answer->mem_bw);
	if (sums->known[SRES_ACCT_CACHE_BYTES])
		_line("Cache held:", "%s at the most on one node",
		      sres_sum_word(sums->figures[SRES_ACCT_CACHE_BYTES], false)
			      .text);
	if (answer->joules != SRES_UNKNOWN)
		_line("Energy:", "%s, on nodes that it had to itself",
		      sres_joules_word(answer->joules).text);
	if (answer->imbalance.mean)
		_print_imbalance(&answer->imbalance);
	if (sums->known[SRES_ACCT_JUDGED_MS])
		_print_judgment(sums);
	if (sums->known[SRES_ACCT_RX_BYTES])
		_line("Fabric:", "its nodes received %s and sent %s",
		      sres_sum_word(sums->figures[SRES_ACCT_RX_BYTES],
				    sums->fabric_is_low)
			      .text,
		      sres_sum_word(sums->figures[SRES_ACCT_TX_BYTES],
				    sums->fabric_is_low)
			      .text);
}

static void _print_missing_tres(const sres_use_sums_t *sums)
{
	char *tres = NULL;

	if (!sums->known[SRES_ACCT_BYTES])
		sres_append(&tres, ",ic/membw");
	if (!sums->known[SRES_ACCT_CACHE_BYTES])
		sres_append(&tres, ",ic/llc");
	if (!sums->known[SRES_ACCT_CROWDED_MS])
		sres_append(&tres, ",ic/crowded");
	if (!sums->known[SRES_ACCT_SATURATED_MS])
		sres_append(&tres, ",ic/saturated");
	if (tres)
		sres_print_paragraph(
			"Some figures are missing.%s They need nodes with resctrl's counters, and what \"sresctrl setup\" looks for, such as AccountingStorageTRES=%s",
			sums->known[SRES_ACCT_BYTES] ?
				"" :
				" If the job has just ended, ask again.",
			tres + 1);
	free(tres);
}

static void _print_gaps(const sres_job_answer_t *answer)
{
	const sres_use_sums_t *sums = &answer->sums;
	bool traffic = sums->known[SRES_ACCT_BYTES];

	if (sums->unmeasured_running)
		sres_print_paragraph(
			"Steps that still run are left out. Their figures are for the job's owner, on its own cluster, and need AcctGatherInterconnectType=acct_gather_interconnect/resctrl in slurm.conf.");
	else if (answer->running)
		sres_print_paragraph("These are the figures so far.");
	if (answer->resized)
		sres_print_paragraph(
			"These totals are too low: Slurm keeps no figures of the steps that run while a job is resized.");
	else if (answer->stepless)
		sres_print_paragraph(
			"Accounting lacks the steps of %s. It ran none, they were purged, or slurm.conf has AccountingStorageEnforce=nosteps.",
			(answer->runs > 1) ? "one of its runs" : "this job");
	else if (traffic && sums->unmeasured_ended)
		sres_print_paragraph(
			"These totals may be too low: for %" PRIu64
			" of the job's steps, the traffic of some node is unknown. If the job has just ended, ask again.",
			sums->unmeasured_ended);
	else if (sums->traffic_is_low && !sums->unmeasured_running &&
		 sums->known[SRES_ACCT_JUDGED_MS])
		sres_print_paragraph(
			"These totals may be too low, since accounting does not show that all the time was judged. A node judges while it counts every step and knows its memory_bandwidth.");
	if (traffic ||
	    !(sums->unmeasured_running || answer->resized || answer->stepless))
		_print_missing_tres(sums);
	if (answer->mem_bw)
		sres_print_paragraph(
			"Unless you gave need_bandwidth, the allocated bandwidth is a need that the site has learned, or that of the job's class. --resctrl=need_bandwidth=0 declines a learned one.");
}

/*
 * "on n1, for 83% of the time". It names no node unless that one is known to
 * have had enough such time for the verdict.
 */
static char *_where(const sres_job_use_t *use, sres_acct_figure_t figure)
{
	const sres_range_t *time = &use->worst->figures[figure];
	int low = (int) SRES_MIN(100 * time->low / use->span_ms, 100);
	int high = (int) SRES_MIN(100 * time->high / use->span_ms, 100);

	if (low < SRES_VERDICT_PERCENT)
		return sres_format(
			"on one of its nodes, for at least %d%% of the time",
			SRES_VERDICT_PERCENT);
	return sres_format("on %s, for %s%d%% of the time", use->worst->name,
			   (low < high) ? "at least " : "", low);
}

static void _print_crowded(const sres_job_answer_t *answer)
{
	char *where = _where(&answer->worst, SRES_ACCT_CROWDED_MS);
	char *which = sres_strdup("");

	if (answer->runs > 1)
		sres_append(&which, ", in %" PRIu64 " of %" PRIu64 " %s",
			    answer->crowded_runs, answer->runs,
			    (answer->runs > answer->jobs) ? "runs" : "jobs");
	if (answer->jobs > 1)
		sres_append(&which, " and most in %s",
			    answer->worst_run->run.id);
	sres_print_paragraph(
		"Crowded by others%s: %s, memory was saturated while other jobs made 20%% of the traffic or more. To see what that cost, compare with a run under --exclusive. \"sresctrl job --neighbors\" lists who was there.",
		which, where);
	free(which);
	free(where);
}

/* Memory can also be saturated by a program outside any job. */
static void _print_at_limit(const sres_job_use_t *use)
{
	const sres_range_t *figures = use->worst->figures;
	char *where = _where(use, SRES_ACCT_SATURATED_MS);

	if (use->sums.known[SRES_ACCT_BESIDE_BYTES] &&
	    sres_traffic_is_own((double) figures[SRES_ACCT_BYTES].low,
				(double) figures[SRES_ACCT_BESIDE_BYTES].high))
		sres_print_paragraph(
			"At the memory limit by itself: %s, memory was saturated, and other jobs had little part in that. Try fewer tasks on each socket, over more sockets or nodes. Such a program may lose little at a lower clock; \"sresctrl sweep --only=frequency\" shows what that saves.",
			where);
	else
		sres_print_paragraph(
			"At the memory limit: %s, memory was saturated, and other jobs had little part in that. The cause was this job, or a program outside any job; --resctrl=report shows what each moved.",
			where);
	free(where);
}

static void _print_verdict(const sres_job_answer_t *answer)
{
	switch (answer->verdict) {
	case SRES_VERDICT_CROWDED:
		_print_crowded(answer);
		break;
	case SRES_VERDICT_AT_LIMIT:
		_print_at_limit(&answer->worst);
		break;
	case SRES_VERDICT_NO_SIGN:
		sres_print_paragraph(
			"No sign of crowding: on each node, other jobs crowded it for less than %d%% of the time. They may have shared its cache; \"sresctrl sweep\" shows whether that matters to the program.",
			SRES_VERDICT_PERCENT);
		break;
	case SRES_VERDICT_ALONE:
		sres_print_paragraph(
			"Alone: other jobs made less than %d%% of the traffic where it ran. If it was slow, look at the program; \"sresctrl sweep\" shows how much cache and bandwidth it needs.",
			SRES_ALONE_PERCENT);
		break;
	default:
		sres_print_paragraph(
			"These figures do not show whether it was crowded.");
	}
}

extern void sres_job_print(const sres_job_answer_t *answer)
{
	_line("Job:", "%s of %s, %s", answer->id, answer->first->user,
	      answer->first->name);
	_print_state(answer);
	if (!answer->jobs)
		return;
	_print_figures(answer);
	putchar('\n');
	_print_gaps(answer);
	_print_verdict(answer);
}
