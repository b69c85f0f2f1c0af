/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sweep has found, as JSON and as text. */

#ifndef SRES_SRESCTRL_SWEEP_FINDINGS_H
#define SRES_SRESCTRL_SWEEP_FINDINGS_H

#include "src/sresctrl/common/table.h"
#include "src/sresctrl/sweep/ladder.h"

extern const sres_table_t sres_rung_table;

extern void sres_sweep_print(const sres_ladder_t *ladder, bool json);

#endif
