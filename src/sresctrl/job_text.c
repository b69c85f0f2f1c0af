/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The answer of sresctrl job as one screen. */

#include "src/sresctrl/job_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "src/sresctrl/common/table.h"
#include "src/sresctrl/common/terminal.h"

#define BAR_WIDTH 20
#define PLURAL(count) (((count) == 1) ? "" : "s")

static const sres_column_t lines[] = {
	{ "job", "Job", SRES_CELL_TEXT, NULL },
	{ "state", "State", SRES_CELL_TEXT, NULL },
	{ "traffic", "Memory traffic", SRES_CELL_TEXT, NULL },
	{ "bandwidth", "Bandwidth", SRES_CELL_TEXT, NULL },
	{ "cache", "Cache held", SRES_CELL_TEXT, NULL },
	{ "most", "Busiest node", SRES_CELL_TEXT, NULL },
	{ "least", "Lightest node", SRES_CELL_TEXT, NULL },
	{ "neighbors", "Neighbors", SRES_CELL_TEXT, NULL },
	{ "saturated", "Saturated", SRES_CELL_TEXT, NULL },
	{ "fabric", "Fabric", SRES_CELL_TEXT, NULL },
	{ 0 },
};

static const sres_table_t screen = { NULL, lines };

static const char *_string(json_object *object, const char *key)
{
	return sres_json_get_string(object, key, NULL);
}

static bool _has(json_object *object, const char *key)
{
	return sres_figure_get(object, key) != SRES_UNKNOWN;
}

static char *_describe_state(json_object *answer)
{
	uint64_t jobs = sres_figure_get(answer, "jobs");
	uint64_t seconds = sres_figure_get(answer, "seconds");
	uint64_t cores = sres_figure_get(answer, "cores");
	uint64_t nodes = sres_figure_get(answer, "nodes");
	bool array = sres_equal(_string(answer, "kind"), "array") && (jobs > 1);
	char *text = NULL;

	sres_json_for_each (state, sres_json_array(answer, "states"))
		sres_append(&text, "%s, ", json_object_get_string(state));
	if (!jobs) {
		sres_append(&text, "no step has run");
		return text;
	}
	sres_append(&text, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
		    seconds / 3600, seconds / 60 % 60, seconds % 60);
	if (array)
		sres_append(&text, " in %" PRIu64 " tasks", jobs);
	sres_append(&text, " on %" PRIu64 " core%s", cores, PLURAL(cores));
	if (array)
		sres_append(&text, " in all");
	else
		sres_append(&text, " of %" PRIu64 " node%s", nodes,
			    PLURAL(nodes));
	return text;
}

static void _put_own_use(json_object *row, json_object *answer)
{
	uint64_t bytes = sres_figure_get(answer, "memory_bytes");
	uint64_t remote = sres_figure_get(answer, "memory_remote_bytes");
	uint64_t cache = sres_figure_get(answer, "cache_peak_bytes");
	uint64_t rate = sres_figure_get(answer, "bytes_per_second");
	uint64_t cores = SRES_MAX(sres_figure_get(answer, "cores"), 1);

	if (bytes != SRES_UNKNOWN) {
		char *text = sres_format("%s, %s for each core",
					 sres_bytes_word(bytes).text,
					 sres_bytes_word(bytes / cores).text);

		if (bytes && (remote != SRES_UNKNOWN))
			sres_append(&text, ", %.0f%% remote",
				    100.0 * (double) remote / (double) bytes);
		sres_row_put_and_free(row, "traffic", text);
	}
	if (rate != SRES_UNKNOWN)
		sres_row_put_and_free(
			row, "bandwidth",
			sres_format(
				"%s%s, %s for each core",
				sres_rate_word(rate).text,
				sres_equal(_string(answer, "kind"), "array") ?
					" for each task" :
					"",
				sres_figure_rate_word(
					sres_figure_get(
						answer,
						"core_bytes_per_second"))
					.text));
	if (cache != SRES_UNKNOWN)
		sres_row_put_and_free(row, "cache",
				      sres_format("%s at the most on one node",
						  sres_bytes_word(cache).text));
}

static void _put_bar(json_object *row, const char *key, double share,
		     char *words)
{
	char *text = sres_terminal_bar(share, BAR_WIDTH);

	sres_append(&text, "  %s", words);
	sres_row_put_and_free(row, key, text);
	free(words);
}

static void _put_imbalance(json_object *row, json_object *imbalance)
{
	double mean = (double) sres_figure_get(imbalance, "mean_bytes");
	double most = (double) sres_figure_get(imbalance, "most_bytes");
	double least = (double) sres_figure_get(imbalance, "least_bytes");

	if (!imbalance || (mean <= 0))
		return;
	_put_bar(row, "most", 1,
		 sres_format("%.2f of the mean traffic, %s", most / mean,
			     _string(imbalance, "most_node")));
	_put_bar(row, "least", least / most,
		 sres_format("%.2f of the mean traffic, %s", least / mean,
			     _string(imbalance, "least_node")));
}

