/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl job: one answer for a whole job, array or heterogeneous job. */

#include "src/sresctrl/accounting/job.h"

#include <stdio.h>
#include <string.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/sresctrl/child.h"

static const sres_field_t columns[] = {
	SRES_JSON_ONLY("job"),
	SRES_JSON_ONLY("name"),
	SRES_JSON_ONLY("user"),
	SRES_JSON_ONLY("kind"),
	SRES_JSON_ONLY("states"),
	SRES_JSON_ONLY("running"),
	SRES_JSON_ONLY("jobs"),
	SRES_JSON_ONLY("runs"),
	SRES_JSON_ONLY("nodes"),
	SRES_JSON_ONLY("unused_nodes"),
	SRES_JSON_ONLY("cores"),
	SRES_JSON_ONLY("seconds"),
	SRES_JSON_ONLY("memory_bytes"),
	SRES_JSON_ONLY("memory_complete"),
	SRES_JSON_ONLY("memory_remote_bytes"),
	SRES_JSON_ONLY("bytes_per_second"),
	SRES_JSON_ONLY("core_bytes_per_second"),
	SRES_JSON_ONLY("allocated_bytes_per_second"),
	SRES_JSON_ONLY("cache_peak_bytes"),
	SRES_JSON_ONLY("imbalance"),
	SRES_JSON_ONLY("step_milliseconds"),
	SRES_JSON_ONLY("throttled_milliseconds"),
	SRES_JSON_ONLY("judged_milliseconds"),
	SRES_JSON_ONLY("saturated_milliseconds"),
	SRES_JSON_ONLY("crowded_milliseconds"),
	SRES_JSON_ONLY("neighbor_bytes"),
	SRES_JSON_ONLY("worst"),
	SRES_JSON_ONLY("crowded_jobs"),
	SRES_JSON_ONLY("rx_bytes"),
	SRES_JSON_ONLY("tx_bytes"),
	SRES_JSON_ONLY("energy_joules"),
	SRES_JSON_ONLY("unmeasured_running_steps"),
	SRES_JSON_ONLY("unmeasured_ended_steps"),
	SRES_JSON_ONLY("verdict"),
	SRES_JSON_ONLY("neighbors_node"),
	SRES_JSON_ONLY("neighbors"),
	{ 0 },
};

static const sres_table_t table = { "The answer", columns };

static const char *const verdict_names[] = {
	[SRES_VERDICT_UNKNOWN] = "unknown",
	[SRES_VERDICT_ALONE] = "alone",
	[SRES_VERDICT_NO_SIGN] = "no_sign",
	[SRES_VERDICT_AT_LIMIT] = "at_limit",
	[SRES_VERDICT_CROWDED] = "crowded",
};

/* The keys of the sums in the answer. */
static const char *const figure_keys[SRES_ACCT_FIGURES] = {
	[SRES_ACCT_BYTES] = "memory_bytes",
	[SRES_ACCT_REMOTE_BYTES] = "memory_remote_bytes",
	[SRES_ACCT_THROTTLED_MS] = "throttled_milliseconds",
	[SRES_ACCT_JUDGED_MS] = "judged_milliseconds",
	[SRES_ACCT_SATURATED_MS] = "saturated_milliseconds",
	[SRES_ACCT_CROWDED_MS] = "crowded_milliseconds",
	[SRES_ACCT_NEIGHBOR_BYTES] = "neighbor_bytes",
	[SRES_ACCT_RX_BYTES] = "rx_bytes",
	[SRES_ACCT_TX_BYTES] = "tx_bytes",
	[SRES_ACCT_CACHE_BYTES] = "cache_peak_bytes",
};

