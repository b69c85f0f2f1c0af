/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Things to tell somebody: libraries collect them, callers print them. */

#ifndef SRES_MODEL_NOTICE_H
#define SRES_MODEL_NOTICE_H

#include "src/resctrl/base/text.h"

typedef enum {
	SRES_NOTICE_DEBUG, /* a decision or an operation, for the log */
	SRES_NOTICE_INFO, /* for the record only */
	SRES_NOTICE_WARNING, /* for the user, or the log */
	SRES_NOTICE_SHORTFALL, /* a request met in part; fatal under strict */
	SRES_NOTICE_ERROR, /* the step must not start */
} sres_notice_level_t;

typedef struct {
	sres_notice_level_t level;
	char *text; /* one line */
} sres_notice_t;

typedef SRES_VEC(sres_notice_t) sres_notices_t;

/* A text that is there already is not added again. notices may be NULL. */
extern void sres_notice(sres_notices_t *notices, sres_notice_level_t level,
			const char *fmt, ...) SRES_PRINTF(3, 4);
#define sres_debug(log, ...) sres_notice(log, SRES_NOTICE_DEBUG, __VA_ARGS__)

/* Adds an error's text, and returns -1. */
extern int sres_notice_error(sres_notices_t *notices, const sres_error_t *err);

extern void sres_notices_copy(sres_notices_t *to, const sres_notices_t *from);

/* Whether they keep a step from starting. */
extern bool sres_notices_fatal(const sres_notices_t *notices, bool strict);
extern void sres_notices_free(sres_notices_t *notices);

#endif
