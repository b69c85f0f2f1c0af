/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GRES that a job needs on one kind of node. */

#ifndef SRES_SCHEDULE_DEMAND_H
#define SRES_SCHEDULE_DEMAND_H

#include "src/resctrl/policy/option.h"
#include "src/resctrl/schedule/variants.h"

/* So many domains of each node, and in each of them so many units. */
typedef struct {
	int domains;
	int llc;
	int membw;
} sres_units_t;

/* What slurmctld knows of a node. */
typedef struct {
	const sres_variant_t *variant;
	sres_units_t units;
	uint64_t megabytes;
	int cores; /* that jobs can get */
	int threads; /* the CPUs of a core */
	int gpus;
	int domain_gpus; /* the most that the cores of one domain can use */
	int ways; /* of a domain's cache; 0 if unknown */
	uint64_t cache_bytes; /* the same */
} sres_node_kind_t;

/* What a job has on each of its nodes. A member that is 0 is not given. */
typedef struct {
	int nodes;
	int tasks; /* the most */
	int cpus_per_task;
	int min_cpus;
	int max_cpus;
	int max_domain_cpus;
	int threads_per_core;
	int tasks_per_domain;
	int gpus;
	uint64_t megabytes_per_cpu;
	uint64_t megabytes;
	bool uneven; /* some nodes have fewer tasks */
	bool core_per_task; /* tasks share no core */
	bool exclusive;
	/* Why Slurm cannot bind it to domains, or NULL. */
	const char *problem;
} sres_shape_t;

typedef struct {
	sres_shape_t shape;
	sres_option_t option;
	sres_facts_t facts; /* its names; the rest follows from the shape */
	uint64_t learned; /* bytes a second for each CPU, or 0 */
} sres_submitted_t;

/* From the best to the worst. */
typedef enum {
	SRES_FIT_MET,
	SRES_FIT_SHORT, /* it would get less than it asked for */
	SRES_FIT_PARTLY_COUNTED, /* the node has one of the two GRES */
	SRES_FIT_NO_SHAPE, /* Slurm cannot express what it needs here */
	SRES_FIT_UNCOUNTED, /* the node lacks the GRES */
	SRES_FIT_REFUSED, /* it may not have the class that it chose */
	SRES_FIT_NO_ROOM, /* for its tasks */
} sres_fit_t;

typedef struct {
	sres_fit_t fit;
	sres_units_t units;
	bool declared; /* the job or its class asks for cache or bandwidth */
	bool learned; /* membw comes from the table */
	char *why; /* unless it is met; the caller frees it */
} sres_demand_t;

static inline bool sres_units_any(const sres_units_t *units)
{
	return units->llc || units->membw;
}

/* The whole cores that a job takes on a node. */
extern int sres_shape_cores(const sres_shape_t *shape,
			    const sres_node_kind_t *kind);

extern sres_demand_t sres_demand(const sres_submitted_t *job,
				 const sres_node_kind_t *kind);

/* In ways.c */

/*
 * Runs the node's own planner for a job with so many cores in an idle domain.
 * Returns the ways that it would reserve, and sets *why if they are too few.
 */
extern int sres_demand_ways(const sres_node_kind_t *kind, int cores,
			    const sres_class_t *class,
			    const sres_limits_t *limits, bool exclusive,
			    char **why);

#endif