/* Keeps the run whose busiest node is furthest above its mean. */
static void _consider_imbalance(sres_imbalance_t *kept,
				const sres_job_use_t *use)
{
	size_t used = use->nodes.count - use->sums.unused_nodes;
	const sres_node_use_t *most = NULL, *least = NULL;
	sres_imbalance_t found = { .least.low =
					   use->sums.figures[SRES_ACCT_BYTES] };

	if ((used < 2) || use->sums.traffic_is_low)
		return;
	found.mean = use->sums.figures[SRES_ACCT_BYTES] / used;
	sres_vec_for_each (node, &use->nodes) {
		const sres_range_t *bytes = &node->figures[SRES_ACCT_BYTES];

		if (!node->used)
			continue;
		if (!most || (bytes->low > found.most.low)) {
			most = node;
			found.most.low = bytes->low;
		}
		if (!least || (bytes->high < found.least.high)) {
			least = node;
			found.least.high = bytes->high;
		}
		found.most.high = SRES_MAX(found.most.high, bytes->high);
		found.least.low = SRES_MIN(found.least.low, bytes->low);
	}
	if (!most || !least || (most == least) ||
	    (found.most.low <= found.least.high) ||
	    (kept->mean &&
	     (found.most.low / found.mean <= kept->most.low / kept->mean)))
		return;
	free(kept->most_node);
	free(kept->least_node);
	*kept = found;
	kept->most_node = sres_strdup(most->name);
	kept->least_node = sres_strdup(least->name);
}

/* Orders runs by verdict, with unknown ones last, and then by its share. */
static sres_sum_t _severity(const sres_job_use_t *use)
{
	sres_acct_figure_t figure = (use->verdict == SRES_VERDICT_AT_LIMIT) ?
					    SRES_ACCT_SATURATED_MS :
					    SRES_ACCT_CROWDED_MS;

	if (use->verdict == SRES_VERDICT_UNKNOWN)
		return use->worst ? -1 : -2;
	return (2 * use->verdict) +
	       (use->worst->figures[figure].low / use->span_ms);
}

/* Returns the run's verdict. */
static sres_verdict_t _add_run(sres_job_answer_t *answer, sres_acct_job_t *job)
{
	sres_verdict_t verdict;
	sres_job_use_t use;

	sres_job_use_make(&use, job);
	verdict = use.verdict;
	sres_use_sums_add(&answer->sums, &use.sums);
	answer->runs++;
	answer->running |= job->run.running;
	answer->resized |= job->resized;
	answer->stepless |= !job->steps.count;
	answer->crowded_runs += (verdict == SRES_VERDICT_CROWDED);
	answer->core_seconds += job->cpus * job->run.seconds;
	answer->mem_bw = SRES_MAX(answer->mem_bw,
				  job->mem_bw / SRES_MAX(job->run.nodes, 1));
	if (!job->run.running)
		_consider_imbalance(&answer->imbalance, &use);
	if (answer->worst_run &&
	    (_severity(&use) <= _severity(&answer->worst))) {
		sres_job_use_free(&use);
		return verdict;
	}
	sres_job_use_free(&answer->worst);
	answer->worst = use;
	answer->worst_run = job;
	return verdict;
}

/* A job counts once, with its largest size and the time of all its runs. */
static void _add_runs(sres_job_answer_t *answer, sres_acct_jobs_t *jobs)
{
	bool side_by_side = sres_equal(answer->kind, "heterogeneous");
	uint64_t nodes = 0, cores = 0, seconds = 0, all = 0, unknown = 0;

	sres_vec_for_each (job, jobs) {
		if (job->run.start) {
			if (_add_run(answer, job) == SRES_VERDICT_UNKNOWN)
				unknown += job->run.seconds;
			nodes = SRES_MAX(nodes, job->run.nodes);
			cores = SRES_MAX(cores, job->cpus);
			seconds += job->run.seconds;
			all += job->run.seconds;
		}
		if (!sres_acct_is_last_run(jobs, job))
			continue;
		if (!sres_names_has(&answer->states, job->run.state))
			sres_names_add(&answer->states, job->run.state);
		answer->jobs += (nodes > 0);
		answer->nodes += nodes;
		answer->cores += cores;
		answer->seconds =
			side_by_side ? SRES_MAX(answer->seconds, seconds) : all;
		nodes = cores = seconds = 0;
	}

	/* Runs without a verdict leave the others' only if they are next to
	 * nothing. */
	answer->verdict = answer->worst_run ? answer->worst.verdict :
					      SRES_VERDICT_UNKNOWN;
	if (100 * unknown > all)
		answer->verdict =
			SRES_MAX(answer->verdict, SRES_VERDICT_UNKNOWN);
}

