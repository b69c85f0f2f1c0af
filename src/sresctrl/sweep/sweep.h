/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runs of a sweep under each limit, and what they show. */

#ifndef SRES_SRESCTRL_SWEEP_LADDER_H
#define SRES_SRESCTRL_SWEEP_LADDER_H

#include "src/resctrl/util/json.h"

/* A slowdown counts from this size, and only if it is twice the noise. */
#define SRES_SWEEP_SLOWDOWN 0.10

/* Most programs slow down under a tighter limit, so it decides nothing. */
#define SRES_SWEEP_DECIDING_PERCENT 30

typedef SRES_VEC(double) sres_samples_t;

typedef struct {
	bool cache; /* else it limits bandwidth */
	int asked; /* ways, or percent; 0 for no limit */
	int given; /* what the node made of that */
	uint64_t cache_bytes; /* in one domain; may be SRES_UNKNOWN */
	sres_samples_t seconds;
	sres_samples_t bytes; /* empty without counters */
} sres_rung_t;

/* The first has no limit. Then come cache and bandwidth, the loosest first. */
typedef SRES_VEC(sres_rung_t) sres_ladder_t;

typedef enum {
	SRES_EFFECT_UNTESTED,
	SRES_EFFECT_NONE,
	SRES_EFFECT_UNCLEAR, /* the noise could hide one */
	SRES_EFFECT_SLOWS,
} sres_effect_t;

/* Inserts a rung in its place and returns it; NULL if it is there already. */
extern sres_rung_t *sres_ladder_add(sres_ladder_t *ladder, bool cache,
				    int asked);
extern void sres_ladder_free(sres_ladder_t *ladder);

/* 0 if there are no samples. */
extern double sres_median(const sres_samples_t *samples);

/* The range of a rung's times over their median, for the median rung. */
extern double sres_ladder_noise(const sres_ladder_t *ladder);

extern double sres_ladder_slowdown(const sres_ladder_t *ladder,
				   const sres_rung_t *rung);
extern sres_effect_t sres_ladder_effect(const sres_ladder_t *ladder,
					bool cache);

/* The tightest rung down to which nothing slows; it may be the first. */
extern const sres_rung_t *sres_ladder_harmless(const sres_ladder_t *ladder,
					       bool cache);

/*
 * The rung with the least cache down to which traffic stays near its lowest.
 * NULL if less cache makes no more traffic. The next rung is too small.
 */
extern const sres_rung_t *sres_ladder_working_set(const sres_ladder_t *ladder);

#endif
