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
	BY_QOS,
	BY_JOB,
	BY_NODE,
	BY_COUNT,
} by_t;

static const char *const by_names[BY_COUNT] = { "user",	     "account", "name",
						"partition", "qos",	"job",
						"node" };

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
	SRES_COLUMN("judged_core_hours", "JUDGED",
		    SRES_CELL_NUMBER | SRES_CELL_WIDE,
		    "core-hours known to be crowded or not"),
	SRES_JSON_ONLY("memory_complete"),
	SRES_COLUMN("user", "USER", SRES_CELL_TEXT | SRES_CELL_OPTIONAL,
		    "for --by=job"),
	SRES_COLUMN("name", "NAME", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "the user, or what --by names"),
	{ 0 },
};

static const sres_table_t table = { "Groups", columns };

/* Times are core-seconds. */
typedef struct {
	char *name;
	char *user;
	uint64_t jobs;
	sres_sum_t bytes;
	sres_sum_t time;
	sres_sum_t used; /* the part of the time in which steps ran */
	sres_sum_t measured; /* the part that is of runs with any traffic */
	sres_sum_t judged;
	sres_sum_t crowded;
	bool traffic_is_low;
	bool crowded_is_low;
} group_t;

typedef struct {
	by_t by;
	bool by_crowding;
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

static int _most_crowded_first(const void *first, const void *second)
{
	const group_t *a = *(group_t *const *) first;
	const group_t *b = *(group_t *const *) second;

	if (a->crowded != b->crowded)
		return (a->crowded > b->crowded) ? -1 : 1;
	return _most_bytes_first(first, second);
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

/* Adds one node of a run, or with NULL all of them. */
static void _add(group_t *group, const sres_acct_job_t *job,
		 const sres_job_use_t *use, const sres_node_use_t *node)
{
	/* Accounting has only the sum of a job's cores. */
	sres_sum_t cores = (sres_sum_t) job->cpus / use->nodes.count;
	sres_sum_t time = (node ? cores : job->cpus) * job->run.seconds;
	sres_range_t figures[SRES_ACCT_FIGURES];
	const sres_range_t *bytes = &figures[SRES_ACCT_BYTES];
	const sres_range_t *crowded = &figures[SRES_ACCT_CROWDED_MS];

	for (int i = 0; i < SRES_ACCT_FIGURES; i++)
		figures[i] = node ? node->figures[i] :
				    (sres_range_t) { use->sums.figures[i],
						     use->sums.figures[i] };

	/* A job that was resized counts with its last size. */
	group->jobs += !sres_equal(job->run.state, "RESIZING");
	group->time += time;
	group->used +=
		cores * (node ? node->seconds : (use->sums.node_ms / 1000));
	group->bytes += bytes->low;
	if (use->sums.known[SRES_ACCT_BYTES] && (!node || node->used))
		group->measured += time;
	group->judged += cores * figures[SRES_ACCT_JUDGED_MS].low / 1000;
	group->crowded += cores * crowded->low / 1000;
	group->traffic_is_low |=
		use->sums.traffic_is_low || (bytes->low < bytes->high);
	group->crowded_is_low |= (crowded->low < crowded->high);
}

static void _add_job(void *context, sres_acct_job_t *job)
{
	char *names[] = { job->user,	  job->account, job->name,
			  job->partition, job->qos,	job->run.id };
	rank_t *rank = context;
	sres_job_use_t use;

	sres_job_use_make(&use, job);
	if (!use.nodes.count)
		return;
	_add(&rank->all, job, &use, NULL);
	if (rank->by == BY_NODE) {
		sres_vec_for_each (node, &use.nodes)
			_add(_group(rank, node->name), job, &use, node);
	} else {
		group_t *group = _group(rank, names[rank->by]);

		if (rank->by == BY_JOB)
			sres_replace(&group->user, job->user);
		_add(group, job, &use, NULL);
	}
	sres_job_use_free(&use);
}

static void _put_hours(json_object *row, const char *key, sres_sum_t seconds,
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
		sres_row_put_sum(row, "memory_bytes", group->bytes);
	sres_json_put_u64(row, "jobs", group->jobs);
	_put_hours(row, "core_hours", group->time, json);
	if (group->judged > 0)
		_put_hours(row, "crowded_core_hours", group->crowded, json);
	_put_hours(row, "judged_core_hours", group->judged, json);
	sres_json_put_bool(row, "memory_complete", !group->traffic_is_low);
	sres_json_put_string(row, "user", group->user);
	sres_json_put_string(row, "name", group->name);
	if (!json && group->traffic_is_low) {
		sres_row_mark_low(&table, row, "memory_bytes");
		sres_row_mark_low(&table, row, "core_bytes_per_second");
	}
	if (!json && group->crowded_is_low)
		sres_row_mark_low(&table, row, "crowded_core_hours");
}

static void _print_text(const rank_t *rank, json_object *rows)
{
	const group_t *all = &rank->all;

	if (!rank->groups.count) {
		puts("No job that you may see ended in that period.");
		return;
	}
	sres_table_print(&table, rows);
	if (rank->groups.count > sres_json_length(rows))
		printf("These are the first %zu of %zu; --limit shows more.\n",
		       sres_json_length(rows), rank->groups.count);
	putchar('\n');
	if (all->judged < all->used * 0.99)
		sres_print_paragraph(
			"%.0Lf%% of the core-hours in which steps ran were not judged. %s",
			100 - (100 * all->judged / all->used),
			(all->judged > 0) ?
				"The launch of a step never is, nor the time in which a node does not count every step or know its memory_bandwidth." :
				"That needs ic/crowded in AccountingStorageTRES (see \"sresctrl setup\"), and nodes that know their memory_bandwidth: each measures it when it is first idle or drained.");
	if (all->judged > 0)
		printf("%.1Lf%% of %.1Lf core-hours were crowded.\n",
		       100 * all->crowded / all->judged, all->judged / 3600);
}

static void _print(const sres_args_t *args, rank_t *rank, uint64_t limit)
{
	json_object *answer = json_object_new_object(), *rows, *all;

	if (rank->groups.count)
		qsort((void *) rank->groups.at, rank->groups.count,
		      sizeof(group_t *),
		      rank->by_crowding ? _most_crowded_first :
					  _most_bytes_first);
	sres_json_put_string(answer, "by", by_names[rank->by]);
	sres_json_put_u64(answer, "group_count", rank->groups.count);
	rows = sres_json_put_array(answer, "groups");
	for (size_t i = 0; i < SRES_MIN(rank->groups.count, limit); i++)
		_put_group(sres_row_add(&table, rows), rank->groups.at[i],
			   args->json);
	all = sres_json_put(answer, "all", sres_row_new(&table));
	_put_group(all, &rank->all, true);

	if (args->json)
		sres_print_json(answer);
	else
		_print_text(rank, rows);
	json_object_put(answer);
}

static void _free_group(void *group)
{
	free(((group_t *) group)->name);
	free(((group_t *) group)->user);
	free(group);
}

static int _run(const sres_args_t *args)
{
	const char *by = sres_flag(args, "by"), *sort = sres_flag(args, "sort");
	sres_names_t filters = { 0 };
	sres_acct_period_t period = { &filters, .until = time(NULL) };
	rank_t rank = { .by_crowding = sres_equal(sort, "crowded") };
	uint64_t limit = DEFAULT_LIMIT;
	sres_error_t err;
	int status;

	while (by && strcasecmp(by, by_names[rank.by]))
		if (++rank.by == BY_COUNT)
			return sres_usage_error(
				args,
				"--by takes user, account, name, partition, qos, job or node");
	if (sort && !rank.by_crowding && !sres_equal(sort, "traffic"))
		return sres_usage_error(args,
					"--sort takes traffic or crowded");
	if (sres_flag_period(args, &period.since, &period.until) ||
	    sres_flag_number(args, "limit", 1, UINT32_MAX, &limit))
		return SRES_EXIT_USAGE;
	if (!period.since)
		period.since = period.until - ((time_t) DEFAULT_DAYS * 86400);
	status = sres_acct_read_filters(args, &filters);
	if (!status && sres_sacct_period(&period, _add_job, &rank, &err))
		status = sres_print_error("%s", err.text);
	if (!status)
		_print(args, &rank, limit);
	sres_names_free(&filters);
	tdestroy(rank.tree, _free_group);
	free((void *) rank.groups.at);
	return status;
}

const sres_command_t sres_rank_command = {
	.name = "rank",
	.summary = "show who moves the most and who is crowded, from accounting",
	.example = "--by=account --since=now-7days",
	.flags = {
		SRES_FLAG_CLUSTER,
		{ "user", "USER,...", "only the jobs of these users" },
		{ "accounts", "NAME,...", "only those of these accounts" },
		{ "partition", "NAME,...", "only those in these partitions" },
		{ "qos", "NAME,...", "only those with these QOS" },
		{ "by", "WHAT",
		  "user, account, name, partition, qos, job or node" },
		{ "sort", "WHAT", "traffic (default) or crowded" },
		{ "since", "TIME",
		  "jobs that ended since (default: a week before --until)" },
		{ "until", "TIME", "and up to then (default: now)" },
		{ "limit", "N", "how many to show (default: 20)" },
		SRES_FLAG_JSON,
	},
	.letters = "MuArq",
	.tables = { &table },
	.run = _run,
};
