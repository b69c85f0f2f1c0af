/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sweep has found, as JSON and as text. */

#include "src/sresctrl/sweep/sweep.h"

#define BAR_WIDTH 12

#define TIME_COLUMNS \
	SRES_COLUMN("seconds", "SECONDS", SRES_CELL_NUMBER, \
		    "the median of the rounds"), \
		SRES_COLUMN("slowdown_percent", "TIME", SRES_CELL_NUMBER, \
			    "compared with no limit"), \
		SRES_COLUMN("time_bar", "", SRES_CELL_TEXT, "(in text only)")

static const sres_field_t limit_columns[] = {
	SRES_COLUMN("limit", "LIMIT", SRES_CELL_TEXT, "what the node gave"),
	SRES_JSON_ONLY("ways"),
	SRES_JSON_ONLY("cache_bytes"),
	SRES_JSON_ONLY("bandwidth_percent"),
	TIME_COLUMNS,
	SRES_COLUMN("memory_bytes", "TRAFFIC", SRES_CELL_BYTES,
		    "the median too"),
	SRES_COLUMN("traffic_bar", "", SRES_CELL_TEXT, "(in text only)"),
	{ 0 },
};

static const sres_field_t clock_columns[] = {
	SRES_COLUMN("khz", "CLOCK", SRES_CELL_TEXT, "for --cpu-freq"),
	TIME_COLUMNS,
	SRES_COLUMN("energy_joules", "ENERGY",
		    SRES_CELL_NUMBER | SRES_CELL_OPTIONAL,
		    "of the whole nodes; the median too"),
	SRES_COLUMN("saving_percent", "SAVED",
		    SRES_CELL_NUMBER | SRES_CELL_OPTIONAL,
		    "compared with no --cpu-freq"),
	SRES_COLUMN("energy_bar", "", SRES_CELL_TEXT | SRES_CELL_OPTIONAL,
		    "(in text only)"),
	{ 0 },
};

const sres_table_t sres_sweep_limits_table = { "Limits", limit_columns };
const sres_table_t sres_sweep_clocks_table = { "Clocks", clock_columns };

static const char *const effect_names[] = {
	[SRES_EFFECT_UNTESTED] = "untested",
	[SRES_EFFECT_NONE] = "none",
	[SRES_EFFECT_UNCLEAR] = "unclear",
	[SRES_EFFECT_SLOWS] = "slows",
};

extern sres_word_t sres_point_size(const sres_sweep_point_t *point)
{
	sres_amount_t amount = { SRES_UNIT_BYTES, point->cache_bytes };

	if (point->cache_bytes == SRES_UNKNOWN)
		amount = (sres_amount_t) { SRES_UNIT_WAYS, point->given };
	return sres_amount_word(amount);
}

extern sres_word_t sres_clock_word(uint32_t khz)
{
	sres_word_t word;

	snprintf(word.text, sizeof(word.text), "%.2fGHz", khz / 1e6);
	return word;
}

/* Rounded, and without the sign that printf() gives to a negative zero. */
static int _percent(double share)
{
	return (int) ((100 * share) + ((share < 0) ? -0.5 : 0.5));
}

/* In text, this puts a bar for the share. JSON has no such key. */
static void _put_bar(json_object *row, const char *key, double share, bool json)
{
	if (json)
		json_object_object_del(row, key);
	else
		sres_row_put_and_free(row, key,
				      sres_terminal_bar(share, BAR_WIDTH));
}

/* The unlimited point is in both tables. */
static bool _is_in_table(const sres_sweep_point_t *point, bool of_clocks)
{
	return (point->kind == SRES_POINT_UNLIMITED) ||
	       ((point->kind == SRES_POINT_CLOCK) == of_clocks);
}

static void _put_time(json_object *row, const sres_sweep_plan_t *plan,
		      const sres_sweep_point_t *point, bool of_clocks,
		      bool json)
{
	double seconds = sres_median(&point->seconds), longest = 0.001;
	double slowdown = sres_sweep_slowdown(plan, point);

	sres_vec_for_each (other, plan)
		if (_is_in_table(other, of_clocks))
			longest =
				SRES_MAX(longest, sres_median(&other->seconds));
	sres_json_put_decimal(row, "seconds", seconds, 2);
	if (json)
		sres_json_put_decimal(row, "slowdown_percent", 100 * slowdown,
				      1);
	else
		sres_row_put_and_free(row, "slowdown_percent",
				      sres_format("%+d%%", _percent(slowdown)));
	_put_bar(row, "time_bar", seconds / longest, json);
}

