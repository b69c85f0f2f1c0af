/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of --resctrl, and how it reaches a node. */

#ifndef SRES_POLICY_OPTION_H
#define SRES_POLICY_OPTION_H

#include "src/resctrl/model/request.h"
#include "src/resctrl/policy/values.h"

/*
 * Environment variables of a step: the --resctrl of sbatch or salloc, and that
 * of this srun. Users can set both, so the node parses them again.
 */
#define SRES_JOB_OPTION_ENV "SLURM_RESCTRL_JOB_OPTION"
#define SRES_STEP_OPTION_ENV "SLURM_RESCTRL_STEP_OPTION"

/* Set by an srun that allocates its job: its option is then the job's. */
#define SRES_ALLOCATES_ENV "SLURM_RESCTRL_ALLOCATES"

/* Slurm's own variable for the option. The job's record in slurmctld has it. */
#define SRES_SPANK_OPTION_ENV "_SLURM_SPANK_OPTION_resctrl_resctrl"

#define SRES_OPTION_MAX_BYTES 1024

typedef enum {
	SRES_REPORT_NONE, /* not given */
	SRES_REPORT_TEXT,
	SRES_REPORT_JSON,
	SRES_REPORT_OFF, /* a step has none, though its job asks for one */
} sres_report_t;

/* All zeros asks for nothing. There is nothing to free. */
typedef struct {
	sres_limits_t limits;
	sres_amount_t need_bandwidth; /* see sres_value_need() */
	char class[SRES_CLASS_NAME_MAX + 1]; /* "" for none */
	sres_report_t report;
	bool strict;
	bool help;
} sres_option_t;

/* NULL and "" ask for nothing. On failure the option is all zeros. */
extern int sres_option_parse(const char *text, sres_option_t *option,
			     sres_error_t *err);

/*
 * Sets the limits and switches of a request from both options. Returns the name
 * of the chosen class, which is "" if there is none.
 */
extern const char *sres_option_to_request(const sres_option_t *job,
					  const sres_option_t *step,
					  sres_request_t *request);

/* The report that a step gets; never SRES_REPORT_OFF. */
extern sres_report_t sres_option_report(const sres_option_t *job,
					const sres_option_t *step);

/* What --resctrl=help prints, with its final newline. */
extern const char *sres_option_help(void);

#endif
