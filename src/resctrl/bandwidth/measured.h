/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bandwidth that a host has measured, and the lock of the measuring. */

#ifndef SRES_BANDWIDTH_MEASURED_H
#define SRES_BANDWIDTH_MEASURED_H

#include "src/resctrl/config/settings.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/state/ledger.h"

/* The stored figures. The file may only gain members. */

#define SRES_MEASURED_NAME "bandwidth"
#define SRES_MEASURED_FILE SRES_STATE_DIR "/" SRES_MEASURED_NAME

typedef struct {
	uint64_t domain_bandwidth; /* these three as in sres_settings_t */
	uint64_t memory_bandwidth;
	sres_throttle_t throttle;

	/* What they were measured on */
	char *machine; /* the processor and the NUMA layout */
	uint64_t memory_bytes;
} sres_measured_t;

/*
 * Fills a zeroed struct. Returns false, and leaves it so, if the file is absent
 * or damaged, or if the hardware has changed since it was written.
 */
extern bool sres_measured_read(sres_measured_t *measured);

/* Notes what this host is in the struct, and replaces the file in one step. */
extern int sres_measured_write(sres_measured_t *measured, sres_error_t *err);
extern void sres_measured_free(sres_measured_t *measured);

/* Gives the settings each stored figure that they do not have from the file. */
extern void sres_measured_apply(sres_settings_t *settings,
				const sres_hardware_t *hardware);

/* Whether this hardware has a figure to measure that is not stored. */
extern bool sres_measured_is_lacking(const sres_hardware_t *hardware);

/* The bytes on the line of /proc/meminfo or a NUMA node's meminfo, or 0. */
extern uint64_t sres_meminfo_bytes(const char *path, const char *key);

/*
 * One process of a host measures at a time. It holds a lock that tells its pid,
 * so that a step can kill it and need not wait. The lock is outside the ledger,
 * which may be removed at any time.
 */

#define SRES_MEASURING_LOCK SRES_LEDGER_DIR ".measuring"

/* Its control group. Plans leave that alone, since it is not named as ours. */
#define SRES_MEASURING_GROUP "slurm-measuring"

/* Takes the lock for the rest of this process's life. */
extern int sres_measuring_begin(sres_error_t *err);

extern bool sres_measuring_is_running(void);

/* Whether the ledger has a step of any slurmd of this host. */
extern bool sres_measuring_meets_steps(void);

/* Kills the process that measures, if any, and removes its group. */
extern void sres_measuring_stop(void);

/* Unless a process measures now, removes what a killed one has left. */
extern void sres_measuring_tidy(void);

/* Stops the measuring, and removes the figures and the lock. */
extern int sres_measuring_reset(sres_error_t *err);

#endif
