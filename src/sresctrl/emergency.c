/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl disable, enable and reset. */

#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/runtime/emergency.h"
#include "src/sresctrl/commands.h"

static int _needs_root(const sres_args_t *args)
{
	return sres_print_error("only root can run %s", args->command->name);
}

static int _print_result(int rc, sres_notices_t *log, const char *success,
			 const char *failure)
{
	sres_print_notices(log);
	sres_notices_free(log);
	if (rc)
		return sres_print_error("%s", failure);
	puts(success);
	return SRES_EXIT_OK;
}

static int _disable(const sres_args_t *args)
{
	sres_notices_t log = { 0 };

	if (geteuid())
		return _needs_root(args);
	return _print_result(
		sres_emergency_switch("", true, &log), &log,
		"Every limit on this host is lifted, until \"sresctrl enable\".",
		"some limits may still be in force");
}

static int _enable(const sres_args_t *args)
{
	sres_notices_t log = { 0 };

	if (geteuid())
		return _needs_root(args);
	return _print_result(sres_emergency_switch("", false, &log), &log,
			     "The limits on this host are in force.",
			     "some limits may not be in force");
}

static int _reset(const sres_args_t *args)
{
	sres_notices_t log = { 0 };

	if (geteuid())
		return _needs_root(args);
	return _print_result(
		sres_emergency_reset("", &log), &log,
		"The groups and the ledger of task/resctrl are gone.",
		"not everything has been undone");
}

const sres_command_t sres_disable_command = {
	.name = "disable",
	.summary = "lift every limit now, and across restarts (root)",
	.run = _disable,
};

const sres_command_t sres_enable_command = {
	.name = "enable",
	.summary = "bring the limits back after disable (root)",
	.run = _enable,
};

const sres_command_t sres_reset_command = {
	.name = "reset",
	.summary = "remove all that task/resctrl has made, to uninstall (root)",
	.run = _reset,
};
