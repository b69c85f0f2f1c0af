/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options --since and --until. */

#ifndef SRES_SRESCTRL_COMMON_PERIOD_H
#define SRES_SRESCTRL_COMMON_PERIOD_H

#include <time.h>

#include "src/sresctrl/common/command.h"

/* Returns SRES_EXIT_*. A time whose option is absent stays as it is. */
extern int sres_flag_period(const sres_args_t *args, time_t *since,
			    time_t *until);

#endif
