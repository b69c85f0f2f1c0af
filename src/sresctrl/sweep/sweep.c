/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl sweep: times a command under less cache, bandwidth and clock. */

#include "src/sresctrl/sweep/sweep.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/resctrl/config/option.h"
#include "src/resctrl/schedule/gres.h"
#include "src/sresctrl/command.h"

#define DEFAULT_ROUNDS 3
#define MAX_ROUNDS 100
#define DEFAULT_MAX_SLOWDOWN 0.05

/* The clocks below the highest. Each is a tenth of it lower than the last. */
#define CLOCK_STEPS 4

/* Hardware moves in steps of 100 MHz. */
#define KHZ_STEP 100000

/* By this much, the clock that was seen may differ from the one asked for. */
#define SEEN_PERCENT 5

static const int percents[] = { 70, 50, SRES_SWEEP_DECIDING_PERCENT, 10 };

typedef struct {
	sres_runner_t runner;
	sres_names_t command;
	const char *only; /* or NULL */
	uint64_t rounds;
	uint64_t round;
	int runs; /* of the command, so far */
	int most_runs;
	sres_findings_t found;
} sweep_t;

static bool _includes(const sweep_t *sweep, const char *what)
{
	return !sweep->only || sres_equal(sweep->only, what);
}

static bool _passes(const sres_names_t *options, const char *prefix)
{
	sres_vec_for_each (option, options)
		if (sres_starts_with(*option, prefix))
			return true;
	return false;
}

#define NOTE(sweep, ...) \
	(*sres_vec_push(&(sweep)->found.notes) = sres_format(__VA_ARGS__))

/* Why a step did not get something, in the words of its node or of srun. */
static const char *_reason(const sres_run_t *run, const char *subject)
{
	sres_vec_for_each (record, &run->records)
		sres_vec_for_each (notice, &record->notices)
			if (strstr(*notice, subject))
				return *notice;
	if (!run->records.count && run->last_lines.count)
		return run->last_lines.at[0];
	return "the node does not say why";
}

/* Before the command runs, steps of "true" show what the nodes can give. */

/* The most that the step's CPUs could run at, or 0 if it set no clock. */
static int _given_khz(const sres_run_t *run)
{
	const sres_frequency_use_t *use =
		run->records.count ? run->records.at->cpu_frequency : NULL;

	return (use && use->given.count) ? (int) use->given.at->max_khz : 0;
}

/*
 * Returns the clock that the nodes give for this one, which they round up to
 * one that they have. Returns 0, and notes why, if they give none.
 */
static int _ask_clock(sweep_t *sweep, int khz)
{
	sres_run_t run = { .khz = khz };
	int given = sres_runner_run(&sweep->runner, &run, NULL) ?
			    0 :
			    _given_khz(&run);

	if (!given)
		NOTE(sweep, "Clocks are left out: %s.",
		     _reason(&run, "--cpu-freq"));
	sres_run_free(&run);
	return (given && (abs(given - khz) < KHZ_STEP)) ? khz : given;
}

static void _plan_clocks(sweep_t *sweep)
{
	sres_findings_t *found = &sweep->found;
	int highest, lowest, last;

	if (_passes(sweep->runner.options, "--cpu-f")) {
		NOTE(sweep, "Clocks are left out, since --cpu-freq is given.");
		return;
	}
	/* Every step would inherit it, so none would show the usual clock. */
	if (getenv("SLURM_CPU_FREQ_REQ")) {
		NOTE(sweep,
		     "Clocks are left out, since this job has --cpu-freq.");
		return;
	}
	if (!(highest = _ask_clock(sweep, SRES_RUN_HIGHEST)) ||
	    !(lowest = _ask_clock(sweep, SRES_RUN_LOWEST)))
		return;
	last = highest;
	for (int step = 1; step <= CLOCK_STEPS; step++) {
		int khz = highest - (highest / 10 * step) + (KHZ_STEP / 2);

		khz = SRES_MAX(khz - (khz % KHZ_STEP), lowest + KHZ_STEP);
		if (!(khz = _ask_clock(sweep, khz)))
			return;
		if ((khz > lowest) && (khz <= last - KHZ_STEP)) {
			sres_sweep_add(&found->plan, SRES_POINT_CLOCK, khz);
			last = khz;
		}
	}
	if (last == highest)
		NOTE(sweep,
		     "Clocks are left out: the node has none between its highest and its lowest.");
	else
		sres_sweep_add(&found->plan, SRES_POINT_CLOCK, highest);
	if (!found->usual_khz)
		found->usual_khz = highest;
}

