/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl report: a finished job across its nodes, from accounting. */

#include <stdio.h>

#include "src/resctrl/usage/log.h"
#include "src/resctrl/util/clock.h"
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
	bool found;
	bool running;
} report_t;

static const sres_field_t columns[] = {
	SRES_COLUMN("step", "STEP", SRES_CELL_TEXT, "JOB.STEP"),
	SRES_COLUMN("nodes", "NODES", SRES_CELL_NUMBER, "how many it ran on"),
	SRES_COLUMN("seconds", NULL, SRES_CELL_NUMBER, "how long it ran"),
	SRES_COLUMN("figure", "FIGURE", SRES_CELL_TEXT, "what the row tells"),
	SRES_COLUMN("total", "TOTAL", SRES_CELL_NUMBER, "of all nodes"),
	SRES_COLUMN("least", "LEAST", SRES_CELL_NUMBER, "on one node"),
	SRES_COLUMN("mean", "MEAN", SRES_CELL_NUMBER,
		    "the total over the nodes"),
	SRES_COLUMN("most", "MOST", SRES_CELL_NUMBER, "on one node"),
	SRES_COLUMN("least_node", "LEAST ON", SRES_CELL_TEXT,
		    "the lightest node"),
	SRES_COLUMN("most_node", "MOST ON", SRES_CELL_TEXT, "the worst node"),
	{ 0 },
};

static const sres_table_t table = { "Figures", columns };

static void _put_amount(json_object *row, const char *key, uint64_t amount,
			const figure_t *figure, bool json)
{
	if (figure->rate)
		amount = sres_figure_rate(amount,
					  sres_figure_get(row, "seconds") *
						  SRES_NS_PER_SECOND);
	if (json)
		sres_figure_put(row, key, amount);
	else if (figure->rate)
		sres_json_put_string(row, key,
				     sres_figure_rate_word(amount).text);
	else
		sres_json_put_string(row, key,
				     sres_figure_bytes_word(amount).text);
}

static void _add_figure(const report_t *report, const sres_acct_step_t *step,
			const figure_t *figure)
{
	const sres_spread_t *spread = &step->figures[figure->source];
	bool json = report->json;
	json_object *row;

	if ((spread->total == SRES_UNKNOWN) || !step->run.nodes ||
	    (figure->rate && !step->run.seconds))
		return;
	row = sres_row_add(&table, report->rows);
	sres_json_put_string(row, "step", step->run.id);
	sres_json_put_u64(row, "nodes", step->run.nodes);
	sres_json_put_u64(row, "seconds", step->run.seconds);
	sres_json_put_string(row, "figure",
			     json ? figure->name : figure->label);
	_put_amount(row, "total", spread->total, figure, json);
	_put_amount(row, "least", spread->least, figure, json);
	_put_amount(row, "mean", spread->total / step->run.nodes, figure, json);
	_put_amount(row, "most", spread->most, figure, json);
	sres_json_put_string(row, "least_node", spread->least_node);
	sres_json_put_string(row, "most_node", spread->most_node);
}

static void _add_job(void *context, sres_acct_job_t *job)
{
	report_t *report = context;

	report->found = true;
	report->running |= job->run.running;
	sres_vec_for_each (step, &job->steps) {
		report->running |= step->run.running;
		for (size_t i = 0; i < SRES_COUNT(figures); i++)
			_add_figure(report, step, &figures[i]);
	}
}

static int _print(const report_t *report, json_object *answer, const char *job)
{
	if (!report->found)
		return sres_print_error(
			"accounting knows no job %s that you may see", job);
	if (!sres_json_length(report->rows) && report->running)
		return sres_print_error(
			"job %s still runs, and a step gets its figures when it ends; \"sresctrl job\" shows them so far",
			job);
	if (!sres_json_length(report->rows))
		return sres_print_error(
			"accounting has no figures for %s: a step gets them when it ends, if AccountingStorageTRES has ic/membw, ic/llc or ic/ib",
			job);
	sres_json_put_bool(answer, "running", report->running);
	if (report->json) {
		sres_print_json(answer);
		return SRES_EXIT_OK;
	}
	sres_table_print(&table, report->rows);
	if (report->running)
		puts("The job still runs. These are only the steps that have ended.");
	return SRES_EXIT_OK;
}

static int _run(const sres_args_t *args)
{
	const char *job = args->operands[0];
	report_t report = { .json = args->json };
	json_object *answer;
	sres_job_id_t id;
	sres_error_t err;
	char *options;
	int status;

	if (!sres_job_id_parse(job, &id))
		return sres_usage_error(
			args, "a job is written like 1234, 1234_5 or 1234.0");
	answer = json_object_new_object();
	report.rows = sres_json_put_array(answer, "figures");
	options = sres_format("--jobs=%s", job);
	status = sres_sacct(options, _add_job, &report, &err) ?
			 sres_print_error("%s", err.text) :
			 _print(&report, answer, job);
	json_object_put(answer);
	free(options);
	return status;
}

const sres_command_t sres_report_command = {
	.name = "report",
	.summary =
		"list what each finished step of a job used, across its nodes",
	.operands = "JOB[.STEP]",
	.min_operands = 1,
	.max_operands = 1,
	.flags = { SRES_FLAG_JSON },
	.tables = { &table },
	.run = _run,
};
