/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl rank: who crowds and who is crowded, across the cluster. */

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "src/sresctrl/accounting/accounting.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/output.h"

#define DEFAULT_DAYS 7
#define DEFAULT_LIMIT 20

typedef enum {
	BY_USER,
	BY_ACCOUNT,
	BY_NAME,
	BY_PARTITION,
	BY_NODE,
	BY_COUNT,
} by_t;

static const char *const by_names[BY_COUNT] = { "user", "account", "name",
						"partition", "node" };

static const sres_field_t columns[] = {
	SRES_COLUMN("memory_bytes", "TRAFFIC", SRES_CELL_BYTES,
		    "to and from memory"),
	SRES_COLUMN("jobs", "JOBS", SRES_CELL_NUMBER,
		    "that ended in the period"),
	SRES_COLUMN("core_hours", "CORE-HOURS", SRES_CELL_NUMBER,
		    "of those jobs"),
	SRES_COLUMN("core_bytes_per_second", "PER CORE", SRES_CELL_RATE,
		    "the mean bandwidth"),
	SRES_COLUMN("crowded_core_hours", "CROWDED", SRES_CELL_NUMBER,
		    "core-hours that others crowded"),
	SRES_COLUMN("name", "NAME", SRES_CELL_TEXT,
		    "the user, or what --by names"),
	{ 0 },
};

static const sres_table_t table = { "Groups", columns };

/* Times are core-seconds. */
typedef struct {
	char *name;
	uint64_t jobs;
	long double bytes; /* exact up to 2^64, which a cluster outgrows */
	double time;
	double measured; /* the part of the time whose traffic is known */
	double judged; /* the part that is known to be crowded or not */
	double crowded;
} group_t;

typedef struct {
	by_t by;
	void *tree; /* of the groups, by name */
	SRES_VEC(group_t *) groups;
	group_t all;
} rank_t;

static int _by_name(const void *first, const void *second)
{
	const group_t *a = first, *b = second;

	return strcmp(a->name, b->name);
}

static int _most_bytes_first(const void *first, const void *second)
{
	const group_t *a = *(group_t *const *) first;
	const group_t *b = *(group_t *const *) second;

	if (a->bytes != b->bytes)
		return (a->bytes > b->bytes) ? -1 : 1;
	return _by_name(a, b);
}

static group_t *_group(rank_t *rank, char *name)
{
	group_t key = { .name = name }, *group;
	group_t **found = (group_t **) tfind(&key, &rank->tree, _by_name);

	if (found)
		return *found;
	group = sres_alloc(1, sizeof(*group));
	group->name = sres_strdup(name);
	if (!tsearch(group, &rank->tree, _by_name))
		abort();
	*sres_vec_push(&rank->groups) = group;
	return group;
}

static void _add_node(group_t *group, const sres_acct_job_t *job,
		      const sres_node_use_t *node, double cores)
{
	double time = cores * (double) job->run.seconds;
	sres_verdict_t verdict = sres_node_verdict(node);

	group->time += time;
	if (node->figures[SRES_ACCT_BYTES] == SRES_UNKNOWN)
		return;
	group->bytes += node->figures[SRES_ACCT_BYTES];
	group->measured += time;
	if (verdict && (sres_saturated_share(node) >= 0))
		group->judged += time;
	if (verdict == SRES_VERDICT_CROWDED)
		group->crowded +=
			cores * sres_saturated_share(node) *
			(double) node->seconds[SRES_ACCT_SATURATED_MS];
}

static void _add_job(void *context, sres_acct_job_t *job)
{
	char *names[] = { job->user, job->account, job->name, job->partition };
	rank_t *rank = context;
	sres_job_use_t use;

	sres_job_use_make(&use, job);
	rank->all.jobs += (use.count > 0);
	sres_vec_for_each (node, &use) {
		bool by_node = (rank->by == BY_NODE);
		group_t *group =
			_group(rank, by_node ? node->name : names[rank->by]);

		/* Accounting has only the sum of a job's cores. */
		double cores = (double) job->cpus / (double) use.count;

		group->jobs += by_node || (node == use.at);
		_add_node(group, job, node, cores);
		_add_node(&rank->all, job, node, cores);
	}
	sres_job_use_free(&use);
}

