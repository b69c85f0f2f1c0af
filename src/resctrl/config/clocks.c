/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clocks that a device offers, and those that a step or class asks for. */

#include "src/resctrl/config/clocks.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "src/resctrl/config/option.h"

/* The frequencies that a device offers. */

#define MAX_CLOCKS_LISTED 5

extern void sres_clocks_add(sres_clocks_t *clocks, uint32_t clock)
{
	size_t index = 0;

	while ((index < clocks->count) && (clocks->at[index] < clock))
		index++;
	if ((index < clocks->count) && (clocks->at[index] == clock))
		return;
	*sres_vec_push(clocks) = 0;
	memmove(&clocks->at[index + 1], &clocks->at[index],
		(clocks->count - index - 1) * sizeof(clock));
	clocks->at[index] = clock;
}

extern char *sres_clocks_format(const sres_clocks_t *clocks)
{
	char *text = NULL;

	if (clocks->count > MAX_CLOCKS_LISTED)
		return sres_format("%u-%u (%zu steps)", clocks->at[0],
				   clocks->at[clocks->count - 1],
				   clocks->count);
	sres_vec_for_each (clock, clocks)
		sres_append(&text, "%s%u", text ? ", " : "", *clock);
	return text ? text : sres_strdup("none");
}

/* The values of --cpu-freq and --gpu-freq, and of a class's preset. */

/* The range catches a number that was written in the wrong unit. */
typedef struct {
	const char *name;
	uint32_t min;
	uint32_t max;
	int (*compare)(const char *, const char *); /* Slurm's case rule */
} unit_t;

static const unit_t khz = { "kHz", 10000, 100000000, strcasecmp };
static const unit_t mhz = { "MHz", 1, 100000, strcmp };

static const char *const levels[] = {
	[SRES_FREQ_LOW] = "low",
	[SRES_FREQ_MEDIUM] = "medium",
	[SRES_FREQ_HIGHM1] = "highm1",
	[SRES_FREQ_HIGH] = "high",
};

static const char *const governors[] = {
	"conservative", "ondemand",  "performance",
	"powersave",	"schedutil", SRES_GOVERNOR_USERSPACE,
};

static int _parse_freq(const char *word, const unit_t *unit,
		       const char *expected, sres_freq_t *freq,
		       sres_error_t *err)
{
	uint64_t number;

	for (int level = SRES_FREQ_LOW; level <= SRES_FREQ_HIGH; level++) {
		if (!unit->compare(word, levels[level])) {
			freq->level = level;
			return 0;
		}
	}
	if (!sres_parse_u64(word, 10, &number))
		return sres_value_refuse(err, word, "%s", expected);
	if ((number < unit->min) || (number > unit->max))
		return sres_fail(err, EINVAL,
				 "%s is out of range: give %u to %u, in %s",
				 word, unit->min, unit->max, unit->name);
	*freq = (sres_freq_t) { SRES_FREQ_NUMBER, number };
	return 0;
}

static const char *_find_governor(const char *word)
{
	for (size_t i = 0; i < SRES_COUNT(governors); i++)
		if (!strcasecmp(word, governors[i]))
			return governors[i];
	return NULL;
}

/* A word like "high" cannot be compared with a number without the hardware. */
static bool _is_descending(sres_freq_t min, sres_freq_t max)
{
	if ((min.level == SRES_FREQ_NUMBER) != (max.level == SRES_FREQ_NUMBER))
		return false;
	return (min.level > max.level) || (min.number > max.number);
}

#define CPU_WORDS "low, medium, highm1, high or a number of kHz"
#define GOVERNOR_WORDS \
	"conservative, ondemand, performance, powersave, schedutil or userspace"

static int _parse_cpu(const char *text, char *rest, sres_cpu_freq_t *spec,
		      sres_error_t *err)
{
	char *last = strsep(&rest, ":");
	char *first = strsep(&last, "-");
	bool userspace;

	if (!last && !rest) {
		if ((spec->governor = _find_governor(first)))
			return 0;
		return _parse_freq(first, &khz,
				   "is neither a frequency (" CPU_WORDS
				   ") nor a governor (" GOVERNOR_WORDS ")",
				   &spec->max, err);
	}
	if ((last &&
	     _parse_freq(first, &khz, "is not " CPU_WORDS, &spec->min, err)) ||
	    _parse_freq(last ? last : first, &khz, "is not " CPU_WORDS,
			&spec->max, err))
		return -1;
	if (rest && !(spec->governor = _find_governor(rest)))
		return sres_value_refuse(err, rest, "is not " GOVERNOR_WORDS);

	userspace = sres_equal(spec->governor, SRES_GOVERNOR_USERSPACE);
	if (!last && !userspace)
		return sres_value_refuse(
			err, text,
			"needs a range: only userspace takes one "
			"frequency");
	if (last && userspace)
		return sres_value_refuse(
			err, text,
			"is a range, but userspace takes one frequency");
	if (last && _is_descending(spec->min, spec->max))
		return sres_value_refuse(err, text,
					 "must give the lower end first");
	return 0;
}

