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
 * Reads the hardware again and returns 1 if it is all zeros, if resctrl was
 * remounted, or if the online CPUs changed. Returns 0 if it is up to date.
 */
extern int sres_hardware_refresh(const char *root, sres_hardware_t *hardware,
				 sres_error_t *err);

#endif
