/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short forms for building and reading json-c objects. */

#include "src/resctrl/base/json.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

extern json_object *sres_json_put(json_object *parent, const char *key,
				  json_object *value)
{
	if (key)
		json_object_object_add(parent, key, value);
	else
		json_object_array_add(parent, value);
	return value;
}

extern json_object *sres_json_put_object(json_object *parent, const char *key)
{
	return sres_json_put(parent, key, json_object_new_object());
}

extern json_object *sres_json_put_array(json_object *parent, const char *key)
{
	return sres_json_put(parent, key, json_object_new_array());
}

extern void sres_json_put_bool(json_object *parent, const char *key, bool value)
{
	sres_json_put(parent, key, json_object_new_boolean(value));
}

extern void sres_json_put_u64(json_object *parent, const char *key,
			      uint64_t value)
{
	sres_json_put(parent, key, json_object_new_int64((int64_t) value));
}

extern void sres_json_put_string(json_object *parent, const char *key,
				 const char *value)
{
	sres_json_put(parent, key,
		      value ? json_object_new_string(value) : NULL);
}

extern void sres_json_put_decimal(json_object *parent, const char *key,
				  long double value, int decimals)
{
	char *text = sres_format("%.*Lf", decimals, value);

	sres_json_put(parent, key,
		      json_object_new_double_s((double) value, text));
	free(text);
}

extern void sres_json_put_names(json_object *parent, const char *key,
				const sres_names_t *names)
{
	json_object *array = sres_json_put_array(parent, key);

	sres_vec_for_each (name, names)
		sres_json_put_string(array, NULL, *name);
}

extern void sres_json_put_bitset(json_object *parent, const char *key,
				 const sres_bitset_t *set)
{
	char *text = sres_bitset_format(set);

	sres_json_put_string(parent, key, text);
	free(text);
}

extern void sres_json_put_mask(json_object *parent, const char *key,
			       uint64_t mask)
{
	char *text = sres_format("%" PRIx64, mask);

	sres_json_put_string(parent, key, text);
	free(text);
}

extern const char *sres_json_bytes(json_object *object)
{
	return json_object_to_json_string_ext(object,
					      JSON_C_TO_STRING_NOSLASHESCAPE);
}

extern char *sres_json_text(json_object *object, bool pretty)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	if (pretty)
		flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	return sres_printable_json(
		json_object_to_json_string_ext(object, flags));
}

/* Not with JSON_TOKENER_STRICT: json-c 0.18 then refuses all but ASCII. */
extern json_object *sres_json_parse(const char *text, sres_error_t *err)
{
	json_tokener *tokener = json_tokener_new();
	json_object *object = json_tokener_parse_ex(tokener, text, -1);
	enum json_tokener_error reason = json_tokener_get_error(tokener);
	const char *problem = NULL;

	if (reason)
		problem = json_tokener_error_desc(reason);
	else if (!json_object_is_type(object, json_type_object))
		problem = "another type";
	else if ((size_t) tokener->char_offset < strlen(text))
		problem = "more follows it";
	json_tokener_free(tokener);
	if (!problem)
		return object;
	json_object_put(object);
	sres_fail(err, EINVAL, "not a JSON object (%s)", problem);
	return NULL;
}

static void _clear_ok(bool *ok)
{
	if (ok)
		*ok = false;
}

extern json_object *sres_json_get(json_object *parent, const char *key,
				  json_type type, bool *ok)
{
	json_object *member = NULL;

	if (json_object_object_get_ex(parent, key, &member) &&
	    json_object_is_type(member, type))
		return member;
	_clear_ok(ok);
	return NULL;
}

extern bool sres_json_get_bool(json_object *parent, const char *key, bool *ok)
{
	return json_object_get_boolean(
		sres_json_get(parent, key, json_type_boolean, ok));
}

extern uint64_t sres_json_get_u64(json_object *parent, const char *key,
				  bool *ok)
{
	int64_t value = json_object_get_int64(
		sres_json_get(parent, key, json_type_int, ok));

	if (value >= 0)
		return value;
	_clear_ok(ok);
	return 0;
}

extern const char *sres_json_get_string(json_object *parent, const char *key,
					bool *ok)
{
	return json_object_get_string(
		sres_json_get(parent, key, json_type_string, ok));
}

extern void sres_json_get_bitset(json_object *parent, const char *key,
				 sres_bitset_t *set)
{
	const char *text = sres_json_get_string(parent, key, NULL);

	if (text)
		sres_bitset_parse(set, text, NULL);
}

extern size_t sres_json_length(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}
