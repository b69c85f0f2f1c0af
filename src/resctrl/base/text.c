/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Strings, lists of names, and numbers in text. */

#include "src/resctrl/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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

extern char *sres_printable(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit), used = 0;
	size_t size = (4 * length) + sizeof("...");
	char *safe = sres_alloc(size, 1);

	for (size_t i = 0; i < length; i++) {
		unsigned char byte = text[i];

		if ((byte >= ' ') && (byte <= '~'))
			safe[used++] = text[i];
		else
			used += snprintf(safe + used, size - used, "\\x%02x",
					 byte);
	}
	if (text[length])
		snprintf(safe + used, size - used, "...");
	return safe;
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
