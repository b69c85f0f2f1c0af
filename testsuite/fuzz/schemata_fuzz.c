/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes schemata: what is read must survive being written out. */

#include "src/resctrl/kernel/schemata.h"
#include "testsuite/fuzz/fuzz.h"

extern void fuzz_text(const char *text, size_t size)
{
	const sres_hardware_t *hardware = fuzz_hardware();
	uint64_t *values = sres_schemata_new(hardware);
	uint64_t *again = sres_schemata_new(hardware);
	sres_names_t lacking = { 0 };
	sres_error_t err;
	char *written;

	(void) size;
	sres_schemata_read(hardware, text, values);
	written = sres_schemata_format(hardware, values);
	sres_schemata_read(hardware, written, again);
	require(!memcmp(values, again,
			hardware->slots.count * sizeof(*values)));
	if (sres_schemata_check_form(text, &err) ||
	    sres_schemata_check(hardware, text, &lacking, &err))
		fuzz_check_error(&err);
	else
		require(!sres_schemata_check(hardware, written, &lacking,
					     &err));
	sres_names_free(&lacking);
	free(written);
	free(values);
	free(again);
}
