/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Subcommands of sresctrl: their options, help and error messages. */

#include "src/sresctrl/command.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/config/option.h"
#include "src/resctrl/util/file.h"

/* getopt_long() returns this plus the index of a flag. */
#define FIRST_FLAG 256

#define FLAG_WIDTH 24 /* in the help */

static void _print_message(sres_notice_level_t level, const char *text)
{
	fflush(stdout);
	sres_print_line(stderr, "sresctrl: %s: %s", sres_notice_levels[level],
			text);
}

static void SRES_PRINTF(1, 0) _print_error(const char *fmt, va_list args)
{
	char *text = sres_vformat(fmt, args);

	_print_message(SRES_NOTICE_ERROR, text);
	free(text);
}

extern int sres_print_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	_print_error(fmt, args);
	va_end(args);
	return SRES_EXIT_FAILURE;
}

extern int sres_usage_error(const sres_args_t *args, const char *fmt, ...)
{
	va_list list;

	va_start(list, fmt);
	_print_error(fmt, list);
	va_end(list);
	fprintf(stderr, "Try \"sresctrl %s --help\".\n", args->command->name);
	return SRES_EXIT_USAGE;
}

extern void sres_print_notices(sres_notices_t *notices)
{
	sres_vec_for_each (notice, notices)
		if (notice->level != SRES_NOTICE_DEBUG)
			_print_message(notice->level, notice->text);
	sres_notices_free(notices);
}

static int _flag_count(const sres_command_t *command)
{
	int count = 0;

	while ((count < SRES_MAX_FLAGS) && command->flags[count].name)
		count++;
	return count;
}

extern const char *sres_flag(const sres_args_t *args, const char *name)
{
	for (int i = 0; i < _flag_count(args->command); i++)
		if (sres_equal(args->command->flags[i].name, name))
			return args->values[i];
	return NULL;
}

extern void sres_flag_set(sres_args_t *args, const char *name,
			  const char *value)
{
	for (int i = 0; i < _flag_count(args->command); i++)
		if (sres_equal(args->command->flags[i].name, name))
			args->values[i] = value;
}

extern int sres_flag_number(const sres_args_t *args, const char *name,
			    uint64_t min, uint64_t max, uint64_t *value)
{
	const char *text = sres_flag(args, name);
	sres_error_t err;

	if (!text || (sres_parse_u64(text, 10, value) && (*value >= min) &&
		      (*value <= max)))
		return SRES_EXIT_OK;
	sres_value_refuse(&err, text,
			  "is not a whole number from %" PRIu64 " to %" PRIu64,
			  min, max);
	return sres_usage_error(args, "--%s: %s", name, err.text);
}

extern int sres_flag_jobs(const sres_args_t *args, const char *name,
			  sres_job_ids_t *jobs)
{
	const char *text = sres_flag(args, name);

	if (!text || sres_job_ids_parse(text, jobs))
		return SRES_EXIT_OK;
	return sres_usage_error(
		args,
		"--%s takes jobs or steps like 1234, 1234_5 or 1234.0,1240",
		name);
}

static int _print_help(const sres_command_t *command)
{
	printf("Usage: sresctrl %s [OPTION...]%s%s\n", command->name,
	       command->operands ? " " : "",
	       command->operands ? command->operands : "");
	printf("Purpose: %s\nExample: sresctrl %s%s%s\n\nOptions:\n",
	       command->summary, command->name, command->example ? " " : "",
	       command->example ? command->example : "");
	for (int i = 0; i < _flag_count(command); i++) {
		const sres_flag_t *flag = &command->flags[i];
		char short_form[] = { '-', command->letters[i], ',', ' ',
				      '\0' };
		char *usage = sres_format("%s--%s%s%s",
					  short_form[1] ? short_form : "",
					  flag->name, flag->argument ? "=" : "",
					  flag->argument ? flag->argument : "");

		sres_print_item(usage, FLAG_WIDTH, flag->help);
		free(usage);
	}
	sres_print_item("-h, --help", FLAG_WIDTH, "print this");
	for (int i = 0; (i < SRES_MAX_TABLES) && command->tables[i]; i++)
		sres_table_help(command->tables[i]);
	return SRES_EXIT_OK;
}

static int _check_and_run(sres_args_t *args)
{
	const sres_command_t *command = args->command;
	const char *root = sres_flag(args, "root");

	if (args->operand_count < command->min_operands)
		return sres_usage_error(args, "%s needs %s", command->name,
					command->operands);
	if (args->operand_count > command->max_operands)
		return sres_usage_error(args, "'%s' is one argument too many",
					args->operands[command->max_operands]);
	if (root && (!*root || !sres_file_exists("%s/.", root)))
		return sres_print_error("--root: '%s' is not a directory",
					root);
	sres_prefix_set(root ? root : "");
	args->json = sres_flag(args, "json");
	return command->run(args);
}

