/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger: versioned JSON records that a host's daemons share, and locks. */

#ifndef SRES_STATE_LEDGER_H
#define SRES_STATE_LEDGER_H

#include <sys/types.h>

#include "src/resctrl/util/error.h"
#include "src/resctrl/util/fields.h"

/* The ledger: versioned JSON records that all of a host's daemons share. */

#define SRES_LEDGER_DIR "/run/slurm-resctrl"

/*
 * A release reads only records of its own version. Raise it when a format
 * changes: see "The ledger" in doc/architecture.md for what follows.
 */
#define SRES_LEDGER_VERSION 2

/*
 * Some kinds must be read by every later release, so they may only gain
 * members: those in a saved copy of a node, and those that alone know what the
 * kernel's settings were before.
 */
#define SRES_LASTING_VERSION 1

/* A record has a kind and a name. In memory it is a struct. */
typedef struct {
	const char *directory;
	mode_t mode; /* whoever can read a record can also lock it */
	const sres_field_t *fields;
	/* Checks and completes a struct that has been read. May be NULL. */
	bool (*finish)(void *record);
	/* The kernel's directory that keeps a backup of each, or NULL. */
	const char *backup_on;
	bool lasting; /* see SRES_LASTING_VERSION */
} sres_record_kind_t;

/* Adds the names of the records of a kind. */
extern int sres_ledger_list(const sres_record_kind_t *kind, sres_names_t *names,
			    sres_error_t *err);

extern bool sres_ledger_has(const sres_record_kind_t *kind, const char *name);

/*
 * Fills a zeroed struct, which a failure leaves with nothing to free. The code
 * is ENOENT if there is no record, and EPROTO if it has another version.
 */
extern int sres_ledger_read(const sres_record_kind_t *kind, const char *name,
			    void *record, sres_error_t *err);

/*
 * The same for a kind without a backup, but it returns the open file for
 * sres_ledger_unchanged(), or -1.
 */
extern int sres_ledger_open(const sres_record_kind_t *kind, const char *name,
			    void *record, sres_error_t *err);

/* Whether an open record has been neither replaced nor removed. */
extern bool sres_ledger_unchanged(int fd);

/*
 * Writes a record in one step. One that has not grown can be written even if
 * the filesystem is full. A record without members is NULL.
 *
 * Unless lock is NULL, the record is locked until the descriptor that replaces
 * *lock is closed, as it is when the process dies. *lock starts as -1.
 */
extern int sres_ledger_write(const sres_record_kind_t *kind, const char *name,
			     const void *record, int *lock, sres_error_t *err);

extern bool sres_ledger_is_locked(const sres_record_kind_t *kind,
				  const char *name);

/* The seconds since a record's time was set; 0 if there is no such record. */
extern int64_t sres_ledger_age(const sres_record_kind_t *kind,
			       const char *name);

/* Returns whether there was such a record. */
extern bool sres_ledger_remove(const sres_record_kind_t *kind,
			       const char *name);

/* Removes one directory of the ledger, with its files. */
extern void sres_ledger_remove_all(const char *directory);

/* Removes the temporary files that killed writers have left. */
extern void sres_ledger_tidy(void);

/* The ledger's locks. Waiters get them in order, and never wait for ever. */

/* For every change to claims and control groups. */
#define SRES_HOST_LOCK "lock"

/* For cpufreq and its records. */
#define SRES_FREQUENCY_LOCK "cpufreq.lock"

/* For the host's totals. Its holder takes no other lock. */
#define SRES_DOMAINS_LOCK "domains.lock"

/* How long a wait lasts: for one holder, and for all that are ahead. */
#define SRES_LOCK_TIMEOUT_SECONDS 5
#define SRES_LOCK_QUEUE_SECONDS 30

/*
 * Returns a descriptor, or -1. It fails with ETIMEDOUT when it has waited that
 * long. The death of the holder frees the lock.
 */
extern int sres_lock_take(const char *name, sres_error_t *err);

/* Accepts -1. After a reset, this leaves no lock file and no empty ledger. */
extern void sres_lock_release(const char *name, int lock);

/* Whether its holder has had it for two seconds, or is another program. */
extern bool sres_lock_seems_stuck(const char *name);

/*
 * Whether one holder has had it for as long as a wait lasts, which can take
 * that long to find out. Returns -1 if the caller may not know.
 */
extern int sres_lock_is_stuck(const char *name);

/* Adds an error that names the process with the lock. This reads all /proc. */
extern void sres_lock_report_holder(const char *name);

#endif
