/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a file that has a JSON object on each line. */

#ifndef SRES_BASE_JSON_LINES_H
#define SRES_BASE_JSON_LINES_H

#include <stdio.h>

#include "src/resctrl/base/json.h"

/*
 * A line past either limit is not parsed. json-c takes up to 800 bytes for a
 * value, so these bound the memory; no record of ours comes near them.
 */
#define SRES_LINE_MAX_MIB 4
#define SRES_LINE_MAX_VALUES 131072

/* Set the file, and leave the rest zero. */
typedef struct {
	FILE *file;
	char *line;

	/* Of the line that was read last */
	uint64_t number;
	json_object *object; /* NULL if the line is damaged */
	sres_error_t damage; /* then, how */
	bool utf8;

	sres_error_t failure; /* its code is set if the rest cannot be read */
} sres_json_lines_t;

/*
 * Reads the next line that is not blank, however its lines end. Returns false
 * at the end of the file, and after a failure.
 */
extern bool sres_json_lines_next(sres_json_lines_t *lines);

/* Frees the reader, but leaves the file open. Fails if the reading did. */
extern int sres_json_lines_end(sres_json_lines_t *lines, sres_error_t *err);

/* Whether a file's first bytes are those of gzip, xz, zstd, bzip2 or lz4. */
extern bool sres_begins_compressed(const char *start);

#endif
