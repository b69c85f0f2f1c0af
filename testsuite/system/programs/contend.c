/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A victim and an aggressor that take turns, for tests of the cache model. */

/*
 *	contend aggressor BYTES PREFIX
 *	contend victim BYTES [PREFIX]
 *	contend lasting-victim BYTES PREFIX
 *
 * They pass the turn through the FIFOs PREFIX.go and PREFIX.done, so that their
 * accesses mix alike however the host schedules the emulated CPUs. In a turn
 * the aggressor reads all its memory, and the victim some lines at random. The
 * victim prints its L3 domain, and what its step's counters say: the misses in
 * 10000 loads, and the bytes of cache that it holds. A lasting victim does
 * all that again for each byte in the FIFO PREFIX.again.
 */

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"

#define LINE_BYTES 64
#define LOADS_PER_TURN 2048
#define WARMING_TURNS 25
#define MEASURED_TURNS 50

static volatile char *memory;
static uint64_t lines;
static int go = -1, done = -1;

static int _open_fifo(const char *prefix, const char *suffix)
{
	char *path = sres_format("%s.%s", prefix, suffix);
	int fd = open(path, O_RDWR);

	if (fd < 0)
		err(1, "%s", path);
	free(path);
	return fd;
}

static void _give(int fd)
{
	if (write(fd, "", 1) != 1)
		err(1, "cannot pass the turn");
}

static void _take(int fd)
{
	char token;

	if (read(fd, &token, 1) != 1)
		err(1, "cannot take the turn");
}

static void _serve(void)
{
	for (;;) {
		_take(go);
		for (uint64_t line = 0; line < lines; line++)
			(void) memory[line * LINE_BYTES];
		_give(done);
	}
}

static void _take_turns(int turns)
{
	static unsigned short seed[3];

	while (turns--) {
		for (int i = 0; i < LOADS_PER_TURN; i++)
			(void) memory[nrand48(seed) % lines * LINE_BYTES];
		if (go < 0)
			continue;
		_give(go);
		_take(done);
	}
}

static uint64_t _domain(void)
{
	sres_error_t error;
	uint64_t id;

	if (sres_file_read_u64(&id, 10, &error,
			       "/sys/devices/system/cpu/cpu%d/cache/index3/id",
			       sched_getcpu()))
		errx(1, "%s", error.text);
	return id;
}

static uint64_t _counter(uint64_t domain, const char *event)
{
	const char *group = getenv("SLURM_RESCTRL_GROUP");
	sres_error_t error;
	uint64_t bytes;

	if (!group)
		errx(1, "the step has no monitoring group");
	if (sres_file_read_u64(&bytes, 10, &error,
			       "%s/mon_data/mon_L3_%02" PRIu64 "/%s", group,
			       domain, event))
		errx(1, "%s", error.text);
	return bytes;
}

static void _suffer(void)
{
	uint64_t domain = _domain(), before, misses;

	_take_turns(WARMING_TURNS);
	before = _counter(domain, "mbm_total_bytes");
	_take_turns(MEASURED_TURNS);
	misses = (_counter(domain, "mbm_total_bytes") - before) / LINE_BYTES;
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", domain,
	       misses * 10000 / MEASURED_TURNS / LOADS_PER_TURN,
	       _counter(domain, "llc_occupancy"));
}

int main(int argc, char **argv)
{
	uint64_t bytes;

	if ((argc < 3) || !sres_parse_u64(argv[2], 10, &bytes) ||
	    !(lines = bytes / LINE_BYTES))
		errx(2, "usage: contend victim|aggressor BYTES [PREFIX]");
	/* Pages that were never written are all one and the same. */
	memory = memset(sres_resize(NULL, bytes, 1), 1, bytes);
	if (argc > 3) {
		go = _open_fifo(argv[3], "go");
		done = _open_fifo(argv[3], "done");
	}
	if (sres_equal(argv[1], "victim")) {
		_suffer();
		return 0;
	}
	if ((argc > 3) && sres_equal(argv[1], "lasting-victim")) {
		for (int again = _open_fifo(argv[3], "again");; _take(again)) {
			_suffer();
			fflush(stdout);
		}
	}
	printf("%" PRIu64 "\n", _domain());
	fflush(stdout);
	_serve();
}
