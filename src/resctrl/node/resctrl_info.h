/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading what the mounted resctrl offers. */

#ifndef SRES_NODE_RESCTRL_INFO_H
#define SRES_NODE_RESCTRL_INFO_H

#include "src/resctrl/model/hardware.h"

/*
 * Fills the hardware from info/, the root's schemata and the CPU topology.
 * If resctrl is not mounted, only its CPUs and sockets are set.
 */
extern int sres_hardware_read(const char *root, sres_hardware_t *hardware,
			      sres_error_t *err);

#endif
