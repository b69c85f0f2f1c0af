/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's host lists, compiled for the command. */

/* Listed by path, it would make two directories build the same object. */
/* NOLINTNEXTLINE(bugprone-suspicious-include) */
#include "src/plugins/task/resctrl/hosts.c"
