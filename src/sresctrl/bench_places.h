/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say where the two sides of bench pipe run. */

#ifndef SRES_SRESCTRL_BENCH_PLACES_H
#define SRES_SRESCTRL_BENCH_PLACES_H

#include "src/sresctrl/bench_rally.h"
#include "src/sresctrl/command.h"

/* Reads --cpus, --cgroups and --groups. Gives SRES_EXIT_*. */
extern int sres_places_read(const sres_args_t *args, sres_rally_t *rally);
extern void sres_places_free(sres_rally_t *rally);

#endif
