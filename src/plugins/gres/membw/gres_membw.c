/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gres/membw: the memory bandwidth of each cache domain. */

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/schedule/gres.h"

SRES_EXPORT const char plugin_name[] = "Gres membw plugin";
SRES_EXPORT const char plugin_type[] = "gres/" SRES_GRES_MEMBW;
SRES_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;
