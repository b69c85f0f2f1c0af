/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger's locks. Waiters get them in order, and never wait for ever. */

#ifndef SRES_LEDGER_LOCK_H
#define SRES_LEDGER_LOCK_H

#include "src/resctrl/model/notice.h"

/* For every change to claims and control groups. */
#define SRES_HOST_LOCK "lock"

/* For cpufreq and its records. */
#define SRES_FREQUENCY_LOCK "cpufreq.lock"

/* For the totals of the domains. Its holder takes no other lock. */
#define SRES_DOMAINS_LOCK "domains.lock"

/* How long a wait lasts: for one holder, and for all that are ahead. */
#define SRES_LOCK_TIMEOUT_SECONDS 5
#define SRES_LOCK_QUEUE_SECONDS 30

/*
 * Returns a descriptor, or -1. It fails with ETIMEDOUT when it has waited that
 * long. The death of the holder frees the lock.
 */
extern int sres_lock_take(const char *root, const char *name,
			  sres_error_t *err);

/* Accepts -1. After a reset, this leaves no lock file and no empty ledger. */
extern void sres_lock_release(const char *root, const char *name, int lock);

/* Whether its holder has had it for two seconds, or is another program. */
extern bool sres_lock_seems_stuck(const char *root, const char *name);

/*
 * Whether one holder has had it for as long as a wait lasts, which can take
 * that long to find out. Returns -1 if the caller may not know.
 */
extern int sres_lock_is_stuck(const char *root, const char *name);

/* Adds an error that names the process with the lock. This reads all /proc. */
extern void sres_lock_report_holder(const char *root, const char *name,
				    sres_notices_t *log);

#endif