/* Quarters of the cache and one way, and a bisection of the widest gap. */
static int _most_cache_points(int ways)
{
	int points = SRES_MIN(4, ways - 1);

	for (int gap = (ways + 3) / 4; gap > 1; gap = (gap + 1) / 2)
		points++;
	return SRES_MAX(points, 1);
}

/* Sets what the first node gave. It stays 0 if that has no such limit. */
static void _read_given(sres_sweep_point_t *point, const sres_usage_t *record)
{
	const sres_given_t *given = record->limits.given;
	uint64_t whole = record->domain_bandwidth_bytes_per_second;

	if (!given || (point->asked && !record->limits.enforced))
		return;
	if (point->kind != SRES_POINT_BANDWIDTH) {
		sres_vec_for_each (limit, &given->cache) {
			point->given = (int) limit->ways;
			point->cache_bytes = limit->bytes;
		}
		return;
	}
	sres_vec_for_each (limit, &given->bandwidth) {
		uint64_t rate = limit->bytes_per_second;

		if (rate == SRES_UNKNOWN)
			point->given = (int) limit->percent;
		else if (whole)
			point->given = (int) ((100 * rate + whole / 2) / whole);
	}
}

/* Each task would start all the ranks. */
static int _refuse_launcher(sweep_t *sweep, sres_error_t *err)
{
	const char *name = basename(sweep->command.at[0]);
	sres_names_t test = { 0 };
	sres_run_t run = { .command = &test };
	bool several;

	if (!sres_starts_with(name, "mpirun") &&
	    !sres_starts_with(name, "mpiexec") && !sres_equal(name, "srun"))
		return 0;
	sres_names_split(&test, "sh,-c,test $SLURM_STEP_NUM_TASKS = 1", ",");
	several = sres_runner_run(&sweep->runner, &run, NULL) &&
		  run.records.count;
	sres_run_free(&run);
	sres_names_free(&test);
	if (several)
		return sres_fail(
			err, EINVAL,
			"sweep starts the ranks; replace %s with srun's --mpi",
			name);
	return 0;
}

/* If no step reports, this plans nothing, and the first run will say why. */
static void _plan(sweep_t *sweep)
{
	sres_sweep_plan_t *plan = &sweep->found.plan;
	sres_run_t run = { 0 };
	int points = 0;

	sres_sweep_add(plan, SRES_POINT_UNLIMITED, 0);
	if (sres_runner_run(&sweep->runner, &run, NULL)) {
		sres_run_free(&run);
		return;
	}
	_read_given(plan->at, run.records.at);
	sweep->found.usual_khz = _given_khz(&run);
	sres_run_free(&run);
	if (_includes(sweep, "frequency"))
		_plan_clocks(sweep);
	if (_includes(sweep, "cache"))
		points += _most_cache_points(plan->at->given);
	if (_includes(sweep, "bandwidth"))
		points += SRES_COUNT(percents);
	if (!points && (plan->count == 1))
		return;
	sweep->most_runs =
		((points + (int) plan->count) * (int) sweep->rounds) + 1;
	fprintf(stderr, "The command will run at most %d times.\n",
		sweep->most_runs);
}

/* The runs of the command. */