/*
 * Steps that overlap all count their nodes' energy. So this takes the one that
 * spans the run: the extern step, or on one node the batch step. 0 is unknown.
 */
static uint64_t _run_joules(const sres_acct_job_t *job)
{
	uint64_t joules = 0;
	bool counted = false;

	/* While it was suspended, another job had the nodes. */
	if (job->run.running || job->resized ||
	    (job->end > job->run.start + job->run.seconds + 1))
		return 0;
	sres_vec_for_each (step, &job->steps) {
		const sres_spread_t *others =
			&step->figures[SRES_ACCT_NEIGHBOR_BYTES];
		const char *kind = strchr(step->run.id, '.');

		if (others->total > 0)
			return 0;
		counted |= others->known;
		if (sres_equal(kind, ".extern") ||
		    (sres_equal(kind, ".batch") && (job->run.nodes == 1)))
			joules = SRES_MAX(joules, step->joules);
	}
	return (counted && (joules > 1)) ? joules : 0;
}

/* Fills an object with the CPUs that Slurm can give out on each node. */
static void _read_node_cpus(json_object *cpus, const char *cluster,
			    const char *nodes)
{
	static const char key[] = " CPUEfctv=";
	char *command = sres_format(
		"scontrol --all --oneliner %s%s show node %s",
		cluster ? "--clusters=" : "", cluster ? cluster : "", nodes);
	sres_names_t lines = { 0 };

	sres_child_read_lines(command, &lines, NULL);
	sres_vec_for_each (line, &lines) {
		const char *count = strstr(*line, key);

		if (!count || !sres_starts_with(*line, "NodeName="))
			continue;
		(*line)[strcspn(*line, " ")] = '\0';
		sres_json_put_u64(cpus, *line + strlen("NodeName="),
				  strtoull(count + strlen(key), NULL, 10));
	}
	sres_names_free(&lines);
	free(command);
}

static bool _had_every_cpu(const sres_acct_job_t *job, json_object *cpus)
{
	sres_names_t nodes = { 0 };
	uint64_t all = 0;
	bool known = true;

	sres_hosts_expand(job->run.node_list, &nodes);
	sres_vec_for_each (node, &nodes)
		all += sres_json_get_u64(cpus, *node, &known);
	sres_names_free(&nodes);
	return known && all && (job->cpus >= all);
}

/*
 * Slurm's figure for the energy of all the runs. It is SRES_UNKNOWN unless each
 * has ended, and had its nodes to itself. cluster may be NULL.
 */
static uint64_t _energy(const sres_acct_jobs_t *runs, const char *cluster)
{
	uint64_t joules = SRES_UNKNOWN;
	json_object *cpus;

	sres_vec_for_each (job, runs) {
		if (!job->run.start)
			continue;
		if (!_run_joules(job))
			return SRES_UNKNOWN;
		sres_figure_add(&joules, _run_joules(job));
	}
	if (joules == SRES_UNKNOWN)
		return joules;
	cpus = json_object_new_object();
	_read_node_cpus(cpus, cluster,
			(runs->count == 1) ? runs->at->run.node_list : "");
	sres_vec_for_each (job, runs)
		if (job->run.start && !_had_every_cpu(job, cpus))
			joules = SRES_UNKNOWN;
	json_object_put(cpus);
	return joules;
}

static void _put_percent(json_object *object, const char *key, sres_sum_t part,
			 sres_sum_t whole)
{
	sres_row_put_sum(object, key,
			 (part > 0) ? (100 * part / SRES_MAX(whole, part)) : 0);
}

