/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables that describe a struct: to store, read, print, copy and free it. */

#ifndef SRES_UTIL_FIELDS_H
#define SRES_UTIL_FIELDS_H

#include <stddef.h>

#include "src/resctrl/util/json.h"

typedef enum {
	SRES_FIELD_TEXT, /* char *, which may be NULL */
	SRES_FIELD_NAME, /* the same, but it must be safe as a part of a path */
	SRES_FIELD_CHARS, /* an array of char */
	SRES_FIELD_BOOL,
	SRES_FIELD_MAYBE, /* an int: 1 for true, 0 for false, -1 for unknown */
	SRES_FIELD_INT, /* an int of -1 or more; 0 is written too */
	SRES_FIELD_UNSIGNED, /* of any size; below 2^50 */
	SRES_FIELD_FIGURE, /* uint64_t below 2^63, or SRES_UNKNOWN */
	SRES_FIELD_FIGURES, /* an array of those, as an object */
	SRES_FIELD_MASK, /* uint64_t, as a hexadecimal string */
	SRES_FIELD_ENUM, /* as one of the field's words */
	SRES_FIELD_BITSET, /* as a string like "0-3,8" */
	SRES_FIELD_WORDS, /* sres_names_t, as one string with spaces */
	SRES_FIELD_STRUCT,
} sres_field_kind_t;

/*
 * One member of a struct. A table of them ends with { 0 }, and must list every
 * member that owns memory. A member that is empty, zero or unknown is left out
 * of the JSON, unless the field says otherwise.
 */
typedef struct sres_field {
	const char *key; /* "" puts a struct's members among its parent's */
	size_t offset;
	size_t size; /* of the member, or of one element */
	sres_field_kind_t kind; /* the same */
	bool is_vec; /* it is an SRES_VEC */
	bool is_pointer; /* to one value, or NULL */
	bool always; /* it is written even so, and unknown is null */
	bool required; /* the same, and it must be there to be read */
	bool derived; /* it is freed and copied, but never stored */
	uint64_t max; /* of a number, unless it is 0 */
	const struct sres_field *fields; /* of a struct */
	const char *const *words; /* of an enum, by value; NULL ends them */
	const char *(*key_of)(int index); /* for each of the figures */

	/* For a column that sresctrl prints and explains */
	const char *heading; /* NULL leaves it out of the text */
	int cell;
	const char *help;
} sres_field_t;

/* The last arguments are the kind, and then any of the later members. */
#define SRES_FIELD_AS(name, type, member, ...) \
	{ .key = (name), \
	  .offset = offsetof(type, member), \
	  .size = sizeof(__typeof__(((type *) 0)->member)), \
	  .kind = SRES_FIELD_##__VA_ARGS__ }
#define SRES_FIELD(type, member, ...) \
	SRES_FIELD_AS(#member, type, member, __VA_ARGS__)
#define SRES_VEC_FIELD(type, member, ...) \
	SRES_VEC_FIELD_AS(#member, type, member, __VA_ARGS__)
#define SRES_VEC_FIELD_AS(name, type, member, ...) \
	{ .key = (name), \
	  .offset = offsetof(type, member), \
	  .size = sizeof(__typeof__(*((type *) 0)->member.at)), \
	  .is_vec = true, \
	  .kind = SRES_FIELD_##__VA_ARGS__ }

/* The same for members that other programs read, which are always written. */
#define SRES_PUBLIC(...) SRES_FIELD(__VA_ARGS__, .always = true)
#define SRES_PUBLIC_VEC(...) SRES_VEC_FIELD(__VA_ARGS__, .always = true)
#define SRES_PUBLIC_POINTER(type, member, table) \
	{ .key = #member, \
	  .offset = offsetof(type, member), \
	  .size = sizeof(*((type *) 0)->member), \
	  .kind = SRES_FIELD_STRUCT, \
	  .is_pointer = true, \
	  .always = true, \
	  .fields = (table) }

/* Returns a new JSON object, or NULL for NULL. */
extern json_object *sres_fields_encode(const sres_field_t *fields,
				       const void *from);

/*
 * Fills a zeroed struct, and ignores keys that the table lacks. It fails, with
 * the key, if a member is missing or wrong. Free the struct either way.
 */
extern int sres_fields_decode(const sres_field_t *fields, json_object *object,
			      void *to, sres_error_t *err);

/* As one line that keeps every byte of every string. The caller frees it. */
extern char *sres_fields_format(const sres_field_t *fields, const void *from);

/* Reads such a line, as sres_fields_decode() does. */
extern int sres_fields_parse(const sres_field_t *fields, const char *text,
			     void *to, sres_error_t *err);

/* Turns a struct that was assigned from another into an independent copy. */
extern void sres_fields_duplicate(const sres_field_t *fields, void *copy);

/* Frees what the listed members own, and zeroes them. owner may be NULL. */
extern void sres_fields_free(const sres_field_t *fields, void *owner);

#endif
