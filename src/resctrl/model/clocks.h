/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frequencies that a device offers. */

#ifndef SRES_MODEL_CLOCKS_H
#define SRES_MODEL_CLOCKS_H

#include <stdint.h>

#include "src/resctrl/base/memory.h"

/* In ascending order, without duplicates. */
typedef SRES_VEC(uint32_t) sres_clocks_t;

extern void sres_clocks_add(sres_clocks_t *clocks, uint32_t clock);

/* Returns "1593, 2619" or "345-1980 (110 steps)". The caller frees it. */
extern char *sres_clocks_format(const sres_clocks_t *clocks);

#endif