extern int sres_cpu_freq_parse(const char *text, sres_cpu_freq_t *spec,
			       sres_error_t *err)
{
	sres_cpu_freq_t parsed = { 0 };
	char *copy = sres_strdup(text);
	int rc = _parse_cpu(text, copy, &parsed, err);

	free(copy);
	if (!rc)
		*spec = parsed;
	return rc;
}

static void _append_freq(char **text, sres_freq_t freq, const char *after)
{
	if (freq.level == SRES_FREQ_NUMBER)
		sres_append(text, "%u%s", freq.number, after);
	else if (freq.level)
		sres_append(text, "%s%s", levels[freq.level], after);
}

extern char *sres_cpu_freq_format(const sres_cpu_freq_t *spec)
{
	bool fixed = spec->max.level && !spec->min.level;
	const char *governor = fixed ? NULL : spec->governor;
	char *text = NULL;

	_append_freq(&text, spec->min, "-");
	_append_freq(&text, spec->max, governor ? ":" : "");
	sres_append(&text, "%s", governor ? governor : "");
	return text;
}

extern bool sres_cpu_freq_given(const sres_cpu_freq_t *spec)
{
	return spec->max.level || spec->governor;
}

#define GPU_WORDS "low, medium, highm1, high or a number of MHz"

static int _parse_gpu_word(const char *word, sres_gpu_freq_t *spec,
			   sres_error_t *err)
{
	bool memory = sres_starts_with(word, "memory=");
	sres_freq_t *freq = memory ? &spec->memory : &spec->graphics;
	bool repeated = freq->level;

	if (sres_equal(word, "verbose")) {
		spec->verbose = true;
		return 0;
	}
	if (_parse_freq(memory ? (strchr(word, '=') + 1) : word, &mhz,
			memory ? "is not " GPU_WORDS :
				 "is not verbose, memory=CLOCK, " GPU_WORDS,
			freq, err))
		return -1;
	return repeated ? sres_value_refuse(err, word,
					    "sets a clock a second time") :
			  0;
}

extern int sres_gpu_freq_parse(const char *text, sres_gpu_freq_t *spec,
			       sres_error_t *err)
{
	sres_gpu_freq_t parsed = { 0 };
	char *copy = sres_strdup(text), *rest = copy;
	int rc = 0;

	while (rest && !rc)
		rc = _parse_gpu_word(strsep(&rest, ","), &parsed, err);
	free(copy);
	if (!rc)
		*spec = parsed;
	return rc;
}

extern char *sres_gpu_freq_complete(const char *text, const char *by_default)
{
	sres_gpu_freq_t given = { 0 }, preset = { 0 };
	char *completed = sres_strdup(text);

	sres_gpu_freq_parse(text, &given, NULL);
	if (by_default)
		sres_gpu_freq_parse(by_default, &preset, NULL);
	if (given.memory.level && !given.graphics.level &&
	    !preset.graphics.level)
		sres_append(&completed, ",high");
	if (given.graphics.level && !given.memory.level && !preset.memory.level)
		sres_append(&completed, ",memory=high");
	return completed;
}

static uint32_t _pick(sres_freq_t freq, const uint32_t *table, size_t count,
		      size_t middle)
{
	switch (freq.level) {
	case SRES_FREQ_LOW:
		return table[0];
	case SRES_FREQ_MEDIUM:
		return table[middle];
	case SRES_FREQ_HIGHM1:
		return table[(count > 1) ? (count - 2) : 0];
	case SRES_FREQ_NUMBER:
		for (size_t i = 0; i < count; i++)
			if (table[i] >= freq.number)
				return table[i];
		return table[count - 1];
	default:
		return table[count - 1];
	}
}

/* Of two middle entries, Slurm takes the lower for CPUs, higher for GPUs. */
extern uint32_t sres_cpu_freq_pick(sres_freq_t freq, const uint32_t *table,
				   size_t count)
{
	return _pick(freq, table, count, (count - 1) / 2);
}

extern uint32_t sres_gpu_freq_pick(sres_freq_t freq, const uint32_t *table,
				   size_t count)
{
	return _pick(freq, table, count, count / 2);
}