/* How many words a flag takes with its value; 0 if the word is no flag. */
static int _flag_words(const sres_command_t *command, const char *word)
{
	if (sres_equal(word, "--help") || sres_equal(word, "-h"))
		return 1;
	if (!sres_starts_with(word, "--"))
		return 0;
	for (int i = 0; i < _flag_count(command); i++) {
		const sres_flag_t *flag = &command->flags[i];

		if (sres_equal(word + 2, flag->name))
			return flag->argument ? 2 : 1;
		if (sres_starts_with(word + 2, flag->name) &&
		    (word[2 + strlen(flag->name)] == '='))
			return 1;
	}
	return 0;
}

/* Moves words out of argv into args->passed. Returns how many are left. */
static int _take_passed(sres_args_t *args, int argc, char **argv)
{
	int kept = 1, ours = 0;

	for (int i = 1; i < argc; i++) {
		if (!ours)
			ours = sres_equal(argv[i], "--") ?
				       argc :
				       _flag_words(args->command, argv[i]);
		if (ours) {
			argv[kept++] = argv[i];
			ours--;
		} else {
			sres_names_add(&args->passed, argv[i]);
		}
	}
	return kept;
}

static int _parse(sres_args_t *args, int argc, char **argv)
{
	const sres_command_t *command = args->command;
	struct option options[SRES_MAX_FLAGS + 2] = { { "help", 0, NULL,
							'h' } };
	char letters[(2 * SRES_MAX_FLAGS) + sizeof(":h")] = ":h";
	int found;

	for (int i = 0; i < _flag_count(command); i++) {
		const sres_flag_t *flag = &command->flags[i];
		size_t used = strlen(letters);

		options[i + 1] = (struct option) {
			.name = flag->name,
			.has_arg = flag->argument ? required_argument :
						    no_argument,
			.val = FIRST_FLAG + i,
		};
		if ((letters[used] = command->letters[i]) && flag->argument)
			letters[used + 1] = ':';
	}
	while ((found = getopt_long(argc, argv, letters, options, NULL)) !=
	       -1) {
		if (found == 'h')
			return _print_help(command);
		if (found == ':')
			return sres_usage_error(args, "%s needs a value",
						argv[optind - 1]);
		if ((found == '?') && (optopt > 0) && (optopt < FIRST_FLAG))
			return sres_usage_error(args, "%s has no option -%c",
						command->name, optopt);
		if (found == '?')
			return sres_usage_error(args, "%s has no option %s",
						command->name,
						argv[optind - 1]);
		if (found < FIRST_FLAG)
			found = FIRST_FLAG + (strchr(command->letters, found) -
					      command->letters);
		args->values[found - FIRST_FLAG] = optarg ? optarg : "";
	}
	args->operand_count = argc - optind;
	args->operands = argv + optind;
	return _check_and_run(args);
}

static int _parse_and_run(const sres_command_t *command, int argc, char **argv)
{
	sres_args_t args = { .command = command };
	int status;

	if (command->passes_options)
		argc = _take_passed(&args, argc, argv);
	status = _parse(&args, argc, argv);
	sres_names_free(&args.passed);
	return status;
}

extern int sres_command_run(const sres_command_t *command, int argc,
			    char **argv)
{
	const sres_command_t *const *subcommands = command->subcommands;
	const char *word = (argc > 1) ? argv[1] : NULL;
	bool help = sres_equal(word, "--help") || sres_equal(word, "-h");
	size_t prefix_length = strlen(command->name) + 1;
	FILE *out = help ? stdout : stderr;

	if (!subcommands)
		return _parse_and_run(command, argc, argv);
	for (size_t i = 0; subcommands[i]; i++)
		if (sres_equal(subcommands[i]->name + prefix_length, word))
			return _parse_and_run(subcommands[i], argc - 1,
					      argv + 1);
	if (word && !help)
		sres_print_error("%s has no command '%s'", command->name, word);
	fprintf(out,
		"Usage: sresctrl %s COMMAND [OPTION...]\nPurpose: %s\nExample: sresctrl %s %s\n\nCommands:\n",
		command->name, command->summary, command->name,
		command->example);
	for (size_t i = 0; subcommands[i]; i++)
		fprintf(out, "  %-10s %s\n",
			subcommands[i]->name + prefix_length,
			subcommands[i]->summary);
	return help ? SRES_EXIT_OK : SRES_EXIT_USAGE;
}

/* The options --since and --until. */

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
