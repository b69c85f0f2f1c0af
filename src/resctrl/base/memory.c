/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation and growing arrays. */

#include "src/resctrl/base/memory.h"

#include <string.h>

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