static void _put_hours(json_object *row, const char *key, double seconds,
		       bool json)
{
	sres_json_put_decimal(row, key, seconds / 3600, json ? 4 : 1);
}

static void _put_group(json_object *row, const group_t *group, bool json)
{
	if (group->measured > 0)
		sres_json_put_u64(row, "core_bytes_per_second",
				  (uint64_t) (group->bytes / group->measured));
	if ((group->measured > 0) || (group->bytes > 0))
		sres_json_put_decimal(row, "memory_bytes", group->bytes, 0);
	sres_json_put_u64(row, "jobs", group->jobs);
	_put_hours(row, "core_hours", group->time, json);
	if (group->judged > 0)
		_put_hours(row, "crowded_core_hours", group->crowded, json);
	sres_json_put_string(row, "name", group->name);
}

static void _print_text(const rank_t *rank, json_object *rows)
{
	const group_t *all = &rank->all;

	if (!all->jobs) {
		puts("No job that you may see ended in that period.");
		return;
	}
	sres_table_print(&table, rows);
	if (rank->groups.count > sres_json_length(rows))
		printf("These are the first %zu of %zu; --limit shows more.\n",
		       sres_json_length(rows), rank->groups.count);
	putchar('\n');
	if (all->judged < all->time * 0.99)
		sres_print_paragraph(
			"For %.0f%% of the core-hours, crowding is unknown. It needs ic/membw and ic/neighbors in AccountingStorageTRES, and domain_bandwidth in resctrl.yaml.",
			100 - (100 * all->judged / all->time));
	if (all->judged > 0)
		printf("%.1f%% of %.1f core-hours were crowded.\n",
		       100 * all->crowded / all->judged, all->judged / 3600);
}

static void _print(const sres_args_t *args, rank_t *rank, uint64_t limit)
{
	json_object *answer = json_object_new_object(), *rows, *all;

	if (rank->groups.count)
		qsort((void *) rank->groups.at, rank->groups.count,
		      sizeof(group_t *), _most_bytes_first);
	sres_json_put_string(answer, "by", by_names[rank->by]);
	sres_json_put_u64(answer, "group_count", rank->groups.count);
	rows = sres_json_put_array(answer, "groups");
	for (size_t i = 0; i < SRES_MIN(rank->groups.count, limit); i++)
		_put_group(sres_row_add(&table, rows), rank->groups.at[i],
			   args->json);
	all = sres_json_put(answer, "all", sres_row_new(&table));
	_put_group(all, &rank->all, true);
	_put_hours(all, "judged_core_hours", rank->all.judged, true);
	if (args->json)
		sres_print_json(answer);
	else
		_print_text(rank, rows);
	json_object_put(answer);
}

static void _free_group(void *group)
{
	free(((group_t *) group)->name);
	free(group);
}

static int _run(const sres_args_t *args)
{
	const char *by = sres_flag(args, "by");
	time_t since = 0, until = time(NULL);
	uint64_t limit = DEFAULT_LIMIT;
	int status = SRES_EXIT_OK;
	rank_t rank = { 0 };
	sres_error_t err;

	while (by && strcasecmp(by, by_names[rank.by]))
		if (++rank.by == BY_COUNT)
			return sres_usage_error(
				args,
				"--by takes user, account, name, partition or node");
	if (sres_flag_period(args, &since, &until) ||
	    sres_flag_number(args, "limit", 1, UINT32_MAX, &limit))
		return SRES_EXIT_USAGE;
	if (!since)
		since = until - ((time_t) DEFAULT_DAYS * 86400);
	if (sres_sacct_ended(since, until, _add_job, &rank, &err))
		status = sres_print_error("%s", err.text);
	else
		_print(args, &rank, limit);
	tdestroy(rank.tree, _free_group);
	free((void *) rank.groups.at);
	return status;
}

const sres_command_t sres_rank_command = {
	.name = "rank",
	.summary = "show who moves the most and who is crowded, from accounting",
	.flags = {
		{ "by", "WHAT",
		  "user (default), account, name, partition or node" },
		{ "since", "TIME",
		  "jobs that ended since (default: 7 days earlier)" },
		{ "until", "TIME", "and up to then (default: now)" },
		{ "limit", "N", "how many to show (default: 20)" },
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
