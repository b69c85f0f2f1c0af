/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether another job was on the host at any moment of a step. */

#ifndef SRES_LEDGER_NEIGHBORS_H
#define SRES_LEDGER_NEIGHBORS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The ledger shows the jobs that are here now. To see those that come and go
 * during a step, a record counts how often a step has begun for another job
 * than the step before it.
 */

typedef struct {
	uint32_t job; /* of the step that began last */
	uint64_t count;
} sres_job_switches_t;

typedef struct {
	bool known; /* the ledger could be used */
	bool other_job; /* was here at the start */
	sres_job_switches_t at_start;
} sres_neighbors_t;

/* Every step calls this, after it has written its record. */
extern void sres_neighbors_arrive(const char *root, sres_neighbors_t *neighbors,
				  uint32_t job_id);

/* 1 if another job has been here since then, 0 if not, -1 if unknown. */
extern int sres_neighbors_seen(const char *root,
			       const sres_neighbors_t *neighbors);

#endif
