/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger: versioned JSON records that all of a host's daemons share. */

#ifndef SRES_LEDGER_LEDGER_H
#define SRES_LEDGER_LEDGER_H

#include <sys/types.h>

#include "src/resctrl/base/json.h"

#define SRES_LEDGER_DIR "/run/slurm-resctrl"

/* Of the records that this release writes, and the newest that it reads. */
#define SRES_LEDGER_VERSION 1

/*
 * A record has a kind, which is its directory, and a name. The kinds of the
 * planner are below; others may add theirs. Only root can read a record, or
 * lock it, unless it is written with a wider mode.
 */
#define SRES_RECORD_HOST "host"
#define SRES_RECORD_NODE "nodes"
#define SRES_RECORD_JOB "jobs"
#define SRES_RECORD_STEP "steps"

/*
 * Every change to the ledger or the kernel is made under this lock. It waits,
 * and gives a descriptor or -1. The death of the holder frees it. Unlocking a
 * ledger that has nothing in it removes its directory.
 */
extern int sres_ledger_lock(sres_error_t *err);
extern void sres_ledger_unlock(int lock);

/* Adds the names of the records of a kind. */
extern int sres_ledger_list(const char *kind, sres_names_t *names,
			    sres_error_t *err);

/*
 * Gives the record, or NULL with ENOENT if there is none. Any other code means
 * that it cannot be understood. This needs no lock.
 */
extern json_object *sres_ledger_read(const char *kind, const char *name,
				     sres_error_t *err);

extern bool sres_ledger_has(const char *kind, const char *name);

/*
 * Adds the version to a record, and puts it in the place of the former one. One
 * that has not grown can be written even if the filesystem is full.
 */
extern int sres_ledger_write(const char *kind, const char *name,
			     json_object *record, mode_t mode,
			     sres_error_t *err);
extern void sres_ledger_remove(const char *kind, const char *name);

/* Removes all records of a kind, and their directory. */
extern void sres_ledger_remove_all(const char *kind);

/*
 * Marks a record as in use until the descriptor that this gives is closed, as
 * it is when the process dies. Writing the record again loses the mark.
 */
extern int sres_ledger_hold(const char *kind, const char *name,
			    sres_error_t *err);
extern bool sres_ledger_held(const char *kind, const char *name);

/* Removes the temporary files that killed writers left. It needs the lock. */
extern void sres_ledger_tidy(void);

#endif