static void _put_worst(json_object *worst, const sres_job_answer_t *answer)
{
	const sres_job_use_t *use = &answer->worst;
	const sres_range_t *figures = use->worst->figures;
	sres_sum_t theirs = figures[SRES_ACCT_NEIGHBOR_BYTES].low;

	sres_json_put_string(worst, "job", answer->worst_run->run.id);
	sres_json_put_string(worst, "node", use->worst->name);
	for (int i = SRES_ACCT_JUDGED_MS; i <= SRES_ACCT_NEIGHBOR_BYTES; i++)
		if (use->sums.known[i])
			sres_row_put_sum(worst, figure_keys[i], figures[i].low);
		else
			sres_json_put(worst, figure_keys[i], NULL);
	sres_json_put(worst, "neighbor_percent", NULL);
	sres_json_put(worst, "saturated_percent", NULL);
	_put_percent(worst, "crowded_percent",
		     figures[SRES_ACCT_CROWDED_MS].low, use->span_ms);
	if (!use->sums.known[SRES_ACCT_SATURATED_MS])
		return;
	_put_percent(worst, "saturated_percent",
		     figures[SRES_ACCT_SATURATED_MS].low, use->span_ms);
	if (!use->sums.traffic_is_low)
		_put_percent(worst, "neighbor_percent", theirs,
			     theirs + figures[SRES_ACCT_BYTES].high);
}

static void _put_imbalance(json_object *object,
			   const sres_imbalance_t *imbalance)
{
	sres_row_put_sum(object, "mean_bytes", imbalance->mean);
	sres_row_put_sum(object, "most_bytes", imbalance->most.low);
	sres_json_put_string(object, "most_node", imbalance->most_node);
	sres_row_put_sum(object, "least_bytes", imbalance->least.high);
	sres_json_put_string(object, "least_node", imbalance->least_node);
}

static void _put_answer(json_object *row, const sres_job_answer_t *answer)
{
	const sres_use_sums_t *sums = &answer->sums;
	sres_sum_t bytes = sums->figures[SRES_ACCT_BYTES];

	sres_json_put_string(row, "job", answer->id);
	sres_json_put_string(row, "name", answer->first->name);
	sres_json_put_string(row, "user", answer->first->user);
	sres_json_put_string(row, "kind", answer->kind);
	sres_json_put_names(row, "states", &answer->states);
	sres_json_put_bool(row, "running", answer->running);
	sres_json_put_u64(row, "jobs", answer->jobs);
	sres_json_put_u64(row, "runs", answer->runs);
	sres_json_put_u64(row, "nodes", answer->nodes);
	sres_json_put_u64(row, "unused_nodes", sums->unused_nodes);
	sres_json_put_u64(row, "cores", answer->cores);
	sres_json_put_u64(row, "seconds", answer->seconds);
	sres_row_put_sum(row, "step_milliseconds", sums->node_ms);
	for (int i = 0; i < SRES_ACCT_FIGURES; i++)
		if (sums->known[i] && figure_keys[i])
			sres_row_put_sum(row, figure_keys[i], sums->figures[i]);
	sres_json_put_bool(row, "memory_complete", !sums->traffic_is_low);
	if (sums->known[SRES_ACCT_BYTES] && answer->core_seconds) {
		sres_row_put_sum(row, "bytes_per_second",
				 bytes / answer->seconds);
		sres_row_put_sum(row, "core_bytes_per_second",
				 bytes / answer->core_seconds);
	}
	if (answer->mem_bw)
		sres_row_put_sum(row, "allocated_bytes_per_second",
				 1e6L * answer->mem_bw);
	if (answer->imbalance.mean)
		_put_imbalance(sres_json_put_object(row, "imbalance"),
			       &answer->imbalance);
	if (answer->worst.worst)
		_put_worst(sres_json_put_object(row, "worst"), answer);
	sres_figure_put(row, "energy_joules", answer->joules);
	sres_json_put_u64(row, "crowded_jobs", answer->crowded_runs);
	sres_json_put_u64(row, "unmeasured_running_steps",
			  sums->unmeasured_running);
	sres_json_put_u64(row, "unmeasured_ended_steps",
			  sums->unmeasured_ended);
	sres_json_put_string(row, "verdict", verdict_names[answer->verdict]);
}

