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

/*
 * Reads it again, and returns 1, if it is all zeros, or if resctrl has been
 * remounted or CPUs have come or gone since. Returns 0 if it is current.
 */
extern int sres_hardware_refresh(const char *root, sres_hardware_t *hardware,
				 sres_error_t *err);

#endif
