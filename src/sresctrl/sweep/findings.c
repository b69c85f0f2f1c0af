/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sweep has found, as JSON and as text. */

#include "src/sresctrl/sweep/findings.h"

#include <stdio.h>

#include "src/sresctrl/common/terminal.h"

#define BAR_WIDTH 14

static const sres_column_t columns[] = {
	{ "limit", "LIMIT", SRES_CELL_TEXT, "what the node gave" },
	{ "ways", NULL, SRES_CELL_NUMBER, "of L3, in each domain" },
	{ "cache_bytes", NULL, SRES_CELL_BYTES, "the same in bytes" },
	{ "bandwidth_percent", NULL, SRES_CELL_NUMBER, "the ceiling" },
	{ "seconds", "SECONDS", SRES_CELL_NUMBER, "the median of the rounds" },
	{ "slowdown_percent", "TIME", SRES_CELL_NUMBER,
	  "compared with no limit" },
	{ "time_bar", "", SRES_CELL_TEXT, "(in text only)" },
	{ "memory_bytes", "TRAFFIC", SRES_CELL_BYTES, "the median too" },
	{ "traffic_bar", "", SRES_CELL_TEXT, "(in text only)" },
	{ 0 },
};

const sres_table_t sres_rung_table = { "Limits", columns };

static const char *const effect_names[] = {
	[SRES_EFFECT_UNTESTED] = "untested",
	[SRES_EFFECT_NONE] = "none",
	[SRES_EFFECT_UNCLEAR] = "unclear",
	[SRES_EFFECT_SLOWS] = "slows",
};

static char *_limit_words(const sres_rung_t *rung)
{
	if (!rung->asked)
		return sres_strdup("none");
	if (!rung->cache)
		return sres_format("bandwidth %d%%", rung->given);
	return sres_format("%s, %s", sres_ways_word(rung->given).text,
			   sres_figure_bytes_word(rung->cache_bytes).text);
}

static void _put_rung(json_object *row, const sres_ladder_t *ladder,
		      const sres_rung_t *rung)
{
	sres_row_put_and_free(row, "limit", _limit_words(rung));
	if (rung->given)
		sres_json_put_u64(row,
				  (rung->asked && !rung->cache) ?
					  "bandwidth_percent" :
					  "ways",
				  rung->given);
	sres_figure_put(row, "cache_bytes", rung->cache_bytes);
	sres_json_put_decimal(row, "seconds", sres_median(&rung->seconds), 2);
	sres_json_put_decimal(row, "slowdown_percent",
			      100 * sres_ladder_slowdown(ladder, rung), 1);
	if (rung->bytes.count)
		sres_json_put_u64(row, "memory_bytes",
				  (uint64_t) sres_median(&rung->bytes));
	json_object_object_del(row, "time_bar");
	json_object_object_del(row, "traffic_bar");
}

static void _print_chart(const sres_ladder_t *ladder, json_object *rows)
{
	double longest = 0.001, most = 1;

	sres_vec_for_each (rung, ladder) {
		longest = SRES_MAX(longest, sres_median(&rung->seconds));
		most = SRES_MAX(most, sres_median(&rung->bytes));
	}
	sres_vec_for_each (rung, ladder) {
		json_object *row =
			json_object_array_get_idx(rows, rung - ladder->at);

		sres_row_put_and_free(
			row, "slowdown_percent",
			sres_format("%+d%%",
				    (int) (100 * sres_ladder_slowdown(ladder,
								      rung))));
		sres_row_put_and_free(
			row, "time_bar",
			sres_terminal_bar(sres_median(&rung->seconds) / longest,
					  BAR_WIDTH));
		sres_row_put_and_free(
			row, "traffic_bar",
			sres_terminal_bar(sres_median(&rung->bytes) / most,
					  BAR_WIDTH));
	}
	sres_table_print(&sres_rung_table, rows);
}

