/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the benchmarks of sresctrl have in common: options and statistics. */

#ifndef SRES_SRESCTRL_BENCH_BENCH_H
#define SRES_SRESCTRL_BENCH_BENCH_H

#include "src/sresctrl/common/command.h"

extern const sres_command_t sres_bench_isolation_command;
extern const sres_command_t sres_bench_pipe_command;

#define SRES_BENCH_MOST_ROUNDS 1000

#define SRES_BENCH_FLAG_FORCE \
	{ "force", NULL, "run although that disturbs the jobs on this node" }

typedef struct {
	double median;
	double least;
	double most;
} sres_spread_t;

/* It sorts the samples, of which there must be some. */
extern sres_spread_t sres_bench_spread(double *samples, size_t count);

/* A number that is printed with so many decimals. */
extern void sres_bench_put(json_object *parent, const char *key, double value,
			   int decimals);

/* As sres_flag_number(), for a size in bytes or like 4KiB. */
extern int sres_bench_size(const sres_args_t *args, const char *name,
			   uint64_t least, uint64_t most, uint64_t *value);

#endif
