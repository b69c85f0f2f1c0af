/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Structures as flat bytes, for the same build to read back at once. */

#include "src/resctrl/base/pack.h"

#include <string.h>

/* Odd, so that no change to one word can leave the checksum as it was. */
#define MIXER UINT64_C(0x9e3779b97f4a7c15)

/* Both ends are aligned, so there is room for the padding too. */
static bool _has_left(sres_pack_t *pack, size_t count, size_t size)
{
	pack->failed |= (count > (pack->size - pack->at) / size);
	return !pack->failed;
}

extern void sres_pack_bytes(sres_pack_t *pack, void *bytes, size_t size)
{
	size_t padded = SRES_PACKED_SIZE(size);

	if (!size)
		return;
	if (!pack->reading) {
		if (padded > pack->size - pack->at) {
			pack->size = 2 * (pack->at + padded);
			pack->data = sres_resize(pack->data, pack->size, 1);
		}
		memcpy(pack->data + pack->at, bytes, size);
		memset(pack->data + pack->at + size, 0, padded - size);
	} else if (_has_left(pack, size, 1)) {
		memcpy(bytes, pack->data + pack->at, size);
	} else {
		memset(bytes, 0, size);
		return;
	}
	pack->at += padded;
}

extern void *sres_pack_array(sres_pack_t *pack, void *at, size_t *count,
			     size_t size)
{
	size_t capacity = 1;

	if (pack->reading) {
		if (!*count || !_has_left(pack, *count, size)) {
			*count = 0;
			return NULL;
		}
		if (pack->in_place) {
			at = pack->data + pack->at;
			pack->at += SRES_PACKED_SIZE(*count * size);
			return at;
		}
		/* As sres_vec_grow() expects it. */
		while (capacity < *count)
			capacity *= 2;
		at = sres_resize(NULL, capacity, size);
	}
	sres_pack_bytes(pack, at, *count * size);
	return at;
}

extern void sres_pack_text(sres_pack_t *pack, char **text)
{
	size_t size;

	/* A pointer that was read tells only whether there is a text. */
	if (!*text)
		return;
	size = pack->reading ? 0 : (strlen(*text) + 1);
	sres_pack_bytes(pack, &size, sizeof(size));
	*text = sres_pack_array(pack, *text, &size, 1);
	if (pack->reading && *text)
		(*text)[size - 1] = '\0';
}

extern void sres_pack_names(sres_pack_t *pack, sres_names_t *names)
{
	sres_pack_vec(pack, names);
	sres_vec_for_each (name, names)
		sres_pack_text(pack, name);
}

extern void sres_pack_bitset(sres_pack_t *pack, sres_bitset_t *set)
{
	set->words = sres_pack_array(pack, set->words, &set->size,
				     sizeof(*set->words));
}

static uint64_t _checksum(const char *data, size_t size)
{
	uint64_t sum = size, word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		sum = (sum ^ word) * MIXER;
		sum ^= sum >> 32;
	}
	return sum;
}

extern void sres_pack_seal(sres_pack_t *pack)
{
	uint64_t sum = _checksum(pack->data, pack->at);

	sres_pack_bytes(pack, &sum, sizeof(sum));
}

extern bool sres_pack_open(sres_pack_t *pack, char *data, size_t size)
{
	uint64_t sum;

	*pack = (sres_pack_t) { .reading = true, .failed = true };
	if ((size <= sizeof(sum)) || (size % sizeof(sum)))
		return false;
	size -= sizeof(sum);
	memcpy(&sum, data + size, sizeof(sum));
	if (sum != _checksum(data, size))
		return false;
	*pack = (sres_pack_t) { .data = data, .size = size, .reading = true };
	return true;
}
