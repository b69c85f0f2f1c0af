/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a subcommand of sresctrl is, and what it is given. */

#ifndef SRES_SRESCTRL_COMMON_COMMAND_H
#define SRES_SRESCTRL_COMMON_COMMAND_H

#include "src/resctrl/model/notice.h"
#include "src/sresctrl/common/table.h"

enum {
	SRES_EXIT_OK,
	SRES_EXIT_FAILURE, /* an invalid file too */
	SRES_EXIT_USAGE,
};

#define SRES_MAX_FLAGS 24

/* A long option. A list of them ends with an empty one. */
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
	const char *root; /* "" for this machine */
	int count; /* of the operands */
	char **operands;
	const char *values[SRES_MAX_FLAGS]; /* read them with sres_flag() */
} sres_args_t;

struct sres_command {
	const char *name;
	const char *summary; /* for the list of commands: "show what ..." */
	const char *operands; /* "[FILE]", or NULL */
	int min_operands;
	int max_operands;
	const sres_flag_t *flags; /* or NULL; --help is added */
	const char *letters; /* short forms of the first flags, or NULL */
	const sres_table_t *const *tables; /* for --help; ends with NULL */
	int (*run)(const sres_args_t *args); /* gives SRES_EXIT_* */

	/* In the place of run: those named "<name> WORD". Ends with NULL. */
	const sres_command_t *const *subcommands;
};

/* The last value given, "" for a flag that takes none, or NULL if absent. */
extern const char *sres_flag(const sres_args_t *args, const char *name);

/* It leaves *value alone if the flag is absent, and gives SRES_EXIT_*. */
extern int sres_flag_number(const sres_args_t *args, const char *name,
			    uint64_t least, uint64_t most, uint64_t *value);

/* argv[0] is the command's name. Gives the exit status. */
extern int sres_command_run(const sres_command_t *command, int argc,
			    char **argv);

/* These print a line on stderr, and give SRES_EXIT_FAILURE or _USAGE. */
extern int sres_print_error(const char *fmt, ...) SRES_PRINTF(1, 2);
extern int sres_usage_error(const sres_args_t *args, const char *fmt, ...)
	SRES_PRINTF(2, 3);

/* On stderr, a line each. */
extern void sres_print_notices(const sres_notices_t *notices);

/* An array of {level, text}. */
extern void sres_put_notices(json_object *parent, const char *key,
			     const sres_notices_t *notices);

#endif
