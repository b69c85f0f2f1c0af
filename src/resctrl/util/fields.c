/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables that describe a struct, to store it as JSON, copy it and free it. */

#include "src/resctrl/util/fields.h"

#include <stdio.h>
#include <string.h>

#define UNSIGNED_LIMIT (UINT64_C(1) << 50)

typedef SRES_VEC(char) vec_t;

/* The values of a member: the elements of a vector, or else just itself. */
static vec_t _values(const sres_field_t *field, const void *owner)
{
	vec_t values = { (char *) owner + field->offset, 1 };

	if (field->is_vec)
		memcpy(&values, (char *) owner + field->offset, sizeof(values));
	return values;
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

	if (field->is_vec)
		return !values.count;
	switch (field->kind) {
	case SRES_FIELD_TEXT:
	case SRES_FIELD_NAME:
		return !*(char **) values.at;
	case SRES_FIELD_CHARS:
		return !*values.at;
	case SRES_FIELD_INT:
		return false;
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

		if (!field->required && _is_empty(field, from))
			continue;
		if (field->is_vec)
			parent = sres_json_put_array(object, field->key);
		for (size_t i = 0; i < values.count; i++)
			_encode_value(field, values.at + (i * field->size),
				      parent,
				      field->is_vec ? NULL : field->key);
	}
}

extern json_object *sres_fields_encode(const sres_field_t *fields,
				       const void *from)
{
	json_object *object = json_object_new_object();

	_encode_members(fields, from, object);
	return object;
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

static bool _decode_value(const sres_field_t *field, json_object *json,
			  void *value)
{
	int64_t number;

	switch (json_object_get_type(json)) {
	case json_type_string:
		return _decode_text(field, json_object_get_string(json), value);
	case json_type_boolean:
		return (field->kind == SRES_FIELD_BOOL) &&
		       _set_number(field, value, json_object_get_boolean(json));
	case json_type_int:
		number = json_object_get_int64(json);
		if (field->kind == SRES_FIELD_INT)
			return (number >= -1) &&
			       ((*(int *) value = (int) number) == number);
		return (field->kind == SRES_FIELD_UNSIGNED) &&
		       ((uint64_t) number < UNSIGNED_LIMIT) &&
		       _set_number(field, value, number);
	case json_type_object:
		return (field->kind == SRES_FIELD_STRUCT) &&
		       sres_fields_decode(field->fields, json, value);
	default:
		return false;
	}
}

/* Appends a zeroed element to a vector member, and returns it. */
static void *_push(const sres_field_t *field, void *owner)
{
	vec_t values = _values(field, owner);

	values.at = sres_vec_grow(values.at, values.count++, field->size);
	memcpy((char *) owner + field->offset, &values, sizeof(values));
	return values.at + ((values.count - 1) * field->size);
}

extern bool sres_fields_decode(const sres_field_t *fields, json_object *object,
			       void *to)
{
	bool ok = true;

	for (const sres_field_t *field = fields; ok && field->key; field++) {
		json_object *json = object;

		if (*field->key)
			json = json_object_object_get(object, field->key);
		if (!json)
			ok = !field->required;
		else if (!field->is_vec)
			ok = _decode_value(field, json, _values(field, to).at);
		else if ((ok = json_object_is_type(json, json_type_array)))
			for (size_t i = 0; ok && (i < sres_json_length(json));
			     i++)
				ok = _decode_value(
					field,
					json_object_array_get_idx(json, i),
					_push(field, to));
	}
	return ok;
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
		vec_t values = _values(field, copy);

		if (field->is_vec)
			memset((char *) copy + field->offset, 0, sizeof(vec_t));
		for (size_t i = 0; i < values.count; i++) {
			void *value = values.at + (i * field->size);

			if (field->is_vec)
				value = memcpy(_push(field, copy), value,
					       field->size);
			_duplicate_value(field, value);
		}
	}
}

extern void sres_fields_free(const sres_field_t *fields, void *owner)
{
	for (const sres_field_t *field = fields; field->key; field++) {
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
		if (field->is_vec)
			free(values.at);
		memset((char *) owner + field->offset, 0,
		       field->is_vec ? sizeof(vec_t) : field->size);
	}
}
