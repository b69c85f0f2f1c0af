/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Structures as flat bytes, for the same build to read back at once. */

#ifndef SRES_BASE_PACK_H
#define SRES_BASE_PACK_H

/*
 * The same calls write and read, so that one function serves both ways: pack a
 * structure's own bytes, then each thing that it points to. On reading, those
 * calls replace the pointers that came with the bytes. After a failure they
 * give zeros and NULL, so what was read can always be freed.
 */

#include "src/resctrl/base/bitset.h"
#include "src/resctrl/base/text.h"

/* All zeros is ready for writing; the caller frees data. */
typedef struct {
	char *data;
	size_t size;
	size_t at;
	bool reading;
	bool failed; /* it has read past the end */

	/* What is read points into data, and must neither grow nor be freed. */
	bool in_place;
} sres_pack_t;

/* What so many bytes take up in a pack, where everything is aligned. */
#define SRES_PACKED_SIZE(size) \
	(((size) + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1))

extern void sres_pack_bytes(sres_pack_t *pack, void *bytes, size_t size);
extern void sres_pack_text(sres_pack_t *pack, char **text);
extern void sres_pack_names(sres_pack_t *pack, sres_names_t *names);
extern void sres_pack_bitset(sres_pack_t *pack, sres_bitset_t *set);

/* The bytes of the elements. The count has come with the vector's own. */
#define sres_pack_vec(pack, vec) \
	((vec)->at = sres_pack_array((pack), (vec)->at, &(vec)->count, \
				     sizeof(*(vec)->at)))
extern void *sres_pack_array(sres_pack_t *pack, void *at, size_t *count,
			     size_t size);

/* Ends what was written with a checksum. */
extern void sres_pack_seal(sres_pack_t *pack);

/* Starts to read data, which stays the caller's; false unless it is intact. */
extern bool sres_pack_open(sres_pack_t *pack, char *data, size_t size);

#endif
