/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of --resctrl, and how it reaches a node. */

#include "src/resctrl/config/option.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef enum {
	WORD_CLASS,
	WORD_PRIVATE_CACHE,
	WORD_MAX_CACHE,
	WORD_MAX_BANDWIDTH,
	WORD_NEED_BANDWIDTH,
	WORD_REPORT,
	WORD_STRICT,
	WORD_HELP,
	WORD_COUNT,
} word_t;

static const char *const words[] = {
	[WORD_CLASS] = "class",
	[WORD_PRIVATE_CACHE] = "private_cache",
	[WORD_MAX_CACHE] = "max_cache",
	[WORD_MAX_BANDWIDTH] = "max_bandwidth",
	[WORD_REPORT] = "report",
	[WORD_STRICT] = "strict",
	[WORD_HELP] = "help",
	[WORD_NEED_BANDWIDTH] = "need_bandwidth",
};

extern const char *sres_option_help(void)
{
	return "--resctrl=WORD[,WORD...] divides and measures the last-level cache and the\n"
	       "memory bandwidth. Limits apply per cache domain that the cores lie in.\n"
	       "\n"
	       "  private_cache=SIZE   cache that nobody else fills; you fill only this\n"
	       "  max_cache=SIZE       a ceiling within the shared cache\n"
	       "  max_bandwidth=RATE   a ceiling on memory bandwidth\n"
	       "  need_bandwidth=RATE  what the job draws on a node, for the scheduler\n"
	       "  class=NAME           a class of the site's, in place of the usual one\n"
	       "  report[=json|no]     print what each step used when it ends\n"
	       "  strict               do not run with less than was asked for\n"
	       "  help                 print this\n"
	       "\n"
	       "SIZE is fair (in proportion to your cores), 25%, 12MiB or 4ways.\n"
	       "RATE is 30% or 8GB/s.\n"
	       "\n"
	       "Given to sbatch, salloc or an srun outside a job, the limits cover the job.\n"
	       "Given to srun in a job they cover that step, and the job supplies the rest.\n"
	       "Neither can loosen the job's class. \"sresctrl plan\" shows what a job would get.\n";
}

static int _parse_report(const char *value, sres_report_t *report,
			 sres_error_t *err)
{
	if (!value || !strcasecmp(value, "text"))
		*report = SRES_REPORT_TEXT;
	else if (!strcasecmp(value, "json"))
		*report = SRES_REPORT_JSON;
	else if (!strcasecmp(value, "no"))
		*report = SRES_REPORT_OFF;
	else
		return sres_value_refuse(
			err, value,
			"is no format; write report, report=json or report=no");
	return 0;
}

/* value is NULL where the word has no "=". */
static int _parse_value(word_t word, const char *value, sres_option_t *option,
			sres_error_t *err)
{
	sres_limits_t *limits = &option->limits;
	const char *text = value ? value : "";

	switch (word) {
	case WORD_CLASS:
		if (sres_value_class_name(text, err))
			return -1;
		snprintf(option->class, sizeof(option->class), "%s", text);
		return 0;
	case WORD_PRIVATE_CACHE:
		return sres_value_amount(text, SRES_FORMS_CACHE,
					 &limits->private_cache, err);
	case WORD_MAX_CACHE:
		return sres_value_amount(text, SRES_FORMS_CACHE,
					 &limits->max_cache, err);
	case WORD_MAX_BANDWIDTH:
		return sres_value_amount(text, SRES_FORMS_BANDWIDTH,
					 &limits->max_bandwidth, err);
	case WORD_NEED_BANDWIDTH:
		return sres_value_need(text, &option->need_bandwidth, err);
	case WORD_REPORT:
		return _parse_report(value, &option->report, err);
	default:
		break;
	}
	if (value)
		return sres_fail(err, EINVAL, "takes no value; write only %s",
				 words[word]);
	option->strict |= (word == WORD_STRICT);
	option->help |= (word == WORD_HELP);
	return 0;
}

static int _parse_item(char *item, unsigned int *seen, sres_option_t *option,
		       sres_error_t *err)
{
	char *value = item, *name = sres_trim(strsep(&value, "="));
	const sres_names_t known = { (char **) words, WORD_COUNT };
	word_t word = 0;

	if (!*name && !value)
		return 0;
	/* Slurm's own options have hyphens, so people type them here too. */
	for (char *hyphen = name;
	     *hyphen && (hyphen = strchr(hyphen + 1, '-'));)
		*hyphen = '_';
	while ((word < WORD_COUNT) && (strcasecmp(name, words[word]) != 0))
		word++;
	if (word == WORD_COUNT)
		return sres_value_unknown(err, name, "word", &known);
	if (*seen & (1U << word))
		return sres_fail(err, EINVAL, "%s is given twice", words[word]);
	*seen |= 1U << word;
	if (_parse_value(word, value ? sres_trim(value) : NULL, option, err))
		return sres_fail_within(err, "%s", words[word]);
	return 0;
}

/*
 * Splits at the next comma that no digit follows. No word begins with a digit,
 * so the comma in "12,5%" stays in its value and gets a helpful error.
 */
static char *_next_item(char **rest)
{
	char *item = *rest, *comma = strchr(item, ',');

	while (comma && (comma[1] >= '0') && (comma[1] <= '9'))
		comma = strchr(comma + 1, ',');
	*rest = comma ? (comma + 1) : NULL;
	if (comma)
		*comma = '\0';
	return item;
}

extern int sres_option_parse(const char *text, sres_option_t *option,
			     sres_error_t *err)
{
	unsigned int seen = 0;
	char *copy, *rest;
	int rc = 0;

	*option = (sres_option_t) { 0 };
	if (text && (strlen(text) > SRES_OPTION_MAX_BYTES))
		return sres_fail(err, E2BIG,
				 "the value is longer than %d bytes",
				 SRES_OPTION_MAX_BYTES);
	rest = copy = sres_strdup(text);
	while (rest && !rc)
		rc = _parse_item(_next_item(&rest), &seen, option, err);
	free(copy);
	if (rc)
		*option = (sres_option_t) { 0 };
	return rc;
}

extern sres_report_t sres_option_report(const sres_option_t *job,
					const sres_option_t *step)
{
	sres_report_t report = step->report ? step->report : job->report;

	return (report == SRES_REPORT_OFF) ? SRES_REPORT_NONE : report;
}
