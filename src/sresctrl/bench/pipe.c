/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl bench pipe: what a switch between resctrl groups costs. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/util/clock.h"
#include "src/sresctrl/bench/bench.h"

#define DEFAULT_LOOPS 1000000
#define DEFAULT_ROUNDS 20
#define MAX_LOOPS (UINT64_C(1) << 40)
#define MAX_WRITE_SIZE (UINT64_C(1) << 30)

#define NS_PER_US 1000.0

typedef enum {
	NO_GROUP,
	ONE_GROUP,
	TWO_GROUPS,
	GROUPINGS
} grouping_t;

static const char *const grouping_names[] = { "no group", "one group",
					      "two groups" };

typedef struct {
	sres_ping_pong_t ping_pong;
	uint64_t rounds;
	bool simple;
	sres_step_t steps[SRES_SIDES];
	double usecs[GROUPINGS][SRES_BENCH_MAX_ROUNDS];
} bench_t;

static const sres_field_t columns[] = {
	SRES_COLUMN(
		"placement", "PLACEMENT", SRES_CELL_TEXT,
		"both sides in the root group, both in another, or each in its own"),
	SRES_COLUMN("usecs_per_op", "USECS/OP", SRES_CELL_NUMBER,
		    "the median of the rounds"),
	SRES_COLUMN("ratio", "RATIO", SRES_CELL_NUMBER,
		    "to no group in the same round: the median"),
	SRES_COLUMN("ratio_min", "MIN", SRES_CELL_NUMBER,
		    "the lowest of those ratios"),
	SRES_COLUMN("ratio_max", "MAX", SRES_CELL_NUMBER, "and the highest"),
	{ 0 },
};

static const sres_table_t table = { "Columns of --compare", columns };

static const char *_threads_or_processes(const sres_ping_pong_t *ping_pong)
{
	return ping_pong->threaded ? "threads" : "processes";
}

static json_object *_new_answer(const sres_ping_pong_t *ping_pong)
{
	json_object *answer = json_object_new_object();

	sres_json_put_u64(answer, "loops", ping_pong->loops);
	sres_json_put_u64(answer, "write_size", ping_pong->write_size);
	sres_json_put_bool(answer, "threaded", ping_pong->threaded);
	sres_json_put_bool(answer, "nonblocking", ping_pong->nonblocking);
	return answer;
}

static int _run_once(const sres_args_t *args, const bench_t *bench,
		     sres_error_t *err)
{
	const sres_ping_pong_t *ping_pong = &bench->ping_pong;
	double seconds, usecs, rate;
	uint64_t ns;

	if (sres_ping_pong_run(ping_pong, &ns, err))
		return -1;
	seconds = (double) ns / SRES_NS_PER_SECOND;
	usecs = (double) ns / NS_PER_US / (double) ping_pong->loops;
	rate = (double) ping_pong->loops / seconds;
	if (args->json) {
		json_object *answer = _new_answer(ping_pong);

		sres_json_put_decimal(answer, "total_seconds", seconds, 6);
		sres_json_put_decimal(answer, "usecs_per_op", usecs, 6);
		sres_json_put_decimal(answer, "ops_per_second", rate, 1);
		sres_print_json(answer);
		json_object_put(answer);
	} else if (bench->simple) {
		printf("%.3f\n", seconds);
	} else {
		printf("# Executed %" PRIu64
		       " pipe operations between two %s\n\n"
		       "     Total time: %.3f [sec]\n\n"
		       " %14.6f usecs/op\n %14.0f ops/sec\n",
		       ping_pong->loops, _threads_or_processes(ping_pong),
		       seconds, usecs, rate);
	}
	return 0;
}

/*
 * The ceilings differ, so that each side gets a control group of its own, and
 * are far above what a pipe needs. Without cache control only the monitoring
 * groups differ, and a switch writes the same register for those.
 */
