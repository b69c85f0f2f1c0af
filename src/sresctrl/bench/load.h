/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two loads of a trial: a pointer chase and a stream. */

#ifndef SRES_SRESCTRL_BENCH_LOAD_H
#define SRES_SRESCTRL_BENCH_LOAD_H

#include <stdint.h>

#include "src/resctrl/base/error.h"

#define SRES_LINE_BYTES 64

/* Shared with the worker. Aligned so that no two share a cache line. */
typedef struct {
	_Alignas(2 * SRES_LINE_BYTES) int cpu;
	uint64_t bytes; /* of its buffer */
	_Atomic uint64_t lines; /* loaded so far; 0 until it is ready */
} sres_load_t;

/* Both are an sres_work_t that takes an sres_load_t, and run until killed. */

/* Each read depends on the one before, so this measures their latency. */
extern int sres_load_chase(void *load, sres_error_t *err);

/* Reads in sequence. It never writes, so it causes no other traffic. */
extern int sres_load_stream(void *load, sres_error_t *err);

#endif
