/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding and reading the files of the usage log. */

#ifndef SRES_SRESCTRL_HISTORY_FILES_H
#define SRES_SRESCTRL_HISTORY_FILES_H

#include "src/sresctrl/common/command.h"

/* The operands, or else the logs of these nodes or of this one. SRES_EXIT_*. */
extern int sres_history_find_files(const sres_args_t *args,
				   const sres_names_t *nodes,
				   sres_names_t *files,
				   sres_notices_t *notices);

/* As sres_log_scan(). It adds damaged lines to *skipped, and to notices. */
extern int sres_history_scan(const sres_names_t *files,
			     void (*visit)(void *context, json_object *record),
			     void *context, uint64_t *skipped,
			     sres_notices_t *notices);

#endif
