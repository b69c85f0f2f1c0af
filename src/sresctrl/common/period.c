/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options --since and --until. */

#include "src/sresctrl/common/period.h"

#include <string.h>

#include "src/resctrl/usage/history.h"

/* libslurm exports it, but installs no header. Returns 0 for no time. */
extern time_t slurm_parse_time(const char *text, int past);

/* Slurm would take a date like February 30 for one in March. */
static bool _parse_as_slurm(const char *text, time_t *when)
{
	return *text && (strspn(text, "0123456789") < 4) &&
	       ((*when = slurm_parse_time(text, true)) > 0);
}

static int _read_time(const sres_args_t *args, const char *flag, time_t *when)
{
	const char *text = sres_flag(args, flag);
	sres_error_t err;

	if (text && sres_history_parse_time(text, time(NULL), when, &err) &&
	    !_parse_as_slurm(text, when))
		return sres_usage_error(args, "--%s: %s", flag, err.text);
	return SRES_EXIT_OK;
}

extern int sres_flag_period(const sres_args_t *args, time_t *since,
			    time_t *until)
{
	if (_read_time(args, "since", since) ||
	    _read_time(args, "until", until))
		return SRES_EXIT_USAGE;
	if (*until && (*since > *until))
		return sres_usage_error(args, "--since is after --until");
	return SRES_EXIT_OK;
}
