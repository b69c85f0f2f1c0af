/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables that describe a struct: to store, read, print, copy and free it. */

#include "src/resctrl/util/fields.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define UNSIGNED_MAX ((UINT64_C(1) << 50) - 1)

typedef SRES_VEC(char) vec_t;

/* A member's values: a vector's elements, a pointer's target, or itself. */
static vec_t _values(const sres_field_t *field, const void *owner)
{
	vec_t values = { (char *) owner + field->offset, 1 };

	if (field->is_vec) {
		memcpy(&values, values.at, sizeof(values));
	} else if (field->is_pointer) {
		values.at = *(char **) values.at;
		values.count = values.at ? 1 : 0;
	}
	return values;
}

/* Makes a member zero, without freeing anything. */
static void _zero(const sres_field_t *field, void *owner)
{
	size_t size = field->is_pointer ? sizeof(void *) : field->size;

	memset((char *) owner + field->offset, 0,
	       field->is_vec ? sizeof(vec_t) : size);
}

static uint64_t _get_number(const sres_field_t *field, const void *value)
{
	if (field->size == sizeof(uint64_t))
		return *(const uint64_t *) value;
	if (field->size == sizeof(uint32_t))
		return *(const uint32_t *) value;
	return *(const uint8_t *) value;
}

/* Returns whether the number fits. */
static bool _set_number(const sres_field_t *field, void *value, uint64_t number)
{
	if (field->size == sizeof(uint64_t))
		*(uint64_t *) value = number;
	else if (field->size == sizeof(uint32_t))
		*(uint32_t *) value = number;
	else
		*(uint8_t *) value = number;
	return _get_number(field, value) == number;
}

static bool _is_empty(const sres_field_t *field, const void *owner)
{
	vec_t values = _values(field, owner);

	if (field->is_vec || field->is_pointer)
		return !values.count;
	switch (field->kind) {
	case SRES_FIELD_TEXT:
	case SRES_FIELD_NAME:
		return !*(char **) values.at;
	case SRES_FIELD_CHARS:
		return !*values.at;
	case SRES_FIELD_INT:
	case SRES_FIELD_FIGURES:
		return false;
	case SRES_FIELD_MAYBE:
		return *(int *) values.at < 0;
	case SRES_FIELD_FIGURE:
		return *(uint64_t *) values.at == SRES_UNKNOWN;
	case SRES_FIELD_BITSET:
		return sres_bitset_empty((sres_bitset_t *) values.at);
	case SRES_FIELD_WORDS:
		return !((sres_names_t *) values.at)->count;
	case SRES_FIELD_STRUCT:
		for (field = field->fields; field->key; field++)
			if (!_is_empty(field, values.at))
				return false;
		return true;
	default:
		return !_get_number(field, values.at);
	}
}

static void _encode_members(const sres_field_t *field, const void *from,
			    json_object *object);

static void _encode_value(const sres_field_t *field, const void *value,
			  json_object *parent, const char *key)
{
	char *text;

	switch (field->kind) {
	case SRES_FIELD_TEXT:
	case SRES_FIELD_NAME:
		sres_json_put_string(parent, key, *(char *const *) value);
		break;
	case SRES_FIELD_CHARS:
		sres_json_put_string(parent, key, value);
		break;
	case SRES_FIELD_BOOL:
		sres_json_put_bool(parent, key, *(const bool *) value);
		break;
	case SRES_FIELD_INT:
		sres_json_put(parent, key,
			      json_object_new_int(*(const int *) value));
		break;
	case SRES_FIELD_UNSIGNED:
		sres_json_put_u64(parent, key, _get_number(field, value));
		break;
	case SRES_FIELD_MAYBE:
		sres_json_put(
			parent, key,
			(*(const int *) value < 0) ?
				NULL :
				json_object_new_boolean(*(const int *) value));
		break;
	case SRES_FIELD_FIGURE:
		sres_figure_put(parent, key, *(const uint64_t *) value);
		break;
	case SRES_FIELD_FIGURES:
		if (*field->key)
			parent = sres_json_put_object(parent, key);
		for (size_t i = 0; i < field->size / sizeof(uint64_t); i++)
			sres_figure_put(parent, field->key_of((int) i),
					((const uint64_t *) value)[i]);
		break;
	case SRES_FIELD_MASK:
		sres_json_put_mask(parent, key, _get_number(field, value));
		break;
	case SRES_FIELD_ENUM:
		sres_json_put_string(parent, key,
				     field->words[_get_number(field, value)]);
		break;
	case SRES_FIELD_BITSET:
		sres_json_put_bitset(parent, key, value);
		break;
	case SRES_FIELD_WORDS:
		text = sres_names_join(value, " ");
		sres_json_put_string(parent, key, text);
		free(text);
		break;
	case SRES_FIELD_STRUCT:
		_encode_members(field->fields, value,
				*field->key ?
					sres_json_put_object(parent, key) :
					parent);
	}
}

