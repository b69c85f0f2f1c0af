/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. */

#ifndef SRES_TESTSUITE_FUZZ_FUZZ_H
#define SRES_TESTSUITE_FUZZ_FUZZ_H

#include <stdio.h>
#include <string.h>

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/util/text.h"

/* Beyond not crashing: what must be true of whatever a parser accepts. */
#define require(condition) \
	do { \
		if (!(condition)) { \
			fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, \
				__LINE__, #condition); \
			abort(); \
		} \
	} while (0)

/* Each target defines this. text has a NUL after its size bytes. */
extern void fuzz_text(const char *text, size_t size);

/* For libFuzzer, and for the replay of a corpus without it. */
extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Two domains of L3 under CDP and of MB, and three control groups. */
extern const sres_hardware_t *fuzz_hardware(void);

/* An error must be one line that is safe to log. */
extern void fuzz_check_error(const sres_error_t *err);

#endif