/* In bytes where they are known, which mean the same on other hardware. */
static sres_word_t _cache_amount(const sres_rung_t *rung)
{
	sres_amount_t amount = { SRES_UNIT_BYTES, rung->cache_bytes };

	if (rung->cache_bytes == SRES_UNKNOWN)
		amount = (sres_amount_t) { SRES_UNIT_WAYS, rung->given };
	return sres_amount_word(amount);
}

/* Reserves what the program needs, and gives up what it does not. Or NULL. */
static char *_option(const sres_ladder_t *ladder)
{
	const sres_rung_t *cache = sres_ladder_harmless(ladder, true);
	const sres_rung_t *bandwidth = sres_ladder_harmless(ladder, false);
	const sres_rung_t *fitting = sres_ladder_working_set(ladder);
	sres_effect_t effect = sres_ladder_effect(ladder, true);
	char *text = NULL;

	/* With less than its working set, it would take others' bandwidth. */
	if (fitting && (fitting < cache))
		cache = fitting;
	if (effect == SRES_EFFECT_SLOWS)
		text = sres_format("private_cache=%s",
				   cache->asked ? _cache_amount(cache).text :
						  "fair");
	else if ((effect == SRES_EFFECT_NONE) && cache->asked)
		text = sres_format("max_cache=%s", _cache_amount(cache).text);
	if ((sres_ladder_effect(ladder, false) == SRES_EFFECT_NONE) &&
	    bandwidth->asked)
		sres_append(&text, "%smax_bandwidth=%d%%", text ? "," : "",
			    bandwidth->given);
	return text;
}

static void _print_verdict(const sres_ladder_t *ladder)
{
	sres_effect_t cache = sres_ladder_effect(ladder, true);
	sres_effect_t bandwidth = sres_ladder_effect(ladder, false);
	double noise = 100 * sres_ladder_noise(ladder);

	if (cache == SRES_EFFECT_SLOWS)
		sres_print_paragraph(
			"Cache-sensitive: it slows down with less than %s in each domain.%s",
			_cache_amount(sres_ladder_harmless(ladder, true)).text,
			sres_ladder_harmless(ladder, true)->asked ?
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
			"The noise is too large to say whether %s matters: runs under the same limit differ by %.0f%%. Try a longer run, or --exclusive.",
			(cache != SRES_EFFECT_UNCLEAR)	   ? "bandwidth" :
			(bandwidth != SRES_EFFECT_UNCLEAR) ? "cache" :
							     "either",
			noise);
	else
		printf("Runs under the same limit differ by %.1f%%.\n", noise);
}

extern void sres_sweep_print(const sres_ladder_t *ladder, bool json)
{
	const sres_rung_t *fitting = sres_ladder_working_set(ladder);
	json_object *answer = json_object_new_object();
	json_object *rows = sres_json_put_array(answer, "limits");
	char *option = _option(ladder);

	sres_vec_for_each (rung, ladder)
		_put_rung(sres_row_add(&sres_rung_table, rows), ladder, rung);
	sres_json_put_decimal(answer, "noise_percent",
			      100 * sres_ladder_noise(ladder), 1);
	sres_json_put_string(answer, "less_cache",
			     effect_names[sres_ladder_effect(ladder, true)]);
	sres_json_put_string(answer, "less_bandwidth",
			     effect_names[sres_ladder_effect(ladder, false)]);
	sres_figure_put(answer, "working_set_ways",
			fitting ? (uint64_t) fitting->given : SRES_UNKNOWN);
	sres_figure_put(answer, "working_set_bytes",
			fitting ? fitting->cache_bytes : SRES_UNKNOWN);
	sres_json_put_string(answer, "resctrl", option);
	if (json) {
		sres_print_json(answer);
	} else {
		_print_chart(ladder, rows);
		putchar('\n');
		if (fitting)
			printf("Its traffic rises with less than %s of cache (%s).\n",
			       sres_ways_word(fitting->given).text,
			       sres_figure_bytes_word(fitting->cache_bytes)
				       .text);
		_print_verdict(ladder);
		if (option)
			printf("Use: --resctrl=%s\n", option);
	}
	json_object_put(answer);
	free(option);
}
