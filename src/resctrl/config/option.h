/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Values as people write them, and the option --resctrl. */

#ifndef SRES_CONFIG_OPTION_H
#define SRES_CONFIG_OPTION_H

#include "src/resctrl/config/settings.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/units.h"

/* Values as people write them, in resctrl.yaml and in --resctrl alike. */

#define SRES_CLASS_NAME_MAX 64

/* Text that is pasted from a web page often has this character. */
#define SRES_NO_BREAK_SPACE "\xc2\xa0"

/* The forms that an amount may take. */
enum {
	SRES_FORM_FAIR = 1 << SRES_UNIT_FAIR,
	SRES_FORM_PERCENT = 1 << SRES_UNIT_PERCENT,
	SRES_FORM_SIZE = 1 << SRES_UNIT_BYTES,
	SRES_FORM_WAYS = 1 << SRES_UNIT_WAYS,
	SRES_FORM_RATE = 1 << SRES_UNIT_BYTES_PER_SECOND,
	SRES_FORM_ZERO = 1 << SRES_UNIT_NONE, /* 0 and none */

	SRES_FORMS_CACHE = SRES_FORM_FAIR | SRES_FORM_PERCENT | SRES_FORM_SIZE |
			   SRES_FORM_WAYS,
	SRES_FORMS_BANDWIDTH = SRES_FORM_PERCENT | SRES_FORM_RATE,
};

/* The errors quote the value and say what would be right. */
extern int sres_value_amount(const char *text, unsigned int forms,
			     sres_amount_t *amount, sres_error_t *err);
/* A bandwidth. 0 becomes 0%, which differs from a need that is not given. */
extern int sres_value_need(const char *text, sres_amount_t *need,
			   sres_error_t *err);
extern int sres_value_bool(const char *text, bool *value, sres_error_t *err);
extern int sres_value_count(const char *text, unsigned int *count,
			    sres_error_t *err);
extern int sres_value_seconds(const char *text, unsigned int *seconds,
			      sres_error_t *err);
extern int sres_value_class_name(const char *text, sres_error_t *err);

/* Checks the syntax of a Slurm host list, and the number of its hosts. */
extern int sres_value_hosts(const char *text, sres_error_t *err);

/* Fails with "'text' <message>". Unprintable bytes of the text are escaped. */
extern int sres_value_refuse(sres_error_t *err, const char *text,
			     const char *fmt, ...) SRES_PRINTF(3, 4);

/*
 * Fails with "'text' is not a known <what>", and suggests the nearest known
 * name, or lists them all if none is near.
 */
extern int sres_value_unknown(sres_error_t *err, const char *text,
			      const char *what, const sres_names_t *known);

/* The value of --resctrl, and how it reaches a node. */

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

/* The report that a step gets; never SRES_REPORT_OFF. */
extern sres_report_t sres_option_report(const sres_option_t *job,
					const sres_option_t *step);

/* What --resctrl=help prints, with its final newline. */
extern const char *sres_option_help(void);

#endif
