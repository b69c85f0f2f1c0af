/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Subcommands of sresctrl: their options, help and error messages. */

#ifndef SRES_SRESCTRL_COMMAND_H
#define SRES_SRESCTRL_COMMAND_H

#include <time.h>

#include "src/resctrl/usage/log.h"
#include "src/resctrl/util/error.h"
#include "src/sresctrl/output.h"

enum {
	SRES_EXIT_OK,
	SRES_EXIT_FAILURE, /* also for an invalid resctrl.yaml */
	SRES_EXIT_USAGE,
};

#define SRES_MAX_FLAGS 24
#define SRES_MAX_TABLES 8

/* A long option. */
typedef struct {
	const char *name; /* without the dashes */
	const char *argument; /* "DIR"; NULL if it takes none */
	const char *help;
} sres_flag_t;

#define SRES_FLAG_JSON { "json", NULL, "print JSON" }
#define SRES_FLAG_ROOT \
	{ "root", "DIR", "read a copy of another node's /sys, /proc and /etc" }

typedef struct sres_command sres_command_t;

typedef struct {
	const sres_command_t *command;
	bool json;
	int operand_count;
	char **operands;
	sres_names_t passed; /* see passes_options */
	const char *values[SRES_MAX_FLAGS]; /* read them with sres_flag() */
} sres_args_t;

struct sres_command {
	const char *name;
	const char *summary; /* for the list of commands: "show what ..." */
	const char *example; /* what follows the name; NULL for nothing */
	const char *operands; /* "[FILE]", or NULL */
	int min_operands;
	int max_operands;
	/* Operands follow "--". Before it, what is no flag is passed on. */
	bool passes_options;
	sres_flag_t flags[SRES_MAX_FLAGS]; /* --help is added */
	char letters[SRES_MAX_FLAGS]; /* short forms of the first flags */
	const sres_table_t *tables[SRES_MAX_TABLES]; /* that --help explains */
	int (*run)(const sres_args_t *args); /* returns SRES_EXIT_* */

	/* Instead of run: commands named "<name> WORD". NULL ends the list. */
	const sres_command_t *const *subcommands;
};

/* The last value given, "" for a flag that takes none, or NULL if absent. */
extern const char *sres_flag(const sres_args_t *args, const char *name);
extern void sres_flag_set(sres_args_t *args, const char *name,
			  const char *value);

/* Returns SRES_EXIT_*. If the flag is absent, *value is unchanged. */
extern int sres_flag_number(const sres_args_t *args, const char *name,
			    uint64_t min, uint64_t max, uint64_t *value);

/* The same for a list of jobs. Free it after a failure too. */
extern int sres_flag_jobs(const sres_args_t *args, const char *name,
			  sres_job_ids_t *jobs);

/* argv[0] is the command's name. Returns the exit status. */
extern int sres_command_run(const sres_command_t *command, int argc,
			    char **argv);

/* These print a line on stderr, and return SRES_EXIT_FAILURE or _USAGE. */
extern int sres_print_error(const char *fmt, ...) SRES_PRINTF(1, 2);
extern int sres_usage_error(const sres_args_t *args, const char *fmt, ...)
	SRES_PRINTF(2, 3);

/* Prints all but the debug notices on stderr, and empties the list. */
extern void sres_print_notices(sres_notices_t *notices);

/* The options --since and --until. */

/* Returns SRES_EXIT_*. A time whose option is absent stays as it is. */
extern int sres_flag_period(const sres_args_t *args, time_t *since,
			    time_t *until);

/* In setup.c: whether this cluster charges jobs for their need_bandwidth. */
extern bool sres_site_schedules_bandwidth(void);

/* The subcommands of sresctrl. Each is defined in the file of its name. */

extern const sres_command_t sres_bench_command;
extern const sres_command_t sres_check_command;
extern const sres_command_t sres_health_command;
extern const sres_command_t sres_info_command;
extern const sres_command_t sres_job_command;
extern const sres_command_t sres_learn_command;
extern const sres_command_t sres_plan_command;
extern const sres_command_t sres_rank_command;
extern const sres_command_t sres_sweep_command;
extern const sres_command_t sres_selftest_command;
extern const sres_command_t sres_setup_command;
extern const sres_command_t sres_status_command;
extern const sres_command_t sres_report_command;
extern const sres_command_t sres_history_command;
extern const sres_command_t sres_metrics_command;

/* These three are in emergency.c. */
extern const sres_command_t sres_disable_command;
extern const sres_command_t sres_enable_command;
extern const sres_command_t sres_reset_command;

#endif
