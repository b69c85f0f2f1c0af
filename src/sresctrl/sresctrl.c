/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl: shows, checks and controls what task/resctrl does on a node. */

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/policy/values.h"
#include "src/sresctrl/commands.h"

/* In the order of the help. */
static const sres_command_t *const commands[] = {
	&sres_info_command,
	&sres_check_command,
	&sres_plan_command,
	&sres_status_command,
	&sres_health_command,
	&sres_report_command,
	&sres_history_command,
	&sres_metrics_command,
	&sres_disable_command,
	&sres_enable_command,
	&sres_reset_command,
	&sres_bench_command,
	NULL,
};

static void _print_usage(FILE *out)
{
	fputs("Usage: sresctrl COMMAND [OPTION...]\n"
	      "Cache and memory bandwidth of Slurm jobs, through the kernel's resctrl.\n"
	      "\nCommands:\n",
	      out);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name,
			commands[i]->summary);
	fputs("\nSee \"sresctrl COMMAND --help\", sresctrl(1) and resctrl.yaml(5).\n",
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
	if (sres_equal(argv[0], "--help") || sres_equal(argv[0], "-h") ||
	    sres_equal(argv[0], "help")) {
		_print_usage(stdout);
		return SRES_EXIT_OK;
	}
	if (sres_equal(argv[0], "--version") || sres_equal(argv[0], "-V")) {
		printf("sresctrl %s\n", SRES_VERSION);
		return SRES_EXIT_OK;
	}
	for (size_t i = 0; commands[i]; i++)
		if (sres_equal(commands[i]->name, argv[0]))
			return sres_command_run(commands[i], argc, argv);

	for (size_t i = 0; commands[i]; i++)
		sres_names_add(&known, commands[i]->name);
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
