/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sweep: runs of a command under limits and clocks, and what they show. */

#ifndef SRES_SRESCTRL_SWEEP_SWEEP_H
#define SRES_SRESCTRL_SWEEP_SWEEP_H

#include "src/sresctrl/child.h"
#include "src/sresctrl/output.h"

/* runner.c holds one allocation, and runs steps in it. */

typedef struct {
	const sres_names_t *options; /* the user's, for srun */
	char *job;
	sres_child_t holder; /* its output is NULL unless we made the job */
} sres_runner_t;

/* In place of a run's kHz */
enum {
	SRES_RUN_HIGHEST = -1,
	SRES_RUN_LOWEST = -2,
};

/* Set the first three members, and leave the rest zero. */
typedef struct {
	const sres_names_t *command; /* NULL only asks what the nodes give */
	const char *resctrl; /* words of --resctrl, or NULL */
	int khz; /* for --cpu-freq, or 0 */

	SRES_VEC(sres_usage_t) records; /* one from each node */
	sres_names_t last_lines; /* of all else on stderr */
} sres_run_t;

/*
 * Uses the job that it is called in, or waits for one. From now on SIGINT,
 * SIGTERM and SIGHUP end the running srun, and the calls fail with EINTR.
 */
extern int sres_runner_open(sres_runner_t *runner, sres_error_t *err);

/* Fails unless the step succeeds and reports. Free the run either way. */
extern int sres_runner_run(sres_runner_t *runner, sres_run_t *run,
			   sres_error_t *err);
extern void sres_run_free(sres_run_t *run);

/* As srun takes them: "--cpu-freq=2800000 --resctrl=...". NULL for none. */
extern char *sres_run_options(const sres_run_t *run);

/* Gives the job up. After a signal, this ends the process with it. */
extern void sres_runner_close(sres_runner_t *runner);

/* plan.c has the points at which the command runs, and judges their times. */

/* Most programs slow down under a tighter limit, so it decides nothing. */
#define SRES_SWEEP_DECIDING_PERCENT 30

typedef SRES_VEC(double) sres_samples_t;

typedef enum {
	SRES_POINT_UNLIMITED,
	SRES_POINT_CACHE,
	SRES_POINT_BANDWIDTH,
	SRES_POINT_CLOCK,
} sres_point_kind_t;

typedef struct {
	sres_point_kind_t kind;
	int asked; /* ways, percent or kHz */
	int given; /* the ways or percent that the node made of that */
	uint64_t cache_bytes; /* in one domain; may be SRES_UNKNOWN */
	uint32_t seen_khz; /* in a run that did not count; 0 if never seen */

	/* Of the runs that count. All but the times may be missing. */
	sres_samples_t seconds;
	sres_samples_t bytes;
	sres_samples_t node_rates; /* the busiest node's bytes per second */
	sres_samples_t joules;
} sres_sweep_point_t;

/* By kind, and then the loosest first. So the first point is the unlimited. */
typedef SRES_VEC(sres_sweep_point_t) sres_sweep_plan_t;

typedef enum {
	SRES_EFFECT_UNTESTED,
	SRES_EFFECT_NONE,
	SRES_EFFECT_UNCLEAR, /* the noise could hide one */
	SRES_EFFECT_SLOWS,
} sres_effect_t;

/* Inserts a point in its place and returns it; NULL if it is there already. */
extern sres_sweep_point_t *sres_sweep_add(sres_sweep_plan_t *plan,
					  sres_point_kind_t kind, int asked);
extern void sres_sweep_remove(sres_sweep_plan_t *plan,
			      sres_sweep_point_t *point);
extern void sres_sweep_free(sres_sweep_plan_t *plan);

/* 0 if there are no samples. */
extern double sres_median(const sres_samples_t *samples);

/* The range of a point's times over their median, for the median point. */
extern double sres_sweep_noise(const sres_sweep_plan_t *plan);

/* These two compare with the unlimited point; 0.05 is 5%. */
extern double sres_sweep_slowdown(const sres_sweep_plan_t *plan,
				  const sres_sweep_point_t *point);
extern double sres_sweep_saving(const sres_sweep_plan_t *plan,
				const sres_sweep_point_t *point);

/* Of less cache, or of less bandwidth. */
extern sres_effect_t sres_sweep_effect(const sres_sweep_plan_t *plan,
				       sres_point_kind_t kind);

/* The least cache down to which nothing slows; it may be the first point. */
extern const sres_sweep_point_t *
sres_sweep_enough_cache(const sres_sweep_plan_t *plan);

/*
 * The least cache down to which traffic stays near its lowest. NULL if less
 * cache makes no more traffic. The next point is too small.
 */
extern const sres_sweep_point_t *
sres_sweep_working_set(const sres_sweep_plan_t *plan);

/*
 * The cache worth reserving, or NULL. A job fills only its private ways, so
 * they must hold its working set, and cost no more than max_slowdown.
 */
extern const sres_sweep_point_t *
sres_sweep_cache_to_reserve(const sres_sweep_plan_t *plan, double max_slowdown);

/* Whether each clock has its energy, and the unlimited point too. */
extern bool sres_sweep_has_energy(const sres_sweep_plan_t *plan);

/* Whether the noise could hide so much slowdown. */
extern bool sres_sweep_too_noisy(const sres_sweep_plan_t *plan,
				 double max_slowdown);

/*
 * Of the clocks below the usual one that cost at most max_slowdown, that of
 * least energy. Without energy, only the first is considered. Or NULL.
 */
extern const sres_sweep_point_t *
sres_sweep_best_clock(const sres_sweep_plan_t *plan, int usual_khz,
		      double max_slowdown);

/* findings.c prints what a sweep has found. */

typedef struct {
	sres_sweep_plan_t plan;
	double max_slowdown;
	int usual_khz; /* the most that a step gets without --cpu-freq */
	sres_names_t notes; /* sentences: what was left out, and why */
	const sres_sweep_point_t *best_clock; /* or NULL */

	/* What to submit with; NULL and 0 for nothing */
	char *resctrl;
	int khz;
} sres_findings_t;

extern const sres_table_t sres_sweep_limits_table;
extern const sres_table_t sres_sweep_clocks_table;

/* A point's cache: in bytes, which mean the same elsewhere, or else in ways. */
extern sres_word_t sres_point_size(const sres_sweep_point_t *point);

/* "2.8GHz" */
extern sres_word_t sres_clock_word(uint32_t khz);

extern void sres_findings_print(const sres_findings_t *findings, bool json);

#endif
