/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The usage log: one record a line, from many writers. */

#ifndef SRES_USAGE_LOG_H
#define SRES_USAGE_LOG_H

#include <stdio.h>

#include "src/resctrl/base/json.h"

#define SRES_LOG_TIMEOUT_SECONDS 4

/*
 * Adds a line, whole or not at all. The file is opened for each record, so
 * rotating it needs no signal. It must be a regular file of the caller's.
 *
 * If the filesystem hangs, this fails after SRES_LOG_TIMEOUT_SECONDS, and
 * leaves a thread that waits for it.
 */
extern int sres_log_append(const char *path, json_object *record,
			   sres_error_t *err);

/*
 * Fails if root could not add a line. Root opens the file for that, and so may
 * create it; others can judge only its filesystem. This has no deadline.
 */
extern int sres_log_probe(const char *path, sres_error_t *err);

typedef struct {
	uint64_t count; /* of lines that are not valid records */
	uint64_t first; /* the number of the first one */
	sres_error_t damage; /* what is wrong with that line */
	uint64_t first_not_utf8; /* a line that was read all the same, or 0 */
} sres_log_bad_lines_t;

/* Calls visit for each record. To keep one, visit must json_object_get() it. */
extern int sres_log_scan(FILE *file,
			 void (*visit)(void *context, json_object *record),
			 void *context, sres_log_bad_lines_t *bad_lines,
			 sres_error_t *err);

#endif
