/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of small numbers, such as CPUs, and the kernel's list form of them. */

#include "src/resctrl/util/bitset.h"

#include <errno.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

static uint64_t _get_word(const sres_bitset_t *set, size_t index)
{
	return (index < set->size) ? set->words[index] : 0;
}

static void _grow(sres_bitset_t *set, size_t size)
{
	if (set->words && (size <= set->size))
		return;
	set->words = sres_resize(set->words, size, sizeof(uint64_t));
	memset(set->words + set->size, 0,
	       (size - set->size) * sizeof(uint64_t));
	set->size = size;
}

extern void sres_bitset_free(sres_bitset_t *set)
{
	free(set->words);
	*set = (sres_bitset_t) { 0 };
}

extern void sres_bitset_add(sres_bitset_t *set, int bit)
{
	size_t index = (size_t) bit / 64;

	_grow(set, index + 1);
	set->words[index] |= UINT64_C(1) << ((size_t) bit % 64);
}

extern bool sres_bitset_has(const sres_bitset_t *set, int bit)
{
	return (bit >= 0) && ((_get_word(set, bit / 64) >> (bit % 64)) & 1);
}

extern int sres_bitset_next(const sres_bitset_t *set, int from)
{
	uint64_t wanted = UINT64_MAX << (from % 64);

	for (size_t i = from / 64; i < set->size; i++, wanted = UINT64_MAX)
		if (set->words[i] & wanted)
			return (int) (i * 64) +
			       __builtin_ctzll(set->words[i] & wanted);
	return -1;
}

extern int sres_bitset_count(const sres_bitset_t *set)
{
	return sres_bitset_count_common(set, set);
}

extern int sres_bitset_count_common(const sres_bitset_t *a,
				    const sres_bitset_t *b)
{
	int count = 0;

	for (size_t i = 0; i < a->size; i++)
		count += __builtin_popcountll(a->words[i] & _get_word(b, i));
	return count;
}

extern bool sres_bitset_empty(const sres_bitset_t *set)
{
	return !sres_bitset_overlap(set, set);
}

extern bool sres_bitset_overlap(const sres_bitset_t *a, const sres_bitset_t *b)
{
	for (size_t i = 0; (i < a->size) && (i < b->size); i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

extern bool sres_bitset_within(const sres_bitset_t *part,
			       const sres_bitset_t *whole)
{
	for (size_t i = 0; i < part->size; i++)
		if (part->words[i] & ~_get_word(whole, i))
			return false;
	return true;
}

extern bool sres_bitset_equal(const sres_bitset_t *a, const sres_bitset_t *b)
{
	return sres_bitset_within(a, b) && sres_bitset_within(b, a);
}

extern void sres_bitset_or(sres_bitset_t *set, const sres_bitset_t *other)
{
	_grow(set, other->size);
	for (size_t i = 0; i < other->size; i++)
		set->words[i] |= other->words[i];
}

extern void sres_bitset_and(sres_bitset_t *set, const sres_bitset_t *other)
{
	for (size_t i = 0; i < set->size; i++)
		set->words[i] &= _get_word(other, i);
}

/* Parses a member and moves *text past it. Returns -1 if it is invalid. */
static int _parse_member(const char **text)
{
	size_t digits = strspn(*text, "0123456789");
	unsigned long value = strtoul(*text, NULL, 10);

	*text += digits;
	return (digits && (value < SRES_BITSET_LIMIT)) ? (int) value : -1;
}

extern int sres_bitset_parse(sres_bitset_t *set, const char *text,
			     sres_error_t *err)
{
	const char *next = text + strspn(text, SEPARATORS);
	sres_bitset_t parsed = { 0 };
	int rc = 0;

	while (*next) {
		int first = _parse_member(&next), last = first;

		if (*next == '-') {
			next++;
			last = _parse_member(&next);
		}
		if ((first < 0) || (last < first) ||
		    (*next && !strchr(SEPARATORS, *next))) {
			char *safe = sres_printable(text, 60);

			rc = sres_fail(
				err, EINVAL,
				"'%s' is not a list like 0-3,8 of numbers below %d",
				safe, SRES_BITSET_LIMIT);
			free(safe);
			break;
		}
		for (int bit = last; bit >= first; bit--)
			sres_bitset_add(&parsed, bit);
		next += strspn(next, SEPARATORS);
	}
	if (!rc)
		sres_bitset_or(set, &parsed);
	sres_bitset_free(&parsed);
	return rc;
}

extern char *sres_bitset_format(const sres_bitset_t *set)
{
	char *text = sres_strdup("");
	int first = sres_bitset_next(set, 0);

	while (first >= 0) {
		int last = first;

		while (sres_bitset_has(set, last + 1))
			last++;
		sres_append(&text, "%s%d", *text ? "," : "", first);
		if (last > first)
			sres_append(&text, "-%d", last);
		first = sres_bitset_next(set, last + 1);
	}
	return text;
}
