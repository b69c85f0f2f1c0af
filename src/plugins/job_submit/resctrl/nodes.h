/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cluster's nodes, grouped into kinds that a job would find the same. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_NODES_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_NODES_H

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/plugins/job_submit/resctrl/site.h"
#include "src/resctrl/schedule/demand.h"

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
