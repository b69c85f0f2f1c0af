/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl job: one answer for a whole job, array or heterogeneous job. */

#include <string.h>

#include "src/resctrl/usage/job_id.h"
#include "src/sresctrl/accounting/job_use.h"
#include "src/sresctrl/commands.h"
#include "src/sresctrl/job_text.h"

static const sres_column_t columns[] = {
	{ "job", NULL, SRES_CELL_TEXT, "as it was asked for" },
	{ "name", NULL, SRES_CELL_TEXT, "the job's name" },
	{ "user", NULL, SRES_CELL_TEXT, "whose it is" },
	{ "kind", NULL, SRES_CELL_TEXT, "job, array or heterogeneous" },
	{ "states", NULL, SRES_CELL_TEXT, "those of its jobs" },
	{ "running", NULL, SRES_CELL_TEXT, "whether any still runs" },
	{ "jobs", NULL, SRES_CELL_NUMBER, "tasks or components that started" },
	{ "nodes", NULL, SRES_CELL_NUMBER, "of all of them" },
	{ "cores", NULL, SRES_CELL_NUMBER, "Slurm's CPUs, of all of them" },
	{ "seconds", NULL, SRES_CELL_NUMBER, "for an array, of all its tasks" },
	{ "memory_bytes", NULL, SRES_CELL_BYTES, "its own traffic" },
	{ "memory_remote_bytes", NULL, SRES_CELL_BYTES, "the remote part" },
	{ "bytes_per_second", NULL, SRES_CELL_RATE, "over those seconds" },
	{ "core_bytes_per_second", NULL, SRES_CELL_RATE, "for each core" },
	{ "cache_peak_bytes", NULL, SRES_CELL_BYTES, "the most on one node" },
	{ "imbalance", NULL, SRES_CELL_TEXT,
	  "the most and least traffic on a node" },
	{ "worst", NULL, SRES_CELL_TEXT, "the node that gave the verdict" },
	{ "crowded_jobs", NULL, SRES_CELL_NUMBER, "how many were crowded" },
	{ "rx_bytes", NULL, SRES_CELL_BYTES, "what its nodes' ports received" },
	{ "tx_bytes", NULL, SRES_CELL_BYTES, "and sent" },
	{ "unmeasured_running_steps", NULL, SRES_CELL_NUMBER,
	  "those that sstat has no figures for" },
	{ "unmeasured_ended_steps", NULL, SRES_CELL_NUMBER,
	  "those that sacct has none for" },
	{ "verdict", NULL, SRES_CELL_TEXT,
	  "alone, at_limit, crowded, no_sign, unknown" },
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
			sres_job_print(sums.answer, sums.verdict);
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
