/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of our GRES, and the GRES in a request like "gres/gpu:2". */

#ifndef SRES_SCHEDULE_GRES_H
#define SRES_SCHEDULE_GRES_H

#include <stdint.h>

#define SRES_GRES_LLC "llc" /* a reservable way of one domain */
#define SRES_GRES_MEMBW "membw" /* a part of one domain's bandwidth */
#define SRES_MEMBW_UNITS 20 /* the parts of a whole */

/*
 * Adds up the counts of one GRES, or with a NULL name of all, in one of Slurm's
 * lists of TRES. That may be NULL.
 */
extern uint64_t sres_gres_count(const char *list, const char *name);

/* The same for both of ours. */
static inline uint64_t sres_gres_count_ours(const char *list)
{
	return sres_gres_count(list, SRES_GRES_LLC) +
	       sres_gres_count(list, SRES_GRES_MEMBW);
}

#endif
