/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GRES mem_bw, and the GRES in a request like "gres/gpu:2". */

#ifndef SRES_SCHEDULE_GRES_H
#define SRES_SCHEDULE_GRES_H

#include <stdbool.h>
#include <stdint.h>

/* A node's memory bandwidth. It is a plain count, and has no plugin. */
#define SRES_GRES "mem_bw"
#define SRES_GRES_BYTES_PER_SECOND 1000000 /* of one unit */

/*
 * Tells the sruns inside a job whether mem_bw is the job's only GRES. Its value
 * is the job's id, a colon, and 1 or 0.
 */
#define SRES_ONLY_GRES_ENV "SLURM_RESCTRL_ONLY_MEM_BW"

/*
 * The count that slurm.conf should give a node that can move so many bytes a
 * second in all: about 80% of that, or 0 for 0.
 */
extern uint64_t sres_gres_of_node(uint64_t bytes_per_second);

/* Whether GresTypes, which may be NULL, has that name. */
extern bool sres_gres_types_have(const char *types, const char *name);

/*
 * Adds up the counts of one GRES, or with a NULL name of all, in one of Slurm's
 * lists of TRES. That may be NULL.
 */
extern uint64_t sres_gres_count(const char *list, const char *name);

#endif
