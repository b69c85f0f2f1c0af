/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes CPU lists: what is read must survive being written out. */

#include "testsuite/fuzz/fuzz.h"

extern void fuzz_text(const char *text, size_t size)
{
	sres_bitset_t set = { 0 }, again = { 0 };
	sres_error_t err;
	char *written;

	(void) size;
	if (sres_bitset_parse(&set, text, &err)) {
		fuzz_check_error(&err);
		require(sres_bitset_empty(&set));
	}
	written = sres_bitset_format(&set);
	require(!sres_bitset_parse(&again, written, &err));
	require(sres_bitset_equal(&set, &again));
	free(written);
	sres_bitset_free(&set);
	sres_bitset_free(&again);
}