static int _run_command(sweep_t *sweep, sres_run_t *run, sres_error_t *err)
{
	char *options = sres_run_options(run);
	int rc;

	run->command = &sweep->command;
	sres_progress("Run %d of at most %d: %s", ++sweep->runs,
		      SRES_MAX(sweep->most_runs, 1),
		      options ? options : "no limit");
	free(options);
	rc = sres_runner_run(&sweep->runner, run, err);
	sres_progress_end();
	if (rc && (err->code != EINTR))
		sres_vec_for_each (line, &run->last_lines)
			fprintf(stderr, "%s\n", *line);
	return rc;
}

/*
 * Whether each node was seen at the run's clock. If not, *seen_khz may get what
 * was seen. An idle CPU shows its setting, so the mean would hide a fast one.
 */
static bool _ran_at_clock(const sres_run_t *run, uint32_t *seen_khz)
{
	int margin = SRES_MAX(run->khz / 100 * SEEN_PERCENT, KHZ_STEP);

	sres_vec_for_each (record, &run->records) {
		const sres_frequency_use_t *use = record->cpu_frequency;
		const sres_frequency_seen_t *seen = use ? use->seen : NULL;

		if (!seen)
			return false;
		if ((int) seen->max_khz > run->khz + margin) {
			*seen_khz = seen->max_khz;
			return false;
		}
		if ((int) seen->mean_khz < run->khz - margin) {
			*seen_khz = seen->mean_khz;
			return false;
		}
	}
	return true;
}

static void _add_sample(sres_samples_t *samples, uint64_t figure)
{
	if (figure != SRES_UNKNOWN)
		*sres_vec_push(samples) = (double) figure;
}

static double _seconds(const sres_run_t *run)
{
	uint64_t milliseconds = 0;

	sres_vec_for_each (record, &run->records)
		sres_figure_raise(&milliseconds, record->elapsed_milliseconds);
	return (double) milliseconds / 1000;
}

static void _add_samples(sres_sweep_point_t *point, const sres_run_t *run)
{
	const char *outer_step = run->records.at[run->records.count - 1].step;
	uint64_t bytes = SRES_UNKNOWN, rate = SRES_UNKNOWN, joules = 0;

	sres_vec_for_each (record, &run->records) {
		sres_figure_add(&bytes, record->total.memory_bytes);
		sres_figure_raise(&rate,
				  record->total.memory_mean_bytes_per_second);

		/* A step that the command starts counts the same energy. */
		if (!sres_equal(record->step, outer_step))
			continue;
		if (record->energy_joules == SRES_UNKNOWN)
			joules = SRES_UNKNOWN;
		else if (joules != SRES_UNKNOWN)
			joules += record->energy_joules;
	}
	*sres_vec_push(&point->seconds) = _seconds(run);
	_add_sample(&point->bytes, bytes);
	_add_sample(&point->node_rates, rate);
	_add_sample(&point->joules, joules);
}

static int _run_point(sweep_t *sweep, sres_sweep_point_t *point,
		      sres_error_t *err)
{
	sres_run_t run = { 0 };
	char *limit = NULL;
	int rc;

	if (point->kind == SRES_POINT_CACHE)
		limit = sres_format("max_cache=%dways", point->asked);
	else if (point->kind == SRES_POINT_BANDWIDTH)
		limit = sres_format("max_bandwidth=%d%%", point->asked);
	else
		run.khz = point->asked;
	run.resctrl = limit;
	rc = _run_command(sweep, &run, err);
	if (!rc && (!run.khz || _ran_at_clock(&run, &point->seen_khz)))
		_add_samples(point, &run);
	if (!rc && limit && !sweep->round) {
		_read_given(point, run.records.at);
		if ((point->kind == SRES_POINT_CACHE) &&
		    (point->given >= sweep->found.plan.at->given))
			point->given = 0;
		if (!point->given)
			NOTE(sweep, "The node did not give %s: %s.", limit,
			     _reason(&run, "max_"));
	}
	sres_run_free(&run);
	free(limit);
	return rc;
}

