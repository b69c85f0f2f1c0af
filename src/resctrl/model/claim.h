/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the jobs on a host hold: their claims, reservations and groups. */

#ifndef SRES_MODEL_CLAIM_H
#define SRES_MODEL_CLAIM_H

#include "src/resctrl/model/notice.h"
#include "src/resctrl/model/policy.h"

/* Who set a claim's limits. Each scope can only tighten the one before. */
typedef enum {
	SRES_SCOPE_CLASS,
	SRES_SCOPE_JOB,
	SRES_SCOPE_STEP,
} sres_scope_t;

typedef struct {
	int domain; /* the id of an L3 domain */
	uint64_t mask;
} sres_reservation_t;

/*
 * A set of limits on some CPUs. A job's claims form a tree with a class at the
 * top, and each of its steps runs under one of them. A claim lasts while a
 * step runs under it or under a claim below it.
 */
typedef struct {
	sres_scope_t scope;
	int parent; /* its index in the job, below this claim's; or -1 */
	sres_bitset_t cpus;
	char *steps; /* that run under it, with spaces between; or NULL */
	char *control; /* its control group, "" for the root; or NULL */
	SRES_VEC(sres_reservation_t) reserved;
	sres_notices_t notices; /* told to every step that joins it */

	sres_limits_t limits; /* the job and step scopes */

	/* The class scope */
	sres_class_t class; /* as it was when the claim was made */
	sres_bitset_t gpu_cpus;
	bool chosen; /* with class= */
	bool exclusive; /* the ceilings of the class are dropped */
	bool confined; /* tasks cannot leave their CPUs */
	bool observed; /* made in observe mode: it has no effect */
	bool awaits_extern; /* the idle extern step keeps it */
} sres_claim_t;

typedef struct {
	char *node;
	uint32_t id;
	bool borrowed; /* it points into a digest, and must not be changed */
	char *qos; /* NULL unless somebody looked it up */
	SRES_VEC(sres_claim_t) claims;
} sres_job_t;

extern void sres_claim_free(sres_claim_t *claim);
extern bool sres_claim_has_step(const sres_claim_t *claim, const char *step);
extern void sres_claim_add_step(sres_claim_t *claim, const char *step);
extern void sres_claim_remove_step(sres_claim_t *claim, const char *step);

/* The ways that the claim itself has reserved in a domain, or 0. */
extern uint64_t sres_claim_reserved(const sres_claim_t *claim, int domain);

extern void sres_job_free(sres_job_t *job);

/* The claim at the top of the tree that this one is in. */
extern const sres_claim_t *sres_job_class_claim(const sres_job_t *job,
						const sres_claim_t *claim);

/* Adds the job's steps, the idle extern step too. */
extern void sres_job_steps(const sres_job_t *job, sres_names_t *steps);

#endif
