/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Building and reading JSON: objects, figures, and files of lines. */

#include "src/resctrl/util/json.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "src/resctrl/util/clock.h"

/* Short forms for building and reading json-c objects. */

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

/* Figures that may be unknown, in JSON and in words. */

static const sres_word_t unknown = { "unknown" };

extern void sres_figure_put(json_object *parent, const char *key,
			    uint64_t figure)
{
	if (figure > INT64_MAX)
		sres_json_put(parent, key, NULL);
	else
		sres_json_put_u64(parent, key, figure);
}

extern uint64_t sres_figure_get(json_object *parent, const char *key)
{
	bool ok = true;
	uint64_t figure = sres_json_get_u64(parent, key, &ok);

	return ok ? figure : SRES_UNKNOWN;
}

extern uint64_t sres_figure_sum(json_object *array, const char *key)
{
	uint64_t sum = SRES_UNKNOWN;

	sres_json_for_each (item, array)
		sres_figure_add(&sum, sres_figure_get(item, key));
	return sum;
}

extern uint64_t sres_figure_rate(uint64_t bytes, uint64_t nanoseconds)
{
	double rate;

	if ((bytes == SRES_UNKNOWN) || !nanoseconds)
		return SRES_UNKNOWN;
	rate = (double) bytes * SRES_NS_PER_SECOND / (double) nanoseconds;
	return (rate < (double) INT64_MAX) ? (uint64_t) rate : SRES_UNKNOWN;
}

extern sres_word_t sres_figure_bytes_word(uint64_t bytes)
{
	return (bytes == SRES_UNKNOWN) ? unknown : sres_bytes_word(bytes);
}

extern sres_word_t sres_figure_rate_word(uint64_t bytes_per_second)
{
	return (bytes_per_second == SRES_UNKNOWN) ?
		       unknown :
		       sres_rate_word(bytes_per_second);
}

/* Reading a file that has a JSON object on each line. */

#define MAX_BYTES ((size_t) SRES_LINE_MAX_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns its length, of which it keeps MAX_BYTES; or -1 at the file's end. */
static ssize_t _read_line(FILE *file, char *line)
{
	size_t length = 0;
	int next;

	while (((next = getc_unlocked(file)) != EOF) && (next != '\n') &&
	       (next != '\r'))
		if (length++ < MAX_BYTES)
			line[length - 1] = (char) next;
	line[SRES_MIN(length, MAX_BYTES)] = '\0';
	if ((next == '\r') && ((next = getc_unlocked(file)) != '\n'))
		ungetc(next, file);
	return (length || (next != EOF)) ? (ssize_t) length : -1;
}

/* Each value in an object or array follows a bracket or a comma. */
static size_t _count_values(const char *text)
{
	bool in_string = false;
	size_t count = 0;

	for (; *text; text++) {
		if (*text == '"')
			in_string = !in_string;
		else if (in_string && (*text == '\\') && text[1])
			text++;
		else if (!in_string && strchr("{[,", *text))
			count++;
	}
	return count;
}

/* Returns false if the line is blank. */
static bool _parse_line(sres_json_lines_t *lines, size_t length)
{
	const char *text = lines->line;

	if (length > MAX_BYTES) {
		sres_fail(&lines->damage, E2BIG, "longer than %d MiB",
			  SRES_LINE_MAX_MIB);
		return true;
	}
	if (strlen(text) != length) {
		sres_fail(&lines->damage, EINVAL, "a NUL byte");
		return true;
	}
	if (sres_starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	if (!text[strspn(text, " \t")])
		return false;
	lines->text = text;
	lines->utf8 = sres_is_utf8(text);
	if ((length > SRES_LINE_MAX_VALUES) &&
	    (_count_values(text) > SRES_LINE_MAX_VALUES))
		sres_fail(&lines->damage, E2BIG, "more than %d values",
			  SRES_LINE_MAX_VALUES);
	else
		lines->object = sres_json_parse(text, &lines->damage);
	return true;
}

extern bool sres_begins_compressed(const char *start)
{
	static const char *const marks[] = { "\x1f\x8b", "\3757zXZ",
					     "\x28\xb5\x2f\xfd", "BZh",
					     "\x04\x22\x4d\x18" };

	for (size_t i = 0; i < SRES_COUNT(marks); i++)
		if (sres_starts_with(start, marks[i]))
			return true;
	return false;
}

/* Fails for a file that no line can be read from. */
static int _check_start(const char *line, sres_error_t *err)
{
	if (sres_starts_with(line, "\xff\xfe") ||
	    sres_starts_with(line, "\xfe\xff"))
		return sres_fail(err, EILSEQ,
				 "it is in UTF-16; save it as UTF-8");
	if (sres_begins_compressed(line))
		return sres_fail(err, EILSEQ, "it is compressed; unpack it");
	return 0;
}

extern bool sres_json_lines_next(sres_json_lines_t *lines)
{
	ssize_t length;

	json_object_put(lines->object);
	lines->object = NULL;
	if (!lines->line)
		lines->line = sres_resize(NULL, MAX_BYTES + 1, 1);
	while ((length = _read_line(lines->file, lines->line)) >= 0) {
		if (!lines->number++ &&
		    _check_start(lines->line, &lines->failure))
			return false;
		if (_parse_line(lines, length))
			return true;
	}
	if (ferror(lines->file))
		sres_fail_errno(&lines->failure, "cannot read it");
	return false;
}

extern int sres_json_lines_end(sres_json_lines_t *lines, sres_error_t *err)
{
	json_object_put(lines->object);
	free(lines->line);
	if (lines->failure.code)
		return sres_fail(err, lines->failure.code, "%s",
				 lines->failure.text);
	return 0;
}
