/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job or step, as people name it to Slurm's commands. */

#ifndef SRES_USAGE_JOB_ID_H
#define SRES_USAGE_JOB_ID_H

#include "src/resctrl/usage/figure.h"

typedef struct {
	uint32_t number; /* of a job, an array or a heterogeneous job */
	uint64_t task; /* after a _; else SRES_UNKNOWN */
	uint64_t component; /* after a +; else SRES_UNKNOWN */
	char step[16]; /* "" for all */
} sres_job_id_t;

typedef SRES_VEC(sres_job_id_t) sres_job_ids_t;

/* 12, 12_3 or 12+1; then perhaps .0 or .batch. */
extern bool sres_job_id_parse(const char *text, sres_job_id_t *id);

/* The same with commas between them. Free the list after a failure too. */
extern bool sres_job_ids_parse(const char *text, sres_job_ids_t *ids);

/* Whether any of them names a step. The array's two are as in a record. */
extern bool sres_job_ids_match(const sres_job_ids_t *ids, uint64_t job,
			       uint64_t array_job, uint64_t array_task,
			       const char *step);

#endif
