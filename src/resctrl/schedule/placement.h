/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request for GRES, for a job that can run on several kinds of node. */

#ifndef SRES_SCHEDULE_PLACEMENT_H
#define SRES_SCHEDULE_PLACEMENT_H

#include "src/resctrl/schedule/demand.h"

/* The nodes of one kind in one of the job's partitions. */
typedef struct {
	const sres_node_kind_t *kind;
	void *nodes; /* the caller's */
	int count;
	bool required; /* the job has asked for one of them by name */
	int cores; /* that the job takes on one */
	sres_demand_t demand;
	bool usable; /* the request gives the job its demand here */
} sres_candidate_t;

typedef SRES_VEC(sres_candidate_t) sres_candidates_t;

typedef struct {
	bool refused;
	sres_units_t units; /* the job passes untouched if there are none */
	char *message; /* for the user, or NULL; the caller frees it */
} sres_placement_t;

/* Whether Slurm could put the job there with these units, but must not. */
extern bool sres_candidate_must_be_excluded(const sres_candidate_t *candidate,
					    const sres_units_t *units);

/*
 * Slurm takes one request for all nodes. Among the candidates where the job
 * fares best, this finds the request that suits the most nodes, and marks those
 * as usable.
 */
extern sres_placement_t sres_place(const sres_submitted_t *job,
				   sres_candidates_t *candidates);

#endif
