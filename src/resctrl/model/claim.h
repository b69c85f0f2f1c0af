/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the jobs on a host hold: their claims, reservations and groups. */

#ifndef SRES_MODEL_CLAIM_H
#define SRES_MODEL_CLAIM_H

#include "src/resctrl/model/reason.h"
#include "src/resctrl/model/settings.h"

/*
 * Who set a claim's limits. A step may raise or lower the ceilings of its job,
 * but neither can raise those of the class.
 */
typedef enum {
	SRES_SCOPE_CLASS,
	SRES_SCOPE_JOB,
	SRES_SCOPE_STEP,
} sres_scope_t;

typedef struct {
	int domain; /* the id of an L3 domain */
	uint64_t mask;
	/*
	 * While the reservation moves: the ways that it is going to, or coming
	 * from. They are kept from other groups too.
	 */
	uint64_t extra;
} sres_reservation_t;

typedef struct {
	uint64_t time; /* a time_t */
	sres_reservation_t to;
} sres_move_t;

typedef SRES_VEC(sres_move_t) sres_moves_t;

/*
 * A set of limits on some CPUs. A job's claims form a tree with a class at the
 * top, and each of its steps runs under one of them. A claim lasts while a
 * step runs under it or below it, or while it is a running job's default.
 */
typedef struct {
	sres_scope_t scope;
	int parent; /* an index in the job, lower than this claim's; or -1 */
	sres_bitset_t cpus;
	sres_names_t steps; /* those that are known to run under it */
	/* Steps join this one, and are added to steps at the next plan. */
	bool job_default;
	bool kept_by_idle_extern;
	char *control; /* its control group, "" for the root; or NULL */
	SRES_VEC(sres_reservation_t) reserved; /* at most one for a domain */
	sres_moves_t moves; /* the oldest first */
	sres_reasons_t reasons; /* why it has less than was asked for */

	sres_limits_t limits; /* in the job and step scopes */

	/* In the class scope */
	sres_class_t class; /* as it was when the claim was made */
	sres_bitset_t gpu_cpus;
	bool chosen; /* with class= */
	bool exclusive; /* it is alone, so the class's ceilings are dropped */
	bool oversubscribed; /* other jobs may get its CPUs too */
	bool confined; /* tasks cannot leave their CPUs */
	bool observed; /* made in observe mode: it has no effect */
} sres_claim_t;

typedef struct {
	char *node;
	uint32_t id;
	char *qos; /* NULL unless a step has looked it up */
	SRES_VEC(sres_claim_t) claims;
} sres_job_t;

extern const sres_field_t sres_job_fields[];

extern void sres_claim_free(sres_claim_t *claim);

/* The ways that the claim itself has reserved in a domain, or 0. */
extern uint64_t sres_claim_reserved(const sres_claim_t *claim, int domain);

/* The extra ways of a reservation that is moving, or 0. */
extern uint64_t sres_claim_extra(const sres_claim_t *claim, int domain);

/* Sets or replaces the reservation in a domain. extra may be 0. */
extern void sres_claim_reserve(sres_claim_t *claim, int domain, uint64_t ways,
			       uint64_t extra);

/* Whether its reservation is the one that all jobs of a pooled class share. */
static inline bool sres_claim_is_for_pool(const sres_claim_t *claim)
{
	return (claim->scope == SRES_SCOPE_CLASS) && claim->class.pooled;
}

/* The ways of a domain that are reserved for this job alone. */
extern int sres_job_own_ways(const sres_job_t *job, int domain);

/* The claim at the top of the tree that this one is in. */
extern const sres_claim_t *sres_job_class_claim(const sres_job_t *job,
						const sres_claim_t *claim);

/* The claim that steps join, or NULL. */
extern sres_claim_t *sres_job_default_claim(const sres_job_t *job);

/* The claim that a step runs under, or NULL. */
extern const sres_claim_t *sres_job_claim_of_step(const sres_job_t *job,
						  const char *step);

#endif
