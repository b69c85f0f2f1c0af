/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Values as people write them, in resctrl.yaml and in --resctrl alike. */

#include "src/resctrl/config/option.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

#define MAX_AMOUNT (UINT64_C(1) << 50)
#define MAX_COUNT 65535
#define MAX_SECONDS 86400

/* Slurm's host list parser exits if one name expands to more hosts. */
#define MAX_HOSTS_IN_NAME 65536
#define MAX_HOSTS (UINT64_C(1) << 20)

/* Numbers are parsed into millionths, to avoid floating point. */
#define MILLION UINT64_C(1000000)

typedef struct {
	const char *spellings; /* each between spaces; case is ignored */
	sres_unit_t unit;
	uint64_t scale;
} suffix_t;

/* Sizes are powers of two in any spelling. Rates are so only with an "i". */
static const suffix_t suffixes[] = {
	{ " % ", SRES_UNIT_PERCENT, SRES_PERCENT_WHOLE / 100 },
	{ " way ways ", SRES_UNIT_WAYS, 1 },
	{ " B ", SRES_UNIT_BYTES, 1 },
	{ " K KB KiB ", SRES_UNIT_BYTES, UINT64_C(1) << 10 },
	{ " M MB MiB ", SRES_UNIT_BYTES, UINT64_C(1) << 20 },
	{ " G GB GiB ", SRES_UNIT_BYTES, UINT64_C(1) << 30 },
	{ " B/s ", SRES_UNIT_BYTES_PER_SECOND, 1 },
	{ " kB/s kBps ", SRES_UNIT_BYTES_PER_SECOND, UINT64_C(1000) },
	{ " MB/s MBps ", SRES_UNIT_BYTES_PER_SECOND, UINT64_C(1000000) },
	{ " GB/s GBps ", SRES_UNIT_BYTES_PER_SECOND, UINT64_C(1000000000) },
	{ " TB/s TBps ", SRES_UNIT_BYTES_PER_SECOND, UINT64_C(1000000000000) },
	{ " MiB/s MiBps ", SRES_UNIT_BYTES_PER_SECOND, UINT64_C(1) << 20 },
	{ " GiB/s GiBps ", SRES_UNIT_BYTES_PER_SECOND, UINT64_C(1) << 30 },
};

extern int sres_value_refuse(sres_error_t *err, const char *text,
			     const char *fmt, ...)
{
	char *safe = sres_printable(text, 72), *rest;
	va_list args;

	va_start(args, fmt);
	rest = sres_vformat(fmt, args);
	va_end(args);
	sres_fail(err, EINVAL, "'%s'%s %s", safe,
		  strstr(safe, SRES_NO_BREAK_SPACE) ?
			  ", which has a no-break space," :
			  "",
		  rest);
	free(rest);
	free(safe);
	return -1;
}

static bool _is_one_of(const char *text, const char *spellings)
{
	char *word = sres_format(" %s ", text);
	bool found = *text && !strchr(text, ' ') && strcasestr(spellings, word);

	free(word);
	return found;
}

/* Returns the text after the number and any spaces, or NULL for no number. */
static const char *_parse_number(const char *text, uint64_t *millionths)
{
	const char *next = text + (*text == '+');
	uint64_t sum = 0;
	bool any = false;

	for (; *next && strchr(DIGITS, *next); next++, any = true)
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, (*next - '0') * MILLION, &sum))
			sum = UINT64_MAX;
	if (*next == '.') {
		uint64_t place = MILLION;

		for (next++; *next && strchr(DIGITS, *next);
		     next++, any = true) {
			place /= 10;
			if (__builtin_add_overflow(sum, (*next - '0') * place,
						   &sum))
				sum = UINT64_MAX;
		}
	}
	*millionths = sum;
	if (sres_starts_with(next, SRES_NO_BREAK_SPACE))
		next += strlen(SRES_NO_BREAK_SPACE);
	return any ? (next + strspn(next, " \t")) : NULL;
}

/* People write Gb and gbps for bits, but lower-case gb usually means bytes. */
static bool _means_bits(const char *suffix)
{
	if (!*suffix || !strchr("kKmMgGtT", suffix[0]))
		return false;
	return strcasestr(suffix, "bit") || strstr(suffix, "bps") ||
	       (strchr("KMGT", suffix[0]) && strchr(suffix, 'b'));
}

