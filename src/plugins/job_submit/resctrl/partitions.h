/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job's partitions offer, without a look at their nodes for each job. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_PARTITIONS_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_PARTITIONS_H

#include "src/plugins/job_submit/resctrl/site.h"

/* The caller of these has locked the site. */

typedef struct {
	const part_record_t *record;
	uint64_t count; /* the least mem_bw of its nodes; 0 if one has none */
	bool suspends; /* jobs may be suspended on one of its nodes */

	/* A rule for some nodes is here if the partition has one of them. */
	sres_settings_t settings;
	sres_rules_t rules;
} sres_partition_t;

typedef struct {
	SRES_VEC(const sres_partition_t *) each; /* none is there twice */
	uint64_t count; /* the least of their counts */
	bool uncertain; /* Slurm may put the job into another partition */
} sres_partitions_t;

/*
 * Finds the partitions of a job, but none if Slurm will refuse one of their
 * names. What it tells is ten seconds old at most, and valid until the next
 * call. Release it with sres_partitions_free().
 */
extern sres_partitions_t sres_partitions_of(const job_desc_msg_t *job,
					    const sres_site_t *site);
extern void sres_partitions_free(sres_partitions_t *partitions);

/* The GRES that some node has with no_consume, as of that call. */
extern const sres_names_t *sres_unconsumed_gres(void);

extern void sres_partitions_forget(void);

#endif
