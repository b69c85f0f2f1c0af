/* SPDX-License-Identifier: GPL-2.0-or-later */
/* task/resctrl's host lists, compiled for this plugin. */

/* Listed by path, it would make two directories build the same object. */
/* NOLINTNEXTLINE(bugprone-suspicious-include) */
#include "src/plugins/task/resctrl/hosts.c"
