/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a file that has a JSON object on each line. */

#include "src/resctrl/base/json_lines.h"

#include <errno.h>
#include <string.h>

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
