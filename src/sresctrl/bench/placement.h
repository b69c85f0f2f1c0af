/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say where the two sides of bench pipe run. */

#ifndef SRES_SRESCTRL_BENCH_PLACEMENT_H
#define SRES_SRESCTRL_BENCH_PLACEMENT_H

#include "src/sresctrl/bench/ping_pong.h"
#include "src/sresctrl/common/command.h"

/* Reads --cpus, --cgroups and --groups. Gives SRES_EXIT_*. */
extern int sres_placement_read(const sres_args_t *args,
			       sres_ping_pong_t *ping_pong);
extern void sres_placement_free(sres_ping_pong_t *ping_pong);

#endif
