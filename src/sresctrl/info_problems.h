/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a node lacks resctrl or some of its features, and how to fix that. */

#ifndef SRES_SRESCTRL_INFO_PROBLEMS_H
#define SRES_SRESCTRL_INFO_PROBLEMS_H

#include "src/resctrl/model/hardware.h"
#include "src/resctrl/node/resctrl_mount.h"
#include "src/sresctrl/common/table.h"

extern const sres_table_t sres_problem_table;

/* Adds a row of sres_problem_table. */
extern void sres_problem_add(json_object *problems, const char *code,
			     const char *remedy, const char *fmt, ...)
	SRES_PRINTF(4, 5);

/* Adds a row for each problem. foreign_groups are those that are not ours. */
extern void sres_problems_find(const char *root, const sres_mount_t *mount,
			       const sres_hardware_t *hardware,
			       const sres_names_t *foreign_groups,
			       json_object *problems);

#endif
