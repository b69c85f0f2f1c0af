/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks of the planner, and what it is granted. */

#ifndef SRES_MODEL_REQUEST_H
#define SRES_MODEL_REQUEST_H

#include "src/resctrl/model/notice.h"
#include "src/resctrl/model/policy.h"

#define SRES_STEP_EXTERN "extern"

/* It owns nothing: all pointers and sets are the caller's. */
typedef struct {
	const sres_policy_t *policy; /* of the node that runs the step */
	uint32_t job_id;
	const char *step; /* "0", "batch", ...; no spaces, dots or slashes */
	const char *qos; /* kept for the job's later steps; may be NULL */

	/* The extern step before its first adoption: it has no process. */
	bool idle;

	sres_bitset_t job_cpus;
	sres_bitset_t step_cpus;
	sres_bitset_t gpu_cpus; /* those near the job's GPUs */
	bool confined; /* tasks cannot leave their CPUs */
	bool exclusive; /* the job has the node to itself */

	const sres_class_t *class; /* NULL for none */
	bool class_chosen; /* with class=, not by a rule */
	bool class_for_job; /* and that by sbatch or salloc */
	sres_limits_t job_limits; /* from sbatch or salloc */
	sres_limits_t step_limits; /* from srun */
	bool strict;
	bool report; /* the user will miss a monitoring group */
} sres_request_t;

typedef struct {
	bool admitted; /* otherwise the notices say why not */
	char *class; /* its name, or NULL */
	char *control; /* the control group; "" is the root */
	char *standing; /* the group of its class, or NULL */
	bool monitored; /* it gets a monitoring group there */

	/*
	 * For each slot of the hardware, or NULL if it has none. Slots that
	 * the step's cores do not use are SRES_UNSET. In observe mode these
	 * are what the step would get.
	 */
	uint64_t *values;
	sres_bitset_t private_slots; /* those whose ways are reserved */
	bool enforced; /* false in observe mode, and while disabled */
	sres_notices_t notices;
} sres_grant_t;

extern void sres_grant_free(sres_grant_t *grant);

#endif
