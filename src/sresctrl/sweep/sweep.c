/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl sweep: times a command under less and less cache and bandwidth. */

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/terminal.h"
#include "src/sresctrl/sweep/findings.h"
#include "src/sresctrl/sweep/runner.h"

#define DEFAULT_ROUNDS 3
#define MAX_ROUNDS 100

static const int percents[] = { 70, 50, SRES_SWEEP_DECIDING_PERCENT, 10 };

typedef struct {
	sres_runner_t runner;
	sres_ladder_t ladder;
	uint64_t round;
	uint64_t rounds;
	sres_notices_t notices;
} sweep_t;

/* Sets what the first node gave. It stays 0 if that has no such limit. */
static void _read_given(sres_rung_t *rung, json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");
	json_object *given = sres_json_object(limits, "given");
	bool cache = rung->cache || !rung->asked;
	uint64_t whole =
		sres_figure_get(record, "domain_bandwidth_bytes_per_second");

	if (rung->asked && !sres_json_get_bool(limits, "enforced", NULL))
		return;
	sres_json_for_each (
		domain, sres_json_array(given, cache ? "cache" : "bandwidth")) {
		uint64_t rate = sres_figure_get(domain, "bytes_per_second");

		rung->cache_bytes = sres_figure_get(domain, "bytes");
		if (rate != SRES_UNKNOWN)
			rung->given = (int) ((100 * rate + whole / 2) / whole);
		else
			rung->given = (int) sres_figure_get(
				domain, cache ? "ways" : "percent");
	}
}

static int _run_rung(sweep_t *sweep, sres_rung_t *rung, sres_error_t *err)
{
	char *limits = rung->cache ?
			       sres_format("max_cache=%dways", rung->asked) :
			       sres_format("max_bandwidth=%d%%", rung->asked);
	uint64_t milliseconds = 0, bytes;
	json_object *records;

	sres_progress("Round %" PRIu64 " of %" PRIu64 ", run %td of %zu: %s",
		      sweep->round + 1, sweep->rounds,
		      rung - sweep->ladder.at + 1, sweep->ladder.count,
		      rung->asked ? limits : "no limit");
	records = sres_runner_run(&sweep->runner, rung->asked ? limits : NULL,
				  err);
	free(limits);
	if (!records)
		return -1;
	sres_json_for_each (record, records)
		sres_figure_raise(
			&milliseconds,
			sres_figure_get(record, "elapsed_milliseconds"));
	*sres_vec_push(&rung->seconds) = (double) milliseconds / 1000;
	if ((bytes = sres_figure_sum(records, "memory_bytes")) != SRES_UNKNOWN)
		*sres_vec_push(&rung->bytes) = (double) bytes;
	if (!sweep->round)
		_read_given(rung, json_object_array_get_idx(records, 0));
	json_object_put(records);
	return 0;
}

/* Adds a rung and runs it. Returns 1 if the node did not give that limit. */
static int _try(sweep_t *sweep, bool cache, int asked, sres_error_t *err)
{
	sres_ladder_t *ladder = &sweep->ladder;
	sres_rung_t *rung = sres_ladder_add(ladder, cache, asked);

	if (!rung)
		return 0;
	if (_run_rung(sweep, rung, err))
		return -1;
	if (rung->given && (!cache || (rung->given < ladder->at[0].given)))
		return 0;
	sres_notice(
		&sweep->notices, SRES_NOTICE_WARNING,
		"the node did not limit %s; \"srun --resctrl=strict,%s=50%%\" says why",
		cache ? "the cache" : "bandwidth",
		cache ? "max_cache" : "max_bandwidth");
	sres_vec_free(&rung->seconds);
	sres_vec_free(&rung->bytes);
	sres_vec_remove(ladder, rung - ladder->at);
	return 1;
}

/* Quarters of the cache and one way; then it bisects where traffic rises. */
static int _try_cache(sweep_t *sweep, sres_error_t *err)
{
	int all = sweep->ladder.at[0].given, rc = 0;
	const sres_rung_t *fitting;

	for (int quarters = 3; !rc && (quarters >= 0); quarters--)
		rc = _try(sweep, true, SRES_MAX(all * quarters / 4, 1), err);
	while (!rc && (fitting = sres_ladder_working_set(&sweep->ladder))) {
		int enough = fitting->asked ? fitting->asked : all;

		if (enough - fitting[1].asked < 2)
			break;
		rc = _try(sweep, true, (enough + fitting[1].asked) / 2, err);
	}
	return (rc < 0) ? -1 : 0;
}

static int _try_bandwidth(sweep_t *sweep, sres_error_t *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && (i < SRES_COUNT(percents)); i++)
		rc = _try(sweep, false, percents[i], err);
	return (rc < 0) ? -1 : 0;
}

/* Each round runs every limit, so that a slow spell does not hit just one. */
static int _measure(sweep_t *sweep, const char *only, sres_error_t *err)
{
	sres_ladder_t *ladder = &sweep->ladder;

	if (_run_rung(sweep, sres_ladder_add(ladder, false, 0), err) ||
	    (!sres_equal(only, "bandwidth") && _try_cache(sweep, err)) ||
	    (!sres_equal(only, "cache") && _try_bandwidth(sweep, err)))
		return -1;
	if (ladder->count == 1)
		return sres_fail(err, ENOTSUP, "there is no limit to try");
	while (++sweep->round < sweep->rounds)
		sres_vec_for_each (rung, ladder)
			if (_run_rung(sweep, rung, err))
				return -1;
	return 0;
}

static int _run(const sres_args_t *args)
{
	const char *only = sres_flag(args, "only");
	sres_names_t command = { 0 };
	sweep_t sweep = {
		.runner = { .options = &args->passed, .command = &command },
		.rounds = DEFAULT_ROUNDS,
	};
	sres_error_t err;
	int rc;

	if (sres_flag_number(args, "rounds", 2, MAX_ROUNDS, &sweep.rounds))
		return SRES_EXIT_USAGE;
	if (only && !sres_equal(only, "cache") &&
	    !sres_equal(only, "bandwidth"))
		return sres_usage_error(args,
					"--only takes cache or bandwidth");
	sres_vec_for_each (option, &args->passed)
		if (sres_starts_with(*option, "--resc"))
			return sres_usage_error(args,
						"sweep sets --resctrl itself");
	for (int i = 0; i < args->operand_count; i++)
		sres_names_add(&command, args->operands[i]);
	rc = sres_runner_open(&sweep.runner, &err) ||
	     _measure(&sweep, only, &err);
	sres_progress_end();
	sres_runner_close(&sweep.runner);
	sres_print_notices(&sweep.notices);
	if (rc)
		sres_print_error("%s", err.text);
	else
		sres_sweep_print(&sweep.ladder, args->json);
	sres_ladder_free(&sweep.ladder);
	sres_names_free(&command);
	return rc ? SRES_EXIT_FAILURE : SRES_EXIT_OK;
}

const sres_command_t sres_sweep_command = {
	.name = "sweep",
	.summary = "time a command under less and less cache and bandwidth",
	.operands = "[SRUN OPTION...] -- COMMAND",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.passes_options = true,
	.flags = {
		{ "rounds", "N", "how often to run each limit (default: 3)" },
		{ "only", "WHAT", "cache or bandwidth" },
		SRES_FLAG_JSON,
	},
	.tables = { &sres_rung_table },
	.run = _run,
};