static char *_limit_words(const sres_sweep_point_t *point)
{
	if (point->kind == SRES_POINT_UNLIMITED)
		return sres_strdup("none");
	if (point->kind == SRES_POINT_BANDWIDTH)
		return sres_format("bandwidth %d%%", point->given);
	return sres_format("%s, %s", sres_ways_word(point->given).text,
			   (point->cache_bytes == SRES_UNKNOWN) ?
				   "unknown" :
				   sres_point_size(point).text);
}

static void _put_limits(json_object *rows, const sres_sweep_plan_t *plan,
			bool json)
{
	double most = 1;

	sres_vec_for_each (point, plan)
		most = SRES_MAX(most, sres_median(&point->bytes));
	sres_vec_for_each (point, plan) {
		double bytes = sres_median(&point->bytes);
		json_object *row;

		if (!_is_in_table(point, false))
			continue;
		row = sres_row_add(&sres_sweep_limits_table, rows);
		sres_row_put_and_free(row, "limit", _limit_words(point));
		if (point->given)
			sres_json_put_u64(
				row,
				(point->kind == SRES_POINT_BANDWIDTH) ?
					"bandwidth_percent" :
					"ways",
				point->given);
		sres_figure_put(row, "cache_bytes", point->cache_bytes);
		_put_time(row, plan, point, false, json);
		if (point->bytes.count)
			sres_json_put_u64(row, "memory_bytes",
					  (uint64_t) bytes);
		_put_bar(row, "traffic_bar", bytes / most, json);
	}
}

static void _put_energy(json_object *row, const sres_sweep_plan_t *plan,
			const sres_sweep_point_t *point, bool json)
{
	double joules = sres_median(&point->joules), most = 1;
	double saving = sres_sweep_saving(plan, point);

	if (json) {
		sres_json_put_u64(row, "energy_joules", (uint64_t) joules);
		sres_json_put_decimal(row, "saving_percent", 100 * saving, 1);
		return;
	}
	sres_vec_for_each (other, plan)
		if (_is_in_table(other, true))
			most = SRES_MAX(most, sres_median(&other->joules));
	sres_json_put_string(row, "energy_joules",
			     sres_joules_word((uint64_t) joules).text);
	sres_row_put_and_free(row, "saving_percent",
			      sres_format("%d%%", _percent(saving)));
	_put_bar(row, "energy_bar", joules / most, json);
}

/* They begin with the unlimited point, unless no clock was tried. */
static void _put_clocks(json_object *rows, const sres_sweep_plan_t *plan,
			bool json)
{
	if (plan->at[plan->count - 1].kind != SRES_POINT_CLOCK)
		return;
	sres_vec_for_each (point, plan) {
		bool usual = (point->kind == SRES_POINT_UNLIMITED);
		json_object *row;

		if (!_is_in_table(point, true))
			continue;
		row = sres_row_add(&sres_sweep_clocks_table, rows);
		if (!json)
			sres_json_put_string(
				row, "khz",
				usual ? "not set" :
					sres_clock_word(point->asked).text);
		else if (!usual)
			sres_json_put_u64(row, "khz", point->asked);
		_put_time(row, plan, point, true, json);
		json_object_object_del(row, "energy_bar");
		if (sres_sweep_has_energy(plan))
			_put_energy(row, plan, point, json);
	}
}

static void _print_limits_verdict(const sres_sweep_plan_t *plan)
{
	const sres_sweep_point_t *fitting = sres_sweep_working_set(plan);
	const sres_sweep_point_t *enough = sres_sweep_enough_cache(plan);
	sres_effect_t cache = sres_sweep_effect(plan, SRES_POINT_CACHE);
	sres_effect_t bandwidth = sres_sweep_effect(plan, SRES_POINT_BANDWIDTH);

	if (fitting)
		printf("Its traffic rises with less than %s of cache (%s).\n",
		       sres_ways_word(fitting->given).text,
		       sres_point_size(fitting).text);
	if (cache == SRES_EFFECT_SLOWS)
		sres_print_paragraph(
			"Cache-sensitive: it slows down with less than %s in each domain.%s",
			sres_point_size(enough).text,
			enough->asked ?
				"" :
				" That is all there is, so ask for whole sockets.");
	if (bandwidth == SRES_EFFECT_SLOWS)
		sres_print_paragraph(
			"Bandwidth-bound: it slows down with less bandwidth. Spread its tasks over more sockets, and keep other jobs off them.");
	if ((cache == SRES_EFFECT_NONE) && (bandwidth == SRES_EFFECT_NONE))
		puts("Neither cache-sensitive nor bandwidth-bound.");
	else if (cache == SRES_EFFECT_NONE)
		puts("Not cache-sensitive.");
	else if (bandwidth == SRES_EFFECT_NONE)
		puts("Not bandwidth-bound.");
	if ((cache == SRES_EFFECT_UNCLEAR) ||
	    (bandwidth == SRES_EFFECT_UNCLEAR))
		sres_print_paragraph(
			"The noise is too large to say whether %s matters. Try a longer run, or --exclusive.",
			(cache != SRES_EFFECT_UNCLEAR)	   ? "bandwidth" :
			(bandwidth != SRES_EFFECT_UNCLEAR) ? "cache" :
							     "either");
}

