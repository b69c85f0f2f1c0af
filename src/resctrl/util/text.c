/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory, growing arrays, strings, lists of names, and numbers in text. */

#include "src/resctrl/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Allocation and growing arrays. */

static void *_abort_if_null(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

extern void *sres_alloc(size_t count, size_t size)
{
	return _abort_if_null(calloc(count ? count : 1, size));
}

extern void *sres_resize(void *memory, size_t count, size_t size)
{
	return _abort_if_null(reallocarray(memory, count ? count : 1, size));
}

extern void *sres_duplicate(const void *memory, size_t count, size_t size)
{
	void *copy = sres_resize(NULL, count, size);

	if (count)
		memcpy(copy, memory, count * size);
	return copy;
}

extern void *sres_vec_grow(void *at, size_t count, size_t size)
{
	/* The capacity is the count, rounded up to a power of two. */
	if (!(count & (count - 1)))
		at = sres_resize(at, count ? (2 * count) : 1, size);
	memset((char *) at + (count * size), 0, size);
	return at;
}

extern void sres_vec_erase(void *at, size_t *count, size_t index, size_t size)
{
	char *element = (char *) at + (index * size);

	(*count)--;
	memmove(element, element + size, (*count - index) * size);
}

/* Strings, lists of names, and numbers in text. */

extern char *sres_strdup(const char *text)
{
	return text ? sres_duplicate(text, strlen(text) + 1, 1) : NULL;
}

extern char *sres_strndup(const char *text, size_t length)
{
	size_t used = strnlen(text, length);

	return memcpy(sres_alloc(used + 1, 1), text, used);
}

extern char *sres_vformat(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		abort();
	return text;
}

extern char *sres_format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	return text;
}

extern void sres_append(char **text, const char *fmt, ...)
{
	size_t used = *text ? strlen(*text) : 0, more;
	va_list args;
	char *tail;

	va_start(args, fmt);
	tail = sres_vformat(fmt, args);
	va_end(args);
	more = strlen(tail) + 1;
	*text = sres_resize(*text, used + more, 1);
	memcpy(*text + used, tail, more);
	free(tail);
}

extern void sres_replace(char **text, const char *value)
{
	char *copy = sres_strdup(value);

	free(*text);
	*text = copy;
}

extern bool sres_equal(const char *a, const char *b)
{
	return (a && b) ? !strcmp(a, b) : (a == b);
}

extern bool sres_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

extern char *sres_trim(char *text)
{
	static const char space[] = " \t\r\n";
	size_t length;

	text += strspn(text, space);
	length = strlen(text);
	while (length && strchr(space, text[length - 1]))
		text[--length] = '\0';
	return text;
}

/* Returns the length of the first UTF-8 character, or 0 if it is invalid. */
static size_t _decode_character(const char *text, uint32_t *code)
{
	static const uint32_t min_code[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *) text;
	size_t length = 0;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	while ((bytes[0] << length) & 0x80)
		length++;
	if ((length < 2) || (length > 4))
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = (*code << 6) | (bytes[i] & 0x3f);
	}
	if ((*code < min_code[length]) || (*code > 0x10ffff) ||
	    ((*code >= 0xd800) && (*code <= 0xdfff)))
		return 0;
	return length;
}

/* Whether a character acts on a terminal, or cannot be seen there. */
static bool _is_control(uint32_t code)
{
	static const uint32_t ranges[][2] = {
		{ 0, 0x1f },	    { 0x7f, 0x9f },
		{ 0x200b, 0x200b }, /* a space without width */
		{ 0x2028, 0x202e }, /* ends of lines; the direction of text */
		{ 0x2060, 0x2069 }, /* more without width, and of direction */
		{ 0xfeff, 0xfeff }, /* the byte order mark */
	};

	for (size_t i = 0; i < SRES_COUNT(ranges); i++)
		if ((code >= ranges[i][0]) && (code <= ranges[i][1]))
			return true;
	return false;
}

typedef enum {
	FOR_RECORD,
	FOR_TERMINAL,
	FOR_JSON,
} destination_t;

static char *_escape(const char *text, size_t limit, destination_t destination)
{
	/* No byte grows to more than six, as in \u007f. */
	char *safe = sres_alloc(strnlen(text, limit) + 1, 6), *end = safe;

	while (*text) {
		uint32_t code;
		size_t valid = _decode_character(text, &code);
		size_t length = valid ? valid : 1;
		bool control = _is_control(code);

		if (length > limit) {
			sprintf(end, "...");
			break;
		}
		if ((destination == FOR_JSON) && !valid)
			end += sprintf(end, "\\\\x%02x", (unsigned char) *text);
		else if ((destination == FOR_JSON) && control && (code != '\n'))
			end += sprintf(end, "\\u%04x", code);
		else if (!valid || (control && (destination == FOR_TERMINAL)))
			for (size_t i = 0; i < length; i++)
				end += sprintf(end, "\\x%02x",
					       (unsigned char) text[i]);
		else
			end = mempcpy(end, text, length);
		text += length;
		limit -= length;
	}
	return sres_resize(safe, strlen(safe) + 1, 1);
}