static int _claim_groups(bench_t *bench, int cpu, sres_error_t *err)
{
	static const char *const names[] = { "send", "receive" };
	sres_limits_t limits[SRES_SIDES] = { 0 };
	const sres_step_t *steps = bench->steps;
	sres_hardware_t hardware;
	sres_bitset_t cpus = { 0 };
	int rc = 0;

	if (sres_bench_hardware(&hardware, err))
		return -1;
	if (sres_hardware_l3(&hardware)) {
		limits[0].max_cache = sres_bench_percent(75);
		limits[1].max_cache = sres_bench_percent(50);
	}
	sres_bitset_add(&cpus, cpu);
	for (int i = 0; !rc && (i < SRES_SIDES); i++) {
		rc = sres_bench_begin(&bench->steps[i], names[i], &cpus,
				      limits[i], false, err);
		if (!rc && !steps[i].monitor && !*steps[i].grant.control)
			rc = sres_fail(
				err, ENOSPC,
				"the hardware has no group left for the comparison");
	}
	sres_bitset_free(&cpus);
	sres_hardware_free(&hardware);
	return rc;
}

static int _run_round(bench_t *bench, uint64_t round, sres_error_t *err)
{
	/* Each grouping goes first in turn. */
	for (uint64_t turn = round; turn < round + GROUPINGS; turn++) {
		grouping_t grouping = turn % GROUPINGS;
		sres_ping_pong_t ping_pong = bench->ping_pong;
		const sres_step_t *step = &bench->steps[0];
		bool in_root = (grouping == NO_GROUP);
		uint64_t ns;
		int rc;

		ping_pong.loops = SRES_MAX(ping_pong.loops / bench->rounds, 1);
		for (int i = 0; i < SRES_SIDES; i++) {
			sres_placement_t *place = &ping_pong.places[i];

			if (grouping == TWO_GROUPS)
				step = &bench->steps[i];
			place->control = sres_group_path(
				in_root ? "" : step->grant.control, NULL);
			place->monitor = in_root ? NULL : step->monitor;
		}
		rc = sres_ping_pong_run(&ping_pong, &ns, err);
		for (int i = 0; i < SRES_SIDES; i++)
			free(ping_pong.places[i].control);
		if (rc)
			return -1;
		bench->usecs[grouping][round] =
			(double) ns / NS_PER_US / (double) ping_pong.loops;
	}
	return 0;
}

static void _add_row(bench_t *bench, grouping_t grouping, json_object *rows)
{
	json_object *row = sres_row_add(&table, rows);
	const double *usecs = bench->usecs[grouping];

	sres_json_put_string(row, "placement", grouping_names[grouping]);
	sres_json_put_decimal(row, "usecs_per_op",
			      sres_summarize(usecs, bench->rounds).median, 3);
	sres_row_put_summary(
		row, "ratio",
		sres_bench_ratios(usecs, bench->usecs[NO_GROUP], bench->rounds),
		3);
}

static void _print_comparison(const sres_args_t *args, bench_t *bench)
{
	const sres_ping_pong_t *ping_pong = &bench->ping_pong;
	json_object *answer = _new_answer(ping_pong), *rows;

	sres_json_put_u64(answer, "rounds", bench->rounds);
	sres_json_put_u64(answer, "cpu", ping_pong->places->cpu);
	rows = sres_json_put_array(answer, "placements");
	for (grouping_t each = 0; each < GROUPINGS; each++)
		_add_row(bench, each, rows);
	if (args->json) {
		sres_print_json(answer);
	} else if (bench->simple) {
		sres_json_for_each (row, rows)
			puts(json_object_get_string(
				json_object_object_get(row, "ratio")));
	} else {
		printf("# Two %s on CPU %d\n# %" PRIu64
		       " pipe operations in each placement, over %" PRIu64
		       " rounds\n\n",
		       _threads_or_processes(ping_pong), ping_pong->places->cpu,
		       ping_pong->loops, bench->rounds);
		sres_table_print(&table, rows);
	}
	json_object_put(answer);
}