static void _print_clock_verdict(const sres_findings_t *findings)
{
	const sres_sweep_plan_t *plan = &findings->plan;
	const sres_sweep_point_t *best = findings->best_clock;
	bool energy = sres_sweep_has_energy(plan);
	double bound = 100 * findings->max_slowdown;

	if (best && energy)
		sres_print_paragraph(
			"At %s it uses %d%% less energy, and its time changes by %+d%%.",
			sres_clock_word(best->asked).text,
			_percent(sres_sweep_saving(plan, best)),
			_percent(sres_sweep_slowdown(plan, best)));
	else if (best)
		sres_print_paragraph(
			"At %s, the first step down, its time changes by %+d%%.",
			sres_clock_word(best->asked).text,
			_percent(sres_sweep_slowdown(plan, best)));
	else if (sres_sweep_too_noisy(plan, findings->max_slowdown))
		sres_print_paragraph(
			"The noise is too large to advise a clock. Try a longer run.");
	else if (energy)
		sres_print_paragraph(
			"No lower clock saves energy for at most %g%% more time.",
			bound);
	else
		sres_print_paragraph(
			"No lower clock is advised: the first step down must cost at most %g%% more time.",
			bound);
	if (!energy)
		sres_print_paragraph(
			"Its energy is unknown. That needs whole nodes (--exclusive), runs of several seconds whose tasks end together, and a site with an AcctGatherEnergyType.");
}

/* Whether something may be there to gain that the runs could not show. */
static bool _is_inconclusive(const sres_findings_t *findings)
{
	const sres_sweep_plan_t *plan = &findings->plan;

	return findings->notes.count ||
	       sres_sweep_too_noisy(plan, findings->max_slowdown);
}

static void _print_text(const sres_findings_t *findings, json_object *limits,
			json_object *clocks, const char *options)
{
	if (sres_json_length(limits) > 1) {
		sres_table_print(&sres_sweep_limits_table, limits);
		putchar('\n');
	}
	if (sres_json_length(clocks)) {
		sres_table_print(&sres_sweep_clocks_table, clocks);
		putchar('\n');
	}
	_print_limits_verdict(&findings->plan);
	if (sres_json_length(clocks))
		_print_clock_verdict(findings);
	sres_vec_for_each (note, &findings->notes)
		sres_print_paragraph("%s", *note);
	printf("Runs under the same limit differ by %.1f%%.\n",
	       100 * sres_sweep_noise(&findings->plan));
	if (options)
		printf("Use: %s\n", options);
	else if (_is_inconclusive(findings))
		puts("Use: no option that these runs could prove; see above");
	else
		puts("Use: no option, since these runs show nothing to gain");
}

extern void sres_findings_print(const sres_findings_t *findings, bool json)
{
	const sres_sweep_plan_t *plan = &findings->plan;
	const sres_sweep_point_t *fitting = sres_sweep_working_set(plan);
	json_object *answer = json_object_new_object();
	json_object *limits = sres_json_put_array(answer, "limits");
	json_object *clocks = sres_json_put_array(answer, "clocks");
	char *options = sres_run_options(&(sres_run_t) {
		.resctrl = findings->resctrl, .khz = findings->khz });

	_put_limits(limits, plan, json);
	_put_clocks(clocks, plan, json);
	sres_json_put_decimal(answer, "noise_percent",
			      100 * sres_sweep_noise(plan), 1);
	sres_json_put_string(
		answer, "less_cache",
		effect_names[sres_sweep_effect(plan, SRES_POINT_CACHE)]);
	sres_json_put_string(
		answer, "less_bandwidth",
		effect_names[sres_sweep_effect(plan, SRES_POINT_BANDWIDTH)]);
	sres_figure_put(answer, "working_set_ways",
			fitting ? (uint64_t) fitting->given : SRES_UNKNOWN);
	sres_figure_put(answer, "working_set_bytes",
			fitting ? fitting->cache_bytes : SRES_UNKNOWN);
	sres_json_put_string(answer, "resctrl", findings->resctrl);
	sres_figure_put(answer, "cpu_freq",
			findings->khz ? (uint64_t) findings->khz :
					SRES_UNKNOWN);
	sres_json_put_names(answer, "notes", &findings->notes);
	if (json)
		sres_print_json(answer);
	else
		_print_text(findings, limits, clocks, options);
	json_object_put(answer);
	free(options);
}
