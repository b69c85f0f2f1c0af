/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl: shows, checks and controls what task/resctrl does on a node. */

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/config/option.h"
#include "src/sresctrl/command.h"

/* In the order of the help. A heading applies until the next. */
static const struct {
	const sres_command_t *command;
	const char *heading;
} commands[] = {
	{ &sres_job_command, "for users" },
	{ &sres_report_command, NULL },
	{ &sres_sweep_command, NULL },
	{ &sres_plan_command, NULL },
	{ &sres_rank_command, "for administrators, to see who uses what" },
	{ &sres_status_command, NULL },
	{ &sres_history_command, NULL },
	{ &sres_metrics_command, NULL },
	{ &sres_learn_command, NULL },
	{ &sres_setup_command, "for administrators, to set up a cluster" },
	{ &sres_info_command, NULL },
	{ &sres_check_command, NULL },
	{ &sres_health_command, NULL },
	{ &sres_selftest_command, NULL },
	{ &sres_bench_command, NULL },
	{ &sres_disable_command, "for administrators, in an emergency" },
	{ &sres_enable_command, NULL },
	{ &sres_reset_command, NULL },
};

static void _print_usage(FILE *out)
{
	fputs("Usage: sresctrl COMMAND [OPTION...]\n"
	      "Cache and memory bandwidth of Slurm jobs, through the kernel's resctrl.\n"
	      "Example: sresctrl job 4711\n",
	      out);
	for (size_t i = 0; i < SRES_COUNT(commands); i++) {
		if (commands[i].heading)
			fprintf(out, "\nCommands %s:\n", commands[i].heading);
		fprintf(out, "  %-9s %s\n", commands[i].command->name,
			commands[i].command->summary);
	}
	fputs("\nSee \"sresctrl help COMMAND\", sresctrl(1) and resctrl.yaml(5).\n",
	      out);
}

static int _dispatch(int argc, char **argv)
{
	sres_names_t known = { 0 };
	sres_error_t err;

	if (argc < 1) {
		_print_usage(stderr);
		return SRES_EXIT_USAGE;
	}
	if (sres_equal(argv[0], "help") && (argc > 1) && (*argv[1] != '-')) {
		/* "help bench pipe" is "bench pipe --help". */
		memmove((void *) argv, (void *) (argv + 1),
			(argc - 1) * sizeof(*argv));
		argv[argc - 1] = "--help";
	}
	if (sres_equal(argv[0], "--help") || sres_equal(argv[0], "-h") ||
	    sres_equal(argv[0], "help")) {
		_print_usage(stdout);
		return SRES_EXIT_OK;
	}
	if (sres_equal(argv[0], "--version") || sres_equal(argv[0], "-V")) {
		printf("sresctrl %s\n", SRES_VERSION);
		return SRES_EXIT_OK;
	}
	for (size_t i = 0; i < SRES_COUNT(commands); i++)
		if (sres_equal(commands[i].command->name, argv[0]))
			return sres_command_run(commands[i].command, argc,
						argv);

	for (size_t i = 0; i < SRES_COUNT(commands); i++)
		sres_names_add(&known, commands[i].command->name);
	sres_value_unknown(&err, argv[0], "command", &known);
	sres_names_free(&known);
	sres_print_error("%s", err.text);
	return SRES_EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status;

	/* Tables need character widths. Numbers stay in the C locale. */
	setlocale(LC_CTYPE, "");
	status = _dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		return sres_print_error("cannot write the output: %s",
					strerror(errno));
	return status;
}
