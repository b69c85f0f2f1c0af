/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The victim and the aggressors of bench isolation, in one L3 domain. */

#ifndef SRES_SRESCTRL_BENCH_ARENA_H
#define SRES_SRESCTRL_BENCH_ARENA_H

#include "src/resctrl/model/limits.h"
#include "src/sresctrl/bench_crew.h"
#include "src/sresctrl/bench_load.h"

/* Who runs in a trial, and under which limits. */
typedef struct {
	bool victim; /* otherwise its core streams too */
	bool aggressors;
	sres_limits_t victim_limits;
	sres_limits_t aggressor_limits;
} sres_trial_t;

/* Figures from the counters are negative where they are unknown. */
typedef struct {
	double ns_per_load;
	double misses_per_load;
	double cache_bytes; /* that the victim held at the end */
	double streamed; /* bytes per second, of all streams */
} sres_outcome_t;

typedef struct {
	const sres_hardware_t *hardware;
	const sres_domain_t *domain;
	sres_bitset_t victim_cpu;
	sres_bitset_t aggressor_cpus; /* one of each other core */

	/* The victim, the stream on its core, then the aggressors. */
	sres_crew_t crew;
	sres_load_t *loads;
	size_t count;
} sres_arena_t;

/* Chooses the CPUs in the domain with that id; or with -1, in the first. */
extern int sres_arena_lay_out(sres_arena_t *arena,
			      const sres_hardware_t *hardware, int id,
			      sres_error_t *err);

/* Starts the workers, and returns when their buffers are ready. */
extern int sres_arena_start(sres_arena_t *arena, uint64_t victim_bytes,
			    sres_error_t *err);

/* Claims the limits, warms the cache up, measures for ns, and releases. */
extern int sres_arena_try(sres_arena_t *arena, const sres_trial_t *trial,
			  uint64_t ns, sres_outcome_t *outcome,
			  sres_error_t *err);
extern void sres_arena_free(sres_arena_t *arena);

#endif
