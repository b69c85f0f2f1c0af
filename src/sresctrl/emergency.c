/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl disable, enable and reset. */

#include <stdio.h>
#include <unistd.h>

#include "src/resctrl/runtime/emergency.h"
#include "src/sresctrl/commands.h"

static int _run(const sres_args_t *args)
{
	const char *success, *failure;
	sres_notices_t log = { 0 };
	int rc;

	if (geteuid())
		return sres_print_error("only root can run %s",
					args->command->name);
	if (args->command == &sres_disable_command) {
		rc = sres_emergency_switch("", true, &log);
		success =
			"Every limit on this host is lifted, until \"sresctrl enable\".";
		failure = "some limits may still be in force";
	} else if (args->command == &sres_enable_command) {
		rc = sres_emergency_switch("", false, &log);
		success = "The limits on this host are in force.";
		failure = "some limits may not be in force";
	} else {
		rc = sres_emergency_reset("", &log);
		success = "The groups and the ledger of task/resctrl are gone.";
		failure = "not everything has been undone";
	}
	sres_print_notices(&log);
	if (rc)
		return sres_print_error("%s", failure);
	puts(success);
	return SRES_EXIT_OK;
}

const sres_command_t sres_disable_command = {
	.name = "disable",
	.summary = "lift every limit now, and across restarts (root)",
	.run = _run,
};

const sres_command_t sres_enable_command = {
	.name = "enable",
	.summary = "bring the limits back after disable (root)",
	.run = _run,
};

const sres_command_t sres_reset_command = {
	.name = "reset",
	.summary = "remove all that task/resctrl has made, to uninstall (root)",
	.run = _run,
};
