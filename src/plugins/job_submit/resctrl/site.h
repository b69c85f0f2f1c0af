/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cluster as slurmctld has it: resctrl.yaml, the table, and the nodes. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_SITE_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_SITE_H

#include <sys/types.h>

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/resctrl/schedule/demand.h"
#include "src/resctrl/schedule/learned.h"

/* resctrl.yaml and the learned table, kept in memory for slurmctld. */

/*
 * job_submit runs under slurmctld's locks, and so must wait for no filesystem
 * and no directory of users. A thread does all the reading.
 */

typedef struct {
	uid_t uid;
	char *name;
} sres_named_user_t;

typedef struct {
	sres_variants_t variants; /* empty until a valid file has been read */
	SRES_VEC(sres_named_user_t) users; /* those that the file names */
	bool classes_ask; /* one has private_cache or need_bandwidth */
	unsigned int generation; /* it changes with the file */
} sres_site_t;

/* It waits a few seconds at most for the first reading. */
extern int sres_site_start(void);
extern void sres_site_stop(void);

/* One caller at a time has the site, and may call sres_site_learned(). */
extern const sres_site_t *sres_site_lock(void);
extern void sres_site_unlock(void);

extern const sres_learned_t *sres_site_learned(void);

/* The cluster's nodes, grouped into kinds that a job would find the same. */

typedef struct {
	sres_node_kind_t kind;
	bitstr_t *nodes;
} sres_node_set_t;

typedef SRES_VEC(sres_node_set_t) sres_node_sets_t;

/* They are a few seconds old at most, and valid until the next call. */
extern const sres_node_sets_t *sres_node_sets(const sres_site_t *site);
extern void sres_node_sets_free(void);

/* Takes out the nodes that the job's node lists and constraint rule out. */
extern void sres_nodes_narrow(bitstr_t *nodes, const job_desc_msg_t *job,
			      int node_count);

/* Whether the job's node list says that it must run on one of these. */
extern bool sres_nodes_have_required(bitstr_t *nodes, const job_desc_msg_t *job,
				     int node_count);

/* Whether sres_nodes_narrow() understands all that narrows the job's nodes. */
extern bool sres_nodes_are_known(const job_desc_msg_t *job);

#endif