/* Adds a limit and runs it. Returns 1 if the node did not give that limit. */
static int _try(sweep_t *sweep, sres_point_kind_t kind, int asked,
		sres_error_t *err)
{
	sres_sweep_point_t *point =
		sres_sweep_add(&sweep->found.plan, kind, asked);

	if (!point)
		return 0;
	if (_run_point(sweep, point, err))
		return -1;
	if (point->given)
		return 0;
	sres_sweep_remove(&sweep->found.plan, point);
	return 1;
}

/* Quarters of the cache and one way; then it bisects where traffic rises. */
static int _try_cache(sweep_t *sweep, sres_error_t *err)
{
	const sres_sweep_plan_t *plan = &sweep->found.plan;
	int all = plan->at->given, left = _most_cache_points(all), rc = 0;
	const sres_sweep_point_t *fitting;

	for (int quarters = 3; !rc && (quarters >= 0); quarters--)
		rc = _try(sweep, SRES_POINT_CACHE,
			  SRES_MAX(all * quarters / 4, 1), err);
	for (left -= 4; !rc && (left > 0); left--) {
		int enough;

		if (!(fitting = sres_sweep_working_set(plan)))
			break;
		enough = fitting->asked ? fitting->asked : all;
		rc = _try(sweep, SRES_POINT_CACHE,
			  (enough + fitting[1].asked) / 2, err);
	}
	return (rc < 0) ? -1 : 0;
}

static int _try_bandwidth(sweep_t *sweep, sres_error_t *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && (i < SRES_COUNT(percents)); i++)
		rc = _try(sweep, SRES_POINT_BANDWIDTH, percents[i], err);
	return (rc < 0) ? -1 : 0;
}

static void _drop_unseen_clocks(sweep_t *sweep)
{
	sres_sweep_plan_t *plan = &sweep->found.plan;
	bool unseen = false;

	for (size_t i = 0; i < plan->count;) {
		sres_sweep_point_t *point = &plan->at[i];

		if (point->seconds.count) {
			i++;
			continue;
		}
		if (point->seen_khz)
			NOTE(sweep,
			     "The runs at %s do not count: the CPUs were seen at %s.",
			     sres_clock_word(point->asked).text,
			     sres_clock_word(point->seen_khz).text);
		else
			unseen = true;

		/* If the CPUs reach no more, a step down begins below that. */
		if (point->seen_khz && ((int) point->seen_khz < point->asked))
			sweep->found.usual_khz = SRES_MIN(
				sweep->found.usual_khz,
				(int) point->seen_khz - (KHZ_STEP / 2));
		sres_sweep_remove(plan, point);
	}
	if (unseen)
		NOTE(sweep,
		     "Runs whose clock was not seen do not count. A node first looks after one second.");
}

/* Each round runs every point, so that a slow spell does not hit just one. */
static int _measure(sweep_t *sweep, sres_error_t *err)
{
	sres_sweep_plan_t *plan = &sweep->found.plan;

	if (!sweep->most_runs && sweep->found.notes.count)
		return sres_fail(err, ENOTSUP, "there is no clock to try");
	if (_run_point(sweep, plan->at, err))
		return -1;
	if (!sweep->most_runs)
		return sres_fail(err, EIO,
				 "a step that only runs \"true\" failed");
	if ((_includes(sweep, "cache") && _try_cache(sweep, err)) ||
	    (_includes(sweep, "bandwidth") && _try_bandwidth(sweep, err)))
		return -1;
	if (plan->count == 1)
		return sres_fail(err, ENOTSUP, "there is no limit to try");
	for (; sweep->round < sweep->rounds; sweep->round++)
		sres_vec_for_each (point, plan)
			if ((sweep->round ||
			     (point->kind == SRES_POINT_CLOCK)) &&
			    _run_point(sweep, point, err))
				return -1;
	_drop_unseen_clocks(sweep);
	return 0;
}

