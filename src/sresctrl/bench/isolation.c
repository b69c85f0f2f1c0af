/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl bench isolation: how much private cache and throttling help. */

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "src/resctrl/config/option.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/clock.h"
#include "src/sresctrl/bench/bench.h"

#define DEFAULT_ROUNDS 3
#define DEFAULT_MS 1000
#define MAX_MS 3600000
#define MIN_SIZE 4096
#define MAX_SIZE (UINT64_C(1) << 36)
#define BYTES_PER_MB UINT64_C(1000000)

typedef enum {
	ALONE,
	SHARING,
	PRIVATE,
	THROTTLED,
	CASES
} case_t;

static const char *const case_names[] = { "alone", "sharing", "private",
					  "throttled" };

typedef struct {
	uint64_t rounds;
	uint64_t ms;
	uint64_t size; /* of the victim's chain */
	uint64_t domain; /* UINT64_MAX for any */
	sres_amount_t private_cache;
	sres_amount_t max_bandwidth;
	bool force;

	sres_hardware_t hardware;
	sres_measured_t capacity;
	sres_trial_setup_t setup;
	double results[CASES][SRES_TRIAL_RESULTS][SRES_BENCH_MAX_ROUNDS];
} bench_t;

static const sres_field_t columns[] = {
	SRES_COLUMN(
		"case", "VICTIM", SRES_CELL_TEXT,
		"alone, or beside the aggressors: sharing, private or throttled"),
	SRES_COLUMN("limits", "LIMITS", SRES_CELL_TEXT,
		    "on the victim's cache, or on the aggressors' bandwidth"),
	SRES_COLUMN(
		"ns_per_load", "NS/LOAD", SRES_CELL_NUMBER,
		"of the victim; like all that follow, the median of the rounds"),
	SRES_COLUMN("slowdown", "SLOWDOWN", SRES_CELL_NUMBER,
		    "that time over the time alone, in the same round"),
	SRES_COLUMN("slowdown_min", "MIN", SRES_CELL_NUMBER,
		    "the lowest slowdown"),
	SRES_COLUMN("slowdown_max", "MAX", SRES_CELL_NUMBER, "and the highest"),
	SRES_COLUMN("misses_per_load", "MISSES/LOAD", SRES_CELL_NUMBER,
		    "lines of memory traffic for each load of the victim"),
	SRES_COLUMN("cache_bytes", "CACHE", SRES_CELL_BYTES,
		    "that the victim filled in this case, and still held"),
	SRES_COLUMN("aggressor_bytes_per_second", "AGGRESSORS", SRES_CELL_RATE,
		    "what they read, together"),
	{ 0 },
};

static const sres_table_t table = { "Columns", columns };

static bool _supported(const bench_t *bench, case_t which)
{
	if (which == PRIVATE)
		return sres_hardware_l3(&bench->hardware);
	return (which != THROTTLED) || sres_hardware_mb(&bench->hardware);
}

/* --max-bandwidth in the hardware's unit; 100% is what the L3 can move. */
static sres_amount_t _throttle(const bench_t *bench)
{
	const sres_resource_t *mb = sres_hardware_mb(&bench->hardware);
	double whole = (double) bench->capacity.domain_bandwidth;
	sres_amount_t asked = bench->max_bandwidth;
	double value = (double) asked.value;

	if ((asked.unit == SRES_UNIT_PERCENT) ==
	    (mb->unit == SRES_BANDWIDTH_PERCENT))
		return asked;
	if (asked.unit == SRES_UNIT_PERCENT)
		return (sres_amount_t) {
			SRES_UNIT_BYTES_PER_SECOND,
			(uint64_t) (whole * value / SRES_PERCENT_WHOLE) + 1
		};
	return (sres_amount_t) { SRES_UNIT_PERCENT,
				 (uint64_t) (SRES_MIN(value / whole, 1) *
					     SRES_PERCENT_WHOLE) };
}

static int _run_case(bench_t *bench, case_t which, uint64_t round,
		     sres_error_t *err)
{
	sres_trial_t trial = { .victim = true, .aggressors = (which != ALONE) };
	double results[SRES_TRIAL_RESULTS];

	if (which == PRIVATE)
		trial.victim_limits.private_cache = bench->private_cache;
	if (which == THROTTLED)
		trial.aggressor_limits.max_bandwidth = _throttle(bench);
	/* Check every time, because a job may have started meanwhile. */
	if (!bench->force && sres_bench_check_idle("--force", err))
		return -1;
	fprintf(stderr, "sresctrl: round %" PRIu64 " of %" PRIu64 ": %s\n",
		round + 1, bench->rounds, case_names[which]);
	if (sres_trial_run(&bench->setup, &trial, bench->ms * SRES_NS_PER_MS,
			   results, err))
		return -1;
	for (int i = 0; i < SRES_TRIAL_RESULTS; i++)
		bench->results[which][i][round] = results[i];
	return 0;
}