static void _put_percent(json_object *row, const char *key, json_object *worst,
			 const char *figure, const char *of)
{
	uint64_t percent = sres_figure_get(worst, figure);

	if (percent != SRES_UNKNOWN)
		_put_bar(row, key, (double) percent / 100,
			 sres_format("%" PRIu64 "%% of the %s on %s", percent,
				     of, _string(worst, "node")));
}

static void _print_figures(json_object *answer)
{
	json_object *worst = sres_json_object(answer, "worst");
	json_object *row = sres_row_new(&screen);
	uint64_t received = sres_figure_get(answer, "rx_bytes");
	uint64_t sent = sres_figure_get(answer, "tx_bytes");

	sres_row_put_and_free(
		row, "job",
		sres_format("%s of %s, %s", _string(answer, "job"),
			    _string(answer, "user"), _string(answer, "name")));
	sres_row_put_and_free(row, "state", _describe_state(answer));
	_put_own_use(row, answer);
	_put_imbalance(row, sres_json_object(answer, "imbalance"));
	_put_percent(row, "neighbors", worst, "neighbor_percent", "traffic");
	_put_percent(row, "saturated", worst, "saturated_percent", "time");
	if (received != SRES_UNKNOWN)
		sres_row_put_and_free(
			row, "fabric",
			sres_format("its nodes received %s and sent %s",
				    sres_bytes_word(received).text,
				    sres_figure_bytes_word(sent).text));
	sres_row_print(&screen, row);
	json_object_put(row);
}

static void _print_missing(json_object *answer)
{
	json_object *worst = sres_json_object(answer, "worst");
	bool unmeasured = sres_figure_get(answer, "unmeasured_running_steps");
	uint64_t ended = sres_figure_get(answer, "unmeasured_ended_steps");
	bool traffic = _has(answer, "memory_bytes");
	char *tres = NULL;

	if (unmeasured)
		sres_print_paragraph(
			"Steps that still run are left out. Their figures are for the job's owner, and need AcctGatherInterconnectType=acct_gather_interconnect/resctrl in slurm.conf.");
	else if (sres_json_get_bool(answer, "running", NULL))
		sres_print_paragraph(
			"These are the figures so far. For a step that still runs, they are the mean of its nodes.");
	if (unmeasured && !traffic)
		return;
	if (traffic && ended)
		sres_print_paragraph(
			"These totals are too low: accounting has no traffic for %" PRIu64
			" of the job's steps. If the job has just ended, ask again.",
			ended);
	if (!traffic)
		sres_append(&tres, " ic/membw");
	if (!_has(answer, "cache_peak_bytes"))
		sres_append(&tres, " ic/llc");
	if (!worst)
		sres_append(&tres, " ic/neighbors");
	if (tres)
		sres_print_paragraph(
			"Some figures are missing. They need nodes with resctrl's counters, and in slurm.conf's AccountingStorageTRES:%s.",
			tres);
	if (worst && !_has(worst, "saturated_percent"))
		sres_print_paragraph(
			"The time saturated is missing. It needs domain_bandwidth in the node's resctrl.yaml.");
	free(tres);
}

static void _print_verdict(json_object *answer, sres_verdict_t verdict)
{
	json_object *worst = sres_json_object(answer, "worst");
	uint64_t saturated = sres_figure_get(worst, "saturated_percent");
	uint64_t theirs = sres_figure_get(worst, "neighbor_percent");
	uint64_t jobs = sres_figure_get(answer, "jobs");
	const char *node = _string(worst, "node");
	char *which =
		(jobs > 1) ?
			sres_format(", in %" PRIu64 " of %" PRIu64
				    " jobs and most in %s",
				    sres_figure_get(answer, "crowded_jobs"),
				    jobs, _string(worst, "job")) :
			sres_strdup("");

	if (verdict == SRES_VERDICT_CROWDED)
		sres_print_paragraph(
			"Crowded by others%s: on %s, memory was saturated for %" PRIu64
			"%% of the time, and other work made %" PRIu64
			"%% of the traffic. To see what that cost, compare with a run under --exclusive.",
			which, node, saturated, theirs);
	else if (verdict == SRES_VERDICT_AT_LIMIT)
		sres_print_paragraph(
			"At the memory limit by itself: on %s, memory was saturated for %" PRIu64
			"%% of the time, mostly by this job. Try fewer tasks on each socket, over more sockets or nodes.",
			node, saturated);
	else if (verdict == SRES_VERDICT_NO_SIGN)
		sres_print_paragraph(
			"No sign of crowding or of the memory limit: it had neighbors, but memory was saturated for less than %d%% of the time. They did share its cache; \"sresctrl sweep\" shows whether that matters to the program.",
			SRES_SATURATED_TIME);
	else if (verdict == SRES_VERDICT_ALONE)
		sres_print_paragraph(
			"Alone: other work made less than %d%% of the traffic where it ran. If it was slow, look at the program; \"sresctrl sweep\" shows how much cache and bandwidth it needs.",
			SRES_ALONE_SHARE);
	else
		sres_print_paragraph(
			"These figures do not show whether it was crowded.");
	free(which);
}

extern void sres_job_print(json_object *answer, sres_verdict_t verdict)
{
	_print_figures(answer);
	if (!sres_figure_get(answer, "jobs"))
		return;
	putchar('\n');
	_print_missing(answer);
	_print_verdict(answer, verdict);
}
