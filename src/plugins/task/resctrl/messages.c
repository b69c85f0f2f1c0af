/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines for slurmd's log, and for the user's stderr. */

#include "src/plugins/task/resctrl/messages.h"

#include "src/plugins/task/resctrl/compat.h"

extern void sres_log_notices(sres_notices_t *notices)
{
	sres_vec_for_each (notice, notices) {
		char *text = sres_printable(notice->text, SRES_WHOLE_TEXT);

		if (notice->level == SRES_NOTICE_ERROR)
			error(SRES_LOG_PREFIX "%s", text);
		else if (notice->level == SRES_NOTICE_DEBUG)
			debug(SRES_LOG_PREFIX "%s", text);
		else
			info(SRES_LOG_PREFIX "%s", text);
		free(text);
	}
	sres_notices_free(notices);
}

extern char *sres_user_lines(const sres_notices_t *notices, bool strict)
{
	char *lines = NULL;

	sres_vec_for_each (notice, notices) {
		bool fatal = (notice->level == SRES_NOTICE_ERROR);
		bool unmet = strict && (notice->level == SRES_NOTICE_SHORTFALL);
		char *text;

		if (notice->level == SRES_NOTICE_INFO)
			continue;
		text = sres_printable(notice->text, SRES_WHOLE_TEXT);
		sres_append(&lines, "resctrl: %s: %s%s%s\n", conf->node_name,
			    (fatal || unmet) ? "error: " : "",
			    unmet ? "strict: " : "", text);
		free(text);
	}
	return lines;
}
