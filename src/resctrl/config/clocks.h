/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clocks that a device offers, and those that a step or class asks for. */

#ifndef SRES_CONFIG_CLOCKS_H
#define SRES_CONFIG_CLOCKS_H

#include <stdint.h>

#include "src/resctrl/util/error.h"

/* The frequencies that a device offers. */

/* In ascending order, without duplicates. */
typedef SRES_VEC(uint32_t) sres_clocks_t;

extern void sres_clocks_add(sres_clocks_t *clocks, uint32_t clock);

/* Returns "1593, 2619" or "345-1980 (110 steps)". The caller frees it. */
extern char *sres_clocks_format(const sres_clocks_t *clocks);

/* The values of --cpu-freq and --gpu-freq, and of a class's defaults. */

typedef enum {
	SRES_FREQ_NONE, /* not given */
	SRES_FREQ_LOW,
	SRES_FREQ_MEDIUM,
	SRES_FREQ_HIGHM1, /* the second highest */
	SRES_FREQ_HIGH,
	SRES_FREQ_NUMBER,
} sres_freq_level_t;

typedef struct {
	sres_freq_level_t level;
	uint32_t number; /* kHz for a CPU, MHz for a GPU */
} sres_freq_t;

#define SRES_GOVERNOR_USERSPACE "userspace"

/* A governor, a fixed frequency (max alone), or a range. All zeros is none. */
typedef struct {
	sres_freq_t min;
	sres_freq_t max;
	const char *governor; /* a constant, in the kernel's spelling */
} sres_cpu_freq_t;

typedef struct {
	sres_freq_t graphics;
	sres_freq_t memory;
	bool verbose;
} sres_gpu_freq_t;

/* Parses performance, 2400000, high:userspace or low-high:ondemand. */
extern int sres_cpu_freq_parse(const char *text, sres_cpu_freq_t *spec,
			       sres_error_t *err);

/* Returns text that sres_cpu_freq_parse() accepts. The caller frees it. */
extern char *sres_cpu_freq_format(const sres_cpu_freq_t *spec);
extern bool sres_cpu_freq_given(const sres_cpu_freq_t *spec);

/* Parses "high", "1410", "memory=low" or "medium,memory=high,verbose". */
extern int sres_gpu_freq_parse(const char *text, sres_gpu_freq_t *spec,
			       sres_error_t *err);

/*
 * NVML sets both clocks or neither. So this returns the text with "high" added
 * for a clock that neither it nor by_default sets. by_default is GpuFreqDef, or
 * NULL. The text must be valid. The caller frees the result.
 */
extern char *sres_gpu_freq_complete(const char *text, const char *by_default);

/*
 * Return the frequency that Slurm picks from an ascending, non-empty table. A
 * number is rounded up to an entry, or down to the highest one.
 */
extern uint32_t sres_cpu_freq_pick(sres_freq_t freq, const uint32_t *table,
				   size_t count);
extern uint32_t sres_gpu_freq_pick(sres_freq_t freq, const uint32_t *table,
				   size_t count);

#endif
