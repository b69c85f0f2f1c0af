/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl info --save: a copy of the node's files, for --root. */

#ifndef SRES_SRESCTRL_INFO_SAVE_H
#define SRES_SRESCTRL_INFO_SAVE_H

#include "src/sresctrl/common/command.h"

/* The directory must be new or empty. Returns the exit status. */
extern int sres_info_save(const sres_args_t *args, const char *directory);

#endif
