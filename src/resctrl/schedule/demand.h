/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node offers to the scheduler, and what a job needs of it. */

#ifndef SRES_SCHEDULE_DEMAND_H
#define SRES_SCHEDULE_DEMAND_H

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/plan/claim.h"

/* What the scheduler is told of a node's cache. */

/*
 * GRES cannot say how large a way is, so a node has a feature for that, such as
 * llc_12ways_24576k. The caller frees it.
 */
extern char *sres_offer_feature(const sres_resource_t *l3);

/* Finds that among a node's features. Both stay 0 if it is not there. */
extern void sres_offer_read_feature(const char *features, int *ways,
				    uint64_t *bytes);

/* The ways of a domain that pooled classes reserve, for no job in particular.
 */
extern int sres_offer_pool_ways(const sres_settings_t *settings,
				const sres_resource_t *l3);

/* The counts that slurm.conf should have, from the state of an idle node. */
extern sres_gres_counts_t sres_offer_counts(const sres_state_t *idle,
					    const sres_settings_t *settings);

/* resctrl.yaml, resolved once for all the nodes that it treats alike. */

/* For the nodes that are in the same ones of the file's host lists. */
typedef struct {
	char *lists; /* the numbers of those, as text; NULL for none */
	sres_settings_t settings;
	sres_rules_t rules;
} sres_variant_t;

typedef struct {
	char *node;
	size_t index;
} sres_node_index_t;

typedef struct {
	SRES_VEC(sres_variant_t) all; /* the first is for nodes in no list */
	SRES_VEC(sres_node_index_t) nodes; /* sorted; each names its variant */
} sres_variants_t;

/* Adds the nodes of a Slurm host list. */
typedef void (*sres_expand_hosts_t)(const char *hostlist, sres_names_t *nodes);

extern void sres_variants_make(sres_variants_t *variants,
			       const sres_config_t *config,
			       sres_expand_hosts_t expand,
			       sres_in_hosts_t in_hosts);
extern void sres_variants_free(sres_variants_t *variants);

extern const sres_variant_t *sres_variant_of(const sres_variants_t *variants,
					     const char *node);

/* The GRES that a job needs on one kind of node. */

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

/* One request for GRES, for a job that can run on several kinds of node. */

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
