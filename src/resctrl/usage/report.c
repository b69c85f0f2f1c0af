/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A usage record in words, as --resctrl=report prints it. */

#include "src/resctrl/usage/meter.h"

#include <inttypes.h>
#include <string.h>

#define TEXT_LIMIT 4096
#define LINE_WIDTH 80
#define TITLE_WIDTH 16

/* The separator before the next item; none before the first. */
#define SEPARATOR(text) ((text) ? "; " : "")

static const char *_or_unknown(const char *text)
{
	return text ? text : "?";
}

static double _percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double) part / (double) whole;
}

/* A part of the step's time, in seconds. Unknown is 0. */
static double _seconds(const sres_usage_t *usage, uint64_t milliseconds)
{
	if (milliseconds == SRES_UNKNOWN)
		return 0;
	return (double) SRES_MIN(milliseconds, usage->elapsed_milliseconds) /
	       1000;
}

static double _elapsed(const sres_usage_t *usage)
{
	return _seconds(usage, usage->elapsed_milliseconds);
}

/* Each of these returns a text to free, or NULL if there is nothing to show. */

static char *_describe_asked(const sres_usage_t *usage)
{
	return sres_asked_text(&usage->limits.asked);
}

static char *_describe_given(const sres_usage_t *usage)
{
	char *text = sres_given_text(usage->limits.given);

	if (text && !usage->limits.enforced) {
		sres_append(&text, " (not enforced)");
		return text;
	}
	sres_append(&text, "%s%s", text ? "" : "none",
		    usage->limits.change_count ? ", at the start" : "");
	return text;
}

static char *_describe_ceilings(const sres_usage_t *usage)
{
	char *text = NULL;

	sres_vec_for_each (ceiling, &usage->limits.ceilings) {
		sres_append(&text, "%s%.1f of %.1f s under %s", SEPARATOR(text),
			    _seconds(usage, ceiling->milliseconds),
			    _elapsed(usage), _or_unknown(ceiling->limit));
		if (ceiling->cause)
			sres_append(&text, " (%s)", ceiling->cause);
	}
	return text;
}

static char *_describe_changes(const sres_usage_t *usage)
{
	const sres_limits_use_t *limits = &usage->limits;
	char *last, *text;

	if (!limits->changes.count)
		return NULL;
	last = sres_given_text(
		limits->changes.at[limits->changes.count - 1].given);
	text = sres_format(
		"%" PRIu64 " time%s, last to %s", limits->change_count,
		(limits->change_count == 1) ? "" : "s", last ? last : "none");
	free(last);
	return text;
}

static char *_describe_moves(const sres_usage_t *usage)
{
	size_t count = usage->limits.moves.count;

	if (!count)
		return NULL;
	return sres_format("%zu time%s, to close a gap", count,
			   (count == 1) ? "" : "s");
}

static char *_describe_disturbances(const sres_usage_t *usage)
{
	const sres_names_t *texts = &usage->limits.disturbances;

	return texts->count ? sres_names_join(texts, "; ") : NULL;
}

static char *_describe_cache(const sres_usage_t *usage)
{
	uint64_t bytes = usage->total.cache_peak_bytes;

	return sres_format("%s%s", sres_figure_bytes_word(bytes).text,
			   (bytes == SRES_UNKNOWN) ? "" : " at the peak");
}

static char *_describe_traffic(const sres_usage_t *usage)
{
	uint64_t bytes = usage->total.memory_bytes;
	uint64_t remote = usage->total.memory_remote_bytes;
	bool exact = (bytes == SRES_UNKNOWN) || usage->total.memory_complete;
	char *text = sres_format("%s%s", exact ? "" : "at least ",
				 sres_figure_bytes_word(bytes).text);

	if (bytes && (remote != SRES_UNKNOWN))
		sres_append(&text, ", %.0f%% of it remote",
			    _percent(remote, bytes));
	return text;
}

static char *_describe_bandwidth(const sres_usage_t *usage)
{
	uint64_t mean = usage->total.memory_mean_bytes_per_second;
	uint64_t peak = usage->total.memory_peak_bytes_per_second;
	uint64_t whole = usage->memory_bandwidth_bytes_per_second;
	uint64_t busiest = SRES_UNKNOWN;
	char *text;

	if (mean == SRES_UNKNOWN)
		return NULL;
	text = sres_format("%s mean, %s peak", sres_rate_word(mean).text,
			   sres_figure_rate_word(peak).text);
	sres_vec_for_each (domain, &usage->memory_domains)
		sres_figure_raise(&busiest,
				  domain->memory_peak_bytes_per_second);
	if (whole && (whole != SRES_UNKNOWN) && (busiest != SRES_UNKNOWN))
		sres_append(
			&text, " (%.0f%% of %s in the busiest memory domain)",
			_percent(busiest, whole), sres_rate_word(whole).text);
	return text;
}

