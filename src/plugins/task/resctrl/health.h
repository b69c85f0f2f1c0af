/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmd: publishing the node's health, and draining it at the start. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_HEALTH_H
#define SRES_PLUGINS_TASK_RESCTRL_HEALTH_H

#include "src/plugins/task/resctrl/config_file.h"
#include "src/resctrl/model/hardware.h"

/* Notes how a recovery ended, and what it logged. */
extern void sres_health_note_recovery(bool failed, const sres_notices_t *log);

/* Writes the health record if it has changed, or else sets its time. */
extern void sres_health_publish(const sres_config_file_t *file,
				const sres_hardware_t *hardware,
				sres_notices_t *log);

/*
 * Drains the node if it has been unable to hold its ceilings ever since slurmd
 * started. This does not wait for slurmctld, so call it again and again. A
 * fault that comes later is left to the first step that it stops.
 */
extern void sres_health_drain(const char *node);

extern void sres_health_stop(void);

#endif
