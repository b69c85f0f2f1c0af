/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The --resctrl of a job and of its step, as they reach slurmstepd. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_OPTIONS_H
#define SRES_PLUGINS_TASK_RESCTRL_OPTIONS_H

#include "src/plugins/task/resctrl/context.h"

/* Sets what the context and its request have from them. */
extern int sres_options_read(sres_context_t *context, sres_error_t *err);

#endif
