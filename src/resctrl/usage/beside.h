/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of another step's traffic fell into a job's domains and time. */

#ifndef SRES_USAGE_BESIDE_H
#define SRES_USAGE_BESIDE_H

#include "src/resctrl/usage/figure.h"

/* Where and when one of the job's steps ran. */
typedef struct {
	uint64_t job;
	char *node;
	uint64_t start;
	uint64_t end;
	sres_bitset_t domains;
} sres_presence_t;

typedef SRES_VEC(sres_presence_t) sres_beside_t; /* sorted by start */

extern void sres_beside_add(sres_beside_t *beside, json_object *record);

/*
 * A record's traffic in those domains, times the part of its time that it
 * shared with them. SRES_UNKNOWN if it is of the same job, or shared nothing.
 */
extern uint64_t sres_beside_bytes(const sres_beside_t *beside,
				  json_object *record);
extern void sres_beside_free(sres_beside_t *beside);

#endif
