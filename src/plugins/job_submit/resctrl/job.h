/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a submitted job: its shape, and the names that rules go by. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_JOB_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_JOB_H

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/resctrl/schedule/demand.h"

/* The job's --resctrl, or NULL. */
extern const char *sres_job_option(char **spank_variables, uint32_t count);

extern sres_shape_t sres_job_shape(const job_desc_msg_t *job,
				   const part_record_t *partition);

/* With Slurm's defaults filled in. The caller frees both names. */
typedef struct {
	char *account;
	char *qos;
	bool may_be_suspended;
} sres_membership_t;

extern sres_membership_t sres_job_membership(const job_desc_msg_t *job,
					     const part_record_t *partition);

/* Why the GRES of a request must be refused to a job with these flags, or NULL.
 */
extern const char *sres_job_danger(const job_desc_msg_t *job, uint64_t flags);

#endif
