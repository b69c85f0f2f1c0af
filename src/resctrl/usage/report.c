/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A usage record in words, as --resctrl=report prints it. */

#include "src/resctrl/usage/record.h"

#include <inttypes.h>

#define TEXT_LIMIT 4096

/* The separator before the next item; none before the first. */
#define SEPARATOR(text) ((text) ? "; " : "")

static const char *_string(json_object *object, const char *key)
{
	const char *text = sres_json_get_string(object, key, NULL);

	return text ? text : "?";
}

static sres_word_t _bytes(json_object *object, const char *key)
{
	return sres_figure_bytes_word(sres_figure_get(object, key));
}

static double _percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double) part / (double) whole;
}

/* Each of these returns a text to free, or NULL if there is nothing to show. */

extern char *sres_summary_asked(json_object *asked)
{
	static const char *const scopes[] = { "class", "job", "step" };
	const char *schemata = sres_json_get_string(asked, "schemata", NULL);
	char *text = NULL;

	if (schemata) {
		sres_names_t lines = { 0 };

		sres_names_split(&lines, schemata, "\n");
		text = sres_names_join(&lines, " ");
		sres_append(&text, " (class)");
		sres_names_free(&lines);
	}
	for (size_t i = 0; i < SRES_COUNT(scopes); i++) {
		const char *limits =
			sres_json_get_string(asked, scopes[i], NULL);

		if (limits)
			sres_append(&text, "%s%s (%s)", SEPARATOR(text), limits,
				    scopes[i]);
	}
	return text;
}

static char *_describe_asked(json_object *record)
{
	return sres_summary_asked(
		sres_json_object(sres_json_object(record, "limits"), "asked"));
}

static char *_describe_given(json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");
	char *text = sres_given_text(sres_json_object(limits, "given"));

	if (!sres_json_get_bool(limits, "enforced", NULL) &&
	    !sres_equal(text, "none"))
		sres_append(&text, " (not enforced)");
	else if (sres_json_get_u64(limits, "change_count", NULL))
		sres_append(&text, ", at the start");
	return text;
}

static double _seconds(json_object *object, const char *key)
{
	return (double) sres_json_get_u64(object, key, NULL) / 1000;
}

static char *_describe_ceilings(json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");
	double elapsed = _seconds(record, "elapsed_milliseconds");
	char *text = NULL;

	sres_json_for_each (ceiling, sres_json_array(limits, "ceilings")) {
		const char *cause =
			sres_json_get_string(ceiling, "cause", NULL);

		sres_append(
			&text, "%s%.1f of %.1f s under %s", SEPARATOR(text),
			SRES_MIN(_seconds(ceiling, "milliseconds"), elapsed),
			elapsed, _string(ceiling, "limit"));
		if (cause)
			sres_append(&text, " (%s)", cause);
	}
	return text;
}

static char *_describe_changes(json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");
	json_object *changes = sres_json_array(limits, "changes");
	uint64_t count = sres_figure_get(limits, "change_count");
	char *last, *text;

	if (!sres_json_length(changes))
		return NULL;
	last = sres_given_text(sres_json_object(
		json_object_array_get_idx(changes,
					  sres_json_length(changes) - 1),
		"given"));
	text = sres_format("%" PRIu64 " time%s, last to %s", count,
			   (count == 1) ? "" : "s", last);
	free(last);
	return text;
}

static char *_describe_moves(json_object *record)
{
	size_t count = sres_json_length(
		sres_json_array(sres_json_object(record, "limits"), "moves"));

	if (!count)
		return NULL;
	return sres_format("%zu time%s, to close a gap", count,
			   (count == 1) ? "" : "s");
}

static char *_describe_disturbances(json_object *record)
{
	json_object *limits = sres_json_object(record, "limits");
	char *text = NULL;

	sres_json_for_each (disturbance,
			    sres_json_array(limits, "disturbances"))
		if (json_object_is_type(disturbance, json_type_string))
			sres_append(&text, "%s%s", SEPARATOR(text),
				    json_object_get_string(disturbance));
	return text;
}

static char *_describe_cache(json_object *record)
{
	uint64_t bytes = sres_figure_get(record, "cache_peak_bytes");

	return sres_format("%s%s", sres_figure_bytes_word(bytes).text,
			   (bytes == SRES_UNKNOWN) ? "" : " at the peak");
}

