/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors and notices: the libraries fill them in, and callers print them. */

#ifndef SRES_UTIL_ERROR_H
#define SRES_UTIL_ERROR_H

#include "src/resctrl/util/text.h"

/* Errors that the libraries fill in and their callers report. */

typedef struct {
	int code; /* an errno value */
	char text[1024]; /* the action, its object and the reason */
} sres_error_t;

/* All three accept a NULL err, leave the code in errno, and return -1. */
extern int sres_fail(sres_error_t *err, int code, const char *fmt, ...)
	SRES_PRINTF(3, 4);

/* Takes the code from errno and appends its description. */
extern int sres_fail_errno(sres_error_t *err, const char *fmt, ...)
	SRES_PRINTF(2, 3);

/* Puts "<context>: " before the text that err already holds. */
extern int sres_fail_within(sres_error_t *err, const char *fmt, ...)
	SRES_PRINTF(2, 3);

/* Things to tell somebody: libraries collect them, callers print them. */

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

/* "debug", "note" and so on, by level. NULL ends them. */
extern const char *const sres_notice_levels[];

/* A text that is there already is not added again. notices may be NULL. */
extern void sres_notice(sres_notices_t *notices, sres_notice_level_t level,
			const char *fmt, ...) SRES_PRINTF(3, 4);

/* Adds an error's text, and returns -1. */
extern int sres_notice_error(sres_notices_t *notices, const sres_error_t *err);

extern bool sres_notices_have(const sres_notices_t *notices, const char *text);
extern void sres_notices_copy(sres_notices_t *to, const sres_notices_t *from);

/* Whether they keep a step from starting. */
extern bool sres_notices_fatal(const sres_notices_t *notices, bool strict);
extern void sres_notices_free(sres_notices_t *notices);

/*
 * The log of the calling thread. Lines wait there until the plugin or the
 * command prints and frees them, since printing can block, and must not do so
 * under one of the ledger's locks.
 */
extern sres_notices_t *sres_log(void);

#define sres_debug(...) sres_notice(sres_log(), SRES_NOTICE_DEBUG, __VA_ARGS__)
#define sres_info(...) sres_notice(sres_log(), SRES_NOTICE_INFO, __VA_ARGS__)
#define sres_warning(...) \
	sres_notice(sres_log(), SRES_NOTICE_WARNING, __VA_ARGS__)
#define sres_error(...) sres_notice(sres_log(), SRES_NOTICE_ERROR, __VA_ARGS__)

/* Logs an error's text, and returns -1. */
#define sres_log_error(err) sres_notice_error(sres_log(), err)

#endif