/* The advice. */

/* Whether the step had so many ways to itself, in each of its domains. */
static bool _got_private_ways(const sres_run_t *run, int ways)
{
	sres_vec_for_each (record, &run->records) {
		const sres_given_t *given = record->limits.given;

		if (!given || !record->limits.enforced)
			return false;
		sres_vec_for_each (limit, &given->cache)
			if (!limit->private || (limit->ways < (uint64_t) ways))
				return false;
	}
	return run->records.count;
}

/* Returns how many private ways it has advised. */
static int _advise_cache(sweep_t *sweep)
{
	sres_findings_t *found = &sweep->found;
	const sres_sweep_point_t *point =
		sres_sweep_cache_to_reserve(&found->plan, found->max_slowdown);
	sres_run_t run = { 0 };

	if (!point)
		return 0;
	found->resctrl =
		sres_format("private_cache=%s", sres_point_size(point).text);
	run.resctrl = found->resctrl;
	if (sres_runner_run(&sweep->runner, &run, NULL) ||
	    !_got_private_ways(&run, point->given)) {
		NOTE(sweep, "This job cannot reserve that much cache: %s.",
		     _reason(&run, "private"));
		sres_replace(&found->resctrl, NULL);
	}
	sres_run_free(&run);
	return found->resctrl ? point->given : 0;
}

/* What its busiest node draws without limits, rounded up to two digits. */
static void _advise_need(sres_findings_t *found)
{
	uint64_t rate = (uint64_t) sres_median(&found->plan.at->node_rates);
	uint64_t unit = SRES_GRES_BYTES_PER_SECOND;

	if ((rate < unit) || !sres_site_schedules_bandwidth())
		return;
	while (rate >= 100 * unit)
		unit *= 10;
	sres_append(&found->resctrl, "%sneed_bandwidth=%s",
		    found->resctrl ? "," : "",
		    sres_rate_word((rate + unit - 1) / unit * unit).text);
}

/* Runs the advice as a whole, and withdraws it unless that bears it out. */
static int _advise(sweep_t *sweep, sres_error_t *err)
{
	sres_findings_t *found = &sweep->found;
	double usual = sres_median(&found->plan.at->seconds);
	double bound = found->max_slowdown + sres_sweep_noise(&found->plan);
	int ways = _advise_cache(sweep);
	size_t notes = found->notes.count;
	sres_run_t run = { 0 };
	char *options;
	int rc;

	_advise_need(found);
	found->best_clock = sres_sweep_best_clock(
		&found->plan, found->usual_khz, found->max_slowdown);
	run.khz = found->khz = found->best_clock ? found->best_clock->asked : 0;
	run.resctrl = found->resctrl;
	if (!(options = sres_run_options(&run)))
		return 0;
	rc = _run_command(sweep, &run, err);
	if (!rc && ((ways && !_got_private_ways(&run, ways)) ||
		    (run.khz && !_given_khz(&run))))
		NOTE(sweep, "A last run with %s did not get that: %s.", options,
		     _reason(&run, "given"));
	else if (!rc && (ways || run.khz) &&
		 (_seconds(&run) > usual * (1 + bound)))
		NOTE(sweep,
		     "A last run with %s took %.0f%% longer, so that is not advised.",
		     options, 100 * (_seconds(&run) / usual - 1));
	if (found->notes.count > notes) {
		sres_replace(&found->resctrl, NULL);
		found->khz = 0;
	}
	sres_run_free(&run);
	free(options);
	return rc;
}

/* The command. */