/* The most columns that a byte of UTF-8 can add. Locales may be missing. */
static int _columns(unsigned char byte)
{
	const unsigned char first_wide = 0xe1, symbols = 0xe2;

	if ((byte & 0xc0) == 0x80)
		return 0;
	return ((byte >= first_wide) && (byte != symbols)) ? 2 : 1;
}

/* How many bytes of the text fit in so many columns, which are at least two. */
static size_t _bytes_that_fit(const char *text, size_t room)
{
	size_t length = 0, columns = 0;

	while (text[length] && ((columns += _columns(text[length])) <= room))
		length++;
	return length;
}

extern void sres_wrap(const char *text, size_t room, sres_names_t *lines)
{
	while (*text) {
		size_t length = _bytes_that_fit(text, room);
		const char *space = memrchr(text, ' ', length + 1);
		const char *comma = memrchr(text, ',', length);

		if (text[length] && space && (space > text))
			length = space - text;
		else if (text[length] && comma)
			length = comma + 1 - text;
		*sres_vec_push(lines) = sres_strndup(text, length);
		text += length + strspn(text + length, " ");
	}
}

extern void sres_append_wrapped(char **text, int indent, const char *words)
{
	const int width = 80;
	sres_names_t lines = { 0 };

	sres_wrap(words, width - indent, &lines);
	sres_vec_for_each (line, &lines) {
		if (line > lines.at)
			sres_append(text, "\n%*s", indent, "");
		sres_append(text, "%s", *line);
	}
	sres_names_free(&lines);
}

extern bool sres_is_utf8(const char *text)
{
	uint32_t code;

	for (size_t length; *text; text += length)
		if (!(length = _decode_character(text, &code)))
			return false;
	return true;
}

extern void sres_overwrite_invalid(char *text, char mark)
{
	uint32_t code;

	while (*text) {
		size_t length = _decode_character(text, &code);

		if (length)
			text += length;
		else
			*text++ = mark;
	}
}

extern char *sres_as_utf8(const char *text, size_t limit)
{
	return text ? _escape(text, limit, FOR_RECORD) : NULL;
}

extern char *sres_printable(const char *text, size_t limit)
{
	return _escape(text, limit, FOR_TERMINAL);
}

extern char *sres_printable_json(const char *json)
{
	return _escape(json, SRES_WHOLE_TEXT, FOR_JSON);
}

extern bool sres_parse_u64(const char *text, int base, uint64_t *value)
{
	const char *digits =
		(base == 16) ? "0123456789abcdefABCDEF" : "0123456789";
	int saved_errno = errno;
	uint64_t number;
	bool fits;

	if ((base == 16) && !strncasecmp(text, "0x", 2))
		text += 2;
	/* strtoull() alone would also accept spaces and a sign. */
	if (!*text || text[strspn(text, digits)])
		return false;
	errno = 0;
	number = strtoull(text, NULL, base);
	if ((fits = !errno))
		*value = number;
	errno = saved_errno;
	return fits;
}

extern void sres_names_add(sres_names_t *names, const char *name)
{
	char **slot = sres_vec_push(names);

	*slot = sres_strdup(name);
}

extern void sres_names_split(sres_names_t *names, const char *text,
			     const char *separators)
{
	char *copy = sres_strdup(text), *rest = copy;

	while (rest) {
		const char *name = sres_trim(strsep(&rest, separators));

		if (*name)
			sres_names_add(names, name);
	}
	free(copy);
}

extern void sres_names_remove(sres_names_t *names, size_t index)
{
	free(names->at[index]);
	sres_vec_remove(names, index);
}

extern bool sres_names_has(const sres_names_t *names, const char *name)
{
	sres_vec_for_each (each, names)
		if (sres_equal(*each, name))
			return true;
	return false;
}

static int _compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *) a, *(char *const *) b);
}

extern void sres_names_sort(sres_names_t *names)
{
	if (names->count)
		qsort((void *) names->at, names->count, sizeof(char *),
		      _compare_names);
}

extern bool sres_names_search(const sres_names_t *names, const char *name)
{
	return names->count &&
	       bsearch((void *) &name, (void *) names->at, names->count,
		       sizeof(char *), _compare_names);
}

extern void sres_names_copy(sres_names_t *to, const sres_names_t *from)
{
	sres_vec_for_each (each, from)
		sres_names_add(to, *each);
}

extern char *sres_names_join(const sres_names_t *names, const char *separator)
{
	size_t size = 1;
	char *text, *end;

	sres_vec_for_each (each, names)
		size += strlen(separator) + strlen(*each);
	end = text = sres_alloc(size, 1);
	for (size_t i = 0; i < names->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), names->at[i]);
	return text;
}

extern void sres_names_free(sres_names_t *names)
{
	sres_vec_for_each (each, names)
		free(*each);
	sres_vec_free(names);
}
