/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turning a job's shape, --resctrl, class and learned need into GRES. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_CONVERT_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_CONVERT_H

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/resctrl/schedule/demand.h"

/* Reading a submitted job: its shape, and the names that rules go by. */

/* The job's --resctrl, or NULL. */
extern const char *sres_job_option(char **spank_variables, uint32_t count);

/* With Slurm's defaults filled in. The caller frees both names. */
typedef struct {
	char *account;
	char *qos;
	bool may_be_suspended;
} sres_membership_t;

/* Why a job with these flags must not have the request's GRES, or NULL. */
extern const char *sres_job_danger(const job_desc_msg_t *job, uint64_t flags);

/* Turning a job's --resctrl, its class and its learned need into GRES. */

typedef struct {
	sres_placement_t placement;
	sres_shape_t shape;
	bitstr_t *excluded; /* nodes where those GRES would not do; or NULL */
} sres_conversion_t;

/* option is the job's --resctrl, or NULL. This leaves the job as it is. */
extern sres_conversion_t sres_convert(const job_desc_msg_t *job,
				      const char *option);

/* Adds the GRES, and fixes the shape that they were worked out for. */
extern void sres_conversion_apply(const sres_conversion_t *conversion,
				  job_desc_msg_t *job);
extern void sres_conversion_free(sres_conversion_t *conversion);

#endif
