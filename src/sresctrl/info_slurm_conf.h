/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl info --slurm-conf: a node's lines for scheduling by cache and
 * bandwidth. */

#ifndef SRES_SRESCTRL_INFO_SLURM_CONF_H
#define SRES_SRESCTRL_INFO_SLURM_CONF_H

#include "src/sresctrl/common/command.h"

/* Returns SRES_EXIT_*. */
extern int sres_print_slurm_conf(const sres_args_t *args);

#endif
