/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of job_submit/resctrl give each other. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_JOB_SUBMIT_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_JOB_SUBMIT_H

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/resctrl/config/config.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/schedule/learned.h"

/* site.c: resctrl.yaml and the learned table. */

typedef struct {
	uid_t uid; /* -1 while it is unknown */
	char *name;
} sres_named_user_t;

typedef struct {
	sres_config_t *config; /* NULL until a valid file has been read */
	SRES_VEC(sres_named_user_t) users; /* those that the file names */
	bool classes_have_needs; /* one has need_bandwidth */
	unsigned int generation; /* it changes with the file */
	sres_learned_t learned;
} sres_site_t;

/* It waits a few seconds at most for the first reading. */
extern int sres_site_start(void);

/* One caller at a time has the site, and may call the functions below. */
extern const sres_site_t *sres_site_lock(void);
extern void sres_site_unlock(void);

/* partitions.c: what a job's partitions offer. */

typedef struct {
	const part_record_t *record;
	uint64_t count; /* the least mem_bw of its nodes; 0 if one has none */
	bool suspends; /* jobs may be suspended on one of its nodes */

	/* A rule for some nodes is here if the partition has one of them. */
	sres_settings_t settings;
	sres_rules_t rules;
} sres_partition_t;

typedef struct {
	/* Each is there once, and none if Slurm will refuse a name. */
	SRES_VEC(const sres_partition_t *) each;
	uint64_t count; /* the least of their counts */
	bool uncertain; /* Slurm may put the job into another partition */
	sres_names_t unconsumed; /* the GRES that a node has with no_consume */
} sres_partitions_t;

/* It is ten seconds old at most, and valid until the next call. */
extern const sres_partitions_t *sres_partitions_of(const job_desc_msg_t *job,
						   const sres_site_t *site);

/* need.c: the mem_bw that a job needs on a node. */

typedef struct {
	uint64_t count; /* it may be more than a node has */
	bool declared; /* the user has asked for it, or chosen its class */
} sres_need_t;

/* It fails only if the chosen class is unknown, or forbidden on every node. */
extern int sres_need_find(const job_desc_msg_t *job,
			  const sres_option_t *option, const sres_site_t *site,
			  const sres_partitions_t *partitions,
			  sres_need_t *need, sres_error_t *err);

/* obstacles.c: which jobs can be given mem_bw without harm. */

/* Why no job of this cluster can be charged, or NULL. */
extern const char *sres_cluster_obstacle(void);

/* Why this job cannot be, or NULL. */
extern const char *sres_job_obstacle(const job_desc_msg_t *job,
				     const sres_partitions_t *partitions);

/* Whether it names mem_bw itself, or gets whole nodes with all of theirs. */
extern bool sres_job_needs_no_charge(const job_desc_msg_t *job,
				     const sres_partitions_t *partitions);

#endif
