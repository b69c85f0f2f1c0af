/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines for slurmd's log, and for the user's stderr. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_MESSAGES_H
#define SRES_PLUGINS_TASK_RESCTRL_MESSAGES_H

#include "src/resctrl/model/notice.h"

#define SRES_LOG_PREFIX "task/resctrl: "

/*
 * Writes notices to the log, and frees them. While a step runs, Slurm shows its
 * user the errors too.
 */
extern void sres_log_notices(sres_notices_t *notices);

/*
 * The lines that a user is to read, or NULL if there are none. The caller frees
 * them.
 */
extern char *sres_user_lines(const sres_notices_t *notices, bool strict);

#endif
