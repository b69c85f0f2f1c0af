/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who shared a job's nodes, from accounting. */

#include "src/sresctrl/accounting/job.h"

#include "src/plugins/task/resctrl/hosts.h"

typedef struct {
	char *job; /* the texts are borrowed */
	char *user;
	char *state;
	uint64_t seconds;
	uint64_t memory_bytes;
	char *name;
} neighbor_t;

static const sres_field_t columns[] = {
	SRES_STRUCT_COLUMN(neighbor_t, job, TEXT, "JOB", SRES_CELL_TEXT,
			   "another job on that node"),
	SRES_STRUCT_COLUMN(neighbor_t, user, TEXT, "USER", SRES_CELL_TEXT,
			   "whose it is"),
	SRES_STRUCT_COLUMN(neighbor_t, state, TEXT, "STATE", SRES_CELL_TEXT,
			   "as in sacct"),
	SRES_STRUCT_COLUMN(neighbor_t, seconds, FIGURE, "SECONDS",
			   SRES_CELL_NUMBER, "that both were there"),
	SRES_STRUCT_COLUMN(neighbor_t, memory_bytes, FIGURE, "TRAFFIC",
			   SRES_CELL_BYTES,
			   "there and then, by its steps' mean rates"),
	SRES_STRUCT_COLUMN(neighbor_t, name, TEXT, "NAME",
			   SRES_CELL_TEXT | SRES_CELL_WRAPS, "the job's name"),
	{ 0 },
};

const sres_table_t sres_neighbors_table = { "Neighbors", columns };

static uint64_t _end(const sres_acct_job_t *job)
{
	return job->end ? job->end : (uint64_t) time(NULL);
}

/* Times are whole seconds, so everything counts as running for at least one. */
static uint64_t _overlap(const sres_acct_period_t *period, uint64_t start,
			 uint64_t end)
{
	uint64_t from = SRES_MAX(start, (uint64_t) period->since);
	uint64_t until =
		SRES_MIN(SRES_MAX(end, start + 1), (uint64_t) period->until);

	return (until > from) ? (until - from) : 0;
}

static uint64_t _traffic(const sres_acct_period_t *period,
			 const sres_acct_job_t *job, const char *node)
{
	uint64_t sum = SRES_UNKNOWN;

	sres_vec_for_each (step, &job->steps) {
		const sres_acct_run_t *run = &step->run;
		const sres_spread_t *bytes = &step->figures[SRES_ACCT_BYTES];
		sres_sum_t here = bytes->total / SRES_MAX(run->nodes, 1);
		uint64_t shared =
			_overlap(period, run->start, run->start + run->seconds);
		sres_range_t range;

		if (!bytes->known || !shared ||
		    !sres_in_hosts(run->node_list, node))
			continue;
		range = sres_step_figure_on(step, SRES_ACCT_BYTES, node);
		here = SRES_MIN(SRES_MAX(here, range.low), range.high);
		sres_figure_add(&sum, (uint64_t) (here * shared /
						  SRES_MAX(run->seconds, 1)));
	}
	return sum;
}

/* Adding 1 turns unknown traffic into 0, so those jobs are last. */
static int _heaviest_first(const void *first, const void *second)
{
	const neighbor_t *a = first, *b = second;

	if (a->memory_bytes != b->memory_bytes)
		return (a->memory_bytes + 1 > b->memory_bytes + 1) ? -1 : 1;
	return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

extern int sres_job_neighbors(const sres_names_t *filters,
			      const sres_acct_job_t *run, const char *node,
			      bool live, json_object *rows, sres_error_t *err)
{
	SRES_VEC(neighbor_t) neighbors = { 0 };
	sres_acct_jobs_t jobs = { 0 };
	sres_names_t on_node = { 0 };
	sres_acct_period_t period = {
		.filters = &on_node,
		.since = (time_t) run->run.start,
		.until = (time_t) SRES_MAX(_end(run), run->run.start + 1),
		.any_time = true,
	};
	int rc;

	sres_names_copy(&on_node, filters);
	*sres_vec_push(&on_node) = sres_format("--nodelist=%s", node);
	rc = sres_sacct_period(&period, sres_acct_keep, &jobs, err);
	if (!rc && live)
		sres_sstat(&jobs);
	sres_vec_for_each (job, &jobs) {
		uint64_t seconds = _overlap(&period, job->run.start, _end(job));

		if (seconds && (job->number != run->number) &&
		    sres_in_hosts(job->run.node_list, node))
			*sres_vec_push(&neighbors) = (neighbor_t) {
				.job = job->run.id,
				.user = job->user,
				.state = job->run.state,
				.seconds = seconds,
				.memory_bytes = _traffic(&period, job, node),
				.name = job->name,
			};
	}
	if (neighbors.count)
		qsort(neighbors.at, neighbors.count, sizeof(neighbor_t),
		      _heaviest_first);
	sres_vec_for_each (neighbor, &neighbors)
		sres_row_add_struct(&sres_neighbors_table, rows, neighbor);
	sres_vec_free(&neighbors);
	sres_acct_jobs_free(&jobs);
	sres_names_free(&on_node);
	return rc;
}