static char *_describe_neighbors(const sres_usage_t *usage)
{
	const sres_neighbors_use_t *neighbors = &usage->neighbors;
	char *text = NULL;

	if (neighbors->memory_bytes != SRES_UNKNOWN)
		text = sres_format(
			"%smoved %s",
			neighbors->complete ? "" : "not all counted; ",
			sres_bytes_word(neighbors->memory_bytes).text);
	if (neighbors->memory_bytes && (neighbors->job_bytes != SRES_UNKNOWN))
		sres_append(&text, " (%.0f%% by other jobs)",
			    _percent(neighbors->job_bytes,
				     neighbors->memory_bytes));
	if (neighbors->cache_mean_bytes != SRES_UNKNOWN)
		sres_append(&text, "%sheld %s of cache on average",
			    text ? ", " : "",
			    sres_bytes_word(neighbors->cache_mean_bytes).text);
	return text;
}

static char *_describe_saturation(const sres_usage_t *usage)
{
	double seconds = _seconds(usage, usage->saturated_milliseconds);

	if (seconds <= 0)
		return NULL;
	return sres_format("%.1f of %.1f s, in one of its domains", seconds,
			   _elapsed(usage));
}

static char *_describe_frequency(const sres_usage_t *usage)
{
	const sres_frequency_use_t *frequency = usage->cpu_frequency;
	char *text;

	if (!frequency)
		return NULL;
	text = sres_format("asked %s", _or_unknown(frequency->asked));
	sres_vec_for_each (given, &frequency->given) {
		char *cpus = sres_bitset_format(&given->cpus);

		sres_append(&text, "; %s, %u-%u MHz on CPUs %s",
			    _or_unknown(given->governor), given->min_khz / 1000,
			    given->max_khz / 1000, cpus);
		free(cpus);
	}
	if (frequency->seen)
		sres_append(&text, "; seen at %u-%u MHz",
			    frequency->seen->min_khz / 1000,
			    frequency->seen->max_khz / 1000);
	return text;
}

static char *_describe_energy(const sres_usage_t *usage)
{
	uint64_t joules = usage->energy_joules;

	if (!joules || (joules == SRES_UNKNOWN))
		return NULL;
	return sres_format("%s for the whole node",
			   sres_joules_word(joules).text);
}

static char *_describe_gpus(const sres_usage_t *usage)
{
	char *text = NULL;

	sres_vec_for_each (gpu, &usage->gpus) {
		sres_bitset_t near = { 0 };

		sres_append(&text, "%s%s ", SEPARATOR(text),
			    gpu->place.device ? gpu->place.device : "one");
		if (!gpu->place.cpus ||
		    sres_bitset_parse(&near, gpu->place.cpus, NULL))
			sres_append(&text, "in an unknown place");
		else
			sres_append(
				&text, "near %d of the step's %d CPUs",
				sres_bitset_count_common(&near, &usage->cpus),
				sres_bitset_count(&usage->cpus));
		sres_bitset_free(&near);
	}
	return text;
}

static void _append_errors(char **text, const sres_port_use_t *port)
{
	if (!port->errors || (port->errors == SRES_UNKNOWN)) {
		sres_append(text,
			    port->errors ? ", errors unknown" : ", no errors");
		return;
	}
	for (size_t i = 0; i < SRES_COUNT(port->errors_by_kind); i++)
		if (port->errors_by_kind[i] &&
		    (port->errors_by_kind[i] != SRES_UNKNOWN))
			sres_append(
				text, ", %" PRIu64 " %s",
				port->errors_by_kind[i],
				sres_ib_counter_name(SRES_IB_FIRST_ERROR + i));
}

static char *_describe_fabric(const sres_usage_t *usage)
{
	bool shared = false;
	char *text = NULL;

	sres_vec_for_each (port, &usage->infiniband) {
		sres_append(
			&text, "%s%s received %s, sent %s", SEPARATOR(text),
			_or_unknown(port->port),
			sres_figure_bytes_word(port->traffic[SRES_IB_RX_BYTES])
				.text,
			sres_figure_bytes_word(port->traffic[SRES_IB_TX_BYTES])
				.text);
		_append_errors(&text, port);
		if (port->saturated.count)
			sres_append(&text, ", some counters saturated");
		shared |= (port->shared > 0);
	}
	if (shared)
		sres_append(&text, " (shared with another job)");
	return text;
}

/*
 * The time that was not judged may have been crowded, or not. So the judged
 * part must prove the verdict either way.
 */