/* Three quarters of the private ways, so that the victim fits in them. */
static uint64_t _default_size(const bench_t *bench)
{
	const sres_resource_t *l3 = sres_hardware_l3(&bench->hardware);
	const sres_domain_t *domain = bench->setup.domain;
	uint64_t bytes = domain->bytes / 2;

	if (l3)
		bytes = sres_ways_bytes(l3, domain,
					sres_limit_ways(bench->private_cache,
							l3, domain,
							SRES_ROUND_UP));
	bytes = SRES_MIN(bytes, domain->bytes) /
		SRES_MAX(domain->snc_nodes.count, 1);
	return SRES_MAX(bytes / 4 * 3, MIN_SIZE);
}

static int _measure_capacity(bench_t *bench, sres_error_t *err)
{
	sres_bitset_t allowed = { 0 };
	sres_capacity_request_t request = {
		.l3 = bench->setup.domain,
		.allowed = &allowed,
		.group = SRES_MOUNT_POINT,
		.slice_ns = bench->ms * SRES_NS_PER_MS / 2,
	};
	int rc;

	fprintf(stderr, "sresctrl: bandwidth\n");
	sres_measuring_stop();
	sres_workers_allowed_cpus(&allowed);
	rc = sres_capacity_measure(&bench->hardware, &request, &bench->capacity,
				   err);
	sres_bitset_free(&allowed);
	return rc;
}

static int _measure(bench_t *bench, sres_error_t *err)
{
	if (sres_bench_hardware(&bench->hardware, err))
		return -1;
	if (!_supported(bench, PRIVATE) && !_supported(bench, THROTTLED))
		return sres_fail(
			err, ENODEV,
			"this node can limit neither its L3 cache nor its bandwidth; \"sresctrl info\" says why");
	if (sres_trial_choose_cpus(
		    &bench->setup, &bench->hardware,
		    (bench->domain > INT_MAX) ? -1 : (int) bench->domain,
		    err) ||
	    (!bench->force && sres_bench_check_idle("--force", err)))
		return -1;
	if (!bench->size)
		bench->size = _default_size(bench);
	if (_measure_capacity(bench, err) ||
	    sres_trial_start_workers(&bench->setup, bench->size, 0, err))
		return -1;
	for (uint64_t round = 0; round < bench->rounds; round++)
		for (case_t each = 0; each < CASES; each++)
			if (_supported(bench, each) &&
			    _run_case(bench, each, round, err))
				return -1;
	return 0;
}

static double _median(const bench_t *bench, case_t which,
		      sres_trial_result_t result)
{
	return sres_summarize(bench->results[which][result], bench->rounds)
		.median;
}

static void _add_row(const bench_t *bench, case_t which, json_object *rows)
{
	json_object *row = sres_row_add(&table, rows);
	double misses = _median(bench, which, SRES_TRIAL_MISSES_PER_LOAD);
	double cache = _median(bench, which, SRES_TRIAL_CACHE_BYTES);
	double rate = _median(bench, which, SRES_TRIAL_STREAM_RATE);
	sres_limits_t limits = { 0 };

	sres_json_put_string(row, "case", case_names[which]);
	if (!_supported(bench, which)) {
		sres_json_put_string(row, "limits", "not on this hardware");
		return;
	}
	if (which == PRIVATE)
		limits.private_cache = bench->private_cache;
	if (which == THROTTLED)
		limits.max_bandwidth = bench->max_bandwidth;
	sres_row_put_and_free(row, "limits", sres_limits_format(&limits));
	sres_json_put_decimal(row, "ns_per_load",
			      _median(bench, which, SRES_TRIAL_NS_PER_LOAD), 1);
	sres_row_put_summary(
		row, "slowdown",
		sres_bench_ratios(bench->results[which][SRES_TRIAL_NS_PER_LOAD],
				  bench->results[ALONE][SRES_TRIAL_NS_PER_LOAD],
				  bench->rounds),
		2);
	if (misses >= 0)
		sres_json_put_decimal(row, "misses_per_load", misses, 4);
	if (cache >= 0)
		sres_json_put_u64(row, "cache_bytes", (uint64_t) cache);
	if (which != ALONE)
		sres_json_put_u64(row, "aggressor_bytes_per_second",
				  (uint64_t) rate);
}

static sres_word_t _rounded_rate(uint64_t rate)
{
	return sres_rate_word(SRES_MAX(rate / BYTES_PER_MB, 1) * BYTES_PER_MB);
}

