/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job that the options of "sresctrl plan" describe. */

#ifndef SRES_SRESCTRL_PLAN_JOB_H
#define SRES_SRESCTRL_PLAN_JOB_H

#include "src/resctrl/policy/condition.h"
#include "src/resctrl/policy/option.h"
#include "src/sresctrl/common/command.h"

typedef struct {
	sres_facts_t facts;
	sres_option_t job_option;
	sres_option_t step_option;
	sres_bitset_t cpus;
} sres_plan_job_t;

/* Any failure is a usage error. The caller frees job->cpus either way. */
extern int sres_plan_job_read(const sres_args_t *args,
			      const sres_hardware_t *hardware,
			      const sres_bitset_t *slurms_cpus,
			      sres_plan_job_t *job, sres_error_t *err);

#endif
