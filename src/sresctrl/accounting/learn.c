/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl learn: the bandwidth that recurring jobs need, from accounting. */

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/schedule/learned.h"
#include "src/resctrl/util/units.h"
#include "src/sresctrl/accounting/accounting.h"
#include "src/sresctrl/child.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/node/node.h"

#define DEFAULT_DAYS 30
#define FEWEST_RUNS 3
#define LATEST_RUNS 50
#define PERCENTILE 90

typedef struct {
	uint64_t end;
	double rate;
} run_t;

typedef SRES_VEC(run_t) latest_t; /* oldest first */

/* The runs of one user's job name. */
typedef struct {
	sres_learned_need_t need; /* first, for sres_learned_compare() */
	latest_t all;
	latest_t free; /* those that nothing held back */
} series_t;

typedef struct {

	void *tree; /* of the series, by user and name */
	SRES_VEC(series_t *) series;
	uint64_t measured;
} runs_t;

static series_t *_series(runs_t *runs, const sres_acct_job_t *job)
{
	sres_learned_need_t key = { .uid = job->uid, .name = job->name };
	series_t **found =
		(series_t **) tfind(&key, &runs->tree, sres_learned_compare);
	series_t *series;

	if (found)
		return *found;
	series = sres_alloc(1, sizeof(*series));
	series->need.uid = job->uid;
	series->need.name = sres_strdup(job->name);
	if (!tsearch(series, &runs->tree, sres_learned_compare))
		abort();
	*sres_vec_push(&runs->series) = series;
	return series;
}

static void _add_run(latest_t *latest, run_t run)
{
	run_t *place = sres_vec_push(latest);

	for (; (place > latest->at) && (place[-1].end > run.end); place--)
		place[0] = place[-1];
	*place = run;
	if (latest->count > LATEST_RUNS)
		sres_vec_remove(latest, 0);
}

/* Whether the run may have drawn less than it needed. */
static bool _was_held_back(const sres_job_use_t *use)
{
	return (use->verdict >= SRES_VERDICT_UNKNOWN) ||
	       !use->sums.known[SRES_ACCT_THROTTLED_MS] ||
	       (use->sums.figures[SRES_ACCT_THROTTLED_MS] > 0);
}

static void _add_job(void *context, sres_acct_job_t *job)
{
	runs_t *runs = context;
	sres_job_use_t use;

	sres_job_use_make(&use, job);
	if (use.sums.known[SRES_ACCT_BYTES] && !use.sums.traffic_is_low &&
	    job->run.seconds && job->cpus) {
		run_t run = { job->end,
			      (double) (use.sums.figures[SRES_ACCT_BYTES] /
					job->run.seconds / job->cpus) };
		series_t *series = _series(runs, job);

		runs->measured++;
		series->need.runs++;
		_add_run(&series->all, run);
		if (!_was_held_back(&use))
			_add_run(&series->free, run);
	}
	sres_job_use_free(&use);
}

static void _free_series(void *item)
{
	series_t *series = item;

	free(series->need.name);
	sres_vec_free(&series->all);
	sres_vec_free(&series->free);
	free(series);
}

static uint64_t _percentile(const latest_t *latest)
{
	double rates[LATEST_RUNS];

	for (size_t i = 0; i < latest->count; i++)
		rates[i] = latest->at[i].rate;
	return latest->count ? (uint64_t) sres_percentile(rates, latest->count,
							  PERCENTILE) :
			       0;
}

/* Runs that were held back can raise a need. Only others can lower it. */
static uint64_t _need(const series_t *series, const sres_learned_t *before)
{
	uint64_t of_all = _percentile(&series->all);
	uint64_t need = _percentile(&series->free), earlier = 0;

	if (series->free.count < FEWEST_RUNS)
		earlier = sres_learned_find(before, series->need.uid,
					    series->need.name);
	need = SRES_MAX(need, of_all);
	return SRES_MAX(need, earlier);
}

