/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Values as people write them, in resctrl.yaml and in --resctrl alike. */

#ifndef SRES_POLICY_VALUES_H
#define SRES_POLICY_VALUES_H

#include "src/resctrl/base/text.h"
#include "src/resctrl/base/units.h"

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

#endif
