/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of small numbers, such as CPUs, and the kernel's list form of them. */

#ifndef SRES_UTIL_BITSET_H
#define SRES_UTIL_BITSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/resctrl/util/error.h"

/* Every member is less than this. */
#define SRES_BITSET_LIMIT 32768

/* All zeros is the empty set; it grows as needed. */
typedef struct {
	uint64_t *words;
	size_t size;
} sres_bitset_t;

#define sres_bitset_for_each(bit, set) \
	for (int(bit) = sres_bitset_next((set), 0); (bit) >= 0; \
	     (bit) = sres_bitset_next((set), (bit) + 1))

extern void sres_bitset_free(sres_bitset_t *set);
extern void sres_bitset_add(sres_bitset_t *set, int bit);
extern bool sres_bitset_has(const sres_bitset_t *set, int bit);

/* Returns the lowest member that is at least from, or -1. */
extern int sres_bitset_next(const sres_bitset_t *set, int from);
extern int sres_bitset_count(const sres_bitset_t *set);
extern int sres_bitset_count_common(const sres_bitset_t *a,
				    const sres_bitset_t *b);
extern bool sres_bitset_empty(const sres_bitset_t *set);
extern bool sres_bitset_overlap(const sres_bitset_t *a, const sres_bitset_t *b);
extern bool sres_bitset_within(const sres_bitset_t *part,
			       const sres_bitset_t *whole);
extern bool sres_bitset_equal(const sres_bitset_t *a, const sres_bitset_t *b);

/* To copy a set, "or" it into an empty one. */
extern void sres_bitset_or(sres_bitset_t *set, const sres_bitset_t *other);
extern void sres_bitset_and(sres_bitset_t *set, const sres_bitset_t *other);

/* Adds the members of "0-3,8" or "0 1 2". On failure the set is unchanged. */
extern int sres_bitset_parse(sres_bitset_t *set, const char *text,
			     sres_error_t *err);

/* Returns text like "0-3,8". The caller frees it. */
extern char *sres_bitset_format(const sres_bitset_t *set);

#endif
