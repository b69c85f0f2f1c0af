/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl report: a finished job across its nodes, from accounting. */

#include <stdio.h>
#include <string.h>

#include "src/resctrl/usage/log.h"

#include "src/sresctrl/accounting/accounting.h"
#include "src/sresctrl/command.h"

typedef struct {
	const char *name; /* as in the usage record */
	const char *label; /* in text */
	sres_acct_figure_t source;
	bool rate; /* divided by Slurm's Elapsed, which is in whole seconds */
} figure_t;

static const figure_t figures[] = {
	{ "memory_bytes", "memory traffic", SRES_ACCT_BYTES, false },
	{ "memory_remote_bytes", "remote traffic", SRES_ACCT_REMOTE_BYTES,
	  false },
	{ "memory_mean_bytes_per_second", "traffic/Elapsed", SRES_ACCT_BYTES,
	  true },
	{ "cache_peak_bytes", "peak cache", SRES_ACCT_CACHE_BYTES, false },
	{ "rx_bytes", "fabric received", SRES_ACCT_RX_BYTES, false },
	{ "tx_bytes", "fabric sent", SRES_ACCT_TX_BYTES, false },
};

typedef struct {
	json_object *rows;
	bool json;
	const char *step; /* the only one to show, or "" */
	unsigned int run;
	bool running;
	sres_names_t unmeasured; /* steps that have ended without a figure */
} report_t;

static const sres_field_t columns[] = {
	SRES_COLUMN("step", "STEP", SRES_CELL_TEXT, "JOB.STEP"),
	SRES_COLUMN("run", "RUN",
		    SRES_CELL_NUMBER | SRES_CELL_OPTIONAL | SRES_CELL_NAMES_ROW,
		    "of a job that was requeued or resized"),
	SRES_COLUMN("nodes", "NODES", SRES_CELL_NUMBER, "how many it ran on"),
	SRES_JSON_ONLY("seconds"),
	SRES_COLUMN("figure", "FIGURE", SRES_CELL_TEXT | SRES_CELL_NAMES_ROW,
		    "what the row tells"),
	SRES_COLUMN("total", "TOTAL", SRES_CELL_NUMBER, "of all nodes"),
	SRES_COLUMN("least", "LEAST", SRES_CELL_NUMBER, "on one node"),
	SRES_COLUMN("mean", "MEAN", SRES_CELL_NUMBER | SRES_CELL_WIDE,
		    "the total over the nodes"),
	SRES_COLUMN("most", "MOST", SRES_CELL_NUMBER, "on one node"),
	SRES_COLUMN("least_node", "LEAST ON", SRES_CELL_TEXT | SRES_CELL_WIDE,
		    "the lightest node"),
	SRES_COLUMN("most_node", "MOST ON", SRES_CELL_TEXT, "the worst node"),
	SRES_JSON_ONLY("complete"),
	{ 0 },
};

static const sres_table_t table = { "Figures", columns };

static void _put_amount(json_object *row, const char *key, sres_sum_t amount,
			const figure_t *figure, bool json)
{
	if (figure->rate)
		amount /= sres_figure_get(row, "seconds");
	if (json)
		sres_row_put_sum(row, key, amount);
	else if (figure->rate)
		sres_json_put_string(row, key,
				     sres_rate_word((uint64_t) amount).text);
	else
		sres_json_put_string(row, key,
				     sres_sum_word(amount, false).text);
}

static void _add_figure(const report_t *report, const sres_acct_step_t *step,
			const figure_t *figure)
{
	const sres_spread_t *spread = &step->figures[figure->source];
	bool low = sres_step_figure_is_low(step, figure->source);
	bool json = report->json;
	json_object *row;

	if (!spread->known || !step->run.nodes ||
	    (figure->rate && !step->run.seconds))
		return;
	row = sres_row_add(&table, report->rows);
	sres_json_put_string(row, "step", step->run.id);
	if (report->run)
		sres_json_put_u64(row, "run", report->run);
	sres_json_put_u64(row, "nodes", step->run.nodes);
	sres_json_put_u64(row, "seconds", step->run.seconds);
	sres_json_put_string(row, "figure",
			     json ? figure->name : figure->label);
	_put_amount(row, "total", spread->total, figure, json);
	if (spread->least_node)
		_put_amount(row, "least", spread->least, figure, json);
	_put_amount(row, "mean", spread->total / step->run.nodes, figure, json);
	if (spread->most_node)
		_put_amount(row, "most", spread->most, figure, json);
	sres_json_put_string(row, "least_node", spread->least_node);
	sres_json_put_string(row, "most_node", spread->most_node);
	sres_json_put_bool(row, "complete", !low);
	if (low && !json) {
		sres_row_mark_low(&table, row, "total");
		sres_row_mark_low(&table, row, "mean");
	}
}