static char *_verdict(const sres_usage_t *usage, bool in_full)
{
	double whole = SRES_MAX(_elapsed(usage), 0.001);
	double judged =
		100 * _seconds(usage, usage->judged_milliseconds) / whole;
	double crowded =
		100 * _seconds(usage, usage->crowded_milliseconds) / whole;
	double at_limit =
		100 * _seconds(usage, usage->at_limit_milliseconds) / whole;

	if (crowded >= SRES_VERDICT_PERCENT)
		return sres_format(
			in_full ?
				"crowded by other jobs for %.0f%% of the time" :
				"crowded %.0f%%",
			crowded);
	if (crowded + 100 - judged >= SRES_VERDICT_PERCENT)
		return in_full ?
			       sres_format(
				       "none; %.0f%% of the time could be judged",
				       judged) :
			       sres_strdup("not judged");
	if ((at_limit >= SRES_VERDICT_PERCENT) && !in_full)
		return sres_format("at the limit %.0f%%", at_limit);
	if (at_limit >= SRES_VERDICT_PERCENT)
		return sres_format(
			"at the memory limit for %.0f%% of the time, %s",
			at_limit,
			sres_traffic_is_own(
				(double) usage->total.memory_bytes,
				(double) usage->neighbors.memory_bytes) ?
				"by itself" :
				"not through other jobs");
	return sres_strdup(in_full ? "not crowded by other jobs" :
				     "not crowded");
}

static char *_describe_verdict(const sres_usage_t *usage)
{
	return _verdict(usage, true);
}

static const struct {
	const char *title;

	char *(*describe)(const sres_usage_t *usage);
} topics[] = {
	{ "Limits asked:", _describe_asked },
	{ "Limits given:", _describe_given },
	{ "Limits changed:", _describe_changes },
	{ "Ceilings:", _describe_ceilings },
	{ "Ways moved:", _describe_moves },
	{ "Disturbed:", _describe_disturbances },
	{ "Cache held:", _describe_cache },
	{ "Memory traffic:", _describe_traffic },
	{ "Bandwidth:", _describe_bandwidth },
	{ "Neighbors:", _describe_neighbors },
	{ "Saturated:", _describe_saturation },
	{ "CPU frequency:", _describe_frequency },
	{ "Energy:", _describe_energy },
	{ "GPUs:", _describe_gpus },
	{ "Fabric:", _describe_fabric },
	{ "Verdict:", _describe_verdict },
};

/* Appends the words with unprintable bytes escaped, and frees them. */
static void _append_escaped(char **text, int indent, char *words)
{
	char *safe = sres_printable(words, TEXT_LIMIT);

	sres_append_wrapped(text, indent, safe);
	free(safe);
	free(words);
}

static void _append_timeline(char **text, const sres_usage_t *usage, bool utf8)
{
	uint64_t rates[SRES_TIMELINE_POINTS];
	size_t count = 0;
	char *line;

	sres_vec_for_each (point, &usage->timeline)
		if (count < SRES_COUNT(rates))
			rates[count++] = point->bytes_per_second;
	if (count < 2)
		return;
	line = sres_chart_line(rates, count, utf8);
	sres_append(text, "\n  %-*s%s", TITLE_WIDTH, "Over time:", line);
	free(line);
}

extern char *sres_summary_block(const sres_usage_t *usage, bool utf8)
{
	const char *class = usage->class;
	char *text = sres_strdup("resctrl: ");

	_append_escaped(&text, (int) strlen(text),
			sres_format("step %" PRIu64 ".%s on %s, %.1f s%s%s",
				    usage->job, usage->step, usage->node,
				    _elapsed(usage), class ? ", class " : "",
				    class ? class : ""));
	for (size_t i = 0; i < SRES_COUNT(topics); i++) {
		char *words = topics[i].describe(usage);

		if (!words)
			continue;
		sres_append(&text, "\n  %-*s", TITLE_WIDTH, topics[i].title);
		_append_escaped(&text, 2 + TITLE_WIDTH, words);
		if (topics[i].describe == _describe_bandwidth)
			_append_timeline(&text, usage, utf8);
	}
	sres_append(&text, "\n");
	return text;
}

extern char *sres_summary_line(const sres_usage_t *usage)
{
	const sres_counted_t *total = &usage->total;
	bool exact =
		total->memory_complete || (total->memory_bytes == SRES_UNKNOWN);
	char *verdict = _verdict(usage, false), *node, *text;
	char *figures = sres_format(
		": %s%s, cache %s, %s", exact ? "" : ">=",
		sres_figure_rate_word(total->memory_mean_bytes_per_second).text,
		sres_figure_bytes_word(total->cache_peak_bytes).text, verdict);
	int room;

	text = sres_format("resctrl: %" PRIu64 ".%.8s ", usage->job,
			   usage->step);
	room = LINE_WIDTH - (int) (strlen(text) + strlen(figures));
	node = sres_printable(usage->node, SRES_WHOLE_TEXT);

	/* The end of a long name tells the nodes apart. */
	sres_append(&text, "%s%s\n",
		    node + SRES_MAX((int) strlen(node) - SRES_MAX(room, 0), 0),
		    figures);
	sres_overwrite_invalid(text, '?');
	free(figures);
	free(verdict);
	free(node);
	return text;
}