static void _encode_members(const sres_field_t *field, const void *from,
			    json_object *object)
{
	for (; field->key; field++) {
		vec_t values = _values(field, from);
		json_object *parent = object;

		if (field->derived || (!field->required && !field->always &&
				       _is_empty(field, from)))
			continue;
		if (field->is_vec)
			parent = sres_json_put_array(object, field->key);
		else if (!values.count)
			sres_json_put(object, field->key, NULL);
		for (size_t i = 0; i < values.count; i++)
			_encode_value(field, values.at + (i * field->size),
				      parent,
				      field->is_vec ? NULL : field->key);
	}
}

extern json_object *sres_fields_encode(const sres_field_t *fields,
				       const void *from)
{
	json_object *object = from ? json_object_new_object() : NULL;

	if (from)
		_encode_members(fields, from, object);
	return object;
}

extern char *sres_fields_format(const sres_field_t *fields, const void *from)
{
	json_object *object = sres_fields_encode(fields, from);
	char *text = sres_strdup(sres_json_bytes(object));

	json_object_put(object);
	return text;
}

static bool _decode_text(const sres_field_t *field, const char *text,
			 void *value)
{
	switch (field->kind) {
	case SRES_FIELD_TEXT:
		*(char **) value = sres_strdup(text);
		return true;
	case SRES_FIELD_NAME:
		*(char **) value = sres_strdup(text);
		return !strchr(text, '/') && (*text != '.');
	case SRES_FIELD_CHARS:
		snprintf(value, field->size, "%s", text);
		return true;
	case SRES_FIELD_MASK:
		return sres_parse_u64(text, 16, value);
	case SRES_FIELD_ENUM:
		for (size_t i = 0; field->words[i]; i++)
			if (sres_equal(text, field->words[i]))
				return _set_number(field, value, i);
		return false;
	case SRES_FIELD_BITSET:
		return !sres_bitset_parse(value, text, NULL);
	case SRES_FIELD_WORDS:
		sres_names_split(value, text, " ");
		return true;
	default:
		return false;
	}
}

/* json-c reads every larger number as INT64_MAX. */
static bool _decode_number(const sres_field_t *field, int64_t number,
			   void *value)
{
	uint64_t max = (field->kind == SRES_FIELD_FIGURE) ? (INT64_MAX - 1) :
							    UNSIGNED_MAX;

	if (field->kind == SRES_FIELD_INT)
		return (number >= -1) &&
		       ((*(int *) value = (int) number) == number);
	if ((field->kind != SRES_FIELD_UNSIGNED) &&
	    (field->kind != SRES_FIELD_FIGURE))
		return false;
	return ((uint64_t) number <= (field->max ? field->max : max)) &&
	       _set_number(field, value, number);
}

static bool _decode_plain(const sres_field_t *field, json_object *json,
			  void *value)
{
	switch (json_object_get_type(json)) {
	case json_type_string:
		return _decode_text(field, json_object_get_string(json), value);
	case json_type_boolean:
		return ((field->kind == SRES_FIELD_BOOL) ||
			(field->kind == SRES_FIELD_MAYBE)) &&
		       _set_number(field, value, json_object_get_boolean(json));
	case json_type_int:
		return _decode_number(field, json_object_get_int64(json),
				      value);
	default:
		return false;
	}
}

static const char *_decode_members(const sres_field_t *fields,
				   json_object *object, void *to);

/*
 * This and the next two return the key that is missing or wrong, or NULL. json
 * is NULL for a member that is absent or null.
 */
static const char *_decode_value(const sres_field_t *field, json_object *json,
				 void *value)
{
	static const sres_field_t figure = { .kind = SRES_FIELD_FIGURE,
					     .size = sizeof(uint64_t) };
	bool nests = (field->kind == SRES_FIELD_STRUCT) ||
		     (field->kind == SRES_FIELD_FIGURES);

	if (!json && (field->kind == SRES_FIELD_FIGURE))
		*(uint64_t *) value = SRES_UNKNOWN;
	else if (!json && (field->kind == SRES_FIELD_MAYBE))
		*(int *) value = -1;
	if (!nests)
		return (json && !_decode_plain(field, json, value)) ?
			       field->key :
			       NULL;
	if (json && !json_object_is_type(json, json_type_object))
		return field->key;
	if (field->kind == SRES_FIELD_STRUCT)
		return _decode_members(field->fields, json, value);

	for (size_t i = 0; i < field->size / sizeof(uint64_t); i++) {
		const char *key = field->key_of((int) i);
		json_object *number = json_object_object_get(json, key);

		((uint64_t *) value)[i] = SRES_UNKNOWN;
		if (number &&
		    !_decode_plain(&figure, number, (uint64_t *) value + i))
			return key;
	}
	return NULL;
}

