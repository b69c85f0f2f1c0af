/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two loads of a trial: a pointer chase and a stream. */

#include "src/sresctrl/bench/load.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "src/resctrl/base/units.h"
#include "src/sresctrl/bench/workers.h"

/* Lines that are read between two updates of a load's count. */
#define LINES_PER_BATCH 1024

typedef struct line {
	_Alignas(SRES_LINE_BYTES) struct line *volatile next;
} line_t;

/* Pins the worker first, so that the pages come from its CPU's NUMA node. */
static line_t *_allocate_lines(const sres_load_t *load, size_t count,
			       sres_error_t *err)
{
	size_t size = count * sizeof(line_t);
	line_t *lines;

	if (sres_workers_pin(load->cpu, err))
		return NULL;
	lines = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (lines == MAP_FAILED) {
		sres_fail_errno(err, "cannot allocate %s",
				sres_bytes_word(size).text);
		return NULL;
	}
	/* With small pages, TLB misses would add to the measured time. */
	madvise(lines, size, MADV_HUGEPAGE);
	for (size_t i = 0; i < count; i++)
		lines[i].next = &lines[i];
	return lines;
}

static void _publish_count(sres_load_t *load, uint64_t lines)
{
	atomic_store_explicit(&load->lines, lines, memory_order_relaxed);
}

extern int sres_load_chase(void *context, sres_error_t *err)
{
	sres_load_t *load = context;
	size_t count = load->bytes / sizeof(line_t);
	unsigned short seed[3] = { 1, 2, 3 };
	line_t *lines = _allocate_lines(load, count, err), *at;

	if (!lines)
		return -1;
	/* Sattolo's shuffle: a single cycle, which nothing prefetches. */
	for (size_t i = count - 1; i > 0; i--) {
		line_t *other = &lines[(size_t) nrand48(seed) % i];

		at = other->next;
		other->next = lines[i].next;
		lines[i].next = at;
	}
	at = lines;
	for (uint64_t done = LINES_PER_BATCH;; done += LINES_PER_BATCH) {
		for (int i = 0; i < LINES_PER_BATCH; i++)
			at = at->next;
		_publish_count(load, done);
	}
}

extern int sres_load_stream(void *context, sres_error_t *err)
{
	sres_load_t *load = context;
	size_t batches = (load->bytes / sizeof(line_t) / LINES_PER_BATCH) + 1;
	line_t *lines = _allocate_lines(load, batches * LINES_PER_BATCH, err);

	if (!lines)
		return -1;
	for (uint64_t done = 0;; done++) {
		const line_t *batch =
			&lines[(done % batches) * LINES_PER_BATCH];

		for (int i = 0; i < LINES_PER_BATCH; i++)
			(void) batch[i].next;
		_publish_count(load, (done + 1) * LINES_PER_BATCH);
	}
}
