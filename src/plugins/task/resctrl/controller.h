/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests to slurmctld. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONTROLLER_H
#define SRES_PLUGINS_TASK_RESCTRL_CONTROLLER_H

/*
 * With retry, a request that gets no answer is repeated for five minutes, which
 * outlasts a restart of slurmctld or its backup's takeover.
 */

#include <stdbool.h>
#include <stdint.h>

#include "src/resctrl/base/error.h"

typedef struct {
	char *qos; /* "" if it has none; the caller frees it */
	bool oversubscribed;
} sres_job_facts_t;

extern int sres_controller_describe_job(uint32_t job_id, bool retry,
					sres_job_facts_t *facts,
					sres_error_t *err);

/* Always with retry. The code is EPERM if the job cannot be requeued. */
extern int sres_controller_requeue(uint32_t job_id, sres_error_t *err);

/*
 * The reason gets the prefix "resctrl: ". A node that is drained already keeps
 * the reason that it has.
 */
extern int sres_controller_drain(const char *node, const char *reason,
				 bool retry, sres_error_t *err);

#endif