static char *_describe_traffic(json_object *record)
{
	uint64_t bytes = sres_figure_get(record, "memory_bytes");
	uint64_t remote = sres_figure_get(record, "memory_remote_bytes");
	bool exact = (bytes == SRES_UNKNOWN) ||
		     sres_json_get_bool(record, "memory_complete", NULL);
	char *text = sres_format("%s%s", exact ? "" : "at least ",
				 sres_figure_bytes_word(bytes).text);

	if (bytes && (remote != SRES_UNKNOWN))
		sres_append(&text, ", %.0f%% of it remote",
			    _percent(remote, bytes));
	return text;
}

static char *_describe_bandwidth(json_object *record)
{
	const char *peak_key = "memory_peak_bytes_per_second";
	uint64_t mean = sres_figure_get(record, "memory_mean_bytes_per_second");
	uint64_t whole =
		sres_figure_get(record, "domain_bandwidth_bytes_per_second");
	json_object *domains = sres_json_array(record, "domains");
	uint64_t busiest = SRES_UNKNOWN;
	char *text;

	if (mean == SRES_UNKNOWN)
		return NULL;
	text = sres_format(
		"%s mean, %s peak", sres_rate_word(mean).text,
		sres_figure_rate_word(sres_figure_get(record, peak_key)).text);
	sres_json_for_each (domain, domains)
		sres_figure_raise(&busiest, sres_figure_get(domain, peak_key));
	if (whole && (whole != SRES_UNKNOWN) && (busiest != SRES_UNKNOWN))
		sres_append(&text, " (%.0f%% of %s in the busiest domain)",
			    _percent(busiest, whole),
			    sres_rate_word(whole).text);
	return text;
}

static char *_describe_neighbors(json_object *record)
{
	json_object *neighbors = sres_json_object(record, "neighbors");
	uint64_t bytes = sres_figure_get(neighbors, "memory_bytes");
	uint64_t cache = sres_figure_get(neighbors, "cache_mean_bytes");
	char *text = NULL;

	if (bytes != SRES_UNKNOWN)
		text = sres_format(
			"%smoved %s",
			sres_json_get_bool(neighbors, "complete", NULL) ?
				"" :
				"not all counted; ",
			sres_bytes_word(bytes).text);
	if (cache != SRES_UNKNOWN)
		sres_append(&text, "%sheld %s of cache on average",
			    text ? ", " : "", sres_bytes_word(cache).text);
	return text;
}

static char *_describe_saturation(json_object *record)
{
	double seconds = _seconds(record, "saturated_milliseconds");
	double elapsed = _seconds(record, "elapsed_milliseconds");

	if (seconds <= 0)
		return NULL;
	return sres_format("%.1f of %.1f s, in one of its domains",
			   SRES_MIN(seconds, elapsed), elapsed);
}

static char *_describe_frequency(json_object *record)
{
	json_object *frequency = sres_json_object(record, "cpu_frequency");
	json_object *given = sres_json_array(frequency, "given");
	json_object *seen = sres_json_object(frequency, "seen");
	const char *asked = sres_json_get_string(frequency, "asked", NULL);
	char *text = asked ? sres_format("asked %s", asked) : NULL;

	sres_json_for_each (entry, given)
		sres_append(&text,
			    "%s%s, %" PRIu64 "-%" PRIu64 " MHz on CPUs %s",
			    SEPARATOR(text), _string(entry, "governor"),
			    sres_json_get_u64(entry, "min_khz", NULL) / 1000,
			    sres_json_get_u64(entry, "max_khz", NULL) / 1000,
			    _string(entry, "cpus"));
	if (seen)
		sres_append(&text, "; seen at %" PRIu64 "-%" PRIu64 " MHz",
			    sres_json_get_u64(seen, "min_khz", NULL) / 1000,
			    sres_json_get_u64(seen, "max_khz", NULL) / 1000);
	return text;
}

static char *_describe_gpus(json_object *record)
{
	json_object *gpus = sres_json_array(record, "gpus");
	sres_bitset_t step_cpus = { 0 };
	char *text = NULL;

	sres_json_get_bitset(record, "cpus", &step_cpus);
	sres_json_for_each (gpu, gpus) {
		const char *device = sres_json_get_string(gpu, "device", NULL);
		sres_bitset_t near = { 0 };

		sres_json_get_bitset(gpu, "cpus", &near);
		sres_append(&text, "%s%s ", SEPARATOR(text),
			    device ? device : "one");
		if (sres_bitset_empty(&near))
			sres_append(&text, "in an unknown place");
		else
			sres_append(&text, "near %d of the step's %d CPUs",
				    sres_bitset_count_common(&near, &step_cpus),
				    sres_bitset_count(&step_cpus));
		sres_bitset_free(&near);
	}
	sres_bitset_free(&step_cpus);
	return text;
}

