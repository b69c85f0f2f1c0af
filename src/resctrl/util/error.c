/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors and notices: the libraries fill them in, and callers print them. */

#include "src/resctrl/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Errors that the libraries fill in and their callers report. */

static void _fill(sres_error_t *err, int code, const char *reason,
		  const char *fmt, va_list args)
{
	/* The arguments may point into err. */
	sres_error_t next = { .code = code };
	size_t used;

	vsnprintf(next.text, sizeof(next.text), fmt, args);
	used = strlen(next.text);
	if (reason)
		snprintf(next.text + used, sizeof(next.text) - used, ": %s",
			 reason);
	if (err)
		*err = next;
	errno = code;
}

extern int sres_fail(sres_error_t *err, int code, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	_fill(err, code, NULL, fmt, args);
	va_end(args);
	return -1;
}

extern int sres_fail_errno(sres_error_t *err, const char *fmt, ...)
{
	int code = errno;
	char buffer[128];
	va_list args;

	va_start(args, fmt);
	_fill(err, code, strerror_r(code, buffer, sizeof(buffer)), fmt, args);
	va_end(args);
	return -1;
}

extern int sres_fail_within(sres_error_t *err, const char *fmt, ...)
{
	va_list args;

	if (!err)
		return -1;
	va_start(args, fmt);
	_fill(err, err->code, err->text, fmt, args);
	va_end(args);
	return -1;
}

/* Things to tell somebody: libraries collect them, callers print them. */

const char *const sres_notice_levels[] = {
	[SRES_NOTICE_DEBUG] = "debug",
	[SRES_NOTICE_INFO] = "note",
	[SRES_NOTICE_WARNING] = "warning",
	[SRES_NOTICE_SHORTFALL] = "shortfall",
	[SRES_NOTICE_ERROR] = "error",
	NULL,
};

extern bool sres_notices_have(const sres_notices_t *notices, const char *text)
{
	sres_vec_for_each (notice, notices)
		if (sres_equal(notice->text, text))
			return true;
	return false;
}

extern void sres_notice(sres_notices_t *notices, sres_notice_level_t level,
			const char *fmt, ...)
{
	va_list args;
	char *text;

	if (!notices)
		return;
	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	if (sres_notices_have(notices, text))
		free(text);
	else
		*sres_vec_push(notices) = (sres_notice_t) { level, text };
}

extern int sres_notice_error(sres_notices_t *notices, const sres_error_t *err)
{
	sres_notice(notices, SRES_NOTICE_ERROR, "%s", err->text);
	return -1;
}

extern void sres_notices_copy(sres_notices_t *to, const sres_notices_t *from)
{
	sres_vec_for_each (notice, from)
		sres_notice(to, notice->level, "%s", notice->text);
}

extern bool sres_notices_fatal(const sres_notices_t *notices, bool strict)
{
	sres_notice_level_t level =
		strict ? SRES_NOTICE_SHORTFALL : SRES_NOTICE_ERROR;

	sres_vec_for_each (notice, notices)
		if (notice->level >= level)
			return true;
	return false;
}

extern void sres_notices_free(sres_notices_t *notices)
{
	sres_vec_for_each (notice, notices)
		free(notice->text);
	sres_vec_free(notices);
}

extern sres_notices_t *sres_log(void)
{
	static __thread sres_notices_t log;

	return &log;
}