/* The most crowded node, or where nothing was judged, the first. Or NULL. */
static const char *_neighbors_node(const sres_job_use_t *use)
{
	if (use->worst)
		return use->worst->name;
	return use->nodes.count ? use->nodes.at->name : NULL;
}

static void _print_neighbors(const char *node, json_object *rows)
{
	putchar('\n');
	if (!sres_json_length(rows)) {
		sres_print_paragraph(
			"No other job that you may see was on %s meanwhile.",
			node);
		return;
	}
	sres_print_paragraph(
		"These jobs were on %s meanwhile, though perhaps on other sockets. Their traffic is an estimate; that of running steps is only for their owners.",
		node);
	sres_table_print(&sres_neighbors_table, rows);
}

static int _answer(const sres_args_t *args, const sres_names_t *filters,
		   sres_acct_jobs_t *jobs, sres_error_t *err)
{
	sres_job_answer_t answer = { .id = args->operands[0],
				     .first = jobs->at,
				     .kind = "job" };
	json_object *row = sres_row_new(&table), *neighbors = NULL;
	/* sstat would answer for this cluster's job of the same number. */
	bool live = !sres_flag(args, "clusters");
	const char *node = NULL;
	int rc = 0;

	if (strchr(answer.first->run.id, '+'))
		answer.kind = "heterogeneous";
	else if (strchr(answer.first->run.id, '_'))
		answer.kind = "array";
	if (live)
		sres_sstat(jobs);
	_add_runs(&answer, jobs);
	answer.joules = _energy(jobs, sres_flag(args, "clusters"));
	_put_answer(row, &answer);
	if (sres_flag(args, "neighbors") &&
	    (node = _neighbors_node(&answer.worst))) {
		sres_json_put_string(row, "neighbors_node", node);
		neighbors = sres_json_put_array(row, "neighbors");
		rc = sres_job_neighbors(filters, answer.worst_run, node, live,
					neighbors, err);
	}
	if (!rc && args->json) {
		sres_print_json(row);
	} else if (!rc) {
		sres_job_print(&answer);
		if (neighbors)
			_print_neighbors(node, neighbors);
	}
	json_object_put(row);
	sres_job_use_free(&answer.worst);
	sres_names_free(&answer.states);
	free(answer.imbalance.most_node);
	free(answer.imbalance.least_node);
	return rc;
}

static int _run(const sres_args_t *args)
{
	sres_acct_jobs_t jobs = { 0 };
	sres_names_t filters = { 0 };
	sres_job_id_t id;
	sres_error_t err;
	int status;

	if (!sres_job_id_parse(args->operands[0], &id) || *id.step)
		return sres_usage_error(
			args,
			"a job is written like 1234, 1234_5 or 1234+1; \"sresctrl report\" shows steps");
	status = sres_acct_read_filters(args, &filters);
	if (!status &&
	    (sres_sacct_job(&filters, args->operands[0], &jobs, &err) ||
	     _answer(args, &filters, &jobs, &err)))
		status = sres_print_error("%s", err.text);
	sres_acct_jobs_free(&jobs);
	sres_names_free(&filters);
	return status;
}

const sres_command_t sres_job_command = {
	.name = "job",
	.summary = "show what a whole job used, and whether it was crowded",
	.example = "--neighbors 4711",
	.operands = "JOB",
	.min_operands = 1,
	.max_operands = 1,
	.flags = {
		SRES_FLAG_CLUSTER,
		{ "neighbors", NULL, "also list the jobs on its most crowded node" },
		SRES_FLAG_JSON,
	},
	.letters = "M",
	.tables = { &sres_neighbors_table },
	.run = _run,
};
