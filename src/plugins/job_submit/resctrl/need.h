/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mem_bw that a job needs: by its option, its class or its name. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_NEED_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_NEED_H

#include "src/plugins/job_submit/resctrl/partitions.h"
#include "src/resctrl/config/option.h"

typedef struct {
	uint64_t count; /* it may be more than a node has */
	bool declared; /* the user has asked for it, or chosen its class */
} sres_need_t;

/* It fails only if the chosen class is unknown, or forbidden on every node. */
extern int sres_need_find(const job_desc_msg_t *job,
			  const sres_option_t *option, const sres_site_t *site,
			  const sres_partitions_t *partitions,
			  sres_need_t *need, sres_error_t *err);

#endif