/* "0" also stands for the parts of a heterogeneous step, 0+0 and 0+1. */
static bool _is_wanted(const report_t *report, const sres_acct_step_t *step)
{
	const char *name = strchr(step->run.raw_id, '.') + 1;

	return !*report->step || (sres_starts_with(name, report->step) &&
				  strchr("+", name[strlen(report->step)]));
}

static void _add_step(report_t *report, const sres_acct_step_t *step)
{
	size_t before = sres_json_length(report->rows);

	report->running |= step->run.running;
	for (size_t i = 0; i < SRES_COUNT(figures); i++)
		_add_figure(report, step, &figures[i]);

	/* The extern step is measured only once it adopts a process. */
	if ((sres_json_length(report->rows) == before) && !step->run.running &&
	    !sres_equal(strchr(step->run.id, '.'), ".extern"))
		sres_names_add(&report->unmeasured, step->run.id);
}

static void _add_jobs(report_t *report, const sres_acct_jobs_t *jobs)
{
	sres_vec_for_each (job, jobs) {
		if ((job > jobs->at) && (job[-1].number == job->number))
			report->run++;
		else
			report->run = !sres_acct_is_last_run(jobs, job);
		report->running |= job->run.running && !*report->step;
		sres_vec_for_each (step, &job->steps)
			if (_is_wanted(report, step))
				_add_step(report, step);
	}
}

static int _print(const report_t *report, json_object *answer, const char *job)
{
	if (!sres_json_length(report->rows) && report->running)
		return sres_print_error(
			"job %s still runs, and a step gets its figures when it ends; \"sresctrl job\" shows them so far",
			job);
	if (!sres_json_length(report->rows))
		return sres_print_error(
			"accounting has no figures for %s: a step gets them when it ends, if AccountingStorageTRES has ic/membw, ic/llc or ic/ib; see \"sresctrl setup\"",
			job);
	sres_json_put_bool(answer, "running", report->running);
	sres_json_put_names(answer, "unmeasured_steps", &report->unmeasured);
	if (report->json) {
		sres_print_json(answer);
		return SRES_EXIT_OK;
	}
	sres_table_print(&table, report->rows);
	if (report->unmeasured.count) {
		char *steps = sres_names_join(&report->unmeasured, ", ");

		sres_print_paragraph("Accounting has no figures for %s.",
				     steps);
		free(steps);
	}
	if (report->running)
		puts("The job still runs. These are only the steps that have ended.");
	return SRES_EXIT_OK;
}

static int _run(const sres_args_t *args)
{
	const char *asked = args->operands[0];
	sres_acct_jobs_t jobs = { 0 };
	sres_names_t filters = { 0 };
	sres_job_id_t id;
	report_t report = { .json = args->json, .step = id.step };
	json_object *answer;
	sres_error_t err;
	char *job;
	int status;

	if (!sres_job_id_parse(asked, &id))
		return sres_usage_error(
			args, "a job is written like 1234, 1234_5 or 1234.0");
	answer = json_object_new_object();
	report.rows = sres_json_put_array(answer, "figures");
	job = sres_strndup(asked, strcspn(asked, "."));
	status = sres_acct_read_filters(args, &filters);
	if (!status && sres_sacct_job(&filters, job, &jobs, &err))
		status = sres_print_error("%s", err.text);
	if (!status) {
		_add_jobs(&report, &jobs);
		status = _print(&report, answer, asked);
	}
	sres_acct_jobs_free(&jobs);
	sres_names_free(&filters);
	sres_names_free(&report.unmeasured);
	json_object_put(answer);
	free(job);
	return status;
}

const sres_command_t sres_report_command = {
	.name = "report",
	.summary =
		"list what each finished step of a job used, across its nodes",
	.example = "4711.0",
	.operands = "JOB[.STEP]",
	.min_operands = 1,
	.max_operands = 1,
	.flags = { SRES_FLAG_CLUSTER, SRES_FLAG_JSON },
	.letters = "M",
	.tables = { &table },
	.run = _run,
};
