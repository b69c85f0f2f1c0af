/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a change to a pending job leaves its GRES right. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_UPDATE_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_UPDATE_H

#include "src/plugins/job_submit/resctrl/compat.h"

/* Returns why the change must be refused, or NULL. The caller frees it. */
extern char *sres_update_check(const job_desc_msg_t *change,
			       const job_record_t *job);

#endif
