/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors that the libraries fill in and their callers report. */

#include "src/resctrl/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