static int _write(const char *path, uid_t owner, const runs_t *runs,
		  sres_error_t *err)
{
	sres_learned_t table = { 0 }; /* it borrows the names */
	sres_learned_t before = { 0 };
	int rc;

	sres_learned_read(path, &before, NULL);

	sres_vec_for_each (each, &runs->series) {
		series_t *series = *each;

		if (series->need.runs < FEWEST_RUNS)
			continue;
		series->need.core_bytes_per_second = _need(series, &before);
		*sres_vec_push(&table) = series->need;
	}
	if (!(rc = sres_learned_write(path, &table, owner, err)))
		sres_print_line(
			stdout,
			"%s: the needs of %zu job names, from %ju measured jobs",
			path, table.count, (uintmax_t) runs->measured);
	sres_vec_free(&table);
	sres_learned_free(&before);
	return rc;
}

/* scontrol prints the user like "slurm(64030)". */
static int _ask_slurm_user(uid_t *uid, sres_error_t *err)
{
	sres_names_t config = { 0 };
	const char *number;
	int rc = 0;

	sres_child_read_lines("scontrol show config", &config, NULL);
	if ((number = strrchr(sres_slurm_setting(&config, "SlurmUser"), '(')))
		*uid = strtoul(number + 1, NULL, 10);
	else
		rc = sres_fail(
			err, EIO,
			"scontrol cannot tell who SlurmUser is, and only that user may read the table");
	sres_names_free(&config);
	return rc;
}

/* The table names users' jobs, so it is slurmctld's alone, or else ours. */
static int _choose_owner(const sres_args_t *args, uid_t *owner,
			 sres_error_t *err)
{
	uid_t self = geteuid();

	*owner = self;
	if (self && sres_flag(args, "output"))
		return 0;
	if (_ask_slurm_user(owner, err))
		return -1;
	if (self && (self != *owner))
		return sres_fail(
			err, EPERM,
			"slurmctld could not read a table of yours: run this as root or SlurmUser, or give --output");
	return 0;
}

static int _learn(const sres_args_t *args, const char *path,
		  const sres_acct_period_t *period)
{
	runs_t runs = { 0 };
	int status = SRES_EXIT_OK;
	sres_error_t err;
	uid_t owner;

	if (_choose_owner(args, &owner, &err) ||
	    sres_sacct_period(period, _add_job, &runs, &err) ||
	    _write(path, owner, &runs, &err))
		status = sres_print_error("%s", err.text);
	tdestroy(runs.tree, _free_series);
	free((void *) runs.series.at);
	return status;
}

static int _run(const sres_args_t *args)
{
	const char *path = sres_flag(args, "output");
	sres_names_t filters = { 0 };
	sres_acct_period_t period = { &filters, .until = time(NULL) };
	sres_node_config_t config = { 0 };
	sres_error_t err;
	int status;

	if (sres_flag_period(args, &period.since, &period.until))
		return SRES_EXIT_USAGE;
	if (!period.since)
		period.since = period.until - ((time_t) DEFAULT_DAYS * 86400);
	sres_names_add(&filters, "--allusers");
	if (sres_node_config_load(args, sres_flag(args, "config"), &config,
				  NULL, &err) &&
	    (!path || sres_flag(args, "config")))
		status = sres_print_error("%s", err.text);
	else if (!path && !(path = config.file->learned_bandwidth))
		status = sres_print_error(
			"learning is off: set learned_bandwidth in resctrl.yaml, or give --output");
	else
		status = _learn(args, path, &period);
	sres_names_free(&filters);
	sres_node_config_free(&config);
	return status;
}

const sres_command_t sres_learn_command = {
	.name = "learn",
	.summary = "write the bandwidth that recurring jobs need",
	.example = "--since=now-14days",
	.flags = {
		{ "since", "TIME", "jobs that ended since (default: 30 days earlier)" },
		{ "until", "TIME", "and up to then (default: now)" },
		{ "output", "FILE", "write this in place of learned_bandwidth" },
		SRES_FLAG_CONFIG,
	},
	.run = _run,
};
