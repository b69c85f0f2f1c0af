/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short forms for building and reading json-c objects. */

#ifndef SRES_BASE_JSON_H
#define SRES_BASE_JSON_H

#include <json.h>

#include "src/resctrl/base/bitset.h"
#include "src/resctrl/base/text.h"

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

#endif
