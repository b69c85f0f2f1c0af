/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger's locks. A wait fails after 5 s with the same holder. */

#ifndef SRES_LEDGER_LOCK_H
#define SRES_LEDGER_LOCK_H

#include "src/resctrl/model/notice.h"

/* For every change to claims and control groups. */
#define SRES_HOST_LOCK "lock"

/* For cpufreq and its records. Take it before the host's lock, if both. */
#define SRES_FREQUENCY_LOCK "cpufreq.lock"

/* For the totals of the domains. Its holder takes no other lock. */
#define SRES_DOMAINS_LOCK "domains.lock"

#define SRES_LOCK_TIMEOUT_SECONDS 5

/*
 * Returns a descriptor, or -1. It fails with ETIMEDOUT when it has waited that
 * long for one holder. The death of the holder frees the lock.
 */
extern int sres_lock_take(const char *root, const char *name,
			  sres_error_t *err);

/* Accepts -1. After a reset, this leaves no lock file and no empty ledger. */
extern void sres_lock_release(const char *root, const char *name, int lock);

/* Whether it is held, and was not taken in the last second or two. */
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