static int _compare(const sres_args_t *args, bench_t *bench, sres_error_t *err)
{
	sres_placement_t *places = bench->ping_pong.places;
	sres_bitset_t allowed = { 0 };
	int rc = 0;

	/* Default to the last CPU, since interrupts tend to go to the first. */
	if (places->cpu < 0)
		sres_workers_allowed_cpus(&allowed);
	sres_bitset_for_each (cpu, &allowed)
		places[SRES_SENDER].cpu = places[SRES_RECEIVER].cpu = cpu;
	sres_bitset_free(&allowed);

	if (!sres_flag(args, "force"))
		rc = sres_bench_check_idle("--force", err);
	if (!rc)
		rc = _claim_groups(bench, places->cpu, err);
	for (uint64_t round = 0; !rc && (round < bench->rounds); round++)
		rc = _run_round(bench, round, err);
	for (int i = 0; i < SRES_SIDES; i++)
		sres_bench_end(&bench->steps[i]);
	if (!rc)
		_print_comparison(args, bench);
	return rc;
}

static int _read_options(const sres_args_t *args, bench_t *bench)
{
	const char *format = sres_flag(args, "format");
	bool compare = sres_flag(args, "compare");
	sres_ping_pong_t *ping_pong = &bench->ping_pong;
	int status;

	ping_pong->loops = DEFAULT_LOOPS;
	ping_pong->write_size = sizeof(int);
	ping_pong->threaded = sres_flag(args, "threaded");
	ping_pong->nonblocking = sres_flag(args, "nonblocking");
	bench->rounds = DEFAULT_ROUNDS;
	bench->simple = sres_equal(format, "simple");

	if (format && !bench->simple && !sres_equal(format, "default"))
		return sres_usage_error(args, "--format is default or simple");
	if (format && args->json)
		return sres_usage_error(
			args, "--format and --json exclude each other");
	if (compare && sres_flag(args, "groups"))
		return sres_usage_error(
			args,
			"--compare makes its own groups, so it takes no --groups");
	if (!compare && sres_flag(args, "rounds"))
		return sres_usage_error(args, "--rounds needs --compare");
	if (sres_flag_number(args, "loop", 1, MAX_LOOPS, &ping_pong->loops) ||
	    sres_flag_number(args, "rounds", 1, SRES_BENCH_MAX_ROUNDS,
			     &bench->rounds) ||
	    sres_bench_size(args, "write-size", 1, MAX_WRITE_SIZE,
			    &ping_pong->write_size))
		return SRES_EXIT_USAGE;
	if ((status = sres_placement_read(args, ping_pong)))
		return status;
	if (compare && (ping_pong->places[0].cpu != ping_pong->places[1].cpu))
		return sres_usage_error(
			args,
			"--compare runs on one CPU, so --cpus takes only one");
	bench->rounds = SRES_MIN(bench->rounds, ping_pong->loops);
	return SRES_EXIT_OK;
}

static int _run(const sres_args_t *args)
{
	bench_t *bench = sres_alloc(1, sizeof(*bench));
	int status = _read_options(args, bench);
	sres_error_t err;

	sres_workers_block_signals();
	if (!status &&
	    (sres_flag(args, "compare") ? _compare(args, bench, &err) :
					  _run_once(args, bench, &err)))
		status = sres_print_error("%s", err.text);
	sres_placement_free(&bench->ping_pong);
	free(bench);
	return status;
}

const sres_command_t sres_bench_pipe_command = {
	.name = "bench pipe",
	.summary = "time context switches, within and between resctrl groups",
	.example = "--compare",
	.flags = {
		{ "loop", "N", "round trips (default: 1000000)" },
		{ "threaded", NULL, "two threads, not two processes" },
		{ "nonblocking", NULL, "wait with epoll" },
		{ "write-size", "BYTES", "of each message (default: 4)" },
		{ "cgroups", "SEND,RECV", "put the sides in these cgroups" },
		{ "format", "simple",
		  "print only the seconds, or the three ratios" },
		{ "groups", "SEND,RECV",
		  "and in these resctrl groups; / is the root" },
		{ "cpus", "SEND[,RECV]", "and on these CPUs" },
		{ "compare", NULL,
		  "compare no group, one and two, on one CPU (root)" },
		{ "rounds", "N",
		  "that --compare divides the loops into (default: 20)" },
		SRES_BENCH_FLAG_FORCE,
		SRES_FLAG_JSON,
	},
	.letters = "lTnsGf",
	.tables = { &table },
	.run = _run,
};
