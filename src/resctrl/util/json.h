/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Building and reading JSON: objects, figures, and files of lines. */

#ifndef SRES_UTIL_JSON_H
#define SRES_UTIL_JSON_H

#include <json.h>
#include <stdio.h>

#include "src/resctrl/util/bitset.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/units.h"

/* Short forms for building and reading json-c objects. */

/* With a NULL key, these append to an array. A NULL value is null. */
extern json_object *sres_json_put(json_object *parent, const char *key,
				  json_object *value);
extern json_object *sres_json_put_object(json_object *parent, const char *key);
extern json_object *sres_json_put_array(json_object *parent, const char *key);
extern void sres_json_put_bool(json_object *parent, const char *key,
			       bool value);

/* The value must be below 2^63, since older json-c has no unsigned type. */
extern void sres_json_put_u64(json_object *parent, const char *key,
			      uint64_t value);

/* It is written with so many decimals. */
extern void sres_json_put_decimal(json_object *parent, const char *key,
				  long double value, int decimals);

extern void sres_json_put_string(json_object *parent, const char *key,
				 const char *value);
extern void sres_json_put_names(json_object *parent, const char *key,
				const sres_names_t *names);

/* As a string like "0-3,8". */
extern void sres_json_put_bitset(json_object *parent, const char *key,
				 const sres_bitset_t *set);

/* As a hexadecimal string, like a mask in a schemata file. */
extern void sres_json_put_mask(json_object *parent, const char *key,
			       uint64_t mask);

/*
 * For other programs and people: valid JSON, whatever bytes its strings have.
 * Unless pretty, it is one line. The caller frees it.
 */
extern char *sres_json_text(json_object *object, bool pretty);

/*
 * For our own processes: one line, from which sres_json_parse() gets back every
 * byte of every string. It belongs to the object.
 */
extern const char *sres_json_bytes(json_object *object);

/* Returns NULL unless the whole text is one JSON object. */
extern json_object *sres_json_parse(const char *text, sres_error_t *err);

/*
 * If a member is missing or has another type, these return NULL, 0 or false,
 * and set *ok to false. They never set it to true, so one test after many calls
 * is enough. Pass a NULL ok for an optional member.
 */
extern json_object *sres_json_get(json_object *parent, const char *key,
				  json_type type, bool *ok);
extern bool sres_json_get_bool(json_object *parent, const char *key, bool *ok);
extern uint64_t sres_json_get_u64(json_object *parent, const char *key,
				  bool *ok);

/* The string belongs to the object. */
extern const char *sres_json_get_string(json_object *parent, const char *key,
					bool *ok);
extern void sres_json_get_bitset(json_object *parent, const char *key,
				 sres_bitset_t *set);

/* Returns the length of an array, or 0 for NULL. */
extern size_t sres_json_length(json_object *array);

/* Declares item as each element of an array in turn, up to the first null. */
#define sres_json_for_each(item, array) \
	for (size_t item##_index = 0, item##_go = 1; item##_go; item##_go = 0) \
		for (json_object * (item); \
		     (item##_index < sres_json_length(array)) && \
		     ((item) = \
			      json_object_array_get_idx(array, item##_index)); \
		     item##_index++)

/* These return the member with that key and type, or NULL. */
static inline json_object *sres_json_array(json_object *parent, const char *key)
{
	return sres_json_get(parent, key, json_type_array, NULL);
}

static inline json_object *sres_json_object(json_object *parent,
					    const char *key)
{
	return sres_json_get(parent, key, json_type_object, NULL);
}

/* Figures that may be unknown, in JSON and in words. */

/* SRES_UNKNOWN is written as null. Anything but a count is read as unknown. */
extern void sres_figure_put(json_object *parent, const char *key,
			    uint64_t figure);
extern uint64_t sres_figure_get(json_object *parent, const char *key);

/* The sum of a member over an array of objects. */
extern uint64_t sres_figure_sum(json_object *array, const char *key);

/* Bytes per second. */
extern uint64_t sres_figure_rate(uint64_t bytes, uint64_t nanoseconds);

/* As sres_bytes_word() and sres_rate_word(), or "unknown". */
extern sres_word_t sres_figure_bytes_word(uint64_t bytes);
extern sres_word_t sres_figure_rate_word(uint64_t bytes_per_second);

/* Reading a file that has a JSON object on each line. */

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
	const char *text; /* without a byte order mark */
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