/* Gives a vector or a pointer a new, zeroed value, and returns that. */
static void *_push(const sres_field_t *field, void *owner)
{
	vec_t values = _values(field, owner);

	values.at = sres_vec_grow(values.at, values.count++, field->size);
	memcpy((char *) owner + field->offset, &values,
	       field->is_vec ? sizeof(values) : sizeof(values.at));
	return values.at + ((values.count - 1) * field->size);
}

static const char *_decode_member(const sres_field_t *field, json_object *json,
				  void *to)
{
	const char *wrong = NULL;

	if (!field->is_vec && !field->is_pointer)
		return _decode_value(field, json, _values(field, to).at);
	if (!json)
		return NULL;
	if (field->is_pointer)
		return _decode_value(field, json, _push(field, to));
	if (!json_object_is_type(json, json_type_array))
		return field->key;
	for (size_t i = 0; !wrong && (i < sres_json_length(json)); i++) {
		json_object *element = json_object_array_get_idx(json, i);

		wrong = element ? _decode_value(field, element,
						_push(field, to)) :
				  field->key;
	}
	return wrong;
}

/* Without an object, nothing is required, and all figures become unknown. */
static const char *_decode_members(const sres_field_t *field,
				   json_object *object, void *to)
{
	const char *wrong = NULL;

	for (; !wrong && field->key; field++) {
		json_object *json =
			*field->key ?
				json_object_object_get(object, field->key) :
				object;

		if (object && !json && field->required)
			wrong = field->key;
		else if (!field->derived)
			wrong = _decode_member(field, json, to);
	}
	return wrong;
}

extern int sres_fields_decode(const sres_field_t *fields, json_object *object,
			      void *to, sres_error_t *err)
{
	const char *wrong = _decode_members(fields, object, to);

	return wrong ? sres_fail(err, EINVAL, "\"%s\" is missing or wrong",
				 wrong) :
		       0;
}

extern int sres_fields_parse(const sres_field_t *fields, const char *text,
			     void *to, sres_error_t *err)
{
	json_object *object = sres_json_parse(text, err);
	int rc = object ? sres_fields_decode(fields, object, to, err) : -1;

	json_object_put(object);
	return rc;
}

/* The copy starts with the same bytes as the original. */
static void _duplicate_value(const sres_field_t *field, void *copy)
{
	sres_bitset_t set = { 0 };
	sres_names_t names = { 0 };

	if (field->kind <= SRES_FIELD_NAME) {
		*(char **) copy = sres_strdup(*(char **) copy);
	} else if (field->kind == SRES_FIELD_BITSET) {
		sres_bitset_or(&set, copy);
		*(sres_bitset_t *) copy = set;
	} else if (field->kind == SRES_FIELD_WORDS) {
		sres_names_copy(&names, copy);
		*(sres_names_t *) copy = names;
	} else if (field->kind == SRES_FIELD_STRUCT) {
		sres_fields_duplicate(field->fields, copy);
	}
}

extern void sres_fields_duplicate(const sres_field_t *fields, void *copy)
{
	for (const sres_field_t *field = fields; field->key; field++) {
		bool apart = field->is_vec || field->is_pointer;
		vec_t values = _values(field, copy);

		if (apart)
			_zero(field, copy);
		for (size_t i = 0; i < values.count; i++) {
			void *value = values.at + (i * field->size);

			if (apart)
				value = memcpy(_push(field, copy), value,
					       field->size);
			_duplicate_value(field, value);
		}
	}
}

extern void sres_fields_free(const sres_field_t *fields, void *owner)
{
	for (const sres_field_t *field = fields; owner && field->key; field++) {
		vec_t values = _values(field, owner);

		for (size_t i = 0; i < values.count; i++) {
			void *value = values.at + (i * field->size);

			if (field->kind <= SRES_FIELD_NAME)
				free(*(char **) value);
			else if (field->kind == SRES_FIELD_BITSET)
				sres_bitset_free(value);
			else if (field->kind == SRES_FIELD_WORDS)
				sres_names_free(value);
			else if (field->kind == SRES_FIELD_STRUCT)
				sres_fields_free(field->fields, value);
		}
		if (field->is_vec || field->is_pointer)
			free(values.at);
		_zero(field, owner);
	}
}