/* This and the next function return what is wrong, or NULL on success. */
static const char *_apply_suffix(uint64_t millionths, const suffix_t *suffix,
				 uint64_t *value)
{
	uint64_t fraction = (millionths % MILLION) * suffix->scale;

	if ((millionths == UINT64_MAX) ||
	    (millionths / MILLION >= MAX_AMOUNT / suffix->scale - 1))
		return "is too large";
	*value =
		((millionths / MILLION) * suffix->scale) + (fraction / MILLION);
	if ((suffix->unit == SRES_UNIT_WAYS) && fraction)
		return "is not a whole number of ways";
	if (suffix->unit != SRES_UNIT_PERCENT)
		return NULL;
	if (fraction % MILLION)
		return "has more than two decimals";
	return (*value > SRES_PERCENT_WHOLE) ? "is more than 100%" : NULL;
}

static const char *_parse_amount(const char *text, unsigned int forms,
				 sres_amount_t *amount)
{
	static const char *const wrong_unit[] = {
		[SRES_UNIT_PERCENT] = "is a percentage",
		[SRES_UNIT_BYTES] = "is a size",
		[SRES_UNIT_WAYS] = "is a number of cache ways",
		[SRES_UNIT_BYTES_PER_SECOND] = "is a rate",
	};
	const char *zero_problem = (forms & SRES_FORM_ZERO) ? NULL : "is zero";
	const char *rest, *problem;
	uint64_t millionths;

	if ((forms & SRES_FORM_FAIR) && !strcasecmp(text, "fair")) {
		amount->unit = SRES_UNIT_FAIR;
		return NULL;
	}
	if ((forms & SRES_FORM_ZERO) && !strcasecmp(text, "none"))
		return NULL;
	if (!(rest = _parse_number(text, &millionths)))
		return (*text == '-') ? "is negative" : "is not an amount";
	if (!*rest)
		return millionths ? "has no unit" : zero_problem;
	if (*rest == ',')
		return "has a comma; decimals take a point, thousands nothing";
	if (_means_bits(rest))
		return "could mean bits; bytes are a capital B";

	for (size_t i = 0; i < SRES_COUNT(suffixes); i++) {
		if (!_is_one_of(rest, suffixes[i].spellings))
			continue;
		if (!(forms & (1U << suffixes[i].unit)))
			return wrong_unit[suffixes[i].unit];
		if ((problem = _apply_suffix(millionths, &suffixes[i],
					     &amount->value)))
			return problem;
		if (!amount->value)
			return zero_problem;
		amount->unit = suffixes[i].unit;
		return NULL;
	}
	return "has an unknown unit";
}

static char *_format_examples(unsigned int forms)
{
	static const char *const examples[] = {
		[SRES_UNIT_NONE] = "0",
		[SRES_UNIT_FAIR] = "fair",
		[SRES_UNIT_PERCENT] = "25%",
		[SRES_UNIT_BYTES] = "12MiB",
		[SRES_UNIT_WAYS] = "4ways",
		[SRES_UNIT_BYTES_PER_SECOND] = "8GB/s",
	};
	char *text = NULL;

	for (size_t i = 0; i < SRES_COUNT(examples); i++) {
		const char *before = (forms >> (i + 1)) ? ", " : " or ";

		if (forms & (1U << i))
			sres_append(&text, "%s%s", text ? before : "",
				    examples[i]);
	}
	return text;
}

extern int sres_value_amount(const char *text, unsigned int forms,
			     sres_amount_t *amount, sres_error_t *err)
{
	sres_amount_t read = { 0 };
	const char *problem = _parse_amount(text, forms, &read);
	char *examples;

	if (!problem) {
		*amount = read;
		return 0;
	}
	examples = _format_examples(forms);
	sres_value_refuse(err, text, "%s; write it like %s", problem, examples);
	free(examples);
	return -1;
}

extern int sres_value_need(const char *text, sres_amount_t *need,
			   sres_error_t *err)
{
	if (sres_value_amount(text, SRES_FORMS_BANDWIDTH | SRES_FORM_ZERO, need,
			      err))
		return -1;
	if (!need->unit)
		*need = (sres_amount_t) { SRES_UNIT_PERCENT, 0 };
	return 0;
}

extern int sres_value_bool(const char *text, bool *value, sres_error_t *err)
{
	*value = _is_one_of(text, " true yes y on 1 ");
	if (*value || _is_one_of(text, " false no n off 0 "))
		return 0;
	return sres_value_refuse(err, text, "is neither true nor false");
}

