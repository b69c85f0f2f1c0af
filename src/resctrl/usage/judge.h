/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judging a job's time on a node: whether memory was saturated, and by whom. */

#ifndef SRES_USAGE_JUDGE_H
#define SRES_USAGE_JUDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A place is saturated from this share of what it can move. */
#define SRES_SATURATED_PERCENT 80

/* A job minds that if it draws this much of its CPUs' share of the place. */
#define SRES_DRAWS_PERCENT 1

/* It is crowded if other jobs make this much of the place's traffic. */
#define SRES_CROWDING_PERCENT 20

/* A verdict needs this much of the time. */
#define SRES_VERDICT_PERCENT 10

/* One interval in a memory domain or L3 link in which a job has CPUs. */
typedef struct {
	bool is_link; /* its bytes are in a memory domain's too */
	uint64_t capacity; /* bytes per second; 0 if unknown */
	bool gap; /* some traffic was not counted, or cannot be told apart */
	uint64_t bytes; /* of everything */
	uint64_t job_bytes; /* of all jobs, this one included */
	uint64_t own_bytes;
	int own_cpus;
	int cpus;
} sres_place_seen_t;

/* Each time is a part of the one before. */
typedef struct {
	uint64_t judged_ms;
	uint64_t saturated_ms;
	uint64_t crowded_ms;
	uint64_t other_job_bytes;
} sres_judged_t;

extern bool sres_is_saturated(uint64_t bytes, uint64_t capacity,
			      uint64_t span_ms);

/*
 * Adds an interval to a job's totals. counted_ms is the part of it in which the
 * job ran, with all its steps counted truly.
 *
 * Where a figure is missing, the time is judged only if the others prove that
 * the job was crowded.
 */
extern void sres_judge(const sres_place_seen_t *places, size_t count,
		       uint64_t span_ms, uint64_t counted_ms,
		       sres_judged_t *totals);

/* Whether all else has moved too little beside a job to be to blame. */
extern bool sres_traffic_is_own(double own_bytes, double other_bytes);

/* Returns what the totals have gained since they were as before. */
extern sres_judged_t sres_judged_since(const sres_judged_t *totals,
				       const sres_judged_t *before);

/* The same, for accounting, which then has been handed all of the totals. */
extern sres_judged_t sres_hand_over(const sres_judged_t *totals,
				    sres_judged_t *handed);

#endif
