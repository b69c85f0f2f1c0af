/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks are those of gres/llc, compiled once more for this plugin. */

/* NOLINTNEXTLINE(bugprone-suspicious-include) */
#include "src/plugins/gres/llc/per_socket.c"
