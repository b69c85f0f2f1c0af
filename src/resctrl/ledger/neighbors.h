/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether another job was on the host at any moment of a step. */

#ifndef SRES_LEDGER_NEIGHBORS_H
#define SRES_LEDGER_NEIGHBORS_H

/*
 * The ledger shows the jobs that are here now. To see those that come and go
 * between two looks, a record counts how often a step has begun for another job
 * than the step before it.
 */

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	bool known; /* the ledger could be used */
	bool shared; /* already at the start */
	uint64_t turns;
} sres_neighbors_t;

/* Every step calls this, once it is in the ledger. It takes the lock. */
extern void sres_neighbors_arrive(sres_neighbors_t *neighbors, uint32_t job_id);

/* 1 if another job has been here since then, 0 if not, -1 if unknown. */
extern int sres_neighbors_seen(const sres_neighbors_t *neighbors);

#endif
