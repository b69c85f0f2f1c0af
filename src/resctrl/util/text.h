/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory, growing arrays, strings, lists of names, and numbers in text. */

#ifndef SRES_UTIL_TEXT_H
#define SRES_UTIL_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Allocation and growing arrays. */

#define SRES_PRINTF(string, first) \
	__attribute__((format(printf, string, first)))

#define SRES_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SRES_MIN(a, b) (((a) < (b)) ? (a) : (b))
#define SRES_MAX(a, b) (((a) > (b)) ? (a) : (b))

/*
 * Like Slurm's xmalloc(), these abort when memory runs out and so never return
 * NULL. Every input that decides a size is bounded. Release with free().
 */
extern void *sres_alloc(size_t count, size_t size) /* zeroed */
	__attribute__((returns_nonnull));
extern void *sres_resize(void *memory, size_t count, size_t size)
	__attribute__((returns_nonnull));
extern void *sres_duplicate(const void *memory, size_t count, size_t size)
	__attribute__((returns_nonnull));

/* A growing array. All zeros is empty; release with sres_vec_free(). */
#define SRES_VEC(type) \
	struct { \
		type *at; \
		size_t count; \
	}

/* Appends a zeroed element and returns its address. The others may move. */
#define sres_vec_push(vec) \
	((vec)->at = \
		 sres_vec_grow((vec)->at, (vec)->count, sizeof(*(vec)->at)), \
	 &(vec)->at[(vec)->count++])

/* Removes the element at an index, and keeps the order of the rest. */
#define sres_vec_remove(vec, index) \
	sres_vec_erase((vec)->at, &(vec)->count, (index), sizeof(*(vec)->at))

#define sres_vec_free(vec) (free((vec)->at), (vec)->at = NULL, (vec)->count = 0)

/* Declares item as a pointer to each element in turn. */
#define sres_vec_for_each(item, vec) \
	for (__typeof__(*(vec)->at) *(item) = (vec)->at; \
	     (item) && ((item) < (vec)->at + (vec)->count); (item)++)

extern void *sres_vec_grow(void *at, size_t count, size_t size)
	__attribute__((returns_nonnull));
extern void sres_vec_erase(void *at, size_t *count, size_t index, size_t size);

/* Strings, lists of names, and numbers in text. */

/* The caller frees every string that these return. */
extern char *sres_strdup(const char *text); /* returns NULL for NULL */
extern char *sres_strndup(const char *text, size_t length);
extern char *sres_format(const char *fmt, ...) SRES_PRINTF(1, 2);
extern char *sres_vformat(const char *fmt, va_list args) SRES_PRINTF(1, 0);

/* Appends to *text, which may be NULL. */
extern void sres_append(char **text, const char *fmt, ...) SRES_PRINTF(2, 3);

/* Frees *text and puts a copy of value, which may be NULL, in its place. */
extern void sres_replace(char **text, const char *value);

/* NULL equals only NULL. */
extern bool sres_equal(const char *a, const char *b);
extern bool sres_starts_with(const char *text, const char *prefix);

/* Removes white space from both ends, in place. Returns the new start. */
extern char *sres_trim(char *text);

/*
 * A name is any bytes, and stays so inside this project. These three make a
 * copy for the outside: text in any script is kept, and each byte that is not
 * UTF-8 becomes \xNN. What follows the first limit bytes becomes "...".
 */
#define SRES_WHOLE_TEXT ((size_t) PTRDIFF_MAX)

/* For a record. It returns NULL for NULL. */
extern char *sres_as_utf8(const char *text, size_t limit);

/* For one line of a log or terminal: control characters become \xNN too. */
extern char *sres_printable(const char *text, size_t limit);

/* For the text of a JSON value, in which they become \uNNNN. */
extern char *sres_printable_json(const char *json);

/*
 * Appends printable words to a line that has so many columns already. It breaks
 * them into lines of 80 columns, and indents the later ones by as many.
 */
extern void sres_append_wrapped(char **text, int indent, const char *words);

extern bool sres_is_utf8(const char *text);

/* Puts the mark in place of each byte that is not UTF-8. */
extern void sres_overwrite_invalid(char *text, char mark);

/* Returns false unless all the text is digits. Base 16 allows a leading 0x. */
extern bool sres_parse_u64(const char *text, int base, uint64_t *value);

typedef SRES_VEC(char *) sres_names_t;

extern void sres_names_add(sres_names_t *names, const char *name);
/* Splits text at any of the separators; adds each trimmed, non-empty part. */
extern void sres_names_split(sres_names_t *names, const char *text,
			     const char *separators);
/*
 * Cuts printable text into lines of so many columns, at least two: at a space,
 * or else after a comma, or else anywhere.
 */
extern void sres_wrap(const char *text, size_t room, sres_names_t *lines);
extern void sres_names_remove(sres_names_t *names, size_t index);
extern bool sres_names_has(const sres_names_t *names, const char *name);
/* Sorts by strcmp(), which the binary search of sres_names_search() needs. */
extern void sres_names_sort(sres_names_t *names);
extern bool sres_names_search(const sres_names_t *names, const char *name);
extern void sres_names_copy(sres_names_t *to, const sres_names_t *from);
extern char *sres_names_join(const sres_names_t *names, const char *separator);
extern void sres_names_free(sres_names_t *names);

#endif
