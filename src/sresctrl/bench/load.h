/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two loads of bench isolation: a pointer chase and a stream. */

#ifndef SRES_SRESCTRL_BENCH_LOAD_H
#define SRES_SRESCTRL_BENCH_LOAD_H

#include <stdint.h>

#include "src/resctrl/base/error.h"

#define SRES_LINE_BYTES 64

/* It lies in memory that is shared with the worker, on lines of its own. */
typedef struct {
	_Alignas(2 * SRES_LINE_BYTES) int cpu;
	uint64_t bytes; /* of its buffer */
	_Atomic uint64_t lines; /* loaded so far; 0 until it is ready */
} sres_load_t;

/* Work for a workers, given a load. Both go on until they are killed. */

/* Each load needs the one before, so it takes the latency of where it hits. */
extern int sres_load_chase(void *load, sres_error_t *err);

/* Only reads, so that its bytes are all the traffic that it causes. */
extern int sres_load_stream(void *load, sres_error_t *err);

#endif
