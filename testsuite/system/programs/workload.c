/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory traffic of a known size, for the emulated counters. */

/*
 *	workload rate MEGABYTES_PER_SECOND SECONDS
 *	workload loop BYTES PASSES
 *
 * The first makes as many loads as the counters take for that rate, at 8 bytes
 * each, and catches up after a pause. The second is for the cache model: it
 * loads each line of so much memory, again and again.
 */

#include <err.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/text.h"

#define BYTES_PER_LOAD 8
#define LINE_BYTES 64
#define TICKS_PER_SECOND 10

static void _load(const volatile char *memory, uint64_t count, uint64_t stride)
{
	for (uint64_t i = 0; i < count; i++)
		(void) memory[i * stride];
}

static void _keep_rate(uint64_t megabytes, uint64_t seconds)
{
	uint64_t loads = megabytes * 1000000 / BYTES_PER_LOAD;
	uint64_t due = sres_clock_ns();
	static volatile char byte;

	for (uint64_t tick = 0; tick < seconds * TICKS_PER_SECOND; tick++) {
		uint64_t now;

		_load(&byte, loads / TICKS_PER_SECOND, 0);
		due += SRES_NS_PER_SECOND / TICKS_PER_SECOND;
		if ((now = sres_clock_ns()) < due)
			usleep((due - now) / 1000);
	}
}

/* Untouched memory would be one page of zeros. */
static void _loop(uint64_t bytes, uint64_t passes)
{
	volatile char *memory = sres_alloc(bytes, 1);

	for (uint64_t i = 0; i < bytes; i += LINE_BYTES)
		memory[i] = 1;
	while (passes--)
		_load(memory, bytes / LINE_BYTES, LINE_BYTES);
	free((void *) memory);
}

int main(int argc, char **argv)
{
	uint64_t size, count;

	if ((argc != 4) || !sres_parse_u64(argv[2], 10, &size) ||
	    !sres_parse_u64(argv[3], 10, &count))
		errx(2, "usage: workload rate|loop SIZE COUNT");
	if (sres_equal(argv[1], "rate"))
		_keep_rate(size, count);
	else
		_loop(size, count);
	return 0;
}