static int _read_max_slowdown(const sres_args_t *args, double *share)
{
	const char *value = sres_flag(args, "max-slowdown");
	sres_amount_t amount;
	char *text;
	int rc;

	if (!value)
		return SRES_EXIT_OK;
	text = sres_format("%s%s", value, strchr(value, '%') ? "" : "%");
	rc = sres_value_amount(text, SRES_FORM_PERCENT | SRES_FORM_ZERO,
			       &amount, NULL);
	free(text);
	if (rc)
		return sres_usage_error(
			args,
			"--max-slowdown takes a percentage from 0 to 100");
	*share = (double) amount.value / SRES_PERCENT_WHOLE;
	return SRES_EXIT_OK;
}

static int _read_flags(const sres_args_t *args, sweep_t *sweep)
{
	sweep->only = sres_flag(args, "only");
	if (sres_flag_number(args, "rounds", 2, MAX_ROUNDS, &sweep->rounds) ||
	    _read_max_slowdown(args, &sweep->found.max_slowdown))
		return SRES_EXIT_USAGE;
	if (!_includes(sweep, "cache") && !_includes(sweep, "bandwidth") &&
	    !_includes(sweep, "frequency"))
		return sres_usage_error(
			args, "--only takes cache, bandwidth or frequency");
	if (_passes(&args->passed, "--resc"))
		return sres_usage_error(args, "sweep sets --resctrl itself");
	return SRES_EXIT_OK;
}

static int _sweep(sweep_t *sweep, sres_error_t *err)
{
	if (sres_runner_open(&sweep->runner, err) ||
	    _refuse_launcher(sweep, err))
		return -1;
	_plan(sweep);
	if (_measure(sweep, err))
		return -1;
	return _advise(sweep, err);
}

/* A pipe cannot be read once for each run. It may not be meant for us. */
static void _note_unread_input(sweep_t *sweep)
{
	struct stat input;
	int bytes = 0;

	if (!fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode) &&
	    !ioctl(STDIN_FILENO, FIONREAD, &bytes) && bytes)
		NOTE(sweep,
		     "The command did not get the input in the pipe. If it needs that, these runs do not count: give it as a file, with <.");
}

static void _print_failure(const sres_names_t *notes, const sres_error_t *err)
{
	sres_vec_for_each (note, notes)
		sres_print_line(stderr, "%s", *note);
	sres_print_error("%s", err->text);
}

static int _run(const sres_args_t *args)
{
	sweep_t sweep = {
		.runner = { .options = &args->passed },
		.rounds = DEFAULT_ROUNDS,
		.found = { .max_slowdown = DEFAULT_MAX_SLOWDOWN },
	};
	sres_error_t err;
	int rc;

	if (_read_flags(args, &sweep))
		return SRES_EXIT_USAGE;
	for (int i = 0; i < args->operand_count; i++)
		sres_names_add(&sweep.command, args->operands[i]);
	rc = _sweep(&sweep, &err);
	sres_runner_close(&sweep.runner);
	_note_unread_input(&sweep);
	if (rc)
		_print_failure(&sweep.found.notes, &err);
	else
		sres_findings_print(&sweep.found, args->json);
	sres_sweep_free(&sweep.found.plan);
	sres_names_free(&sweep.found.notes);
	free(sweep.found.resctrl);
	sres_names_free(&sweep.command);
	return rc ? SRES_EXIT_FAILURE : SRES_EXIT_OK;
}

const sres_command_t sres_sweep_command = {
	.name = "sweep",
	.summary = "time a command under less cache, bandwidth and clock",
	.example = "--exclusive -n8 -- ./app",
	.operands = "[SRUN OPTION...] -- COMMAND",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.passes_options = true,
	.flags = {
		{ "rounds", "N", "how often to run each limit (default: 3)" },
		{ "only", "WHAT", "cache, bandwidth or frequency" },
		{ "max-slowdown", "PERCENT", "what the advice may cost (default: 5)" },
		SRES_FLAG_JSON,
	},
	.tables = { &sres_sweep_limits_table, &sres_sweep_clocks_table },
	.run = _run,
};
