/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors that the libraries fill in and their callers report. */

#ifndef SRES_BASE_ERROR_H
#define SRES_BASE_ERROR_H

#define SRES_PRINTF(string, first) \
	__attribute__((format(printf, string, first)))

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

#endif
