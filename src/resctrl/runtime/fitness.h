/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a mounted resctrl leaves room for a node's standing groups. */

#ifndef SRES_RUNTIME_FITNESS_H
#define SRES_RUNTIME_FITNESS_H

#include "src/resctrl/model/settings.h"

/*
 * Fails, naming the remedy, if resctrl cannot be written, or other programs
 * leave too few ids. What jobs hold does not count, since they end. This is
 * cheap, and takes no lock.
 */
extern int sres_fitness_check(const char *root, const sres_settings_t *settings,
			      const sres_hardware_t *hardware,
			      sres_error_t *err);

#endif
