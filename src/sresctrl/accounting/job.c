/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl job: one answer for a whole job, array or heterogeneous job. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/usage/log.h"
#include "src/sresctrl/accounting/accounting.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/output.h"

/* The answer of sresctrl job as one screen. */

#define BAR_WIDTH 20
#define PLURAL(count) (((count) == 1) ? "" : "s")

static const sres_field_t lines[] = {
	SRES_COLUMN("job", "Job", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("state", "State", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("traffic", "Memory traffic", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("bandwidth", "Bandwidth", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("cache", "Cache held", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("most", "Busiest node", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("least", "Lightest node", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("neighbors", "Neighbors", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("saturated", "Saturated", SRES_CELL_TEXT, NULL),
	SRES_COLUMN("fabric", "Fabric", SRES_CELL_TEXT, NULL),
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

static void _job_print(json_object *answer, sres_verdict_t verdict)
{
	_print_figures(answer);
	if (!sres_figure_get(answer, "jobs"))
		return;
	putchar('\n');
	_print_missing(answer);
	_print_verdict(answer, verdict);
}

static const sres_field_t columns[] = {
	SRES_COLUMN("job", NULL, SRES_CELL_TEXT, "as it was asked for"),
	SRES_COLUMN("name", NULL, SRES_CELL_TEXT, "the job's name"),
	SRES_COLUMN("user", NULL, SRES_CELL_TEXT, "whose it is"),
	SRES_COLUMN("kind", NULL, SRES_CELL_TEXT,
		    "job, array or heterogeneous"),
	SRES_COLUMN("states", NULL, SRES_CELL_TEXT, "those of its jobs"),
	SRES_COLUMN("running", NULL, SRES_CELL_TEXT, "whether any still runs"),
	SRES_COLUMN("jobs", NULL, SRES_CELL_NUMBER,
		    "tasks or components that started"),
	SRES_COLUMN("nodes", NULL, SRES_CELL_NUMBER, "of all of them"),
	SRES_COLUMN("cores", NULL, SRES_CELL_NUMBER,
		    "Slurm's CPUs, of all of them"),
	SRES_COLUMN("seconds", NULL, SRES_CELL_NUMBER,
		    "for an array, of all its tasks"),
	SRES_COLUMN("memory_bytes", NULL, SRES_CELL_BYTES, "its own traffic"),
	SRES_COLUMN("memory_remote_bytes", NULL, SRES_CELL_BYTES,
		    "the remote part"),
	SRES_COLUMN("bytes_per_second", NULL, SRES_CELL_RATE,
		    "over those seconds"),
	SRES_COLUMN("core_bytes_per_second", NULL, SRES_CELL_RATE,
		    "for each core"),
	SRES_COLUMN("cache_peak_bytes", NULL, SRES_CELL_BYTES,
		    "the most on one node"),
	SRES_COLUMN("imbalance", NULL, SRES_CELL_TEXT,
		    "the most and least traffic on a node"),
	SRES_COLUMN("worst", NULL, SRES_CELL_TEXT,
		    "the node that gave the verdict"),
	SRES_COLUMN("crowded_jobs", NULL, SRES_CELL_NUMBER,
		    "how many were crowded"),
	SRES_COLUMN("rx_bytes", NULL, SRES_CELL_BYTES,
		    "what its nodes' ports received"),
	SRES_COLUMN("tx_bytes", NULL, SRES_CELL_BYTES, "and sent"),
	SRES_COLUMN("unmeasured_running_steps", NULL, SRES_CELL_NUMBER,
		    "those that sstat has no figures for"),
	SRES_COLUMN("unmeasured_ended_steps", NULL, SRES_CELL_NUMBER,
		    "those that sacct has none for"),
	SRES_COLUMN("verdict", NULL, SRES_CELL_TEXT,
		    "alone, at_limit, crowded, no_sign, unknown"),
	{ 0 },
};

static const sres_table_t table = { "The answer", columns };

static const char *const verdict_names[] = {
	[SRES_VERDICT_UNKNOWN] = "unknown",
	[SRES_VERDICT_ALONE] = "alone",
	[SRES_VERDICT_UNDECIDED] = "unknown",
	[SRES_VERDICT_NO_SIGN] = "no_sign",
	[SRES_VERDICT_AT_LIMIT] = "at_limit",
	[SRES_VERDICT_CROWDED] = "crowded",
};

/* The sums over the allocations. The rest goes straight into the answer. */
typedef struct {
	json_object *answer;
	sres_names_t states;
	uint64_t figures[SRES_ACCT_FIGURES];
	uint64_t jobs;
	uint64_t nodes;
	uint64_t cores;
	uint64_t seconds;
	uint64_t core_seconds;
	uint64_t crowded_jobs;
	uint64_t unmeasured_running; /* steps */
	uint64_t unmeasured_ended;
	bool running;
	double imbalance;
	sres_verdict_t verdict;
	double severity; /* of the worst node, among those of its verdict */
} sums_t;

static void _put_share(json_object *object, const char *key, double share)
{
	sres_figure_put(object, key,
			(share < 0) ? SRES_UNKNOWN : (uint64_t) (100 * share));
}

static void _consider_worst(sums_t *sums, const sres_acct_job_t *job,
			    const sres_node_use_t *node)
{
	sres_verdict_t verdict = sres_node_verdict(node);
	double severity = (verdict >= SRES_VERDICT_AT_LIMIT) ?
				  sres_saturated_share(node) :
				  sres_neighbor_share(node);
	json_object *worst;

	if (!verdict || (verdict < sums->verdict) ||
	    ((verdict == sums->verdict) && (severity <= sums->severity)))
		return;
	sums->verdict = verdict;
	sums->severity = severity;
	worst = sres_json_put_object(sums->answer, "worst");
	sres_json_put_string(worst, "job", job->run.id);
	sres_json_put_string(worst, "node", node->name);
	sres_figure_put(worst, "neighbor_bytes",
			node->figures[SRES_ACCT_NEIGHBOR_BYTES]);
	_put_share(worst, "neighbor_percent", sres_neighbor_share(node));
	sres_figure_put(worst, "saturated_milliseconds",
			node->figures[SRES_ACCT_SATURATED_MS]);
	_put_share(worst, "saturated_percent", sres_saturated_share(node));
}

static uint64_t _traffic(const sres_node_use_t *node)
{
	uint64_t bytes = node->figures[SRES_ACCT_BYTES];

	return (bytes == SRES_UNKNOWN) ? 0 : bytes;
}

/* Keeps the allocation whose busiest node is furthest above its mean. */
static void _consider_imbalance(sums_t *sums, const sres_job_use_t *use)
{
	const sres_node_use_t *most = use->at, *least = use->at;
	json_object *imbalance;
	uint64_t total = 0;
	double ratio;

	sres_vec_for_each (node, use) {
		total += _traffic(node);
		most = (_traffic(node) > _traffic(most)) ? node : most;
		least = (_traffic(node) < _traffic(least)) ? node : least;
	}
	if ((use->count < 2) || !total)
		return;
	ratio = (double) _traffic(most) * (double) use->count / (double) total;
	if (ratio <= sums->imbalance)
		return;
	sums->imbalance = ratio;
	imbalance = sres_json_put_object(sums->answer, "imbalance");
	sres_json_put_u64(imbalance, "mean_bytes", total / use->count);
	sres_json_put_u64(imbalance, "most_bytes", _traffic(most));
	sres_json_put_string(imbalance, "most_node", most->name);
	sres_json_put_u64(imbalance, "least_bytes", _traffic(least));
	sres_json_put_string(imbalance, "least_node", least->name);
}

static void _add_nodes(sums_t *sums, sres_acct_job_t *job)
{
	bool crowded = false;
	sres_job_use_t use;

	sres_job_use_make(&use, job);
	sres_vec_for_each (node, &use) {
		for (int i = 0; i < SRES_ACCT_FIGURES; i++) {
			if (i == SRES_ACCT_CACHE_BYTES)
				sres_figure_raise(&sums->figures[i],
						  node->figures[i]);
			else
				sres_figure_add(&sums->figures[i],
						node->figures[i]);
		}
		crowded |= (sres_node_verdict(node) == SRES_VERDICT_CROWDED);
		_consider_worst(sums, job, node);
	}
	sums->crowded_jobs += crowded;

	/* sstat has only the sum over a step's nodes. */
	if (!job->run.running)
		_consider_imbalance(sums, &use);
	sres_job_use_free(&use);
}

/* The extern step has figures only if it adopted a process. */
static void _count_unmeasured(sums_t *sums, const sres_acct_job_t *job)
{
	sres_vec_for_each (step, &job->steps) {
		if (strstr(step->run.id, ".extern") ||
		    (step->figures[SRES_ACCT_BYTES].total != SRES_UNKNOWN))
			continue;
		if (step->run.running)
			sums->unmeasured_running++;
		else
			sums->unmeasured_ended++;
	}
}

static void _add_job(void *context, sres_acct_job_t *job)
{
	sums_t *sums = context;
	bool components = strchr(job->run.id, '+');

	if (!sums->states.count) {
		sres_json_put_string(sums->answer, "name", job->name);
		sres_json_put_string(sums->answer, "user", job->user);
		sres_json_put_string(sums->answer, "kind",
				     components ? "heterogeneous" :
				     strchr(job->run.id, '_') ? "array" :
								"job");
	}
	if (!sres_names_has(&sums->states, job->state))
		sres_names_add(&sums->states, job->state);
	if (!job->run.start || !job->steps.count)
		return;
	sums->running |= job->run.running;
	if (job->run.running)
		sres_sstat(job);
	_count_unmeasured(sums, job);
	sums->jobs++;
	sums->nodes += job->run.nodes;
	sums->cores += job->cpus;
	sums->core_seconds += job->cpus * job->run.seconds;
	sums->seconds = components ? SRES_MAX(sums->seconds, job->run.seconds) :
				     (sums->seconds + job->run.seconds);
	_add_nodes(sums, job);
}

static uint64_t _per_second(uint64_t bytes, uint64_t seconds)
{
	return (seconds && (bytes != SRES_UNKNOWN)) ? (bytes / seconds) :
						      SRES_UNKNOWN;
}

static void _put_sums(const sums_t *sums)
{
	uint64_t bytes = sums->figures[SRES_ACCT_BYTES];
	json_object *answer = sums->answer;

	sres_json_put_names(answer, "states", &sums->states);
	sres_json_put_bool(answer, "running", sums->running);
	sres_json_put_u64(answer, "jobs", sums->jobs);
	sres_json_put_u64(answer, "nodes", sums->nodes);
	sres_json_put_u64(answer, "cores", sums->cores);
	sres_json_put_u64(answer, "seconds", sums->seconds);
	sres_figure_put(answer, "memory_bytes", bytes);
	sres_figure_put(answer, "memory_remote_bytes",
			sums->figures[SRES_ACCT_REMOTE_BYTES]);
	sres_figure_put(answer, "bytes_per_second",
			_per_second(bytes, sums->seconds));
	sres_figure_put(answer, "core_bytes_per_second",
			_per_second(bytes, sums->core_seconds));
	sres_figure_put(answer, "cache_peak_bytes",
			sums->figures[SRES_ACCT_CACHE_BYTES]);
	sres_json_put_u64(answer, "crowded_jobs", sums->crowded_jobs);
	sres_figure_put(answer, "rx_bytes", sums->figures[SRES_ACCT_RX_BYTES]);
	sres_figure_put(answer, "tx_bytes", sums->figures[SRES_ACCT_TX_BYTES]);
	sres_json_put_u64(answer, "unmeasured_running_steps",
			  sums->unmeasured_running);
	sres_json_put_u64(answer, "unmeasured_ended_steps",
			  sums->unmeasured_ended);
	sres_json_put_string(answer, "verdict", verdict_names[sums->verdict]);
}

static int _run(const sres_args_t *args)
{
	const char *job = args->operands[0];
	int status = SRES_EXIT_OK;
	sums_t sums = { 0 };
	sres_job_id_t id;
	sres_error_t err;
	char *options;

	if (!sres_job_id_parse(job, &id) || *id.step)
		return sres_usage_error(
			args,
			"a job is written like 1234, 1234_5 or 1234+1; \"sresctrl report\" shows steps");
	for (int i = 0; i < SRES_ACCT_FIGURES; i++)
		sums.figures[i] = SRES_UNKNOWN;
	sums.answer = sres_row_new(&table);
	sres_json_put_string(sums.answer, "job", job);
	options = sres_format("--jobs=%s", job);
	if (sres_sacct(options, _add_job, &sums, &err)) {
		status = sres_print_error("%s", err.text);
	} else if (!sums.states.count) {
		status = sres_print_error(
			"accounting knows no job %s that you may see", job);
	} else {
		_put_sums(&sums);
		if (args->json)
			sres_print_json(sums.answer);
		else
			_job_print(sums.answer, sums.verdict);
	}
	sres_names_free(&sums.states);
	json_object_put(sums.answer);
	free(options);
	return status;
}

const sres_command_t sres_job_command = {
	.name = "job",
	.summary = "show what a whole job used, and whether it was crowded",
	.operands = "JOB",
	.min_operands = 1,
	.max_operands = 1,
	.flags = { SRES_FLAG_JSON },
	.tables = { &table },
	.run = _run,
};
