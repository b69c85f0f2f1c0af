/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which jobs can be given mem_bw without harm, and giving it to them. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_CHARGE_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_CHARGE_H

#include "src/plugins/job_submit/resctrl/partitions.h"

/* Why no job of this cluster can be charged, or NULL. */
extern const char *sres_cluster_obstacle(void);

/* Why this job cannot be, or NULL. */
extern const char *sres_job_obstacle(const job_desc_msg_t *job,
				     const sres_partitions_t *partitions);

/* Whether it gets whole nodes, and with them all their mem_bw. */
extern bool sres_job_is_exclusive(const job_desc_msg_t *job,
				  const sres_partitions_t *partitions);

/* Whether it asks for that GRES in any way. */
extern bool sres_job_names_gres(const job_desc_msg_t *job, const char *name);

/*
 * Returns a list of TRES, which may be NULL, with that count of mem_bw in place
 * of any other, or with none for 0. Release it with xfree().
 */
extern char *sres_tres_with_charge(const char *list, uint64_t count);

#endif