static void _print_text(const bench_t *bench, json_object *answer)
{
	const sres_trial_setup_t *setup = &bench->setup;

	sres_print_paragraph(
		"L3 domain %d (%s): the victim chases %s on CPU %d; the aggressors stream on %s.",
		setup->domain->id, sres_bytes_word(setup->domain->bytes).text,
		sres_bytes_word(bench->size).text,
		sres_bitset_next(&setup->victim_cpu, 0),
		sres_json_get_string(answer, "aggressor_cpus", NULL));
	sres_table_print_section(&table, sres_json_array(answer, "cases"));
	printf("\nWhat its memory domain and the L3 can move:\nmemory_bandwidth: %s\ndomain_bandwidth: %s\n",
	       _rounded_rate(bench->capacity.memory_bandwidth).text,
	       _rounded_rate(bench->capacity.domain_bandwidth).text);
}

static void _print(const sres_args_t *args, const bench_t *bench)
{
	json_object *answer = json_object_new_object(), *rows;
	const sres_trial_setup_t *setup = &bench->setup;

	sres_json_put_u64(answer, "domain", setup->domain->id);
	sres_json_put_u64(answer, "domain_bytes", setup->domain->bytes);
	sres_json_put_u64(answer, "domain_bandwidth",
			  bench->capacity.domain_bandwidth);
	sres_json_put_u64(answer, "memory_bandwidth",
			  bench->capacity.memory_bandwidth);
	sres_json_put_u64(answer, "victim_bytes", bench->size);
	sres_json_put_bitset(answer, "victim_cpus", &setup->victim_cpu);
	sres_json_put_bitset(answer, "aggressor_cpus", &setup->aggressor_cpus);
	sres_json_put_u64(answer, "rounds", bench->rounds);
	rows = sres_json_put_array(answer, "cases");
	for (case_t each = ALONE; each < CASES; each++)
		_add_row(bench, each, rows);
	if (args->json)
		sres_print_json(answer);
	else
		_print_text(bench, answer);
	json_object_put(answer);
}

static int _read_amount(const sres_args_t *args, const char *name,
			const char *default_text, unsigned int forms,
			sres_amount_t *amount)
{
	const char *text = sres_flag(args, name);
	sres_error_t err;

	if (sres_value_amount(text ? text : default_text, forms, amount, &err))
		return sres_usage_error(args, "--%s: %s", name, err.text);
	return SRES_EXIT_OK;
}

static int _read_options(const sres_args_t *args, bench_t *bench)
{
	bench->rounds = DEFAULT_ROUNDS;
	bench->ms = DEFAULT_MS;
	bench->domain = UINT64_MAX;
	bench->force = sres_flag(args, "force");
	if (sres_flag_number(args, "rounds", 1, SRES_BENCH_MAX_ROUNDS,
			     &bench->rounds) ||
	    sres_flag_number(args, "milliseconds", 10, MAX_MS, &bench->ms) ||
	    sres_flag_number(args, "domain", 0, INT_MAX, &bench->domain) ||
	    sres_bench_size(args, "size", MIN_SIZE, MAX_SIZE, &bench->size) ||
	    _read_amount(args, "private-cache", "50%",
			 SRES_FORMS_CACHE & ~SRES_FORM_FAIR,
			 &bench->private_cache) ||
	    _read_amount(args, "max-bandwidth", "10%", SRES_FORMS_BANDWIDTH,
			 &bench->max_bandwidth))
		return SRES_EXIT_USAGE;
	return SRES_EXIT_OK;
}

static int _run(const sres_args_t *args)
{
	bench_t *bench = sres_alloc(1, sizeof(*bench));
	int status = _read_options(args, bench);
	sres_error_t err;

	sres_workers_block_signals();
	if (!status && _measure(bench, &err))
		status = sres_print_error("%s", err.text);
	if (!status)
		_print(args, bench);
	sres_trial_setup_free(&bench->setup);
	sres_hardware_free(&bench->hardware);
	free(bench);
	return status;
}

const sres_command_t sres_bench_isolation_command = {
	.name = "bench isolation",
	.summary =
		"measure how well a victim is shielded from aggressors (root)",
	.example = "--private-cache=25%",
	.flags = {
		{ "domain", "ID", "the L3 domain (default: the first)" },
		{ "private-cache", "AMOUNT", "for the victim (default: 50%)" },
		{ "max-bandwidth", "AMOUNT",
		  "for the aggressors (default: 10%)" },
		{ "size", "BYTES",
		  "that the victim uses (default: 3/4 of its cache)" },
		{ "rounds", "N", "of all the cases (default: 3)" },
		{ "milliseconds", "N",
		  "that each is measured for (default: 1000)" },
		SRES_BENCH_FLAG_FORCE,
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