extern int sres_value_count(const char *text, unsigned int *count,
			    sres_error_t *err)
{
	uint64_t millionths;
	const char *rest = _parse_number(text, &millionths);

	if (!rest || *rest || (millionths % MILLION) ||
	    (millionths / MILLION > MAX_COUNT))
		return sres_value_refuse(err, text,
					 "is not a whole number from 0 to %d",
					 MAX_COUNT);
	*count = millionths / MILLION;
	return 0;
}

extern int sres_value_seconds(const char *text, unsigned int *seconds,
			      sres_error_t *err)
{
	uint64_t time;
	const char *rest = _parse_number(text, &time);

	if (rest && _is_one_of(rest, " m min minute minutes "))
		time = SRES_MIN(time, MAX_SECONDS * MILLION) * 60;
	else if (!rest || !_is_one_of(rest, " s sec second seconds "))
		return sres_value_refuse(
			err, text, "%s; write it like 30s or 5m",
			(rest && !*rest) ? "has no unit" : "is not a time");
	if (!time || (time % MILLION) || (time / MILLION > MAX_SECONDS))
		return sres_value_refuse(
			err, text, "is not whole seconds, from 1s to a day");
	*seconds = time / MILLION;
	return 0;
}

extern int sres_value_class_name(const char *text, sres_error_t *err)
{
	size_t length = strspn(text, LETTERS DIGITS "_-");

	if (length && !text[length] && (length <= SRES_CLASS_NAME_MAX))
		return 0;
	return sres_value_refuse(
		err, text,
		"is not a class name, which has 1 to %d letters, digits, _ and -",
		SRES_CLASS_NAME_MAX);
}

static bool _parse_host_number(const char **next, uint64_t *number)
{
	size_t length = strspn(*next, DIGITS);

	*number = strtoull(*next, NULL, 10);
	*next += length;
	return length && (length <= 9);
}

/* Returns 5 for "[1-4,7]", or 0 if it is malformed. Moves *next to the "]". */
static uint64_t _count_host_ranges(const char **next)
{
	uint64_t count = 0, first, last;

	do {
		(*next)++;
		if (!_parse_host_number(next, &first))
			return 0;
		last = first;
		if (**next == '-') {
			(*next)++;
			if (!_parse_host_number(next, &last) || (last < first))
				return 0;
		}
		count += last - first + 1;
	} while (**next == ',');
	return (**next == ']') ? count : 0;
}

extern int sres_value_hosts(const char *text, sres_error_t *err)
{
	uint64_t total = 0, hosts_in_name = 1;

	for (const char *next = text;; next++) {
		if (!*next || strchr(", ", *next)) {
			total += hosts_in_name;
			hosts_in_name = 1;
		} else if (*next == '[') {
			uint64_t count = _count_host_ranges(&next);

			hosts_in_name *= SRES_MIN(count, MAX_HOSTS);
		} else if (!strchr(LETTERS DIGITS "._-", *next)) {
			hosts_in_name = 0;
		}
		if (!hosts_in_name)
			return sres_value_refuse(
				err, text,
				"is not a host list like \"spr[01-64],login1\"");
		if ((hosts_in_name > MAX_HOSTS_IN_NAME) || (total > MAX_HOSTS))
			return sres_value_refuse(err, text,
						 "names too many hosts");
		if (!*next)
			return 0;
	}
}

/* Returns the Levenshtein distance between two words, ignoring case. */
static size_t _edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), result;
	size_t *row = sres_alloc(length + 1, sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t swap = diagonal + !!strncasecmp(a, b + j - 1, 1);
			size_t gap = SRES_MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = SRES_MIN(swap, gap);
		}
	}
	result = row[length];
	free(row);
	return result;
}

extern int sres_value_unknown(sres_error_t *err, const char *text,
			      const char *what, const sres_names_t *known)
{
	char *start = sres_strndup(text, SRES_CLASS_NAME_MAX);
	size_t best = (strlen(start) / 2) + 1;
	char *all = sres_names_join(known, ", ");
	const char *nearest = NULL;

	sres_vec_for_each (name, known) {
		size_t distance = _edit_distance(start, *name);

		if (distance < best) {
			best = distance;
			nearest = *name;
		}
	}
	if (nearest)
		sres_value_refuse(err, text,
				  "is not a known %s; did you mean %s?", what,
				  nearest);
	else
		sres_value_refuse(err, text, "is not a known %s%s%s", what,
				  known->count ? "; choose from " : "", all);
	free(all);
	free(start);
	return -1;
}
