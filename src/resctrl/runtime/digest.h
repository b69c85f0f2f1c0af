/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Digests that spare a step reading the hardware and every job's record. */

#ifndef SRES_RUNTIME_DIGEST_H
#define SRES_RUNTIME_DIGEST_H

/*
 * They lie in the ledger, but are no part of it: one that is missing, damaged,
 * out of date or of another release is passed over, and may be removed at any
 * time. Only a step's begin and end trust them. Recovery reads the originals
 * and renews the digests. Those of the jobs need the ledger's lock.
 */

#include "src/resctrl/model/packed.h"

#define SRES_RECORD_DIGEST "digests"
#define SRES_DIGEST_JOBS "jobs"

/* None is written before this, so that none appears after a reset. */
extern void sres_digest_allow(void);

/* As sres_hardware_read() for this machine. */
extern int sres_digest_hardware(bool trust, sres_hardware_t *hardware,
				sres_error_t *err);

/* A record is replaced by renaming, so its inode stands for its content. */
typedef struct {
	char *name;
	uint64_t inode;
	bool missed; /* the digest lacks it */
} sres_stamp_t;

typedef struct {
	SRES_VEC(sres_stamp_t) records; /* by name */
	bool usable; /* no inode number is used twice here */
	const char *own;
	char *file;
	sres_pack_t pack;
} sres_job_digest_t;

/*
 * Lists the jobs' records. own names the one job that the caller may change,
 * which is never taken from the digest; with NULL, none is. Close the digest
 * after a failure too.
 */
extern int sres_job_digest_open(sres_job_digest_t *digest, const char *own,
				sres_error_t *err);

/* Call it for each record in turn. If it gives false, read the record. */
extern bool sres_job_digest_take(sres_job_digest_t *digest,
				 sres_stamp_t *record, sres_job_t *job);

/*
 * Renews it, where that pays, if there is a job for each record. Gives the
 * memory that the jobs taken have borrowed, for the caller to free after them.
 */
extern char *sres_job_digest_close(sres_job_digest_t *digest, sres_job_t *jobs,
				   size_t count);

#endif