static void _append_errors(char **text, json_object *port)
{
	json_object *kinds = sres_json_object(port, "errors_by_kind");
	uint64_t errors = sres_figure_get(port, "errors");

	if (!errors || (errors == SRES_UNKNOWN) || !kinds) {
		sres_append(text, errors ? ", errors unknown" : ", no errors");
		return;
	}
	json_object_object_foreach (kinds, name, value)
		if (json_object_get_int64(value))
			sres_append(text, ", %" PRId64 " %s",
				    json_object_get_int64(value), name);
}

static char *_describe_fabric(json_object *record)
{
	json_object *ports = sres_json_array(record, "infiniband");
	bool shared = false;
	char *text = NULL;

	sres_json_for_each (port, ports) {
		sres_append(&text, "%s%s received %s, sent %s", SEPARATOR(text),
			    _string(port, "port"),
			    _bytes(port, "rx_bytes").text,
			    _bytes(port, "tx_bytes").text);
		_append_errors(&text, port);
		if (sres_json_length(sres_json_array(port, "saturated")))
			sres_append(&text, ", some counters saturated");
		shared |= sres_json_get_bool(port, "shared", NULL);
	}
	if (shared)
		sres_append(&text, " (shared with another job)");
	return text;
}

static const struct {
	const char *title;
	const char *word; /* in the single line */
	char *(*describe)(json_object *record);
} topics[] = {
	{ "Limits asked:", "asked", _describe_asked },
	{ "Limits given:", "limits", _describe_given },
	{ "Limits changed:", "changed", _describe_changes },
	{ "Ceilings:", "ceilings", _describe_ceilings },
	{ "Ways moved:", "moved", _describe_moves },
	{ "Disturbed:", "disturbed", _describe_disturbances },
	{ "Cache held:", "cache", _describe_cache },
	{ "Memory traffic:", "traffic", _describe_traffic },
	{ "Bandwidth:", "bandwidth", _describe_bandwidth },
	{ "Neighbors:", "neighbors", _describe_neighbors },
	{ "Saturated:", "saturated", _describe_saturation },
	{ "CPU frequency:", "frequency", _describe_frequency },
	{ "GPUs:", "GPUs", _describe_gpus },
	{ "Fabric:", "fabric", _describe_fabric },
};

/* Appends the words with unprintable bytes escaped, and frees them. */
static void _append_escaped(char **text, char *words)
{
	char *safe = sres_printable(words, TEXT_LIMIT);

	sres_append(text, "%s", safe);
	free(safe);
	free(words);
}

static void _append_timeline(char **text, json_object *record, bool utf8)
{
	uint64_t rates[SRES_TIMELINE_POINTS];
	size_t count = 0;
	char *line;

	sres_json_for_each (point, sres_json_array(record, "timeline"))
		if (count < SRES_COUNT(rates))
			rates[count++] =
				sres_figure_get(point, "bytes_per_second");
	if (count < 2)
		return;
	line = sres_chart_line(rates, count, utf8);
	sres_append(text, "\n  %-16s%s", "Over time:", line);
	free(line);
}

static char *_summary(json_object *record, bool block, bool utf8)
{
	const char *class = sres_json_get_string(record, "class", NULL);
	char *text = NULL;

	_append_escaped(
		&text,
		sres_format("resctrl: step %" PRIu64 ".%s on %s, %.1f s%s%s",
			    sres_figure_get(record, "job"),
			    _string(record, "step"), _string(record, "node"),
			    _seconds(record, "elapsed_milliseconds"),
			    class ? ", class " : "", class ? class : ""));
	for (size_t i = 0; i < SRES_COUNT(topics); i++) {
		char *words = topics[i].describe(record);

		if (!words)
			continue;
		if (block)
			sres_append(&text, "\n  %-16s", topics[i].title);
		else
			sres_append(&text, " | %s ", topics[i].word);
		_append_escaped(&text, words);
		if (block && (topics[i].describe == _describe_bandwidth))
			_append_timeline(&text, record, utf8);
	}
	sres_append(&text, "\n");
	return text;
}

extern char *sres_summary_block(json_object *record, bool utf8)
{
	return _summary(record, true, utf8);
}

extern char *sres_summary_line(json_object *record)
{
	return _summary(record, false, false);
}
