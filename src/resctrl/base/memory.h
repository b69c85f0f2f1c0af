/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation and growing arrays. */

#ifndef SRES_BASE_MEMORY_H
#define SRES_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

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

#endif
