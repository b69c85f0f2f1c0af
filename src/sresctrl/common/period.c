/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options --since and --until. */

#include "src/sresctrl/common/period.h"

#include <string.h>

#include "src/resctrl/policy/values.h"

#define DIGITS "0123456789"

#define NOT_A_TIME \
	"is not a time: write 2026-03-10, 2026-03-10T14:00, now-7days, or 12h for so long ago"
#define TWO_DATES "could be more than one date: write it like 2026-03-10"
#define TWO_MOMENTS \
	"comes twice, as the clocks go back: write it with its offset from UTC, like 2026-10-25T02:30+02:00"

/* libslurm exports it, but installs no header. Returns 0 for no time. */
extern time_t slurm_parse_time(const char *text, int past);

typedef struct {
	time_t when;
	enum {
		EXACT,
		LOCAL_TIME, /* by the clock on the wall */
		LOCAL_DAY, /* the start of a day, for which no time was given */
	} kind;
} moment_t;

/* Reads "now", @SECONDS, and 90s, 30m, 12h or 7d for so long ago. */
static bool _parse_exact(const char *text, time_t *when)
{
	static const char units[] = "smhd";
	static const time_t lengths[] = { 1, 60, 3600, 86400 };
	size_t digits = strspn(text, DIGITS);
	const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;
	uint64_t seconds;

	if (sres_equal(text, "now"))
		*when = time(NULL);
	else if ((*text == '@') && sres_parse_u64(text + 1, 10, &seconds) &&
		 (seconds <= INT64_MAX))
		*when = (time_t) seconds;
	else if (digits && (digits <= 9) && unit && !text[digits + 1])
		*when = time(NULL) -
			(strtol(text, NULL, 10) * lengths[unit - units]);
	else
		return false;
	return true;
}

/* Reads 2026-03-10, perhaps with a time, and that with an offset from UTC. */
static bool _parse_iso(const char *text, moment_t *moment)
{
	struct tm typed = { .tm_isdst = -1 }, made;
	const char *rest = strptime(text, "%Y-%m-%d", &typed);

	moment->kind = LOCAL_DAY;
	if (rest && *rest && strchr("T ", *rest)) {
		moment->kind = LOCAL_TIME;
		rest = strptime(rest + 1, "%H:%M", &typed);
		if (rest && (*rest == ':'))
			rest = strptime(rest, ":%S", &typed);
		if (rest && *rest) {
			moment->kind = EXACT;
			rest = strptime(rest, "%z", &typed);
		}
	}
	if (!rest || *rest)
		return false;
	made = typed;
	moment->when = (moment->kind == EXACT) ?
			       (timegm(&made) - typed.tm_gmtoff) :
			       mktime(&made);

	/* Both would take February 30 for a day in March. */
	return made.tm_mday == typed.tm_mday;
}

/* Slurm reads 01/02 and 01.02 as January 2, where many mean February 1. */
static const char *_parse_as_slurm(const char *text, moment_t *moment)
{
	const char *mark = strpbrk(text, "/."), *start = mark;
	long day = mark ? strtol(mark + 1, NULL, 10) : 0;
	struct tm made;

	while (mark && (start > text) && strchr(DIGITS, start[-1]))
		start--;
	if (day && (day <= 12) && (day != strtol(start, NULL, 10)))
		return TWO_DATES;
	if (!*text || ((moment->when = slurm_parse_time(text, true)) <= 0) ||
	    !localtime_r(&moment->when, &made) ||
	    (day && (made.tm_mday != day)))
		return NOT_A_TIME;
	if (strcasestr(text, "now") || !strncasecmp(text, "uts", 3))
		moment->kind = EXACT;
	else if (!text[strspn(text, DIGITS "/.")] ||
		 !strcasecmp(text, "today") || !strcasecmp(text, "tomorrow"))
		moment->kind = LOCAL_DAY;
	else
		moment->kind = LOCAL_TIME;
	return NULL;
}

/* Whether the clock on the wall shows the same at another moment too. */
static bool _comes_twice(time_t when)
{
	struct tm shown, other;

	localtime_r(&when, &shown);
	other = shown;
	other.tm_isdst = !shown.tm_isdst;
	return (mktime(&other) != when) && (other.tm_hour == shown.tm_hour) &&
	       (other.tm_min == shown.tm_min);
}

/* Returns what is wrong with the text, or NULL. */
static const char *_parse_moment(const char *text, moment_t *moment)
{
	size_t digits = strspn(text, DIGITS);
	const char *problem;

	if (_parse_exact(text, &moment->when))
		return NULL;
	if (digits >= 4)
		problem = ((digits == 4) && _parse_iso(text, moment)) ?
				  NULL :
				  NOT_A_TIME;
	else if (digits && (strspn(text, DIGITS ".") + 1 == strlen(text)))
		problem = NOT_A_TIME; /* such as 1.5h */
	else if (digits && (text[digits] == '-'))
		problem = TWO_DATES;
	else
		problem = _parse_as_slurm(text, moment);
	if (!problem && (moment->kind == LOCAL_TIME) &&
	    _comes_twice(moment->when))
		return TWO_MOMENTS;
	return problem;
}

static time_t _last_second_of_day(time_t start)
{
	struct tm day;

	localtime_r(&start, &day);
	day = (struct tm) { .tm_year = day.tm_year,
			    .tm_mon = day.tm_mon,
			    .tm_mday = day.tm_mday + 1,
			    .tm_isdst = -1 };
	return mktime(&day) - 1;
}

static int _read_time(const sres_args_t *args, const char *flag, time_t *when)
{
	const char *text = sres_flag(args, flag), *problem;
	moment_t moment = { 0 };
	sres_error_t err;

	if (!text)
		return SRES_EXIT_OK;
	if ((problem = _parse_moment(text, &moment))) {
		sres_value_refuse(&err, text, "%s", problem);
		return sres_usage_error(args, "--%s: %s", flag, err.text);
	}
	if ((moment.kind == LOCAL_DAY) && sres_equal(flag, "until"))
		moment.when = _last_second_of_day(moment.when);

	/* Callers take 0 for an option that is absent. */
	*when = SRES_MAX(moment.when, 1);
	return SRES_EXIT_OK;
}

extern int sres_flag_period(const sres_args_t *args, time_t *since,
			    time_t *until)
{
	if (_read_time(args, "since", since) ||
	    _read_time(args, "until", until))
		return SRES_EXIT_USAGE;
	if (*until && (*since > *until))
		return sres_usage_error(args,
					sres_flag(args, "until") ?
						"--since is after --until" :
						"--since is in the future");
	return SRES_EXIT_OK;
}
